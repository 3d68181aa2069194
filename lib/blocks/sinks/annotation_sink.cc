/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/annotation_sink.h>

#include "blocks/event_messages.h"
#include "blocks/scheduler/listener.h"
#include "blocks/sinks/annotation_tunings.h"
#include "blocks/sinks/message_sink.h"
#include "blocks/support.h"
#include "blocks/tally.h"

#include <gnuradio/io_signature.h>
#include <gpufft/annotation_log.h>

#include <set>
#include <tuple>
#include <unistd.h>
#include <utility>

namespace gr::gpufft
{
namespace
{

/* After a failure, each attempt copies the whole file. */
constexpr std::chrono::milliseconds retry_interval{2000};
/* Past this many, the sender writes them itself, and so waits for the disk. */
constexpr size_t max_waiting = 16384;

/* A call of the log that waits for the next write. */
using entry = std::function<gpufft_status(gpufft_annotation_log *)>;

class annotation_sink_impl final : public annotation_sink,
                                   public fallible_block,
                                   public message_sink
{
public:
    annotation_sink_impl(const std::string &path, const annotation_sink_options &options)
        : gr::block("gpufft_annotation_sink", io_signature::make(0, 0, 0),
                    io_signature::make(0, 0, 0))
    {
        gpufft_annotation_log_config config{};
        config.path = path.c_str();
        config.overwrite = options.overwrite;
        check(gpufft_format_parse(options.format.c_str(), &config.format));
        config.description = options.description.c_str();
        d_log = create<decltype(d_log)>(gpufft_annotation_log_create, &config);
        add_port("events", [this](const pmt::pmt_t &event) { take(event); });
        start_timer();
    }

    annotation_sink_impl(const annotation_sink_impl &) = delete;
    annotation_sink_impl(annotation_sink_impl &&) = delete;
    annotation_sink_impl &operator=(const annotation_sink_impl &) = delete;
    annotation_sink_impl &operator=(annotation_sink_impl &&) = delete;

    ~annotation_sink_impl() override
    {
        /* Closing the log would take the hidden copy from the parent. */
        if (forget_parents_timer())
            std::ignore = d_log.release();
        d_timer.stop();
    }

    bool start() override
    {
        if (forget_parents_timer())
            start_timer();
        d_running = true;
        return true;
    }

    bool stop() override
    {
        take_queued();
        d_running = false;
        write(true);
        d_left_out.sum_up(*d_logger);
        return true;
    }

    void note_rows(const gpufft_row *tuned)
    {
        d_rows_came = true;
        if (tuned)
            enter([row = *tuned](gpufft_annotation_log *log) {
                return gpufft_annotation_log_retune(log, row.sample_start, row.center_freq_hz,
                                                    row.sample_rate_hz);
            });
    }

private:
    void enter(entry next)
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        d_waiting.push_back(std::move(next));
        const bool urgent = !d_running || d_waiting.size() >= max_waiting;
        guard.unlock();
        if (urgent)
            write(false);
    }

    void start_timer()
    {
        d_timer.start([this] {
            write(!d_running);
            return error().empty() ? write_timer::interval : retry_interval;
        });
    }

    /* A forked child has no timer, but has what the parent's held and waited on. */
    bool forget_parents_timer()
    {
        if (std::exchange(d_process, getpid()) == getpid())
            return false;
        new (&d_mutex) std::mutex;
        new (&d_log_mutex) std::mutex;
        new (&d_timer) write_timer;
        return true;
    }

    void take(const pmt::pmt_t &message)
    {
        try {
            enter([event = to_event(message), unit = unit_of(message)](gpufft_annotation_log *log) {
                return gpufft_annotation_log_add(log, &event,
                                                 unit.empty() ? nullptr : unit.c_str());
            });
        } catch (const std::exception &fault) {
            d_logger->error("a message is not an event, and was left out: {:s}", fault.what());
        }
    }

    void write(bool tidy)
    {
        const std::lock_guard<std::mutex> log_guard(d_log_mutex);
        std::unique_lock<std::mutex> guard(d_mutex);
        const std::vector<entry> batch = std::exchange(d_waiting, {});
        guard.unlock();
        for (const entry &each : batch)
            if (each(d_log.get()) != GPUFFT_OK)
                d_left_out.add(*d_logger, gpufft_last_error());
        /* An old file stays until there is an event, or some rows have ended without one. */
        if (!gpufft_annotation_log_would_erase(d_log.get()) || (d_rows_came && !d_running)) {
            const bool written = gpufft_annotation_log_flush(d_log.get()) == GPUFFT_OK;
            set_passing_fault(written ? "" : gpufft_last_error());
        }
        if (tidy)
            gpufft_annotation_log_tidy(d_log.get());
    }

    std::atomic<bool> d_running = false, d_rows_came = false;

    std::mutex d_mutex; /* Guards the next. */
    std::vector<entry> d_waiting;

    std::mutex d_log_mutex; /* Taken before d_mutex. */
    handle<gpufft_annotation_log, gpufft_annotation_log_destroy> d_log;

    tally d_left_out{"left out"};
    write_timer d_timer;
    pid_t d_process = getpid();
};

} // namespace

void announce_tuning(basic_block &sender, const gpufft_row &row)
{
    std::vector<listener> found = listeners_of(sender);
    std::set<block_sptr> seen;
    for (size_t i = 0, direct = found.size(); i < found.size(); i++) {
        const block_sptr next = found[i].block;
        if (!seen.insert(next).second)
            continue;
        if (auto *sink = dynamic_cast<annotation_sink_impl *>(next.get()))
            sink->note_rows(i < direct ? &row : nullptr);
        for (const listener &further : listeners_of(*next))
            found.push_back(further);
    }
}

annotation_sink::sptr annotation_sink::make(const std::string &path,
                                            const annotation_sink_options &options)
{
    return gnuradio::make_block_sptr<annotation_sink_impl>(path, options);
}

} // namespace gr::gpufft
