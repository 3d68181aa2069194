/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_SURVEY_H
#define GPUFFT_DETECTOR_SURVEY_H

/* Peaks, channels and the floor, over the rows between two reports. */

#include "detector/runs.h"

#include <gpufft/detector.h>

typedef struct {
    size_t bins;
    gpufft_channel *channels;
    size_t channel_count;
    size_t max_peaks;

    gpufft_row first; /**< The first row, if `frames` is not 0. */
    uint64_t sample_end;
    double frames;
    double *sum; /**< Of power, weighed by frames. */
    band *channel_bins;
    double *busy_frames;
    int32_t *over_below; /**< For each bin, the cells below it that are over the threshold. */

    float *floor;
    gpufft_peak *peaks;
    gpufft_channel_reading *readings;
} survey;

gpufft_status gpufft_survey_init(survey *self, const gpufft_detector_config *config);
void gpufft_survey_free(survey *self);

void gpufft_survey_add(survey *self, const cells *levels, const gpufft_row *row);

/**
 * Fills in all of `report` but its span, and starts afresh.
 * A peak is `threshold` times the noise or more, and `prominence` times the valleys beside it.
 */
void gpufft_survey_close(survey *self, const float *noise, double threshold, double prominence,
                         gpufft_report *report);

#endif
