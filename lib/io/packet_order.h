/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_PACKET_ORDER_H
#define GPUFFT_IO_PACKET_ORDER_H

/* Judges where each packet of one stream belongs, and keeps the stream's clock. */

#include <gpufft/row.h>

#define GPUFFT_REMEMBERED_GAPS 64

/** What a packet says of its place. */
typedef struct {
    size_t samples;
    uint64_t number;
    bool number_wraps; /**< It is VITA 49's count of 4 bits. */
    bool stamped;
    bool keeps_time; /**< Its stamp, if it has one, is to be the stream's time. */
    gpufft_time stamp, arrival;
    double rate_hz; /**< 0 if it is not known. */
    uint16_t sender_port;
} gpufft_place;

typedef enum {
    GPUFFT_PACKET_FOLLOWS,
    GPUFFT_PACKET_DRIFTS, /**< It follows, and the clock has been moved towards its stamp. */
    GPUFFT_PACKET_BREAKS,
    GPUFFT_PACKET_LATE,
    GPUFFT_PACKET_REPEATED
} gpufft_verdict;

/** Zeroed for a new stream. Positions count the samples that were sent, lost ones too. */
typedef struct {
    gpufft_place last; /**< Of the last packet that was taken. It has no samples before that. */
    uint64_t position, lost_samples; /**< Where that packet starts, and the gap before it. */
    uint64_t lost_packets;
    gpufft_time clock;
    uint64_t clock_position;
    struct {
        uint64_t start, end;
    } gaps[GPUFFT_REMEMBERED_GAPS];
    size_t gap_count;
} gpufft_packet_order;

/** A packet that is late or repeated changes nothing. */
gpufft_verdict gpufft_packet_order_judge(gpufft_packet_order *order, const gpufft_place *place);

/** Of a sample in the last packet that was taken. */
gpufft_time gpufft_packet_order_time(const gpufft_packet_order *order, size_t sample);

#endif
