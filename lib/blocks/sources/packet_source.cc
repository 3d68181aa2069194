/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/packet_source.h>

#include "blocks/scheduler/ring_size.h"
#include "blocks/scheduler/source_base.h"

#include <gpufft/packets.h>

#include <algorithm>
#include <chrono>

namespace gr::gpufft
{
namespace
{

/*
 * Readers see a call's samples only when it ends. If a backlog filled all the room in one call,
 * they and this block would work in turns, and the backlog would stay.
 */
constexpr size_t largest_delivery_bytes = 2 * mebibyte;

class packet_source_impl final : public packet_source, public source_base
{
public:
    packet_source_impl(const std::string &host, int port, const packet_source_options &options)
        : gr::block("gpufft_packet_source", io_signature::make(0, 0, 0),
                    any_item(GPUFFT_MAX_PACKET_STREAMS)),
          source_base(options, 0), d_written(std::max<size_t>(options.stream_ids.size(), 1))
    {
        if (port < 0 || port > UINT16_MAX)
            throw std::invalid_argument("port must be from 0 to 65535, not " +
                                        std::to_string(port));
        d_chooses_format = options.format == "auto" && options.protocol == "vita49";
        check(gpufft_format_parse(d_chooses_format ? "cs16" : options.format.c_str(), &d_format));
        gpufft_packet_receiver_config config{host.c_str(),
                                             static_cast<uint16_t>(port),
                                             options.interface.c_str(),
                                             options.buffer_bytes,
                                             {}};
        gpufft_packet_config &packets = config.packets;
        check(gpufft_protocol_parse(options.protocol.c_str(), &packets.protocol));
        packets.format = d_format;
        packets.stream_ids = options.stream_ids.data();
        packets.stream_count = options.stream_ids.size();
        packets.bits = at_least(0, options.bits, "bits");
        packets.sample_rate_hz = options.sample_rate;
        packets.center_freq_hz = options.center_freq;
        check(gpufft_byte_order_parse(options.byte_order.c_str(), &packets.byte_order));
        for (const std::string &name : options.overrides) {
            gpufft_override which{};
            check(gpufft_override_parse(name.c_str(), &which));
            packets.overrides |= which;
        }
        d_center_is_given = packets.overrides & GPUFFT_OVERRIDE_CENTER_FREQ;
        packets.always_dated = options.always_dated;
        packets.context = this;
        packets.on_mark = [](void *self, const gpufft_packet_mark *mark) {
            static_cast<packet_source_impl *>(self)->note(*mark);
        };
        packets.on_warning = [](void *self, const char *text) {
            static_cast<packet_source_impl *>(self)->d_logger->warn("{:s}", text);
        };
        d_receiver = create<decltype(d_receiver)>(gpufft_packet_receiver_create, &config);
        note_info();
        set_outputs();
    }

    bool await_stream(double timeout_s) override
    {
        if (detail())
            throw std::logic_error("await_stream() must come before the flowgraph starts");
        using clock = std::chrono::steady_clock;
        const clock::time_point began = clock::now();
        do {
            check(gpufft_packet_receiver_await_stream(d_receiver.get()));
            note_info();
        } while (!info().has_begun &&
                 std::chrono::duration<double>(clock::now() - began).count() < timeout_s);
        if (d_chooses_format && info().bits > 16) {
            d_format = GPUFFT_FORMAT_CF32;
            check(gpufft_packet_receiver_set_format(d_receiver.get(), d_format));
            set_outputs();
        }
        return info().has_begun;
    }

    double sample_rate() const override { return info().sample_rate_hz; }
    double center_freq() const override { return info().center_freq_hz; }
    double bandwidth() const override { return info().bandwidth_hz; }
    double time() const override { return gpufft_time_between({}, info().time); }
    std::string format() const override { return gpufft_format_name(d_format); }
    int port() const override { return info().port; }
    size_t buffer_bytes() const override { return info().buffer_bytes; }
    uint64_t packets() const override { return info().counts.packets; }
    uint64_t lost_packets() const override { return info().counts.lost_packets; }
    uint64_t lost_samples() const override { return info().counts.lost_samples; }
    uint64_t late_packets() const override { return info().counts.late_packets; }
    uint64_t repeated_packets() const override { return info().counts.repeated_packets; }
    uint64_t malformed_packets() const override { return info().counts.malformed_packets; }
    uint64_t other_packets() const override { return info().counts.other_packets; }

    /* The socket may have been open for long. */
    void take_only(const internal::stream_part &part) override
    {
        gpufft_packet_receiver_skip_backlog(d_receiver.get());
        source_base::take_only(part);
    }

    int general_work(int noutput_items, gr_vector_int &ninput_items,
                     gr_vector_const_void_star &input_items,
                     gr_vector_void_star &output_items) override
    {
        d_outputs = output_items.data();
        return source_base::general_work(noutput_items, ninput_items, input_items, output_items);
    }

private:
    void set_outputs()
    {
        const int outputs = static_cast<int>(d_written.size());
        set_ports({}, {outputs, outputs, {gpufft_format_bytes(d_format)}});
    }

    void note_info()
    {
        const std::lock_guard<std::mutex> guard(d_info_mutex);
        d_info = gpufft_packet_receiver_read_info(d_receiver.get());
    }

    gpufft_packet_receiver_info info() const
    {
        const std::lock_guard<std::mutex> guard(d_info_mutex);
        return d_info;
    }

    /* The streams share one network link, so they share the memory too. */
    cadence current_cadence() const override
    {
        cadence stream = source_base::current_cadence();
        stream.gpu_ring_bytes /= std::min<size_t>(d_written.size(), 8);
        return stream;
    }

    /* What was queued in the rings is gone, tags and all, and the readers may be new. */
    void begin_stream(bool fresh) override
    {
        d_is_fresh = fresh;
        gpufft_packet_receiver_mark_again(d_receiver.get());
    }

    /* Each stream has its own pace, so each output is given its own count. */
    std::optional<size_t> deliver(const gpufft_room &room) override
    {
        if (readers_are_done())
            return std::nullopt;
        if (std::exchange(d_is_fresh, false))
            gpufft_packet_receiver_skip_backlog(d_receiver.get());
        const size_t count =
            std::min(room.count, largest_delivery_bytes / gpufft_format_bytes(d_format));
        check(gpufft_packet_receiver_read(d_receiver.get(), d_outputs, count, d_written.data()));
        note_info();
        if (d_written.size() == 1)
            return d_written[0];
        for (size_t output = 0; output < d_written.size(); output++)
            produce(static_cast<int>(output), static_cast<int>(d_written[output]));
        return 0;
    }

    void note(const gpufft_packet_mark &told)
    {
        mark said{told.sample_rate_hz, {}, told.time, told.lost_samples};
        if (told.center_freq_hz != 0 || d_center_is_given)
            said.center_hz = told.center_freq_hz;
        tag(told.offset, said, told.output);
    }

    void rest() override {}

    gpufft_format d_format = GPUFFT_FORMAT_CF32;
    bool d_chooses_format = false, d_center_is_given = false, d_is_fresh = false;
    void *const *d_outputs = nullptr; /**< Of the present call. */
    std::vector<size_t> d_written;
    handle<gpufft_packet_receiver, gpufft_packet_receiver_destroy> d_receiver;

    mutable std::mutex d_info_mutex;
    gpufft_packet_receiver_info d_info{};
};

} // namespace

packet_source::sptr packet_source::make(const std::string &host, int port,
                                        const packet_source_options &options)
{
    return gnuradio::make_block_sptr<packet_source_impl>(host, port, options);
}

} // namespace gr::gpufft
