/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_BURST_EXTRACTOR_H
#define GNURADIO_GPUFFT_BURST_EXTRACTOR_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** The fields mean what they do in gpufft_extractor_config. */
struct burst_extractor_options : device_options {
    std::string format = "cf32";
    double history_s = 0.0;
    double pad_s = 0.01;
    double min_width_hz = 0.0;
    int nthreads = 1;
};

/**
 * Takes a spectrum_monitor's input, and its burst_detector's messages on the port "events". Gives
 * each burst as a PDU of complex samples on "bursts": mixed to 0 Hz, filtered and decimated.
 *
 * A PDU has its event's keys, but center_freq_hz and sample_rate_hz are its own. It adds
 * input_center_freq_hz, first_sample and decimation: its sample i falls on the input's
 * first_sample + i * decimation.
 */
class GR_GPUFFT_API burst_extractor : virtual public device_block
{
public:
    using sptr = std::shared_ptr<burst_extractor>;

    static sptr make(double sample_rate, const burst_extractor_options &options = {});

    /** What is kept, at `sample_rate`. */
    virtual double history_s() const = 0;

    /** The events that gave a PDU. The count goes on through a restart. */
    virtual uint64_t bursts() const = 0;
    /** The events that gave none. This count goes on too. */
    virtual uint64_t lost_bursts() const = 0;
};

} // namespace gr::gpufft

#endif
