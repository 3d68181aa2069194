/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_CONTEST_H
#define GPUFFT_KERNELS_CONTEST_H

/*
 * One round of the search for each row's highest value, or lowest. A row of `length` is dealt out
 * to `lanes`, and each gives its winner. Of equal values, that with the least key wins. A key is
 * the value's place * GPUFFT_MAX_INPUTS + its input, so it is 0 for the one NaN that wins.
 */

#include "kernels/kernel.h"

typedef struct {
    uint32_t rows, length, lanes;
    uint32_t stride; /* From one row's winners to the next. */
    uint32_t input, lowest;
} gpufft_contest_params;

/** The first round has no `keys`. Any of the results may be NULL. */
typedef struct {
    GLOBAL const float *values;
    GLOBAL const uint32_t *keys;
    GLOBAL float *winners;
    GLOBAL uint32_t *winning_keys;
    GLOBAL uint16_t *places, *inputs;
} gpufft_contest_buffers;

HOST gpufft_grid gpufft_contest_grid(const gpufft_contest_params *p,
                                     const gpufft_contest_buffers *b)
{
    if (p->lanes == 0 || p->lanes > p->length)
        return gpufft_refusal("the contest kernel needs a value for each of its lanes");
    return p->lanes == 1 ? gpufft_grid_of(1, p->rows) : gpufft_grid_of(p->rows, p->lanes);
}

DEVICE void gpufft_contest_as(bool keyed, gpufft_index lanes, const gpufft_contest_params *p,
                              const gpufft_contest_buffers *b, gpufft_strip strip)
{
    const gpufft_index row = strip.line * p->length;
    const float sign = p->lowest ? -1.0F : 1.0F;
    float best[GPUFFT_STRIP];
    uint32_t best_key[GPUFFT_STRIP];
    EACH (lane, strip) {
        best[own] = p->input ? -INFINITY : sign * b->values[row];
        best_key[own] = keyed ? b->keys[row] : p->input ? 0xffffffffU : 0;
    }
    OVERLAP_LOADS
    for (gpufft_index dealt = 0; dealt < p->length; dealt += lanes) {
        /* The last deal overlaps the one before it, so that every lane has a value. */
        const gpufft_index first = gpufft_least(dealt, p->length - lanes);
        EACH (lane, strip) {
            const float value = sign * b->values[row + first + lane];
            const uint32_t key = keyed ? b->keys[row + first + lane]
                                       : (uint32_t)(first + lane) * GPUFFT_MAX_INPUTS + p->input;
            const bool wins =
                (value > best[own]) | (keyed & (value == best[own]) & (key < best_key[own]));
            best_key[own] = wins ? key : best_key[own];
            best[own] = value > best[own] ? value : best[own];
        }
    }
    const gpufft_index at = strip.line * p->stride;
    if (b->winners)
        EACH (lane, strip)
            b->winners[at + lane] = sign * best[own];
    if (b->winning_keys)
        EACH (lane, strip)
            b->winning_keys[at + lane] = best_key[own];
    if (b->places)
        EACH (lane, strip)
            b->places[at + lane] = (uint16_t)(best_key[own] / GPUFFT_MAX_INPUTS);
    if (b->inputs)
        EACH (lane, strip)
            b->inputs[at + lane] = (uint16_t)(best_key[own] % GPUFFT_MAX_INPUTS);
}

/** With one lane, a column is a row. */
DEVICE void gpufft_contest_rows_as(bool keyed, const gpufft_contest_params *p,
                                   const gpufft_contest_buffers *b, gpufft_strip strip)
{
    for (gpufft_index i = 0; i < strip.count; i++) {
        const gpufft_strip lane = {strip.first + i * strip.step, 0, 1, 1, 0};
        gpufft_contest_as(keyed, 1, p, b, lane);
    }
}

DEVICE void gpufft_contest_at(const gpufft_contest_params *p, const gpufft_contest_buffers *b,
                              gpufft_strip strip)
{
    if (p->lanes == 1)
        WITH(keyed, b->keys, gpufft_contest_rows_as(keyed, p, b, strip));
    else
        WITH(keyed, b->keys, gpufft_contest_as(keyed, p->lanes, p, b, strip));
}

#endif
