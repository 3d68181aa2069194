/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/tracker.h"

#include "base/error.h"
#include "detector/keying.h"
#include "detector/news.h"
#include "detector/origins.h"
#include "monitor/row_input.h"

#include <stdlib.h>

#define MAX_TRACKS ((size_t)1 << 16)
/* The cells of energy that the tracks share: so many for each bin, and some to spare. */
#define ENERGY_ROWS 16
#define ENERGY_CELLS ((size_t)1 << 21)

gpufft_status gpufft_tracker_init(tracker *self)
{
    const size_t bins = self->config->bins;
    self->bins = (int32_t)bins;
    self->capacity = 2 * bins < MAX_TRACKS ? 2 * bins : MAX_TRACKS;
    self->spare_cells = ENERGY_ROWS * bins + ENERGY_CELLS;
    CALLOC(self->stretches, bins / 2 + 1);
    CALLOC(self->runs, bins / 2 + 1);
    CALLOC(self->tracks, self->capacity);
    return GPUFFT_OK;
}

void gpufft_tracker_free(tracker *self)
{
    for (size_t i = 0; i < self->count; i++)
        gpufft_energy_clear(&self->tracks[i].energy, &self->spare_cells);
    free(self->stretches);
    free(self->runs);
    free(self->tracks);
}

