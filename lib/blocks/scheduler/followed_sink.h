/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_FOLLOWED_SINK_H
#define GPUFFT_BLOCKS_SCHEDULER_FOLLOWED_SINK_H

#include <gnuradio/buffer_reader.h>
#include <gpufft/finder.h>

#include <atomic>
#include <chrono>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

namespace gr::gpufft
{

/** A base of the monitor and the finder, whose counts of samples run on through unlock(). */
struct counts_samples {
    virtual ~counts_samples() = default;

    /** The number of its input's item 0, once every block has started. */
    uint64_t first_number() const { return (leader ? leader : this)->first_sample; }

    uint64_t first_sample = 0; /**< The same by its own count. It is set in start(). */
    uint64_t origin = 0;       /**< The number that it gives to its stream's first sample. */
    const counts_samples *leader = nullptr; /**< The monitor whose numbers a finder takes. */
};

class followed_sink;

/** A block that acts on a sink's messages, and must know what the sink knows of the stream. */
struct row_follower {
    virtual ~row_follower() = default;

    /** From the sink's thread, before any message that the row causes. */
    virtual void follow(const gpufft_row &row) = 0;

    /** From the thread of a finder. */
    virtual void follow_activity(const followed_sink &finder, const gpufft_activity &activity) {}

    /** The sink does not end before this is set, as that would end a listener that they share. */
    std::atomic<bool> caught_up = false;

    /** How far back it can act on an event, if events should suit that. It is set when made. */
    double reach_samples = std::numeric_limits<double>::infinity();
};

/**
 * A base of the sinks that hear of the stream's end while their neighbours still listen.
 *
 * The scheduler ends a sink with an empty ring, and its message neighbours, without calling it. So
 * the last item taken stays in the ring until the next one arrives or the writer is done. That item
 * also lets it notice a pause, since a block that waits for input is asked for a forecast anew
 * several times a second.
 */
class followed_sink
{
public:
    virtual ~followed_sink() = default;

    /** While blocks start, under neighbours_mutex(). It is let go at stop(). */
    void add_follower(std::shared_ptr<row_follower> follower);

    /** Whether it has sent its last message, since a follower was added. */
    bool has_flushed() const { return d_flushed; }

    /** It is set before it starts. If not, the clock has no say in its results. */
    bool heeds_pauses = true;

protected:
    /** When the next item is a second overdue, and once more if that grows long. It may not come.
     */
    virtual void pause(bool is_long) {}

    /** For forecast(). */
    int items_required(buffer_reader &input) const;

    /** After it has taken items, which come `step_s` apart. */
    void expect_more(double step_s);

    /** Calls pause(), if that is due. */
    void heed_pause();

    /** After its last message: what general_work() returns. */
    int end_after_followers();

    /** From stop(), after its last message. */
    void let_go();

    double followers_reach_samples() const;

    std::vector<std::shared_ptr<row_follower>> d_followers;
    int d_taken = 0; /**< Items still in the ring that have been taken: 0 or 1. */

private:
    using clock = std::chrono::steady_clock;

    bool has_paused() const { return heeds_pauses && d_overdue_at && clock::now() > *d_overdue_at; }

    std::optional<clock::time_point> d_overdue_at;
    bool d_is_overdue = false;
    std::atomic<bool> d_flushed = false;
};

} // namespace gr::gpufft

#endif
