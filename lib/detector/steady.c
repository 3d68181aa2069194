/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/steady.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "detector/news.h"
#include "monitor/row_input.h"

#include <stdlib.h>

/* How often fading may pass for a signal's end, and the most cells in turn that may have to say so.
 */
#define END_RATE 1e-10
enum {
    MOST_TRIES = 64,
    CALM_ROWS = 16,
    CROSSED_ROWS = 16,
    MOST_SIGNALS = 1 << 16,
    CARRIER_BINS = 6
};

gpufft_status gpufft_steadies_init(steadies *self, tracker *bursts)
{
    self->bursts = bursts;
    self->capacity = min_size((size_t)bursts->bins + 2, MOST_SIGNALS);
    CALLOC(self->signals, self->capacity);
    return GPUFFT_OK;
}

void gpufft_steadies_free(steadies *self)
{
    for (size_t i = 0; i < self->count; i++)
        gpufft_energy_clear(&self->signals[i].signal.energy, &self->bursts->spare_cells);
    free(self->signals);
}

static bool is_faint(const steady_signal *steady)
{
    return steady->low == FLT_MIN;
}

/** Adds the background to its event, as if it were one more row. */
static void measure(const steadies *self, steady_signal *steady, const cells *background)
{
    track *signal = &steady->signal;
    const outline *shape = &signal->outline;
    const outline more =
        gpufft_outline_of(background, signal->extent, shape->sample_start, shape->sample_end);
    gpufft_outline_add(&signal->outline, &more);
    gpufft_energy_add(&signal->energy, &self->bursts->spare_cells, signal->extent, background);
    signal->energy.rows++;
}

/** One that has always lain under a burst is only the quiet part of that burst. */
static void tell(const steadies *self, steady_signal *steady, news kind)
{
    const uint64_t rows = self->bursts->row_number + 1 - steady->signal.first_row;
    const bool alone = 8 * steady->covered_rows < (is_faint(steady) ? 4 : 7) * rows;
    steady->signal.alone_rows += alone && !is_faint(steady);
    if (steady->seen && (alone || steady->signal.alone_rows > 0))
        gpufft_tell(self->bursts, &steady->signal, kind);
}

static void remove_signal(steadies *self, steady_signal *steady)
{
    gpufft_energy_clear(&steady->signal.energy, &self->bursts->spare_cells);
    *steady = self->signals[--self->count];
    self->left_at = self->bursts->row.sample_start;
    self->changes++;
}

static void note_end(steady_signal *steady, uint64_t sample_end)
{
    if (steady->absent_rows == 0)
        steady->signal.outline.sample_end = sample_end;
}

/* The law of the row's noise, or a calmer one if its past shows that, as a carrier's does. */
static noise_law law_of(const thresholds *limits, const noise_floor *floor, int32_t bin)
{
    const band cell = {bin, bin};
    const float ratio = gpufft_floor_peak(floor, cell, 0.5F) / gpufft_floor_peak(floor, cell, 0.2F);
    const double spread = fmax(logf(ratio) / 0.84, 0.05);
    const double frames =
        floor->count >= CALM_ROWS && isfinite(ratio) ? 0.25 / (spread * spread) : 0;
    return frames > limits->model.body.frames ? (noise_law){frames, 1} : limits->model.body;
}

static void set_probe(steady_signal *steady, const thresholds *limits, const noise_floor *floor,
                      int32_t peak_bin)
{
    const float *power = limits->background.power, peak = power[peak_bin];
    const int32_t tile = peak_bin / GPUFFT_TILE * GPUFFT_TILE;
    const band room = band_meet(steady->signal.core, (band){tile, tile + GPUFFT_TILE - 1});
    steady->probe = gpufft_trim(power, room, peak / 2);
    size_t strong = 0;
    for (int32_t k = steady->probe.lo; k <= steady->probe.hi; k++)
        strong += power[k] >= peak / 2;
    /* Neighbouring cells are alike, so only one in three counts. */
    const size_t cells = max_size(strong / 3, 1);
    const double mean = (cells > 1 ? peak / 2 : peak) / floor->model.mean;
    const noise_law law = law_of(limits, floor, peak_bin);
    const float low = higher(limits->bursts.hold[peak_bin], peak / DISTINCT);
    size_t tries = 1;
    while (tries <= MOST_TRIES &&
           mean * gpufft_noise_level(law, 1 - pow(END_RATE, 1 / (double)tries)) < low)
        tries *= 2;
    steady->patience = divide_up(tries, cells);
    steady->low = limits->lower[peak_bin] = tries <= MOST_TRIES ? low : FLT_MIN;
    steady->watched_bin = peak_bin;
}

/* The tracker may know when it began. A faint one has been there for as long as the history shows.
 */
