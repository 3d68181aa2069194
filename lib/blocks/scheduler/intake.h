/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_INTAKE_H
#define GPUFFT_BLOCKS_SCHEDULER_INTAKE_H

/*
 * How much input a block lets its writer queue, and how long it lets input gather.
 *
 * A large ring has two costs upstream: a source that blocks until its request is filled is asked
 * for seconds of samples, and a writer notices that its reader is done only when the ring is full.
 * So the writer is shown only a window of the ring: what it delivers in a few milliseconds, and
 * never less than GNU Radio would have given it. A second reader, which lags the block's own by
 * the rest of the ring, makes the ring look that small.
 */

#include <gnuradio/block.h>
#include <gnuradio/buffer_reader.h>

#include <chrono>
#include <memory>

namespace gr::gpufft
{

class intake
{
public:
    explicit intake(double max_wait_s) : d_max_wait(max_wait_s) {}

    /** While no thread runs, before the rings are made or reused. */
    void prepare();

    /** `least_items` is the smallest window. With `narrow` false, the writer sees the whole ring.
     */
    void start(const block_sptr &block, size_t least_items, bool narrow);
    void stop();

    /** Sleeps if a larger batch, up to `batch_items`, is worth waiting for. True if it slept. */
    bool gather(size_t batch_items);

    /** Around each spell of work. `drained` says that only the input limited it. */
    void begin_work();
    void end_work(size_t consumed_items, bool drained);

    size_t available() const;
    bool ended() const;
    size_t capacity() const { return d_capacity; }

private:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    /** The block's input port owns both, so that unplugging the block also takes the lagging one.
     */
    struct readers {
        buffer_reader_sptr own, lagging;
    };

    seconds horizon() const;

    seconds d_max_wait;
    std::weak_ptr<readers> d_plugged;
    std::shared_ptr<readers> d_readers;
    size_t d_capacity = 0, d_least = 0, d_window = 0;

    double d_recent_items = 0; /**< What the writer can deliver within the horizon. */
    clock::time_point d_work_began, d_work_ended;
    seconds d_idle{}, d_work{};
    bool d_may_wait = false;
    unsigned d_waits_to_skip = 0, d_penalty = 1;
};

} // namespace gr::gpufft

#endif
