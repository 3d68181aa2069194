/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/tracker.h"

#include "base/error.h"
#include "monitor/row_input.h"

#include <stdlib.h>

#define MAX_TRACKS ((size_t)1 << 16)
/* Among more tracks than this, comparing each with every other would stall the stream. */
#define CROWD 4096
/* The rows that make a track steady, that it may fade for, and that it is kept for after those. */
#define STEADY_ROWS 3
#define FADE_ROWS 3
#define LINGER_ROWS 2

gpufft_status gpufft_tracker_init(tracker *self, size_t bins)
{
    self->bins = (int32_t)bins;
    self->capacity = 2 * bins < MAX_TRACKS ? 2 * bins : MAX_TRACKS;
    CALLOC(self->stretches, bins / 2 + 1);
    CALLOC(self->runs, bins / 2 + 1);
    CALLOC(self->tracks, self->capacity);
    return GPUFFT_OK;
}

void gpufft_tracker_free(tracker *self)
{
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

static uint64_t row_end(const tracker *self)
{
    return self->row.sample_start + self->row.sample_count;
}

static double seconds_since(const tracker *self, uint64_t sample)
{
    return (double)(int64_t)(self->row.sample_start - sample) / self->row.sample_rate_hz;
}

static bool within_gap(const tracker *self, const track *signal)
{
    return self->max_gap_s > 0 && seconds_since(self, signal->live_until) <= self->max_gap_s;
}

static bool may_go_on(const tracker *self, const track *signal)
{
    const uint64_t rows = signal->fading ? FADE_ROWS + 1 : 1;
    return !signal->dropped &&
           (self->row_number - signal->live_row <= rows || within_gap(self, signal));
}

static void keep_alive(const tracker *self, track *signal)
{
    signal->live_row = self->row_number;
    signal->live_until = self->row.sample_start + self->row.sample_step;
}

/* Adds to a track's event, after cutting off a piece if that has grown too long. */
static void gather(const tracker *self, track *signal, const outline *more)
{
    outline *shape = &signal->outline;
    if (shape->peak > 0 && seconds_since(self, shape->sample_start) >= self->max_duration_s) {
        if (shape->sample_end > more->sample_start)
            shape->sample_end = more->sample_start;
        self->finish(self->context, signal, true);
        shape->peak = 0;
        signal->continued = true;
    }
    gpufft_outline_add(shape, more);
    signal->seen_row = self->row_number;
    keep_alive(self, signal);
}

static void find_covered(tracker *self, const cells *levels, size_t stretch_count)
{
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++) {
        if (!signal->steady || !may_go_on(self, signal))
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
        else if (seconds_since(self, signal->outline.sample_end) < self->max_duration_s)
            keep_alive(self, signal);
    }
}

static int32_t root_of(const tracker *self, int32_t index)
{
    while (self->tracks[index].merged_into != index)
        index = self->tracks[index].merged_into;
    return index;
}

/* Whether `narrow` was there before `wide` came to lie around it. */
static bool lies_under(const track *narrow, const track *wide)
{
    return narrow->steady && narrow->first_row + STEADY_ROWS <= wide->first_row &&
           (narrow->covered_row >= wide->first_row ||
            3 * band_width(narrow->core) < band_width(wide->core));
}

static void merge(track *into, int32_t into_index, track *from)
{
    gpufft_outline_add(&into->outline, &from->outline);
    into->first_row = from->first_row < into->first_row ? from->first_row : into->first_row;
    into->continued = into->continued || from->continued;
    from->merged_into = into_index;
    from->dropped = true;
}

static void claim(tracker *self, int32_t index, run *next)
{
    const int32_t mine = root_of(self, index);
    const int32_t theirs = next->owner < 0 ? mine : root_of(self, next->owner);
    if (mine == theirs || lies_under(&self->tracks[mine], &self->tracks[theirs]))
        next->owner = mine;
    else if (!lies_under(&self->tracks[theirs], &self->tracks[mine]))
        merge(&self->tracks[theirs], theirs, &self->tracks[mine]);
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
        size_t i = first_reaching(&self->runs->core, sizeof(run), self->run_count, reach.lo);
        for (; i < self->run_count && self->runs[i].core.lo <= reach.hi; i++)
            if (!covered || band_distance(self->runs[i].core, signal->cover) > 0)
                visit(self, (int32_t)index, &self->runs[i]);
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
    if (next->starts)
        keep_alive(self, signal);
    next->skirt = true;
}

