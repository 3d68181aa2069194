/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_RADIO_TAGS_H
#define GPUFFT_BLOCKS_COMPUTE_RADIO_TAGS_H

#include "blocks/scheduler/upstream.h"

#include <gnuradio/logger.h>
#include <gnuradio/tags.h>
#include <gpufft/monitor.h>

#include <string>
#include <vector>

namespace gr::gpufft
{

/** Turns rx_freq, rx_rate and rx_time into a C monitor's tags, and warns of doubtful ones. */
class radio_tags
{
public:
    /** Throws if `ignored` names another tag. */
    radio_tags(const std::vector<std::string> &ignored, logger_ptr logger);

    /** For a new stream. */
    void restart();

    /** Corrects and converts a call's tags. The monitor that `told` tells of reads `offset` next.
     */
    const std::vector<gpufft_tag> &take(std::vector<tag_t> &tags, uint64_t offset,
                                        const gpufft_monitor_info &told);

    upstream above;

private:
    struct key {
        pmt::pmt_t name;
        gpufft_tag_kind kind;
        bool seen = false, refused = false;
    };

    gpufft_tag convert(const tag_t &tag, uint64_t sample, key &known,
                       const gpufft_monitor_info &told);

    logger_ptr d_logger;
    std::vector<key> d_keys;
    std::vector<gpufft_tag> d_tags;
    bool d_has_clock = false;
};

} // namespace gr::gpufft

#endif
