/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/stream_fft.h>

#include "blocks/compute/arguments.h"
#include "blocks/compute/decimated_tags.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/stream_fft.h>

namespace gr::gpufft
{
namespace
{

class stream_fft_impl final : public stream_fft, public device_base
{
public:
    stream_fft_impl(int fft_size, const stream_fft_options &options)
        : gr::block("gpufft_stream_fft", any_item(), any_item()),
          device_base(options, options.nthreads)
    {
        gpufft_stream_fft_config config{};
        config.fft_size = at_least(1, fft_size, "fft_size");
        config.format = to_format(options.format);
        config.overlap = options.overlap;
        config.window = to_window(options.window);
        config.shift = options.shift;
        check(gpufft_output_parse(options.output.c_str(), &config.output));
        config.threads = d_threads;
        config.taps_per_bin = at_least(1, options.taps_per_bin, "taps_per_bin");
        d_fft = create<decltype(d_fft)>(gpufft_stream_fft_create, c_device(), &config);
        const size_t value_bytes =
            config.output == GPUFFT_OUTPUT_COMPLEX ? sizeof(gr_complex) : sizeof(float);
        d_tags.set_decimation(gpufft_stream_fft_hop(d_fft.get()));
        set_tag_propagation_policy(TPP_CUSTOM);
        set_item_bytes(gpufft_format_bytes(config.format), bins() * value_bytes);
        warn_of_bluestein(*d_logger, "fft_size", config.fft_size);
    }

    size_t bins() const override { return gpufft_stream_fft_bins(d_fft.get()); }

    void set_window(const window_spec &window) override
    {
        const gpufft_window converted = to_window(window);
        try_to_set("window", [&] { check(gpufft_stream_fft_set_window(d_fft.get(), &converted)); });
    }

private:
    cadence current_cadence() const override
    {
        const size_t hop = gpufft_stream_fft_hop(d_fft.get());
        return {hop, hop};
    }

    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        check(gpufft_stream_fft_reset(d_fft.get()));
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        gpufft_progress done{};
        check(gpufft_stream_fft_process(d_fft.get(), inputs[0], count, outputs[0], room, &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { d_tags.restate(tags); });
        return done;
    }

    handle<gpufft_stream_fft, gpufft_stream_fft_destroy> d_fft;
    decimated_tags d_tags{1, false};
};

} // namespace

stream_fft::sptr stream_fft::make(int fft_size, const stream_fft_options &options)
{
    return gnuradio::make_block_sptr<stream_fft_impl>(fft_size, options);
}

} // namespace gr::gpufft
