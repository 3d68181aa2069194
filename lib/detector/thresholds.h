/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_THRESHOLDS_H
#define GPUFFT_DETECTOR_THRESHOLDS_H

/*
 * The levels by which cells are judged, from the floor and the user's settings. A cover is a band
 * in which a burst must pass a steady signal, or which is excluded.
 */

#include "detector/floor.h"
#include "detector/runs.h"

#include <gpufft/detector.h>

typedef struct {
    cells bursts;     /**< Of the row being judged. Its power is 0 outside its known tiles. */
    cells background; /**< In which steady signals are found. */
    noise_model model;
    /* These two and `bursts.start` follow each other in memory, as the screen takes them. */
    float *upper; /**< A tile with no cell over this holds no burst. */
    float *lower; /**< A steady signal may have gone if its cell is under this. */
    uint32_t *known;
    band *covers;
    size_t cover_count;
} thresholds;

gpufft_status gpufft_thresholds_init(thresholds *self, size_t bins);
void gpufft_thresholds_free(thresholds *self);

/** The multiple of the noise floor that the mean of `rows` cells must pass. */
double gpufft_threshold(const gpufft_detector_config *config, const noise_model *model, double rows,
                        double floor_error);

/** For rows like `row`. It leaves `lower` at 0. */
void gpufft_thresholds_set(thresholds *self, const gpufft_detector_config *config,
                           const noise_floor *floor, const gpufft_row *row);

/** Makes the flagged tiles of `power` the row being judged. False if there are none, or no `flags`.
 */
bool gpufft_thresholds_load(thresholds *self, const float *power, const uint32_t *flags);

/** Takes what the covers explain out of that row, and bridges a burst that lies across one. */
void gpufft_thresholds_flatten(thresholds *self);

#endif
