/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_REDUCER_H
#define GPUFFT_MONITOR_REDUCER_H

/* From a stream to rows of levels. The monitor around it knows of units, time and breaks. */

#include <gpufft/monitor.h>

#include "dsp/framer.h"
#include "dsp/sums.h"

typedef struct {
    gpufft_framer framer;
    gpufft_trace traces[GPUFFT_MAX_TRACES];
    size_t trace_count;
    size_t row_bins; /* After display reduction. */
    bool db;
    uint64_t average;
    uint64_t open_frames;

    double *scale;    /* Device: from the transform's power to the unit, for each bin. */
    float *threshold; /* Device: in the transform's power. NULL without occupancy. */
    gpufft_histogram_params histogram;
    uint64_t *counts; /* Device: the histogram. NULL without one. */

    size_t chunk_rows, chunk_segments;
    gpufft_sums sums;
    uint64_t *good; /* Pinned: unspoiled frames in each row of a call. NULL if none can spoil. */
} gpufft_reducer;

/** The most rows in one call. */
#define GPUFFT_REDUCER_ROWS 16384

/** The owner has set the framer's shape, and the fields down to `average`. */
gpufft_status gpufft_reducer_open(gpufft_reducer *reducer, gpufft_device *device,
                                  bool with_histogram, size_t threads);

/** Accepts one that was never opened. */
void gpufft_reducer_close(gpufft_reducer *reducer);

/** Stops at the end of the last row that fits. `traces` are in the reducer's order. */
gpufft_status gpufft_reducer_process(gpufft_reducer *reducer, const void *samples,
                                     size_t sample_count, float *const *traces, size_t capacity,
                                     gpufft_progress *done);

/** Ends the open row, which holds a frame, and writes it. */
gpufft_status gpufft_reducer_end_row(gpufft_reducer *reducer, float *const *traces);

/** Copies one row of each trace, and waits. Either end may be in a ring that has a mirror. */
gpufft_status gpufft_reducer_copy_row(gpufft_reducer *reducer, float *const *to,
                                      float *const *from);

#endif
