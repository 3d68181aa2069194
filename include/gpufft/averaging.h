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
    double alpha;  /**< From 0 to 1. */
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

#endif
