/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_MIRROR_SIZE_H
#define GPUFFT_BLOCKS_SCHEDULER_MIRROR_SIZE_H

/*
 * How the mirrors of a long flowgraph share a GPU's memory. Rings are made before any block can see
 * the flowgraph, so it is the mirror that shrinks, to a part of its ring. Its readers' windows then
 * keep more than that from ever being unread.
 */

#include "blocks/scheduler/neighbours.h"

namespace gr::gpufft
{

/** Whether a ring's writer will give it a mirror. */
bool gets_mirror(const buffer_sptr &ring);

/** Into how many parts the ring is divided, of which its mirror holds one. 1 if it has none. */
size_t mirror_parts(const buffer_sptr &ring);

} // namespace gr::gpufft

#endif
