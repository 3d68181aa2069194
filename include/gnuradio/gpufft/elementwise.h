/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GNURADIO_GPUFFT_ELEMENTWISE_H
#define GNURADIO_GPUFFT_ELEMENTWISE_H

/**
 * @file
 * Twins of the blocks of gr::blocks that convert, or compute with, each value by itself.
 */

#include <gnuradio/gpufft/block.h>

namespace gr::gpufft
{

/** Divides pairs of 16-bit integers by `scale_factor`. With `vector_input`, an item is a pair. */
class GR_GPUFFT_API interleaved_short_to_complex : virtual public device_block
{
public:
    using sptr = std::shared_ptr<interleaved_short_to_complex>;

    static sptr make(bool vector_input = false, bool swap = false, float scale_factor = 1.0F,
                     const device_options &options = {});

    virtual void set_swap(bool swap) = 0;
    virtual void set_scale_factor(float new_value) = 0;
    virtual unsigned decimation() const = 0;
};

/** Divides pairs of 8-bit integers by `scale_factor`. With `vector_input`, an item is a pair. */
class GR_GPUFFT_API interleaved_char_to_complex : virtual public device_block
{
public:
    using sptr = std::shared_ptr<interleaved_char_to_complex>;

    static sptr make(bool vector_input = false, float scale_factor = 1.0F,
                     const device_options &options = {});

    virtual void set_scale_factor(float new_value) = 0;
    virtual unsigned decimation() const = 0;
};

/** The magnitude of each value. */
class GR_GPUFFT_API complex_to_mag : virtual public device_block
{
public:
    using sptr = std::shared_ptr<complex_to_mag>;

    static sptr make(size_t vlen = 1, const device_options &options = {});
};

/** The squared magnitude of each value. */
class GR_GPUFFT_API complex_to_mag_squared : virtual public device_block
{
public:
    using sptr = std::shared_ptr<complex_to_mag_squared>;

    static sptr make(size_t vlen = 1, const device_options &options = {});
};

/** The real part of each value. */
class GR_GPUFFT_API complex_to_real : virtual public device_block
{
public:
    using sptr = std::shared_ptr<complex_to_real>;

    static sptr make(size_t vlen = 1, const device_options &options = {});
};

/** The conjugate of each value. */
class GR_GPUFFT_API conjugate_cc : virtual public device_block
{
public:
    using sptr = std::shared_ptr<conjugate_cc>;

    static sptr make(const device_options &options = {});
};

/** The first input times the second's conjugate. */
class GR_GPUFFT_API multiply_conjugate_cc : virtual public device_block
{
public:
    using sptr = std::shared_ptr<multiply_conjugate_cc>;

    static sptr make(size_t vlen = 1, const device_options &options = {});
};

/** The product of up to 32 inputs. */
template <class T>
class GR_GPUFFT_API multiply : virtual public device_block
{
public:
    using sptr = std::shared_ptr<multiply>;

    static sptr make(size_t vlen = 1, const device_options &options = {});
};

using multiply_cc = multiply<gr_complex>;
using multiply_ff = multiply<float>;

/** The sum of up to 32 inputs. */
template <class T>
class GR_GPUFFT_API add_blk : virtual public device_block
{
public:
    using sptr = std::shared_ptr<add_blk>;

    static sptr make(size_t vlen = 1, const device_options &options = {});
};

using add_cc = add_blk<gr_complex>;
using add_ff = add_blk<float>;

/** Multiplies each value by `k`. */
template <class T>
class GR_GPUFFT_API multiply_const : virtual public device_block
{
public:
    using sptr = std::shared_ptr<multiply_const>;

    static sptr make(T k, size_t vlen = 1, const device_options &options = {});

    virtual T k() const = 0;
    virtual void set_k(T k) = 0;
};

using multiply_const_cc = multiply_const<gr_complex>;
using multiply_const_ff = multiply_const<float>;

/** Multiplies each vector by `k`, value by value. */
template <class T>
class GR_GPUFFT_API multiply_const_v : virtual public device_block
{
public:
    using sptr = std::shared_ptr<multiply_const_v>;

    static sptr make(const std::vector<T> &k, const device_options &options = {});

    virtual std::vector<T> k() const = 0;
    /** Its length cannot change. */
    virtual void set_k(const std::vector<T> &k) = 0;
};

using multiply_const_vcc = multiply_const_v<gr_complex>;
using multiply_const_vff = multiply_const_v<float>;

/** n log10(x) + k. Values below the least normal float count as that. */
class GR_GPUFFT_API nlog10_ff : virtual public device_block
{
public:
    using sptr = std::shared_ptr<nlog10_ff>;

    static sptr make(float n = 1.0F, size_t vlen = 1, float k = 0.0F,
                     const device_options &options = {});
};

} // namespace gr::gpufft

#endif
