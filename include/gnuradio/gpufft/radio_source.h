/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_RADIO_SOURCE_H
#define GNURADIO_GPUFFT_RADIO_SOURCE_H

#include <gnuradio/gpufft/block.h>

#include <map>
#include <optional>
#include <utility>

namespace gr::gpufft
{

/** The values of a radio's gain elements, by name, in its driver's own terms. */
using gain_elements = std::map<std::string, double>;

/** Give center_freq or sweep. Fields mean what they do in gpufft_radio_config and gpufft_sweep. */
struct radio_source_options : device_options {
    std::optional<double> center_freq;
    std::optional<std::pair<double, double>> sweep; /**< Its lowest and highest frequency, in Hz. */
    std::optional<double> gain;                     /**< In dB. None is a moderate one. */
    double dwell_s = 0.02;
    double settle_s = 0.01;
    double usable = 0.75;
    uint64_t sweeps = 0;
    std::string format; /**< "" for the radio's own. */
    size_t channel = 0;
    gain_elements gains;    /**< Set after `gain`. */
    double freq_offset = 0; /**< In Hz: what a converter before the radio adds. */
};

/**
 * A SoapySDR radio, on one tuning or sweeping. The first sample, and each one after a retune or an
 * overflow, has the tags rx_freq, rx_rate and rx_time. No stale sample comes out.
 *
 * A setter never throws. If the radio does not take its value, it warns, and the radio goes on as
 * it was.
 */
class GR_GPUFFT_API radio_source : virtual public device_block
{
public:
    using sptr = std::shared_ptr<radio_source>;

    /** `args` are as in gpufft_radio_config. A `sample_rate` of 0 takes a moderate one. */
    static sptr make(const std::string &args, double sample_rate,
                     const radio_source_options &options);

    /** What the radio calls itself. */
    virtual std::string label() const = 0;
    /** Of the output, as a monitor takes it. */
    virtual std::string format() const = 0;
    /** This and the next two are what the radio took. */
    virtual double sample_rate() const = 0;
    /** During a sweep, that of the present tuning. */
    virtual double center_freq() const = 0;
    /** In dB. */
    virtual double gain() const = 0;
    /** Each of its elements. */
    virtual gain_elements gains() const = 0;
    /** In Hz: what its filter passes, or the sample rate if that is less. */
    virtual double bandwidth() const = 0;
    /** In a sweep, or 0 on one tuning. */
    virtual size_t tunings() const = 0;
    /** How often the radio has lost samples. */
    virtual uint64_t overflows() const = 0;
    /** To overflows. It is an estimate if the radio has no time stamps. */
    virtual uint64_t lost_samples() const = 0;

    /** Stays on this centre from here on, which ends a sweep. */
    virtual void set_center_freq(double hz) = 0;
    /** Sets the overall gain, in which more is louder, and then `gains`. This is a break too. */
    virtual void set_gain(double db, const gain_elements &gains = {}) = 0;
    /** Sets one element, and leaves the others. */
    virtual void set_gain(const std::string &name, double db) = 0;
};

} // namespace gr::gpufft

#endif
