/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_VITA49_SAMPLES_H
#define GPUFFT_IO_VITA49_SAMPLES_H

/* The payload of a VITA 49 packet. */

#include <gpufft/stream.h>

#include <stdint.h>

#define GPUFFT_VITA49_LEAST_BITS 4
#define GPUFFT_VITA49_MOST_BITS 16
/* The one depth beyond that range. */
#define GPUFFT_VITA49_WIDE_BITS 32

static inline bool gpufft_vita49_has_depth(size_t bits)
{
    return (bits >= GPUFFT_VITA49_LEAST_BITS && bits <= GPUFFT_VITA49_MOST_BITS) ||
           bits == GPUFFT_VITA49_WIDE_BITS;
}

/** How each of I and Q is sent. */
typedef struct {
    uint8_t bits;            /**< 0 if they are not known. */
    bool floats;             /**< Otherwise signed integers, which fill their range. */
    bool little_endian;      /**< Only for 16 and 32 bits. */
    uint8_t full_scale_bits; /**< Floats have their full scale at 2 to this power. */
} gpufft_vita49_encoding;

typedef enum {
    GPUFFT_VITA49_SILENT,
    GPUFFT_VITA49_UNCLEAR,
    GPUFFT_VITA49_BIG_FLOATS,
    GPUFFT_VITA49_LITTLE_FLOATS
} gpufft_vita49_look;

/** What a payload that nothing describes seems to hold. */
gpufft_vita49_look gpufft_vita49_look_at(const uint8_t *payload, size_t bytes);

/** Scales `count` of a payload's samples, from number `first` on, to cf32, cs16 or cs8. */
void gpufft_vita49_unpack(const uint8_t *payload, const gpufft_vita49_encoding *encoding,
                          size_t first, size_t count, gpufft_format format, void *samples);

#endif
