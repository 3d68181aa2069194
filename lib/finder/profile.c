/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/profile.h"

#include "base/vectorized.h"
#include "monitor/row_input.h"

#include <stdlib.h>
#include <string.h>

/* The evidence, as a log of likelihoods, that it takes to switch on, or off. */
#define SWITCH 7.0F
/* A signal has ended once it is this far under its usual level. */
#define DEPTH 30.0
/* A signal stands clear of the noise from this ratio up. */
#define CLEAR 8.0
/* The standard deviation of a Hann frame's energy in time, as a share of its length. */
#define FRAME_SPREAD 0.1414

static question profile_over(const scene *self, size_t p, extent band, extent range, double spacing)
{
    question asked = rows_within(self, p, range);
    columns_over(&asked, band);
    asked.weighted = true;
    asked.box_rows = floor_power_of_two((size_t)(spacing / ((double)plane_size(p) / 2)));
    while (asked.rows > asked.box_rows * (MOST_POINTS - 2))
        asked.box_rows *= 2;
    asked.row_step = asked.box_rows;
    return asked;
}

/** The density that gives a weighted mean of 1 over a question's columns. */
static double base_under(const scene *self, const question *asked)
{
    const size_t size = plane_size(asked->plane);
    const float *base = self->model.planes[asked->plane].base;
    float weight = 0;
    for (size_t k = 0; k < asked->box_columns; k++)
        weight += 1 / base[((size_t)asked->column + k) & (size - 1)];
    return (double)asked->box_columns / weight;
}

/** The mean density that a signal gives to a question's columns. */
static double density_in(const question *asked, const sighting *seen)
{
    const double size = (double)plane_size(asked->plane);
    return 0.9 * seen->power * size / ((double)asked->box_columns + 0.5);
}

question gpufft_wide_profile(const scene *self, const sighting *seen, extent range)
{
    const double width = width_of(seen->core), length = width_of(seen->time);
    size_t p = 0;
    while (p + 1 < self->planes.count && (double)plane_size(p) * width < 2 &&
           (double)plane_size(p + 1) <= (seen->pause > 0 ? seen->pause / 4 : length))
        p++;
    return profile_over(self, p, seen->core, range,
                        lesser(6 / width, length / (is_pulse(seen) ? 4 : 32)));
}

bool gpufft_close_profile(const scene *self, const sighting *seen, question *asked)
{
    const double length = width_of(seen->time), width = width_of(seen->core);
    /* Only a narrow band can be a line of a train of pulses. */
    const double usual = length / (length * width < 64 ? 1024 : length * width < 1024 ? 384 : 128);
    const double spacing =
        seen->pause > 0 ? bounded(seen->pause / 16, length / 8192, usual) : usual;
    const double gain = gpufft_mean_gain(&self->model, seen->time);
    for (size_t p = 0; p < self->planes.count; p++) {
        const double size = (double)plane_size(p);
        if (PLANE_STEP * size < lesser(4 * spacing, greater(0.5 / width, spacing)) &&
            p + 1 < self->planes.count && size * width < 2)
            continue;
        *asked =
            profile_over(self, p, widened(seen->core, seen->moves ? width / 2 : 0),
                         widened(seen->time, 2 * seen->slack + 3 * size + length / 16), spacing);
        const double ratio = density_in(asked, seen) / (base_under(self, asked) * gain);
        const bool is_last = size * width >= 2 || p + 1 == self->planes.count;
        if (ratio >= (size > length / 16 ? CLEAR / 4 : CLEAR) || is_last)
            return size / 2 * (double)asked->box_rows < seen->slack / 1.5 || seen->slack == 0;
    }
    return false;
}

/** Levels are multiples of the base. */
typedef struct {
    long count;
    double start, step, size; /* The first point's middle, the points' distance, and a frame. */
    double freedom;
    float *most, *least; /* What the signal and the noise have together, after all doubts. */
    float *score;
    double level, threshold;
} profile;

static long index_at(const profile *view, double time)
{
    return (long)bounded((time - view->start) / view->step + 0.5, 0, (double)view->count - 1);
}

