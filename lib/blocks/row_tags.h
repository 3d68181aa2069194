/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_ROW_TAGS_H
#define GPUFFT_BLOCKS_ROW_TAGS_H

/* How a gpufft_row travels beside a stream of rows. */

#include <gnuradio/tags.h>
#include <gpufft/row.h>

#include <optional>
#include <vector>

namespace gr::gpufft
{

/** Whether `row` is what a reader that last saw `previous` would assume. */
bool follows(const gpufft_row &row, const gpufft_row &previous);

/** The tags that describe `row` at `offset` on a port that carries `trace`. */
std::vector<tag_t> row_tags(const gpufft_row &row, gpufft_trace trace, uint64_t offset);

/** Recovers each row's description downstream of a monitor. */
class row_reader
{
public:
    /** Takes the tags of the rows about to be read. */
    void take(const std::vector<tag_t> &tags);

    /** The row at `offset`. Offsets ascend. Throws if no monitor has described the stream. */
    gpufft_row at(uint64_t offset);

    /** The trace of the row last read. */
    gpufft_trace trace() const { return d_trace; }

private:
    std::vector<tag_t> d_tags;
    size_t d_next_tag = 0;
    std::optional<gpufft_row> d_tagged;
    uint64_t d_tagged_offset = 0;
    gpufft_trace d_trace = GPUFFT_TRACE_MEAN;
};

/** Reads a real number of any type. */
double to_number(const pmt::pmt_t &value);

/** Reads one number, or a vector of them. */
std::vector<float> to_floats(const pmt::pmt_t &value);

/** Reads a time as UHD tags it, a tuple of whole seconds and a fraction, or as plain seconds. */
gpufft_time to_time(const pmt::pmt_t &value);

} // namespace gr::gpufft

#endif
