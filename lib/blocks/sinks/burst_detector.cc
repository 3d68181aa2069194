/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_detector.h>

#include "blocks/scheduler/row_sink.h"
#include "blocks/setter_mutex.h"
#include "blocks/sinks/annotation_tunings.h"
#include "blocks/sinks/channel_watch.h"

#include <gpufft/detector.h>

#include <utility>

namespace gr::gpufft
{
namespace
{

class message
{
public:
    explicit message(const gpufft_span &span)
    {
        add("sample_start", pmt::from_uint64(span.sample_start));
        add("sample_count", pmt::from_uint64(span.sample_count));
        add("duration_s", static_cast<double>(span.sample_count) / span.sample_rate_hz);
        add("time", pmt::make_tuple(pmt::from_uint64(span.time.seconds),
                                    pmt::from_double(span.time.fraction)));
        add("time_known", pmt::from_bool(span.time_known));
        add("center_freq_hz", span.center_freq_hz);
        add("sample_rate_hz", span.sample_rate_hz);
        add("unit", pmt::intern(gpufft_unit_name(span.unit)));
    }

    void add(const char *key, const pmt::pmt_t &value)
    {
        d_dictionary = pmt::dict_add(d_dictionary, pmt::intern(key), value);
    }

    void add(const char *key, double value) { add(key, pmt::from_double(value)); }

    /** Adds one column of a table. */
    template <class Record>
    void add(const char *key, const Record *records, size_t count, double Record::*field)
    {
        std::vector<double> column(count);
        for (size_t i = 0; i < count; i++)
            column[i] = records[i].*field;
        add(key, pmt::init_f64vector(count, column));
    }

    const pmt::pmt_t &dictionary() const { return d_dictionary; }

private:
    pmt::pmt_t d_dictionary = pmt::make_dict();
};

double positive(double value, const char *argument)
{
    if (value == 0)
        throw std::invalid_argument(std::string(argument) + " must be more than 0");
    return value;
}

using pairs = std::vector<std::pair<double, double>>;

template <class Record>
std::vector<Record> records(const pairs &list)
{
    std::vector<Record> converted;
    for (const auto &[first, second] : list)
        converted.push_back({first, second});
    return converted;
}

class burst_detector_impl final : public burst_detector, public row_sink
{
public:
    burst_detector_impl(int bins, burst_detector_options options)
        : gr::block("gpufft_burst_detector", input_signature(bins), io_signature::make(0, 0, 0)),
          d_options(std::move(options)), d_bins(static_cast<size_t>(bins))
    {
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
            with_config(changed, [&](const gpufft_detector_config *config) {
                check(gpufft_detector_configure(d_detector.get(), config));
            });
            d_options = std::move(changed);
        });
    }

    template <class Use>
    void with_config(const options &given, Use use)
    {
        const auto channels = records<gpufft_channel>(given.channels);
        const auto points = records<gpufft_mask_point>(given.mask_points);
        const auto exclude = records<gpufft_range>(given.exclude);
        gpufft_detector_config config{};
        config.bins = d_bins;
        config.trace = d_trace;
        config.false_alarm_rate = positive(given.false_alarm_rate, "false_alarm_rate");
        config.min_snr_db = keep_zero(given.min_snr_db);
        config.mask = {given.mask.data(), given.mask.size()};
        config.hysteresis_db = keep_zero(given.hysteresis_db);
        config.max_gap_s = given.max_gap_s;
        config.max_gap_hz = given.max_gap_hz;
        config.min_duration_s = given.min_duration_s;
        config.max_duration_s = positive(d_piece_s, "max_duration_s");
        config.floor_time_s = positive(given.floor_time_s, "floor_time_s");
        config.floor_width = positive(given.floor_width, "floor_width");
        config.report_interval_s = keep_zero(given.report_interval_s);
        config.max_peaks = at_least(1, given.max_peaks, "max_peaks");
        config.channels = channels.data();
        config.channel_count = channels.size();
        config.on_event = relay<gpufft_event, &burst_detector_impl::publish_event>;
        config.on_report = relay<gpufft_report, &burst_detector_impl::publish_report>;
        config.context = this;
        config.on_onset = relay<gpufft_event, &burst_detector_impl::publish_onset>;
        config.mask_points = points.data();
        config.mask_point_count = points.size();
        config.exclude = exclude.data();
        config.exclude_count = exclude.size();
        config.exclude_dc_hz = given.exclude_dc_hz;
        config.exclude_edge_hz = given.exclude_edge_hz;
        config.device = d_device.get();
        use(&config);
    }

