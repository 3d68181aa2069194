/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_DEPACKETIZER_H
#define GPUFFT_IO_DEPACKETIZER_H

/* Turns datagrams into samples, marks and counts, wherever they come from. */

#include "io/vita49.h"

#include <gpufft/packets.h>

typedef struct gpufft_depacketizer gpufft_depacketizer;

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

/** From now on, a stream's first samples wait longer for their rate. */
void gpufft_depacketizer_need_rate(gpufft_depacketizer *self);

/** As if the first output's stream had sent this. */
void gpufft_depacketizer_learn(gpufft_depacketizer *self, const gpufft_vita49_context *news);

/** Lets packets that wait for a missing one go on, if they have waited long enough by `now`. */
void gpufft_depacketizer_set_time(gpufft_depacketizer *self, gpufft_time now);

/** No more will come, so nothing waits any longer. */
void gpufft_depacketizer_end(gpufft_depacketizer *self);

size_t gpufft_depacketizer_outputs(const gpufft_depacketizer *self);

/** Whether these samples should still wait, at the time `now`, for their stream's context. */
bool gpufft_depacketizer_awaits(gpufft_depacketizer *self, const gpufft_datagram *datagram,
                                gpufft_time now);

/** Learns a stream's first context from a datagram whose turn has not come. */
void gpufft_depacketizer_preview(gpufft_depacketizer *self, const gpufft_datagram *datagram);

/** The datagram's bytes must stay until gpufft_depacketizer_write() is true. */
void gpufft_depacketizer_take(gpufft_depacketizer *self, const gpufft_datagram *datagram);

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

gpufft_packet_counts gpufft_depacketizer_counts(const gpufft_depacketizer *self);

/** Of the latest samples whose turn came. */
gpufft_vita49_context gpufft_depacketizer_context(const gpufft_depacketizer *self);

/** What the streams whose rate is known send together. */
double gpufft_depacketizer_bytes_per_s(const gpufft_depacketizer *self);

void gpufft_depacketizer_warn(gpufft_depacketizer *self, gpufft_trouble trouble, const char *format,
                              ...) __attribute__((format(printf, 3, 4)));

#endif
