/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/search.h"

#include "finder/kin.h"
#include "finder/steadies.h"

#include <stdlib.h>

enum { MOST_WAVES = 256 };

/* A seed waits for a later wave if it is this far under the best, which may explain it. */
#define WAVE_DEPTH 50.0F

gpufft_status gpufft_search_create(search **made, const transforms *shared, size_t length,
                                   size_t plane_count, double rbw_share)
{
    CALLOC(*made, 1);
    search *self = *made;
    self->room = length;
    self->window.real = gpufft_format_is_real(shared->format);
    self->window.rbw_share = rbw_share;
    TRY(gpufft_planes_open(&self->window.planes, shared, length, plane_count));
    TRY(gpufft_receiver_open(&self->window.model, length, plane_count));
    CALLOC(self->window.known.each, MOST_SIGHTINGS);
    CALLOC(self->waiting.each, MOST_SIGHTINGS);
    TRY(gpufft_trains_init(&self->window.trains, MOST_SIGHTINGS));
    return gpufft_seeds_open(&self->seeds, shared->device);
}

void gpufft_search_destroy(search *self)
{
    if (!self)
        return;
    gpufft_device *device = self->window.planes.shared->device;
    gpufft_planes_close(&self->window.planes);
    gpufft_seeds_close(&self->seeds, device);
    gpufft_receiver_close(&self->window.model);
    free(self->window.known.each);
    free(self->waiting.each);
    gpufft_trains_free(&self->window.trains);
    free(self);
}

/** The deviations that a normal variable passes with this chance. */
static double sigmas_of(double chance)
{
    extent range = {0, 32};
    while (width_of(range) > 1e-3)
        *(erfc(middle_of(range) / sqrt(2)) / 2 > chance ? &range.lo : &range.hi) = middle_of(range);
    return range.hi;
}

/** A steady signal with seeds in it all through the window wanders, or is keyed. */
static void shade_the_restless(search *self)
{
    scene *window = &self->window;
    const size_t count = window->known.times.count;
    gpufft_calendar_clear(&window->known.times, window->planes.length);
    for (emitter *steady = window->known.each; steady < window->known.each + count; steady++) {
        const extent band = steady->reach;
        unsigned eighths = 0;
        for (const seed *each = self->seeds.each; each < self->seeds.each + self->seeds.count;
             each++)
            if (width_of(each->band) < 4 * width_of(band) &&
                band_overlap(band, each->band) > width_of(each->band) / 4 &&
                each->excess * width_of(each->band) < 4 * steady->seen.power)
                eighths |=
                    1U << (unsigned)(8 * middle_of(each->time) / (double)window->planes.length);
        steady->restless = __builtin_popcount(eighths) >= 3;
        scene_add(window, steady, steady->restless);
    }
}

static bool is_shaded(scene *window, double size, extent time, extent band, double density)
{
    const size_t count = gpufft_find_shading(&window->known, size, time, band, window->numbers);
    return count > 0 &&
           density < gpufft_shade_in(&window->known, window->numbers, count, size, time, band);
}

static bool is_news(scene *window, const seed *box, bool *is_unsure)
{
    return !is_shaded(window, box->size, box->time, box->band, box->excess - box->allowance / 2) &&
           !gpufft_is_spilled_on(window, box, is_unsure);
}

/** Whether a better seed of this wave may turn out to be the same signal, or its cause. */
static bool is_claimed(search *self, const seed *next)
{
    const size_t count = gpufft_calendar_find(&self->claims, next->time, self->window.numbers);
    for (size_t i = 0; i < count; i++) {
        const inquiry *other = &self->waiting.each[self->window.numbers[i]];
        const spectrum_hint *box = &other->hint;
        if (overlap_of(other->range, next->time) > 0 &&
            (band_overlap(widened(box->band, 4 * width_of(box->band)), next->band) > 0 ||
             next->excess * width_of(next->band) * 10 < box->density * width_of(box->band)))
            return true;
    }
    return false;
}

