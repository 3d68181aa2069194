/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_SOURCE_BASE_H
#define GPUFFT_BLOCKS_SCHEDULER_SOURCE_BASE_H

#include "blocks/scheduler/ring_block.h"

#include <gpufft/reader.h>

#include <optional>

namespace gr::gpufft
{

/** A source with one output, which may go on writing the room that it was offered between calls. */
class source_base : public ring_block
{
public:
    bool stop() override;
    int general_work(int noutput_items, gr_vector_int &ninput_items,
                     gr_vector_const_void_star &input_items,
                     gr_vector_void_star &output_items) override;

protected:
    /** `nthreads` may be 0. */
    source_base(const device_options &options, int nthreads);

    cadence current_cadence() const override;

    /**
     * The items that are ready at the room's start, before the ring's end, or nothing at the
     * stream's end. It must not wait long, and is called again at once after 0.
     */
    virtual std::optional<size_t> deliver(const gpufft_room &room) = 0;

    /** After this, no room is written until the next deliver(). */
    virtual void rest() = 0;

    /** GNU Radio finds this out only when a ring is full, which a silent source never makes it. */
    bool readers_are_done() const;

    const size_t d_reading_threads;
};

} // namespace gr::gpufft

#endif
