/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_ROW_SINK_H
#define GPUFFT_BLOCKS_SCHEDULER_ROW_SINK_H

#include "blocks/row_tags.h"
#include "blocks/scheduler/neighbours.h"
#include "blocks/support.h"

#include <gnuradio/io_signature.h>
#include <gpufft/ring.h>

#include <atomic>
#include <chrono>
#include <limits>

namespace gr::gpufft
{

/** A base of the monitor, whose count of samples runs on through unlock(). */
struct counts_samples {
    virtual ~counts_samples() = default;
    uint64_t first_sample = 0; /**< The number of its input's item 0. It is set in start(). */
    uint64_t origin = 0;       /**< The number that it gives to its stream's first sample. */
};

/** A block that acts on a row_sink's messages, and must know what the rows know. */
struct row_follower {
    virtual ~row_follower() = default;

    /** From the sink's thread, before any message that the row causes. */
    virtual void follow(const gpufft_row &row) = 0;

    /** The sink does not end before this is set, as that would end a listener that they share. */
    std::atomic<bool> caught_up = false;

    /** How far back it can act on an event, if events should suit that. It is set when made. */
    double reach_samples = std::numeric_limits<double>::infinity();
};

/**
 * A sink for a monitor's rows that hears of the stream's end while its neighbours still listen.
 *
 * The scheduler ends a sink with an empty ring, and its message neighbours, without calling it. So
 * the last row taken stays in the ring until the next one arrives or the writer is done. That row
 * also lets it notice a pause, since a block that waits for input is asked for a forecast anew
 * several times a second.
 */
class row_sink : public fallible_block, public follows_writer
{
public:
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &available, gr_vector_const_void_star &inputs,
                     gr_vector_void_star &outputs) override;
    bool start() override;
    bool stop() override;

    /** While blocks start, under neighbours_mutex(). It is let go at stop(). */
    void add_follower(std::shared_ptr<row_follower> follower);

    /** Whether it has sent its last message, since a follower was added. */
    bool has_flushed() const { return d_flushed; }

    /* These are set before it starts. */
    bool heeds_pauses = true;  /**< If not, the clock has no say in its results. */
    bool ends_at_fault = true; /**< If not, it drops its rows then, and the flowgraph goes on. */

protected:
    struct further_input {
        const float *levels;
        gpufft_trace trace;
    };

    /** Inputs after the first are other traces of the same rows. */
    static io_signature::sptr input_signature(int bins, int most_inputs = 1);

    /** A C object's callback, whose context is the block. No exception may pass through C. */
    template <class Block, class Result, void (Block::*take)(const Result &)>
    static void relay(void *context, const Result *result)
    {
        auto *self = static_cast<Block *>(context);
        self->guarded([&] { (self->*take)(*result); });
    }

    /** For take(): the least reach of its followers. */
    double followers_reach_samples() const
    {
        double least = std::numeric_limits<double>::infinity();
        for (const std::shared_ptr<row_follower> &follower : d_followers)
            least = std::min(least, follower->reach_samples);
        return least;
    }

    /** For take(): its rows on the inputs after the first. */
    const std::vector<further_input> &further_inputs() const { return d_further; }

    /** At each start, if reads_on_device: its C object must work there, as the rows may be
     * nowhere else. */
    virtual void use_device(const std::string &name) {}

    /** At least one row. Only the first may follow a break. */
    virtual void take(const float *levels, const std::vector<gpufft_row> &rows,
                      gpufft_trace trace) = 0;

    /** At the stream's end and at each stop, after which more rows may follow. */
    virtual void flush() = 0;

    /** When the next row is a second overdue, and once more if that grows long. It may not come. */
    virtual void pause(bool is_long) {}

private:
    using clock = std::chrono::steady_clock;

    bool has_paused() const { return heeds_pauses && d_overdue_at && clock::now() > *d_overdue_at; }

    /** Takes what is in the ring. True if that is the end of the stream. */
    bool drain();

    void read_further_inputs(size_t skipped_rows);

    std::vector<row_reader> d_rows; /**< For each input. */
    std::vector<further_input> d_further;
    std::vector<gpufft_row> d_batch;
    handle<gpufft_ring, gpufft_ring_close> d_ring; /**< Keeps the mirror after its writer ends. */
    int d_taken = 0; /**< Rows still in the ring that have been taken: 0 or 1. */
    std::optional<clock::time_point> d_overdue_at;
    bool d_is_overdue = false;
    std::vector<std::shared_ptr<row_follower>> d_followers;
    std::atomic<bool> d_flushed = false;
};

/** For a C config, which would read 0 as its default. */
inline double keep_zero(double value)
{
    return value == 0 ? std::numeric_limits<double>::min() : value;
}

} // namespace gr::gpufft

#endif
