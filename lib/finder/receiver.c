/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/receiver.h"

#include "detector/background.h"
#include "detector/passband.h"
#include "monitor/row_input.h"

#include <stdlib.h>
#include <string.h>

enum {
    GAIN_COLUMNS = 64,
    GLIMPSES = 8, /* In each step, of the power in each quarter of the band. */
    QUARTERS = 4,
    GLIMPSE_ROWS = 12,
    SHORTEST_RISE = 16384,
    TABLE_FLOATS = 1 << 18
};

/* Further under the strongest signal, a transform in single precision has only its rounding. */
#define DYNAMIC_RANGE 1e-10F
#define CALM 4.0F

gpufft_status gpufft_receiver_open(receiver *self, size_t length, size_t plane_count)
{
    CALLOC(self->clipped_before, divide_up(length, GPUFFT_TALLY_RUN) + 2);
    CALLOC(self->table, TABLE_FLOATS);
    CALLOC(self->memory, 4 * plane_size(plane_count - 1));
    float *next = self->memory;
    for (size_t p = 0; p < plane_count; next += 3 * plane_size(p++))
        self->planes[p] = (plane_levels){next, next + plane_size(p), next + 2 * plane_size(p), 0};
    return GPUFFT_OK;
}

void gpufft_receiver_close(receiver *self)
{
    free(self->clipped_before);
    free(self->table);
    free(self->memory);
}

static size_t step_at(const receiver *self, double time)
{
    return (size_t)bounded(time / (double)self->noise.step_samples, 0,
                           (double)self->noise.count - 1);
}

extent gpufft_gain_within(const receiver *self, extent time)
{
    extent gain = {self->steps ? INFINITY : 1, 1};
    for (size_t i = step_at(self, time.lo); self->steps && i <= step_at(self, time.hi); i++)
        gain = hull_of(gain, (extent){self->least_gain[i], self->most_gain[i]});
    return gain;
}

double gpufft_mean_gain(const receiver *self, extent time)
{
    if (!self->steps)
        return 1;
    const size_t first = step_at(self, time.lo), last = step_at(self, time.hi);
    double sum = 0;
    for (size_t i = first; i <= last; i++)
        sum += self->most_gain[i];
    return sum / (double)(last - first + 1);
}

bool gpufft_silent_within(const receiver *self, extent time)
{
    bool silent = false;
    for (size_t i = step_at(self, time.lo); i <= step_at(self, time.hi); i++)
        silent |= self->noise.is_silent[i];
    return silent;
}

uint32_t gpufft_clipped_within(const receiver *self, extent time)
{
    if (!self->is_clipped)
        return 0;
    return self->clipped_before[(size_t)ceil(time.hi / GPUFFT_TALLY_RUN)] -
           self->clipped_before[(size_t)(time.lo / GPUFFT_TALLY_RUN)];
}

static void count_clipped(receiver *self, const float *runs, size_t count)
{
    unsigned unbounded = 0, any = 0;
    for (size_t i = 0; i < count; i++) {
        unbounded |= runs[i] < 0;
        any |= runs[i] > 0;
    }
    self->is_clipped = any && !unbounded;
    for (size_t i = 0; i < count && self->is_clipped; i++)
        self->clipped_before[i + 1] = self->clipped_before[i] + (uint32_t)runs[i];
}

/** Short stretches of a plane, spread over the window. */
static question sampling_of(const planes *from, size_t p)
{
    const size_t size = plane_size(p), rows = from->each[p].rows;
    const size_t wanted = (size_t)bounded(32768.0 / (double)size, p + 1 < PLANES ? 8 : 4,
                                          from->length > 1 << 21 ? 64 : 128);
    const size_t box_rows =
        (size_t)bounded((double)rows / (double)wanted, 2, 8 + (double)size / 256);
    const size_t count = min_size(wanted, rows / box_rows);
    const size_t step = count > 1 ? (rows - box_rows) / (count - 1) : rows;
    return (question){.plane = p,
                      .rows = (count - 1) * step + box_rows,
                      .box_rows = box_rows,
                      .row_step = step,
                      .box_columns = 1,
                      .across = size};
}

static noise_model model_of(double freedom)
{
    return (noise_model){{freedom, 1}, {freedom, 1}, 1, 1 / sqrt(freedom)};
}

/** The count is a multiple of 4. */
static float total_of(const float *values, size_t count)
{
    float parts[4] = {0};
    for (size_t i = 0; i < count; i += 4)
        for (size_t k = 0; k < 4; k++)
            parts[k] += values[i + k];
    return parts[0] + parts[1] + parts[2] + parts[3];
}

static float highest_of(const float *values, size_t count)
{
    float top = 0;
    for (size_t i = 0; i < count; i++)
        top = higher(top, values[i]);
    return top;
}

