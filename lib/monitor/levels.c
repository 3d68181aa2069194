/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "internal/levels.h"

#include "base/arithmetic.h"
#include "base/vectorized.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>

/* A place that is meant to lie on an edge may be rounded to this many bins beside it. */
#define SLACK_BINS 1e-6

/* Bin k reaches from the place k to k + 1. */
static double place_on(gpufft_axis axis, double hz)
{
    return (hz - axis.low_hz) / axis.bin_hz;
}

static double between(double least, double value, double most)
{
    const double raised = value > least ? value : least;
    return raised < most ? raised : most;
}

static size_t bin_at(double place, size_t most)
{
    return (size_t)(int64_t)between(0, place, (double)most);
}

static size_t centres_below(double place, size_t bins)
{
    return bin_at(place + (0.5 - SLACK_BINS), bins);
}

gpufft_bins gpufft_bins_in(gpufft_axis axis, gpufft_range range)
{
    const double from = place_on(axis, range.lower_hz), to = place_on(axis, range.upper_hz);
    const gpufft_bins held = {centres_below(from, axis.bins), centres_below(to, axis.bins)};
    const size_t nearest = bin_at((from + to) / 2, axis.bins - 1);
    return held.first < held.end ? held : (gpufft_bins){nearest, nearest + 1};
}

static float kept(float cell, float level, bool lowest)
{
    const float known = isnan(cell) ? level : cell;
    return lowest ? lower(level, known) : higher(level, known);
}

VECTORIZED static void keep(float *restrict cells, const float *restrict levels, size_t count,
                            bool lowest)
{
    for (size_t k = 0; k < count; k++)
        cells[k] = kept(cells[k], levels[k], lowest);
}

void gpufft_keep(float *cells, const float *levels, size_t count, bool lowest)
{
    keep(cells, levels, count, lowest);
}

void gpufft_regrid(float *cells, gpufft_axis onto, const float *levels, gpufft_axis from,
                   bool lowest)
{
    const double origin = place_on(from, onto.low_hz), step = onto.bin_hz / from.bin_hz;
    const size_t stop = bin_at(ceil(((double)from.bins - origin) / step), onto.bins);
    size_t cell = bin_at(-origin / step, onto.bins);
    size_t first = centres_below(origin + (double)cell * step, from.bins);
    for (; cell < stop; cell++) {
        const double edge = origin + (double)(cell + 1) * step, middle = edge - step / 2;
        const size_t end = centres_below(edge, from.bins);
        if (step == 1 && first < end) {
            keep(cells + cell, levels + first, min_size(stop - cell, from.bins - first), lowest);
            return;
        }
        float level = NAN;
        if (first == end && middle >= 0 && middle < (double)from.bins)
            level = levels[(int64_t)middle];
        while (first < end && isnan(level))
            level = levels[first++];
        for (; first < end; first++)
            level = lowest ? lower(levels[first], level) : higher(levels[first], level);
        cells[cell] = kept(cells[cell], level, lowest);
    }
}

VECTORIZED static void blend(float *restrict cells, float *restrict weights, const float *levels,
                             const float *power, size_t count, float weight)
{
    for (size_t k = 0; k < count; k++) {
        const float share = weight / (weights[k] + weight);
        const float mean = (weights[k] > 0 ? cells[k] * (1 - share) : 0) + power[k] * share;
        cells[k] = isnan(levels[k]) ? cells[k] : mean;
        weights[k] += isnan(levels[k]) ? 0 : weight;
    }
}

void gpufft_merge_levels(gpufft_trace trace, float *cells, float *weights, const float *levels,
                         size_t count, float weight, bool db)
{
    if (trace == GPUFFT_TRACE_MAX || trace == GPUFFT_TRACE_MIN) {
        keep(cells, levels, count, trace == GPUFFT_TRACE_MIN);
        return;
    }
    enum { PIECE = 1024 };
    float power[PIECE];
    for (size_t at = 0; at < count && weight > 0; at += PIECE) {
        const size_t piece = min_size(count - at, PIECE);
        if (db)
            gpufft_to_power(power, levels + at, piece, GPUFFT_UNIT_DBFS);
        blend(cells + at, weights + at, levels + at, db ? power : levels + at, piece, weight);
    }
}

