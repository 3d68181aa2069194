/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_CORE_CORE_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_CORE_CORE_H

/* What the bindings of the C API share. They need no GNU Radio. */

#include "../interpreter.h"
#include "internal/records.h"

#include <gpufft/device.h>

#include <pybind11/numpy.h>

#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>

/** The C layer's failure, which Python sees as ValueError, OSError or RuntimeError. */
class failure : public py::builtin_exception
{
public:
    explicit failure(gpufft_status status)
        : py::builtin_exception(gpufft_last_error()), d_status(status)
    {
    }

    void set_error() const override
    {
        PyObject *type = d_status == GPUFFT_ERROR_ARGUMENT ? PyExc_ValueError
                         : d_status == GPUFFT_ERROR_FILE   ? PyExc_OSError
                                                           : PyExc_RuntimeError;
        PyErr_Format(type, "%s", what());
    }

private:
    gpufft_status d_status;
};

/** The GIL may be released. */
inline void check(gpufft_status status)
{
    if (status != GPUFFT_OK)
        throw failure(status);
}

template <class T>
using owned = std::unique_ptr<T, void (*)(T *)>;

template <class T, class... Arguments, class... Values>
owned<T> create(gpufft_status (*make)(T **, Arguments...), void (*destroy)(T *), Values... values)
{
    T *object = nullptr;
    check(make(&object, values...));
    return {object, destroy};
}

/** From a record's fields by name. Those of the table may be missing. */
inline gpufft_event to_event(const py::dict &given)
{
    gpufft_event event{};
    for (const gpufft_field &field : gpufft_event_fields)
        if (const py::handle value = PyDict_GetItemString(given.ptr(), field.name)) {
            gpufft_cell cell{};
            if (gpufft_field_is_real(&field))
                cell.real = value.cast<double>();
            else if (field.word)
                check(gpufft_field_parse(&field, value.cast<std::string>().c_str(), &cell));
            else
                cell.whole = value.cast<uint64_t>();
            gpufft_field_set(&field, &event, cell);
        }
    gpufft_span &span = event.span;
    span.sample_start = given["sample_start"].cast<uint64_t>();
    span.sample_count = given["sample_count"].cast<uint64_t>();
    const auto time_s = given["time"].cast<double>();
    span.time_known = !std::isnan(time_s);
    if (span.time_known) {
        /* A double holds a date to the microsecond, and further digits would be noise. */
        const double seconds = std::floor(time_s);
        span.time = gpufft_time_add({static_cast<uint64_t>(seconds), 0},
                                    std::round((time_s - seconds) * 1e6) / 1e6);
    }
    return event;
}

using device_handle = std::shared_ptr<gpufft_device>;

/** Logs a wait for a GPU's first test, and a GPU that has failed it. */
device_handle open_device(const std::string &name);

using bytes = py::array_t<uint8_t, py::array::c_style>;

void bind_annotations(py::module_ &module);
void bind_devices(py::module_ &module);
void bind_extraction(py::module_ &module);
void bind_levels(py::module_ &module);
void bind_packets(py::module_ &module);
void bind_reading(py::module_ &module);
void bind_transform(py::module_ &module);

#endif
