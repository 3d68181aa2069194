/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_SUMS_H
#define GPUFFT_DSP_SUMS_H

/*
 * Sums of frames that become rows, for the monitor, the integrator and the periodogram. A chunk's
 * segments are summed in any order, and then joined in order to the row that is open.
 */

#include "runtime/launch.h"

typedef struct {
    /* The owner sets what holds for every chunk: segment_frames, and the fields from `bins` on. */
    gpufft_join_params shape;
    double *open[2]; /* Chunks read one and write the other, in turn. */
    size_t current;
} gpufft_sums;

/** Not needed if no row spans two chunks. Close them after a failure too. */
gpufft_status gpufft_sums_open(gpufft_sums *sums, gpufft_device *device);

/** Accepts sums that were never opened. */
void gpufft_sums_close(gpufft_sums *sums, gpufft_device *device);

/** The params for `frames` that begin `open_frames` into a row of `average`. */
gpufft_join_params gpufft_sums_cut(const gpufft_sums *sums, size_t frames, uint64_t open_frames,
                                   uint64_t average);

/** Writes the chunk's rows. It fills in params.rows, and the buffers `before` and `after`. */
gpufft_status gpufft_sums_join(gpufft_sums *sums, const gpufft_chunk *chunk,
                               gpufft_join_params params, gpufft_join_buffers buffers);

#endif
