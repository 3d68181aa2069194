/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/trails.h"

#include "base/error.h"

#include <stdlib.h>

enum { MOST_TRAILS = 4 * MOST_SIGHTINGS, KEPT_PULSES = 32 };

/* A signal that has lasted this long is steady. */
#define STEADY_S 5.0

gpufft_status gpufft_trails_init(trails *self)
{
    CALLOC(self->each, MOST_TRAILS);
    CALLOC(self->open, MOST_TRAILS);
    return gpufft_trains_init(&self->trains, MOST_TRAILS);
}

void gpufft_trails_free(trails *self)
{
    free(self->each);
    free(self->open);
    gpufft_trains_free(&self->trains);
}

/** How well a sighting fits as the same signal, seen again by the next window. 0 if it does not. */
static double likeness(const trail *known, const sighting *seen, double boundary)
{
    const sighting *old = &known->seen;
    if ((old->kind == GPUFFT_EVENT_NOISE) != (seen->kind == GPUFFT_EVENT_NOISE) ||
        old->is_lump != seen->is_lump)
        return 0;
    const double shared_time = overlap_of(old->time, seen->time);
    const extent a = widened(old->band, old->blur / 2),
                 b = beside(widened(seen->band, seen->blur / 2), a);
    if (overlap_of(a, b) <= 0 || (shared_time < 0 && !(old->open_end && seen->time.lo <= boundary)))
        return 0;
    const double powers = lesser(old->power, seen->power) / greater(old->power, seen->power);
    const double fit = overlap_of(a, b) / width_of(hull_of(a, b)) * sqrt(powers);
    /* Both windows saw the same stretch of one signal, unless it starts or ends at another time. */
    const bool crosses = (old->open_end || old->time.hi >= boundary) && seen->time.lo <= boundary;
    return fit > (crosses ? 0.003 : 0.1) ? fit : 0;
}

static void extend(trail *self, const sighting *seen, bool is_first)
{
    sighting *old = &self->seen, added = *seen;
    if (is_first) {
        old->time.hi = bounded(seen->time.hi, old->time.lo + 1, old->time.hi);
        old->open_end = seen->open_end;
    }
    /* The window that saw more of a signal has measured it better. */
    const double cut = width_of(seen->time) > width_of(old->time)
                           ? greater(seen->time.lo, old->time.lo)
                           : old->time.hi;
    added.time.lo = is_first ? lesser(cut, added.time.hi) : greater(added.time.lo, old->time.lo);
    old->time.hi = is_first ? lesser(cut, old->time.hi) : old->time.hi;
    if (width_of(added.time) > 0)
        gpufft_sighting_join(old, &added);
}

/** Whether it is a sidelobe of a signal that began in the last window, and now fills this one. */
static bool is_sidelobe(const trails *self, size_t open, const sighting *seen, extent core)
{
    for (size_t i = 0; i < open && seen->open_start; i++) {
        const trail *strong = &self->each[self->open[i]];
        const double ratio = strong->seen.power / seen->power;
        const double reach = ratio > 300 ? greater(8 * width_of(strong->seen.band), 0.004) : 0;
        if (ratio > 10 && strong->seen.open_end && !strong->from_the_start &&
            strong->born > core.lo - 1.25 * width_of(core) &&
            band_overlap(widened(strong->seen.band, reach), seen->core) > 0)
            return true;
    }
    return false;
}

void gpufft_trails_add(trails *self, const sighting *sightings, size_t count, extent core,
                       double margin)
{
    const size_t known = self->count;
    size_t open = 0;
    for (size_t i = 0; i < known; i++) {
        self->each[i].taken = false;
        if (self->each[i].seen.open_end || self->each[i].seen.time.hi > core.lo - margin)
            self->open[open++] = i;
    }
    for (const sighting *seen = sightings; seen < sightings + count; seen++) {
        trail *best = NULL;
        double best_fit = 0;
        for (size_t i = 0; i < open && seen->time.lo < core.lo + margin; i++) {
            trail *each = &self->each[self->open[i]];
            const double fit = likeness(each, seen, core.lo) - (each->taken ? 0.1 : 0);
            best = fit > best_fit ? each : best;
            best_fit = greater(fit, best_fit);
        }
        if (best) {
            extend(best, seen, !best->taken);
            best->taken = true;
            continue;
        }
        trail *added = &self->each[self->count++];
        *added = (trail){.seen = *seen,
                         .from_the_start = seen->time.lo <= 0,
                         .is_sidelobe = is_sidelobe(self, open, seen, core),
                         .taken = true};
        added->born = added->seen.time.lo = greater(seen->time.lo, core.lo - margin);
    }
    /* A weak signal that one window misses goes on, if the next finds it again. */
    for (size_t i = 0; i < known; i++)
        self->each[i].seen.open_end &= self->each[i].taken || self->each[i].seen.time.hi >= core.lo;
}

