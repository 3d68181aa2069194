/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_STREAM_PART_H
#define GPUFFT_BLOCKS_SCHEDULER_STREAM_PART_H

#include <cmath>
#include <cstdint>
#include <optional>

namespace gr::gpufft::internal
{

/** The part of a live stream that is wanted. */
struct stream_part {
    uint64_t skipped_samples = 0;
    uint64_t samples = INT64_MAX;
    double seconds = INFINITY;    /**< It ends at the first break that is this late. */
    std::optional<double> time_s; /**< Moves all times, so that the stream begins at this one. */
    bool keeps_rate = false;      /**< It ends where the rate changes. */
};

} // namespace gr::gpufft::internal

#endif
