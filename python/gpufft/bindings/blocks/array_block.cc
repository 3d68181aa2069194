/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/array_block.h>

#include <atomic>
#include <shared_mutex>

namespace
{

using gr::gpufft::array_block;

/* A block's thread that asks for the GIL while Python exits brings the process down. */
std::atomic<bool> exiting = false;
std::shared_timed_mutex calls;

void end_calls()
{
    exiting = true;
    if (calls.try_lock_for(std::chrono::seconds(5)))
        calls.unlock();
}

template <class Pointers>
py::list addresses(const Pointers &pointers)
{
    py::list list;
    for (const void *pointer : pointers)
        list.append(reinterpret_cast<uintptr_t>(pointer));
    return list;
}

/** `function` takes the addresses of the inputs, those of the outputs, and the number of items. */
array_block::sptr make_array_block(const py::function &function,
                                   const std::vector<size_t> &input_bytes,
                                   const std::vector<size_t> &output_bytes, DEVICE_PARAMETERS)
{
    const std::shared_ptr<py::function> held(new py::function(function), [](py::function *old) {
        if (exiting)
            return;
        const py::gil_scoped_acquire gil;
        delete old;
    });
    const auto step = [held](const auto &inputs, const auto &outputs, size_t items) {
        const std::shared_lock<std::shared_timed_mutex> call(calls);
        if (exiting)
            throw std::runtime_error("Python is exiting, and the flowgraph was not stopped");
        const py::gil_scoped_acquire gil;
        try {
            (*held)(addresses(inputs), addresses(outputs), items);
        } catch (const py::error_already_set &fault) {
            throw std::runtime_error(fault.what());
        }
    };
    return released(array_block::make, step, input_bytes, output_bytes,
                    device_options(device, ring_bytes, max_wait_s));
}

} // namespace

void bind_array_block(py::module_ &module)
{
    block_class<array_block>(module, "_array_block", "Calls a function on addresses.")
        .def(py::init(&make_array_block), py::arg("function"), py::arg("input_bytes"),
             py::arg("output_bytes"), py::kw_only(), DEVICE_KEYWORDS);
    py::module_::import("atexit").attr("register")(py::cpp_function(end_calls, without_gil()));
}