/** Starts an inquiry for each seed that is news and is not claimed. Only the claimed ones stay. */
static void choose_wave(search *self)
{
    gpufft_calendar_clear(&self->claims, self->window.planes.length);
    self->waiting.count = 0;
    size_t kept = 0;
    float least = 0;
    for (const seed *each = self->seeds.each; each < self->seeds.each + self->seeds.count; each++) {
        bool is_unsure = false;
        if (!is_news(&self->window, each, &is_unsure))
            continue;
        least = least > 0 ? least : each->deflection / WAVE_DEPTH;
        if (is_unsure || self->waiting.count == WAVE_SEEDS || each->deflection < least ||
            is_claimed(self, each)) {
            self->seeds.each[kept++] = *each;
            continue;
        }
        const extent claim = widened(each->time, width_of(each->time) + each->size);
        self->waiting.each[self->waiting.count] =
            (inquiry){.then = STEP_TIMES,
                      .rank = self->waiting.count,
                      .hint = {.time = each->time, .band = each->band, .density = each->excess},
                      .range = claim,
                      .found.seen.time = each->time};
        self->chosen[self->waiting.count++] = *each;
        gpufft_calendar_add(&self->claims, claim);
    }
    self->seeds.count = kept;
}

static int by_rank(const void *first, const void *second)
{
    const inquiry *a = *(const inquiry *const *)first, *b = *(const inquiry *const *)second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a > b) - (a < b);
}

/** Pieces of a packet may be known already, so each part of it is judged by itself. */
static bool has_news(scene *window, const sighting *seen, double size)
{
    const int parts = seen->pause > 0 ? 6 : 1;
    const double length = width_of(seen->time) / parts,
                 density = seen->power / width_of(seen->core);
    for (int i = 0; i < parts; i++) {
        const extent part = shifted((extent){0, length}, seen->time.lo + i * length);
        if (!is_shaded(window, lesser(size, length), part, seen->core, density))
            return true;
    }
    return false;
}

/** Whether the known signals in its place are only parts of it, such as one tone of two. */
static bool outgrows(scene *window, const sighting *seen)
{
    const size_t count = gpufft_calendar_find(&window->known.times, seen->time, window->numbers);
    double known = 0;
    for (size_t i = 0; i < count; i++) {
        const sighting *other = &window->known.each[window->numbers[i]].seen;
        if (overlap_of(other->time, seen->time) <= 0 || band_overlap(other->band, seen->band) <= 0)
            continue;
        if (!holds(
                widened(seen->time, 2 * (seen->slack + other->slack) + width_of(seen->time) / 50),
                other->time))
            return false;
        known += other->power * lesser(width_of(other->time) / width_of(seen->time), 1);
    }
    return known > 0 && seen->power > 1.15 * known;
}

static void accept_wave(search *self)
{
    scene *window = &self->window;
    inquiry **order = (inquiry **)window->pulses;
    size_t count = 0;
    const size_t left = self->seeds.count;
    for (inquiry *each = self->waiting.each; each < self->waiting.each + self->waiting.count;
         each++)
        if (each->step == STEP_FOUND)
            order[count++] = each;
        else if (each->step == STEP_LATER)
            self->seeds.each[self->seeds.count++] = self->chosen[each->rank];
    if (self->seeds.count > left)
        gpufft_seeds_sort(&self->seeds);
    qsort((void *)order, count, sizeof(inquiry *), by_rank);
    for (size_t i = 0; i < count; i++) {
        emitter *found = &order[i]->found;
        sighting *seen = &found->seen;
        const double size = (double)plane_size(order[i]->spectrum.plane);

        found->restless = true;
        if (has_news(window, seen, size) || outgrows(window, seen))
            scene_add(window, found, true);
    }
}