/** Sums each row. Those over the result hold a signal that is far stronger than all else. */
static float most_calm_total(float *totals, const float *rows, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        totals[i] = total_of(rows + i * size, size);
    return count < 16 ? INFINITY : CALM * gpufft_ranked(totals, count, max_size(count / 8, 5));
}

/** Such a signal may turn the receiver's gain down, and so its noise. Gives the rows that are left.
 */
static size_t drop_deafened(float *rows, size_t count, size_t size, float *scratch)
{
    float totals[BACKGROUND_MAX_ROWS];
    const float calm = most_calm_total(totals, rows, count, size);
    if (highest_of(totals, count) <= calm)
        return count;
    size_t calm_count = 0, kept = 0;
    memset(scratch, 0, size * sizeof *scratch);
    for (size_t i = 0; i < count; calm_count += totals[i++] <= calm)
        for (size_t k = 0; k < size && totals[i] <= calm; k++)
            scratch[k] += rows[i * size + k];
    const float share = 0.3F / (float)calm_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t low = 0;
        for (size_t k = 0; k < size; k++)
            low += rows[i * size + k] < share * scratch[k];
        if (totals[i] <= calm || low < size / 8)
            memmove(rows + kept++ * size, rows + i * size, size * sizeof *rows);
    }
    return kept;
}

/** Stretches of exact zeros are a squelch or padding, and say nothing about the noise. */
static void find_quiet(receiver *self, const question *asked, const float *sums, float *quiet)
{
    const size_t size = asked->across, count = divide_up(asked->rows, asked->row_step);
    const double hop = (double)size / 2;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const float *row = sums + i * size;
        const bool beside_silence =
            row[i > 0 ? -(ptrdiff_t)size : 0] == 0 || row[i + 1 < count ? size : 0] == 0;
        if (row[0] == 0 || (beside_silence && count > 16))
            continue;
        const double start = (double)(i * asked->row_step) * hop;
        const extent time = {start, start + (double)(asked->box_rows + 1) * hop};
        const double gain = self->steps ? gpufft_mean_gain(self, time) : 1;
        if (!alike(gain, gpufft_gain_within(self, time).lo, 1.2) && count > 16 && kept > 0)
            continue;
        const float scale = (float)(1 / (gain * (double)asked->box_rows));
        for (size_t k = 0; k < size; k++)
            self->table[kept * size + k] = row[k] * scale;
        kept++;
    }
    kept = drop_deafened(self->table, kept, size, quiet);
    float loudness[BACKGROUND_MAX_ROWS];
    for (size_t i = 0; i < kept; i++)
        loudness[i] = gpufft_loudness(self->table + i * size, size);
    memset(quiet, 0, size * sizeof *quiet);
    /* Among few stretches, one that is low by chance must not pass for the only quiet one. */
    const noise_model model =
        model_of(greater(freedom_of((double)asked->box_rows, 1) / (kept > 16 ? 1 : 4), 1));
    const past_rows past = {self->table, loudness, kept, size};
    const size_t used = kept ? gpufft_find_background(quiet, &past, &model) : 1;
    self->planes[asked->plane].quiet_rows = (double)(used * asked->box_rows);
}

/** A plane's level at a frequency, between its columns. */
static float level_between(const float *levels, size_t size, double frequency)
{
    const double place = (frequency + 1) * (double)size;
    const size_t k = (size_t)place;
    const float share = (float)(place - (double)k);
    return levels[k & (size - 1)] * (1 - share) + levels[(k + 1) & (size - 1)] * share;
}

float gpufft_taken_in(const float *levels, size_t size, size_t group, size_t column)
{
    float sum = 0;
    for (size_t i = 1; i < 4 * group; i++) {
        const float weight = 1 - fabsf((float)i / (float)(2 * group) - 1);
        sum += weight * weight * levels[((column - 2) * group + i) & (size - 1)];
    }
    return sum * 0.75F / (float)group;
}

/** The floor keeps the shape that it had, but for a gain that most of the passband agrees on. */
static void keep_under(floor_shape *shape, const floor_shape *before, float *scratch)
{
    const float passband = gpufft_ranked(before->bins, FLOOR_BINS, FLOOR_BINS * 3 / 4) / 4;
    size_t count = 0;
    for (size_t k = 0; k < FLOOR_BINS; k++)
        if (before->bins[k] >= passband)
            scratch[count++] = shape->bins[k] / before->bins[k];
    const float low = gpufft_ranked(scratch, count, count / 16);
    float gain = 0, agreeing = 0;
    for (size_t i = 0; i < count; i++) {
        gain += scratch[i] <= 1.4F * low ? scratch[i] : 0;
        agreeing += scratch[i] <= 1.4F * low ? 1 : 0;
    }
    gain /= agreeing;
    for (size_t k = 0; k < FLOOR_BINS; k++)
        if (before->bins[k] >= passband && shape->bins[k] > 2 * gain * before->bins[k])
            shape->bins[k] = gain * before->bins[k];
}

