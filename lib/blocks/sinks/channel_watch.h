/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_CHANNEL_WATCH_H
#define GPUFFT_BLOCKS_SINKS_CHANNEL_WATCH_H

#include <gnuradio/logger.h>
#include <gpufft/detector.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <set>
#include <vector>

namespace gr::gpufft
{

/** Warns once of the listed channels that no row has held. Only count() is for any thread. */
class channel_watch
{
public:
    using pairs = std::vector<std::pair<double, double>>;

    void list(const pairs &channels)
    {
        d_left = {channels.begin(), channels.end()};
        d_first.reset();
        d_told = 0;
    }

    /** A radio that hops may yet reach them, so this waits until it stays or has come round. */
    void see(gr::logger &logger, const gpufft_row &row, size_t bins)
    {
        if (d_left.empty())
            return;
        if (!d_first || !is_same_band(row, d_last))
            forget_those_in(row, bins);
        if (!d_first) {
            d_first = row;
            d_due = clock::now() + std::chrono::seconds(2);
        }
        d_last = row;
        if (is_same_band(row, *d_first) && clock::now() > d_due)
            tell(logger);
    }

    void tell(gr::logger &logger)
    {
        if (!d_first || d_left.empty() || d_told)
            return;
        d_told = d_left.size();
        logger.warn("{:d} channel(s) are not measured, since no tuning so far has held them whole, "
                    "such as {:.12g} Hz. The rows are centred on {:.12g} Hz",
                    d_left.size(), d_left.begin()->first, d_last.center_freq_hz);
    }

    size_t count() const { return d_told; }

private:
    using clock = std::chrono::steady_clock;

    static bool is_same_band(const gpufft_row &a, const gpufft_row &b)
    {
        return a.first_bin_hz == b.first_bin_hz && a.bin_hz == b.bin_hz;
    }

    void forget_those_in(const gpufft_row &row, size_t bins)
    {
        for (auto each = d_left.begin(); each != d_left.end();) {
            const gpufft_channel channel{each->first, each->second};
            const bool held = gpufft_channel_is_within(&channel, &row, bins);
            each = held ? d_left.erase(each) : std::next(each);
        }
        if (d_told)
            d_told = d_left.size();
    }

    std::set<std::pair<double, double>> d_left;
    std::optional<gpufft_row> d_first;
    gpufft_row d_last{};
    clock::time_point d_due;
    std::atomic<size_t> d_told = 0;
};

} // namespace gr::gpufft

#endif
