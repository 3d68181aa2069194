/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DETECTOR_RUNS_H
#define GPUFFT_DETECTOR_RUNS_H

/* The signals in one row. A stretch is cells over the threshold; a run is one signal in it. */

#include "kernels/screen.h"

/** A level stands out of another, or has changed, if they are 6 dB apart. */
#define CLEARLY 4.0F
/** Levels this far apart, 20 dB, are not the same signal. */
#define DISTINCT 100.0F
/** A signal's core, and an event's edges, reach this far under its peak: 26 dB. */
#define CORE_DEPTH 400.0F

/** The threshold of a bin in which nothing is sought. */
#define EXCLUDED FLT_MAX

/** Bins from lo through hi. */
typedef struct {
    int32_t lo;
    int32_t hi;
} band;

static inline int32_t band_width(band a)
{
    return a.hi - a.lo + 1;
}

static inline band band_widen(band a, int32_t bins)
{
    return (band){a.lo - bins, a.hi + bins};
}

static inline band band_join(band a, band b)
{
    return (band){a.lo < b.lo ? a.lo : b.lo, a.hi > b.hi ? a.hi : b.hi};
}

/** The bins in both, with hi under lo if there are none. */
static inline band band_meet(band a, band b)
{
    return (band){a.lo > b.lo ? a.lo : b.lo, a.hi < b.hi ? a.hi : b.hi};
}

static inline bool band_holds(band outer, band inner)
{
    return outer.lo <= inner.lo && inner.hi <= outer.hi;
}

/** From the nearest bin of one to that of the other, and 0 if they overlap. */
static inline int32_t band_distance(band a, band b)
{
    const band both = band_meet(a, b);
    return both.lo > both.hi ? both.lo - both.hi : 0;
}

/** One row, and what its cells are judged by. Levels are linear power. */
typedef struct {
    float *power;
    float *start; /**< A cell over this starts an event. */
    float *hold;  /**< A cell over this keeps one going. */
    const float *noise;
    const float *base;     /**< The noise with the steady signals, or NULL if those are sought. */
    const uint32_t *known; /**< A flag for each tile that may have a cell over `hold`, or NULL. */
    int32_t bins;
    int32_t gap;    /**< Cells with up to this many bins between them touch. */
    float group;    /**< The transform's bins in one cell: more than 1 after display reduction. */
    float fade;     /**< A noise-like signal seldom falls under this share of its level. */
    float mean;     /**< A cell of noise, over `noise`. */
    float contrast; /**< A cell that is this many times the mean around it is no chance. */
} cells;

static inline bool cells_know(const cells *row, int32_t bin)
{
    const uint32_t tile = (uint32_t)bin / GPUFFT_TILE;
    return !row->known || row->known[tile / 32] >> tile % 32 & 1U;
}

typedef struct {
    band extent;
    band core;
    band stretch;
    int32_t peak_bin;
    float peak;
    float total;
    float surround;  /**< The cells beside it over those of noise, or 0 if they are not known. */
    int32_t held;    /**< Its cells over the lower threshold. */
    bool starts;     /**< Whether it has a cell over the upper threshold. */
    bool skirt;      /**< Whether a far stronger signal may have put it there. */
    bool sidelobe;   /**< Whether it looks like a stronger signal's. */
    bool alone;      /**< Whether nothing in the row is far stronger. */
    bool on_carrier; /**< Whether it looks like a steady carrier, only stronger. */
    int32_t owner;   /**< The tracker's. */
} run;

/** Writes the stretches in ascending order, at most bins / 2 + 1, and returns their number. */
size_t gpufft_find_stretches(const cells *row, band *stretches);

/** Parts stretches at their deep valleys. The runs ascend, and are at most bins / 2 + 1. */
size_t gpufft_find_runs(const cells *row, const band *stretches, size_t count, run *runs);

/** The bin of the highest cell in a band that is not empty. */
int32_t gpufft_peak_bin(const float *power, band within);

/** Narrows a band to its outermost cells of at least `level`. It must have one. */
band gpufft_trim(const float *power, band within, float level);

#endif
