/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The detector of analyze(). */

#include "rows.h"

#include <gpufft/detector.h>

#include <pybind11/stl.h>

#include <cmath>
#include <utility>
#include <vector>

using namespace py::literals;

namespace
{

template <class Record>
std::vector<Record> records(const py::handle &pairs)
{
    std::vector<Record> list;
    for (const auto &[first, second] : pairs.cast<std::vector<std::pair<double, double>>>())
        list.push_back({first, second});
    return list;
}

/** Keeps the events, the channels' readings, the latest peaks, and the floor's mean. */
class detector
{
public:
    using piece = std::pair<event_fields, bool>;
    using peak = std::pair<double, double>;
    using reading = std::tuple<uint64_t, uint64_t, size_t, double, double>;

    /** The keywords are named as in gpufft_detector_config, and all are needed. */
    detector(size_t bins, const py::kwargs &keywords) : d_bins(bins)
    {
        gpufft_detector_config config{};
        const std::pair<const char *, double *> numbers[] = {
            {"false_alarm_rate", &config.false_alarm_rate},
            {"min_snr_db", &config.min_snr_db},
            {"hysteresis_db", &config.hysteresis_db},
            {"max_gap_s", &config.max_gap_s},
            {"max_gap_hz", &config.max_gap_hz},
            {"min_duration_s", &config.min_duration_s},
            {"max_duration_s", &config.max_duration_s},
            {"floor_time_s", &config.floor_time_s},
            {"floor_width", &config.floor_width},
            {"report_interval_s", &config.report_interval_s},
            {"exclude_dc_hz", &config.exclude_dc_hz},
            {"exclude_edge_hz", &config.exclude_edge_hz}};
        for (const auto &[name, value] : numbers)
            *value = keywords[name].cast<double>();
        const auto mask = keywords["mask"].cast<std::vector<float>>();
        const auto points = records<gpufft_mask_point>(keywords["mask_points"]);
        const auto exclude = records<gpufft_range>(keywords["exclude"]);
        const auto channels = records<gpufft_channel>(keywords["channels"]);
        config.bins = bins;
        config.max_peaks = keywords["max_peaks"].cast<size_t>();
        config.mask = {mask.data(), mask.size()};
        config.mask_points = points.data();
        config.mask_point_count = points.size();
        config.exclude = exclude.data();
        config.exclude_count = exclude.size();
        config.channels = channels.data();
        config.channel_count = channels.size();
        config.on_event = on_event;
        config.on_report = on_report;
        config.context = this;
        d_detector = create(gpufft_detector_create, gpufft_detector_destroy, &config);
    }

    void process(rows &in)
    {
        in.require_bins(d_bins);
        check(gpufft_detector_process_rows(d_detector.get(), in.trace(GPUFFT_TRACE_MEAN),
                                           in.facts.data(), in.count));
    }

    void flush() { gpufft_detector_flush(d_detector.get()); }
    std::vector<piece> take_events() { return std::exchange(d_events, {}); }
    std::vector<reading> take_readings() { return std::exchange(d_readings, {}); }
    const std::vector<peak> &peaks() const { return d_peaks; }
    double noise_floor() const { return d_floor_sum / d_reported_samples; }

private:
    static void on_event(void *self, const gpufft_event *found)
    {
        const gpufft_span &span = found->span;
        const double time_s = static_cast<double>(span.time.seconds) + span.time.fraction;
        static_cast<detector *>(self)->d_events.emplace_back(
            event_fields{span.sample_start, span.sample_count, found->freq_lower_hz,
                         found->freq_upper_hz, found->peak_freq_hz, found->level, found->snr_db,
                         span.time_known ? time_s : NAN, found->occupied_bandwidth_hz,
                         found->power},
            found->unfinished);
    }

    static void on_report(void *context, const gpufft_report *report)
    {
        auto *self = static_cast<detector *>(context);
        const gpufft_span &span = report->span;
        const auto samples = static_cast<double>(span.sample_count);
        self->d_floor_sum += samples * report->noise_floor;
        self->d_reported_samples += samples;
        self->d_peaks.clear();
        for (size_t index = 0; index < report->peak_count; index++)
            self->d_peaks.emplace_back(report->peaks[index].freq_hz, report->peaks[index].level);
        for (size_t index = 0; index < report->channel_count; index++) {
            const gpufft_channel_reading &channel = report->channels[index];
            self->d_readings.emplace_back(span.sample_start, span.sample_count, channel.index,
                                          channel.power, channel.occupancy);
        }
    }

    size_t d_bins;
    std::vector<piece> d_events;
    std::vector<reading> d_readings;
    std::vector<peak> d_peaks;
    double d_floor_sum = 0;
    double d_reported_samples = 0;
    owned<gpufft_detector> d_detector{nullptr, gpufft_detector_destroy};
};

} // namespace

void bind_detector(py::module_ &module)
{
    py::class_<detector>(module, "Detector")
        .def(py::init<size_t, const py::kwargs &>(), "bins"_a)
        .def("process", &detector::process, "rows"_a, without_gil())
        .def("flush", &detector::flush, without_gil())
        .def("take_events", &detector::take_events)
        .def("take_readings", &detector::take_readings)
        .def_property_readonly("peaks", &detector::peaks)
        .def_property_readonly("noise_floor", &detector::noise_floor);
}
