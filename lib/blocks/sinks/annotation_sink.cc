/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/annotation_sink.h>

#include "blocks/event_messages.h"
#include "blocks/sinks/annotation_tunings.h"
#include "blocks/support.h"
#include "blocks/tally.h"

#include <gnuradio/block_registry.h>
#include <gnuradio/io_signature.h>
#include <gpufft/annotation_log.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <set>
#include <thread>
#include <tuple>
#include <unistd.h>
#include <utility>

namespace gr::gpufft
{
namespace
{

constexpr std::chrono::milliseconds write_interval{250};
/* After a failure, each attempt copies the whole file. */
constexpr std::chrono::milliseconds retry_interval{2000};
/* Past this many, the sender writes them itself, and so waits for the disk. */
constexpr size_t max_waiting = 16384;

/* A call of the log that waits for the next write. */
using entry = std::function<gpufft_status(gpufft_annotation_log *)>;

/** Throws if the message is no event. */
entry to_entry(const pmt::pmt_t &message)
{
    const gpufft_event event = to_event(message);
    const std::string unit = unit_of(message);
    return [event, unit](gpufft_annotation_log *log) {
        return gpufft_annotation_log_add(log, &event, unit.empty() ? nullptr : unit.c_str());
    };
}

class annotation_sink_impl final : public annotation_sink, public fallible_block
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
        std::error_code absent;
        d_keeps_old_file = std::filesystem::file_size(path, absent) > 0 && !absent;
        d_log = create<decltype(d_log)>(gpufft_annotation_log_create, &config);
        message_port_register_in(d_port);
        set_msg_handler(d_port, [this](const pmt::pmt_t &event) { take(event); });
        d_writer = std::thread([this] { write_in_time(); });
    }

    annotation_sink_impl(const annotation_sink_impl &) = delete;
    annotation_sink_impl(annotation_sink_impl &&) = delete;
    annotation_sink_impl &operator=(const annotation_sink_impl &) = delete;
    annotation_sink_impl &operator=(annotation_sink_impl &&) = delete;

    ~annotation_sink_impl() override
    {
        if (forget_parents_writer()) {
            /* Closing the log would take the hidden copy from the parent. */
            std::ignore = d_log.release();
            return;
        }
        std::unique_lock<std::mutex> guard(d_mutex);
        d_closing = true;
        guard.unlock();
        d_wake.notify_all();
        d_writer.join();
    }

    /* Events are taken in the sender's thread. A queue would lose those that it sends as it stops,
     * when this block's own thread may be gone. */
    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        if (pmt::eq(port, d_port))
            take(message);
        else
            gr::block::post(port, message);
    }

    bool start() override
    {
        if (forget_parents_writer())
            d_writer = std::thread([this] { write_in_time(); });
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_running = true;
        return true;
    }

    bool stop() override
    {
        while (const pmt::pmt_t event = delete_head_nowait(d_port))
            take(event);
        std::unique_lock<std::mutex> guard(d_mutex);
        d_running = false;
        if (d_rows_came)
            d_keeps_old_file = false;
        guard.unlock();
        write(true);
        d_left_out.sum_up(*d_logger);
        return true;
    }

    void note_rows()
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_rows_came = true;
        if (!d_running)
            d_keeps_old_file = false;
    }

    void enter(entry next)
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        d_waiting.push_back(std::move(next));
        const bool urgent = !d_running || d_waiting.size() >= max_waiting;
        guard.unlock();
        if (urgent)
            write(false);
    }

private:
    /* A forked child has no writer, but has what the parent's held and waited on. */
    bool forget_parents_writer()
    {
        if (std::exchange(d_process, getpid()) == getpid())
            return false;
        new (&d_mutex) std::mutex;
        new (&d_log_mutex) std::mutex;
        new (&d_wake) std::condition_variable;
        new (&d_writer) std::thread;
        return true;
    }

    void take(const pmt::pmt_t &message)
    {
        try {
            entry event = to_entry(message);
            d_keeps_old_file = false;
            enter(std::move(event));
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
        if (!d_keeps_old_file) {
            const bool written = gpufft_annotation_log_flush(d_log.get()) == GPUFFT_OK;
            set_passing_fault(written ? "" : gpufft_last_error());
        }
        if (tidy)
            gpufft_annotation_log_tidy(d_log.get());
    }

    void write_in_time()
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        while (!d_wake.wait_for(guard, error().empty() ? write_interval : retry_interval,
                                [this] { return d_closing; })) {
            const bool stopped = !d_running;
            guard.unlock();
            write(stopped);
            guard.lock();
        }
    }

    const pmt::pmt_t d_port = pmt::intern("events");

    /* The first flush replaces a file, so it waits for an event or for the end of some rows. */
    std::atomic<bool> d_keeps_old_file = false;

    std::mutex d_mutex; /* Guards the next four. */
    std::vector<entry> d_waiting;
    bool d_running = false;
    bool d_closing = false;
    bool d_rows_came = false;

    std::mutex d_log_mutex; /* Taken before d_mutex. */
    handle<gpufft_annotation_log, gpufft_annotation_log_destroy> d_log;

    tally d_left_out{"left out"};

    std::condition_variable d_wake;
    std::thread d_writer;
    pid_t d_process = getpid();
};

std::vector<basic_block_sptr> readers_of(basic_block &sender, const pmt::pmt_t &port)
{
    std::vector<basic_block_sptr> readers;
    for (pmt::pmt_t rest = sender.message_subscribers(port); pmt::is_pair(rest);
         rest = pmt::cdr(rest))
        readers.push_back(global_block_registry.block_lookup(pmt::caar(rest)));
    return readers;
}

/** Tells every sink that messages can reach from these blocks. */
void announce_rows(std::vector<basic_block_sptr> blocks)
{
    for (std::set<basic_block_sptr> seen; !blocks.empty();) {
        const basic_block_sptr block = blocks.back();
        blocks.pop_back();
        if (!seen.insert(block).second)
            continue;
        if (auto *sink = dynamic_cast<annotation_sink_impl *>(block.get()))
            sink->note_rows();
        const pmt::pmt_t ports = block->message_ports_out();
        for (size_t i = 0; i < pmt::length(ports); i++)
            for (const basic_block_sptr &reader : readers_of(*block, pmt::vector_ref(ports, i)))
                blocks.push_back(reader);
    }
}

} // namespace

void announce_tuning(basic_block &sender, const pmt::pmt_t &port, const gpufft_row &row)
{
    const std::vector<basic_block_sptr> readers = readers_of(sender, port);
    announce_rows(readers);
    for (const basic_block_sptr &reader : readers)
        if (auto *sink = dynamic_cast<annotation_sink_impl *>(reader.get()))
            sink->enter([row](gpufft_annotation_log *log) {
                return gpufft_annotation_log_retune(log, row.sample_start, row.center_freq_hz,
                                                    row.sample_rate_hz);
            });
}

annotation_sink::sptr annotation_sink::make(const std::string &path,
                                            const annotation_sink_options &options)
{
    return gnuradio::make_block_sptr<annotation_sink_impl>(path, options);
}

} // namespace gr::gpufft
