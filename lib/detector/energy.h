/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_ENERGY_H
#define GPUFFT_DETECTOR_ENERGY_H

/* A signal's spectrum, summed over its rows. It gives the total power and the occupied width. */

#include "detector/runs.h"

/** All zeros is an empty one. */
typedef struct {
    double *cells; /**< Of `bins`, or NULL. */
    band bins;
    double rows; /**< What the sums are divided by, but at least 1. */
} energy;

/**
 * Adds what a row has over its base, or over the noise. All energies share `spare` cells of memory.
 * Once those are taken, what falls outside an energy's bins is added to the nearest of them.
 */
void gpufft_energy_add(energy *self, size_t *spare, band bins, const cells *row);

/** Moves all of `from` into `self`, but for its rows. */
void gpufft_energy_take(energy *self, size_t *spare, energy *from);

/** Makes it the sum of so many of its mean rows. */
void gpufft_energy_stretch(energy *self, double rows);

void gpufft_energy_clear(energy *self, size_t *spare);

/** The sum over its bins, for a mean row. */
double gpufft_energy_power(const energy *self);

/** The bins that hold the middle `share` of its power, and at least one. */
double gpufft_energy_width(const energy *self, double share);

/** The bin, with its fraction, in the middle of those. `otherwise` if it holds nothing. */
double gpufft_energy_middle(const energy *self, double share, int32_t otherwise);

#endif
