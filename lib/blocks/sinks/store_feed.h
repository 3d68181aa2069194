/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_STORE_FEED_H
#define GPUFFT_BLOCKS_SINKS_STORE_FEED_H

/*
 * The part of Python's store_sink that works for every row and message. It is exported for the
 * bindings alone, and this header is not installed.
 */

#include "blocks/sinks/findings.h"

#include <functional>

namespace gr::gpufft::internal
{

/** What has come since the last batch. Times count from 1970, and levels are in dBFS. */
struct store_batch {
    struct spectrum {
        double time, end_time, observed_s, first_bin_hz, bin_hz, rbw_hz;
        double clipped_samples; /**< NaN if nobody has counted them. */
    };
    struct recording {
        double time, freq_lower_hz;
        std::string path;
    };

    std::vector<spectrum> spectra;
    std::vector<float> levels; /**< The mean, the max and the occupancy of each spectrum. */
    records events{&gpufft_event_fields}, readings{&gpufft_reading_fields};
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

    /** Its spectra and readings are of the samples from `first` up to `end`. All events pass. */
    static sptr make(int bins, double step_s, writer write, uint64_t first, uint64_t end);
};

} // namespace gr::gpufft::internal

#endif
