/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_STEADY_H
#define GPUFFT_DETECTOR_STEADY_H

/*
 * The signals that are in the background. They are measured there, so bursts that cross them add
 * nothing, and a row costs nothing unless one of them seems to have gone. A burst that lasts until
 * it is in the background is handed over from the tracker, and a signal that leaves it, back.
 */

#include "detector/thresholds.h"
#include "detector/tracker.h"

typedef struct {
    track signal;
    band reach;    /**< Within this, a run under `ceiling` is the signal's own doing. */
    float ceiling; /**< Its highest cell in a usual row. */
    bool wide;     /**< It is no plain carrier. */
    band probe;    /**< It is absent from a row if these cells are all under `low`. */
    float low;     /**< FLT_MIN if it is so weak that only a silent row can tell. */
    int32_t watched_bin;
    uint64_t patience;     /**< The absent rows that end it. */
    uint64_t absent_rows;  /**< Until now. Its outline then holds its end. */
    uint64_t covered_rows; /**< In which a stronger burst lay over it. */
    bool seen;             /**< It has been present in a row. */
    bool matched;
} steady_signal;

typedef struct {
    tracker *bursts; /**< Also gives the row, the settings and the way out for events. */
    steady_signal *signals;
    size_t count, capacity;
    uint64_t changes;  /**< Counts those in what is present. */
    bool restless;     /**< Some signal is absent, unseen or unannounced, so every row counts. */
    uint64_t left_at;  /**< Where one last left the list. A new one is not dated back past that. */
    uint64_t due_from; /**< The start of the oldest piece. */
} steadies;

gpufft_status gpufft_steadies_init(steadies *self, tracker *bursts);
void gpufft_steadies_free(steadies *self);

/**
 * Brings the list in line with the background, and sets the lower bounds. `since` is the first
 * sample after the last break.
 */
void gpufft_steadies_review(steadies *self, thresholds *limits, const noise_floor *floor,
                            uint64_t since);

/** Takes the row before it is flattened. True if a signal has ended, and left the background. */
bool gpufft_steadies_watch(steadies *self, const thresholds *limits, bool any_tiles,
                           noise_floor *floor);

/** Marks the tracker's runs that are a steady signal's own swings. */
void gpufft_steadies_claim(steadies *self, const cells *levels);

void gpufft_steadies_flush(steadies *self);

#endif
