/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_IO_READ_AHEAD_H
#define GPUFFT_IO_READ_AHEAD_H

/* Threads that fill the free part of a ring from a stream of bytes, a piece at a time. */

#include <gpufft/reader.h>

/** The longest that a read waits. */
enum { GPUFFT_READ_WAIT_MS = 50 };

typedef struct gpufft_read_ahead gpufft_read_ahead;

/** Returns how many bytes it wrote. If those are too few, it sets *cause. */
typedef size_t gpufft_fill(const void *context, char *to, uint64_t position, size_t bytes,
                           int *cause);

/** No thread starts until there is work for it. `threads` is as in gpufft_reader_config. */
gpufft_status gpufft_read_ahead_create(gpufft_read_ahead **ahead, gpufft_fill *fill,
                                       const void *context, size_t item_bytes, size_t threads);

/** Accepts NULL. */
void gpufft_read_ahead_destroy(gpufft_read_ahead *ahead);

void gpufft_read_ahead_rest(gpufft_read_ahead *ahead);

/**
 * As gpufft_reader_read(), where `most` is from 1 to what the room has before the ring's end.
 * False if the first item cannot be had, for the fill's *cause.
 */
bool gpufft_read_ahead_take(gpufft_read_ahead *ahead, uint64_t first, size_t most,
                            const gpufft_room *room, size_t *items, int *cause);

#endif
