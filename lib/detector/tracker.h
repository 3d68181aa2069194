/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_TRACKER_H
#define GPUFFT_DETECTOR_TRACKER_H

/*
 * Joins each row's runs to those before. Joining all cells that touch would not do: one carrier
 * would tie every burst that crosses it into a single event, and so would the click with which a
 * strong burst starts. So runs join by their cores and at like levels, and a signal that is there
 * both before and after a wider or stronger one stays apart from it.
 *
 * For each row: turn_to, look if it has any known tile, and step.
 */

#include "detector/tracking.h"

/** Takes the first three fields as given. */
gpufft_status gpufft_tracker_init(tracker *self);
void gpufft_tracker_free(tracker *self);

void gpufft_tracker_turn_to(tracker *self, const gpufft_row *row);

/** Finds the runs, and overwrites levels. False if there are none. */
bool gpufft_tracker_look(tracker *self, const cells *levels);

/** Adds the runs to the tracks, and finishes those that have been gone for some rows. */
void gpufft_tracker_step(tracker *self, const cells *levels);

/** Finishes every track. */
void gpufft_tracker_flush(tracker *self);

/** The first run whose core reaches `bin`, or the end of the runs. */
run *gpufft_tracker_run_from(const tracker *self, int32_t bin);

/**
 * A track that goes on within `gap` of `core`, or NULL. Unless `level` is 0, it must be within 10
 * dB of that, and have its peak there or not be far wider.
 */
track *gpufft_tracker_find(const tracker *self, band core, int32_t gap, float level);

/** Writes the bins of the tracks that are younger than this, at most bins / 2 + 1 of them. */
size_t gpufft_tracker_list_young(const tracker *self, double age_s, band *bands);

/** Gives one of its tracks away. */
track gpufft_tracker_release(tracker *self, track *signal);

/** Takes a track over, as one of the last row. False if there is no room. */
bool gpufft_tracker_adopt(tracker *self, track *signal);

#endif
