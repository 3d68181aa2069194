/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_RING_SIZE_H
#define GPUFFT_BLOCKS_SCHEDULER_RING_SIZE_H

/*
 * How a block gets rings of the size that it wants.
 *
 * This relies on three behaviours of GNU Radio:
 * - It calls check_topology() before it makes the rings, and reads a block's output multiple and
 *   rate anew in every call of the scheduler.
 * - It makes the rings on both sides of a block twice as large as one output multiple needs.
 * - It makes an output's ring with the factory in that port's signature, and takes types of one
 *   name for the same.
 */

#include "blocks/scheduler/cadence.h"

#include <gnuradio/block.h>
#include <gnuradio/buffer.h>

namespace gr::gpufft
{

constexpr size_t mebibyte = size_t{1} << 20;
constexpr size_t largest_default_ring_bytes = 256 * mebibyte;

/** From check_topology(): gives the block an output multiple and a rate that ask for `bytes`. */
void ask_for_rings(gr::block &block, int inputs, int outputs, const cadence &stream, size_t bytes);

/** Gives the block its true output multiple and rate, so that no tail of a stream is lost. */
void set_true_rate(gr::block &block, const cadence &stream);

/**
 * For output signatures. A ring that is mapped twice must be whole pages, so GNU Radio rounds one
 * of long, odd vectors up to gigabytes. This type then keeps the ring's second half up by copying.
 */
buffer_type bounded_ring_type();

/** Spares such a ring the copying, while nobody reads it on the host. */
void set_host_readers(gr::buffer &ring, bool any);

/** The size of the rings that GNU Radio makes when no block asks for more. */
size_t usual_ring_bytes();

/** `items`, as GNU Radio would round them up. */
size_t whole_pages(size_t items, size_t item_bytes);

} // namespace gr::gpufft

#endif
