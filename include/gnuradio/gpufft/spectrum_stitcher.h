/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_SPECTRUM_STITCHER_H
#define GNURADIO_GPUFFT_SPECTRUM_STITCHER_H

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** The fields mean what they do in gpufft_stitcher_config. */
struct spectrum_stitcher_options {
    double usable = 0.75;
    int output_bins = 0;
};

/**
 * Makes one row of a whole range from each sweep of a spectrum_monitor's trace. Its rows are tagged
 * as a monitor's are, and each also has the tag sweep_s.
 */
class GR_GPUFFT_API spectrum_stitcher : virtual public block
{
public:
    using sptr = std::shared_ptr<spectrum_stitcher>;

    /** `bins` is the length of the monitor's rows. */
    static sptr make(int bins, double low_hz, double high_hz,
                     const spectrum_stitcher_options &options = {});

    /** Values in a row that it gives. */
    virtual size_t bins() const = 0;
    /** The centre of each of those, in Hz. */
    virtual std::vector<double> frequencies() const = 0;
    /** The rows that it has given since start(). */
    virtual uint64_t sweeps() const = 0;
    /** Left out for having fewer tunings than the one before. */
    virtual uint64_t dropped_sweeps() const = 0;
};

} // namespace gr::gpufft

#endif
