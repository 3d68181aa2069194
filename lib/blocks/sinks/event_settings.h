/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_EVENT_SETTINGS_H
#define GPUFFT_BLOCKS_SINKS_EVENT_SETTINGS_H

#include "blocks/sinks/findings.h"

#include <gnuradio/gpufft/burst_detector.h>

namespace gr::gpufft
{

/** A config, with the lists that it points to. They keep their place when it is moved. */
struct event_settings {
    event_settings(const burst_detector_options &given, double piece_s);

    /** What a new detector with these settings would report for one row. */
    internal::records peaks_in(const std::vector<float> &mean, const gpufft_row &row) const;

    std::vector<gpufft_channel> channels;
    std::vector<gpufft_mask_point> points;
    std::vector<gpufft_range> exclude;
    gpufft_detector_config config{};
};

} // namespace gr::gpufft

#endif