static void open_signal(steadies *self, steady_signal *steady, const noise_floor *floor,
                        uint64_t since)
{
    tracker *bursts = self->bursts;
    track *signal = &steady->signal;
    track *older = gpufft_tracker_find(bursts, signal->core, 0, steady->ceiling);
    if (older) {
        const track measured = *signal;
        *signal = gpufft_tracker_release(bursts, older);
        steady->reach = band_join(steady->reach, signal->core);
        signal->core = measured.core;
        signal->extent = measured.extent;
        steady->wide |= band_width(steady->reach) > 3 * band_width(measured.core);
        steady->seen = true;
    } else {
        const uint64_t past =
            max_size(max_size(since, self->left_at), gpufft_floor_first_sample(floor));
        signal->first_row = bursts->row_number;
        signal->outline.sample_start = signal->outline.sample_end =
            min_size(is_faint(steady) ? past : UINT64_MAX, bursts->row.sample_start);
    }
    signal->in_background = true;
    self->count++;
}

/** The strongest one that it may be. */
static steady_signal *match(const steadies *self, const run *found)
{
    steady_signal *best = NULL;
    for (steady_signal *each = self->signals; each < self->signals + self->count; each++)
        if (!each->matched && band_distance(each->signal.core, found->core) == 0 &&
            found->peak < 10 * each->ceiling &&
            band_width(found->core) <= 3 * band_width(each->signal.core) + CARRIER_BINS &&
            (!best || each->ceiling > best->ceiling))
            best = each;
    return best;
}

static void take_run(steadies *self, thresholds *limits, const noise_floor *floor, const run *found,
                     uint64_t since)
{
    steady_signal *steady = match(self, found);
    const bool is_new = !steady;
    if (is_new) {
        if (!found->starts || found->skirt || found->sidelobe || self->count == self->capacity)
            return;
        steady = &self->signals[self->count];
        *steady = (steady_signal){.reach = found->core};
    }
    const band lobe = gpufft_trim(limits->background.power, found->core, found->peak / 10);
    steady->wide = band_width(lobe) > CARRIER_BINS;
    const band reach = band_widen(found->core, steady->wide ? band_width(found->core) / 4 + 1 : 1);
    const band room = band_widen(reach, steady->wide ? band_width(reach) : 0);
    steady->reach = band_join(band_meet(steady->reach, room), reach);
    steady->ceiling =
        higher(found->peak, steady->wide ? gpufft_floor_peak(floor, found->core, 0.5F) : 0);
    steady->signal.core = found->core;
    steady->signal.extent = found->extent;
    set_probe(steady, limits, floor, found->peak_bin);
    /* Bursts that fill most of the time leave a faint trace of themselves in the background. */
    const band top = {found->peak_bin, found->peak_bin};
    if (is_new && is_faint(steady) && gpufft_floor_peak(floor, top, 0.5F) > 2 * found->peak)
        return;
    if (is_new)
        open_signal(self, steady, floor, since);
    steady->signal.level = steady->ceiling;
    steady->matched = true;
    measure(self, steady, &limits->background);
}

/* What is off whenever a far stronger signal is off was caused by that one. */
static void mark_caused(run *runs, size_t count, const noise_floor *floor)
{
    const run *strongest = runs;
    for (const run *next = runs; next < runs + count; next++)
        strongest = next->peak > strongest->peak ? next : strongest;
    const float *pause = count > 1 ? gpufft_floor_weakest_row(floor, strongest->core) : NULL;
    if (!pause || pause[gpufft_peak_bin(pause, strongest->core)] * DISTINCT > strongest->peak)
        return;
    for (run *next = runs; next < runs + count; next++)
        next->skirt |=
            next->peak * CORE_DEPTH < strongest->peak && 2 * pause[next->peak_bin] < next->peak;
}

/** Whether another one has come to lie over it. */
static bool is_hidden(const steadies *self, const steady_signal *steady)
{
    for (const steady_signal *each = self->signals; each < self->signals + self->count; each++)
        if (each->matched && band_distance(each->signal.core, steady->signal.core) == 0)
            return true;
    return false;
}

void gpufft_steadies_review(steadies *self, thresholds *limits, const noise_floor *floor,
                            uint64_t since)
{
    tracker *bursts = self->bursts;
    const size_t stretches = gpufft_find_stretches(&limits->background, bursts->stretches);
    const size_t runs =
        gpufft_find_runs(&limits->background, bursts->stretches, stretches, bursts->runs);
    mark_caused(bursts->runs, runs, floor);
    for (size_t i = 0; i < self->count; i++)
        self->signals[i].matched = false;
    for (size_t i = 0; i < runs; i++)
        take_run(self, limits, floor, &bursts->runs[i], since);

    for (size_t i = self->count; i-- > 0;) {
        steady_signal *steady = &self->signals[i];
        if (steady->matched)
            continue;
        if (steady->seen && !is_faint(steady) && is_hidden(self, steady)) {
            limits->lower[steady->watched_bin] = steady->low;
            continue;
        }
        note_end(steady, bursts->last_end);
        if (!steady->seen || is_faint(steady) || !gpufft_tracker_adopt(bursts, &steady->signal))
            tell(self, steady, NEWS_END);
        remove_signal(self, steady);
    }
    self->restless = true;
    self->changes++;
}

static bool is_absent(const steady_signal *steady, const cells *levels)
{
    return cells_know(levels, steady->watched_bin) &&
           levels->power[steady->watched_bin] < steady->low &&
           levels->power[gpufft_peak_bin(levels->power, steady->probe)] < steady->low;
}

