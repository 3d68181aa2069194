/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_VITA49_H
#define GPUFFT_IO_VITA49_H

/* Reads one VITA 49 packet. Senders differ, so it follows the flags and not DIFI's fixed layout. */

#include "io/datagram.h"

#include <gpufft/stream.h>

#define GPUFFT_VITA49_LEAST_BITS 4
#define GPUFFT_VITA49_MOST_BITS 16
#define GPUFFT_VITA49_COUNTS 16
#define GPUFFT_VITA49_MOST_HZ 0x1p43

typedef enum {
    GPUFFT_VITA49_DATA,
    GPUFFT_VITA49_CONTEXT,
    GPUFFT_VITA49_OTHER /**< Versions, commands and extensions. */
} gpufft_vita49_kind;

/** What context packets say. A field is 0 where they do not. */
typedef struct {
    size_t bits;
    const char *refusal; /**< Stands in for the bits, if the samples cannot be read. */
    double sample_rate_hz, center_freq_hz;
} gpufft_vita49_context;

typedef struct {
    gpufft_vita49_kind kind;
    uint32_t stream_id; /**< 0 if it has none. */
    unsigned count;
    unsigned seconds_kind, fraction_kind; /**< The header's TSI and TSF. */
    uint64_t seconds, fraction;
    const uint8_t *payload;
    size_t payload_bits;
    gpufft_vita49_context context;
} gpufft_vita49_packet;

/** Returns NULL, or why the packet is malformed. */
const char *gpufft_vita49_parse(const gpufft_datagram *datagram, gpufft_vita49_packet *packet);

/** Puts what `news` says in the place of what `known` does. */
void gpufft_vita49_update(gpufft_vita49_context *known, const gpufft_vita49_context *news);

/** False if it has no stamp finer than a second, or one that counts samples at an unknown rate. */
bool gpufft_vita49_stamp(const gpufft_vita49_packet *packet, double rate_hz, gpufft_time *stamp);

/** Scales `count` of a payload's samples, from number `first` on, to cf32, cs16 or cs8. */
void gpufft_vita49_unpack(const uint8_t *payload, size_t bits, size_t first, size_t count,
                          gpufft_format format, void *samples);

#endif
