/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_detector.h>

#include "blocks/scheduler/row_sink.h"
#include "blocks/sinks/annotation_tunings.h"

#include <gpufft/detector.h>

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

class burst_detector_impl final : public burst_detector, public row_sink
{
public:
    burst_detector_impl(int bins, burst_detector_options options)
        : gr::block("gpufft_burst_detector", input_signature(bins), io_signature::make(0, 0, 0)),
          d_options(std::move(options)), d_bins(static_cast<size_t>(bins))
    {
        for (const auto &[center_hz, width_hz] : d_options.channels)
            d_channels.push_back({center_hz, width_hz});
        make_detector(GPUFFT_TRACE_MEAN);
        for (const pmt::pmt_t &port : {d_events_port, d_peaks_port, d_channels_port})
            message_port_register_out(port);
    }

private:
    void make_detector(gpufft_trace trace)
    {
        gpufft_detector_config config{};
        config.bins = d_bins;
        config.trace = trace;
        config.false_alarm_rate = positive(d_options.false_alarm_rate, "false_alarm_rate");
        config.min_snr_db = keep_zero(d_options.min_snr_db);
        config.mask = {d_options.mask.data(), d_options.mask.size()};
        config.hysteresis_db = keep_zero(d_options.hysteresis_db);
        config.max_gap_s = d_options.max_gap_s;
        config.max_gap_hz = d_options.max_gap_hz;
        config.min_duration_s = d_options.min_duration_s;
        config.max_duration_s = positive(d_options.max_duration_s, "max_duration_s");
        config.floor_time_s = positive(d_options.floor_time_s, "floor_time_s");
        config.floor_width = positive(d_options.floor_width, "floor_width");
        config.report_interval_s = keep_zero(d_options.report_interval_s);
        config.max_peaks = at_least(1, d_options.max_peaks, "max_peaks");
        config.channels = d_channels.data();
        config.channel_count = d_channels.size();
        config.on_event = relay<gpufft_event>;
        config.on_report = relay<gpufft_report>;
        config.context = this;
        d_detector = create<decltype(d_detector)>(gpufft_detector_create, &config);
        d_trace = trace;
    }

    /** No exception may pass through the C layer. */
    template <class Result>
    static void relay(void *context, const Result *result)
    {
        auto *self = static_cast<burst_detector_impl *>(context);
        self->guarded([&] { self->publish(*result); });
    }

    void publish(const gpufft_event &event)
    {
        message out(event.span);
        out.add("freq_lower_hz", event.freq_lower_hz);
        out.add("freq_upper_hz", event.freq_upper_hz);
        out.add("peak_freq_hz", event.peak_freq_hz);
        out.add("level", event.level);
        out.add("snr_db", event.snr_db);
        out.add("unfinished", pmt::from_bool(event.unfinished));
        message_port_pub(d_events_port, out.dictionary());
    }

    void publish(const gpufft_report &report)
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
            measured.push_back(d_channels[report.channels[i].index]);
        }
        message channels(report.span);
        channels.add("index", pmt::init_s32vector(count, indices));
        channels.add("center_hz", measured.data(), count, &gpufft_channel::center_hz);
        channels.add("width_hz", measured.data(), count, &gpufft_channel::width_hz);
        channels.add("power", report.channels, count, &gpufft_channel_reading::power);
        channels.add("occupancy", report.channels, count, &gpufft_channel_reading::occupancy);
        message_port_pub(d_channels_port, channels.dictionary());
    }

    void take(const float *levels, const gpufft_row &row, gpufft_trace trace) override
    {
        if (trace != d_trace) {
            flush();
            make_detector(trace);
        }
        if (row.after_break)
            announce_tuning(*this, d_events_port, row);
        check(gpufft_detector_process(d_detector.get(), levels, &row));
    }

    void flush() override { gpufft_detector_flush(d_detector.get()); }

    const burst_detector_options d_options;
    const size_t d_bins;
    const pmt::pmt_t d_events_port = pmt::intern("events");
    const pmt::pmt_t d_peaks_port = pmt::intern("peaks");
    const pmt::pmt_t d_channels_port = pmt::intern("channels");
    std::vector<gpufft_channel> d_channels;
    gpufft_trace d_trace = GPUFFT_TRACE_MEAN;
    handle<gpufft_detector, gpufft_detector_destroy> d_detector;
};

} // namespace

burst_detector::sptr burst_detector::make(int bins, const burst_detector_options &options)
{
    return std::make_shared<burst_detector_impl>(bins, options);
}

} // namespace gr::gpufft
