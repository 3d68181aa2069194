/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BENCH_ENDPOINTS_H
#define GPUFFT_BENCH_ENDPOINTS_H

/* A source and a sink that touch no sample once running, so that what lies between is measured. */

#include <gnuradio/sync_block.h>

#include <atomic>
#include <chrono>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace bench
{

using clock = std::chrono::steady_clock;

/** Fills its ring once with a repeated pattern, and from then on only counts. */
class source : public gr::sync_block
{
public:
    /** With `items_per_s` above 0 it delivers at that rate, in packets, as a radio does. */
    source(size_t item_bytes, std::string pattern, double items_per_s);

    /** Ends the stream once it is this long, or at once if it is longer. */
    void end_at(uint64_t items) { d_end = items; }
    uint64_t items() const { return d_items; }
    uint64_t ring_items() const { return d_ring_items; }

    bool start() override;
    int work(int room, gr_vector_const_void_star &inputs, gr_vector_void_star &outputs) override;

private:
    uint64_t await_packet(uint64_t written);
    void fill(char *output, uint64_t first, uint64_t count) const;

    const size_t d_item_bytes;
    const std::string d_pattern;
    const double d_items_per_s;
    clock::time_point d_began;
    std::atomic<uint64_t> d_end{std::numeric_limits<uint64_t>::max()};
    std::atomic<uint64_t> d_items{0};
    std::atomic<uint64_t> d_ring_items{0};
};

/** Counts items, and keeps a few when asked. */
class sink : public gr::sync_block
{
public:
    explicit sink(size_t item_bytes);

    /** The items so far, and the time in seconds at which the last of them came. */
    std::pair<uint64_t, double> arrival() const;
    /** Keeps `count` items in a row, beginning at the next one that is not before `first`. */
    void keep(uint64_t count, uint64_t first);
    /** The first one's offset and their bytes, once all have come. */
    std::optional<std::pair<uint64_t, std::string>> kept() const;

    bool start() override;
    int work(int count, gr_vector_const_void_star &inputs, gr_vector_void_star &outputs) override;

private:
    const size_t d_item_bytes;
    mutable std::mutex d_mutex;
    std::pair<uint64_t, double> d_arrival;
    uint64_t d_first = 0;
    uint64_t d_missing = 0;
    std::string d_kept;
};

} // namespace bench

#endif
