/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_sigmf_sink.h>

#include "blocks/event_messages.h"
#include "blocks/support.h"
#include "blocks/tally.h"

#include <gnuradio/io_signature.h>
#include <gpufft/burst_writer.h>

#include <filesystem>

namespace gr::gpufft
{
namespace
{

/* Past this many, the sender writes its message itself, and so waits for the disk. */
constexpr size_t most_queued = 128;

class burst_sigmf_sink_impl final : public burst_sigmf_sink, public fallible_block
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
        message_port_register_in(d_port);
        set_msg_handler(d_port, [this](const pmt::pmt_t &pdu) { take(pdu); });
    }

    uint64_t recordings() const override { return d_recordings; }
    uint64_t skipped_bursts() const override { return d_skipped.count(); }

    /* Bursts still come when this block's own thread is gone: from a sender that is stopping, or
     * from a second one. The sender's thread then writes them. */
    void post(pmt::pmt_t port, pmt::pmt_t message) override
    {
        std::unique_lock<std::mutex> guard(d_queue_mutex);
        if (!pmt::eq(port, d_port) || (d_running && nmsgs(d_port) < most_queued))
            return gr::block::post(port, message);
        guard.unlock();
        take(message);
    }

    bool start() override
    {
        set_running(true);
        return true;
    }

    bool stop() override
    {
        set_running(false);
        while (const pmt::pmt_t pdu = delete_head_nowait(d_port))
            take(pdu);
        d_skipped.sum_up(*d_logger);
        return true;
    }

private:
    void set_running(bool running)
    {
        const std::lock_guard<std::mutex> guard(d_queue_mutex);
        d_running = running;
    }

    /** False at the cap. */
    bool write(const pmt::pmt_t &pdu)
    {
        const gpufft_burst burst = to_burst(pdu);
        const gpufft_event event = to_event(pmt::car(pdu));
        const std::string unit = unit_of(pmt::car(pdu));
        size_t count = 0;
        const gr_complex *samples = pmt::c32vector_elements(pmt::cdr(pdu), count);
        const char *name = nullptr;
        std::unique_lock<std::mutex> guard(d_writer_mutex);
        check(gpufft_burst_writer_write(d_writer.get(), &event,
                                        unit.empty() ? nullptr : unit.c_str(), &burst,
                                        reinterpret_cast<const float *>(samples), &name));
        if (!name)
            return false;
        const std::string path = (d_folder / name).string() + ".sigmf-meta";
        guard.unlock();
        /* As bytes, since GNU Radio never frees a symbol. */
        message_port_pub(d_recordings_port,
                         pmt::cons(pmt::car(pdu), pmt::make_blob(path.data(), path.size())));
        return true;
    }

    void take(const pmt::pmt_t &pdu)
    {
        const bool sound = guarded([&] {
            try {
                if (write(pdu))
                    d_recordings++;
                else
                    d_skipped.add(*d_logger, d_at_the_cap);
            } catch (const std::logic_error &refusal) {
                d_skipped.add(*d_logger, std::string("its message was refused: ") + refusal.what());
            }
        });
        if (!sound)
            d_skipped.add(*d_logger, error());
    }

    const pmt::pmt_t d_port = pmt::intern("bursts");
    const pmt::pmt_t d_recordings_port = pmt::intern("recordings");
    const std::string d_at_the_cap;
    std::filesystem::path d_folder;

    std::mutex d_queue_mutex;
    bool d_running = false;

    std::mutex d_writer_mutex;
    handle<gpufft_burst_writer, gpufft_burst_writer_destroy> d_writer;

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
