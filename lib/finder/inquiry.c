/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/inquiry.h"

#include <string.h>

enum { MOST_TRIES = 8, MOST_ROUNDS = 3, MOST_MOVES = 8 };

/** The longest part of a time that no known signal in the same band shares, if that is enough. */
static extent clear_part(scene *window, extent time, extent band)
{
    extent part = time;
    const size_t count = gpufft_calendar_find(&window->known.times, time, window->numbers);
    for (size_t i = 0; i < count; i++) {
        const emitter *other = &window->known.each[window->numbers[i]];
        const extent taken = widened(other->seen.time, other->seen.slack);
        if (other->gone || band_overlap(band, other->reach) < 0 || overlap_of(part, taken) <= 0)
            continue;
        const extent before = {part.lo, taken.lo}, after = {taken.hi, part.hi};
        const extent longer = width_of(before) > width_of(after) ? before : after;
        part = width_of(longer) > width_of(time) / 5 ? longer : part;
    }
    return part;
}

static void read_band_next(inquiry *self, scene *window, inquiry_step then)
{
    const sighting *seen = &self->found.seen;

    self->hint = (spectrum_hint){clear_part(window, seen->time, seen->core),
                                 seen->core,
                                 seen->power / width_of(seen->core),
                                 2 * width_of(seen->band),
                                 seen->pause,
                                 self->hint.whole,
                                 then == STEP_EDGES && seen->pause == 0 && self->moves == 0,
                                 false};
    self->step = self->keeps_band ? STEP_FOUND : STEP_BAND;
    self->then = then;
    self->tries = 0;
}

/** False if the step needs no question. */
static bool pose(inquiry *self, scene *window)
{
    const sighting *seen = &self->found.seen;
    if (self->step < STEP_FOUND && scene_is_spent(window)) {
        self->step = self->rounds > 0 || self->keeps_band ? STEP_FOUND : STEP_LATER;
        window->crowded = true;
    }
    if (self->step == STEP_BAND)
        self->asked = gpufft_spectrum_question(window, &self->hint);
    else if (self->step == STEP_TIMES)
        self->asked = gpufft_wide_profile(window, seen, self->range);
    else if (self->step == STEP_EDGES && !gpufft_close_profile(window, seen, &self->asked))
        self->step = STEP_FOUND;
    return self->step < STEP_FOUND;
}

/** One signal keeps its power as it moves. What was followed was others. */
static void give_up_following(inquiry *self)
{
    self->found = self->unmoved;
    self->hint.whole = (extent){0, 0};
    self->hint.time = self->found.seen.time;
    self->spectrum = self->unmoved_spectrum;
    self->moves = MOST_MOVES;
    self->step = STEP_EDGES;
}

