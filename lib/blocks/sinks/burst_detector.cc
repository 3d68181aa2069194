/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_detector.h>

#include "blocks/event_messages.h"
#include "blocks/scheduler/row_sink.h"
#include "blocks/setter_mutex.h"
#include "blocks/sinks/annotation_tunings.h"
#include "blocks/sinks/channel_watch.h"
#include "blocks/sinks/findings.h"

#include <gpufft/detector.h>

#include <utility>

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

using pairs = std::vector<std::pair<double, double>>;

template <class Record>
std::vector<Record> structs(const pairs &list)
{
    std::vector<Record> converted;
    for (const auto &[first, second] : list)
        converted.push_back({first, second});
    return converted;
}

/** A config, with the lists that it points to. They keep their place when it is moved. */
struct settings {
    settings(const burst_detector_options &given, size_t bins, double piece_s)
        : channels(structs<gpufft_channel>(given.channels)),
          points(structs<gpufft_mask_point>(given.mask_points)),
          exclude(structs<gpufft_range>(given.exclude))
    {
        config.bins = bins;
        config.false_alarm_rate = positive(given.false_alarm_rate, "false_alarm_rate");
        config.min_snr_db = keep_zero(given.min_snr_db);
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

    std::vector<gpufft_channel> channels;
    std::vector<gpufft_mask_point> points;
    std::vector<gpufft_range> exclude;
    gpufft_detector_config config{};
};

class burst_detector_impl final : public burst_detector, public row_sink
{
public:
    burst_detector_impl(int bins, burst_detector_options options)
        : gr::block("gpufft_burst_detector", input_signature(bins), io_signature::make(0, 0, 0)),
          d_options(std::move(options)), d_bins(static_cast<size_t>(bins))
    {
        reads_on_device = true;
        make_detector();
        for (const pmt::pmt_t &port : {d_events_port, d_peaks_port, d_channels_port, d_onsets_port})
            message_port_register_out(port);
    }

    void set_false_alarm_rate(double rate) override { set(&options::false_alarm_rate, rate); }
    void set_min_snr_db(double db) override { set(&options::min_snr_db, db); }
    void set_hysteresis_db(double db) override { set(&options::hysteresis_db, db); }
    void set_mask(const std::vector<float> &mask) override { set(&options::mask, mask); }
    void set_mask_points(const pairs &points) override { set(&options::mask_points, points); }
    void set_exclude(const pairs &ranges) override { set(&options::exclude, ranges); }
    void set_exclude_dc_hz(double hz) override { set(&options::exclude_dc_hz, hz); }
    void set_exclude_edge_hz(double hz) override { set(&options::exclude_edge_hz, hz); }

    void set_channels(const pairs &channels) override
    {
        set(&options::channels, channels);
        d_new_channels = true;
    }

    size_t unobserved_channels() const override { return d_channels.count(); }

    std::shared_ptr<internal::findings> keep_findings()
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        return d_findings = std::make_shared<internal::findings>();
    }

    internal::records peaks_in(const std::vector<float> &mean, const gpufft_row &row)
    {
        if (mean.size() != d_bins)
            throw std::invalid_argument("mean must have a level for each bin");
        const std::lock_guard<setter_mutex> guard(d_mutex);
        internal::records peaks{&gpufft_peak_fields};
        settings own(d_options, d_bins, d_piece_s);
        own.config.context = &peaks;
        own.config.on_report = [](void *list, const gpufft_report *report) {
            static_cast<internal::records *>(list)->add_each(report->span, report->peaks,
                                                             report->peak_count);
        };
        const auto fresh = create<decltype(d_detector)>(gpufft_detector_create, &own.config);
        check(gpufft_detector_process(fresh.get(), mean.data(), &row));
        gpufft_detector_flush(fresh.get());
        return peaks;
    }

private:
    using options = burst_detector_options;

