/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_RESAMPLE_H
#define GPUFFT_KERNELS_RESAMPLE_H

/*
 * The direct form of gpufft_filter. Its stream is `past`, and then `samples`. An output at position
 * s * phases + r is the sum of the `taps` samples from s on, each times its tap of row r. A row has
 * `width` places, and its taps are the last of them.
 *
 * Columns after the outputs copy a stretch of the stream to `keep`, which saves a launch.
 */

#include "kernels/group.h"
#include "kernels/mix.h"

/** A whole number of phases, and 2^-32 of one. */
typedef struct {
    uint64_t whole;
    uint32_t fraction, unused;
} gpufft_fixed_point;

typedef struct {
    gpufft_fixed_point first, stride;
    uint64_t angle, angle_step;
    uint32_t count, phases, taps, width, kind, between;
    uint32_t past_count, keep_from, keep_count, unused;
} gpufft_resample_params;

typedef struct {
    GLOBAL const float *past, *samples, *bank;
    GLOBAL float *output, *keep;
    GLOBAL const float *slopes; /* For GPUFFT_FILTER_LINEAR: from each tap to its next phase. */
} gpufft_resample_buffers;

/** What one output reads. */
typedef struct {
    uint32_t sample, row;
    float share; /* Of its row's slopes. */
} gpufft_window_place;

#define GPUFFT_SAMPLE_PARTS(kind) ((kind) <= GPUFFT_FILTER_CCF ? 2U : 1U)
#define GPUFFT_TAP_PARTS(kind)                                                                     \
    ((kind) == GPUFFT_FILTER_CCC || (kind) == GPUFFT_FILTER_FCC ? 2U : 1U)
#define GPUFFT_OUTPUT_PARTS(kind) ((kind) == GPUFFT_FILTER_FFF ? 1U : 2U)

/** Calls `function` with the kind as a constant, before its other arguments. */
#define WITH_KIND(function, p, arguments)                                                          \
    ((p)->kind == GPUFFT_FILTER_CCC   ? function(GPUFFT_FILTER_CCC, p, arguments)                  \
     : (p)->kind == GPUFFT_FILTER_CCF ? function(GPUFFT_FILTER_CCF, p, arguments)                  \
     : (p)->kind == GPUFFT_FILTER_FFF ? function(GPUFFT_FILTER_FFF, p, arguments)                  \
                                      : function(GPUFFT_FILTER_FCC, p, arguments))

HOST gpufft_grid gpufft_resample_grid(const gpufft_resample_params *p,
                                      const gpufft_resample_buffers *b)
{
    if (p->kind > GPUFFT_FILTER_FCC || p->between > GPUFFT_FILTER_LINEAR)
        return gpufft_refusal("the resample kernel does not know this kind of filter");
    return gpufft_grid_of_sums(1, p->count + p->keep_count, p->taps);
}

/** `count` is below 2^32. */
EITHER gpufft_fixed_point gpufft_point_after(gpufft_fixed_point from, gpufft_fixed_point stride,
                                             uint64_t count)
{
    const uint64_t fractions = from.fraction + count * stride.fraction;
    from.whole += count * stride.whole + (fractions >> 32);
    from.fraction = (uint32_t)fractions;
    return from;
}

/** The nearest phase is found in single precision, and may be the one after the last. */
DEVICE gpufft_window_place gpufft_place_in(const gpufft_resample_params *p, uint32_t sample,
                                           uint32_t phase, uint32_t fraction)
{
    if (p->between == GPUFFT_FILTER_NEAREST)
        phase = (uint32_t)rintf((float)(int64_t)((uint64_t)phase << 32 | fraction) * 0x1p-32F);
    const gpufft_window_place place = {sample, phase, (float)fraction * 0x1p-32F};
    return place;
}

DEVICE gpufft_window_place gpufft_place_of(const gpufft_resample_params *p, gpufft_index output)
{
    const gpufft_fixed_point at = gpufft_point_after(p->first, p->stride, output);
    const uint32_t sample = (uint32_t)(p->phases == 1 ? at.whole : at.whole / p->phases);
    return gpufft_place_in(p, sample, (uint32_t)at.whole - sample * p->phases, at.fraction);
}

DEVICE gpufft_complex gpufft_value_at(uint32_t parts, GLOBAL const float *values,
                                      gpufft_index index)
{
    return parts == 2 ? ((GLOBAL const gpufft_complex *)values)[index]
                      : gpufft_complex_of(values[index], 0.0F);
}

