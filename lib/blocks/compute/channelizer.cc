/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/channelizer.h>

#include "blocks/compute/arguments.h"
#include "blocks/compute/decimated_tags.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/channelizer.h>

#include <cmath>

namespace gr::gpufft
{
namespace
{

class channelizer_impl final : public channelizer, public device_base
{
public:
    channelizer_impl(int channels, const std::vector<float> &taps,
                     const channelizer_options &options)
        : gr::block("gpufft_channelizer", any_item(), any_item()),
          device_base(options, options.nthreads)
    {
        if (options.oversample_rate == 0.0)
            throw std::invalid_argument("oversample_rate must be at least 1, not 0");
        std::vector<size_t> map;
        map.reserve(options.channel_map.size());
        for (const int channel : options.channel_map)
            map.push_back(at_least(0, channel, "each of channel_map"));
        gpufft_channelizer_config config{};
        config.channels = at_least(2, channels, "channels");
        config.taps = taps.data();
        config.tap_count = taps.size();
        config.oversample_rate = options.oversample_rate;
        config.format = to_format(options.format);
        config.channel_map = map.data();
        config.channel_map_count = map.size();
        config.threads = d_threads;
        d_channelizer =
            create<decltype(d_channelizer)>(gpufft_channelizer_create, c_device(), &config);
        d_tags.set_decimation(gpufft_channelizer_hop(d_channelizer.get()));
        /* One channel alone is a stream of samples, with a centre of its own. */
        if (map.size() == 1)
            d_tags.set_shift(std::remainder(static_cast<double>(map[0]) / channels, 1.0));
        set_tag_propagation_policy(TPP_CUSTOM);
        set_item_bytes(gpufft_format_bytes(config.format),
                       (map.empty() ? config.channels : map.size()) * sizeof(gr_complex));
        warn_of_bluestein(*d_logger, "channels", config.channels);
    }

private:
    cadence current_cadence() const override
    {
        const size_t hop = gpufft_channelizer_hop(d_channelizer.get());
        return {hop, hop};
    }

    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        if (fresh)
            check(gpufft_channelizer_reset(d_channelizer.get()));
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        gpufft_progress done{};
        check(gpufft_channelizer_process(d_channelizer.get(), inputs[0], count, outputs[0], room,
                                         &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { d_tags.restate(tags); });
        return done;
    }

    handle<gpufft_channelizer, gpufft_channelizer_destroy> d_channelizer;
    decimated_tags d_tags{1, true};
};

} // namespace

channelizer::sptr channelizer::make(int channels, const std::vector<float> &taps,
                                    const channelizer_options &options)
{
    return gnuradio::make_block_sptr<channelizer_impl>(channels, taps, options);
}

} // namespace gr::gpufft
