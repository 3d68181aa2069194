/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/file_sink.h>

#include "blocks/compute/copying_block.h"
#include "blocks/scheduler/ring_size.h"

#include <gpufft/writer.h>

#include <csignal>

namespace gr::gpufft
{
namespace
{

class file_sink_impl final : public file_sink, public device_base
{
public:
    file_sink_impl(const char *name, size_t item_bytes, const char *filename, bool append,
                   const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, 1),
          d_item_bytes(checked_bytes(item_bytes))
    {
        if (!filename)
            throw std::invalid_argument("filename must not be NULL");
        const gpufft_writer_config config{item_bytes, append};
        d_writer = create<decltype(d_writer)>(gpufft_writer_create, &config);
        check(gpufft_writer_open(d_writer.get(), filename));
        set_ports({1, 1, {item_bytes}}, {});
    }

    bool open(const char *filename) override
    {
        const bool opened = gpufft_writer_open(d_writer.get(), filename) == GPUFFT_OK;
        if (!opened)
            d_logger->error("{:s}", gpufft_last_error());
        do_update();
        return opened;
    }

    void close() override { open(nullptr); }

    void do_update() override
    {
        guarded([&] { check(gpufft_writer_flush(d_writer.get())); });
    }

    void set_unbuffered(bool unbuffered) override
    {
        d_unbuffered = unbuffered;
        do_update();
    }

    bool stop() override
    {
        guarded([&] { finish_item(); });
        do_update();
        return device_base::stop();
    }

private:
    /* Long writes are the fastest, but the rest of the ring must be filled meanwhile. */
    static constexpr size_t call_bytes = 8 * mebibyte;

    cadence current_cadence() const override
    {
        cadence stream;
        stream.gpu_ring_bytes = mebibyte;
        stream.on_host = true;
        return stream;
    }

    /* This runs on the block's own thread. A closed pipe is then a failed write, and no signal. */
    void begin_stream(bool /*fresh*/) override
    {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGPIPE);
        sigaddset(&signals, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    }

    size_t write(const void *items, size_t count)
    {
        size_t taken = 0;
        check(gpufft_writer_write(d_writer.get(), items, count, d_unbuffered, &taken));
        d_next_item = static_cast<const char *>(items) + taken * d_item_bytes;
        return taken;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star & /*outputs*/, size_t /*room*/) override
    {
        return {write(inputs[0], std::min(count, call_bytes / d_item_bytes + 1)), 0};
    }

    /** A slow pipe gets a second to take the rest of an item that a stop has cut. */
    void finish_item()
    {
        const auto until = std::chrono::steady_clock::now() + std::chrono::seconds(1);
        while (gpufft_writer_is_within_item(d_writer.get())) {
            if (std::chrono::steady_clock::now() > until)
                throw file_error("it was stopped while its pipe had taken only a part of an item");
            consume_each(static_cast<int>(write(d_next_item, 1)));
        }
    }

    const size_t d_item_bytes;
    const char *d_next_item =
        nullptr; /**< In the ring, unless all that was there has been taken. */
    handle<gpufft_writer, gpufft_writer_destroy> d_writer;
    std::atomic<bool> d_unbuffered = false;
};

} // namespace
} // namespace gr::gpufft

#include "twins/file_sink.inc"
