/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_ANNOTATION_TUNINGS_H
#define GPUFFT_BLOCKS_SINKS_ANNOTATION_TUNINGS_H

#include <gnuradio/basic_block.h>
#include <gpufft/row.h>

namespace gr::gpufft
{

/**
 * Tells each annotation_sink that listens to the sender how the stream is tuned from `row` on, and
 * each one further down that rows have come.
 *
 * Events do not show where a tuning starts, nor one in which nothing happens. A message on their
 * port would, but the port's other readers take every message for an event.
 */
void announce_tuning(basic_block &sender, const gpufft_row &row);

} // namespace gr::gpufft

#endif
