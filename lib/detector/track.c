/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/track.h"

#include "monitor/row_input.h"

#include <math.h>

outline gpufft_outline_of(const cells *row, band within, uint64_t sample_start, uint64_t sample_end)
{
    outline shape = {.sample_start = sample_start, .sample_end = sample_end};
    shape.peak_bin = gpufft_peak_bin(row->power, within);
    shape.peak = row->power[shape.peak_bin];
    shape.noise = row->noise[shape.peak_bin];
    shape.start = row->start[shape.peak_bin];
    shape.evidence = shape.peak;
    if (shape.peak == 0)
        return shape;
    float level = ldexpf(1, ilogbf(shape.peak) - (EDGE_STEPS - 1));
    for (int step = EDGE_STEPS - 1; step >= 0; step--) {
        within = shape.edges[step] = gpufft_trim(row->power, within, level);
        level *= 2;
    }
    return shape;
}

void gpufft_outline_add(outline *shape, const outline *more)
{
    outline strong = shape->peak >= more->peak ? *shape : *more;
    const outline *weak = shape->peak >= more->peak ? more : shape;
    if (weak->peak > 0) {
        strong.evidence += weak->evidence;
        const int octaves = ilogbf(strong.peak) - ilogbf(weak->peak);
        for (int step = octaves; step < EDGE_STEPS; step++)
            strong.edges[step] = band_join(strong.edges[step], weak->edges[step - octaves]);
        if (weak->sample_start < strong.sample_start)
            strong.sample_start = weak->sample_start;
        if (weak->sample_end > strong.sample_end)
            strong.sample_end = weak->sample_end;
    }
    *shape = strong;
}

/* Each bin of the core leaks as one over the distance squared. */
float gpufft_splatter(const track *signal, int32_t distance)
{
    const float width = (float)band_width(signal->core);
    const float away = higher(((float)distance - 1) * signal->group + 1, 0);
    return signal->level * width / (width + away * (away + width));
}

bool gpufft_is_wider(const track *signal, const cells *row, band stretch)
{
    return (float)band_width(stretch) > 3 * signal->stretch_width + (float)(2 * row->gap);
}

static bool outreaches(const track *signal, const cells *row, band stretch)
{
    if (!gpufft_is_wider(signal, row, stretch))
        return false;
    const band own = band_widen(signal->extent, row->gap);
    for (int32_t k = stretch.lo; k <= stretch.hi; k++) {
        const band cell = {k, k};
        if (row->power[k] > row->start[k] && band_distance(cell, own) > 0 &&
            row->power[k] >
                row->start[k] + gpufft_splatter(signal, band_distance(cell, signal->core)))
            return true;
    }
    return false;
}

bool gpufft_uncover(const track *signal, const cells *row, band stretch, outline *shown)
{
    const band core = band_meet(signal->core, stretch);
    const float level = row->power[gpufft_peak_bin(row->power, core)];
    if (level <= signal->level * DISTINCT && !outreaches(signal, row, stretch))
        return false;

    const band hole = band_meet(band_widen(signal->extent, 1), stretch);
    const float flank = lower(row->power[hole.lo], row->power[hole.hi]);
    const float own = signal->level * CLEARLY;
    if (level <= own && level > flank * CLEARLY && level * CLEARLY > signal->level)
        *shown = gpufft_outline_of(row, core, shown->sample_start, shown->sample_end);
    for (int32_t k = hole.lo; k <= hole.hi; k++)
        if (row->power[k] <= own)
            row->power[k] = lower(row->power[k], flank);
    return true;
}
