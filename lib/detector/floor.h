/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_FLOOR_H
#define GPUFFT_DETECTOR_FLOOR_H

/*
 * The noise floor, from a few rows that stand for the recent past. Time takes the bursts out of
 * each bin, which leaves the background; frequency then takes the steady signals out of that.
 */

#include "detector/background.h"
#include "detector/runs.h"

#include <gpufft/detector.h>

/** More rows than a break or a spoiled frame cuts short: the monitor's average has changed. */
#define FLOOR_MAX_MISFITS 4

#define USUAL_FLOOR_TIME_S 10
#define USUAL_FLOOR_WIDTH 0.75

typedef struct {
    const gpufft_detector_config *config;
    size_t bins;
    gpufft_row axis; /**< The row that it was made for. */

    float *history; /**< A ring of `depth` rows of linear power. */
    gpufft_row *rows;
    float *loudness;
    size_t depth;
    size_t count;
    size_t oldest;
    double age_s;         /**< Since the floor was forgotten. */
    double next_kept_s;   /**< The age at which to keep another row. */
    uint64_t next_sample; /**< Where the row after the last one would start. */
    double dither;
    size_t fresh_rows;  /**< Kept since the last estimate. */
    size_t rows_passed; /**< Seen since the last estimate. */
    size_t misfits;     /**< Rows in a row that average more, or less, than the history's. */
    float *scratch;

    bool known;
    uint64_t frames; /**< In each row of the history, roughly. */
    noise_model model;
    size_t quiet_rows; /**< Those of the history that the estimate rests on. */
    float *background; /**< The mean cell between bursts. */
    float *noise;      /**< Mean power. */
    double error;      /**< Relative, of `noise`. */
} noise_floor;

/** For rows like `row`. `config` must outlast it. A `brief` one keeps few rows. */
gpufft_status gpufft_floor_create(noise_floor **floor, const gpufft_detector_config *config,
                                  const gpufft_row *row, bool brief);
void gpufft_floor_destroy(noise_floor *floor);

/** The memory that it holds, in floats. */
size_t gpufft_floor_cells(const noise_floor *floor);

/** Until the floor is known, holds every row, in order. True when it has enough of them. */
bool gpufft_floor_hold(noise_floor *floor, const float *power, const gpufft_row *row);

/**
 * Estimates the floor from the rows held, and then hands each of them to `replay`.
 * If they were silence and its edges, the floor is not known afterwards.
 */
void gpufft_floor_settle(noise_floor *floor,
                         void (*replay)(void *context, const float *power, const gpufft_row *row),
                         void *context);

/** Whether a row averages about as much as those of a known floor. */
bool gpufft_floor_fits(const noise_floor *floor, const gpufft_row *row);

/** Once the floor is known, takes note of a row. True if it wants that row's cells. */
bool gpufft_floor_wants(noise_floor *floor, const gpufft_row *row);

/** Takes a row that it wanted, but for the bins of `bursts`. True if the estimate has changed. */
bool gpufft_floor_follow(noise_floor *floor, const float *power, const gpufft_row *row,
                         const band *bursts, size_t burst_count);

/** The start of the earliest row that it holds. */
uint64_t gpufft_floor_first_sample(const noise_floor *floor);

/** The level that a band's highest cell is under, in this share of the history's rows. */
float gpufft_floor_peak(const noise_floor *floor, band bins, float share);

/** The row of the history in which a band's highest cell is lowest. */
const float *gpufft_floor_weakest_row(const noise_floor *floor, band bins);

/** Takes a signal that has ended out of the background, and its cells over `hold` out of the past.
 */
void gpufft_floor_erase(noise_floor *floor, band bins, const float *hold);

#endif
