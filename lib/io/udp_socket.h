/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_UDP_SOCKET_H
#define GPUFFT_IO_UDP_SOCKET_H

#include "io/datagram.h"

#include <gpufft/packets.h>

typedef struct {
    int descriptor;
    uint16_t port;
    size_t asked_bytes, granted_bytes; /**< Of its receive buffer. */
    uint32_t dropped;                  /**< So far. */
} gpufft_udp_socket;

/** Even after a failure, the caller closes a descriptor that is not negative. */
gpufft_status gpufft_udp_socket_open(gpufft_udp_socket *udp,
                                     const gpufft_packet_receiver_config *config);

/**
 * Takes what has come, into GPUFFT_MAX_DATAGRAM_BYTES at `to`, and returns 0 or an errno. The
 * system may have joined several datagrams, of which all but the last have `*segment_bytes`.
 */
int gpufft_udp_socket_receive(gpufft_udp_socket *udp, uint8_t *to, gpufft_datagram *joined,
                              size_t *segment_bytes);

#endif
