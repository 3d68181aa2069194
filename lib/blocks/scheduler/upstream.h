/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_UPSTREAM_H
#define GPUFFT_BLOCKS_SCHEDULER_UPSTREAM_H

#include <gnuradio/block.h>

namespace gr::gpufft
{

/**
 * Which output of its source feeds a started block: for a radio, the channel. A block on the way
 * that has as many outputs as inputs keeps them apart; any other is followed by its first input.
 */
int source_port(const gr::block &reader);

} // namespace gr::gpufft

#endif