static track *open_track(tracker *self, const cells *levels, const run *first)
{
    track *signal = &self->tracks[self->count];
    *signal = (track){.first_row = self->row_number,
                      .core = first->core,
                      .extent = first->extent,
                      .level = first->peak,
                      .stretch_width = (float)band_width(first->stretch),
                      .group = levels->group,
                      .merged_into = (int32_t)self->count++};
    keep_alive(self, signal);
    return signal;
}

static outline outline_of_run(const tracker *self, const cells *levels, const run *next,
                              band within)
{
    outline shape = gpufft_outline_of(levels, within, self->row.sample_start, row_end(self));
    if (next->sidelobe)
        shape.evidence = -shape.evidence;
    return shape;
}

/* What suddenly spreads around a steady signal's peak is a click, or the edge of another. */
static band own_part(const track *signal, const cells *levels, const run *next)
{
    const band usual = band_meet(next->extent, band_widen(signal->extent, 1));
    const bool spread = signal->steady && gpufft_is_wider(signal, levels, next->extent);
    return spread && usual.lo <= next->peak_bin && next->peak_bin <= usual.hi ? usual
                                                                              : next->extent;
}

static void take_run(tracker *self, const cells *levels, const run *next)
{
    if (next->owner < 0 && self->count == self->capacity) {
        const track alone = {.outline = outline_of_run(self, levels, next, next->extent)};
        self->finish(self->context, &alone, false);
        return;
    }
    track *signal = next->owner < 0 ? open_track(self, levels, next)
                                    : &self->tracks[root_of(self, next->owner)];
    const outline shape = outline_of_run(self, levels, next, own_part(signal, levels, next));
    if (is_sure(signal, next))
        gather(self, signal, &shape);
    else
        keep_alive(self, signal);
    const bool first = signal->next_level == 0;
    signal->next_core = first ? next->core : band_join(signal->next_core, next->core);
    signal->next_extent = first ? next->extent : band_join(signal->next_extent, next->extent);
    if (next->peak > signal->next_level) {
        signal->next_level = next->peak;
        signal->next_stretch_width = band_width(next->stretch);
        signal->fading =
            higher(next->peak, signal->level) * levels->fade < levels->hold[next->peak_bin];
    }
}

/* Moves `from` out to `to` at once, but inwards only part of the way. */
static band shrink_towards(band from, band to)
{
    const band both = band_join(from, to);
    return (band){both.lo + (to.lo - both.lo + 3) / 4, both.hi - (both.hi - to.hi + 3) / 4};
}

static void update(const tracker *self, track *signal)
{
    if (signal->next_level == 0)
        return;
    signal->core =
        signal->fading ? shrink_towards(signal->core, signal->next_core) : signal->next_core;
    signal->level = higher(signal->next_level, 0.7F * signal->level);
    const float width =
        higher((float)band_width(signal->next_extent), (float)signal->next_stretch_width);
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
    signal->steady = signal->steady || self->row_number - signal->first_row + 1 >= STEADY_ROWS;
    signal->next_level = 0;
}

static bool near_rows(uint64_t a, uint64_t b)
{
    return a <= b + STEADY_ROWS - 1 && b <= a + STEADY_ROWS - 1;
}

/* Whether `brief` is no more than what `strong` splattered as it started or ended. */
static bool is_click_of(const track *brief, const track *strong)
{
    return !brief->steady && strong->outline.peak > 10 * brief->outline.peak &&
           (near_rows(brief->seen_row, strong->first_row) ||
            near_rows(brief->first_row, strong->seen_row)) &&
           brief->outline.peak <
               10 * brief->outline.noise +
                   gpufft_splatter(strong, band_distance(outline_edges(&brief->outline),
                                                         outline_edges(&strong->outline)));
}

