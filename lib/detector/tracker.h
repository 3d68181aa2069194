/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_TRACKER_H
#define GPUFFT_DETECTOR_TRACKER_H

/*
 * Joins each row's runs to those before. Joining all cells that touch would not do: one carrier
 * would tie every burst that crosses it into a single event, and so would the click with which a
 * strong burst starts. So runs join by their cores and at like levels, and a steady signal that is
 * there both before and after a wider or stronger one stays apart from it.
 */

#include "detector/track.h"

#include <gpufft/row.h>

typedef struct {
    double max_gap_s;
    double max_duration_s;
    void (*finish)(void *context, const track *signal, bool unfinished);
    void *context;

    int32_t bins;
    band *stretches;
    run *runs;
    size_t run_count;
    track *tracks;
    size_t count;
    size_t capacity;
    uint64_t row_number; /**< From 1. */
    gpufft_row row;
} tracker;

/** Takes the first four fields as given. */
gpufft_status gpufft_tracker_init(tracker *self, size_t bins);
void gpufft_tracker_free(tracker *self);

/** Takes what `background` shows for steady signals, about to appear in the row `first`. */
void gpufft_tracker_expect(tracker *self, const cells *background, const gpufft_row *first);

/** Overwrites levels. Finishes the tracks that have been gone for some rows. */
void gpufft_tracker_step(tracker *self, const cells *levels, const gpufft_row *row);

/** Finishes every track. */
void gpufft_tracker_flush(tracker *self);

#endif
