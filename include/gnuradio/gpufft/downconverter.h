/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_DOWNCONVERTER_H
#define GNURADIO_GPUFFT_DOWNCONVERTER_H

#include <gnuradio/gpufft/block.h>
#include <gnuradio/gpufft/freq_xlating_fir_filter.h>

#include <optional>

namespace gr::gpufft
{

struct downconverter_options : device_options {
    std::string format = "cf32";
    double center_freq =
        0.0;            /**< The input's, from which the channels' frequencies are measured. */
    bool split = false; /**< One port for each channel, and not one vector of them all. */
    int nthreads = 1;
};

/**
 * Many receivers on one stream: each channel is mixed to 0 Hz, filtered and decimated.
 *
 * Outputs carry rx_rate, the input's rx_time, and rx_freq; or, for a vector of several channels,
 * channel_freqs. The message port "cmd" takes a dictionary, or one pair, with the keys freq (and
 * channel, if there are several), freqs and center_freq.
 */
class GR_GPUFFT_API downconverter : virtual public device_block
{
public:
    using sptr = std::shared_ptr<downconverter>;

    /** With no taps, a low-pass is designed that is flat over 80% of the output's band. */
    static sptr make(double sample_rate, const std::vector<double> &frequencies, int decimation,
                     const std::vector<float> &taps = {},
                     const downconverter_options &options = {});

    virtual std::vector<double> frequencies() const = 0;
    virtual double center_freq() const = 0;
    virtual double output_rate() const = 0;
    virtual std::vector<float> taps() const = 0;

    /** A retune keeps the channel's phase continuous, and does not touch the others. */
    virtual void set_frequency(int channel, double frequency) = 0;
    /** As many as there are. The centre may move with them, in one step. */
    virtual void set_frequencies(const std::vector<double> &frequencies,
                                 std::optional<double> center_freq = {}) = 0;
    /** For a radio that has been retuned: the channels stay on their frequencies. One
 that is then outside the band gives zeros, until it is inside again. */
    virtual void set_center_freq(double center_freq) = 0;
};

} // namespace gr::gpufft

#endif
