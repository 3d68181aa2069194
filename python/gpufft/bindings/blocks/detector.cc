/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks.h"

#include <gnuradio/gpufft/burst_detector.h>

namespace
{

using gr::gpufft::burst_detector;
using pairs = std::vector<std::pair<double, double>>;

struct list_of_pairs {
    const char *name, *parts;

    pairs operator()(const py::object &given) const
    {
        pairs list;
        if (given.is_none())
            return list;
        const std::string rule = std::string(name) + " must be a list of (" + parts + ") pairs";
        if (!py::isinstance<py::iterable>(given))
            throw py::value_error(rule);
        for (const py::handle each : given) {
            const std::vector<double> pair =
                numbers<double>(each, ("each of " + std::string(name)).c_str());
            if (pair.size() != 2)
                throw py::value_error(rule);
            list.emplace_back(pair[0], pair[1]);
        }
        return list;
    }
};

constexpr list_of_pairs to_channels{"channels", "center_hz, width_hz"},
    to_points{"mask_points", "freq_hz, level"}, to_ranges{"exclude", "lower_hz, upper_hz"};

burst_detector::sptr make_detector(const py::object &bins, double false_alarm_rate,
                                   double min_snr_db, const py::object &mask, double hysteresis_db,
                                   double max_gap_s, double max_gap_hz, double min_duration_s,
                                   double max_duration_s, double floor_time_s, double floor_width,
                                   double report_interval_s, const py::object &max_peaks,
                                   const py::object &channels, const py::object &mask_points,
                                   const py::object &exclude, double exclude_dc_hz,
                                   double exclude_edge_hz)
{
    return burst_detector::make(
        whole(bins, "bins"),
        {false_alarm_rate, min_snr_db, numbers<float>(mask, "mask"), hysteresis_db, max_gap_s,
         max_gap_hz, min_duration_s, max_duration_s, floor_time_s, floor_width, report_interval_s,
         whole(max_peaks, "max_peaks"), to_channels(channels), to_points(mask_points),
         to_ranges(exclude), exclude_dc_hz, exclude_edge_hz});
}

auto pair_setter(void (burst_detector::*setter)(const pairs &), const list_of_pairs &convert)
{
    return [=](burst_detector &block, const py::object &list) {
        released(setter, block, convert(list));
    };
}

} // namespace

void bind_detector(py::module_ &module)
{
    const gr::gpufft::burst_detector_options defaults;
    auto type = block_class<burst_detector, gr::gpufft::block>(
        module, "burst_detector",
        "Finds bursts in a spectrum_monitor's mean or max trace. It publishes them on 'onsets' as "
        "they start and on 'events' as they end, with tables on 'peaks' and 'channels'.");
    type.def(py::init(&make_detector), py::arg("bins"), py::kw_only(),
             py::arg("false_alarm_rate") = defaults.false_alarm_rate,
             py::arg("min_snr_db") = defaults.min_snr_db, py::arg("mask") = py::none(),
             py::arg("hysteresis_db") = defaults.hysteresis_db,
             py::arg("max_gap_s") = defaults.max_gap_s, py::arg("max_gap_hz") = defaults.max_gap_hz,
             py::arg("min_duration_s") = defaults.min_duration_s,
             py::arg("max_duration_s") = defaults.max_duration_s,
             py::arg("floor_time_s") = defaults.floor_time_s,
             py::arg("floor_width") = defaults.floor_width,
             py::arg("report_interval_s") = defaults.report_interval_s,
             py::arg("max_peaks") = defaults.max_peaks, py::arg("channels") = py::none(),
             py::arg("mask_points") = py::none(), py::arg("exclude") = py::none(),
             py::arg("exclude_dc_hz") = defaults.exclude_dc_hz,
             py::arg("exclude_edge_hz") = defaults.exclude_edge_hz);
    const std::pair<const char *, void (burst_detector::*)(double)> setters[] = {
        {"false_alarm_rate", &burst_detector::set_false_alarm_rate},
        {"min_snr_db", &burst_detector::set_min_snr_db},
        {"hysteresis_db", &burst_detector::set_hysteresis_db},
        {"exclude_dc_hz", &burst_detector::set_exclude_dc_hz},
        {"exclude_edge_hz", &burst_detector::set_exclude_edge_hz}};
    for (const auto &[name, setter] : setters)
        type.def(("set_" + std::string(name)).c_str(), setter, py::arg(name), without_gil());
    type.def(
            "set_mask",
            [](burst_detector &block, const py::object &mask) {
                released(&burst_detector::set_mask, block, numbers<float>(mask, "mask"));
            },
            py::arg("mask"))
        .def("set_mask_points", pair_setter(&burst_detector::set_mask_points, to_points),
             py::arg("mask_points"))
        .def("set_exclude", pair_setter(&burst_detector::set_exclude, to_ranges),
             py::arg("exclude"))
        .def("set_channels", pair_setter(&burst_detector::set_channels, to_channels),
             py::arg("channels"))
        .def("unobserved_channels", &burst_detector::unobserved_channels);
}
