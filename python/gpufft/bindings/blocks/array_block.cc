/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"
#include "callback.h"

#include <gnuradio/gpufft/array_block.h>

namespace
{

using gr::gpufft::array_block;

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
    const auto step = [held = callback(function)](const auto &inputs, const auto &outputs,
                                                  size_t items) {
        held.call(
            [&](const py::function &own) { own(addresses(inputs), addresses(outputs), items); });
    };
    return released(array_block::make, step, input_bytes, output_bytes,
                    to_options(device, ring_bytes, max_wait_s));
}

} // namespace

void bind_array_block(py::module_ &module)
{
    block_class<array_block>(module, "_array_block", "Calls a function on addresses.")
        .def(py::init(&make_array_block), py::arg("function"), py::arg("input_bytes"),
             py::arg("output_bytes"), py::kw_only(), DEVICE_KEYWORDS);
}