static void darken(profile *view, extent time, double shade)
{
    const double reach = 0.45 * view->size + view->step / 2;
    const double first = ceil((time.lo - reach - view->start) / view->step);
    const double last =
        lesser((time.hi + reach - view->start) / view->step, (double)view->count - 1);
    for (long i = (long)greater(first, 0); (double)i <= last; i++)
        view->least[i] -= (float)shade;
}

static profile profile_of(scene *self, const question *asked, const float *sums)
{
    const double size = (double)plane_size(asked->plane), rows = (double)asked->box_rows;
    const extent time = time_of(asked);
    profile view = {.count = (long)divide_up(asked->rows, asked->box_rows),
                    .start = time.lo + rows * size / 4 + 0.5,
                    .step = rows * size / 2,
                    .size = size,
                    .freedom = freedom_of(rows, (double)asked->box_columns),
                    .most = self->values[0],
                    .least = self->values[1],
                    .score = self->values[2]};
    const double base = base_under(self, asked);
    const float scale =
        (float)(1 / (rows * (double)asked->box_columns * (asked->weighted ? 1 : base)));
    for (long i = 0; i < view.count; i++)
        view.most[i] = sums[i] * scale;
    view.most[view.count - 1] *= (float)rows / (float)((asked->rows - 1) % asked->box_rows + 1);
    memcpy(view.least, view.most, (size_t)view.count * sizeof *view.least);
    for (long i = 0; i < view.count && self->model.steps; i++) {
        const double middle = view.start + (double)i * view.step;
        const extent gain = gpufft_gain_within(
            &self->model, widened((extent){middle, middle}, view.step / 2 + size / 4));
        view.most[i] /= (float)gain.lo;
        view.least[i] /= (float)gain.hi;
    }

    const extent band = {((double)asked->column - 0.5) / size,
                         ((double)(asked->column + (int64_t)asked->box_columns) - 0.5) / size};
    const size_t count = gpufft_find_shading(&self->known, size, time, band, self->numbers);
    for (size_t i = 0; i < count; i++) {
        const emitter *source = &self->known.each[self->numbers[i]];
        const sighting *other = &source->seen;
        const extent shade = gpufft_shade_of(source, size, band);
        const double unit = base * gpufft_gain_within(&self->model, other->time).lo;
        if (shade.lo > 0.02 * unit)
            darken(&view, widened(other->time, other->slack), shade.lo / unit);
        const double click = (shade.hi - shade.lo) / unit / greater(rows / 2, 1);
        if (!other->open_start)
            darken(&view, widened((extent){other->time.lo, other->time.lo}, other->slack), click);
        if (!other->open_end)
            darken(&view, widened((extent){other->time.hi, other->time.hi}, other->slack), click);
    }
    return view;
}

/** Scores each point by how much likelier it is with the signal on. One in doubt has `undecided`.
 */
VECTORIZED static void score_points(profile *view, double level, double highest_threshold,
                                    float undecided)
{
    view->level = level = greater(level, 1.1);
    const double even = log(level) / (1 - 1 / level);
    view->threshold = greater(even, 1 + lesser((level - 1) / DEPTH, highest_threshold));
    const float threshold = (float)view->threshold;
    const float weight = (float)(view->freedom * lesser(log(level), 4)) / threshold;
    const float doubtful = undecided * weight * (threshold - 1);
    for (long i = 0; i < view->count; i++) {
        const float on = view->least[i] - threshold, off = view->most[i] - threshold;
        const float score = on > 0 ? on * weight : off <= 0 ? off * weight : doubtful;
        view->score[i] = score < 4 * SWITCH ? score : 4 * SWITCH;
    }
}

/** Viterbi's search. Leaves 1 as the score of each point that is on, and else 0. */
static void decide(profile *view)
{
    float lead = 0;
    for (long i = 0; i < view->count; i++) {
        lead = lower(higher(lead, -SWITCH), SWITCH) + view->score[i];
        view->score[i] = lead;
    }
    bool on = lead > 0;
    for (long i = view->count - 1; i >= 0; i--) {
        on = (view->score[i] > SWITCH) | (on & (view->score[i] >= -SWITCH));
        view->score[i] = on;
    }
}

