/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/track.h"

#include "monitor/row_input.h"

#include <math.h>

#define CALM 1.4F
enum { CALM_ROWS = 4, FIRM_CELLS = 24 };

outline gpufft_outline_of(const cells *row, band within, uint64_t sample_start, uint64_t sample_end)
{
    outline shape = {.sample_start = sample_start, .sample_end = sample_end};
    shape.peak_bin = gpufft_peak_bin(row->power, within);
    shape.peak = row->power[shape.peak_bin];
    shape.noise = row->noise[shape.peak_bin];
    shape.start = row->start[shape.peak_bin];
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

void gpufft_track_restart(track *signal, size_t *spare_cells)
{
    gpufft_energy_clear(&signal->energy, spare_cells);
    signal->outline.peak = 0;
    signal->continued = true;
}

void gpufft_track_merge(track *into, track *from, size_t *spare_cells)
{
    gpufft_outline_add(&into->outline, &from->outline);
    gpufft_energy_take(&into->energy, spare_cells, &from->energy);
    if (from->first_row < into->first_row) {
        into->first_row = from->first_row;
        into->rise = from->rise;
    }
    into->alone_rows += from->alone_rows;
    into->carrier_rows += from->carrier_rows;
    into->clean_rows += from->clean_rows;
    into->shadowed_rows += from->shadowed_rows;
    into->continued |= from->continued;
    into->announced |= from->announced;
    into->keying.keyed |= from->keying.keyed;
    from->dropped = true;
}

void gpufft_track_leave_background(track *signal, uint64_t row_samples)
{
    const outline *shape = &signal->outline;
    gpufft_energy_stretch(&signal->energy,
                          (double)(shape->sample_end - shape->sample_start) / (double)row_samples);
    signal->stretch_width = (float)band_width(signal->extent);
    signal->last_peak = signal->level;
    signal->alone_rows += STEADY_ROWS;
    signal->group = higher(signal->group, 1);
    signal->steady = signal->fading = true;
    signal->in_background = false;
}

void gpufft_track_take(track *signal, const run *next)
{
    const bool first = signal->next_level == 0;
    signal->next_core = first ? next->core : band_join(signal->next_core, next->core);
    signal->next_extent = first ? next->extent : band_join(signal->next_extent, next->extent);
    signal->next_total += next->total;
    signal->next_held += next->held;
    if (next->peak > signal->next_level) {
        signal->next_level = next->peak;
        signal->next_run = *next;
    }
}

/* Moves `from` out to `to` at once, but inwards only part of the way. */
static band shrink_towards(band from, band to)
{
    const band both = band_join(from, to);
    return (band){both.lo + (to.lo - both.lo + 3) / 4, both.hi - (both.hi - to.hi + 3) / 4};
}

/* It takes many cells, or a level that holds, to be sure that a row without it is a pause. */
static bool may_fade(track *signal, const cells *row, uint64_t row_number)
{
    const float peak = signal->next_level, hold = row->hold[signal->next_run.peak_bin];
    const bool calm = peak < CALM * signal->last_peak && signal->last_peak < CALM * peak;
    signal->calm_rows = calm ? signal->calm_rows + 1 : 0;
    const bool wide = signal->next_held >= FIRM_CELLS ||
                      (3 * signal->next_held >= FIRM_CELLS && 2 * signal->next_held >= row->bins);
    if (wide || (signal->calm_rows >= CALM_ROWS && peak > CLEARLY * hold))
        signal->firm_until = row_number + 2;
    return row_number > signal->firm_until && higher(peak, signal->level) * row->fade < hold;
}

void gpufft_track_update(track *signal, const cells *row, uint64_t row_number)
{
    const run *main = &signal->next_run;
    const bool shadowed = main->skirt || main->sidelobe;
    signal->alone_rows += main->alone && main->starts && !shadowed;
    signal->shadowed_rows += shadowed;
    signal->carrier_rows += main->on_carrier && main->starts && !shadowed;
    signal->clean_rows += !shadowed && main->starts;
    signal->surround += main->surround;
    signal->surround_rows += main->surround > 0;
    signal->fading = may_fade(signal, row, row_number);
    signal->core =
        signal->fading ? shrink_towards(signal->core, signal->next_core) : signal->next_core;
    signal->level = higher(signal->next_level, 0.7F * signal->level);
    const float width =
        higher((float)band_width(signal->next_extent), (float)band_width(main->stretch));
    if (signal->steady) {
        /* It widens slowly, or one odd row would let it take every later burst for its own. */
        const band room = band_widen(signal->extent, band_width(signal->extent) / 8 + 1);
        signal->extent = band_join(band_meet(signal->next_extent, room), signal->core);
        signal->stretch_width +=
            (lower(width, 2 * signal->stretch_width) - signal->stretch_width) / 4;
    } else {
        signal->extent = band_join(signal->next_extent, signal->core);
        signal->stretch_width = width;
    }
    signal->steady = signal->steady || row_number - signal->first_row + 1 >= STEADY_ROWS;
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
