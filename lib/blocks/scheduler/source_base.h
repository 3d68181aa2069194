/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_SOURCE_BASE_H
#define GPUFFT_BLOCKS_SCHEDULER_SOURCE_BASE_H

#include "blocks/scheduler/ring_block.h"
#include "blocks/scheduler/stream_part.h"

#include <gpufft/reader.h>
#include <gpufft/row.h>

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

    /* As in engine.h. */
    virtual void take_only(const internal::stream_part &part);
    void finish() { d_is_finished = true; }
    uint64_t lost_in_part() const { return d_lost_in_part; }
    double seconds_in_part() const;

protected:
    /** What holds from a sample on. */
    struct mark {
        double rate_hz = 0; /**< 0 if it is not known. */
        std::optional<double> center_hz;
        std::optional<gpufft_time> time;
        uint64_t lost_samples = 0; /**< Just before it. */
    };

    /** `nthreads` may be 0. */
    source_base(const device_options &options, int nthreads);

    cadence current_cadence() const override;

    /**
     * The items that are ready at the room's start, before the ring's end, or nothing at the
     * stream's end. It must not wait long, and is called again at once after 0.
     */
    virtual std::optional<size_t> deliver(const gpufft_room &room) = 0;

    /** From deliver(): gives the room's item number `offset` the tags of a radio. */
    void tag(size_t offset, mark said, unsigned port = 0);

    /** The most items that may have come and not been read. They are still given after finish(). */
    virtual uint64_t most_waiting() const { return 0; }

    /** After this, no room is written until the next deliver(). */
    virtual void rest() = 0;

    /** GNU Radio finds this out only when a ring is full, which a silent source never makes it. */
    bool readers_are_done() const;

    const size_t d_reading_threads;

private:
    void add_tags(size_t offset, const mark &said, unsigned port);
    bool ends_part(const mark &said);
    size_t count_off(size_t delivered);

    internal::stream_part d_part;
    uint64_t d_position = 0, d_end = INT64_MAX; /**< These count the skipped samples too. */
    std::optional<double> d_shift_s;
    std::optional<mark> d_skipped_mark, d_first_mark;
    uint64_t d_skipped_mark_at = 0;
    std::atomic<uint64_t> d_lost_in_part = 0;
    std::optional<std::chrono::steady_clock::time_point> d_began;
    bool d_is_draining = false;
    std::atomic<bool> d_is_finished = false;
};

} // namespace gr::gpufft

#endif
