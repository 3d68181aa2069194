/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_TRACK_H
#define GPUFFT_DETECTOR_TRACK_H

/* One signal, followed from row to row. */

#include "detector/runs.h"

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
    /** Its peaks summed over rows, counted negative in those where it looked like a sidelobe. */
    double evidence;
    /** edges[i] spans its cells down to the i-th octave under the peak's. Keeping them all lets the
     *  last one stay right when a higher peak arrives. */
    band edges[EDGE_STEPS];
} outline;

typedef struct {
    outline outline;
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
    int32_t next_stretch_width;
    float group;         /**< As in cells. */
    int32_t merged_into; /**< Its own index while it stands for itself. */
    bool steady;         /**< It has lasted long enough for a change to be another signal. */
    bool fading;         /**< So near the threshold that noise may hide it for a row or two. */
    bool continued;      /**< An earlier piece has been reported. */
    bool settled;        /**< It has ended, and is no part of another. */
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
