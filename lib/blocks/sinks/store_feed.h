/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_STORE_FEED_H
#define GPUFFT_BLOCKS_SINKS_STORE_FEED_H

/*
 * The part of Python's store_sink that works for every row and message. It is exported for the
 * bindings alone, and this header is not installed.
 */

#include <gnuradio/gpufft/block.h>

#include <functional>

namespace gr::gpufft::internal
{

/** What has come since the last batch. Times count from 1970, and levels are in dBFS. */
struct store_batch {
    struct spectrum {
        double time, end_time, observed_s, first_bin_hz, bin_hz, rbw_hz;
    };
    struct event {
        double time, duration_s;
        int64_t sample_start, sample_count;
        double freq_lower_hz, freq_upper_hz, peak_freq_hz, level, snr_db, occupied_bandwidth_hz;
        double power;
        int64_t unfinished;
    };
    struct reading {
        double time, observed_s, center_hz, width_hz, power, occupancy;
    };
    struct recording {
        double time, freq_lower_hz;
        std::string path;
    };

    std::vector<spectrum> spectra;
    std::vector<float> levels; /**< The mean, the max and the occupancy of each spectrum. */
    std::vector<event> events;
    std::vector<reading> readings;
    std::vector<recording> recordings;
    bool stopped = false; /**< No other batch is due. */
};

class GR_GPUFFT_API store_feed : virtual public block
{
public:
    using sptr = std::shared_ptr<store_feed>;

    /**
     * Stores what its argument gives. Several threads may call it at once. They hold no lock of the
     * block's, since one that sends a message may hold Python's.
     */
    using writer = std::function<void(const std::function<store_batch()> &take)>;

    static sptr make(int bins, double step_s, writer write);
};

} // namespace gr::gpufft::internal

#endif
