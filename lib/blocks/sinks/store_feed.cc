/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/sinks/store_feed.h"

#include "blocks/event_messages.h"
#include "blocks/scheduler/event_senders.h"
#include "blocks/scheduler/row_sink.h"
#include "blocks/sinks/message_sink.h"

#include <gpufft/summary.h>

#include <array>
#include <cmath>
#include <utility>

namespace gr::gpufft::internal
{
namespace
{

using store_clock = std::chrono::steady_clock;

/* With the timer's interval, this bounds what a killed process loses, even of a silent source. */
constexpr std::chrono::milliseconds longest_open{1100};
/* Past this, whoever brings more writes it too, and so waits for the disk. */
constexpr size_t most_batch_bytes = size_t{4} << 20;

gpufft_unit level_unit(const pmt::pmt_t &message)
{
    const std::string name = unit_of(message);
    gpufft_unit unit = GPUFFT_UNIT_DBFS;
    if (!name.empty())
        check(gpufft_unit_parse(name.c_str(), &unit));
    return unit;
}

class store_feed_impl final : public store_feed,
                              public row_sink,
                              public message_sink,
                              private row_follower
{
public:
    store_feed_impl(int bins, double step_s, writer write, uint64_t first, uint64_t end)
        : gr::block("gpufft_store_sink", input_signature(bins, 3), io_signature::make(0, 0, 0)),
          d_bins(static_cast<size_t>(bins)), d_first_sample(first), d_end_sample(end),
          d_write(std::move(write))
    {
        const gpufft_summary_config config{
            d_bins, step_s, relay<store_feed_impl, gpufft_spectrum, &store_feed_impl::add_spectrum>,
            this,   first,  end};
        d_summary = create<decltype(d_summary)>(gpufft_summary_create, &config);
        receive("events", &store_feed_impl::add_event);
        receive("channels", &store_feed_impl::add_readings);
        receive("recordings", &store_feed_impl::add_recording);
    }

    bool start() override
    {
        row_sink::start();
        guarded([this] {
            const block_sptr self = shared_from_base<gr::block>();
            caught_up = true;
            d_senders.find({self, pmt::intern("events")},
                           {self, static_cast<row_follower *>(this)});
            expect_activity_of(d_senders.finder_of_rows());
            d_stopped = false;
            d_timer.start([this] {
                write();
                return write_timer::interval;
            });
        });
        return true;
    }

    /* What comes after the stop is written one message at a time, so a detector may end first. */
    bool stop() override
    {
        row_sink::stop();
        while (error().empty() && !d_senders.have_flushed())
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        guarded([this] { expect_activity_of(nullptr); });
        d_senders.forget();
        take_queued();
        d_timer.stop();
        d_stopped = true;
        write();
        return true;
    }

private:
    void expect_activity_of(const followed_sink *finder)
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_finder = finder;
        check(gpufft_summary_expect_activity(d_summary.get(), finder != nullptr));
    }

    void follow(const gpufft_row & /*row*/) override {}

    void follow_activity(const followed_sink &finder, const gpufft_activity &activity) override
    {
        guarded([&] {
            gather([&] {
                if (&finder == d_finder)
                    check(gpufft_summary_add_activity(d_summary.get(), &activity));
            });
        });
    }

    void add_spectrum(const gpufft_spectrum &spectrum)
    {
        const double time = gpufft_time_seconds(spectrum.time);
        for (const float *trace : {spectrum.mean, spectrum.max, spectrum.occupancy})
            d_batch.levels.insert(d_batch.levels.end(), trace, trace + d_bins);
        d_batch.spectra.push_back({time, time + spectrum.duration_s, spectrum.observed_s,
                                   spectrum.first_bin_hz, spectrum.bin_hz, spectrum.rbw_hz,
                                   spectrum.clipped_samples});
        d_batch_bytes += 3 * d_bins * sizeof(float) + sizeof(store_batch::spectrum);
    }

    /** Calls `change` under the lock, and then writes if the timer will not, or not in time. */
    template <class Change>
    void gather(Change change)
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        change();
        const bool urgent = d_stopped || d_batch_bytes >= most_batch_bytes;
        guard.unlock();
        if (urgent)
            write();
    }

    void add_event(const pmt::pmt_t &message)
    {
        gpufft_event event = to_event(message);
        event.span.unit = level_unit(message);
        gather([&] {
            d_events.push_back(event);
            d_has_densities |= gpufft_unit_is_density(event.span.unit);
            d_batch_bytes += sizeof event;
        });
    }

    void add_readings(const pmt::pmt_t &message)
    {
        gpufft_span span = to_span({message});
        const gpufft_unit unit = level_unit(message);
        const std::vector<gpufft_channel_reading> readings = to_readings({message});
        if (gpufft_span_seconds(&span) == 0)
            throw std::invalid_argument("it needs sample_count and sample_rate_hz");
        if (!gpufft_span_clip(&span, d_first_sample, d_end_sample))
            return;
        gather([&] {
            for (const gpufft_channel_reading &each : readings)
                gpufft_record_for_store(d_batch.readings.add(span, &each), &gpufft_reading_fields,
                                        unit, d_rbw_hz);
            d_batch_bytes += readings.size() * sizeof(gpufft_channel_reading);
        });
    }

