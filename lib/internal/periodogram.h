/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_PERIODOGRAM_H
#define GPUFFT_INTERNAL_PERIODOGRAM_H

#include <gpufft/periodogram.h>

#include <stddef.h>

/** An array in host memory, as NumPy describes one. Each line along its last axis is a series. */
typedef struct {
    const char *samples;
    size_t rank;
    const ptrdiff_t *shape, *stride_bytes;
    bool shorts; /**< It holds int16_t, in place of real floats. */
} gpufft_strided;

/**
 * As gpufft_periodogram_run(), but it first lays the series end to end, and fills each up to
 * `samples` with zeros. Both arrays have as many series.
 */
GPUFFT_API gpufft_status gpufft_periodogram_run_strided(gpufft_periodogram *periodogram,
                                                        const gpufft_strided *x,
                                                        const gpufft_strided *y, size_t samples,
                                                        void *output);

#endif
