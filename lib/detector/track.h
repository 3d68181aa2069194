/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_TRACK_H
#define GPUFFT_DETECTOR_TRACK_H

/* One signal, followed from row to row. */

#include "detector/energy.h"

/** The rows that make a track steady. */
#define STEADY_ROWS 3
/** Octaves of power from a track's peak down to CORE_DEPTH. */
#define EDGE_STEPS 9

/** What a track has gathered for its event. */
typedef struct {
    uint64_t sample_start;
    uint64_t sample_end;
    float peak; /**< 0 until it has gathered a cell. */
    float noise;
    float start; /**< The threshold at the peak. */
    int32_t peak_bin;
    /** edges[i] spans its cells down to the i-th octave under the peak's. Keeping them all lets the
     *  last one stay right when a higher peak arrives. */
    band edges[EDGE_STEPS];
} outline;

/** A signal that came on or went off. */
typedef struct {
    float level;
    int32_t bin;
} switching;

/** What keying.h knows of a track. */
typedef struct {
    uint64_t train;      /**< Names the pulses that follow each other. */
    uint64_t risen_row;  /**< The first row of its latest pulse. */
    uint64_t empty_rows; /**< Since then. */
    uint64_t short_pauses, varied_pulses;
    band pulse_rows, pause_rows; /**< The fewest and the most so far, once there are any. */
    bool has_pulses;
    float top, dip; /**< Its highest power in that pulse, and its lowest in the pause after. */
    bool followed;  /**< Another pulse has come after it. */
    bool keyed;
} keying;

typedef struct {
    outline outline;
    energy energy; /**< Owned. */
    keying keying;
    switching rise, fall; /**< The strongest that it came with, and went with. */
    /** Its rows in which nothing was far stronger, and those where it did not or did look caused.
     */
    uint64_t alone_rows, clean_rows, shadowed_rows;
    uint64_t carrier_rows; /**< Those in which it looked like a steady carrier. */
    float left_level;      /**< Of the strongest signal that went off just before it came. */
    uint64_t surround_rows;
    float surround;      /**< Summed over those. */
    float last_peak;     /**< In the row before, or 0. */
    uint32_t calm_rows;  /**< In turn, with much the same peak. */
    uint64_t firm_until; /**< Until this row, chance cannot hide it. */
    uint64_t first_row;
    uint64_t seen_row;    /**< The last row that showed it. */
    uint64_t live_row;    /**< The last row that showed it, or could not have. */
    uint64_t covered_row; /**< The last row in which another signal lay over it, or 0. */
    uint64_t live_until;  /**< The sample at which the row after live_row starts. */
    band cover;           /**< The stretch that it was then in. */
    band core;            /**< Of late, like the next three. */
    band extent;
    float level;
    float stretch_width;
    band next_core; /**< Of the runs that it has taken in this row, like the next three. */
    band next_extent;
    float next_level;
    float next_total;
    int32_t next_held;
    run next_run;        /**< The strongest of them. */
    float group;         /**< As in cells. */
    int32_t merged_into; /**< Its own index while it stands for itself. */
    bool steady;         /**< It has lasted long enough for a change to be another signal. */
    bool fading;         /**< So near the threshold that noise may hide it for a row or two. */
    bool continued;      /**< An earlier piece has been reported. */
    bool announced;      /**< Its onset has been reported. */
    bool in_background;
    bool settled; /**< It has ended, and is no part of another. */
    bool dropped;
} track;

static inline band outline_edges(const outline *shape)
{
    return shape->edges[EDGE_STEPS - 1];
}

/** The outline of the cells in `within`, over these samples. */
outline gpufft_outline_of(const cells *row, band within, uint64_t sample_start,
                          uint64_t sample_end);

/** Either may be empty. */
void gpufft_outline_add(outline *shape, const outline *more);

/** Empties its event, for the next piece. */
void gpufft_track_restart(track *signal, size_t *spare_cells);

/** Adds what `from` has gathered to `into`, and drops it. */
void gpufft_track_merge(track *into, track *from, size_t *spare_cells);

/** Makes a signal of the background one that can go on as a burst. */
void gpufft_track_leave_background(track *signal, uint64_t row_samples);

/** Notes one of its runs in this row. */
void gpufft_track_take(track *signal, const run *next);

/** Ends a row in which it took runs: the `next_` fields become its own. */
void gpufft_track_update(track *signal, const cells *row, uint64_t row_number);

/** The most that switching a signal on or off can put `distance` bins from its core. */
float gpufft_splatter(const track *signal, int32_t distance);

/** Whether `stretch` is far wider than those that `signal` has been in. */
bool gpufft_is_wider(const track *signal, const cells *row, band stretch);

/**
 * If another signal lies over the steady `signal` in `stretch`, says so, and takes `signal` out of
 * the row so that the other can be measured. `shown` then holds what still stood out of it, if any.
 */
bool gpufft_uncover(const track *signal, const cells *row, band stretch, outline *shown);

#endif
