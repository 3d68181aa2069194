/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_FFT_FILTER_H
#define GNURADIO_GPUFFT_FFT_FILTER_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/**
 * A drop-in for gr::filter's FFT filters. Its output is
 *
 *     convolve(x, taps)[::decimation]
 */
template <class Sample, class Tap>
class GR_GPUFFT_API fft_filter : virtual public device_block
{
public:
    using sptr = std::shared_ptr<fft_filter>;

    static sptr make(int decimation, const std::vector<Tap> &taps, int nthreads = 1,
                     const device_options &options = {});

    /** Safe from any thread while running; the output has no gap. */
    virtual void set_taps(const std::vector<Tap> &taps) = 0;
    virtual std::vector<Tap> taps() const = 0;
    virtual void set_nthreads(int n) = 0;
    virtual int nthreads() const = 0;
    virtual unsigned decimation() const = 0;
};

using fft_filter_ccc = fft_filter<gr_complex, gr_complex>;
using fft_filter_ccf = fft_filter<gr_complex, float>;
using fft_filter_fff = fft_filter<float, float>;

} // namespace gr::gpufft

#endif
