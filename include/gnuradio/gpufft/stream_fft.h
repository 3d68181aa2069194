/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_STREAM_FFT_H
#define GNURADIO_GPUFFT_STREAM_FFT_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

struct stream_fft_options : device_options {
    std::string format = "cf32";
    double overlap = 0.0;
    window_spec window;
    bool shift = true;              /**< Real formats are lowest frequency first either way. */
    std::string output = "complex"; /**< "complex", "power" or "db". */
    int nthreads = 1;
    /** Above 1, a polyphase filter bank, whose frames span this many times fft_size. */
    int taps_per_bin = 1;
};

/** Samples in, one unscaled forward transform per frame out. */
class GR_GPUFFT_API stream_fft : virtual public device_block
{
public:
    using sptr = std::shared_ptr<stream_fft>;

    static sptr make(int fft_size, const stream_fft_options &options = {});

    /** The output's vector length: fft_size, or fft_size / 2 + 1 for a real format. */
    virtual size_t bins() const = 0;
    virtual void set_window(const window_spec &window) = 0;
};

} // namespace gr::gpufft

#endif
