/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/sinks/event_settings.h"

#include "blocks/scheduler/row_sink.h"

namespace gr::gpufft
{
namespace
{

double positive(double value, const char *argument)
{
    if (value == 0)
        throw std::invalid_argument(std::string(argument) + " must be more than 0");
    return value;
}

template <class Record>
std::vector<Record> structs(const std::vector<std::pair<double, double>> &list)
{
    std::vector<Record> converted;
    converted.reserve(list.size());
    for (const auto &[first, second] : list)
        converted.push_back({first, second});
    return converted;
}

} // namespace

event_settings::event_settings(const burst_detector_options &given, double piece_s)
    : channels(structs<gpufft_channel>(given.channels)),
      points(structs<gpufft_mask_point>(given.mask_points)),
      exclude(structs<gpufft_range>(given.exclude))
{
    config.false_alarm_rate = positive(given.false_alarm_rate, "false_alarm_rate");
    config.min_snr_db = given.min_snr_db;
    config.mask = {given.mask.data(), given.mask.size()};
    config.hysteresis_db = keep_zero(given.hysteresis_db);
    config.max_gap_s = given.max_gap_s;
    config.max_gap_hz = given.max_gap_hz;
    config.min_duration_s = given.min_duration_s;
    config.max_duration_s = positive(piece_s, "max_duration_s");
    config.floor_time_s = positive(given.floor_time_s, "floor_time_s");
    config.floor_width = positive(given.floor_width, "floor_width");
    config.report_interval_s = keep_zero(given.report_interval_s);
    config.max_peaks = at_least(1, given.max_peaks, "max_peaks");
    config.channels = channels.data();
    config.channel_count = channels.size();
    config.mask_points = points.data();
    config.mask_point_count = points.size();
    config.exclude = exclude.data();
    config.exclude_count = exclude.size();
    config.exclude_dc_hz = given.exclude_dc_hz;
    config.exclude_edge_hz = given.exclude_edge_hz;
}

internal::records event_settings::peaks_in(const std::vector<float> &mean,
                                           const gpufft_row &row) const
{
    internal::records peaks{&gpufft_peak_fields};
    gpufft_detector_config own = config;
    own.bins = mean.size();
    own.trace = GPUFFT_TRACE_MEAN;
    own.device = nullptr;
    own.context = &peaks;
    own.on_event = own.on_onset = nullptr;
    own.on_report = [](void *list, const gpufft_report *report) {
        static_cast<internal::records *>(list)->add_each(report->span, report->peaks,
                                                         report->peak_count);
    };
    const auto fresh =
        create<handle<gpufft_detector, gpufft_detector_destroy>>(gpufft_detector_create, &own);
    check(gpufft_detector_process(fresh.get(), mean.data(), &row));
    gpufft_detector_flush(fresh.get());
    return peaks;
}

} // namespace gr::gpufft
