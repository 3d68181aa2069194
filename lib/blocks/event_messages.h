/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_EVENT_MESSAGES_H
#define GPUFFT_BLOCKS_EVENT_MESSAGES_H

/* The messages of the detector and the extractor, both ways. Reading any other throws. */

#include "blocks/values.h"

#include <gpufft/extractor.h>

namespace gr::gpufft
{

/** Only sample_start and sample_count are needed. Other numbers that are missing are NaN. */
gpufft_span to_span(const dictionary &message);
gpufft_event to_event(const pmt::pmt_t &message);
pmt::pmt_t describe_event(const gpufft_event &event);

/** The unit of an event's level, or "". It may be one of the sender's own. */
std::string unit_of(const pmt::pmt_t &message);

/** These have a vector for each field. */
pmt::pmt_t describe_peaks(const gpufft_report &report);
pmt::pmt_t describe_readings(const gpufft_report &report);
std::vector<gpufft_channel_reading> to_readings(const dictionary &message);

/** The first half of a burst's PDU. `event` is what the message says. */
pmt::pmt_t describe_burst(dictionary message, const gpufft_event &event, const gpufft_burst &burst);
gpufft_burst to_burst(const pmt::pmt_t &pdu);

} // namespace gr::gpufft

#endif