static void take_spectrum(inquiry *self, scene *window)
{
    const spectrum_verdict verdict =
        gpufft_spectrum_read(window, &self->asked, self->answer, &self->hint, &self->found);
    if (verdict == SPECTRUM_EMPTY && self->tries == 0) {
        /* Long frames do not reach the ends of a window. What lasts throughout, they must show. */
        const bool is_at_end =
            self->rounds > 0 && self->found.seen.open_start != self->found.seen.open_end;
        self->step = self->keeps_band || is_at_end ? STEP_FOUND : STEP_NOTHING;
        return;
    }
    if (verdict >= SPECTRUM_READ)
        self->spectrum = self->asked;
    if ((verdict == SPECTRUM_AGAIN || verdict == SPECTRUM_LATER) && ++self->tries < MOST_TRIES)
        return;
    const sighting *seen = &self->found.seen;
    if (self->found.seen.moves && !self->keeps_band &&
        !alike(seen->power, self->unmoved.seen.power, 1.6)) {
        give_up_following(self);
        return;
    }
    /* A valley in a comb has cut off most of the power that gave it its time. */
    const bool has_shrunk =
        4 * width_of(seen->band) < width_of(self->timed_band) && width_of(self->timed_band) > 0.1;
    if (self->then == STEP_EDGES && 2 * seen->power < self->timed_power && !has_shrunk &&
        width_of(self->hint.whole) == 0) {
        self->hint.whole = self->hint.band = self->timed_band;
        self->hint.is_line = self->hint.may_have_sidebands = false;
        self->tries = 1;
        return;
    }
    const bool has_moved = (has_shrunk && 2 * seen->power < self->timed_power) ||
                           band_overlap(seen->core, self->timed_band) < width_of(seen->core) / 2;
    const double length = width_of(seen->time);
    const extent around = meet_of(widened(seen->time, LONGEST_PAUSE * length),
                                  (extent){0, (double)window->planes.length});
    const bool lacks_context = is_pulse(seen) && !holds(self->range, around);
    self->step = self->then == STEP_EDGES && (has_moved || lacks_context) && !self->keeps_band &&
                         self->rounds < MOST_ROUNDS
                     ? STEP_TIMES
                     : self->then;
    /* A plain pulse may be one of a packet, whose timing takes several to show. */
    self->range = widened(seen->time,
                          is_pulse(seen) ? 2 * LONGEST_PAUSE * length
                                         : 0.75 * length + 32 / width_of(seen->band) + seen->pause);
    self->tries = 0;
}

/** Whether what was found may go on beyond the profile, which then grows. */
static bool widen_range(inquiry *self, const scene *window, const transmissions *found)
{
    const pulse *first = window->pulses, *last = first + found->count - 1;
    const double length = (double)window->planes.length, more = 1.5 * width_of(self->range);
    const double before = greater(first->pause, 8 / first->width) + 2 * found->slack;
    const double after = greater(last->pause, 8 / last->width) + 2 * found->slack;
    const bool early = self->range.lo > 0 && first->time.lo - before < found->seen.lo;
    const bool late = self->range.hi < length && last->time.hi + after > found->seen.hi;
    self->range = (extent){self->range.lo - early * more, self->range.hi + late * more};
    return early || late;
}

/** Whether a better inquiry has already grown over this one, and may well be the same packet. */
static bool is_covered(const inquiries *all, const inquiry *self)
{
    for (const inquiry *other = all->each;
         other < all->each + self->rank && self == all->each + self->rank && self->rounds == 0;
         other++)
        if (other->has_widened && other->step != STEP_LATER &&
            overlap_of(other->range, self->range) > 0 &&
            band_overlap(other->found.seen.core, self->found.seen.core) > 0)
            return true;
    return false;
}

static void take_times(inquiry *self, scene *window, const pulse *times, const transmissions *found)
{
    sighting *seen = &self->found.seen;
    const extent before = seen->time;
    const bool was_keyed = seen->pause > 0;
    seen->time = times->time;
    seen->slack = found->slack;
    seen->open_start = seen->time.lo <= 0;
    seen->open_end = seen->time.hi >= (double)window->planes.length;
    seen->pulse_length = times->shortest > 0 ? times->shortest : seen->pulse_length;
    const double pause = times->parts > 1 || found->count == 1 ? times->pause : 0;
    seen->pause = lesser(pause, was_keyed ? seen->pause : width_of(seen->time) / 2);
    if (self->step == STEP_TIMES) {
        self->timed_band = seen->core;
        self->timed_power = seen->power;
        self->rounds++;
        read_band_next(self, window, STEP_EDGES);
    } else if (seen->pause > 0 && !was_keyed && self->rounds < MOST_ROUNDS) {
        read_band_next(self, window, STEP_TIMES);
    } else if (overlap_of(before, seen->time) < 0.7 * width_of(hull_of(before, seen->time))) {
        read_band_next(self, window, STEP_FOUND);
    } else {
        seen->power *= gpufft_share_of_frames(&self->spectrum, self->hint.time) /
                       gpufft_share_of_frames(&self->spectrum, seen->time);
        self->step = STEP_FOUND;
    }
}

