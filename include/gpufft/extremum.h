/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_EXTREMUM_H
#define GPUFFT_EXTREMUM_H

#include <gpufft/elementwise.h>

/**
 * Finds the highest float in a vector, or in the vectors of several streams in step. Of equal ones,
 * the first in its vector wins, and then the first input's. NaN wins only as the first of all.
 */
typedef struct gpufft_extremum gpufft_extremum;

typedef struct {
    size_t vector_length; /**< Floats in an item, at most GPUFFT_MAX_FFT_SIZE. 0 means 1. */
    size_t inputs;        /**< At most GPUFFT_MAX_INPUTS. 0 means 1. */
    bool lowest;          /**< Finds that instead. */
    /** Gives two outputs of 16 bits in place of the float: its place in the vector, and its input.
     */
    bool locates;
} gpufft_extremum_config;

/** Makes the object. On failure `*extremum` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_extremum_create(gpufft_extremum **extremum, gpufft_device *device,
                                                const gpufft_extremum_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_extremum_destroy(gpufft_extremum *extremum);

/**
 * Takes `items` from each input, and writes as many to `output` and, if it locates and that is not
 * NULL, to `second`. Memory is as stream.h describes.
 */
GPUFFT_API gpufft_status gpufft_extremum_process(gpufft_extremum *extremum,
                                                 const void *const *inputs, void *output,
                                                 void *second, size_t items);

#endif
