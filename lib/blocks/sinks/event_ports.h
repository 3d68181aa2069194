/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_EVENT_PORTS_H
#define GPUFFT_BLOCKS_SINKS_EVENT_PORTS_H

#include "blocks/event_messages.h"
#include "blocks/setter_mutex.h"
#include "blocks/sinks/annotation_tunings.h"
#include "blocks/sinks/channel_watch.h"
#include "blocks/sinks/event_settings.h"

#include <utility>

namespace gr::gpufft
{

/**
 * The setters and the message ports that the detector and the finder share. `Base` has the block's
 * public class, and is a fallible_block and a followed_sink.
 */
template <class Base>
class event_ports : public Base, public internal::finds_events
{
public:
    using options = burst_detector_options;
    using pairs = channel_watch::pairs;

    void set_false_alarm_rate(double rate) override { set(&options::false_alarm_rate, rate); }
    void set_min_snr_db(double db) override { set(&options::min_snr_db, db); }
    void set_exclude(const pairs &ranges) override { set(&options::exclude, ranges); }
    void set_exclude_dc_hz(double hz) override { set(&options::exclude_dc_hz, hz); }
    void set_exclude_edge_hz(double hz) override { set(&options::exclude_edge_hz, hz); }

    void set_channels(const pairs &channels) override
    {
        set(&options::channels, channels);
        d_new_channels = true;
    }

    size_t unobserved_channels() const override { return d_channels.count(); }

    std::shared_ptr<internal::findings> keep_findings() override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        return d_findings = std::make_shared<internal::findings>();
    }

    internal::records peaks_in(const std::vector<float> &mean, const gpufft_row &row) override
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        return settings_for(d_options).peaks_in(mean, row);
    }

protected:
    template <class... Arguments>
    explicit event_ports(options given, const Arguments &...for_base)
        : Base(for_base...), d_options(std::move(given))
    {
        for (const pmt::pmt_t &port : {d_events_port, d_peaks_port, d_channels_port, d_onsets_port})
            this->message_port_register_out(port);
    }

    template <class Value>
    void set(Value options::*field, const Value &value)
    {
        const std::lock_guard<setter_mutex> guard(d_mutex);
        options changed = d_options;
        changed.*field = value;
        if (!changed.mask.empty() && !changed.mask_points.empty())
            d_options.mask.empty() ? changed.mask_points.clear() : changed.mask.clear();
        this->try_to_set("a setting", [&] {
            configure(settings_for(changed).config);
            d_options = std::move(changed);
        });
    }

    /* The rest are called with d_mutex held. */

    /** Gives the C object new settings, or throws. */
    virtual void configure(const gpufft_detector_config &config) = 0;

    /** Adds what only the derived block knows. */
    virtual void complete(gpufft_detector_config &config) {}

    /** The context of its callbacks is this base. */
    event_settings settings_for(const options &given)
    {
        using self = event_ports;
        event_settings own(given, d_piece_s);
        own.config.context = this;
        own.config.on_event = Base::template relay<self, gpufft_event, &self::publish_event>;
        own.config.on_onset = Base::template relay<self, gpufft_event, &self::publish_onset>;
        own.config.on_report = Base::template relay<self, gpufft_report, &self::publish_report>;
        complete(own.config);
        return own;
    }

    /** Before the C object takes what begins with this row. Its events come `delay` samples late.
     */
    void prepare_for(const gpufft_row &row, size_t bins, uint64_t delay)
    {
        if (std::exchange(d_paused_long, false))
            d_pauses_lose_nothing = !row.after_break;
        if (row.after_break)
            announce_tuning(*this, row);
        suit_followers(row, static_cast<double>(delay));
        if (d_new_channels.exchange(false))
            d_channels.list(d_options.channels);
        d_channels.see(*this->d_logger, row, bins);
    }

    /** Notes a pause, and says whether it ends the open bursts. */
    bool ends_bursts(bool is_long)
    {
        d_paused_long = is_long;
        return is_long && !d_pauses_lose_nothing;
    }

    void tell_of_channels() { d_channels.tell(*this->d_logger); }

    setter_mutex d_mutex;
    options d_options;

private:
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
        if (!pmt::is_null(this->message_subscribers(port)))
            this->message_port_pub(port, describe(result));
    }

    /* A piece must lie in an extractor's history with its padding and its delay. Whoever asks for
     * longer pieces than the usual ones gets them. */
    void suit_followers(const gpufft_row &row, double delay)
    {
        const double reach = this->followers_reach_samples();
        const double reach_s = std::max(reach - delay, reach / 4) / row.sample_rate_hz;
        const double wanted_s = d_options.max_duration_s;
        const bool cut = wanted_s <= options{}.max_duration_s && 1.2 * wanted_s > reach_s;
        const double piece_s = cut ? reach_s / 2 : wanted_s;
        if (std::exchange(d_piece_s, piece_s) == piece_s)
            return;
        if (cut)
            this->d_logger->info(
                "long signals come in pieces of {:.3g} s, to fit the extractor's history", piece_s);
        configure(settings_for(d_options).config);
    }

    double d_piece_s = d_options.max_duration_s;
    std::shared_ptr<internal::findings> d_findings;
    channel_watch d_channels;
    std::atomic<bool> d_new_channels = true;
    const pmt::pmt_t d_onsets_port = pmt::intern("onsets");
    const pmt::pmt_t d_events_port = pmt::intern("events");
    const pmt::pmt_t d_peaks_port = pmt::intern("peaks");
    const pmt::pmt_t d_channels_port = pmt::intern("channels");
    bool d_paused_long = false;
    bool d_pauses_lose_nothing = false; /**< The source only sends seldom, so no burst is cut. */
};

} // namespace gr::gpufft

#endif