/** For one that is absent. Silence leaves no doubt. */
static bool has_ended(const steadies *self, steady_signal *steady, const cells *levels)
{
    const gpufft_row *row = &self->bursts->row;
    const double absent_s =
        (double)(++steady->absent_rows * row->sample_step) / row->sample_rate_hz;
    /* A burst that lies over a signal can cancel it for a moment. */
    const bool crossed = gpufft_tracker_find(self->bursts, steady->signal.core, levels->gap, 0);
    const uint64_t patience = max_size(steady->patience, crossed ? CROSSED_ROWS : 1);
    return (steady->absent_rows >= patience || levels->power[steady->watched_bin] == 0) &&
           absent_s > self->bursts->config->max_gap_s;
}

/** One that has faded, drifted or changed its shape goes on as a burst. */
static void end_signal(steadies *self, steady_signal *steady, const cells *levels,
                       noise_floor *floor)
{
    track *signal = &steady->signal;
    track *heir = steady->seen ? gpufft_tracker_find(self->bursts, signal->core, levels->gap + 1,
                                                     steady->ceiling)
                               : NULL;
    signal->level = levels->power[steady->watched_bin];
    const bool faded = steady->seen && signal->level > CLEARLY * levels->hold[steady->watched_bin];
    if (heir) {
        gpufft_track_leave_background(signal, self->bursts->row.sample_step);
        gpufft_tracker_merge(self->bursts, heir, signal);
    } else if (!faded || !gpufft_tracker_adopt(self->bursts, signal)) {
        tell(self, steady, NEWS_END);
    }
    gpufft_floor_erase(floor, signal->extent, levels->hold);
    remove_signal(self, steady);
}

static void note_presence(steadies *self, steady_signal *steady, const cells *background)
{
    const tracker *bursts = self->bursts;
    outline *shape = &steady->signal.outline;
    if (!steady->seen && steady->absent_rows > 0)
        shape->sample_start = bursts->row.sample_start;
    self->changes += !steady->seen;
    steady->seen = true;
    steady->absent_rows = 0;
    if (gpufft_tracker_is_due(bursts, shape->sample_start)) {
        shape->sample_end = bursts->row.sample_start;
        tell(self, steady, NEWS_PIECE);
        gpufft_track_restart(&steady->signal, &self->bursts->spare_cells);
        shape->sample_start = shape->sample_end = bursts->row.sample_start;
        measure(self, steady, background);
    }
    shape->sample_end = bursts->row.sample_start + bursts->row.sample_count;
    if (!steady->signal.announced)
        tell(self, steady, NEWS_ONSET);
    self->due_from = min_size(self->due_from, shape->sample_start);
}

bool gpufft_steadies_watch(steadies *self, const thresholds *limits, bool any_tiles,
                           noise_floor *floor)
{
    const cells *levels = &limits->bursts;
    const bool due = self->count > 0 && gpufft_tracker_is_due(self->bursts, self->due_from);
    if (!any_tiles && !self->restless && !due)
        return false;
    const size_t before = self->count;
    const bool thorough = self->restless || due;
    self->restless = false;
    if (thorough)
        self->due_from = self->bursts->row.sample_start;
    for (size_t i = self->count; i-- > 0;) {
        steady_signal *steady = &self->signals[i];
        if (is_absent(steady, levels)) {
            note_end(steady, self->bursts->last_end);
            self->restless = true;
            if (has_ended(self, steady, levels))
                end_signal(self, steady, levels, floor);
        } else if (thorough) {
            note_presence(self, steady, &limits->background);
            self->restless |= !steady->signal.announced;
        }
    }
    return self->count < before;
}

void gpufft_steadies_claim(steadies *self, const cells *levels)
{
    const tracker *bursts = self->bursts;
    for (steady_signal *steady = self->signals; steady < self->signals + self->count; steady++) {
        const band skirts =
            band_widen(band_join(steady->reach, steady->signal.extent), levels->gap);
        bool covered = false;
        for (run *next = gpufft_tracker_run_from(bursts, skirts.lo);
             next < bursts->runs + bursts->run_count && next->core.lo <= skirts.hi; next++) {
            const band lobe = gpufft_trim(levels->power, next->core, next->peak / 10);
            const bool swing =
                band_holds(steady->reach, lobe) && next->peak < CLEARLY * steady->ceiling;
            next->on_carrier |= !steady->wide && band_holds(steady->reach, lobe);
            if (swing || (steady->wide && band_holds(skirts, lobe) &&
                          next->peak * DISTINCT < steady->ceiling))
                next->skirt = true;
            else
                covered |= next->peak > steady->ceiling &&
                           band_distance(next->core, steady->signal.core) == 0;
        }
        steady->covered_rows += covered;
    }
}

void gpufft_steadies_flush(steadies *self)
{
    const gpufft_row *row = &self->bursts->row;
    while (self->count > 0) {
        note_end(self->signals, row->sample_start + row->sample_count);
        tell(self, self->signals, NEWS_END);
        remove_signal(self, self->signals);
    }
    self->left_at = 0;
}
