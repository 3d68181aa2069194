/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_REPORTER_H
#define GPUFFT_DETECTOR_REPORTER_H

/* Peaks, channels and the floor, over the rows between two reports. */

#include "detector/steady.h"
#include "internal/levels.h"

typedef struct {
    size_t bins;
    gpufft_channel *channels;
    size_t channel_count;
    bool *repeated; /**< Whether an earlier channel is the same. */
    size_t max_peaks;

    gpufft_row first; /**< The first row, if `frames` is not 0. */
    uint64_t sample_end;
    double frames;
    double *sum;               /**< Of power, weighed by frames. The screen adds to it. */
    gpufft_bins *channel_bins; /**< None, for one that is not measured. */
    double *busy_frames;
    double quiet_frames; /**< Of rows with no burst, which `busy_frames` has yet to count. */
    uint8_t *steady;     /**< Whether a steady signal holds each bin, */
    uint64_t changes;    /**< as they were after this many changes. */
    int32_t *over_below; /**< For each bin, the cells below it that are over the threshold. */

    float *floor;
    gpufft_peak *peaks;
    gpufft_channel_reading *readings;
} reporter;

gpufft_status gpufft_reporter_init(reporter *self, const gpufft_detector_config *config);
void gpufft_reporter_free(reporter *self);

bool gpufft_reporter_is_for(const reporter *self, const gpufft_detector_config *config);

/** Adds a row's frames, for a caller that adds to `sum` and `busy_frames` itself. */
void gpufft_reporter_count(reporter *self, const gpufft_row *row);

/** `levels` is NULL if the row has no known tile. */
void gpufft_reporter_add(reporter *self, const cells *levels, const steadies *present,
                         const gpufft_row *row);

/**
 * Fills in all of `report` but its span, and starts afresh.
 * A peak is `threshold` times the noise or more, and `prominence` times the valleys beside it.
 */
void gpufft_reporter_close(reporter *self, const cells *levels, double threshold, double prominence,
                           gpufft_report *report);

#endif
