/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"
#include "callback.h"

PYBIND11_MODULE(_blocks, module)
{
    using gr::gpufft::device_block;
    py::module_::import("gnuradio.gr");

    block_class<gr::gpufft::block, gr::block>(module, "_block", "What every gpufft block has.")
        .def("error", &gr::gpufft::block::error, "The fault that ended the block, or ''.");
    block_class<device_block, gr::gpufft::block>(module, "_device_block",
                                                 "A block that computes on a device.")
        .def("device", &device_block::device, "The device in use, such as 'cpu' or 'opencl:0'.")
        .def("bytes_uploaded", &device_block::bytes_uploaded, "Bytes sent across the bus.")
        .def("bytes_downloaded", &device_block::bytes_downloaded, "Bytes brought back across it.");

    bind_recording_source(module);
    bind_described(module);
    bind_array_block(module);
    bind_translators(module);
    bind_store(module);
    bind_engine(module);
    refuse_pickling(module);
    py::module_::import("atexit").attr("register")(
        py::cpp_function(callback::end_calls, without_gil()));
}