/* The first of `count` ascending bands, `stride` bytes apart, that reaches `bin`. */
static size_t first_reaching(const void *bands, size_t stride, size_t count, int32_t bin)
{
    size_t first = 0;
    while (first < count) {
        const size_t middle = (first + count) / 2;
        if (((const band *)((const char *)bands + middle * stride))->hi < bin)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

run *gpufft_tracker_run_from(const tracker *self, int32_t bin)
{
    return &self->runs[first_reaching(&self->runs->core, sizeof(run), self->run_count, bin)];
}

static bool may_go_on(const tracker *self, const track *signal)
{
    const uint64_t fading_rows = signal->fading ? FADE_ROWS : 0;
    const uint64_t rows =
        1 + (signal->keying.keyed ? gpufft_keying_reach(&signal->keying) : fading_rows);
    return !signal->dropped &&
           (self->row_number - signal->live_row <= rows || gpufft_tracker_within_gap(self, signal));
}

static void keep_alive(const tracker *self, track *signal)
{
    signal->live_row = self->row_number;
    signal->live_until = self->row.sample_start + self->row.sample_step;
}

/* Adds to a track's event, after cutting off a piece if that has grown too long. */
static void gather(tracker *self, track *signal, const outline *more)
{
    outline *shape = &signal->outline;
    if (shape->peak > 0 && gpufft_tracker_is_due(self, shape->sample_start)) {
        if (shape->sample_end > more->sample_start)
            shape->sample_end = more->sample_start;
        gpufft_tell_piece(self, signal);
        gpufft_track_restart(signal, &self->spare_cells);
    }
    gpufft_outline_add(shape, more);
    signal->seen_row = self->row_number;
    keep_alive(self, signal);
}

static void find_covered(tracker *self, const cells *levels, size_t stretch_count)
{
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++) {
        if (!signal->steady || signal->keying.keyed || !may_go_on(self, signal))
            continue;
        const int32_t middle = (signal->core.lo + signal->core.hi) / 2;
        const size_t i = first_reaching(self->stretches, sizeof(band), stretch_count, middle);
        outline shown = {.sample_start = self->row.sample_start, .sample_end = row_end(self)};
        if (i == stretch_count || self->stretches[i].lo > middle ||
            !gpufft_uncover(signal, levels, self->stretches[i], &shown))
            continue;
        signal->covered_row = self->row_number;
        signal->cover = self->stretches[i];
        if (shown.peak > 0)
            gather(self, signal, &shown);
        else if (!gpufft_tracker_is_due(self, signal->outline.sample_end))
            keep_alive(self, signal);
    }
}

static int32_t root_of(const tracker *self, int32_t index)
{
    while (self->tracks[index].merged_into != index)
        index = self->tracks[index].merged_into;
    return index;
}

static void claim(tracker *self, int32_t index, run *next)
{
    const int32_t mine = root_of(self, index);
    const int32_t theirs = next->owner < 0 ? mine : root_of(self, next->owner);
    if (mine == theirs || gpufft_lies_under(&self->tracks[mine], &self->tracks[theirs]))
        next->owner = mine;
    else if (!gpufft_lies_under(&self->tracks[theirs], &self->tracks[mine]))
        gpufft_tracker_merge(self, &self->tracks[theirs], &self->tracks[mine]);
}

/* Under a wide signal's many bins, noise alone would often pass the lower threshold. */
static bool is_sure(const track *signal, const run *next)
{
    return next->starts || 16 * band_width(next->extent) >= band_width(signal->core);
}

static bool continues(const track *signal, const run *next)
{
    return (signal->fading || is_sure(signal, next)) && next->peak * DISTINCT >= signal->level &&
           next->peak <= signal->level * DISTINCT;
}

/* Calls `visit` for each run whose core touches that of a track that may go on. */
static void each_contact(tracker *self, int32_t gap, void (*visit)(tracker *, int32_t, run *))
{
    for (size_t index = 0; index < self->count; index++) {
        const track *signal = &self->tracks[index];
        if (!may_go_on(self, signal))
            continue;
        const bool covered = signal->covered_row == self->row_number;
        const band reach = band_widen(signal->core, gap);
        for (run *next = gpufft_tracker_run_from(self, reach.lo);
             next < self->runs + self->run_count && next->core.lo <= reach.hi; next++)
            if (!covered || band_distance(next->core, signal->cover) > 0)
                visit(self, (int32_t)index, next);
    }
}

static void link_run(tracker *self, int32_t index, run *next)
{
    if (continues(&self->tracks[index], next))
        claim(self, index, next);
}

/* A far weaker run where a signal just was is a fade, or the last frame's worth of it. */
static void absorb_dip(tracker *self, int32_t index, run *next)
{
    track *signal = &self->tracks[index];
    if (next->owner >= 0 || next->peak * DISTINCT >= signal->level ||
        self->row_number - signal->seen_row > FADE_ROWS)
        return;
    if (next->starts && self->row_number > signal->firm_until &&
        next->peak > signal->level * self->fade)
        keep_alive(self, signal);
    next->skirt = true;
}

static track *open_track(tracker *self, const cells *levels, const run *first)
{
    track *signal = &self->tracks[self->count];
    *signal =
        (track){.first_row = self->row_number,
                .core = first->core,
                .extent = first->extent,
                .level = first->peak,
                .stretch_width = (float)band_width(first->stretch),
                .group = levels->group,
                .left_level =
                    gpufft_switching_around(self, self->falls, self->row_number - FADE_ROWS).level,
                .keying = {.train = ++self->trains, .risen_row = self->row_number},
                .merged_into = (int32_t)self->count++};
    for (size_t i = self->count - 1; i > 0 && self->count <= CROWD; i--)
        if (gpufft_keying_follow(signal, &self->tracks[i - 1], levels))
            break;
    keep_alive(self, signal);
    return signal;
}

/* What suddenly spreads around a steady signal's peak is a click, or the edge of another. */
static band own_part(const track *signal, const cells *levels, const run *next)
{
    const band usual = band_meet(next->extent, band_widen(signal->extent, 1));
    const bool spread = signal->steady && gpufft_is_wider(signal, levels, next->extent);
    return spread && usual.lo <= next->peak_bin && next->peak_bin <= usual.hi ? usual
                                                                              : next->extent;
}

static void take_run(tracker *self, const cells *levels, const run *next, track *signal)
{
    const band own = own_part(signal, levels, next);
    if (is_sure(signal, next)) {
        const outline shape = gpufft_outline_of(levels, own, self->row.sample_start, row_end(self));
        gather(self, signal, &shape);
    } else {
        keep_alive(self, signal);
    }
    gpufft_energy_add(&signal->energy, &self->spare_cells,
                      band_meet(band_widen(own, 1), (band){0, self->bins - 1}), levels);
    gpufft_track_take(signal, next);
}

/* With no room for its track, a run is an event by itself. */
static void place_run(tracker *self, const cells *levels, const run *next)
{
    if (next->owner >= 0) {
        take_run(self, levels, next, &self->tracks[root_of(self, next->owner)]);
    } else if (self->count < self->capacity) {
        take_run(self, levels, next, open_track(self, levels, next));
    } else {
        track alone = {0};
        take_run(self, levels, next, &alone);
        gpufft_tell(self, &alone, NEWS_END);
        gpufft_energy_clear(&alone.energy, &self->spare_cells);
    }
}

static void note_switching(switching *strongest, float level, int32_t bin)
{
    if (level > strongest->level)
        *strongest = (switching){level, bin};
}

static void end_row(tracker *self, track *signal, const cells *levels)
{
    const size_t now = self->row_number % SWITCH_ROWS;
    const float peak = signal->next_level;
    if (peak > CLEARLY * signal->last_peak)
        note_switching(&self->rises[now], peak, signal->next_run.peak_bin);
    else if (signal->last_peak > CLEARLY * peak)
        note_switching(&self->falls[now], signal->last_peak, signal->outline.peak_bin);
    if (may_go_on(self, signal) &&
        gpufft_keying_note(signal, signal->next_total, self->row_number, levels))
        for (track *other = self->tracks; other < self->tracks + self->count; other++)
            if (other != signal && !other->dropped && other->keying.train == signal->keying.train)
                gpufft_tracker_merge(self, signal, other);
    if (peak > 0)
        gpufft_track_update(signal, levels, self->row_number);
    signal->last_peak = peak;
    signal->next_level = signal->next_total = 0;
    signal->next_held = 0;
}

track *gpufft_tracker_find(const tracker *self, band core, int32_t gap, float level)
{
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++) {
        const float peak = signal->outline.peak;
        const bool alike =
            peak < 10 * level && level < 10 * peak &&
            (band_width(signal->core) <= 3 * band_width(core) ||
             band_holds(core, (band){signal->outline.peak_bin, signal->outline.peak_bin}));
        if (may_go_on(self, signal) && band_distance(signal->core, core) <= gap &&
            (alike || level == 0))
            return signal;
    }
    return NULL;
}

