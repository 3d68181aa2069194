/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_sigmf_sink.h>

#include "blocks/event_messages.h"
#include "blocks/sinks/message_sink.h"
#include "blocks/support.h"
#include "blocks/tally.h"

#include <gnuradio/io_signature.h>
#include <gpufft/burst_writer.h>

#include <deque>
#include <filesystem>
#include <utility>

namespace gr::gpufft
{
namespace
{

/* Past this many, the sender writes its message itself, and so waits for the disk. */
constexpr size_t most_queued = 128;
constexpr size_t most_waiting_bytes = size_t{64} << 20;

size_t bytes_of(const pmt::pmt_t &pdu)
{
    constexpr size_t about_for_keys = 4096;
    return about_for_keys + pmt::length(pmt::cdr(pdu)) * sizeof(gr_complex);
}

class burst_sigmf_sink_impl final : public burst_sigmf_sink,
                                    public fallible_block,
                                    public message_sink
{
public:
    burst_sigmf_sink_impl(const std::string &folder, const burst_sigmf_sink_options &options)
        : gr::block("gpufft_burst_sigmf_sink", io_signature::make(0, 0, 0),
                    io_signature::make(0, 0, 0)),
          d_at_the_cap("it does not fit in " + folder + " under max_bytes, which is " +
                       std::to_string(options.max_bytes))
    {
        const gpufft_burst_writer_config config{folder.c_str(), options.max_bytes,
                                                options.description.c_str()};
        d_writer = create<decltype(d_writer)>(gpufft_burst_writer_create, &config);
        d_folder = std::filesystem::absolute(folder);
        message_port_register_out(d_recordings_port);
        add_port("bursts", [this](const pmt::pmt_t &pdu) { take(pdu); });
    }

    uint64_t recordings() const override { return d_recordings; }
    uint64_t skipped_bursts() const override { return d_skipped.count(); }

    /* Bursts still come when this block's own thread is gone: from a sender that is stopping, or
     * from a second one. The sender's thread then writes them. */
    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        std::unique_lock<std::mutex> guard(d_queue_mutex);
        if (d_running && nmsgs(d_port) < most_queued)
            return enqueue(port, message);
        guard.unlock();
        message_sink::post(port, message);
    }

    bool start() override
    {
        set_running(true);
        return true;
    }

    bool stop() override
    {
        set_running(false);
        take_queued();
        std::unique_lock<std::mutex> guard(d_writer_mutex);
        while (!d_waiting.empty())
            try_the_oldest_again();
        announce(guard);
        d_skipped.sum_up(*d_logger);
        return true;
    }

private:
    void set_running(bool running)
    {
        const std::lock_guard<std::mutex> guard(d_queue_mutex);
        d_running = running;
    }

    /** False if the write failed, and may be tried again. */
    bool write(const pmt::pmt_t &pdu)
    {
        const gpufft_burst burst = to_burst(pdu);
        const gpufft_event event = to_event(pmt::car(pdu));
        const std::string unit = unit_of(pmt::car(pdu));
        size_t count = 0;
        const gr_complex *samples = pmt::c32vector_elements(pmt::cdr(pdu), count);
        const char *name = nullptr;
        const gpufft_status status =
            gpufft_burst_writer_write(d_writer.get(), &event, unit.empty() ? nullptr : unit.c_str(),
                                      &burst, reinterpret_cast<const float *>(samples), &name);
        if (status == GPUFFT_ERROR_ARGUMENT)
            check(status);
        set_passing_fault(status == GPUFFT_OK ? "" : gpufft_last_error());
        if (name) {
            const std::string path = (d_folder / name).string() + ".sigmf-meta";
            /* As bytes, since GNU Radio never frees a symbol. */
            d_written.push_back(pmt::cons(pmt::car(pdu), pmt::make_blob(path.data(), path.size())));
        } else if (status == GPUFFT_OK) {
            d_skipped.add(*d_logger, d_at_the_cap);
        }
        return status == GPUFFT_OK;
    }

    /* Not under the lock: a reader may need Python's, which a sender may hold. */
    void announce(std::unique_lock<std::mutex> &guard)
    {
        const std::vector<pmt::pmt_t> written = std::exchange(d_written, {});
        guard.unlock();
        for (const pmt::pmt_t &message : written) {
            message_port_pub(d_recordings_port, message);
            d_recordings++;
        }
    }

    /* One that fails while others succeed is given up, so that it cannot hold them back. */
    bool try_the_oldest_again()
    {
        const pmt::pmt_t pdu = std::move(d_waiting.front());
        d_waiting.pop_front();
        d_waiting_bytes -= bytes_of(pdu);
        const bool written = write(pdu);
        if (!written)
            d_skipped.add(*d_logger, error());
        return written;
    }

    void keep_for_later(const pmt::pmt_t &pdu)
    {
        if (!d_running || d_waiting_bytes + bytes_of(pdu) > most_waiting_bytes)
            return d_skipped.add(*d_logger, error());
        d_waiting.push_back(pdu);
        d_waiting_bytes += bytes_of(pdu);
    }

    void take(const pmt::pmt_t &pdu)
    {
        std::unique_lock<std::mutex> guard(d_writer_mutex);
        try {
            if (!write(pdu))
                return keep_for_later(pdu);
            while (!d_waiting.empty() && try_the_oldest_again()) {
            }
        } catch (const std::exception &refusal) {
            d_skipped.add(*d_logger, std::string("its message was refused: ") + refusal.what());
        }
        announce(guard);
    }

    const pmt::pmt_t d_port = pmt::intern("bursts");
    const pmt::pmt_t d_recordings_port = pmt::intern("recordings");
    const std::string d_at_the_cap;
    std::filesystem::path d_folder;

    std::mutex d_queue_mutex;
    std::atomic<bool> d_running = false;

    std::mutex d_writer_mutex; /* Guards the next four. */
    handle<gpufft_burst_writer, gpufft_burst_writer_destroy> d_writer;
    std::deque<pmt::pmt_t> d_waiting; /* Their writes failed. */
    size_t d_waiting_bytes = 0;
    std::vector<pmt::pmt_t> d_written; /* For the port "recordings". */

    std::atomic<uint64_t> d_recordings = 0;
    tally d_skipped{"skipped"};
};

} // namespace

burst_sigmf_sink::sptr burst_sigmf_sink::make(const std::string &folder,
                                              const burst_sigmf_sink_options &options)
{
    return gnuradio::make_block_sptr<burst_sigmf_sink_impl>(folder, options);
}

} // namespace gr::gpufft
