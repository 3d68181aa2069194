/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/sinks/store_feed.h"

#include "blocks/event_messages.h"
#include "blocks/scheduler/event_senders.h"
#include "blocks/scheduler/row_sink.h"

#include <gpufft/summary.h>

#include <array>
#include <cmath>
#include <condition_variable>
#include <thread>
#include <utility>

namespace gr::gpufft::internal
{
namespace
{

using store_clock = std::chrono::steady_clock;

/* These two bound what a killed process loses, even if its source has fallen silent. */
constexpr std::chrono::milliseconds store_interval{250}, longest_open{1100};
/* Past this, whoever brings more writes it too, and so waits for the disk. */
constexpr size_t most_batch_bytes = size_t{4} << 20;

double seconds_of(gpufft_time time)
{
    return static_cast<double>(time.seconds) + time.fraction;
}

double start_of(const gpufft_span &span)
{
    return seconds_of(span.time_known ? span.time : gpufft_time_now());
}

double length_of(const gpufft_span &span)
{
    const double seconds = static_cast<double>(span.sample_count) / span.sample_rate_hz;
    return std::isfinite(seconds) && seconds > 0 ? seconds : 0;
}

gpufft_unit level_unit(const pmt::pmt_t &message)
{
    const std::string name = unit_of(message);
    gpufft_unit unit = GPUFFT_UNIT_DBFS;
    if (!name.empty())
        check(gpufft_unit_parse(name.c_str(), &unit));
    return unit;
}

double decibels(double level, gpufft_unit unit)
{
    return gpufft_unit_is_db(unit) ? level : 10 * std::log10(std::max(level, 1e-30));
}

struct idle_follower final : row_follower {
    idle_follower() { caught_up = true; }
    void follow(const gpufft_row & /*row*/) override {}
};

class store_feed_impl final : public store_feed, public row_sink
{
public:
    store_feed_impl(int bins, double step_s, writer write)
        : gr::block("gpufft_store_sink", input_signature(bins, 3), io_signature::make(0, 0, 0)),
          d_bins(static_cast<size_t>(bins)), d_write(std::move(write))
    {
        const auto keep = [](void *context, const gpufft_spectrum *spectrum) {
            auto *self = static_cast<store_feed_impl *>(context);
            self->guarded([&] { self->add_spectrum(*spectrum); });
        };
        const gpufft_summary_config config{d_bins, step_s, keep, this};
        d_summary = create<decltype(d_summary)>(gpufft_summary_create, &config);
        for (const pmt::pmt_t &port : d_ports) {
            message_port_register_in(port);
            set_msg_handler(port, [this, port](const pmt::pmt_t &each) { receive(port, each); });
        }
    }

    /* As in annotation_sink, a message is taken in its sender's thread. */
    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        if (std::find(d_ports.begin(), d_ports.end(), port) != d_ports.end())
            receive(port, message);
        else
            gr::block::post(port, message);
    }

    bool start() override
    {
        row_sink::start();
        guarded([this] {
            d_senders.find({shared_from_base<gr::block>(), d_ports[0]},
                           std::make_shared<idle_follower>());
            const std::lock_guard<std::mutex> guard(d_mutex);
            d_stopped = d_stopping = false;
            d_timer = std::thread([this] { write_in_time(); });
        });
        return true;
    }

    /* What comes after the stop is written one message at a time, so a detector may end first. */
    bool stop() override
    {
        row_sink::stop();
        while (error().empty() && !d_senders.have_flushed())
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        d_senders.forget();
        for (const pmt::pmt_t &port : d_ports)
            while (const pmt::pmt_t message = delete_head_nowait(port))
                receive(port, message);
        std::unique_lock<std::mutex> guard(d_mutex);
        d_stopping = true;
        guard.unlock();
        d_wake.notify_all();
        if (d_timer.joinable())
            d_timer.join();
        guard.lock();
        d_stopped = true;
        guard.unlock();
        write();
        return true;
    }

private:
    void add_spectrum(const gpufft_spectrum &spectrum)
    {
        const double time = seconds_of(spectrum.time);
        for (const float *trace : {spectrum.mean, spectrum.max, spectrum.occupancy})
            d_batch.levels.insert(d_batch.levels.end(), trace, trace + d_bins);
        d_batch.spectra.push_back({time, time + spectrum.duration_s, spectrum.observed_s,
                                   spectrum.first_bin_hz, spectrum.bin_hz, spectrum.rbw_hz});
        d_batch_bytes += 3 * d_bins * sizeof(float) + sizeof(store_batch::spectrum);
        d_opened_at.reset();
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
        const gpufft_event event = to_event(message);
        const gpufft_unit unit = level_unit(message);
        gather([&] {
            d_batch.events.push_back(
                {start_of(event.span), length_of(event.span),
                 static_cast<int64_t>(event.span.sample_start),
                 static_cast<int64_t>(event.span.sample_count), event.freq_lower_hz,
                 event.freq_upper_hz, event.peak_freq_hz, decibels(event.level, unit), event.snr_db,
                 event.occupied_bandwidth_hz, decibels(event.power, unit), event.unfinished});
            if (gpufft_unit_is_density(unit))
                d_densities.push_back(d_batch.events.size() - 1);
            d_batch_bytes += sizeof(store_batch::event);
        });
    }

