/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_SHAPE_H
#define GNURADIO_GPUFFT_SHAPE_H

/**
 * @file
 * Twins of the blocks of gr::blocks that regroup, delay or thin out items of any type.
 */

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** Gives each `nitems_per_block` items as one. */
class GR_GPUFFT_API stream_to_vector : virtual public device_block
{
public:
    using sptr = std::shared_ptr<stream_to_vector>;

    static sptr make(size_t itemsize, size_t nitems_per_block, const device_options &options = {});

    virtual unsigned decimation() const = 0;
};

/** Gives each item as `nitems_per_block` of `itemsize`. */
class GR_GPUFFT_API vector_to_stream : virtual public device_block
{
public:
    using sptr = std::shared_ptr<vector_to_stream>;

    static sptr make(size_t itemsize, size_t nitems_per_block, const device_options &options = {});

    virtual unsigned interpolation() const = 0;
};

/** Passes `nitems` items, and ends. Its output need not be connected. */
class GR_GPUFFT_API head : virtual public device_block
{
public:
    using sptr = std::shared_ptr<head>;

    static sptr make(size_t sizeof_stream_item, uint64_t nitems,
                     const device_options &options = {});

    /** Counts from 0 again. */
    virtual void reset() = 0;
    virtual void set_length(uint64_t nitems) = 0;
};

/** Puts zeros before each of up to 32 streams. The message port "dly" also sets their number. */
class GR_GPUFFT_API delay : virtual public device_block
{
public:
    using sptr = std::shared_ptr<delay>;

    static sptr make(size_t itemsize, int delay, const device_options &options = {});

    virtual int dly() const = 0;
    /** A longer delay puts in zeros, and a shorter one drops items. */
    virtual void set_dly(int d) = 0;
};

/** Passes the last of each `n` items. */
class GR_GPUFFT_API keep_one_in_n : virtual public device_block
{
public:
    using sptr = std::shared_ptr<keep_one_in_n>;

    static sptr make(size_t itemsize, int n, const device_options &options = {});

    /** Counts from the next item. */
    virtual void set_n(int n) = 0;
};

} // namespace gr::gpufft

#endif
