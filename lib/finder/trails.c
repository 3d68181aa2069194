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
    CALLOC(self->pulses, MOST_TRAILS);
    CALLOC(self->members, MOST_TRAILS);
    CALLOC(self->scratch, MOST_TRAILS);
    return GPUFFT_OK;
}

void gpufft_trails_free(trails *self)
{
    free(self->each);
    free(self->pulses);
    free(self->members);
    free(self->scratch);
}

/** How well a sighting fits as the same signal, seen again by the next window. 0 if it does not. */
static double likeness(const trail *known, const sighting *seen, double boundary)
{
    const sighting *old = &known->seen;
    if ((old->kind == GPUFFT_EVENT_NOISE) != (seen->kind == GPUFFT_EVENT_NOISE))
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

void gpufft_trails_add(trails *self, const sighting *sightings, size_t count, extent core,
                       double margin)
{
    const size_t known = self->count;
    size_t open = 0;
    for (size_t i = 0; i < known; i++) {
        self->each[i].taken = false;
        if (self->each[i].seen.open_end || self->each[i].seen.time.hi > core.lo - margin)
            self->members[open++] = i;
    }
    for (const sighting *seen = sightings; seen < sightings + count; seen++) {
        trail *best = NULL;
        double best_fit = 0;
        for (size_t i = 0; i < open && seen->time.lo < core.lo + margin; i++) {
            trail *each = &self->each[self->members[i]];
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
        *added = (trail){.seen = *seen, .from_the_start = seen->time.lo <= 0, .taken = true};
        added->born = added->seen.time.lo = greater(seen->time.lo, core.lo - margin);
    }
    /* A weak signal that one window misses goes on, if the next finds it again. */
    for (size_t i = 0; i < known; i++)
        self->each[i].seen.open_end &= self->each[i].taken || self->each[i].seen.time.hi >= core.lo;
}

static int by_start(const void *first, const void *second)
{
    const sighting *a = &((const trail *)first)->seen, *b = &((const trail *)second)->seen;
    if (a->time.lo != b->time.lo)
        return a->time.lo < b->time.lo ? -1 : 1;
    return (a->peak > b->peak) - (a->peak < b->peak);
}

static pulse pulse_of(const trails *self, const sighting *seen)
{
    const double gap = self->config->max_gap_s * self->sample_rate_hz;
    return (pulse){seen->time, sharp_core_of(seen), width_of(seen->band), greater(seen->pause, gap),
                   1};
}

static double wait_after(const trails *self, const sighting *seen)
{
    const pulse last = pulse_of(self, seen);
    return greater(lesser(gpufft_pulse_reach(&last), LONGEST_WAIT_S * self->sample_rate_hz),
                   last.pause);
}

static bool is_same_emitter(const trails *self, const sighting *last, const sighting *next)
{
    const double shared = band_overlap(last->core, next->core);
    if (last->kind != next->kind)
        return false;
    const bool at_once = overlap_of(last->time, next->time) > last->slack + next->slack;
    if ((at_once ? self->config->max_gap_hz : self->config->max_gap_s) > 0)
        return -band_overlap(last->band, next->band) * self->sample_rate_hz <=
               self->config->max_gap_hz;
    return shared > 0.5 * lesser(width_of(last->core), width_of(next->core)) &&
           alike(last->power, next->power, 10) &&
           (!at_once || last->pause > 0 || next->pause > 0 ||
            alike(width_of(last->core), width_of(next->core), 2));
}

/** Lists the trails from `first` on that may be one emitter's pulses, and marks them as taken. */
static size_t gather_train(trails *self, size_t first)
{
    size_t count = 0;
    double end = 0;
    for (size_t i = first; i < self->count && (count == 0 || self->each[i].seen.time.lo <= end);
         i++) {
        trail *next = &self->each[i];
        if (next->taken ||
            (count > 0 &&
             !is_same_emitter(self, &self->each[self->members[count - 1]].seen, &next->seen)))
            continue;
        next->taken = true;
        self->pulses[count] = pulse_of(self, &next->seen);
        self->members[count++] = i;
        end = greater(end, next->seen.time.hi + wait_after(self, &next->seen));
    }
    return count;
}

static sighting as_told(const trails *self, const trail *each, double until, bool goes_on)
{
    sighting seen = each->seen;
    seen.time.hi = until;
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
    for (; round(until) - round(each->seen.time.lo) > piece; each->seen.time.lo += piece) {
        const sighting seen = as_told(self, each, each->seen.time.lo + piece, goes_on);
        self->tell(self->context, config->on_event, &seen, true);
    }
    if (ends) {
        const sighting seen = as_told(self, each, until, goes_on);
        self->tell(self->context, config->on_event, &seen, false);
    }
}

static void settle_train(trails *self, size_t count, double now, ending how)
{
    const sighting *last = &self->each[self->members[count - 1]].seen;
    const bool is_over = !last->open_end && last->time.hi + wait_after(self, last) < now;
    const size_t joined = gpufft_join_pulses(self->pulses, count, last->slack, 0, self->scratch);
    for (size_t i = 0, member = 0; i < joined; i++) {
        trail *head = &self->each[self->members[member++]];
        for (size_t part = 1; part < self->pulses[i].parts; part++) {
            trail *next = &self->each[self->members[member++]];
            gpufft_sighting_join(&head->seen, &next->seen);
            head->seen.pause = self->pulses[i].pause;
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
    qsort(self->each, self->count, sizeof *self->each, by_start);
    for (size_t i = 0; i < self->count; i++)
        self->each[i].taken = false;
    for (size_t i = 0; i < self->count; i++)
        if (!self->each[i].taken)
            settle_train(self, gather_train(self, i), now, how);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!isnan(self->each[i].born))
            self->each[kept++] = self->each[i];
    self->count = kept;
}