static bool is_under_a_burst(scene *window, const seed *box)
{
    const size_t count = gpufft_calendar_find(&window->known.times, box->time, window->numbers);
    for (size_t i = 0; i < count; i++) {
        const sighting *burst = &window->known.each[window->numbers[i]].seen;
        if (!is_throughout(burst) && overlap_of(burst->time, box->time) > 0 &&
            burst->power > 2 * box->excess * width_of(box->band))
            return true;
    }
    return false;
}

/** What is left over comes as one, so that no signal goes untold. */
static void lump_the_rest(search *self)
{
    scene *window = &self->window;
    emitter rest = {0};
    for (const seed *each = self->seeds.each; each < self->seeds.each + self->seeds.count; each++) {
        const double noise = each->allowance;
        sighting part = {.time = each->time,
                         .band = each->band,
                         .core = each->band,
                         .power = each->excess * width_of(each->band),
                         .peak = middle_of(each->band),
                         .density = each->excess,
                         .noise = noise,
                         .level = each->excess + noise,
                         .level_share = width_of(each->band)};
        gpufft_sighting_center(&part);
        if (each == self->seeds.each)
            rest.seen = part;
        rest.seen.time = hull_of(rest.seen.time, part.time);
        rest.seen.band = hull_of(rest.seen.band, part.band);
    }
    window->crowded = rest.seen.is_lump = true;
    scene_add(window, &rest, false);
}

static gpufft_status sum_parts(search *self)
{
    const search_order *order = &self->order;
    for (size_t i = 0; i < order->part_count; i++) {
        question asked = rows_within(&self->window, order->report_plane,
                                     (extent){order->cuts[i], order->cuts[i + 1]});
        asked.box_columns = 1;
        asked.across = plane_size(order->report_plane);
        self->parts[i] = gpufft_planes_ask(&self->window.planes, &asked);
        self->part_rows[i] = asked.rows;
    }
    return gpufft_planes_answer(&self->window.planes);
}

gpufft_status gpufft_search_run(search *self)
{
    const search_order *order = &self->order;
    scene *window = &self->window;
    window->crowded = false;
    gpufft_calendar_clear(&window->known.times, order->length);
    TRY(gpufft_planes_fill(&window->planes, order->length, order->plane_count));
    TRY(gpufft_receiver_learn(&window->model, &window->planes, &order->before, order->floor_width));
    /* There is about one box for each sample. */
    const double sigmas = sigmas_of(order->false_alarm_rate);
    TRY(gpufft_find_steady(window, &self->waiting, sigmas));
    TRY(gpufft_seeds_find(&self->seeds, &window->planes, &window->model, sigmas));
    window->crowded |= self->seeds.crowded;
    const size_t steady_count = window->known.times.count;
    shade_the_restless(self);
    for (size_t wave = 0; self->seeds.count > 0 && wave < MOST_WAVES && !scene_is_spent(window);
         wave++) {
        choose_wave(self);
        TRY(gpufft_find_spills(window));
        TRY(gpufft_inquire(&self->waiting, window));
        accept_wave(self);
        gpufft_join_packets(window);
    }
    /* Of the seeds that there was no time for, only those that are news still count. */
    size_t left = 0;
    for (size_t i = 0; i < self->seeds.count; i++)
        if (is_news(window, &self->seeds.each[i], &(bool){false}) &&
            !is_under_a_burst(window, &self->seeds.each[i]))
            self->seeds.each[left++] = self->seeds.each[i];
    self->seeds.count = left;
    for (size_t i = 0; i < steady_count; i++)
        gpufft_calendar_mark(&window->known.times, i, window->known.each[i].seen.time);
    gpufft_mark_images(window);
    TRY(gpufft_join_kin(window, &self->waiting));
    TRY(gpufft_mark_spurs(window, sigmas));
    gpufft_mend_faint_lines(window);
    if (self->seeds.count > 0)
        lump_the_rest(self);
    return sum_parts(self);
}
