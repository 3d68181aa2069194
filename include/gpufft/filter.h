/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FILTER_H
#define GPUFFT_FILTER_H

#include <gpufft/device.h>
#include <gpufft/stream.h>

/** Of one phase. All phases together may have 16 times as many. */
#define GPUFFT_MAX_TAPS ((size_t)1 << 24)
/** Of the decimation over the interpolation. The decimation itself is below 2^31. */
#define GPUFFT_MAX_DECIMATION ((size_t)1 << 24)

/**
 * A FIR filter that may change the rate, from a zero state. With u as the samples x, each followed
 * by `interpolation` - 1 zeros, its output is
 *
 *     convolve(u, taps)[start::decimation]
 *
 * An index into u is a *position*, and a sample has `interpolation` of them, which are its
 * *phases*.
 */
typedef struct gpufft_filter gpufft_filter;

/** Input, output and taps, each complex (c) or real (f), in single precision. */
typedef enum {
    GPUFFT_FILTER_CCC = 0,
    GPUFFT_FILTER_CCF,
    GPUFFT_FILTER_FFF,
    GPUFFT_FILTER_FCC
} gpufft_filter_kind;

/** The taps of an output whose position lies between two phases. */
typedef enum {
    GPUFFT_FILTER_EARLIER = 0, /**< Those of the phase before it. */
    GPUFFT_FILTER_NEAREST,     /**< Those of the nearer phase, or in a tie the even one. */
    GPUFFT_FILTER_LINEAR       /**< A mix of both. The last tap is mixed with itself. */
} gpufft_filter_between;

/** How the sums are computed. The forms differ only in speed and in rounding. */
typedef enum {
    GPUFFT_FILTER_CHEAPEST = 0, /**< For each call, whichever costs this device less. */
    GPUFFT_FILTER_DIRECT,       /**< Tap by tap. */
    GPUFFT_FILTER_FFT           /**< By overlap-save, which takes no `stride`. */
} gpufft_filter_form;

typedef struct {
    gpufft_filter_kind kind;
    const float *taps; /**< Copied. Complex taps are pairs of floats. */
    size_t tap_count;
    size_t decimation;    /**< 0 means 1. */
    size_t threads;       /**< CPU threads to spread the work over. 0 means 1. */
    size_t interpolation; /**< 0 means 1. */
    /**
     * If not 0, it stands for `decimation`, and need not be whole. It is rounded to 2^-32, and
     * positions are then counted exactly.
     */
    double stride;
    gpufft_filter_between between;
    double start; /**< The first output's position. It is whole, unless there is a `stride`. */
    size_t lag;   /**< An output waits until this many samples have followed its newest. */
    /** Complex output n is turned by angle + n * angle_step, in 2^-64 turns. */
    uint64_t angle, angle_step;
    gpufft_filter_form form;
    /** Counts `start` from the first sample at which no tap reaches before the stream. */
    bool skips_run_in;
} gpufft_filter_config;

/** Makes the object. On failure `*filter` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_filter_create(gpufft_filter **filter, gpufft_device *device,
                                              const gpufft_filter_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_filter_destroy(gpufft_filter *filter);

/** New samples in one frame. Calls of a multiple of this waste little work. */
GPUFFT_API size_t gpufft_filter_hop(gpufft_filter *filter);

/**
 * Filters the next samples. Every output whose newest sample has come is written, as far as there
 * is room. A sample is consumed once all of its outputs are.
 */
GPUFFT_API gpufft_status gpufft_filter_process(gpufft_filter *filter, const void *samples,
                                               size_t sample_count, void *output, size_t capacity,
                                               gpufft_progress *done);

/**
 * Applies from the next call, with no gap in the output. Longer taps see zeros beyond the past
 * that the old ones kept. After a failure to make room for them, the old taps stay.
 */
GPUFFT_API gpufft_status gpufft_filter_set_taps(gpufft_filter *filter, const float *taps,
                                                size_t tap_count);

/**
 * As gpufft_filter_set_taps(). At the same moment it adds `turn` to the next output's angle, and
 * gives those after it a new `angle_step`.
 */
GPUFFT_API gpufft_status gpufft_filter_retune(gpufft_filter *filter, const float *taps,
                                              size_t tap_count, uint64_t turn, uint64_t angle_step);

/** For a filter that was made with a `stride`. The next output stays where it is. */
GPUFFT_API gpufft_status gpufft_filter_set_stride(gpufft_filter *filter, double stride);

/** Where the next output lies within its sample: from 0 to just under `interpolation`. */
GPUFFT_API double gpufft_filter_phase(gpufft_filter *filter);

/** For a filter that was made with a `stride`. `phase` is from 0 to `interpolation`. */
GPUFFT_API gpufft_status gpufft_filter_set_phase(gpufft_filter *filter, double phase);

/** Changes the number of CPU threads that the work is spread over. */
GPUFFT_API gpufft_status gpufft_filter_set_threads(gpufft_filter *filter, size_t threads);

/** Returns to the zero state, for a new stream, with `start` and `angle` as they were given. */
GPUFFT_API gpufft_status gpufft_filter_reset(gpufft_filter *filter);

#endif
