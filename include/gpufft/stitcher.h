/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_STITCHER_H
#define GPUFFT_STITCHER_H

#include <gpufft/row.h>

#define GPUFFT_MAX_SWEEP_TUNINGS 65536
/** A sweep's tunings times the bins of each. */
#define GPUFFT_MAX_SWEEP_BINS ((size_t)1 << 26)
#define GPUFFT_USUAL_USABLE 0.75

/**
 * Joins a monitor's rows into one row for each sweep. It runs on the host, and serves one thread at
 * a time.
 *
 * A sweep ends when a tuning comes again. Each frequency is taken from the nearest tuning that has
 * it neither at its centre nor outside its usable band.
 *
 * Its rows count samples by the clock, with those that the radio let pass between tunings. So
 * sample_step / sample_rate_hz is the sweep's time. `frames` is the fewest of any tuning.
 */
typedef struct gpufft_stitcher gpufft_stitcher;

typedef struct {
    size_t bins;   /**< Values in a monitor's row. */
    double low_hz; /**< The outer edges of the output's bins. */
    double high_hz;
    /** The share of the sample rate, around each centre, that is used. 0 means 0.75. */
    double usable;
    /** Each is the highest of the monitor's bins within it (lowest, for min). 0 means `bins`. */
    size_t output_bins;
    gpufft_trace trace; /**< What the rows are, and so how those of one tuning merge. */
} gpufft_stitcher_config;

/** A stitcher's axis and counters. */
typedef struct {
    size_t bins; /**< Values in a row that it gives. */
    double first_bin_hz;
    double bin_hz;
    uint64_t sweeps;         /**< Given as rows. */
    uint64_t dropped_sweeps; /**< Left out for having fewer tunings than the one before. */
    size_t unseen_bins;      /**< In the last row, which no tuning reached. They hold no power. */
} gpufft_stitcher_info;

/** Makes the object. On failure `*stitcher` is NULL and gpufft_last_error() says why. */
GPUFFT_API gpufft_status gpufft_stitcher_create(gpufft_stitcher **stitcher,
                                                const gpufft_stitcher_config *config);

/** Frees the object. Accepts NULL. */
GPUFFT_API void gpufft_stitcher_destroy(gpufft_stitcher *stitcher);

/** Its axis and counters. */
GPUFFT_API gpufft_stitcher_info gpufft_stitcher_read_info(const gpufft_stitcher *stitcher);

/**
 * Takes one row of complex samples' levels. If that begins another sweep, it writes the last one to
 * `sweep_levels` and `sweep_row`, and `*produced` is 1.
 */
GPUFFT_API gpufft_status gpufft_stitcher_process(gpufft_stitcher *stitcher, const float *levels,
                                                 const gpufft_row *row, float *sweep_levels,
                                                 gpufft_row *sweep_row, size_t *produced);

/** Ends the open sweep, at the stream's end. `*produced` is 0 or 1. A new stream may follow. */
GPUFFT_API gpufft_status gpufft_stitcher_flush(gpufft_stitcher *stitcher, float *sweep_levels,
                                               gpufft_row *sweep_row, size_t *produced);

#endif