/** For a signal that drifts, sweeps or hops: takes all that the second profile took in. */
static void follow(inquiry *self)
{
    self->unmoved = self->found;
    self->unmoved_spectrum = self->spectrum;
    sighting *seen = &self->found.seen;
    const double size = (double)plane_size(self->asked.plane), first = (double)self->asked.column;
    const extent taken = {(first - 1) / size, (first + (double)self->asked.box_columns) / size};
    seen->band = seen->core = self->hint.whole = width_of(taken) < 1 ? taken : seen->band;
    self->range = widened(seen->time, 2 * width_of(seen->time));
    seen->moves = true;
    self->step = STEP_TIMES;
}

static void take_profile(inquiries *all, inquiry *self, scene *window)
{
    transmissions found = gpufft_profile_read(window, &self->asked, self->answer, &self->found.seen,
                                              self->step == STEP_EDGES);
    if (self->found.seen.moves && !self->keeps_band && self->step == STEP_TIMES &&
        (found.is_crowded || found.count == 0)) {
        give_up_following(self);
        return;
    }
    if (found.count == 0) {
        /* A neighbour may hide it in short frames. But a line may only be that neighbour's comb. */
        const bool stands =
            self->step == STEP_EDGES && !is_pulse(&self->found.seen) && !self->hint.is_line;
        self->step = self->keeps_band || stands ? STEP_FOUND : STEP_NOTHING;
        return;
    }
    if (self->step == STEP_TIMES && !self->found.seen.moves && widen_range(self, window, &found)) {
        self->step = is_covered(all, self) ? STEP_LATER : STEP_TIMES;
        self->has_widened = true;
        return;
    }
    if (found.goes_on && !self->keeps_band && self->moves < MOST_MOVES) {
        self->moves++;
        follow(self);
        return;
    }
    const bool is_followed = self->found.seen.moves && !self->keeps_band;
    /* Of what following has found, only the part that holds its first time is the same signal. */
    for (size_t i = 1; i < found.count && is_followed; i++)
        if (overlap_of(window->pulses[i].time, self->unmoved.seen.time) >
            overlap_of(window->pulses->time, self->unmoved.seen.time))
            window->pulses[0] = window->pulses[i];
    found.count = is_followed ? 1 : found.count;
    /* Parts that were found to be one come apart again only at a long pause. */
    for (size_t i = 1; i < found.count && self->keeps_band; i++)
        if (8 * (window->pulses[i].time.lo - window->pulses[i - 1].time.hi) <
            width_of(self->found.seen.time)) {
            window->pulses[i - 1].time.hi = window->pulses[i].time.hi;
            memmove(window->pulses + i, window->pulses + i + 1,
                    (--found.count - i) * sizeof(pulse));
            i--;
        }
    /* Where there is no room, the rest come as one. */
    const size_t room = MOST_SIGHTINGS - all->count + 1;
    if (found.count > room) {
        window->pulses[room - 1].time.hi = window->pulses[found.count - 1].time.hi;
        window->crowded = true;
        found.count = room;
    }
    for (size_t i = 1; i < found.count; i++) {
        inquiry *added = &all->each[all->count++];
        *added = *self;
        added->answer = NULL;
        take_times(added, window, &window->pulses[i], &found);
    }
    take_times(self, window, window->pulses, &found);
}

gpufft_status gpufft_inquire(inquiries *self, scene *window)
{
    for (bool asking = true; asking;) {
        asking = false;
        for (inquiry *each = self->each; each < self->each + self->count; each++) {
            each->answer =
                pose(each, window) ? gpufft_planes_ask(&window->planes, &each->asked) : NULL;
            asking |= each->answer != NULL;
        }
        TRY(gpufft_planes_answer(&window->planes));
        for (inquiry *each = self->each; each < self->each + self->count; each++)
            if (each->answer && each->step == STEP_BAND)
                take_spectrum(each, window);
            else if (each->answer)
                take_profile(self, each, window);
    }
    return GPUFFT_OK;
}
