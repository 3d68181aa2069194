/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_WINDOW_H
#define GPUFFT_DSP_WINDOW_H

#include <gpufft/stream.h>

#include <stdint.h>

#define GPUFFT_WINDOW_LAGS 64

/** What a power spectrum needs to know of its window. */
typedef struct {
    double sum, sum_of_squares;
    /* The correlation of noise power between frames, for each run of `lag_frames` distances. */
    double correlation[GPUFFT_WINDOW_LAGS];
    size_t lag_frames;
} gpufft_window_shape;

/** sin(pi x) / (pi x) */
double gpufft_sinc(double x);

gpufft_status gpufft_window_check(const gpufft_window *window, size_t size, size_t folds);

/** Points *taps at folds * size new floats, for the caller to free. No window counts as ones. */
gpufft_status gpufft_window_taps(const gpufft_window *window, size_t size, size_t folds,
                                 float **taps);

gpufft_window_shape gpufft_window_measure(const float *taps, size_t size, size_t hop);

/** Welch's equivalent number of independent frames. */
double gpufft_independent_frames(const gpufft_window_shape *shape, uint64_t frames);

#endif
