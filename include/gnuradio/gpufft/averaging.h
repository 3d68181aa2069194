/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_AVERAGING_H
#define GNURADIO_GPUFFT_AVERAGING_H

/**
 * @file
 * Twins of the blocks of gr::blocks and gr::filter that average a stream of vectors.
 */

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** The sum of each `decim` items. */
template <class T>
class GR_GPUFFT_API integrate : virtual public device_block
{
public:
    using sptr = std::shared_ptr<integrate>;

    static sptr make(int decim, unsigned vlen = 1, const device_options &options = {});

    virtual unsigned decimation() const = 0;
};

using integrate_cc = integrate<gr_complex>;
using integrate_ff = integrate<float>;

/** y = alpha x + (1 - alpha) y, for each value of the vector. */
class GR_GPUFFT_API single_pole_iir_filter_ff : virtual public device_block
{
public:
    using sptr = std::shared_ptr<single_pole_iir_filter_ff>;

    static sptr make(double alpha, unsigned vlen = 1, const device_options &options = {});

    virtual void set_taps(double alpha) = 0;
};

} // namespace gr::gpufft

#endif