/* Pulses that come often fill every long frame, but not the short ones, which bound the floor. */
static void fit_floor(receiver *self, const planes *from, const floor_shape *before, double width,
                      float least)
{
    size_t p = min_size(from->count - 1, 2);
    while (p > 0 && self->planes[p].quiet_rows < 64)
        p--;
    const size_t size = plane_size(p);
    float *quiet = self->table, *fitted = quiet + size, *scratch = fitted + size;
    for (size_t k = 0; k < size; k++) {

        quiet[k] = self->planes[p].quiet[(k + size / 2) % size];
        for (size_t coarse = 0; coarse < p; coarse++) {
            const size_t columns = plane_size(coarse),
                         below = (k * columns / size + columns / 2) % columns;
            const float *levels = self->planes[coarse].quiet,
                        bound = higher(levels[below], levels[(below + 1) % columns]);
            quiet[k] = quiet[k] > 2 * bound ? bound : quiet[k];
        }
    }
    gpufft_fit_passband(fitted, quiet, size, width, 1 / sqrt(self->planes[p].quiet_rows),
                        self->is_even, scratch);
    for (size_t k = 0; k < FLOOR_BINS; k++)
        self->shape.bins[k] = higher(level_between(fitted, size, (double)k / FLOOR_BINS), least);
    self->shape.known = highest_of(quiet, size) > 0;
    if (before->known && self->shape.known)
        keep_under(&self->shape, before, scratch);

    const float passband = gpufft_ranked(self->shape.bins, FLOOR_BINS, FLOOR_BINS * 3 / 4);
    for (p = 0; p < from->count; p++) {
        const size_t columns = plane_size(p), group = FLOOR_BINS / columns;
        float *floor = self->planes[p].floor;
        for (size_t bin = 0, each = columns / FLOOR_BINS; bin < FLOOR_BINS && each > 0; bin++) {
            const float *bins = self->shape.bins, level = bins[(bin + FLOOR_BINS / 2) % FLOOR_BINS];
            const float slope =
                (bins[(bin + FLOOR_BINS / 2 + 1) % FLOOR_BINS] - level) / (float)each;
            for (int i = 0; i < (int)each; i++)
                floor[bin * each + (size_t)i] = level + slope * (float)i;
        }
        /* Short frames leak the passband into the stopband. */
        for (size_t k = 0; k < columns && group > 1; k++)
            floor[k] = higher(gpufft_taken_in(self->shape.bins, FLOOR_BINS, group, k + columns / 2),
                              lower(self->planes[p].quiet[k], passband / 30));
    }
}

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
    const float calm = most_calm_total(totals, sums, count, GAIN_COLUMNS);
    const float margin = (float)(1 / level_passed(freedom_of(rows, 2), -4));
    for (size_t i = 0; i < count; i++) {
        gain[i] = lower(gain[i], bound[i] * margin);
        for (size_t j = i * GLIMPSES * QUARTERS; j < (i + 1) * GLIMPSES * QUARTERS; j++)
            if (quarters[j % QUARTERS] > 4 * GLIMPSE_ROWS * passband)
                gain[i] = lower(gain[i], 4 * glimpses[j] / quarters[j % QUARTERS]);
        /* The noise is back as soon as the signal that has turned it down pauses. */
        if (totals[i] > calm && gain[i] > 0)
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

/** Only what passes the radio's filter follows the gain, so the rest must not seem to fall. */
static void allow_for_stopband(receiver *self, size_t plane_count)
{
    const float most = highest_of(self->noise.gain, self->noise.count);
    const float passband = gpufft_ranked(self->shape.bins, FLOOR_BINS, FLOOR_BINS * 3 / 4);
    for (size_t p = 0; p < plane_count; p++)
        for (float *floor = self->planes[p].floor, *end = floor + plane_size(p); floor < end;
             floor++)
            *floor = *floor < passband / 4 ? lower(*floor * most, passband / 4) : *floor;
}

/** Whether the whole band's power varies far less than that of noise of the same spectrum would. */
static bool has_even_envelope(const receiver *self, const float *glimpses, size_t count)
{
    double sum = 0, squares = 0, changes = 0, products = 0, last = 0;
    for (size_t k = 0; k < plane_size(1); k++) {
        sum += self->planes[1].quiet[k];
        squares += (double)self->planes[1].quiet[k] * self->planes[1].quiet[k];
    }
    for (size_t i = 0; i < count; i++, glimpses += QUARTERS) {
        const double power = (double)glimpses[0] + glimpses[1] + glimpses[2] + glimpses[3];
        changes += i > 0 ? (power - last) * (power - last) / 2 : 0;
        products += power * last;
        last = power;
    }
    /* This share of a glimpse's samples are independent. */
    const double share = sum * sum / (squares * (double)plane_size(1));
    return share > 0.25 && changes * 8 * GLIMPSE_ROWS * share < 0.6 * products;
}

/** No floor is under the rounding of the samples, or of the transforms. */
static float least_floor(receiver *self, const planes *from, const question *sampled,
                         const float *sums, const float *grains)
{
    const gpufft_encoding *stored = transforms_encoding(from->shared);
    float step = FLT_MAX;
    for (size_t i = 0, runs = divide_up(from->length, GPUFFT_TALLY_RUN); i < runs;
         i += runs / 2048 + 1)
        step = lower(step, grains[i]);
    /* No converter is coarser than 8 bits, so that is a made signal with no noise. */
    if (step > 1.01F / 127)
        step = stored->number == GPUFFT_NUMBER_FLOAT
                   ? 0
                   : (float)(1 / gpufft_encoding_full_scale(stored));
    self->grain = step;
    const float top = highest_of(sums, divide_up(sampled->rows, max_size(sampled->row_step, 1)) *
                                           sampled->across);
    return higher(step * step / (stored->is_complex ? 6.0F : 12.0F),
                  higher(top * DYNAMIC_RANGE, LEAST_POWER));
}

gpufft_status gpufft_receiver_learn(receiver *self, planes *from, const floor_shape *before,
                                    double floor_width)
{
    const size_t step = max_size(1024, 2 * floor_power_of_two((from->length - 1) / MOST_STEPS));
    self->noise =
        (noise_levels){.count = max_size((from->length - min_size(from->length, 64)) / step, 1),
                       .step_samples = step};
    self->steps = false;
    const size_t steps = self->noise.count;
    const bool may_step = from->length > SHORTEST_RISE;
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
    const float *step_sums = may_step ? gpufft_planes_ask(from, &by_step) : NULL;
    const float *glimpses = may_step ? gpufft_planes_ask(from, &glimpsed) : NULL;
    const float *clipped = gpufft_planes_ask_tallies(from), *sums[PLANES] = {0};
    question sampled[PLANES] = {0};
    const size_t count = from->count;
    for (size_t p = 0; p < count; p++) {
        sampled[p] = sampling_of(from, p);
        sums[p] = gpufft_planes_ask(from, &sampled[p]);
    }
    TRY(gpufft_planes_answer(from));
    count_clipped(self, clipped, divide_up(from->length, GPUFFT_TALLY_RUN));

    const size_t middle = min_size(from->count - 1, 1);
    const float least = least_floor(self, from, &sampled[middle], sums[middle],
                                    clipped + divide_up(from->length, GPUFFT_TALLY_RUN));
    for (size_t p = 0; p < count; p++)
        find_quiet(self, &sampled[p], sums[p], self->planes[p].quiet);
    self->is_even = may_step && has_even_envelope(self, glimpses, steps * GLIMPSES);
    fit_floor(self, from, before, floor_width, least);
    float gain[MOST_STEPS] = {0};
    for (size_t i = 0; i < steps; i++)
        gain[i] = 1;
    if (may_step)
        measure_gain(self, step_sums, glimpses, gain);
    smooth_gain(self, gain);

    /* A jammer does not raise a steady signal with the noise, as a step of gain does. */
    for (size_t p = 0; p < count && self->steps; p++) {
        memcpy(self->planes[p].base, self->planes[p].quiet, plane_size(p) * sizeof(float));
        find_quiet(self, &sampled[p], sums[p], self->planes[p].quiet);
    }
    if (self->steps) {
        fit_floor(self, from, before, floor_width, least);
        allow_for_stopband(self, from->count);
    }
    for (size_t p = 0; p < from->count; p++) {
        const plane_levels *levels = &self->planes[p];
        const size_t middle_rank = plane_size(p) / 2;
        const bool is_often_low =
            self->steps && gpufft_ranked(levels->base, plane_size(p), middle_rank) <
                               1.3F * gpufft_ranked(levels->floor, plane_size(p), middle_rank);
        for (size_t k = 0; k < plane_size(p) && is_often_low; k++)
            if (levels->base[k] > 4 * levels->floor[k])
                levels->quiet[k] = higher(levels->quiet[k], levels->base[k]);
        memcpy(levels->base, levels->floor, plane_size(p) * sizeof(float));
    }
    self->noise.level =
        self->shape.known ? gpufft_ranked(self->shape.bins, FLOOR_BINS, FLOOR_BINS / 2) : 0;
    return GPUFFT_OK;
}
