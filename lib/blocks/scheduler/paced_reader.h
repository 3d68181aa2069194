/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_PACED_READER_H
#define GPUFFT_BLOCKS_SCHEDULER_PACED_READER_H

/*
 * Makes a large ring behave as a small one does, wherever the stream is slow.
 *
 * Whatever waits in a ring is delay, is lost at unlock(), and is handed to a reader in one call;
 * and a source that blocks until its request is filled is asked for all the room there is. So each
 * reader of a large ring has a window: what it has lately been taking in a few milliseconds, and
 * never less than the ring that GNU Radio would have made. The writer is shown only that much room.
 *
 * This relies on three behaviours of GNU Radio:
 * - A ring's room is its size less the most items that any of its readers says are waiting. So a
 *   second reader, which lags the real one by the rest of the ring, makes the ring look small.
 * - The scheduler learns what a block may read from its reader's virtual items_available().
 * - Every block has started before any works, so a reader can be replaced from start().
 */

#include <gnuradio/block.h>
#include <gnuradio/buffer_reader.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

namespace gr::gpufft
{

/** A reader that reads nothing. It keeps the writer from as many items as its function says. */
class lagging_reader final : public buffer_reader
{
public:
    /** The function is called under the ring's lock. The block `woken` hears of each write. */
    lagging_reader(const buffer_sptr &ring, const block_sptr &woken, std::function<size_t()> lag);

    int items_available() const override { return static_cast<int>(d_lag()); }

private:
    std::function<size_t()> d_lag;
};

/** Its block's input port owns it, so it goes when that port is unplugged. */
class paced_reader final : public buffer_reader
{
public:
    struct limits {
        size_t least_items = 0;       /**< The smallest window. */
        size_t most_items = SIZE_MAX; /**< The largest. */
        double horizon_s = 0;
        bool half_calls = false;  /**< The writer is stock, which gets half a ring at most. */
        bool small_calls = false; /**< Hands the block no more at once than stock blocks expect. */
    };

    /** The reader of a port, which is first made a paced one if it is not. It starts afresh. */
    static paced_reader &at(const block_sptr &block, int port, const limits &limits);

    paced_reader(buffer_reader_sptr replaced, const block_sptr &block);
    paced_reader(const paced_reader &) = delete;
    paced_reader(paced_reader &&) = delete;
    paced_reader &operator=(const paced_reader &) = delete;
    paced_reader &operator=(paced_reader &&) = delete;
    ~paced_reader() override;

    int items_available() const override;

    size_t window();

    /** Opens the window this far for a while, for a block that is slow on small calls. */
    void allow(size_t items);

    /**
     * For a block that reads these items from `origin`, a ring further up: keeps that ring's writer
     * from them until they are consumed here. `woken` is a block that reads `origin` directly.
     * The writer may use one in `parts` of its ring, where the first item lies at `skipped_bytes`.
     */
    void guard(const buffer_sptr &origin, const block_sptr &woken, size_t parts,
               uint64_t skipped_bytes);

    /** Lets that writer go, when the block ends. Safe while other blocks run. */
    void release_origin() { d_guarded_items = UINT64_MAX; }

    /** After consuming. */
    void follow_in_origin() { d_guarded_items = nitems_read(); }

    /** While no block runs. */
    void forget_origin() { d_origin_guard.reset(); }

private:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    size_t backlog() const { return static_cast<size_t>(buffer_reader::items_available()); }
    size_t capacity() const { return d_buffer->bufsize(); }
    void measure();
    size_t lag();

    /* These are guarded by the ring's lock. */
    limits d_limits;
    clock::time_point d_measured_at;
    uint64_t d_measured_items = 0;
    double d_recent_items = 0; /**< The mean of what it takes within a horizon. */
    size_t d_window = 0, d_call_items = SIZE_MAX;

    std::atomic<uint64_t> d_guarded_items = UINT64_MAX; /**< The first that is still needed. */
    /* Any block's start(), or a user's thread, may be looking at the port while its reader is
     * replaced, and takes no lock of ours. So the old one lives on, off the ring's list. */
    buffer_reader_sptr d_replaced;
    lagging_reader d_lagging;
    std::unique_ptr<lagging_reader> d_origin_guard;
};

} // namespace gr::gpufft

#endif
