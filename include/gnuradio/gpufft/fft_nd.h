/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_FFT_ND_H
#define GNURADIO_GPUFFT_FFT_ND_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** One unscaled transform of each complex vector, taken as a row-major array of `shape`. */
class GR_GPUFFT_API fft_nd : virtual public device_block
{
public:
    using sptr = std::shared_ptr<fft_nd>;

    /** `shift` centres every axis: of the result going forward, of the input going back. */
    static sptr make(const std::vector<int> &shape, bool forward, bool shift = false,
                     int nthreads = 1, const device_options &options = {});
};

} // namespace gr::gpufft

#endif