    void add_recording(const pmt::pmt_t &pdu)
    {
        if (!pmt::is_pair(pdu) || !pmt::is_u8vector(pmt::cdr(pdu)))
            throw std::invalid_argument("it must be a PDU of a path's bytes");
        const gpufft_event event = to_event(pmt::car(pdu));
        if (!std::isfinite(event.freq_lower_hz))
            throw std::invalid_argument("it needs freq_lower_hz");
        const gpufft_time time = event.span.time_known ? event.span.time : gpufft_time_now();
        const std::vector<uint8_t> path = pmt::u8vector_elements(pmt::cdr(pdu));
        gather([&] {
            d_batch.recordings.push_back(
                {gpufft_time_seconds(time), event.freq_lower_hz, {path.begin(), path.end()}});
            d_batch_bytes += sizeof(store_batch::recording) + path.size();
        });
    }

    void receive(const char *port, void (store_feed_impl::*add)(const pmt::pmt_t &))
    {
        add_port(port, [this, port, add](const pmt::pmt_t &message) {
            try {
                if (error().empty())
                    (this->*add)(message);
            } catch (const std::exception &fault) {
                d_logger->error("a message on {:s} was left out: {:s}", port, fault.what());
            }
        });
    }

    void take(const float *levels, const std::vector<gpufft_row> &rows, gpufft_trace trace) override
    {
        std::array<const float *, GPUFFT_MAX_TRACES> traces{};
        traces.at(trace) = levels;
        for (const further_input &each : further_inputs())
            traces.at(each.trace) = each.levels;
        if (!traces[GPUFFT_TRACE_MEAN] || traces[GPUFFT_TRACE_MIN])
            throw std::invalid_argument("a store takes a monitor's mean trace, and may also take "
                                        "its max and its occupancy, but no other");
        for (size_t i = 0; i < rows.size(); i++) {
            const auto row_of = [&](gpufft_trace which) {
                return traces.at(which) ? traces.at(which) + i * d_bins : nullptr;
            };
            gather([&] {
                d_rbw_hz = rows[i].rbw_hz;
                const uint64_t ended = gpufft_summary_count(d_summary.get());
                check(gpufft_summary_process(d_summary.get(), row_of(GPUFFT_TRACE_MEAN),
                                             row_of(GPUFFT_TRACE_MAX),
                                             row_of(GPUFFT_TRACE_OCCUPANCY), &rows[i]));
                if (!d_opened_at || gpufft_summary_count(d_summary.get()) != ended)
                    d_opened_at = store_clock::now();
            });
        }
    }

    void flush() override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        gpufft_summary_flush(d_summary.get());
    }

    store_batch take_batch()
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        if (heeds_pauses && d_opened_at && store_clock::now() - *d_opened_at > longest_open) {
            gpufft_summary_flush(d_summary.get());
            d_opened_at.reset();
        }
        /* Only a row can say what a density is in dBFS, and a detector may be ahead of them. */
        if (d_has_densities && std::isnan(d_rbw_hz) && !d_stopped &&
            d_batch_bytes < most_batch_bytes)
            return {};
        for (const gpufft_event &event : d_events)
            gpufft_record_for_store(d_batch.events.add(event.span, &event), &gpufft_event_fields,
                                    event.span.unit, d_rbw_hz);
        d_events.clear();
        d_batch.stopped = d_stopped;
        d_batch_bytes = 0;
        return std::exchange(d_batch, {});
    }

    void write()
    {
        guarded([this] { d_write([this] { return take_batch(); }); });
    }

    const size_t d_bins;
    const uint64_t d_first_sample, d_end_sample;
    const writer d_write;
    event_senders d_senders;
    write_timer d_timer;
    std::atomic<bool> d_stopped = false;

    std::mutex d_mutex; /* Guards the rest. */
    handle<gpufft_summary, gpufft_summary_destroy> d_summary;
    const followed_sink *d_finder = nullptr; /**< Whose activity gives the occupancy. */
    std::optional<store_clock::time_point> d_opened_at;
    store_batch d_batch;
    size_t d_batch_bytes = 0;
    std::vector<gpufft_event> d_events; /**< They join the batch when it is taken. */
    bool d_has_densities = false;
    double d_rbw_hz = NAN;
};

} // namespace

store_feed::sptr store_feed::make(int bins, double step_s, writer write, uint64_t first,
                                  uint64_t end)
{
    return gnuradio::make_block_sptr<store_feed_impl>(bins, step_s, std::move(write), first, end);
}

} // namespace gr::gpufft::internal
