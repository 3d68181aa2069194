/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_EVENT_SENDERS_H
#define GPUFFT_BLOCKS_SCHEDULER_EVENT_SENDERS_H

/*
 * The blocks that send a block events about its own stream: those that streams join to it and whose
 * messages reach it, and the relays that pass those messages on.
 *
 * This relies on two behaviours of GNU Radio:
 * - A block that ends posts to the "system" port of each of its listeners, from its own thread,
 *   after its last message.
 * - unlock() empties every ring and counts its items from 0 again.
 */

#include "blocks/scheduler/followed_sink.h"
#include "blocks/scheduler/listener.h"

#include <map>
#include <optional>

namespace gr::gpufft
{

class event_senders
{
public:
    /** From start(). Each detector or finder among them gives its rows to `follower`. */
    void find(const listener &own_port, const std::shared_ptr<row_follower> &follower);

    /** From stop(). */
    void forget();

    /** From post() on the "system" port. */
    void note_end();

    bool have_ended();
    bool have_rows() const { return !d_detectors.empty(); }
    bool have_flushed() const;

    /** For a block that reads a monitor's rows: a finder of the same samples, or NULL. */
    const followed_sink *finder_of_rows() const { return d_finder_of_rows; }

    size_t unread_by_relays() const;
    bool relays_catch_up() { return any_catching_up(d_relays); }

    /** These are for when every block has started. */

    /** The number that events give to item 0 of the input. Nothing if two monitors disagree. */
    std::optional<uint64_t> first_sample() const;

    /** The items of the input that the detectors have judged, as far as they can yet. */
    uint64_t judged_items();

private:
    struct detector {
        block_sptr block;
        followed_sink *sink;
        bool is_finder;
        bool beside; /**< It, or its own monitor, reads the same ring as the block. */
        /** What the monitor had read and written when it was last looked at. */
        uint64_t items = 0, rows = 0;
        uint64_t judged = 0;
    };

    bool reaches(const block_sptr &block, const listener &own_port,
                 std::map<block_sptr, bool> &known);

    std::vector<block_sptr> d_direct;
    std::vector<listener> d_relays;
    std::vector<detector> d_detectors;
    std::vector<std::shared_ptr<const counts_samples>> d_monitors;
    const followed_sink *d_finder_of_rows = nullptr;

    std::mutex d_mutex; /* Guards the next. */
    std::vector<gr::thread::gr_thread_t> d_ended_threads;
};

} // namespace gr::gpufft

#endif