    void add_readings(const pmt::pmt_t &message)
    {
        const gpufft_span span = to_span(message);
        const gpufft_unit unit = level_unit(message);
        const auto column = [&](const char *key) {
            return to_numbers(pmt::dict_ref(message, pmt::intern(key), pmt::PMT_NIL));
        };
        const std::vector<double> centers = column("center_hz"), widths = column("width_hz"),
                                  powers = column("power"), shares = column("occupancy");
        std::vector<store_batch::reading> readings;
        for (size_t i = 0; i < centers.size(); i++) {
            if (std::min({widths.size(), powers.size(), shares.size()}) != centers.size() ||
                !std::isfinite(centers[i] + widths[i] + powers[i] + shares[i]))
                throw std::invalid_argument("each channel needs a width, a power and an occupancy");
            readings.push_back({start_of(span), length_of(span), centers[i], widths[i],
                                decibels(powers[i], unit), shares[i]});
        }
        if (readings.empty() || length_of(span) == 0)
            throw std::invalid_argument("it needs center_hz, sample_count and sample_rate_hz");
        gather([&] {
            d_batch.readings.insert(d_batch.readings.end(), readings.begin(), readings.end());
            d_batch_bytes += readings.size() * sizeof(store_batch::reading);
        });
    }

    void add_recording(const pmt::pmt_t &pdu)
    {
        if (!pmt::is_pair(pdu) || !pmt::is_u8vector(pmt::cdr(pdu)))
            throw std::invalid_argument("it must be a PDU of a path's bytes");
        const gpufft_event event = to_event(pmt::car(pdu));
        if (!std::isfinite(event.freq_lower_hz))
            throw std::invalid_argument("it needs freq_lower_hz");
        const std::vector<uint8_t> path = pmt::u8vector_elements(pmt::cdr(pdu));
        gather([&] {
            d_batch.recordings.push_back(
                {start_of(event.span), event.freq_lower_hz, {path.begin(), path.end()}});
            d_batch_bytes += sizeof(store_batch::recording) + path.size();
        });
    }

    void receive(const pmt::pmt_t &port, const pmt::pmt_t &message)
    {
        if (!error().empty())
            return;
        try {
            if (port == d_ports[0])
                add_event(message);
            else if (port == d_ports[1])
                add_readings(message);
            else
                add_recording(message);
        } catch (const std::exception &fault) {
            d_logger->error("a message on {:s} was left out: {:s}", pmt::symbol_to_string(port),
                            fault.what());
        }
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
                d_opened_at = d_opened_at.value_or(store_clock::now());
                check(gpufft_summary_process(d_summary.get(), row_of(GPUFFT_TRACE_MEAN),
                                             row_of(GPUFFT_TRACE_MAX),
                                             row_of(GPUFFT_TRACE_OCCUPANCY), &rows[i]));
                d_opened_at = d_opened_at.value_or(store_clock::now());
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
        if (d_opened_at && store_clock::now() - *d_opened_at > longest_open) {
            gpufft_summary_flush(d_summary.get());
            d_opened_at.reset();
        }
        /* Only a row can say what a density is in dBFS, and a detector may be ahead of them. */
        if (!d_densities.empty() && std::isnan(d_rbw_hz) && !d_stopped &&
            d_batch_bytes < most_batch_bytes)
            return {};
        for (const size_t index : std::exchange(d_densities, {}))
            d_batch.events[index].level += 10 * std::log10(d_rbw_hz);
        d_batch.stopped = d_stopped;
        d_batch_bytes = 0;
        return std::exchange(d_batch, {});
    }

    void write()
    {
        guarded([this] { d_write([this] { return take_batch(); }); });
    }

    void write_in_time()
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        while (!d_wake.wait_for(guard, store_interval, [this] { return d_stopping; })) {
            guard.unlock();
            write();
            guard.lock();
        }
    }

    const size_t d_bins;
    const writer d_write;
    const std::array<pmt::pmt_t, 3> d_ports{pmt::intern("events"), pmt::intern("channels"),
                                            pmt::intern("recordings")};
    event_senders d_senders;
    std::condition_variable d_wake;
    std::thread d_timer;

    std::mutex d_mutex; /* Guards the rest. */
    handle<gpufft_summary, gpufft_summary_destroy> d_summary;
    std::optional<store_clock::time_point> d_opened_at;
    store_batch d_batch;
    size_t d_batch_bytes = 0;
    std::vector<size_t> d_densities; /**< The batch's events whose level is still per Hz. */
    double d_rbw_hz = NAN;
    bool d_stopping = false, d_stopped = false;
};

} // namespace

store_feed::sptr store_feed::make(int bins, double step_s, writer write)
{
    return gnuradio::make_block_sptr<store_feed_impl>(bins, step_s, std::move(write));
}

} // namespace gr::gpufft::internal
