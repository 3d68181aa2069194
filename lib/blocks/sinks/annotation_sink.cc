/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/annotation_sink.h>

#include "blocks/sinks/sigmf_text.h"
#include "blocks/support.h"

#include <gnuradio/io_signature.h>

#include <chrono>
#include <condition_variable>
#include <thread>
#include <utility>

namespace gr::gpufft
{
namespace
{

constexpr std::chrono::milliseconds write_interval{250};
/* Past this many, the sender writes them itself, and so waits for the disk. */
constexpr size_t max_waiting = 16384;

class annotation_sink_impl final : public annotation_sink, public fallible_block
{
public:
    annotation_sink_impl(const std::string &path, const annotation_sink_options &options)
        : gr::block("gpufft_annotation_sink", io_signature::make(0, 0, 0),
                    io_signature::make(0, 0, 0)),
          d_text(options), d_file(path, options.overwrite, d_text.sections())
    {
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
        guard.unlock();
        write(true);
        return true;
    }

private:
    void take(const pmt::pmt_t &event)
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        try {
            d_waiting.push_back(d_text.annotate(event));
        } catch (const std::exception &fault) {
            d_logger->error("a message is not an event, and was left out: {:s}", fault.what());
        }
        const bool urgent = !d_running || d_waiting.size() >= max_waiting;
        guard.unlock();
        if (urgent)
            write(false);
    }

    void write(bool tidy)
    {
        const std::lock_guard<std::mutex> file_guard(d_file_mutex);
        std::unique_lock<std::mutex> guard(d_mutex);
        std::vector<annotation> batch = std::exchange(d_waiting, {});
        const std::string sections = d_text.sections();
        guard.unlock();
        if (!guarded([&] { d_file.add(std::move(batch), sections); }) || tidy)
            d_file.remove_spare();
    }

    void write_in_time()
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        while (!d_wake.wait_for(guard, write_interval, [this] { return d_closing; })) {
            const bool stopped = !d_running;
            guard.unlock();
            write(stopped);
            guard.lock();
        }
    }

    const pmt::pmt_t d_port = pmt::intern("events");

    std::mutex d_mutex; /* Guards the next four. */
    sigmf_text d_text;
    std::vector<annotation> d_waiting;
    bool d_running = false;
    bool d_closing = false;

    std::mutex d_file_mutex; /* Taken before d_mutex. */
    annotation_file d_file;

    std::condition_variable d_wake;
    std::thread d_writer;
};

} // namespace

annotation_sink::sptr annotation_sink::make(const std::string &path,
                                            const annotation_sink_options &options)
{
    return gnuradio::make_block_sptr<annotation_sink_impl>(path, options);
}

} // namespace gr::gpufft
