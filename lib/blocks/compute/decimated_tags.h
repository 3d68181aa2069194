/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_DECIMATED_TAGS_H
#define GPUFFT_BLOCKS_COMPUTE_DECIMATED_TAGS_H

#include "blocks/scheduler/upstream.h"

#include <gnuradio/tags.h>

#include <optional>
#include <vector>

namespace gr::gpufft
{

/** Moves tags to the nearest output, as GNU Radio would, and corrects those that this makes false.
 */
class decimated_tags
{
public:
    /** The outputs are samples, at a lower rate; or else spectra, whose axis rx_rate still gives.
     */
    decimated_tags(size_t decimation, bool gives_samples)
        : d_decimation(decimation), d_gives_samples(gives_samples)
    {
    }

    void set_decimation(size_t decimation) { d_decimation = decimation; }

    /** While blocks start. */
    void begin(const gr::block &reader) { above.find(reader); }

    /** For outputs that are centred this share of the input's rate above its centre. */
    void set_shift(double share) { d_shift = share; }

    /** For a block that knows its input's rate before any tag gives it. */
    void assume_rate(double hz) { d_input_rate_hz = hz; }

    /** Takes them in order. It drops an rx_freq that cannot be made true for want of a rate. */
    void restate(std::vector<tag_t> &tags);

    /** Nothing until the input's tags have given its centre, and its rate is known. */
    std::optional<double> output_center_hz() const;

    upstream above;

private:
    bool restate(tag_t &tag);

    size_t d_decimation;
    bool d_gives_samples;
    double d_shift = 0;
    std::optional<double> d_input_rate_hz, d_input_center_hz;
};

} // namespace gr::gpufft

#endif
