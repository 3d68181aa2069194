/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_LISTENER_H
#define GPUFFT_BLOCKS_SCHEDULER_LISTENER_H

/*
 * The far end of a message connection.
 *
 * This relies on two behaviours of GNU Radio:
 * - A port's queue has no bound, and holds a message until its block's own thread takes it.
 * - A block with no stream input ends when any of its senders has, and may then leave its queue
 *   unread. But it handles every message that it has taken.
 */

#include <gnuradio/block.h>

#include <chrono>
#include <vector>

namespace gr::gpufft
{

class listener
{
public:
    listener(block_sptr to, pmt::pmt_t at) : block(std::move(to)), port(std::move(at)) {}

    size_t unread() const { return block->nmsgs(port); }

    /** Whether it has unread messages, and has neither ended nor stopped taking them. */
    bool is_catching_up();

    block_sptr block;
    pmt::pmt_t port;

private:
    size_t d_unread = 0;
    std::chrono::steady_clock::time_point d_changed_at;
};

/** Of all the sender's ports. */
std::vector<listener> listeners_of(basic_block &sender);

bool any_catching_up(std::vector<listener> &listeners);

} // namespace gr::gpufft

#endif
