/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/gain.h"

#include "finder/quiet.h"

enum {
    GAIN_COLUMNS = 64,
    GLIMPSES = 8, /* In each step, of the power in each quarter of the band. */
    QUARTERS = 4,
    GLIMPSE_ROWS = 12,
    SHORTEST_RISE = 16384
};

/** Each value becomes the least, or the greatest, within `reach`. */
static void spread_extreme(float *to, const float *from, size_t count, size_t reach, bool least)
{
    for (size_t i = 0; i < count; i++) {
        float extreme = from[i];
        for (size_t j = i - min_size(i, reach); j <= i + reach && j < count; j++)
            extreme = least ? lower(extreme, from[j]) : higher(extreme, from[j]);
        to[i] = extreme;
    }
}

/** Of the second plane, which stand for a step. */
static size_t step_rows(const receiver *self)
{
    return min_size(self->noise.step_samples / 64, 64);
}

/**
 * Each step's gain is what the quietest part of the passband has over the floor. Signals only add,
 * so no column and no glimpse may be far under it.
 */
static void measure_gain(receiver *self, const float *sums, const float *glimpses, float *gain)
{
    const size_t count = self->noise.count;
    const double rows = (double)step_rows(self);
    const float *floor = self->planes[1].floor;
    const float passband = gpufft_ranked(floor, 2 * GAIN_COLUMNS, GAIN_COLUMNS * 3 / 2) / 4;
    float loudness[GAIN_COLUMNS] = {0}, bound[MOST_STEPS], quarters[QUARTERS] = {0};
    for (size_t k = 0; k < plane_size(0); k++)
        quarters[(k + 2) / 4 % QUARTERS] += self->planes[0].floor[k] * GLIMPSE_ROWS;
    for (size_t i = 0; i < count; i++)
        bound[i] = FLT_MAX;
    size_t columns = 0;
    for (size_t k = 0; k < GAIN_COLUMNS; k++) {
        const float expected = floor[2 * k] + floor[2 * k + 1];
        if (expected < 2 * passband)
            continue;
        for (size_t i = 0; i < count; i++) {
            self->table[columns * count + i] = sums[i * GAIN_COLUMNS + k] / expected / (float)rows;
            bound[i] = lower(bound[i], self->table[columns * count + i]);
        }
        columns++;
    }
    const noise_model model = model_of(freedom_of(rows, 2));
    gpufft_find_background(gain, &(past_rows){self->table, loudness, columns, count}, &model);
    float totals[MOST_STEPS];
    const float calm = gpufft_most_calm_total(totals, sums, count, GAIN_COLUMNS);
    const float margin = (float)(1 / level_passed(freedom_of(rows, 2), -4));
    for (size_t i = 0; i < count; i++) {
        gain[i] = lower(gain[i], bound[i] * margin);
        for (size_t j = i * GLIMPSES * QUARTERS; j < (i + 1) * GLIMPSES * QUARTERS; j++)
            if (quarters[j % QUARTERS] > 4 * GLIMPSE_ROWS * passband)
                gain[i] = lower(gain[i], 4 * glimpses[j] / quarters[j % QUARTERS]);
        /* The noise is back as soon as the signal that has turned it down pauses. */
        const extent time = {(double)i * (double)self->noise.step_samples,
                             (double)(i + 1) * (double)self->noise.step_samples};
        if ((totals[i] > calm || gpufft_clipped_within(self, time) > 0) && gain[i] > 0)
            gain[i] = higher(gain[i], 1);
    }
}

/** A rise that is short is a burst, and so is taken out. Silence, and its edges, count as one. */
static void smooth_gain(receiver *self, const float *measured)
{
    const size_t count = self->noise.count;
    const size_t reach = max_size(4, SHORTEST_RISE / 2 / self->noise.step_samples);
    float *gain = self->noise.gain, low[MOST_STEPS], heard[MOST_STEPS];
    spread_extreme(low, measured, count, 1, true);
    for (size_t i = 0; i < count; i++)
        heard[i] = low[i] > 0 ? measured[i] : FLT_MAX;
    /* A median of three keeps steps, and drops a single low value. */
    for (size_t i = 0; i < count; i++) {
        const float a = heard[i > 0 ? i - 1 : min_size(1, count - 1)];
        const float b = heard[i + 1 < count ? i + 1 : count - min_size(2, count)];
        gain[i] = higher(lower(a, b), lower(higher(a, b), heard[i]));
    }
    spread_extreme(low, gain, count, reach, true);
    float least = FLT_MAX;
    for (size_t i = 0; i < count; i++)
        least = lower(least, low[i]);
    for (size_t i = 0; i < count; i++)
        low[i] = low[i] < FLT_MAX && least > 0 ? low[i] / least : 1;
    spread_extreme(gain, low, count, reach, false);
    for (size_t i = 0; i < count; i++) {
        self->noise.is_silent[i] = measured[i] == 0;
        gain[i] = self->noise.is_silent[i] ? 1 : gain[i];
    }
    self->steps = highest_of(gain, count) > 1.3F;
    for (size_t i = 0; i < count && !self->steps; i++)
        gain[i] = 1;
    spread_extreme(self->least_gain, gain, count, 1, true);
    spread_extreme(self->most_gain, gain, count, 1, false);
}

step_sums gpufft_gain_ask(receiver *self, planes *from)
{
    const size_t step = max_size(1024, 2 * floor_power_of_two((from->length - 1) / MOST_STEPS));
    self->noise =
        (noise_levels){.count = max_size((from->length - min_size(from->length, 64)) / step, 1),
                       .step_samples = step};
    self->steps = false;
    const size_t steps = self->noise.count;
    if (from->length <= SHORTEST_RISE)
        return (step_sums){0};
    const question by_step = {.plane = 1,
                              .rows = steps * step / 64,
                              .box_rows = step_rows(self),
                              .row_step = step / 64,
                              .box_columns = 2,
                              .across = GAIN_COLUMNS};
    const question glimpsed = {.rows = steps * step / 8,
                               .box_rows = GLIMPSE_ROWS,
                               .row_step = step / 8 / GLIMPSES,
                               .column = -2,
                               .box_columns = 4,
                               .across = QUARTERS};
    const float *columns = gpufft_planes_ask(from, &by_step);
    return (step_sums){columns, gpufft_planes_ask(from, &glimpsed)};
}

void gpufft_gain_learn(receiver *self, step_sums sums)
{
    float gain[MOST_STEPS] = {0};
    for (size_t i = 0; i < self->noise.count; i++)
        gain[i] = 1;
    if (sums.columns)
        measure_gain(self, sums.columns, sums.glimpses, gain);
    smooth_gain(self, gain);
}

bool gpufft_has_even_envelope(const receiver *self, step_sums sums)
{
    const float *glimpses = sums.glimpses;
    if (!glimpses)
        return false;
    double sum = 0, squares = 0, changes = 0, products = 0, last = 0;
    for (size_t k = 0; k < plane_size(1); k++) {
        sum += self->planes[1].quiet[k];
        squares += (double)self->planes[1].quiet[k] * self->planes[1].quiet[k];
    }
    for (size_t i = 0; i < self->noise.count * GLIMPSES; i++, glimpses += QUARTERS) {
        const double power = (double)glimpses[0] + glimpses[1] + glimpses[2] + glimpses[3];
        changes += i > 0 ? (power - last) * (power - last) / 2 : 0;
        products += power * last;
        last = power;
    }
    /* This share of a glimpse's samples are independent. */
    const double share = sum * sum / (squares * (double)plane_size(1));
    return share > 0.25 && changes * 8 * GLIMPSE_ROWS * share < 0.6 * products;
}
