/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_CHANNELIZER_H
#define GNURADIO_GPUFFT_CHANNELIZER_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

struct channelizer_options : device_options {
    double oversample_rate = 1.0; /**< channels / D for a whole D from 1 to channels. */
    std::string format = "cf32";
    std::vector<int> channel_map; /**< The channels to give, in order. Empty means all. */
    int nthreads = 1;
};

/** A polyphase filter bank: one vector of channels per step, as pfb.channelizer_ccf gives them. */
class GR_GPUFFT_API channelizer : virtual public device_block
{
public:
    using sptr = std::shared_ptr<channelizer>;

    static sptr make(int channels, const std::vector<float> &taps,
                     const channelizer_options &options = {});
};

} // namespace gr::gpufft

#endif