/** Of the points that are surely the signal's, or else 0. */
VECTORIZED static double mean_level(const profile *view, long first, long last, bool only_on,
                                    double most)
{
    const float least_score = only_on ? 1 : -INFINITY, highest = (float)lesser(most, FLT_MAX);
    float sums[POINT_LANES] = {0};
    int32_t count = 0;
    for (long i = first; i <= last; i += POINT_LANES) {
        const float *levels = view->most + i, *sure = view->least + i, *scores = view->score + i;
        const int left = (int)(last - i);
#pragma GCC unroll 1
        for (int k = 0; k < POINT_LANES; k++) {
            const int32_t mask = -((k <= left) & (scores[k] >= least_score) &
                                   (levels[k] <= highest) & (sure[k] >= levels[k] / 2));
            sums[k] += masked(levels[k], mask);
            count -= mask;
        }
    }
    double sum = 0;
    for (int k = 0; k < POINT_LANES; k++)
        sum += sums[k];
    return count > 0 ? sum / count : 0;
}

/** Where the signal starts, or ends, from the outermost of its points and those behind it. */
static double edge_at(const profile *view, long outer, long inner, long inward)
{
    const long room = labs(inner - outer), skipped = room >= 4 ? 2 : room / 2;
    const long taken = room / 2 < 16 ? room / 2 + 1 : 16;
    double level = 0;
    for (long i = 0; i < taken && skipped + i <= room; i++)
        level += (view->most[outer + (skipped + i) * inward] - 1) / (double)taken;
    const double middle = view->start + (double)outer * view->step;
    if (level < 2 || view->least[outer] < view->threshold)
        return middle - (double)inward * view->step / 2;
    const double share = bounded((view->most[outer] - 1) / level, 0.03, 0.97);
    const double box = view->step > view->size / 2 ? view->step * view->step / 12 : 0;
    const double spread = sqrt(pow(FRAME_SPREAD * view->size, 2) + box);
    return middle - (double)inward * spread * log(share / (1 - share)) / 1.85;
}

/**
 * How much earlier than a sharp one a pulse's edge begins, if it ramps. Points that are neither on
 * nor off measure its slope, once those that the frames alone would give are taken off.
 */
static double ramp_before(const profile *view, long outer, long inner, long inward, double edge)
{
    const long room = labs(inner - outer);
    double level = 0, count = 0;
    for (long i = room / 4; i <= room - room / 4; i++, count++)
        level += view->most[outer + i * inward] - 1;
    level /= count;
    if (level < CLEAR || room < 3 || outer - inward < 0 || outer - inward >= view->count)
        return 0;
    double between = 0, area = 0;
    long end = -1;
    for (double share = 0; share < 0.85 && end <= room / 2; end++) {
        share = bounded((view->most[outer + end * inward] - 1) / level, 0, 1);
        between += share * (1 - share);
        area += share;
    }
    const double half = ((double)end - 0.5 - area) * view->step;
    for (long i = -1; i < end; i++) {
        const double share =
            gpufft_energy_before(0.5 + ((double)i * view->step - half) / view->size);
        between -= share * (1 - share);
    }
    const double frame = FRAME_SPREAD * view->size,
                 more = greater(between, 0) * view->step * sqrt(M_PI);
    const double start = half - 2.5 * sqrt(more * (more + 2 * frame));
    const double sharp = (edge - view->start - (double)outer * view->step) * (double)inward;
    return bounded(sharp - start, 0, (double)room * view->step / 16);
}

