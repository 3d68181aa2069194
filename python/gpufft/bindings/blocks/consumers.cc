/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/annotation_sink.h>
#include <gnuradio/gpufft/burst_detector.h>
#include <gnuradio/gpufft/spectrum_csv_sink.h>

#include <pybind11/stl/filesystem.h>

namespace
{

using gr::gpufft::annotation_sink;
using gr::gpufft::burst_detector;
using gr::gpufft::spectrum_csv_sink;

std::vector<std::pair<double, double>> to_channels(const py::object &channels)
{
    std::vector<std::pair<double, double>> pairs;
    if (channels.is_none())
        return pairs;
    const char *const rule = "channels must be a list of (center_hz, width_hz) pairs";
    if (!py::isinstance<py::iterable>(channels))
        throw py::value_error(rule);
    for (const py::handle channel : channels) {
        const std::vector<double> pair = numbers<double>(channel, "each of channels");
        if (pair.size() != 2)
            throw py::value_error(rule);
        pairs.emplace_back(pair[0], pair[1]);
    }
    return pairs;
}

burst_detector::sptr make_detector(const py::object &bins, double false_alarm_rate,
                                   double min_snr_db, const py::object &mask, double hysteresis_db,
                                   double max_gap_s, double max_gap_hz, double min_duration_s,
                                   double max_duration_s, double floor_time_s, double floor_width,
                                   double report_interval_s, const py::object &max_peaks,
                                   const py::object &channels)
{
    return burst_detector::make(whole(bins, "bins"),
                                {false_alarm_rate, min_snr_db, numbers<float>(mask, "mask"),
                                 hysteresis_db, max_gap_s, max_gap_hz, min_duration_s,
                                 max_duration_s, floor_time_s, floor_width, report_interval_s,
                                 whole(max_peaks, "max_peaks"), to_channels(channels)});
}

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
    const gr::gpufft::burst_detector_options defaults;
    block_class<burst_detector, block>(
        module, "burst_detector",
        "Finds bursts in a spectrum_monitor's mean or max trace, and publishes them on 'events', "
        "with tables on 'peaks' and 'channels'.")
        .def(py::init(&make_detector), py::arg("bins"), py::kw_only(),
             py::arg("false_alarm_rate") = defaults.false_alarm_rate,
             py::arg("min_snr_db") = defaults.min_snr_db, py::arg("mask") = py::none(),
             py::arg("hysteresis_db") = defaults.hysteresis_db,
             py::arg("max_gap_s") = defaults.max_gap_s, py::arg("max_gap_hz") = defaults.max_gap_hz,
             py::arg("min_duration_s") = defaults.min_duration_s,
             py::arg("max_duration_s") = defaults.max_duration_s,
             py::arg("floor_time_s") = defaults.floor_time_s,
             py::arg("floor_width") = defaults.floor_width,
             py::arg("report_interval_s") = defaults.report_interval_s,
             py::arg("max_peaks") = defaults.max_peaks, py::arg("channels") = py::none());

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
