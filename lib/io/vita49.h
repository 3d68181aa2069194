/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_VITA49_H
#define GPUFFT_IO_VITA49_H

/* Reads one VITA 49 packet. Senders differ, so it follows the flags and not DIFI's fixed layout. */

#include "io/datagram.h"
#include "io/vita49_samples.h"

#define GPUFFT_VITA49_COUNTS 16
#define GPUFFT_VITA49_MOST_HZ 0x1p43

typedef enum {
    GPUFFT_VITA49_DATA,
    GPUFFT_VITA49_CONTEXT,
    GPUFFT_VITA49_OTHER /**< Versions, commands and extensions. */
} gpufft_vita49_kind;

/** What context packets say. A field is 0 where they do not. */
typedef struct {
    gpufft_vita49_encoding encoding;
    const char *refusal; /**< Stands in for the encoding, if the samples cannot be read. */
    double sample_rate_hz, center_freq_hz, bandwidth_hz;
} gpufft_vita49_context;

typedef struct {
    gpufft_vita49_kind kind;
    uint32_t stream_id; /**< 0 if it has none. */
    bool is_difi;       /**< Its class says so. */
    unsigned count;
    unsigned seconds_kind, fraction_kind; /**< The header's TSI and TSF. */
    uint64_t seconds, fraction;
    const uint8_t *payload;
    size_t payload_bits;
    gpufft_vita49_context context; /**< For samples, what their class says. */
} gpufft_vita49_packet;

/** Returns NULL, or why the packet is malformed. */
const char *gpufft_vita49_parse(const gpufft_datagram *datagram, gpufft_vita49_packet *packet);

/** Puts what `news` says in the place of what `known` does. */
void gpufft_vita49_update(gpufft_vita49_context *known, const gpufft_vita49_context *news);

/** False if it has no stamp finer than a second, or one that counts samples at an unknown rate. */
bool gpufft_vita49_stamp(const gpufft_vita49_packet *packet, double rate_hz, gpufft_time *stamp);

#endif
