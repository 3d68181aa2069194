/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_DEPACKETIZER_H
#define GPUFFT_IO_DEPACKETIZER_H

/*
 * Turns datagrams into samples, marks and counts, wherever they come from. depacketizer.c finds
 * each one's stream and payload, and packet_output.c writes the payloads in their turn.
 */

#include "io/packet_facts.h"
#include "io/packet_sorter.h"

typedef struct {
    uint32_t id;
    gpufft_packet_facts facts;
    bool waits, has_samples;
    gpufft_time waits_since;
    gpufft_packet_sorter sorter;
    gpufft_packet_mark mark; /**< The next, if `marks`. Its centre is that of the last packet. */
    bool marks;
} packet_stream;

typedef struct {
    gpufft_packet_config config;
    size_t sample_bytes;
    gpufft_packet_counts counts;
    unsigned told; /**< A bit for each gpufft_trouble. */
    uint64_t raw_number;

    /** The packet whose samples are being written. */
    struct {
        packet_stream *of;
        const uint8_t *payload;
        size_t done, samples;
        gpufft_vita49_context context;
    } held;
    bool sorts; /**< Packets may be waiting in a sorter. */

    /* The owner sets these three. */
    bool needs_rate; /**< A stream's first samples wait longer for their rate. */
    bool ends;       /**< No more will come, so nothing waits any longer. */
    /** Unless it is NULL, packets that have waited long enough for a missing one by then go on. */
    const gpufft_time *now;

    /* Until the first samples settle which stream is wanted, these hold the context of each. */
    bool settled;
    size_t stream_count;
    packet_stream streams[GPUFFT_MAX_PACKET_STREAMS];
} gpufft_depacketizer;

/** Each is told once. */
typedef enum {
    GPUFFT_TROUBLE_LOSS,
    GPUFFT_TROUBLE_MALFORMED,
    GPUFFT_TROUBLE_REFUSED,
    GPUFFT_TROUBLE_OTHER_STREAM,
    GPUFFT_TROUBLE_NO_BITS,
    GPUFFT_TROUBLE_OTHER_BITS,
    GPUFFT_TROUBLE_STAMPS,
    GPUFFT_TROUBLE_BUFFER,
    GPUFFT_TROUBLE_SLOW_READER,
    GPUFFT_TROUBLE_DAMAGE
} gpufft_trouble;

/** Even after a failure, the caller destroys it. */
gpufft_status gpufft_depacketizer_create(gpufft_depacketizer **self,
                                         const gpufft_packet_config *config);

void gpufft_depacketizer_destroy(gpufft_depacketizer *self);

gpufft_status gpufft_depacketizer_set_format(gpufft_depacketizer *self, gpufft_format format);

/** Whether these samples should still wait, at the time `now`, for their stream's context. */
bool gpufft_depacketizer_awaits(gpufft_depacketizer *self, const gpufft_datagram *datagram,
                                gpufft_time now);

/** Learns a stream's first context from a datagram whose turn has not come. */
void gpufft_depacketizer_preview(gpufft_depacketizer *self, const gpufft_datagram *datagram);

/** The datagram's bytes must stay until gpufft_depacketizer_write() is true. */
void gpufft_depacketizer_take(gpufft_depacketizer *self, const gpufft_datagram *datagram);

/** Holds a payload for writing, or lets it wait for those before it. */
void gpufft_depacketizer_sort(gpufft_depacketizer *self, packet_stream *of, gpufft_parcel *parcel,
                              bool after_drop);

/**
 * Adds the samples whose turn has come to those `written`. False if their output is full first,
 * and no datagram may then be taken. With no `room` it does not touch `outputs`.
 */
bool gpufft_depacketizer_write(gpufft_depacketizer *self, void *const *outputs, size_t room,
                               size_t *written);

/** Takes only what it says of a stream's context. */
void gpufft_depacketizer_skip(gpufft_depacketizer *self, const gpufft_datagram *datagram);

/** Drops the samples that it holds. Each stream's next packet is then taken as its first. */
void gpufft_depacketizer_begin_anew(gpufft_depacketizer *self);

/** Whether any stream has had its first packet. What is dropped before that is not missed. */
bool gpufft_depacketizer_has_begun(const gpufft_depacketizer *self);

void gpufft_depacketizer_mark_again(gpufft_depacketizer *self);

/** What the streams whose rate is known send together. */
double gpufft_depacketizer_bytes_per_s(const gpufft_depacketizer *self);

void gpufft_depacketizer_warn(gpufft_depacketizer *self, gpufft_trouble trouble, const char *format,
                              ...) __attribute__((format(printf, 3, 4)));

#endif
