/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_AVERAGING_H
#define GPUFFT_AVERAGING_H

/**
 * @file
 * Sums and running means of a stream whose items are vectors of floats. A complex value is two.
 */

#include <gpufft/device.h>
#include <gpufft/stream.h>

/** Gives the sum of each `decimation` items. Long sums are kept in double precision. */
typedef struct gpufft_integrator gpufft_integrator;

typedef struct {
    size_t floats;     /**< In an item, at most twice GPUFFT_MAX_FFT_SIZE. 0 means 1. */
    size_t decimation; /**< 0 means 1. */
} gpufft_integrator_config;

/** Makes the object. On failure `*integrator` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_integrator_create(gpufft_integrator **integrator,
                                                  gpufft_device *device,
                                                  const gpufft_integrator_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_integrator_destroy(gpufft_integrator *integrator);

/** Both counts are of items. An unfinished sum goes on in the next call. */
GPUFFT_API gpufft_status gpufft_integrator_process(gpufft_integrator *integrator, const void *items,
                                                   size_t item_count, void *sums, size_t capacity,
                                                   gpufft_progress *done);

/** Forgets the unfinished sum, for a new stream. */
GPUFFT_API gpufft_status gpufft_integrator_reset(gpufft_integrator *integrator);

/** A single-pole filter on each float of the items: y = alpha x + (1 - alpha) y, from y = 0. */
typedef struct gpufft_smoother gpufft_smoother;

typedef struct {
    size_t floats; /**< As for the integrator. */
    double alpha;  /**< From 0 to 1. At 1 it keeps nothing of the past, not even a NaN. */
    /** Smooths the power of an item of one or two floats, and gives the root as one float. */
    bool rms;
} gpufft_smoother_config;

/** Makes the object. On failure `*smoother` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_smoother_create(gpufft_smoother **smoother, gpufft_device *device,
                                                const gpufft_smoother_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_smoother_destroy(gpufft_smoother *smoother);

/** Writes one item for each that it is given. */
GPUFFT_API gpufft_status gpufft_smoother_process(gpufft_smoother *smoother, const void *items,
                                                 void *output, size_t item_count);

/** Applies from the next call. */
GPUFFT_API gpufft_status gpufft_smoother_set_alpha(gpufft_smoother *smoother, double alpha);

/** Starts from y = 0 again. */
GPUFFT_API gpufft_status gpufft_smoother_reset(gpufft_smoother *smoother);

/** The most floats that the windows of a moving sum may hold together. */
#define GPUFFT_MAX_WINDOW_FLOATS ((size_t)1 << 29)

/**
 * Gives for each item the sum of the last `length`, as if zeros came before the stream. The sums do
 * not drift, and a NaN or a huge value reaches only the windows that hold it.
 */
typedef struct gpufft_moving_sum gpufft_moving_sum;

typedef struct {
    size_t floats; /**< As for the integrator. */
    size_t length; /**< 0 means 1. */
    /**
     * 2 or 4 make it a DC blocker. That passes the stream through so many moving means in a row,
     * and takes the result from the item in their middle, `dc_stages` / 2 * (`length` - 1) ago.
     */
    size_t dc_stages;
} gpufft_moving_sum_config;

/** Makes the object. On failure `*sum` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_moving_sum_create(gpufft_moving_sum **sum, gpufft_device *device,
                                                  const gpufft_moving_sum_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_moving_sum_destroy(gpufft_moving_sum *sum);

/** Both counts are of items. They differ only after a change of length. */
GPUFFT_API gpufft_status gpufft_moving_sum_process(gpufft_moving_sum *sum, const void *items,
                                                   size_t item_count, void *output, size_t capacity,
                                                   gpufft_progress *done);

/**
 * Sets the length, and a factor for the sums, which is 1 at first. The next window begins where it
 * would have. So a longer one takes the difference in items before it gives any, and a shorter one
 * has the difference to give at once. A DC blocker refuses this, and real items an imaginary part.
 */
GPUFFT_API gpufft_status gpufft_moving_sum_set(gpufft_moving_sum *sum, size_t length,
                                               float scale_re, float scale_im);

/** The sums that it can give with no more items. */
GPUFFT_API size_t gpufft_moving_sum_pending(gpufft_moving_sum *sum);

/** Fills its windows with zeros, for a new stream. */
GPUFFT_API gpufft_status gpufft_moving_sum_reset(gpufft_moving_sum *sum);

#endif
