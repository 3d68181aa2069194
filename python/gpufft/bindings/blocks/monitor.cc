/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "../recordings.h"
#include "blocks.h"

#include <gnuradio/gpufft/spectrum_monitor.h>

namespace
{

using monitor = gr::gpufft::spectrum_monitor;
using names = std::variant<std::string, std::vector<std::string>>;

std::vector<std::string> to_list(const names &given)
{
    return given.index() == 0 ? std::vector{std::get<0>(given)} : std::get<1>(given);
}

monitor::sptr make(const py::object &fft_size, double sample_rate, const std::string &format,
                   double center_freq, const py::object &window, double overlap,
                   const py::object &average, double average_s, const names &traces,
                   const std::string &unit, const py::object &calibration_db,
                   const py::object &threshold, const py::object &settle,
                   const py::object &display_bins, double persistence_rate_hz,
                   double persistence_decay_s, double persistence_min_db, double persistence_max_db,
                   const py::object &persistence_levels, const py::object &persistence_bins,
                   const py::object &nthreads, const names &ignore_tags,
                   const py::object &taps_per_bin, const std::optional<encoding_fields> &encoding,
                   DEVICE_PARAMETERS)
{
    auto options =
        device_options<gr::gpufft::spectrum_monitor_options>(device, ring_bytes, max_wait_s);
    options.format = format;
    options.center_freq = center_freq;
    options.window = to_window(window);
    options.overlap = overlap;
    options.average = whole<int64_t>(average, "average");
    options.average_s = average_s;
    options.traces = to_list(traces);
    options.unit = unit;
    options.calibration_db = numbers<float>(calibration_db, "calibration_db");
    options.threshold = numbers<float>(threshold, "threshold");
    options.settle = whole<int64_t>(settle, "settle");
    options.display_bins = whole(display_bins, "display_bins");
    options.persistence_rate_hz = persistence_rate_hz;
    options.persistence_decay_s = persistence_decay_s;
    options.persistence_min_db = persistence_min_db;
    options.persistence_max_db = persistence_max_db;
    options.persistence_levels = whole(persistence_levels, "persistence_levels");
    options.persistence_bins = whole(persistence_bins, "persistence_bins");
    options.nthreads = whole(nthreads, "nthreads");
    options.ignore_tags = to_list(ignore_tags);
    options.taps_per_bin = whole(taps_per_bin, "taps_per_bin");
    if (encoding)
        options.encoding = to_encoding(*encoding);
    return released(monitor::make, whole(fft_size, "fft_size"), sample_rate, options);
}

} // namespace

void bind_monitor(py::module_ &module)
{
    const gr::gpufft::spectrum_monitor_options defaults;
    block_class<monitor>(module, "spectrum_monitor",
                         "A gap-free, calibrated power spectrum: one row on each trace's port for "
                         "every `average` frames.")
        .def(py::init(&make), py::arg("fft_size"), py::arg("sample_rate"), py::kw_only(),
             py::arg("format") = defaults.format, py::arg("center_freq") = defaults.center_freq,
             py::arg("window") = defaults.window, py::arg("overlap") = defaults.overlap,
             py::arg("average") = defaults.average, py::arg("average_s") = defaults.average_s,
             py::arg("traces") = defaults.traces, py::arg("unit") = defaults.unit,
             py::arg("calibration_db") = py::none(), py::arg("threshold") = py::none(),
             py::arg("settle") = defaults.settle, py::arg("display_bins") = defaults.display_bins,
             py::arg("persistence_rate_hz") = defaults.persistence_rate_hz,
             py::arg("persistence_decay_s") = defaults.persistence_decay_s,
             py::arg("persistence_min_db") = defaults.persistence_min_db,
             py::arg("persistence_max_db") = defaults.persistence_max_db,
             py::arg("persistence_levels") = defaults.persistence_levels,
             py::arg("persistence_bins") = defaults.persistence_bins, py::arg("nthreads") = 1,
             py::arg("ignore_tags") = defaults.ignore_tags, py::arg("taps_per_bin") = 1,
             py::arg("_encoding") = py::none(), DEVICE_KEYWORDS)
        .def("bins", &monitor::bins, "The outputs' vector length.")
        .def(
            "frequencies",
            [](const monitor &block) {
                const std::vector<double> hz = released(&monitor::frequencies, block);
                return py::array_t<double>(static_cast<py::ssize_t>(hz.size()), hz.data());
            },
            "Each bin's centre in Hz, with the centre frequency added.")
        .def("rbw_hz", &monitor::rbw_hz, without_gil(), "The window's noise bandwidth.")
        .def("min_burst_s", &monitor::min_burst_s, without_gil(),
             "The shortest burst that is always measured at full level.")
        .def("center_freq", &monitor::center_freq, without_gil())
        .def("sample_rate", &monitor::sample_rate, without_gil())
        .def("average", &monitor::average, without_gil())
        .def("set_center_freq", &monitor::set_center_freq, py::arg("center_freq"), without_gil())
        .def("set_sample_rate", &monitor::set_sample_rate, py::arg("sample_rate"), without_gil())
        .def("set_time", &monitor::set_time, py::arg("time_s"), without_gil(),
             "The time of the next sample to arrive, in seconds since 1970.")
        .def(
            "set_average",
            [](monitor &block, double average) {
                released(&monitor::set_average, block, nearest_whole<int64_t>(average));
            },
            py::arg("average"))
        .def("set_average_s", &monitor::set_average_s, py::arg("average_s"), without_gil(),
             "A row's length in seconds, in place of `average`.")
        .def(
            "set_threshold",
            [](monitor &block, const py::object &threshold) {
                released(&monitor::set_threshold, block, numbers<float>(threshold, "threshold"));
            },
            py::arg("threshold"))
        .def("frames", &monitor::frames, without_gil(), "Frames transformed, spoiled ones too.")
        .def("spoiled_frames", &monitor::spoiled_frames, without_gil(),
             "Frames left out of rows for holding NaN or Inf.")
        .def("rows", &monitor::rows, without_gil())
        .def("breaks", &monitor::breaks, without_gil());
}
