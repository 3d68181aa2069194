/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/burst_extractor.h>
#include <gnuradio/gpufft/burst_sigmf_sink.h>

#include <pybind11/stl/filesystem.h>

namespace
{

using gr::gpufft::burst_extractor;
using gr::gpufft::burst_sigmf_sink;

burst_extractor::sptr make_extractor(double sample_rate, const std::string &format,
                                     double history_s, double pad_s, double min_width_hz,
                                     const py::object &nthreads, DEVICE_PARAMETERS)
{
    auto options =
        device_options<gr::gpufft::burst_extractor_options>(device, ring_bytes, max_wait_s);
    options.format = format;
    options.history_s = history_s;
    options.pad_s = pad_s;
    options.min_width_hz = min_width_hz;
    options.nthreads = whole(nthreads, "nthreads");
    return released(burst_extractor::make, sample_rate, options);
}

burst_sigmf_sink::sptr make_sink(const std::filesystem::path &folder, const py::object &max_bytes,
                                 const py::str &description)
{
    return released(
        burst_sigmf_sink::make, folder.string(),
        gr::gpufft::burst_sigmf_sink_options{whole<uint64_t>(max_bytes, "max_bytes"), description});
}

} // namespace

void bind_bursts(py::module_ &module)
{
    const gr::gpufft::burst_extractor_options defaults;
    block_class<burst_extractor>(
        module, "burst_extractor",
        "Takes a spectrum_monitor's input and its burst_detector's 'events', and publishes each "
        "burst on 'bursts': a PDU at 0 Hz, at a rate that suits its width.")
        .def(py::init(&make_extractor), py::arg("sample_rate"), py::kw_only(),
             py::arg("format") = defaults.format, py::arg("history_s") = defaults.history_s,
             py::arg("pad_s") = defaults.pad_s, py::arg("min_width_hz") = defaults.min_width_hz,
             py::arg("nthreads") = defaults.nthreads, DEVICE_KEYWORDS)
        .def("history_s", &burst_extractor::history_s, "How much of the stream is kept.")
        .def("bursts", &burst_extractor::bursts, "Events that gave a PDU.")
        .def("lost_bursts", &burst_extractor::lost_bursts, "Events that did not.");

    block_class<burst_sigmf_sink, gr::gpufft::block>(
        module, "burst_sigmf_sink", "Writes each PDU on 'bursts' as a SigMF recording in a folder.")
        .def(py::init(&make_sink), py::arg("folder"), py::kw_only(),
             py::arg("max_bytes") = gr::gpufft::burst_sigmf_sink_options().max_bytes,
             py::arg("description") = "")
        .def("recordings", &burst_sigmf_sink::recordings, "Messages that were written.")
        .def("skipped_bursts", &burst_sigmf_sink::skipped_bursts, "Messages that were not.");
}
