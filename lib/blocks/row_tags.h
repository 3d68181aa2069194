/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_ROW_TAGS_H
#define GPUFFT_BLOCKS_ROW_TAGS_H

/* How a gpufft_row travels beside a stream of rows. */

#include "blocks/values.h"

#include <gnuradio/tags.h>

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

namespace gr::gpufft
{

/**
 * Tags each row that a reader could not infer from the last tagged one. It also repeats itself a
 * few times a second, for a reader that joins the stream late, as over ZeroMQ.
 */
class row_tagger
{
public:
    /** Calls `add` with the tags of `count` rows from `offset` on, for a port for each trace. */
    void describe(const gpufft_row *rows, size_t count, uint64_t offset,
                  const std::vector<gpufft_trace> &traces,
                  const std::function<void(unsigned port, const tag_t &tag)> &add);

private:
    std::optional<gpufft_row> d_tagged;
    uint64_t d_tagged_offset = 0;
    std::chrono::steady_clock::time_point d_tagged_at;
};

/** Recovers each row's description downstream of a monitor. */
class row_reader
{
public:
    /** Takes the tags of the rows about to be read. */
    void take(const std::vector<tag_t> &tags);

    /**
     * The row at `offset`, or nothing before the first that is described. Offsets ascend. Throws if
     * rows have come for so long with no description that no monitor is behind them.
     */
    std::optional<gpufft_row> at(uint64_t offset);

    /** At the stream's end: throws if it had rows, and none was described. */
    void finish() const;

    /** The trace of the row last read. */
    gpufft_trace trace() const { return d_trace; }

private:
    std::vector<tag_t> d_tags;
    size_t d_next_tag = 0;
    std::optional<gpufft_row> d_tagged;
    uint64_t d_tagged_offset = 0;
    gpufft_trace d_trace = GPUFFT_TRACE_MEAN;
    std::optional<std::chrono::steady_clock::time_point> d_waiting_since;
};

/** The centre of each bin, from a C object's info. */
template <class Info>
std::vector<double> frequencies_of(const Info &axis)
{
    std::vector<double> hz(axis.bins);
    for (size_t bin = 0; bin < hz.size(); bin++)
        hz[bin] = axis.first_bin_hz + static_cast<double>(bin) * axis.bin_hz;
    return hz;
}

} // namespace gr::gpufft

#endif
