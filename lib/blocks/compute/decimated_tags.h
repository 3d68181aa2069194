/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_DECIMATED_TAGS_H
#define GPUFFT_BLOCKS_COMPUTE_DECIMATED_TAGS_H

#include "blocks/scheduler/upstream.h"

#include <gnuradio/tags.h>

#include <optional>
#include <vector>

namespace gr::gpufft
{

/** So many outputs for so many inputs. */
struct rate_ratio {
    uint64_t outputs = 1, inputs = 1;
};

/** Moves tags to the nearest output, as GNU Radio would, and corrects those that this makes false.
 */
class decimated_tags
{
public:
    /** The outputs are samples, at another rate; or else spectra, whose axis rx_rate still gives.
     */
    decimated_tags(size_t decimation, bool gives_samples)
        : d_ratio{1, decimation}, d_gives_samples(gives_samples)
    {
    }

    void set_decimation(size_t decimation) { d_ratio = {1, decimation}; }

    /** It holds from this input on, which belongs to this output. */
    void set_ratio(rate_ratio ratio, uint64_t input, uint64_t output);

    /** While blocks start. */
    void begin(const gr::block &reader) { above.find(reader); }

    /** For outputs that are centred this share of the input's rate above its centre. */
    void set_shift(double share) { d_shift = share; }

    /** For a block that knows its input's rate before any tag gives it. */
    void assume_rate(double hz) { d_input_rate_hz = hz; }

    /**
     * Takes them in order, and puts none before the output `earliest`. It drops an rx_freq that
     * cannot be made true for want of a rate.
     */
    void restate(std::vector<tag_t> &tags, uint64_t earliest = 0);

    /** Nothing until the input's rate is known. */
    std::optional<double> output_rate_hz() const;

    /** Nothing until the input's tags have given its centre, and its rate is known. */
    std::optional<double> output_center_hz() const;

    upstream above;

private:
    double converted_rate(double hz) const;
    bool restate(tag_t &tag, uint64_t earliest);

    rate_ratio d_ratio;
    uint64_t d_first_input = 0, d_first_output = 0;
    bool d_gives_samples;
    double d_shift = 0;
    std::optional<double> d_input_rate_hz, d_input_center_hz;
};

} // namespace gr::gpufft

#endif
