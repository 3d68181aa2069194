/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_LEVELS_H
#define GPUFFT_INTERNAL_LEVELS_H

/* What is done with spectra on the host. NaN is a level that was not observed. */

#include <gpufft/detector.h>

/** Bin k reaches from low_hz + k * bin_hz up to, but not including, the start of the next. */
typedef struct {
    double low_hz, bin_hz;
    size_t bins;
} gpufft_axis;

typedef struct {
    size_t first, end;
} gpufft_bins;

static inline gpufft_axis gpufft_axis_of(const gpufft_row *row, size_t bins)
{
    const gpufft_axis axis = {row->first_bin_hz - row->bin_hz / 2, row->bin_hz, bins};
    return axis;
}

static inline gpufft_range gpufft_range_of(gpufft_channel channel)
{
    const double half_hz = channel.width_hz / 2;
    const gpufft_range range = {channel.center_hz - half_hz, channel.center_hz + half_hz};
    return range;
}

/** The bins whose centres lie in a band, or else the one that is nearest to its middle. */
GPUFFT_API gpufft_bins gpufft_bins_in(gpufft_axis axis, gpufft_range range);

/**
 * Each cell keeps the highest of itself and the bins whose centres it holds, or the lowest. One
 * that holds no centre takes the bin that holds its own, if any.
 */
GPUFFT_API void gpufft_regrid(float *cells, gpufft_axis onto, const float *levels, gpufft_axis from,
                              bool lowest);

/** Each cell keeps the higher of itself and its level, or the lower. */
void gpufft_keep(float *cells, const float *levels, size_t count, bool lowest);

/**
 * Each cell takes in its level as that trace does. The mean and the occupancy go by `weights`,
 * which start at 0 and grow by `weight`. A mean is linear, even of levels that are in `db`.
 */
GPUFFT_API void gpufft_merge_levels(gpufft_trace trace, float *cells, float *weights,
                                    const float *levels, size_t count, float weight, bool db);

/** Makes levels linear and finite. The floor, and NaN, become exactly 0. */
GPUFFT_API void gpufft_to_power(float *power, const float *levels, size_t count, gpufft_unit unit);

/**
 * The bin of the first peak after the one at `from` - 1, or `bins`. On each side, a peak's power is
 * over `prominence` times that of a dip before any higher bin. An end of the row counts as a dip.
 * Of equals with no dip between them, it is the first.
 */
GPUFFT_API size_t gpufft_next_peak(const double *power, size_t bins, double prominence,
                                   size_t from);

/** Sorts peaks, strongest and then lowest first. Keeps `most` that are `apart_hz` from the rest. */
GPUFFT_API size_t gpufft_strongest_peaks(gpufft_peak *peaks, size_t count, double apart_hz,
                                         size_t most);

/** The sum of the bins in a band. One on an edge counts by its share. */
GPUFFT_API double gpufft_band_sum(const double *power, gpufft_axis axis, gpufft_range range);

/** The part of a band that holds `share` of its sum, and leaves equal sums on both sides. */
GPUFFT_API gpufft_range gpufft_occupied(const double *power, gpufft_axis axis, gpufft_range range,
                                        double share);

/** Whether a channel can be measured on an axis. */
GPUFFT_API bool gpufft_axis_holds(gpufft_axis axis, gpufft_channel channel);

/** A channel's power and occupancy over an interval, of which `weight` was observed. */
typedef struct {
    double start, center_hz, width_hz, weight, power, occupancy;
} gpufft_channel_mean;

/** Sorts by start and channel, and makes one of those that share them. Returns the new count. */
GPUFFT_API size_t gpufft_join_channel_means(gpufft_channel_mean *means, size_t count, bool db);

#endif
