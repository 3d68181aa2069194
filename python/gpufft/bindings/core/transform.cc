/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Plans take bare addresses. _transform.py and _periodograms.py check the arrays behind them. */

#include "core.h"
#include "internal/periodogram.h"

#include <gpufft/sizes.h>
#include <gpufft/transform.h>

#include <pybind11/stl.h>

#include <optional>
#include <vector>

namespace
{

void *pointer(uintptr_t address)
{
    return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

class plan
{
public:
    plan(const std::vector<size_t> &shape, int kind, bool double_precision, bool inverse,
         size_t threads, const std::string &device)
    {
        gpufft_transform_config config{};
        config.rank = shape.size();
        std::copy_n(shape.begin(), std::min<size_t>(shape.size(), GPUFFT_MAX_RANK), config.shape);
        config.kind = static_cast<gpufft_kind>(kind);
        config.precision = double_precision ? GPUFFT_PRECISION_DOUBLE : GPUFFT_PRECISION_SINGLE;
        config.inverse = inverse;
        config.threads = threads;
        check(gpufft_transform_create(&d_transform, open_device(device).get(), &config));
    }
    plan(const plan &) = delete;
    plan &operator=(const plan &) = delete;
    ~plan() { gpufft_transform_destroy(d_transform); }

    std::string device() const { return gpufft_device_name(gpufft_transform_device(d_transform)); }

    void run(uintptr_t input, uintptr_t output, size_t frames)
    {
        check(gpufft_transform_run(d_transform, pointer(input), pointer(output), frames));
    }

    void enqueue(uintptr_t input, uintptr_t output, size_t frames, uintptr_t stream)
    {
        check(gpufft_transform_enqueue(d_transform, pointer(input), pointer(output), frames,
                                       pointer(stream)));
    }

private:
    gpufft_transform *d_transform = nullptr;
};

class periodogram
{
public:
    periodogram(const py::array_t<double, py::array::c_style> &window, size_t hop, size_t fft_size,
                int detrend, int result, bool double_precision, bool real, bool one_sided,
                bool mean, bool median, size_t threads, const std::string &device)
    {
        gpufft_periodogram_config config{};
        config.frame_size = static_cast<size_t>(window.size());
        config.hop = hop;
        config.fft_size = fft_size;
        config.window = window.data();
        config.detrend = static_cast<gpufft_detrend>(detrend);
        config.result = static_cast<gpufft_periodogram_result>(result);
        config.precision = double_precision ? GPUFFT_PRECISION_DOUBLE : GPUFFT_PRECISION_SINGLE;
        config.real = real;
        config.one_sided = one_sided;
        config.mean = mean;
        config.median = median;
        config.threads = threads;
        const released_gil released;
        d_periodogram = create(gpufft_periodogram_create, gpufft_periodogram_destroy,
                               open_device(device).get(), &config);
    }

    void run(uintptr_t x, uintptr_t y, size_t series, size_t samples, uintptr_t output)
    {
        check(gpufft_periodogram_run(d_periodogram.get(), pointer(x), pointer(y), series, samples,
                                     pointer(output)));
    }

    void run_strided(const py::array &x, const std::optional<py::array> &y, size_t samples,
                     uintptr_t output)
    {
        const gpufft_strided first = strided(x), second = strided(y ? *y : x);
        const released_gil released;
        check(gpufft_periodogram_run_strided(d_periodogram.get(), &first, y ? &second : nullptr,
                                             samples, pointer(output)));
    }

private:
    static gpufft_strided strided(const py::array &array)
    {
        return {static_cast<const char *>(array.data()), static_cast<size_t>(array.ndim()),
                array.shape(), array.strides(), array.dtype().kind() == 'i'};
    }

    owned<gpufft_periodogram> d_periodogram{nullptr, gpufft_periodogram_destroy};
};

} // namespace

void bind_transform(py::module_ &module)
{
    py::class_<plan>(module, "Plan")
        .def(py::init<const std::vector<size_t> &, int, bool, bool, size_t, const std::string &>(),
             without_gil())
        .def("device", &plan::device)
        .def("run", &plan::run, without_gil())
        .def("enqueue", &plan::enqueue, without_gil());

    py::class_<periodogram>(module, "Periodogram")
        .def(py::init<const py::array_t<double, py::array::c_style> &, size_t, size_t, int, int,
                      bool, bool, bool, bool, bool, size_t, const std::string &>())
        .def("run", &periodogram::run, without_gil())
        .def("run_strided", &periodogram::run_strided);

    module.def("optimal_size", [](uint64_t n) {
        uint64_t size = 0;
        check(gpufft_optimal_size(n, &size));
        return size;
    });
    module.def("size_class", [](uint64_t n) {
        gpufft_size_class size_class{};
        check(gpufft_size_class_of(n, &size_class));
        return static_cast<int>(size_class);
    });
}