    void make_detector()
    {
        with_config(d_options, [&](const gpufft_detector_config *config) {
            d_detector = create<decltype(d_detector)>(gpufft_detector_create, config);
        });
    }

    bool reads_on_device() const override { return true; }

    void use_device(const std::string &name) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        if (name == (d_device ? gpufft_device_name(d_device.get()) : "cpu"))
            return;
        d_device = create<decltype(d_device)>(gpufft_device_open, name.c_str());
        make_detector();
    }

    /** No exception may pass through the C layer. */
    template <class Result, void (burst_detector_impl::*publish)(const Result &)>
    static void relay(void *context, const Result *result)
    {
        auto *self = static_cast<burst_detector_impl *>(context);
        self->guarded([&] { (self->*publish)(*result); });
    }

    void publish_event(const gpufft_event &event) { publish_on(d_events_port, event); }
    void publish_onset(const gpufft_event &event) { publish_on(d_onsets_port, event); }

    void publish_on(const pmt::pmt_t &port, const gpufft_event &event)
    {
        if (pmt::is_null(message_subscribers(port)))
            return;
        message out(event.span);
        out.add("freq_lower_hz", event.freq_lower_hz);
        out.add("freq_upper_hz", event.freq_upper_hz);
        out.add("peak_freq_hz", event.peak_freq_hz);
        out.add("level", event.level);
        out.add("snr_db", event.snr_db);
        out.add("unfinished", pmt::from_bool(event.unfinished));
        out.add("occupied_bandwidth_hz", event.occupied_bandwidth_hz);
        out.add("power", event.power);
        message_port_pub(port, out.dictionary());
    }

    void publish_report(const gpufft_report &report)
    {
        message peaks(report.span);
        peaks.add("noise_floor", report.noise_floor);
        peaks.add("freq_hz", report.peaks, report.peak_count, &gpufft_peak::freq_hz);
        peaks.add("level", report.peaks, report.peak_count, &gpufft_peak::level);
        peaks.add("snr_db", report.peaks, report.peak_count, &gpufft_peak::snr_db);
        message_port_pub(d_peaks_port, peaks.dictionary());

        const size_t count = report.channel_count;
        if (count == 0)
            return;
        std::vector<int32_t> indices;
        std::vector<gpufft_channel> measured;
        for (size_t i = 0; i < count; i++) {
            indices.push_back(static_cast<int32_t>(report.channels[i].index));
            const auto [center_hz, width_hz] = d_options.channels[report.channels[i].index];
            measured.push_back({center_hz, width_hz});
        }
        message channels(report.span);
        channels.add("index", pmt::init_s32vector(count, indices));
        channels.add("center_hz", measured.data(), count, &gpufft_channel::center_hz);
        channels.add("width_hz", measured.data(), count, &gpufft_channel::width_hz);
        channels.add("power", report.channels, count, &gpufft_channel_reading::power);
        channels.add("occupancy", report.channels, count, &gpufft_channel_reading::occupancy);
        message_port_pub(d_channels_port, channels.dictionary());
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
        with_config(d_options, [&](const gpufft_detector_config *config) {
            check(gpufft_detector_configure(d_detector.get(), config));
        });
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
            announce_tuning(*this, d_events_port, rows[0]);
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

burst_detector::sptr burst_detector::make(int bins, const burst_detector_options &options)
{
    return std::make_shared<burst_detector_impl>(bins, options);
}

} // namespace gr::gpufft
