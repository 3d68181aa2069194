/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/receiver.h"

#include "detector/passband.h"
#include "finder/gain.h"
#include "finder/quiet.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_FLOATS = 1 << 18 };

/* Further under the strongest signal, a transform in single precision has only its rounding. */
#define DYNAMIC_RANGE 1e-10F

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
    const step_sums steps = gpufft_gain_ask(self, from);
    const float *clipped = gpufft_planes_ask_tallies(from), *sums[PLANES] = {0};
    question sampled[PLANES] = {0};
    const size_t count = from->count;
    for (size_t p = 0; p < count; p++) {
        sampled[p] = gpufft_quiet_question(from, p);
        sums[p] = gpufft_planes_ask(from, &sampled[p]);
    }
    TRY(gpufft_planes_answer(from));
    count_clipped(self, clipped, divide_up(from->length, GPUFFT_TALLY_RUN));

    const size_t middle = min_size(from->count - 1, 1);
    const float least = least_floor(self, from, &sampled[middle], sums[middle],
                                    clipped + divide_up(from->length, GPUFFT_TALLY_RUN));
    for (size_t p = 0; p < count; p++)
        gpufft_find_quiet(self, &sampled[p], sums[p]);
    self->is_even = gpufft_has_even_envelope(self, steps);
    fit_floor(self, from, before, floor_width, least);
    gpufft_gain_learn(self, steps);

    /* A jammer does not raise a steady signal with the noise, as a step of gain does. */
    for (size_t p = 0; p < count && self->steps; p++) {
        memcpy(self->planes[p].base, self->planes[p].quiet, plane_size(p) * sizeof(float));
        gpufft_find_quiet(self, &sampled[p], sums[p]);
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