static sighting as_told(const trails *self, const trail *each, double until, bool goes_on)
{
    sighting seen = each->seen;
    seen.time.hi = until;
    seen.kind = each->is_sidelobe ? GPUFFT_EVENT_SPUR : seen.kind;
    const bool steady = until - each->born >= 0.999 * STEADY_S * self->sample_rate_hz ||
                        (each->from_the_start && goes_on);
    seen.kind = seen.kind == GPUFFT_EVENT_BURST && steady ? GPUFFT_EVENT_STEADY : seen.kind;
    return seen;
}

/** Gives its onset, its pieces up to `now` and, if it `ends`, the rest. */
static void tell_of(trails *self, trail *each, double now, bool ends)
{
    const gpufft_detector_config *config = self->config;
    const double until = lesser(each->seen.time.hi, now),
                 piece = greater(round(config->max_duration_s * self->sample_rate_hz), 16);
    const bool goes_on = each->seen.open_end;
    if (until - each->born < config->min_duration_s * self->sample_rate_hz ||
        until <= each->seen.time.lo)
        return;
    if (!each->announced) {
        const sighting seen = as_told(self, each, until, goes_on);
        self->tell(self->context, config->on_onset, &seen, true);
        each->announced = true;
    }
    while (round(until) - round(each->seen.time.lo) > piece) {
        const sighting seen = as_told(self, each, each->seen.time.lo + piece, goes_on);
        self->tell(self->context, config->on_event, &seen, true);
        each->seen.time.lo += piece;
    }
    if (ends) {
        const sighting seen = as_told(self, each, until, goes_on);
        self->tell(self->context, config->on_event, &seen, false);
    }
}

static void settle_train(trails *self, size_t joined, double now, ending how)
{
    const trains *train = &self->trains;
    const bool is_over = train->end < now;
    for (size_t i = 0, member = 0; i < joined; i++) {
        trail *head = (trail *)train->members[member++];
        for (size_t part = 1; part < train->pulses[i].parts; part++) {
            trail *next = (trail *)train->members[member++];
            gpufft_sighting_join(&head->seen, &next->seen);
            head->seen.pause = train->pulses[i].pause;
            head->announced |= next->announced;
            next->born = NAN;
        }
        const sighting *seen = &head->seen;
        const bool is_past = !seen->open_end && seen->time.hi < now;
        /* A packet or a modulated burst is whole once something else has followed it. */
        const bool is_whole =
            is_over || i + KEPT_PULSES < joined ||
            (i + 1 < joined && seen->time.hi + LONGEST_HOLD_S * self->sample_rate_hz < now) ||
            (i + 1 < joined && seen->pause > 0);
        const bool is_burst = as_told(self, head, now, true).kind == GPUFFT_EVENT_BURST;
        const bool ends = how == END_ALL || (how == END_BURSTS && is_burst) ||
                          (is_past && (is_whole || how != END_SETTLED));
        tell_of(self, head, now, ends);
        head->born = ends ? NAN : head->born;
    }
}

void gpufft_trails_settle(trails *self, double now, ending how)
{
    if (how == END_SETTLED && self->count > MOST_TRAILS / 2)
        how = self->count > MOST_TRAILS - MOST_SIGHTINGS * 3 / 2 ? END_ALL : END_PAST;
    trains *all = &self->trains;
    all->packet.pause = 0;
    all->max_gap = self->config->max_gap_s * self->sample_rate_hz;
    all->max_gap_width = self->config->max_gap_hz / self->sample_rate_hz;
    all->longest_wait = LONGEST_WAIT_S * self->sample_rate_hz;
    for (all->count = 0; all->count < self->count; all->count++)
        all->list[all->count] = &self->each[all->count].seen;
    gpufft_trains_sort(all);
    for (size_t i = 0; i < all->count; i++)
        if (all->list[i])
            settle_train(self, gpufft_trains_take(all, i), now, how);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!isnan(self->each[i].born))
            self->each[kept++] = self->each[i];
    self->count = kept;
}
