/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_MONITOR_BLOCK_H
#define GPUFFT_BLOCKS_COMPUTE_MONITOR_BLOCK_H

#include "blocks/compute/arguments.h"
#include "blocks/compute/commands.h"
#include "blocks/compute/radio_tags.h"
#include "blocks/scheduler/followed_sink.h"
#include "blocks/support.h"
#include "internal/monitor.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>

namespace gr::gpufft
{

/**
 * A block around a C monitor, which follows the stream's tuning and time by its tags, the setters
 * and the port "cmd". `Face` is its public class, and `Base` is or derives from device_base.
 */
template <class Face, class Base>
class monitor_block : public Face, public Base, public counts_samples
{
public:
    double center_freq() const override { return info().center_freq_hz; }
    double sample_rate() const override { return info().sample_rate_hz; }

    void set_center_freq(double hz) override
    {
        this->try_to_set("center_freq", [&] { request({hz}); });
    }

    void set_sample_rate(double hz) override
    {
        this->try_to_set("sample_rate", [&] { request({{}, hz}); });
    }

    void set_time(double time_s) override
    {
        this->try_to_set("time", [&] { request({{}, {}, to_time(pmt::from_double(time_s))}); });
    }

protected:
    template <class Options>
    explicit monitor_block(const Options &options)
        : Base(options, options.nthreads), d_radio(options.ignore_tags, this->d_logger)
    {
        this->message_port_register_in(pmt::intern("cmd"));
        this->set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t &given) { obey(given); });
    }

    /** Completes the config with what the options say of the stream. */
    template <class Options>
    void make_monitor(gpufft_monitor_config &config, const Options &options)
    {
        config.format = to_format(options.format);
        config.encoding = options.encoding;
        config.center_freq_hz = options.center_freq;
        config.settle_samples = at_least(0, options.settle, "settle");
        config.detect_stalls = true;
        d_monitor = create<decltype(d_monitor)>(gpufft_monitor_create, this->c_device(), &config);
        d_radio.above.tell_center(options.center_freq);
        d_sample_bytes = config.encoding.bits > 0 ? gpufft_encoding_bytes(&config.encoding)
                                                  : gpufft_format_bytes(config.format);
    }

    gpufft_monitor_info info() const { return gpufft_monitor_read_info(d_monitor.get()); }

    size_t gpu_ring_bytes() const
    {
        constexpr double ring_s = 0.25, least_bytes = 8 << 20, most_bytes = 256 << 20;
        const double bytes = info().sample_rate_hz * ring_s * static_cast<double>(d_sample_bytes);
        return static_cast<size_t>(std::clamp(bytes, least_bytes, most_bytes));
    }

    /** For the keys of a cmd message that do not tell of the stream. */
    virtual void obey_more(const command &order) {}

    void begin_stream(bool fresh) override
    {
        d_radio.above.find(*this);
        d_commands.channel = d_radio.above.source_port();
        if (fresh)
            d_radio.restart();
        const std::lock_guard<std::mutex> guard(d_input_mutex);
        d_input = this->detail()->input(0)->buffer();
        check(fresh ? gpufft_monitor_reset(d_monitor.get())
                    : gpufft_monitor_resume(d_monitor.get()));
        first_sample = origin + info().samples;
    }

    /** Before the first item after a start. unlock() may find two blocks at different samples. */
    void take_leaders_numbers()
    {
        const std::lock_guard<std::mutex> guard(d_input_mutex);
        if (first_number() == first_sample || first_number() < origin)
            return;
        first_sample = first_number();
        gpufft_monitor_renumber(d_monitor.get(), first_sample - origin);
    }

    /** Of the `count` items from `offset` on, which the monitor takes next. */
    const std::vector<gpufft_tag> &tags_on(uint64_t offset, size_t count)
    {
        this->get_tags_in_range(d_tags, 0, offset, offset + count);
        return d_radio.take(d_tags, offset, info());
    }

    handle<gpufft_monitor, gpufft_monitor_destroy> d_monitor;
    size_t d_sample_bytes = 0;

private:
    /** It falls after the samples that are queued by now. */
    void request(const command &order)
    {
        const auto address = [](const auto &value) { return value ? &*value : nullptr; };
        const gpufft_request asked{
            {address(order.center_hz), address(order.rate_hz), address(order.time)},
            address(order.when),
            order.has_own_time,
            order.center_unknown};
        const bool moves = order.center_hz && (order.when || order.center_hz != center_freq());
        const std::lock_guard<std::mutex> guard(d_input_mutex);
        uint64_t sample = 0;
        if (const buffer_sptr ring = d_input.lock()) {
            const gr::thread::scoped_lock ring_guard(*ring->mutex());
            sample = first_sample - origin + ring->nitems_written();
        }
        check(gpufft_monitor_request(d_monitor.get(), sample, &asked));
        if (moves)
            d_radio.above.tell_center(*order.center_hz);
    }

    void obey(const pmt::pmt_t &message)
    {
        this->try_to_set("settings by a cmd message", [&] {
            const command order = d_commands.read(message);
            request(order);
            if (order.center_unknown)
                this->d_logger->warn("a cmd message tunes by hand, which does not say where the "
                                     "centre is: add the key tag, so that the radio tags it");
            obey_more(order);
        });
    }

    radio_tags d_radio;
    command_reader d_commands;
    std::mutex d_input_mutex; /**< Guards the next, and first_sample. */
    std::weak_ptr<buffer> d_input;
    std::vector<tag_t> d_tags;
};

} // namespace gr::gpufft

#endif
