/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_BLOCKS_BLOCKS_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_BLOCKS_BLOCKS_H

/* What the blocks' bindings share. Arguments are converted here so that a refusal names them. */

#include "../interpreter.h"

#include <gnuradio/gpufft/block.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cmath>
#include <limits>

/** A block's class. Its bases are virtual, which pybind11 must be told. */
template <class Block, class Base = gr::gpufft::device_block>
py::class_<Block, Base, std::shared_ptr<Block>> block_class(py::module_ &module, const char *name,
                                                            const char *help)
{
    return {module, name, help, py::multiple_inheritance()};
}

/** Takes 1e9 as well as 10**9. */
template <class Integer = int>
Integer whole(const py::handle &value, const char *argument)
{
    const double number = PyFloat_AsDouble(value.ptr());
    const bool is_number = !PyErr_Occurred();
    PyErr_Clear();
    const auto refuse = [&](const std::string &rule) {
        return py::value_error(std::string(argument) + " must be " + rule + ", not " +
                               py::repr(value).cast<std::string>().substr(0, 64));
    };
    if (!is_number || number != std::floor(number))
        throw refuse("a whole number");
    const double limit = std::min(0x1p53, static_cast<double>(std::numeric_limits<Integer>::max()));
    if (std::abs(number) > limit || (number < 0 && std::is_unsigned_v<Integer>))
        throw refuse("positive and within its limit");
    return static_cast<Integer>(number);
}

/** From a sequence, one number, or None for no values. */
template <class T>
std::vector<T> numbers(const py::handle &values, const char *argument)
{
    if (values.is_none())
        return {};
    constexpr bool real = std::is_arithmetic_v<T>;
    const py::array array = py::array::ensure(values);
    if (!array || array.ndim() > 1 ||
        std::string(real ? "biuf" : "biufc").find(array.dtype().kind()) == std::string::npos)
        throw py::value_error(std::string(argument) + (real ? " must be a list of real numbers"
                                                            : " must be a list of numbers"));
    const py::array_t<T, py::array::c_style | py::array::forcecast> converted(array);
    return {converted.data(), converted.data() + converted.size()};
}

template <class Options = gr::gpufft::device_options>
Options to_options(const std::string &device, const py::handle &ring_bytes, double max_wait_s)
{
    Options options;
    options.device = device;
    options.ring_bytes = whole<size_t>(ring_bytes, "ring_bytes");
    options.max_wait_s = max_wait_s;
    return options;
}

/** The last parameters of every device block's constructor, and their keywords. */
#define DEVICE_PARAMETERS const std::string &device, const py::object &ring_bytes, double max_wait_s
#define DEVICE_KEYWORDS                                                                            \
    py::arg("device") = "auto", py::arg("ring_bytes") = 0,                                         \
    py::arg("max_wait_s") = gr::gpufft::device_options().max_wait_s

/** Calls a function that may take long, with arguments that are converted already. */
template <class Function, class... Arguments>
auto released(Function function, Arguments &&...arguments)
{
    const released_gil release;
    return std::invoke(function, std::forward<Arguments>(arguments)...);
}

void bind_recording_source(py::module_ &module);
void bind_array_block(py::module_ &module);
void bind_described(py::module_ &module);
void bind_translators(py::module_ &module);
void bind_store(py::module_ &module);
void bind_engine(py::module_ &blocks);

#endif
