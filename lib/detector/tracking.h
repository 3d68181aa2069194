/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_TRACKING_H
#define GPUFFT_DETECTOR_TRACKING_H

/* The tracks in hand: what tracker.c, which follows them, shares with news.c, which ends them. */

#include "detector/track.h"

#include <gpufft/detector.h>

/** The rows for which the strongest switching is remembered. */
#define SWITCH_ROWS 16
/** The rows that a track may fade for. */
#define FADE_ROWS 3
/** Among more tracks than this, comparing each with every other would stall the stream. */
#define CROWD 4096

typedef enum { NEWS_ONSET, NEWS_PIECE, NEWS_END } news;

typedef struct {
    const gpufft_detector_config *config;
    void (*tell)(void *context, const track *signal, news kind);
    void *context;

    int32_t bins;
    band *stretches;
    run *runs;
    size_t run_count;
    track *tracks;
    size_t count;
    size_t capacity;
    size_t spare_cells;  /**< For the tracks' energies. */
    uint64_t row_number; /**< From 1. */
    uint64_t trains;
    float fade; /**< As in cells. */
    gpufft_row row;
    gpufft_row whole_row; /**< The same, or the one before if an end has cut this one short. */
    uint64_t last_end;    /**< Of the row before. */
    switching rises[SWITCH_ROWS]; /**< By row number, as the next. */
    switching falls[SWITCH_ROWS];
} tracker;

static inline uint64_t row_end(const tracker *self)
{
    return self->row.sample_start + self->row.sample_count;
}

static inline double seconds_since(const tracker *self, uint64_t sample)
{
    return (double)(int64_t)(self->row.sample_start - sample) / self->row.sample_rate_hz;
}

/** Whether a piece that began at this sample has lasted for max_duration_s. */
bool gpufft_tracker_is_due(const tracker *self, uint64_t sample_start);

/** Whether a track has been gone for no longer than max_gap_s. */
bool gpufft_tracker_within_gap(const tracker *self, const track *signal);

/** Makes `from` a part of `into`. */
void gpufft_tracker_merge(tracker *self, track *into, track *from);

#endif
