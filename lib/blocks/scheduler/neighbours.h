/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_NEIGHBOURS_H
#define GPUFFT_BLOCKS_SCHEDULER_NEIGHBOURS_H

/*
 * What a starting block can learn of the flowgraph around it, and what follows for its samples.
 *
 * Blocks start on threads of their own, in any order. Each answer depends only on the connections
 * and on the blocks' plans, so two neighbours that ask the same question agree.
 *
 * A view is a reshaping block that moves no data: its readers take their items from the origin,
 * the nearest ring above it that really holds them.
 */

#include "blocks/scheduler/cadence.h"

#include <gnuradio/block.h>
#include <gnuradio/buffer.h>

#include <mutex>
#include <vector>

namespace gr::gpufft
{

/** A base of the blocks that have a plan. */
struct planned {
    block_plan plan;
};

/** A base of the blocks that can take their input on whichever GPU computed it. */
struct follows_writer {
    virtual ~follows_writer() = default;
    bool reads_on_device = false; /**< It is set before the flowgraph starts. */
};

/** Held around the questions below, since a starting block replaces its rings' readers. */
std::mutex &neighbours_mutex();

/** NULL for a stock block. */
const block_plan *plan_of(const block_sptr &block);

struct input_port {
    block_sptr block;
    int port = 0;
};

std::vector<input_port> readers_of(const buffer_sptr &ring);

bool is_double_mapped(const buffer_sptr &ring);
size_t bytes_of(const buffer_sptr &ring);

/** The items that a ring would have if all of its blocks were stock. */
size_t stock_ring_items(const buffer_sptr &ring);

bool is_view(const block_sptr &block);

struct origin {
    buffer_sptr ring;
    block_sptr first_view;      /**< The one that reads it. NULL if there is none. */
    size_t stock_bytes;         /**< Of all the rings from there down. */
    uint64_t skipped_bytes = 0; /**< Of its stream, by the views. */
};

origin origin_of(const buffer_sptr &ring);

/** Whether one of our blocks does its work on a GPU. A view does none, and a copy may not need to.
 */
bool uses_gpu(const block_sptr &block);

/** Whether a ring's writer works on `device`, and means to give the ring a mirror there. */
bool written_on(const buffer_sptr &ring, const std::string &device);

/** The GPU on which a block that follows its writer takes a ring's items, or "" for the host. */
std::string followed_device(const block_sptr &reader, const buffer_sptr &ring);

/** The ports that take a ring's items to `device`, directly or through views. */
size_t takers_on(const buffer_sptr &ring, const std::string &device);

/** Whether any reader needs a ring's items outside `device`. */
bool read_outside(const buffer_sptr &ring, const std::string &device);

} // namespace gr::gpufft

#endif
