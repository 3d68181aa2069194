/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_ROW_INPUT_H
#define GPUFFT_MONITOR_ROW_INPUT_H

/* What every consumer of a monitor's rows does first. */

#include "internal/levels.h"

/** GPUFFT_FLOOR_DB as linear power. */
#define LEAST_POWER 1e-30F

static inline float higher(float a, float b)
{
    return a > b ? a : b;
}

static inline float lower(float a, float b)
{
    return a < b ? a : b;
}

/** Refuses a row length that no monitor gives. */
gpufft_status gpufft_require_bins(size_t bins);

/** Refuses a range of frequencies that is empty, or that no monitor reaches. */
gpufft_status gpufft_require_range(double low_hz, double high_hz);

/** Refuses a row that no monitor gives. */
gpufft_status gpufft_require_row(const float *levels, const gpufft_row *row);

/** Whether a level means the same, at the same frequency, in both rows. */
bool gpufft_same_axis(const gpufft_row *a, const gpufft_row *b);

/** Linear power in `unit`. */
double gpufft_to_level(double power, gpufft_unit unit);

/** The power in a band whose cells of linear power add up to `sum`: dBFS, or linear. */
double gpufft_band_power(double sum, const gpufft_row *row);

/** Times rows that have no time, which no monitor gives. Starts zeroed. */
typedef struct {
    gpufft_time time;
    uint64_t sample;
    double sample_rate_hz;
} row_clock;

/** The row's own time, or else the host's at the stream's first row, run on by samples. */
gpufft_time gpufft_row_time(row_clock *clock, const gpufft_row *row);

#endif
