/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/channelizer.h>

#include "blocks/compute/arguments.h"
#include "blocks/compute/decimated_tags.h"
#include "blocks/scheduler/device_base.h"
#include "blocks/setter_mutex.h"
#include "blocks/values.h"

#include <gpufft/channelizer.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::gpufft
{
namespace
{

class channelizer_impl final : public channelizer, public device_base
{
public:
    channelizer_impl(int channels, const std::vector<float> &taps,
                     const channelizer_options &options)
        : gr::block("gpufft_channelizer", any_item(), any_item(ports_for(channels, options))),
          device_base(options, options.nthreads), d_channels(at_least(1, channels, "channels")),
          d_map(checked(options.channel_map)), d_taps(taps)
    {
        if (options.oversample_rate == 0.0)
            throw std::invalid_argument("oversample_rate must be at least 1, not 0");
        gpufft_channelizer_config config{};
        config.channels = d_channels;
        config.taps = taps.data();
        config.tap_count = taps.size();
        config.oversample_rate = options.oversample_rate;
        config.format = to_format(options.format);
        config.channel_map = d_map.data();
        config.channel_map_count = d_map.size();
        config.advance = at_least(0, options.advance, "advance");
        config.threads = d_threads;
        d_channelizer =
            create<decltype(d_channelizer)>(gpufft_channelizer_create, c_device(), &config);
        if (d_map.empty()) {
            d_map.resize(d_channels);
            std::iota(d_map.begin(), d_map.end(), 0);
        }
        d_asked_map = d_map;
        d_ports = ports_for(channels, options);
        d_tags.set_decimation(gpufft_channelizer_hop(d_channelizer.get()));
        set_tag_propagation_policy(TPP_CUSTOM);
        set_item_bytes(gpufft_format_bytes(config.format),
                       d_map.size() / d_ports * sizeof(gr_complex), d_ports);
        warn_of_bluestein(*d_logger, "channels", d_channels);
    }

    void set_taps(const std::vector<float> &taps) override
    {
        const std::lock_guard guard(d_taps_mutex);
        try_to_set("taps", [&] {
            check(gpufft_channelizer_set_taps(d_channelizer.get(), taps.data(), taps.size()));
            d_taps = taps;
        });
    }

    std::vector<float> taps() const override
    {
        const std::lock_guard guard(d_taps_mutex);
        return d_taps;
    }

    /* The next call applies it, and so knows which output to tag. */
    void set_channel_map(const std::vector<int> &channel_map) override
    {
        const std::lock_guard guard(d_map_mutex);
        try_to_set("channel_map", [&] {
            if (channel_map.size() != d_asked_map.size())
                throw std::invalid_argument("it must have " + std::to_string(d_asked_map.size()) +
                                            " entries");
            d_asked_map = checked(channel_map);
            d_remapping = true;
        });
    }

    std::vector<int> channel_map() const override
    {
        const std::lock_guard guard(d_map_mutex);
        return {d_asked_map.begin(), d_asked_map.end()};
    }

private:
    static int ports_for(int channels, const channelizer_options &options)
    {
        const size_t given = options.channel_map.empty() ? channels : options.channel_map.size();
        return options.split ? static_cast<int>(std::clamp<size_t>(given, 1, GPUFFT_MAX_CHANNELS))
                             : 1;
    }

    std::vector<size_t> checked(const std::vector<int> &map) const
    {
        for (const int channel : map)
            if (channel < 0 || static_cast<size_t>(channel) >= d_channels)
                throw std::invalid_argument("channel_map must name channels from 0 to " +
                                            std::to_string(d_channels - 1) + ", not " +
                                            std::to_string(channel));
        return {map.begin(), map.end()};
    }

    cadence current_cadence() const override
    {
        const size_t hop = gpufft_channelizer_hop(d_channelizer.get());
        cadence stream{hop, hop};
        stream.deal_to(d_ports);
        /* Waking many readers costs more than a small call's work. */
        stream.pads_frames = d_ports >= 16;
        stream.frame_items *= stream.pads_frames ? 2048 : 1;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        if (fresh)
            check(gpufft_channelizer_reset(d_channelizer.get()));
    }

    /** A port with one channel is a stream of samples, with a centre of its own. */
    bool has_lone_channels() const { return d_map.size() == static_cast<size_t>(d_ports); }

    void tag_center(int port, tag_t tag)
    {
        d_tags.set_shift(std::remainder(
            static_cast<double>(d_map[port]) / static_cast<double>(d_channels), 1.0));
        const std::optional<double> hz = d_tags.output_center_hz();
        d_tags.set_shift(0);
        if (!hz)
            return;
        tag.key = d_freq_key;
        tag.value = pmt::from_double(*hz);
        add_item_tag(port, tag);
    }

    void apply_map()
    {
        if (!d_remapping.exchange(false))
            return;
        const std::lock_guard guard(d_map_mutex);
        if (d_asked_map == d_map)
            return;
        check(gpufft_channelizer_set_map(d_channelizer.get(), d_asked_map.data(), d_map.size()));
        const std::vector<size_t> before = std::exchange(d_map, d_asked_map);
        tag_t tag;
        tag.offset = output_offset();
        for (int port = 0; port < d_ports && has_lone_channels(); port++)
            if (d_map[port] != before[port])
                tag_center(port, tag);
    }

    /** Takes the tags of one item at a time, since each retune gives every port a centre. */
    void restate(std::vector<tag_t> &tags)
    {
        std::vector<tag_t> common;
        for (auto first = tags.begin(), end = first; first != tags.end(); first = end) {
            end = std::find_if(first, tags.end(),
                               [&](const tag_t &tag) { return tag.offset != first->offset; });
            std::vector<tag_t> together(first, end);
            d_tags.restate(together);
            for (const tag_t &tag : together) {
                const bool own =
                    has_lone_channels() && tag.key == d_freq_key && is_quantity(tag.value);
                for (int port = 0; port < d_ports && own; port++)
                    tag_center(port, tag);
                if (!own)
                    common.push_back(tag);
            }
        }
        tags = std::move(common);
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        apply_map();
        gpufft_progress done{};
        check(d_ports > 1 ? gpufft_channelizer_process_split(d_channelizer.get(), inputs[0], count,
                                                             outputs.data(), room, &done)
                          : gpufft_channelizer_process(d_channelizer.get(), inputs[0], count,
                                                       outputs[0], room, &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { restate(tags); });
        return done;
    }

    const size_t d_channels;
    int d_ports = 1;
    const pmt::pmt_t d_freq_key = pmt::intern("rx_freq");
    handle<gpufft_channelizer, gpufft_channelizer_destroy> d_channelizer;
    decimated_tags d_tags{1, true};

    mutable std::mutex d_map_mutex; /**< Guards d_asked_map. */
    std::vector<size_t> d_map, d_asked_map;
    std::atomic<bool> d_remapping = false;

    mutable setter_mutex d_taps_mutex;
    std::vector<float> d_taps;
};

} // namespace

channelizer::sptr channelizer::make(int channels, const std::vector<float> &taps,
                                    const channelizer_options &options)
{
    return gnuradio::make_block_sptr<channelizer_impl>(channels, taps, options);
}

} // namespace gr::gpufft
