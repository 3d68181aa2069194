/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/file_source.h>

#include <pybind11/stl/filesystem.h>

namespace
{

using gr::gpufft::file_source;
using path = std::filesystem::path;

template <class Options>
Options reading_options(const py::object &nthreads, DEVICE_PARAMETERS)
{
    auto options = device_options<Options>(device, ring_bytes, max_wait_s);
    options.nthreads = whole(nthreads, "nthreads");
    return options;
}

file_source::sptr make_file_source(const py::object &itemsize, const path &filename, bool repeat,
                                   const py::object &offset, const py::object &len,
                                   const py::object &nthreads, DEVICE_PARAMETERS)
{
    return released(
        file_source::make, whole<size_t>(itemsize, "itemsize"), filename.c_str(), repeat,
        whole<uint64_t>(offset, "offset"), whole<uint64_t>(len, "len"),
        reading_options<gr::gpufft::source_options>(nthreads, device, ring_bytes, max_wait_s));
}

void open_file(file_source &source, const path &filename, bool repeat, const py::object &offset,
               const py::object &len)
{
    released(&file_source::open, source, filename.c_str(), repeat,
             whole<uint64_t>(offset, "offset"), whole<uint64_t>(len, "len"));
}

bool seek(file_source &source, const py::object &seek_point, int whence)
{
    return released(&file_source::seek, source, whole<int64_t>(seek_point, "seek_point"), whence);
}

} // namespace

void bind_sources(py::module_ &module)
{
    block_class<file_source>(module, "file_source",
                             "Reads a file's items, on several threads if the flowgraph is fast.")
        .def(py::init(&make_file_source), py::arg("itemsize"), py::arg("filename"),
             py::arg("repeat") = false, py::arg("offset") = 0, py::arg("len") = 0, py::kw_only(),
             py::arg("nthreads") = 0, DEVICE_KEYWORDS)
        .def("seek", &seek, py::arg("seek_point"), py::arg("whence"))
        .def("open", &open_file, py::arg("filename"), py::arg("repeat"), py::arg("offset") = 0,
             py::arg("len") = 0)
        .def("close", &file_source::close, without_gil(), "Ends the stream.")
        .def("set_begin_tag", &file_source::set_begin_tag, py::arg("val").none(false),
             without_gil());
}
