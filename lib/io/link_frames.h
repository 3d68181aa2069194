/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_LINK_FRAMES_H
#define GPUFFT_IO_LINK_FRAMES_H

/* Finds the UDP datagrams in what a capture holds: Ethernet or its like, with IPv4 or IPv6. */

#include "io/datagram.h"

#define GPUFFT_OPEN_FRAGMENTS 16

/** Where a datagram was sent. It has no padding, so memcmp() compares it. */
typedef struct {
    uint8_t address[16];
    uint16_t family, port;
} gpufft_destination;

/** A datagram that was sent in fragments, which may come in any order. */
typedef struct {
    gpufft_destination to;
    uint32_t id;
    size_t bytes; /**< 0 until its last fragment has come. */
    bool is_whole;
    bool has_unit[GPUFFT_MAX_DATAGRAM_BYTES / 8]; /**< For each 8 bytes. */
    uint8_t data[GPUFFT_MAX_DATAGRAM_BYTES];
} gpufft_fragments;

/** Zeroed at the start, but for `link_type`. */
typedef struct {
    int link_type;        /**< As libpcap numbers it. */
    uint64_t cut_packets; /**< Of UDP, of which only the start was captured. */
    gpufft_fragments open[GPUFFT_OPEN_FRAGMENTS];
    size_t opened;
} gpufft_link_frames;

bool gpufft_link_type_is_known(int link_type);

/** True if the frame holds or completes a datagram, which is valid until the next call. */
bool gpufft_link_frames_take(gpufft_link_frames *frames, const uint8_t *frame, size_t bytes,
                             gpufft_destination *to, gpufft_datagram *datagram);

#endif
