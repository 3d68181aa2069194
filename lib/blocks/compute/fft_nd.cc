/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/fft_nd.h>

#include "blocks/compute/arguments.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/transform.h>

namespace gr::gpufft
{
namespace
{

class fft_nd_impl final : public fft_nd, public device_base
{
public:
    fft_nd_impl(const std::vector<int> &shape, bool forward, bool shift, int nthreads,
                const device_options &options)
        : gr::block("gpufft_fft_nd", any_item(), any_item()), device_base(options, nthreads)
    {
        if (shape.empty() || shape.size() > GPUFFT_MAX_RANK)
            throw std::invalid_argument("shape must have 1 to 3 axes, not " +
                                        std::to_string(shape.size()));
        gpufft_transform_config config{};
        size_t points = 1;
        for (const int length : shape) {
            points *= config.shape[config.rank++] = at_least(1, length, "each length in shape");
            if (points > GPUFFT_MAX_FFT_SIZE)
                throw std::invalid_argument("shape must hold at most " +
                                            std::to_string(GPUFFT_MAX_FFT_SIZE) + " points");
        }
        config.inverse = !forward;
        config.shift = shift;
        config.threads = d_threads;
        d_transform = create<decltype(d_transform)>(gpufft_transform_create, c_device(), &config);
        set_item_bytes(points * sizeof(gr_complex), points * sizeof(gr_complex));
        for (const int length : shape)
            warn_of_bluestein(*d_logger, "shape's length", length);
    }

private:
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const size_t frames = std::min(count, room);
        check(gpufft_transform_run(d_transform.get(), inputs[0], outputs[0], frames));
        return {frames, frames};
    }

    handle<gpufft_transform, gpufft_transform_destroy> d_transform;
};

} // namespace

fft_nd::sptr fft_nd::make(const std::vector<int> &shape, bool forward, bool shift, int nthreads,
                          const device_options &options)
{
    return gnuradio::make_block_sptr<fft_nd_impl>(shape, forward, shift, nthreads, options);
}

} // namespace gr::gpufft
