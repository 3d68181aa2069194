/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_FINDER_MODEL_H
#define GPUFFT_FINDER_MODEL_H

/*
 * What a window would hold without its bursts. The noise is a floor, which has a shape, times a
 * gain that is common to the whole band and changes only in long steps. The gain is 1 where the
 * window is quietest.
 */

#include "finder/extent.h"
#include "finder/planes.h"

enum { FLOOR_BINS = 1024, MOST_STEPS = 320 };

/** Lowest frequency first. */
typedef struct {
    bool known;
    float bins[FLOOR_BINS];
} floor_shape;

/** The noise's mean density in each `step_samples` of a window. */
typedef struct {
    size_t count, step_samples;
    double level;
    float gain[MOST_STEPS];
    bool is_silent[MOST_STEPS]; /* It holds a stretch of exact zeros. */
} noise_levels;

/** For one plane, by column, at a gain of 1. */
typedef struct {
    float *floor;
    float *quiet; /* The mean between bursts. */
    float *base;  /* The floor, or `quiet` under a steady signal. */
    double quiet_rows;
} plane_levels;

typedef struct {
    floor_shape shape;
    noise_levels noise;
    bool is_even; /* Whether a modulated carrier has most of the power. */
    double grain; /* The converter's step, or 0. */
    bool is_clipped;
    bool steps; /* Whether the gain is anything but 1. */
    /* Where the gain steps is known only to a step, so it has two bounds. */
    float least_gain[MOST_STEPS], most_gain[MOST_STEPS];
    plane_levels planes[PLANES];
    uint32_t *clipped_before; /* Each GPUFFT_TALLY_RUN. */
    float *memory, *table;
} receiver;

/** The lowest and the highest that the gain may be within a time. */
extent gpufft_gain_within(const receiver *self, extent time);

double gpufft_mean_gain(const receiver *self, extent time);

bool gpufft_silent_within(const receiver *self, extent time);

uint32_t gpufft_clipped_within(const receiver *self, extent time);

/** How many independent cells would give the mean of a box of noise the same variance. */
static inline double freedom_of(double rows, double columns)
{
    return rows * columns / ((1.056 - 0.056 / rows) * (1.944 - 0.944 / columns));
}

/** The level that such a mean passes as seldom as a normal variable passes `sigmas`. */
static inline double level_passed(double freedom, double sigmas)
{
    const double root = 1 - 1 / (9 * freedom) + sigmas / (3 * sqrt(freedom));
    return root * root * root;
}

#endif
