/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_DATAGRAM_QUEUE_H
#define GPUFFT_IO_DATAGRAM_QUEUE_H

/*
 * A thread that does nothing but empty a socket, so that a pause of the reader loses nothing. The
 * system's own buffer is too small for that, unless an administrator has raised its limit.
 */

#include "io/udp_socket.h"

typedef struct gpufft_datagram_queue gpufft_datagram_queue;

/** The socket must outlive it, and only its thread receives from it. */
gpufft_status gpufft_datagram_queue_create(gpufft_datagram_queue **queue, gpufft_udp_socket *udp);

void gpufft_datagram_queue_destroy(gpufft_datagram_queue *queue);

/** Fails if the socket has, or in a forked child. */
gpufft_status gpufft_datagram_queue_status(const gpufft_datagram_queue *queue);

/** The oldest datagram, if there is one. Its bytes stay until the next call of this. */
bool gpufft_datagram_queue_peek(gpufft_datagram_queue *queue, gpufft_datagram *datagram);

/** After a peek that was true. */
void gpufft_datagram_queue_pop(gpufft_datagram_queue *queue);

/** Shows each datagram once, ahead of its turn. */
bool gpufft_datagram_queue_scout(gpufft_datagram_queue *queue, gpufft_datagram *datagram);

/** Sleeps while it is empty, but for at most 50 ms. */
void gpufft_datagram_queue_wait(gpufft_datagram_queue *queue);

/** Whether it is more than half full. */
bool gpufft_datagram_queue_is_crowded(gpufft_datagram_queue *queue);

/** How often its thread has had to wait for room. */
uint64_t gpufft_datagram_queue_stalls(const gpufft_datagram_queue *queue);

#endif