static size_t list_pulses(scene *self, const profile *view, const question *asked,
                          const sighting *seen, bool is_close)
{
    const bool at_start = asked->row == 0;
    const bool at_end = asked->row + asked->rows == self->planes.each[asked->plane].rows;
    size_t count = 0;
    for (long first = 0, last = 0; first < view->count; first = ++last) {
        if (view->score[first] == 0)
            continue;
        bool sure = false;
        for (; last < view->count && view->score[last] > 0; last++)
            sure |= view->least[last] > view->threshold;
        last--;
        extent time = {first == 0 && at_start ? 0 : edge_at(view, first, last, 1),
                       last == view->count - 1 && at_end ? (double)self->planes.length
                                                         : edge_at(view, last, first, -1)};
        if (is_plain(width_of(time), sharp_core_of(seen)) && view->step == view->size / 2) {
            /* Frames cannot tell a short ramp from none, so half of such a one is assumed. */
            const double least = lesser(view->size / 6, width_of(time) / 32);
            time = (extent){time.lo - greater(ramp_before(view, first, last, 1, time.lo), least),
                            time.hi + greater(ramp_before(view, last, first, -1, time.hi), least)};
        }
        if (width_of(time) < view->size / 4)
            time = widened(time, (view->size / 4 - width_of(time)) / 2);
        if (is_close) {
            time.lo =
                first == 0 || time.lo < seen->time.lo - 1.5 * seen->slack ? seen->time.lo : time.lo;
            time.hi = last == view->count - 1 || time.hi > seen->time.hi + 1.5 * seen->slack
                          ? seen->time.hi
                          : time.hi;
        }
        time = meet_of(time, (extent){0, (double)self->planes.length});
        if (width_of(time) <= 0 || (!sure && width_of(time) <= 0.8 * width_of(seen->time)))
            continue;
        /* Gaps that long frames show only at times are left to the second profile. */
        const bool is_unclear = !is_close && asked->plane > 0 && count > 0 &&
                                time.lo - self->pulses[count - 1].time.hi < 2 * view->size;
        if (is_unclear)
            self->pulses[count - 1].time.hi = time.hi;
        else
            self->pulses[count++] =
                (pulse){time, sharp_core_of(seen), width_of(seen->band), 0, 1, 0};
    }
    return count;
}

transmissions gpufft_profile_read(scene *self, const question *asked, const float *sums,
                                  const sighting *seen, bool is_close)
{
    profile view = profile_of(self, asked, sums);
    const double unit = base_under(self, asked) * gpufft_mean_gain(&self->model, seen->time);
    const double own = density_in(asked, seen) / unit;
    const long first = index_at(&view, seen->time.lo), last = index_at(&view, seen->time.hi);
    const float undecided =
        is_close || (width_of(seen->core) < 2 * seen->blur && view.size > 1024) ? 0.05F : -0.02F;
    const double highest = is_close ? own / 4 : INFINITY;
    double level =
        is_close ? 1 + own : greater(mean_level(&view, first, last, false, INFINITY), 1 + own / 4);
    for (int pass = 0; pass < 3; pass++) {
        score_points(&view, level, highest, undecided);
        decide(&view);
        level = mean_level(&view, first, last, true, is_close ? 1 + 100 * own : INFINITY);
        if (level <= 1 || alike(level - 1, view.level - 1, 1.5) || (is_close && own < CLEAR / 4))
            break;
    }
    transmissions found = {.slack = view.step * (1 + 8 / (view.freedom * pow(view.level - 1, 2))),
                           .seen = time_of(asked)};
    const long from = is_close ? first : 0, points = is_close ? last + 1 - first : view.count;
    for (long i = 0; i < 16 && points >= 16 && (is_close || seen->moves); i++) {
        const double mean = mean_level(&view, from + i * points / 16,
                                       from + (i + 1) * points / 16 - 1, false, INFINITY);
        found.is_crowded |= mean - 1 > 2 * own;
    }
    if (is_close && own >= CLEAR && seen->pause == 0 && !found.is_crowded) {
        const long outside = (long)((1.5 * seen->slack + view.size) / view.step) + 1;
        const double inside = mean_level(&view, first, last, false, INFINITY) - 1;
        const double before = mean_level(&view, 0, first - outside, false, INFINITY) - 1;
        const double after = mean_level(&view, last + outside, view.count - 1, false, INFINITY) - 1;
        found.goes_on =
            alike(inside, own, 2.5) && (alike(before, inside, 1.4) || alike(after, inside, 1.4));
    }
    const size_t count =
        gpufft_join_pulses(self->pulses, list_pulses(self, &view, asked, seen, is_close),
                           found.slack, seen->pause, self->values[0]);
    for (size_t i = 0; i < count; i++)
        if (overlap_of(self->pulses[i].time, seen->time) > 0)
            self->pulses[found.count++] = self->pulses[i];
    return found;
}
