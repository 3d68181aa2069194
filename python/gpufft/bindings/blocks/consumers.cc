/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/annotation_sink.h>
#include <gnuradio/gpufft/spectrum_csv_sink.h>

#include <pybind11/stl/filesystem.h>

namespace
{

using gr::gpufft::annotation_sink;
using gr::gpufft::spectrum_csv_sink;

spectrum_csv_sink::sptr make_csv_sink(const py::object &bins, const std::filesystem::path &path,
                                      bool overwrite, bool append, double interval_s)
{
    return released(spectrum_csv_sink::make, whole(bins, "bins"), path.string(),
                    gr::gpufft::spectrum_csv_sink_options{overwrite, append, interval_s});
}

annotation_sink::sptr make_annotation_sink(const std::filesystem::path &path, bool overwrite,
                                           const std::string &format, const py::str &description)
{
    return annotation_sink::make(path.string(), {overwrite, format, description});
}

} // namespace

void bind_consumers(py::module_ &module)
{
    using gr::gpufft::block;
    block_class<spectrum_csv_sink, block>(module, "spectrum_csv_sink",
                                          "Logs a spectrum_monitor's rows in rtl_power's format.")
        .def(py::init(&make_csv_sink), py::arg("bins"), py::arg("path"), py::kw_only(),
             py::arg("overwrite") = false, py::arg("append") = false,
             py::arg("interval_s") = gr::gpufft::spectrum_csv_sink_options().interval_s);

    block_class<annotation_sink, block>(module, "annotation_sink",
                                        "Writes the messages on 'events' as SigMF annotations.")
        .def(py::init(&make_annotation_sink), py::arg("path"), py::kw_only(),
             py::arg("overwrite") = false,
             py::arg("format") = gr::gpufft::annotation_sink_options().format,
             py::arg("description") = "");
}