DEVICE void gpufft_put_value(uint32_t parts, GLOBAL float *values, gpufft_index index,
                             gpufft_complex value)
{
    if (parts == 2)
        ((GLOBAL gpufft_complex *)values)[index] = value;
    else
        values[index] = value.re;
}

DEVICE gpufft_complex gpufft_stream_sample(uint32_t parts, const gpufft_resample_params *p,
                                           const gpufft_resample_buffers *b, gpufft_index index)
{
    const bool old = index < p->past_count;
    return gpufft_value_at(parts, old ? b->past : b->samples, old ? index : index - p->past_count);
}

DEVICE gpufft_complex gpufft_add_term(uint32_t kind, gpufft_complex sum, gpufft_complex sample,
                                      gpufft_complex tap)
{
    sum.re += sample.re * tap.re;
    if (GPUFFT_SAMPLE_PARTS(kind) == 2)
        sum.im += sample.im * tap.re;
    if (GPUFFT_TAP_PARTS(kind) == 2)
        sum.im += sample.re * tap.im;
    if (kind == GPUFFT_FILTER_CCC)
        sum.re -= sample.im * tap.im;
    return sum;
}

/** Every `step`th term of an output's sum, from `term` on. */
typedef struct {
    const gpufft_resample_buffers *b;
    gpufft_window_place place;
    uint32_t term, step;
} gpufft_terms;

DEVICE gpufft_complex gpufft_sum_terms_as(uint32_t kind, const gpufft_resample_params *p,
                                          gpufft_terms terms)
{
    const uint32_t parts = GPUFFT_SAMPLE_PARTS(kind), tap_parts = GPUFFT_TAP_PARTS(kind);
    const gpufft_resample_buffers *b = terms.b;
    const gpufft_index row = (terms.place.row + 1) * p->width - p->taps;
    const gpufft_index oldest = terms.place.sample;
    gpufft_complex sum = {0.0F, 0.0F};
    if (p->between != GPUFFT_FILTER_LINEAR && oldest >= p->past_count) {
        GLOBAL const float *window = b->samples + (oldest - p->past_count) * parts;
        GLOBAL const float *taps = b->bank + row * tap_parts;
        OVERLAP_FEW_LOADS
        for (gpufft_index k = terms.term; k < p->taps; k += terms.step)
            sum = gpufft_add_term(kind, sum, gpufft_value_at(parts, window, k),
                                  gpufft_value_at(tap_parts, taps, k));
        return sum;
    }
    OVERLAP_FEW_LOADS
    for (gpufft_index k = terms.term; k < p->taps; k += terms.step) {
        gpufft_complex tap = gpufft_value_at(tap_parts, b->bank, row + k);
        if (p->between == GPUFFT_FILTER_LINEAR)
            tap = gpufft_plus(tap, gpufft_scaled(gpufft_value_at(tap_parts, b->slopes, row + k),
                                                 terms.place.share));
        sum = gpufft_add_term(kind, sum, gpufft_stream_sample(parts, p, b, oldest + k), tap);
    }
    return sum;
}

DEVICE void gpufft_put_output(const gpufft_resample_params *p, const gpufft_resample_buffers *b,
                              gpufft_index output, gpufft_complex sum)
{
    if (p->angle | p->angle_step)
        sum = gpufft_times(sum, gpufft_phasor(p->angle + output * p->angle_step));
    gpufft_put_value(GPUFFT_OUTPUT_PARTS(p->kind), b->output, output, sum);
}

DEVICE void gpufft_keep_sample(const gpufft_resample_params *p, const gpufft_resample_buffers *b,
                               gpufft_index index)
{
    const uint32_t parts = GPUFFT_SAMPLE_PARTS(p->kind);
    gpufft_put_value(parts, b->keep, index,
                     gpufft_stream_sample(parts, p, b, p->keep_from + index));
}

DEVICE void gpufft_resample_at(const gpufft_resample_params *p, const gpufft_resample_buffers *b,
                               gpufft_strip strip)
{
    EACH (n, strip) {
        if (n >= p->count) {
            gpufft_keep_sample(p, b, n - p->count);
            continue;
        }
        const gpufft_terms terms = {b, gpufft_place_of(p, n), 0, 1};
        gpufft_put_output(p, b, n, WITH_KIND(gpufft_sum_terms_as, p, terms));
    }
}

#endif
