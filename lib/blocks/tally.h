/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_TALLY_H
#define GPUFFT_BLOCKS_TALLY_H

#include <gnuradio/logger.h>

#include <atomic>
#include <chrono>
#include <string>

namespace gr::gpufft
{

/** Counts the bursts that a block gives up, from any thread, and warns at most once a second. */
class tally
{
public:
    explicit tally(const char *fate) : d_fate(fate) {}

    void add(gr::logger &logger, const std::string &why)
    {
        const uint64_t count = ++d_count;
        const clock::time_point now = clock::now();
        if (count > 1 && now - d_warned_at.load() < std::chrono::seconds(1))
            return;
        d_warned_at = now;
        d_told = count;
        logger.warn("a burst was {:s} ({:d} so far): {:s}", d_fate, count, why);
    }

    /** Gives the total, if the last warning did not. */
    void sum_up(gr::logger &logger)
    {
        if (const uint64_t count = d_count; d_told.exchange(count) != count)
            logger.warn("{:d} bursts were {:s} in all", count, d_fate);
    }

    uint64_t count() const { return d_count; }

private:
    using clock = std::chrono::steady_clock;

    const char *d_fate;
    std::atomic<uint64_t> d_count = 0, d_told = 0;
    std::atomic<clock::time_point> d_warned_at{};
};

} // namespace gr::gpufft

#endif