/* Whether `signal` never came out from under `cover`, and so was only the way that it began. */
static bool is_preamble_of(const track *signal, const track *cover)
{
    return signal->covered_row >= cover->first_row && signal->first_row < cover->first_row &&
           near_rows(signal->covered_row, signal->live_row) &&
           signal->covered_row <= cover->live_row && !is_click_of(cover, signal) &&
           band_distance(signal->core, outline_edges(&cover->outline)) == 0;
}

static bool is_glimpse(const track *signal)
{
    return !signal->steady && signal->outline.peak < CLEARLY * signal->outline.start;
}

/* A short, wide pulse near the threshold crosses it only here and there. */
static bool are_one_pulse(const tracker *self, const track *a, const track *b)
{
    return a != b && is_glimpse(a) && is_glimpse(b) && a->first_row <= b->seen_row &&
           b->first_row <= a->seen_row &&
           band_distance(outline_edges(&a->outline), outline_edges(&b->outline)) <= self->bins / 8;
}

/* Gives a track that has ended to the one that it is a part of, if there is one. */
static void settle(tracker *self, track *signal, bool cut_off)
{
    const bool covered = signal->covered_row && near_rows(signal->covered_row, signal->live_row);
    if (signal->outline.peak == 0)
        signal->dropped = true;
    if (signal->settled || (signal->steady && !covered) || self->count > CROWD)
        return;
    signal->settled = true;
    for (size_t i = 0; i < self->count && !signal->dropped; i++) {
        track *other = &self->tracks[i];
        if (other->dropped || other->outline.peak == 0)
            continue;
        if (is_click_of(signal, other))
            signal->dropped = true;
        else if ((!cut_off && is_preamble_of(signal, other)) || are_one_pulse(self, signal, other))
            merge(other, (int32_t)i, signal);
    }
}

static bool is_gone(const tracker *self, const track *signal, uint64_t rows)
{
    return self->row_number - signal->live_row > rows && !within_gap(self, signal);
}

static void retire(tracker *self, bool all)
{
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++)
        if (all || is_gone(self, signal, FADE_ROWS))
            settle(self, signal, signal->live_row == self->row_number);

    size_t kept = 0;
    for (track *signal = self->tracks; signal < self->tracks + self->count; signal++) {
        if (signal->dropped)
            continue;
        if (all || is_gone(self, signal, FADE_ROWS + LINGER_ROWS)) {
            self->finish(self->context, signal, false);
            continue;
        }
        signal->merged_into = (int32_t)kept;
        if (signal != &self->tracks[kept])
            self->tracks[kept] = *signal;
        kept++;
    }
    self->count = kept;
}

void gpufft_tracker_expect(tracker *self, const cells *background, const gpufft_row *first)
{
    const size_t stretches = gpufft_find_stretches(background, self->stretches);
    const size_t runs = gpufft_find_runs(background, self->stretches, stretches, self->runs);
    self->row = *first;
    self->row_number += STEADY_ROWS;
    for (size_t i = 0; i < runs && self->count < self->capacity; i++) {
        if (!self->runs[i].starts)
            continue;
        track *signal = open_track(self, background, &self->runs[i]);
        signal->first_row -= STEADY_ROWS;
        signal->outline.sample_end = first->sample_start;
        signal->steady = signal->fading = true;
    }
}

void gpufft_tracker_step(tracker *self, const cells *levels, const gpufft_row *row)
{
    self->row = *row;
    self->row_number++;
    const size_t stretches = gpufft_find_stretches(levels, self->stretches);
    find_covered(self, levels, stretches);
    self->run_count = gpufft_find_runs(levels, self->stretches, stretches, self->runs);
    each_contact(self, levels->gap + 1, link_run);
    each_contact(self, levels->gap + 1, absorb_dip);
    for (const run *next = self->runs; next < self->runs + self->run_count; next++)
        if (next->owner >= 0 || (next->starts && !next->skirt))
            take_run(self, levels, next);
    for (size_t i = 0; i < self->count; i++)
        update(self, &self->tracks[i]);
    retire(self, false);
}

void gpufft_tracker_flush(tracker *self)
{
    retire(self, true);
}
