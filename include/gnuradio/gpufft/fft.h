/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_FFT_H
#define GNURADIO_GPUFFT_FFT_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** A drop-in for gr::fft::fft_v: one unscaled transform of each vector of T. */
template <class T>
class GR_GPUFFT_API fft_v : virtual public device_block
{
public:
    using sptr = std::shared_ptr<fft_v>;

    /** An empty window is none. On the CPU, `nthreads` threads share the vectors. */
    static sptr make(int fft_size, bool forward, const std::vector<float> &window,
                     bool shift = false, int nthreads = 1, const device_options &options = {});

    /** False, and no change, for a window of the wrong length. */
    virtual bool set_window(const std::vector<float> &window) = 0;
    virtual void set_nthreads(int n) = 0;
    virtual int nthreads() const = 0;
};

using fft_vcc = fft_v<gr_complex>;
using fft_vfc = fft_v<float>;

} // namespace gr::gpufft

#endif