size_t gpufft_next_peak(const double *power, size_t bins, double prominence, size_t from)
{
    size_t k = from;
    for (double dip = from ? power[from - 1] : 0; k < bins && power[k] <= dip * prominence; k++)
        dip = power[k] < dip ? power[k] : dip;
    size_t top = k;
    for (; k < bins && power[k] * prominence >= power[top]; k++)
        top = power[k] > power[top] ? k : top;
    return top;
}

static int order_of(double a, double b)
{
    return (a > b) - (a < b);
}

static int strongest_first(const void *first, const void *second)
{
    const gpufft_peak *a = first, *b = second;
    return a->level != b->level ? order_of(b->level, a->level) : order_of(a->freq_hz, b->freq_hz);
}

size_t gpufft_strongest_peaks(gpufft_peak *peaks, size_t count, double apart_hz, size_t most)
{
    if (count == 0)
        return 0;
    qsort(peaks, count, sizeof *peaks, strongest_first);
    size_t taken = 0;
    for (size_t i = 0; i < count && taken < most; i++) {
        size_t other = apart_hz > 0 ? 0 : taken;
        while (other < taken && fabs(peaks[i].freq_hz - peaks[other].freq_hz) > apart_hz)
            other++;
        if (other == taken)
            peaks[taken++] = peaks[i];
    }
    return taken;
}

/* Adds up a band's bins from its lower edge, until the sum is `enough`. Gives where that is. */
static double add_until(const double *power, gpufft_axis axis, gpufft_range range, double enough,
                        double *sum)
{
    const double to = between(0, place_on(axis, range.upper_hz), (double)axis.bins);
    const double from = between(0, place_on(axis, range.lower_hz), to);
    double so_far = 0;
    for (int64_t k = (int64_t)from; (double)k < to; k++) {
        const double place = between(from, (double)k, to);
        const double part = power[k] * (between(from, (double)(k + 1), to) - place);
        if (so_far + part > enough)
            return axis.low_hz + (place + (enough - so_far) / power[k]) * axis.bin_hz;
        so_far += part;
    }
    *sum = so_far;
    return axis.low_hz + to * axis.bin_hz;
}

double gpufft_band_sum(const double *power, gpufft_axis axis, gpufft_range range)
{
    double sum = 0;
    add_until(power, axis, range, INFINITY, &sum);
    return sum;
}

gpufft_range gpufft_occupied(const double *power, gpufft_axis axis, gpufft_range range,
                             double share)
{
    double sum = gpufft_band_sum(power, axis, range);
    const double below = (1 - share) / 2 * sum, through = (1 + share) / 2 * sum;
    return (gpufft_range){add_until(power, axis, range, below, &sum),
                          add_until(power, axis, range, through, &sum)};
}

bool gpufft_axis_holds(gpufft_axis axis, gpufft_channel channel)
{
    const gpufft_range range = gpufft_range_of(channel);
    const double from = place_on(axis, range.lower_hz), bins = (double)axis.bins;
    /* Rows end half a bin short of half the sample rate, where a channel may end. */
    return from > -SLACK_BINS && from < bins && place_on(axis, range.upper_hz) <= bins + 1;
}

static int by_start_and_channel(const void *first, const void *second)
{
    const gpufft_channel_mean *a = first, *b = second;
    if (a->start != b->start)
        return order_of(a->start, b->start);
    return a->center_hz != b->center_hz ? order_of(a->center_hz, b->center_hz)
                                        : order_of(a->width_hz, b->width_hz);
}

size_t gpufft_join_channel_means(gpufft_channel_mean *means, size_t count, bool db)
{
    if (count == 0)
        return 0;
    qsort(means, count, sizeof *means, by_start_and_channel);
    size_t joined = 0;
    for (const gpufft_channel_mean *each = means; each < means + count;) {
        gpufft_channel_mean all = {each->start, each->center_hz, each->width_hz, 0, 0, 0};
        for (; each < means + count && by_start_and_channel(each, &all) == 0; each++) {
            const double power =
                db ? pow(10, fmin(each->power, -GPUFFT_FLOOR_DB) / 10) : each->power;
            all.weight += each->weight;
            all.power += each->weight * power;
            all.occupancy += each->weight * each->occupancy;
        }
        all.power =
            gpufft_to_level(all.power / all.weight, db ? GPUFFT_UNIT_DBFS : GPUFFT_UNIT_POWER);
        all.occupancy /= all.weight;
        means[joined++] = all;
    }
    return joined;
}
