/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_MEDIAN_H
#define GPUFFT_DSP_MEDIAN_H

/*
 * Medians over the frames of values[series][frame][column]. The values wait on the device, or on
 * the host if the device has no room for them.
 */

#include "runtime/job.h"

typedef struct {
    /* Set by the owner, who holds the device and the workers. */
    gpufft_device *device;
    gpufft_workers *workers;
    size_t lanes, columns, value_bytes;

    gpufft_pipeline *pipeline;
    char *values;
    size_t room_bytes, series, frames;
    bool on_device;
} gpufft_medians;

/** Close them after a failure too. */
gpufft_status gpufft_medians_open(gpufft_medians *medians);

/** Accepts medians that were never opened. */
void gpufft_medians_close(gpufft_medians *medians);

/** Makes room in `values`, which the owner then fills as the output of a job. */
gpufft_status gpufft_medians_begin(gpufft_medians *medians, size_t series, size_t frames);

/** Writes [series][column] in any memory, times `scale`. One NaN makes its median NaN. */
gpufft_status gpufft_medians_find(gpufft_medians *medians, double scale, void *output);

/** Gives the room back, unless it is small. */
void gpufft_medians_end(gpufft_medians *medians);

#endif