    template <class Value>
    void set(Value options::*field, const Value &value)
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        options changed = d_options;
        changed.*field = value;
        if (!changed.mask.empty() && !changed.mask_points.empty())
            d_options.mask.empty() ? changed.mask_points.clear() : changed.mask.clear();
        try_to_set("a setting", [&] {
            configure(changed);
            d_options = std::move(changed);
        });
    }

    settings settings_for(const options &given)
    {
        using self = burst_detector_impl;
        settings own(given, d_bins, d_piece_s);
        own.config.trace = d_trace;
        own.config.device = d_device.get();
        own.config.context = this;
        own.config.on_event = relay<self, gpufft_event, &self::publish_event>;
        own.config.on_onset = relay<self, gpufft_event, &self::publish_onset>;
        own.config.on_report = relay<self, gpufft_report, &self::publish_report>;
        return own;
    }

    void configure(const options &given)
    {
        const settings own = settings_for(given);
        check(gpufft_detector_configure(d_detector.get(), &own.config));
    }

    void make_detector()
    {
        const settings own = settings_for(d_options);
        d_detector = create<decltype(d_detector)>(gpufft_detector_create, &own.config);
    }

    void use_device(const std::string &name) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        if (name == (d_device ? gpufft_device_name(d_device.get()) : "cpu"))
            return;
        d_device = create<decltype(d_device)>(gpufft_device_open, name.c_str());
        make_detector();
    }

    void publish_onset(const gpufft_event &event) { publish(d_onsets_port, describe_event, event); }

    void publish_event(const gpufft_event &event)
    {
        publish(d_events_port, describe_event, event);
        if (!d_findings)
            return;
        const std::lock_guard<std::mutex> guard(d_findings->mutex);
        d_findings->events.add(event.span, &event);
    }

    void publish_report(const gpufft_report &report)
    {
        publish(d_peaks_port, describe_peaks, report);
        if (report.channel_count > 0)
            publish(d_channels_port, describe_readings, report);
        if (!d_findings)
            return;
        const std::lock_guard<std::mutex> guard(d_findings->mutex);
        gpufft_mean_floor_add(&d_findings->floor, &report);
        d_findings->peaks.cells.clear();
        d_findings->peaks.add_each(report.span, report.peaks, report.peak_count);
        d_findings->readings.add_each(report.span, report.channels, report.channel_count);
    }

    template <class Result>
    void publish(const pmt::pmt_t &port, pmt::pmt_t describe(const Result &), const Result &result)
    {
        if (!pmt::is_null(message_subscribers(port)))
            message_port_pub(port, describe(result));
    }

    /* A piece must lie in an extractor's history with its padding and its delay. Whoever asks for
     * longer pieces than the usual ones gets them. */
    void suit_followers(const gpufft_row &row)
    {
        const double reach_s = followers_reach_samples() / row.sample_rate_hz;
        const double wanted_s = d_options.max_duration_s;
        const bool cut = wanted_s <= options{}.max_duration_s && 1.2 * wanted_s > reach_s;
        const double piece_s = cut ? reach_s / 2 : wanted_s;
        if (std::exchange(d_piece_s, piece_s) == piece_s)
            return;
        if (cut)
            d_logger->info(
                "long signals come in pieces of {:.3g} s, to fit the extractor's history", piece_s);
        configure(d_options);
    }

    void take(const float *levels, const std::vector<gpufft_row> &rows, gpufft_trace trace) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        if (trace != d_trace) {
            gpufft_detector_flush(d_detector.get());
            d_trace = trace;
            make_detector();
        }
        if (std::exchange(d_paused_long, false))
            d_pauses_lose_nothing = !rows[0].after_break;
        if (rows[0].after_break)
            announce_tuning(*this, rows[0]);
        suit_followers(rows[0]);
        if (d_new_channels.exchange(false))
            d_channels.list(d_options.channels);
        d_channels.see(*d_logger, rows[0], d_bins);
        check(gpufft_detector_process_rows(d_detector.get(), levels, rows.data(), rows.size()));
    }

    void flush() override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        gpufft_detector_flush(d_detector.get());
        d_channels.tell(*d_logger);
    }

    void pause(bool is_long) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        d_paused_long = is_long;
        gpufft_detector_pause(d_detector.get(), is_long && !d_pauses_lose_nothing);
    }

    setter_mutex d_mutex;
    options d_options;
    double d_piece_s = d_options.max_duration_s;
    std::shared_ptr<internal::findings> d_findings;
    channel_watch d_channels;
    std::atomic<bool> d_new_channels = true;
    const size_t d_bins;
    const pmt::pmt_t d_onsets_port = pmt::intern("onsets");
    const pmt::pmt_t d_events_port = pmt::intern("events");
    const pmt::pmt_t d_peaks_port = pmt::intern("peaks");
    const pmt::pmt_t d_channels_port = pmt::intern("channels");
    handle<gpufft_device, gpufft_device_close> d_device; /**< NULL for the CPU. */
    gpufft_trace d_trace = GPUFFT_TRACE_MEAN;
    bool d_paused_long = false;
    bool d_pauses_lose_nothing = false; /**< The source only sends seldom, so no burst is cut. */
    handle<gpufft_detector, gpufft_detector_destroy> d_detector;
};

} // namespace

std::shared_ptr<internal::findings> internal::keep_findings(burst_detector &detector)
{
    return dynamic_cast<burst_detector_impl &>(detector).keep_findings();
}

internal::records internal::peaks_in(burst_detector &detector, const std::vector<float> &mean,
                                     const gpufft_row &row)
{
    return dynamic_cast<burst_detector_impl &>(detector).peaks_in(mean, row);
}

burst_detector::sptr burst_detector::make(int bins, const burst_detector_options &options)
{
    return std::make_shared<burst_detector_impl>(bins, options);
}

} // namespace gr::gpufft
