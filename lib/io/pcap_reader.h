/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_PCAP_READER_H
#define GPUFFT_IO_PCAP_READER_H

/*
 * The UDP datagrams of a capture, or the packets of a file that holds nothing but VITA 49. libpcap
 * is loaded at run time, so that nothing else needs it.
 */

#include "io/link_frames.h"

#include <stdio.h>

typedef struct {
    struct pcap *handle;
    const char *damage; /**< What ended the file early, or NULL. It goes with the handle. */
    gpufft_link_frames frames;
    FILE *bare; /**< In the place of the handle. */
    uint8_t packet[4 * (size_t)UINT16_MAX];
} gpufft_pcap_reader;

/** Reads from the file's start. Even after a failure, the caller destroys the reader. */
gpufft_status gpufft_pcap_reader_create(gpufft_pcap_reader **reader, int descriptor);

void gpufft_pcap_reader_destroy(gpufft_pcap_reader *reader);

/** False at the end. The datagram is valid until the next call. */
bool gpufft_pcap_reader_next(gpufft_pcap_reader *reader, gpufft_destination *to,
                             gpufft_datagram *datagram);

#endif
