/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_BACKGROUND_H
#define GPUFFT_DETECTOR_BACKGROUND_H

/* The background is what each bin holds between bursts: noise, and any steady signal. */

#include "detector/noise.h"

#define BACKGROUND_MAX_ROWS 256
/** The background is found as long as a bin is quiet in one row of this many. */
#define QUIET_SHARE 8

typedef struct {
    const float *power;
    const float *loudness; /**< Of each row. */
    size_t count, bins;
} past_rows;

/** The mean of a row's cells in octaves, which narrow signals hardly move. */
float gpufft_loudness(const float *power, size_t bins);

/** Writes each bin's mean cell between bursts, and returns the number of rows that it rests on. */
size_t gpufft_find_background(float *background, const past_rows *past, const noise_model *model);

/** The value that `rank` others lie under. None may be negative. */
float gpufft_ranked(const float *values, size_t count, size_t rank);

#endif
