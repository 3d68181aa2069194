/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "../recordings.h"
#include "blocks.h"

#include <gnuradio/gpufft/file_source.h>
#include <gnuradio/gpufft/recording_source.h>

#include <pybind11/stl/filesystem.h>

namespace
{

using gr::gpufft::file_source;
using gr::gpufft::recording_source;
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

recording_source::sptr make_recording_source(int descriptor, const std::string &name,
                                             const std::vector<extent_fields> &extents,
                                             const encoding_fields &encoding, double sample_rate,
                                             const std::vector<stamp_fields> &stamps, bool repeat,
                                             bool pace, const std::string &output_format,
                                             const py::object &nthreads, DEVICE_PARAMETERS)
{
    gr::gpufft::recording input{descriptor,  name, to_extents(extents), to_encoding(encoding),
                                sample_rate, {}};
    for (const auto &[sample_start, center_freq, time] : stamps)
        input.captures.push_back({sample_start, center_freq, to_time(time)});
    auto options = reading_options<gr::gpufft::recording_source_options>(nthreads, device,
                                                                         ring_bytes, max_wait_s);
    options.repeat = repeat;
    options.pace = pace;
    options.output_format = output_format;
    return released(recording_source::make, input, options);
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

    block_class<recording_source>(module, "_recording_source", "Plays an open recording.")
        .def(py::init(&make_recording_source), py::arg("descriptor"), py::arg("name"),
             py::arg("extents"), py::arg("encoding"), py::arg("sample_rate"), py::arg("stamps"),
             py::kw_only(), py::arg("repeat"), py::arg("pace"), py::arg("output_format"),
             py::arg("nthreads") = 0, DEVICE_KEYWORDS)
        .def("format", &recording_source::format, "The output's format, as a monitor takes it.")
        .def("sample_rate", &recording_source::sample_rate);
}
