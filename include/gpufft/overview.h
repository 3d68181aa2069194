/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_OVERVIEW_H
#define GPUFFT_OVERVIEW_H

/**
 * @file
 * Reductions of a monitor's rows over a stream of any length, in fixed memory. They run on the
 * host, take rows in a linear unit, and serve one thread at a time.
 */

#include <gpufft/row.h>

#define GPUFFT_MAX_WATERFALL_SIDE 8192
/** A cell in which no bin fell. */
#define GPUFFT_WATERFALL_EMPTY (-1.0F)

/** The mean, max and min of every frame at one tuning. */
typedef struct gpufft_totals gpufft_totals;

/** Makes the object. On failure `*totals` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_totals_create(gpufft_totals **totals, size_t bins);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_totals_destroy(gpufft_totals *totals);

/** Takes one row's three traces, of `bins` levels each. Its tuning must be the first row's. */
GPUFFT_API gpufft_status gpufft_totals_process(gpufft_totals *totals, const float *mean,
                                               const float *max, const float *min,
                                               const gpufft_row *row);

/** Writes everything so far as one row. Before the first row it writes nothing, and is false. */
GPUFFT_API bool gpufft_totals_read(const gpufft_totals *totals, float *mean, float *max, float *min,
                                   gpufft_row *row);

/** A picture of level by time and frequency. Each cell keeps its highest level. */
typedef struct gpufft_waterfall gpufft_waterfall;

typedef struct {
    size_t lines; /**< At most this many. */
    size_t columns;
    double freq_lower_hz; /**< The outer edges of the columns, absolute. */
    double freq_upper_hz;
    /** To begin with: it doubles whenever the stream outgrows the lines. 0 means 1. */
    uint64_t line_samples;
} gpufft_waterfall_config;

typedef struct {
    /** cells[line * columns + column], lowest frequency first. Valid until the next call. */
    const float *cells;
    size_t lines; /**< In use. The first starts at sample 0. */
    size_t columns;
    uint64_t line_samples;
} gpufft_waterfall_view;

/** Makes the object. On failure `*waterfall` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_waterfall_create(gpufft_waterfall **waterfall,
                                                 const gpufft_waterfall_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_waterfall_destroy(gpufft_waterfall *waterfall);

/** Takes one row of `bins` levels, at any tuning. Bins outside the columns are left out. */
GPUFFT_API gpufft_status gpufft_waterfall_process(gpufft_waterfall *waterfall, const float *levels,
                                                  size_t bins, const gpufft_row *row);

/** The picture so far. */
GPUFFT_API gpufft_waterfall_view gpufft_waterfall_read(const gpufft_waterfall *waterfall);

#endif
