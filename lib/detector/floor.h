/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_FLOOR_H
#define GPUFFT_DETECTOR_FLOOR_H

/*
 * The noise floor, from a few rows that stand for the recent past. Time takes the bursts out of
 * each bin, which leaves the background; frequency then takes the steady signals out of that.
 */

#include "detector/noise.h"

#define FLOOR_MAX_ROWS 256

typedef struct {
    size_t bins;
    size_t width; /**< Of the widest steady signal, in bins. */
    double memory_s;
    gpufft_trace trace;

    float *history; /**< `capacity` rows of linear power, used as a ring of `depth`. */
    gpufft_row rows[FLOOR_MAX_ROWS];
    size_t capacity;
    size_t depth;
    size_t count;
    size_t oldest;
    double age_s;       /**< Since the floor was forgotten. */
    double next_kept_s; /**< The age at which to keep another row. */
    double dither;
    size_t fresh_rows;  /**< Kept since the last estimate. */
    size_t rows_passed; /**< Seen since the last estimate. */
    size_t misfits;     /**< Rows in a row that average more, or less, than the history's. */
    float *scratch;

    bool known;
    uint64_t frames; /**< In each row of the history, roughly. */
    noise_model model;
    float *background; /**< The mean cell between bursts. */
    float *noise;      /**< Mean power. */
    double error;      /**< Relative, of `noise`. */
} noise_floor;

/** Takes the first four fields as given. */
gpufft_status gpufft_floor_init(noise_floor *floor);
void gpufft_floor_free(noise_floor *floor);

void gpufft_floor_forget(noise_floor *floor);

/** Until the floor is known, holds every row, in order. True when it has enough of them. */
bool gpufft_floor_hold(noise_floor *floor, const float *power, const gpufft_row *row);

/**
 * Estimates the floor from the rows held, and then hands each of them to `replay`.
 * If they were silence and its edges, the floor is not known afterwards.
 */
void gpufft_floor_settle(noise_floor *floor,
                         void (*replay)(void *context, const float *power, const gpufft_row *row),
                         void *context);

/** Once the floor is known, takes note of a row. True if the estimate has changed. */
bool gpufft_floor_follow(noise_floor *floor, const float *power, const gpufft_row *row);

#endif
