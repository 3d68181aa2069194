/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_PACKET_FACTS_H
#define GPUFFT_IO_PACKET_FACTS_H

/* Settles how one stream is read: from what the user says, what the sender says, and its packets.
 */

#include "io/vita49.h"

#include <gpufft/packets.h>

/** Zeroed for a new stream, and then given what gpufft_packet_facts_learn() makes of no news. */
typedef struct {
    gpufft_vita49_context holds; /**< Its encoding has no bits while nobody has given any. */
    double sent_rate_hz;         /**< The sender's rate, or else the user's. */

    gpufft_vita49_context said; /**< By the sender. */
    double first_center_hz;
    gpufft_vita49_look look;
    uint64_t idle_looks;
    /* The bits that the stamps of two pairs in a row show, and what measures them. */
    size_t measured_bits, last_bits, last_payload_bits;
    gpufft_time last_stamp;
} gpufft_packet_facts;

gpufft_status gpufft_packet_config_check(const gpufft_packet_config *config);

void gpufft_packet_facts_learn(gpufft_packet_facts *facts, const gpufft_packet_config *config,
                               const gpufft_vita49_context *news);

/** Whether the sender has said how its samples are sent. */
bool gpufft_packet_facts_are_told(const gpufft_packet_facts *facts);

/** How long a stream's first samples may wait for what is not known of them. */
double gpufft_packet_facts_patience_s(const gpufft_packet_facts *facts,
                                      const gpufft_packet_config *config,
                                      const gpufft_vita49_packet *packet, bool needs_rate);

/** Learns what it can from a stream's first samples, in their order. */
void gpufft_packet_facts_measure(gpufft_packet_facts *facts, const gpufft_vita49_packet *packet);

/** How to read these samples. Where `holds` has no bits, it is a guess. */
gpufft_vita49_encoding gpufft_packet_facts_encoding(gpufft_packet_facts *facts,
                                                    const gpufft_packet_config *config,
                                                    const gpufft_vita49_packet *packet);

#endif
