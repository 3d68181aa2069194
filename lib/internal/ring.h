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

#endif
