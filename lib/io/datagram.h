/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_DATAGRAM_H
#define GPUFFT_IO_DATAGRAM_H

#include <gpufft/row.h>

#define GPUFFT_MAX_DATAGRAM_BYTES ((size_t)1 << 16)

/** The contents of one UDP packet. */
typedef struct {
    const uint8_t *data;
    size_t bytes;
    gpufft_time arrival;
    uint32_t dropped; /**< Packets that the system had no room for, just before it. */
    uint16_t sender_port;
} gpufft_datagram;

/* These read the network's byte order. */

static inline uint16_t big16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t big32(const uint8_t *bytes)
{
    return (uint32_t)big16(bytes) << 16 | big16(bytes + 2);
}

static inline uint64_t big64(const uint8_t *bytes)
{
    return (uint64_t)big32(bytes) << 32 | big32(bytes + 4);
}

#endif
