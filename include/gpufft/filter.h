/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FILTER_H
#define GPUFFT_FILTER_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

#define GPUFFT_MAX_TAPS ((size_t)1 << 24)
#define GPUFFT_MAX_DECIMATION ((size_t)1 << 24)

/**
 * Fast convolution by overlap-save, from a zero state. Its output is
 *
 *     convolve(x, taps)[::decimation]
 */
typedef struct gpufft_filter gpufft_filter;

/** Input, output and taps, each complex (c) or real (f), in single precision. */
typedef enum { GPUFFT_FILTER_CCC = 0, GPUFFT_FILTER_CCF, GPUFFT_FILTER_FFF } gpufft_filter_kind;

typedef struct {
    gpufft_filter_kind kind;
    const float *taps; /**< Copied. Complex taps are pairs of floats. */
    size_t tap_count;
    size_t decimation; /**< 0 means 1. */
    size_t threads;    /**< CPU threads to spread the frames over. 0 means 1. */
} gpufft_filter_config;

/** Makes the object. On failure `*filter` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_filter_create(gpufft_filter **filter, gpufft_device *device,
                                              const gpufft_filter_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_filter_destroy(gpufft_filter *filter);

/** New samples in one frame. Calls of a multiple of this waste no work. */
GPUFFT_API size_t gpufft_filter_hop(gpufft_filter *filter);

/** Filters the next samples. Every output whose newest sample has come is written. */
GPUFFT_API gpufft_status gpufft_filter_process(gpufft_filter *filter, const void *samples,
                                               size_t sample_count, void *output, size_t capacity,
                                               gpufft_progress *done);

/**
 * Applies from the next call, with no gap in the output. Longer taps see zeros beyond the past
 * that the old ones kept. After a failure to make room for them, the old taps stay.
 */
GPUFFT_API gpufft_status gpufft_filter_set_taps(gpufft_filter *filter, const float *taps,
                                                size_t tap_count);

/** Changes the number of CPU threads that the frames are spread over. */
GPUFFT_API gpufft_status gpufft_filter_set_threads(gpufft_filter *filter, size_t threads);

/** Returns to the zero state, for a new stream. */
GPUFFT_API gpufft_status gpufft_filter_reset(gpufft_filter *filter);

#endif
