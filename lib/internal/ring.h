/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_RING_H
#define GPUFFT_INTERNAL_RING_H

#include <gpufft/ring.h>

/**
 * As gpufft_ring_mirror(), with a mirror of one in `parts` of the ring's size. The caller sees to
 * it that no more than that is ever unread.
 */
GPUFFT_API gpufft_status gpufft_ring_mirror_part(gpufft_ring *ring, size_t parts,
                                                 bool host_readers);

/** Whether gpufft_ring_share_upload() has given it a mirror on this holder's device. */
GPUFFT_API bool gpufft_ring_shares_upload(const gpufft_ring *ring);

typedef struct {
    uint64_t first;     /**< Since the stream began. The others count from there. */
    size_t least, most; /**< That a call would take. */
    size_t written;
} gpufft_wanted_bytes;

/**
 * For a ring that shares its upload: sleeps until at least the least has arrived, and has the next
 * call's bytes go up meanwhile. A call on what has arrived reads a mirror as any in a chain does.
 */
GPUFFT_API gpufft_status gpufft_ring_await_upload(gpufft_ring *ring,
                                                  const gpufft_wanted_bytes *wanted,
                                                  size_t *arrived_bytes);

#endif
