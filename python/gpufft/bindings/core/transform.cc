/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Plans take bare addresses. _transform.py checks the arrays behind them. */

#include "core.h"

#include <gpufft/sizes.h>
#include <gpufft/transform.h>

#include <pybind11/stl.h>

#include <vector>

namespace
{

class plan
{
public:
    plan(const std::vector<size_t> &shape, int kind, bool twice, bool inverse, size_t threads,
         const std::string &device)
        : d_device(open_device(device))
    {
        gpufft_transform_config config{};
        config.rank = shape.size();
        std::copy_n(shape.begin(), std::min<size_t>(shape.size(), GPUFFT_MAX_RANK), config.shape);
        config.kind = static_cast<gpufft_kind>(kind);
        config.precision = twice ? GPUFFT_PRECISION_DOUBLE : GPUFFT_PRECISION_SINGLE;
        config.inverse = inverse;
        config.threads = threads;
        check(gpufft_transform_create(&d_transform, d_device.get(), &config));
    }
    plan(const plan &) = delete;
    plan &operator=(const plan &) = delete;
    ~plan() { gpufft_transform_destroy(d_transform); }

    std::string device() const { return gpufft_device_name(d_device.get()); }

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
    static void *pointer(uintptr_t address)
    {
        return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
    }

    device_handle d_device;
    gpufft_transform *d_transform = nullptr;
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