size_t gpufft_tracker_list_young(const tracker *self, double age_s, band *bands)
{
    size_t count = 0;
    for (const track *signal = self->tracks; signal < self->tracks + self->count; signal++)
        if (may_go_on(self, signal) && !signal->continued && count <= (size_t)self->bins / 2 &&
            seconds_since(self, signal->outline.sample_start) < age_s)
            bands[count++] = band_meet(band_widen(signal->extent, 2), (band){0, self->bins - 1});
    return count;
}

track gpufft_tracker_release(tracker *self, track *signal)
{
    const outline *shape = &signal->outline;
    track given = *signal;
    given.energy.rows =
        (double)(shape->sample_end - shape->sample_start) / (double)self->whole_row.sample_step;
    signal->energy = (energy){0};
    signal->dropped = true;
    return given;
}

bool gpufft_tracker_adopt(tracker *self, track *signal)
{
    if (self->count == self->capacity)
        return false;
    gpufft_track_leave_background(signal, self->row.sample_step);
    signal->seen_row = signal->live_row = self->row_number - 1;
    signal->live_until = self->row.sample_start;
    signal->merged_into = (int32_t)self->count;
    self->tracks[self->count++] = *signal;
    signal->energy = (energy){0};
    return true;
}

void gpufft_tracker_turn_to(tracker *self, const gpufft_row *row)
{
    self->last_end = row_end(self);
    self->whole_row = row->sample_step < self->row.sample_step ? self->row : *row;
    self->row = *row;
    self->run_count = 0;
    self->row_number++;
    self->rises[self->row_number % SWITCH_ROWS] = self->falls[self->row_number % SWITCH_ROWS] =
        (switching){0};
}

bool gpufft_tracker_look(tracker *self, const cells *levels)
{
    const size_t stretches = gpufft_find_stretches(levels, self->stretches);
    find_covered(self, levels, stretches);
    self->run_count = gpufft_find_runs(levels, self->stretches, stretches, self->runs);
    return self->run_count > 0;
}

void gpufft_tracker_step(tracker *self, const cells *levels)
{
    if (self->run_count > 0) {
        self->fade = levels->fade;
        each_contact(self, levels->gap + 1, link_run);
        each_contact(self, levels->gap + 1, absorb_dip);
    }
    for (const run *next = self->runs; next < self->runs + self->run_count; next++)
        if (next->owner >= 0 || (next->starts && !next->skirt))
            place_run(self, levels, next);
    if (self->count == 0)
        return;
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++)
        if (!signal->dropped)
            end_row(self, signal, levels);
    gpufft_tell_onsets(self);
    gpufft_retire_tracks(self, RETIRE_GONE);
}

void gpufft_tracker_flush(tracker *self)
{
    gpufft_retire_tracks(self, RETIRE_ALL);
}
