/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_EVENT_MESSAGES_H
#define GPUFFT_BLOCKS_EVENT_MESSAGES_H

/* How events and bursts are read from messages. A message that is neither throws. */

#include <gpufft/extractor.h>
#include <pmt/pmt.h>

#include <string>

namespace gr::gpufft
{

/** Only sample_start and sample_count are needed. Other numbers that are missing are NaN. */
gpufft_span to_span(const pmt::pmt_t &message);
gpufft_event to_event(const pmt::pmt_t &message);

/** The unit of an event's level, or "". */
std::string unit_of(const pmt::pmt_t &message);

/** The first half of a burst's PDU. `event` is what the message says. */
pmt::pmt_t describe_burst(pmt::pmt_t message, const gpufft_event &event, const gpufft_burst &burst);

gpufft_burst to_burst(const pmt::pmt_t &pdu);

} // namespace gr::gpufft

#endif
