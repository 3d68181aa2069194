/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_MEDIAN_H
#define GPUFFT_KERNELS_MEDIAN_H

/*
 * Finds the two middle values over the frames of values[series][frame][column], two bits at a time
 * from the top, and writes `scale` times their sum. A place is a column of a series, and a key is a
 * value's bits, changed so that keys are ordered as values are.
 *
 * Each digit takes two launches. The first counts the keys below each digit that might come next,
 * and the second, which `decides`, takes the digit and clears the counts.
 */

#include "kernels/atomics.h"
#include "kernels/wide.h"

#define GPUFFT_MEDIAN_SEGMENT 128U /* The frames that one strip counts. */
#define GPUFFT_MEDIAN_COUNTS 7U    /* Three for each middle, and then that of NaN. */
#define GPUFFT_KEY_SIGN ((uint64_t)1 << 63)

typedef struct {
    gpufft_wide scale;
    uint32_t frames, columns, first_place, places;
    uint32_t shift; /* Of the digit in its key. A float's key has only the upper half. */
    uint32_t decides, double_precision;
} gpufft_median_params;

typedef struct {
    GLOBAL const void *values;
    GLOBAL uint64_t *keys;   /* [middle][place], with the digits so far. They start as zeros. */
    GLOBAL uint32_t *counts; /* [count][place]. So do these. */
    GLOBAL void *output;     /* [place], written with the last digit. */
} gpufft_median_buffers;

HOST gpufft_grid gpufft_median_grid(const gpufft_median_params *p, const gpufft_median_buffers *b)
{
    const uint32_t segments = (p->frames - 1) / GPUFFT_MEDIAN_SEGMENT + 1;
    return p->decides ? gpufft_grid_of(1, p->places)
                      : gpufft_grid_of_sums(segments, p->places, GPUFFT_MEDIAN_SEGMENT);
}

DEVICE void gpufft_count_keys_as(bool wide, const gpufft_median_params *p,
                                 const gpufft_median_buffers *b, gpufft_index segment,
                                 gpufft_index place)
{
    const gpufft_index series = (p->first_place + place) / p->columns;
    const gpufft_index first = p->first_place + place + series * (p->frames - 1) * p->columns;
    const gpufft_index end = gpufft_least((segment + 1) * GPUFFT_MEDIAN_SEGMENT, p->frames);
    const uint64_t infinity = wide ? (uint64_t)0x7ff << 52 : (uint64_t)0xff << 55;
    uint64_t trials[GPUFFT_MEDIAN_COUNTS - 1];
    uint32_t counts[GPUFFT_MEDIAN_COUNTS] = {0};
    UNROLL
    for (uint32_t i = 0; i + 1 < GPUFFT_MEDIAN_COUNTS; i++)
        trials[i] = b->keys[i / 3 * p->places + place] | (uint64_t)(i % 3 + 1) << p->shift;
    OVERLAP_FEW_LOADS
    for (gpufft_index frame = segment * GPUFFT_MEDIAN_SEGMENT; frame < end; frame++) {
        const gpufft_index at = first + frame * p->columns;
        const uint64_t bits = wide ? ((GLOBAL const uint64_t *)b->values)[at]
                                   : (uint64_t)((GLOBAL const uint32_t *)b->values)[at] << 32;
        const uint64_t key = bits & GPUFFT_KEY_SIGN ? ~bits : bits | GPUFFT_KEY_SIGN;
        UNROLL
        for (uint32_t i = 0; i + 1 < GPUFFT_MEDIAN_COUNTS; i++)
            counts[i] += key < trials[i];
        counts[GPUFFT_MEDIAN_COUNTS - 1] += (bits & ~GPUFFT_KEY_SIGN) > infinity;
    }
    UNROLL
    for (uint32_t i = 0; i < GPUFFT_MEDIAN_COUNTS; i++)
        if (counts[i])
            ATOMIC_ADD(b->counts + i * p->places + place, counts[i]);
}

DEVICE gpufft_wide gpufft_value_of_key(bool wide, uint64_t key)
{
    const gpufft_wide_bits both = {key & GPUFFT_KEY_SIGN ? key & ~GPUFFT_KEY_SIGN : ~key};
    return wide ? both.value : gpufft_widen(gpufft_float_of((uint32_t)(both.bits >> 32)));
}

DEVICE void gpufft_take_digits(const gpufft_median_params *p, const gpufft_median_buffers *b,
                               gpufft_index place)
{
    const bool wide = GPUFFT_IN_DOUBLE(p);
    GLOBAL uint32_t *counts = b->counts + place;
    gpufft_wide sum = GPUFFT_WIDE_ZERO;
    for (uint32_t middle = 0; middle < 2; middle++) {
        uint64_t key = b->keys[middle * p->places + place];
        for (uint32_t i = 0; i < 3; i++, counts += p->places) {
            key += (uint64_t)(*counts <= (p->frames - 1 + middle) / 2) << p->shift;
            *counts = 0;
        }
        b->keys[middle * p->places + place] = key;
        sum = gpufft_wide_plus(sum, gpufft_value_of_key(wide, key));
    }
    if (p->shift == (wide ? 0 : 32))
        gpufft_store_wide(wide, b->output, place,
                          *counts ? gpufft_widen(NAN) : gpufft_wide_times(sum, p->scale));
    *counts = 0;
}

DEVICE void gpufft_median_at(const gpufft_median_params *p, const gpufft_median_buffers *b,
                             gpufft_strip strip)
{
    EACH (place, strip) {
        if (p->decides)
            gpufft_take_digits(p, b, place);
        else
            WITH(wide, GPUFFT_IN_DOUBLE(p), gpufft_count_keys_as(wide, p, b, strip.line, place));
    }
}

#endif
