/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_ENGINE_H
#define GPUFFT_BLOCKS_ENGINE_H

/*
 * What the commands' engine asks of blocks, beyond what any flowgraph does. It is exported for the
 * bindings alone. A function throws if its block is of the wrong kind.
 */

#include "blocks/scheduler/stream_part.h"

#include <gnuradio/gpufft/recording_source.h>
#include <gpufft/row.h>

#include <functional>

namespace gr::gpufft::internal
{

/** While this is on, the blocks that this thread makes keep their logs for take_log(). */
GR_GPUFFT_API void keep_logs(bool on);

struct block_log {
    std::vector<std::pair<bool, std::string>> lines; /**< Each with whether it is a warning. */
    std::string fault;                               /**< What has ended the block, or "". */
    bool is_file_fault = false;
};

/** The lines since the last call. */
GR_GPUFFT_API block_log take_log(block &keeper);

/** Before a source with one output starts. It holds for one run of the flowgraph. */
GR_GPUFFT_API void take_only(block &source, const stream_part &part);

/** From any thread: ends the stream, after what waits in a pipe, so that no block loses its work.
 */
GR_GPUFFT_API void finish(block &source);

/** Known to be missing between the samples that it has given since take_only(). */
GR_GPUFFT_API uint64_t lost_samples(block &source);

/** After a run: the time since its first read, which leaves out the making of the rings. */
GR_GPUFFT_API double seconds_reading(block &source);

/** Before a monitor or a finder starts: the number that it gives to its first sample. */
GR_GPUFFT_API void number_from(block &monitor, uint64_t first_sample);

/**
 * Before it starts: each call takes just so many `samples`, and waits for room for so many `rows`.
 * Sums are rounded where a call ends, so only then does a file always give the same bits. Its
 * input's ring must hold twice the samples, and its outputs' rings twice the rows.
 */
GR_GPUFFT_API void fix_calls(block &monitor, size_t samples, int rows);

/** Before a finder or a sink of rows starts: the clock then has no say in its results. */
GR_GPUFFT_API void ignore_pauses(block &sink);

/** Before a sink of rows starts: it then works on the host, even behind a GPU. */
GR_GPUFFT_API void keep_on_host(block &sink);

/** Before a sink of rows starts: its fault then does not end the flowgraph. */
GR_GPUFFT_API void make_optional(block &sink);

/**
 * A source for one run of a monitor and a finder, which read the samples where they lie. Its ring
 * only counts them. The memory must outlast the run.
 */
GR_GPUFFT_API std::shared_ptr<block> make_array_source(const void *samples, uint64_t count,
                                                       size_t sample_bytes, double rate_hz,
                                                       const recording_capture &capture,
                                                       size_t ring_bytes);

/** Is given a row, with its levels on each input. */
using row_function = std::function<void(const gpufft_row &, const std::vector<const float *> &)>;

/** A sink that calls `take` for each row of a monitor's traces. */
GR_GPUFFT_API std::shared_ptr<block> make_row_taker(int bins, row_function take);

} // namespace gr::gpufft::internal

#endif
