/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The resample kernel, as four dot products at once. They share their taps' loads where they can,
 * keep four sums in flight, and add up their lanes together. An output's terms are always added in
 * the same order.
 */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/arithmetic.h"

#include <string.h>

enum { LANES = 8, TOGETHER = 4 };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef float half_lanes __attribute__((vector_size(LANES / 2 * sizeof(float))));
typedef int32_t lane_bits __attribute__((vector_size(LANES * sizeof(float))));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (lane_bits){__VA_ARGS__})
#endif
#define EACH_OUTPUT(n) _Pragma("GCC unroll 4") for (size_t n = 0; n < TOGETHER; n++)

/** How the outputs' taps differ. */
typedef enum { ONE_ROW, OWN_ROWS, SLOPED_ROWS } rows;

/** The whole of a row, with the zeros before its taps, and the samples under it. */
typedef struct {
    const float *samples, *taps, *slopes;
    float share;
} window;

/** With real taps, only the first is used. */
typedef struct {
    lanes first, second;
} lane_pair;

DEVICE lanes load(const float *from)
{
    lanes values;
    memcpy(&values, from, sizeof values);
    return values;
}

/** The taps for one vector of samples, from `sample` on, in the lanes that they multiply. */
DEVICE lane_pair load_taps(uint32_t kind, bool sloped, const window *from, size_t sample)
{
    const size_t at = sample * GPUFFT_TAP_PARTS(kind);
    if (kind == GPUFFT_FILTER_CCF) {
        half_lanes t, slopes = {0};
        memcpy(&t, from->taps + at, sizeof t);
        if (sloped) {
            memcpy(&slopes, from->slopes + at, sizeof slopes);
            t += slopes * from->share;
        }
        const lanes low = {t[0], t[1], t[2], t[3]};
        return (lane_pair){SHUFFLE(low, low, 0, 0, 1, 1, 2, 2, 3, 3), {0}};
    }
    lanes t = load(from->taps + at);
    if (sloped)
        t += load(from->slopes + at) * from->share;
    if (kind != GPUFFT_FILTER_FCC)
        return (lane_pair){t, SHUFFLE(t, t, 1, 0, 3, 2, 5, 4, 7, 6)};
    lanes next = load(from->taps + at + LANES);
    if (sloped)
        next += load(from->slopes + at + LANES) * from->share;
    return (lane_pair){SHUFFLE(t, next, 0, 2, 4, 6, 8, 10, 12, 14),
                       SHUFFLE(t, next, 1, 3, 5, 7, 9, 11, 13, 15)};
}

DEVICE void add_terms(uint32_t kind, rows differ, const window *windows, size_t sample,
                      lane_bits used, lane_pair *sums)
{
    lane_pair taps = load_taps(kind, differ == SLOPED_ROWS, &windows[0], sample);
    EACH_OUTPUT(n)
    {
        if (n > 0 && differ != ONE_ROW)
            taps = load_taps(kind, differ == SLOPED_ROWS, &windows[n], sample);
        const lanes values =
            (lanes)((lane_bits)load(windows[n].samples + sample * GPUFFT_SAMPLE_PARTS(kind)) &
                    used);
        sums[n].first += values * taps.first;
        if (GPUFFT_TAP_PARTS(kind) == 2)
            sums[n].second += values * taps.second;
    }
}

/** Gives four pairs, whose sum is the output. */
DEVICE lanes as_pairs(uint32_t kind, lane_pair sum)
{
    if (GPUFFT_TAP_PARTS(kind) == 1)
        return sum.first;
    const float sign = kind == GPUFFT_FILTER_CCC ? -1 : 1;
    return SHUFFLE(sum.first, sum.second, 0, 8, 2, 10, 4, 12, 6, 14) +
           SHUFFLE(sum.first, sum.second, 1, 9, 3, 11, 5, 13, 7, 15) *
               (lanes){sign, 1, sign, 1, sign, 1, sign, 1};
}

DEVICE lanes halved(lanes a, lanes b)
{
    return SHUFFLE(a, b, 0, 1, 8, 9, 4, 5, 12, 13) + SHUFFLE(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
}

/** `used` masks the samples under a row's zeros, whose NaN must not count. */
DEVICE lanes four_outputs(uint32_t kind, rows differ, const window *windows, size_t width,
                          lane_bits used)
{
    const size_t step = LANES / GPUFFT_SAMPLE_PARTS(kind);
    lane_pair sums[TOGETHER];
    EACH_OUTPUT(n)
    sums[n] = (lane_pair){{0}, {0}};
    add_terms(kind, differ, windows, 0, used, sums);
    for (size_t sample = step; sample < width; sample += step)
        add_terms(kind, differ, windows, sample, ~(lane_bits){0}, sums);
    const lanes early = halved(as_pairs(kind, sums[0]), as_pairs(kind, sums[1])),
                late = halved(as_pairs(kind, sums[2]), as_pairs(kind, sums[3]));
    const lanes pairs = SHUFFLE(early, late, 0, 1, 2, 3, 8, 9, 10, 11) +
                        SHUFFLE(early, late, 4, 5, 6, 7, 12, 13, 14, 15);
    if (kind != GPUFFT_FILTER_FFF)
        return pairs;
    const lanes both = pairs + SHUFFLE(pairs, pairs, 1, 0, 3, 2, 5, 4, 7, 6);
    return SHUFFLE(both, both, 0, 2, 4, 6, 0, 2, 4, 6);
}

/** A position, which steps with no division. `within` is in 2^-32 phases. */
typedef struct {
    uint64_t sample, within;
} cursor;

static cursor cursor_of(gpufft_fixed_point position, uint32_t phases)
{
    return (cursor){position.whole / phases, position.whole % phases << 32 | position.fraction};
}

DEVICE window next_window(uint32_t kind, rows differ, const gpufft_resample_params *p,
                          const gpufft_resample_buffers *b, cursor *at, cursor stride)
{
    window next = {.samples =
                       b->samples + (at->sample - (p->width - p->taps)) * GPUFFT_SAMPLE_PARTS(kind),
                   .taps = b->bank};
    at->sample += stride.sample;
    if (differ == ONE_ROW)
        return next;
    const gpufft_window_place place = gpufft_place_in(p, 0, at->within >> 32, (uint32_t)at->within);
    const size_t row = (size_t)place.row * p->width * GPUFFT_TAP_PARTS(kind);
    next.taps += row;
    if (differ == SLOPED_ROWS) {
        next.slopes = b->slopes + row;
        next.share = place.share;
    }
    const uint64_t whole = (uint64_t)p->phases << 32, within = at->within + stride.within;
    at->sample += within >= whole;
    at->within = within >= whole ? within - whole : within;
    return next;
}

DEVICE void resample_rows(uint32_t kind, rows differ, const gpufft_resample_params *p,
                          const gpufft_resample_buffers *b)
{
    const size_t parts = GPUFFT_OUTPUT_PARTS(kind);
    const lane_bits used = (lane_bits){0, 1, 2, 3, 4, 5, 6, 7} >=
                           (int32_t)((p->width - p->taps) * GPUFFT_SAMPLE_PARTS(kind));
    const cursor stride = cursor_of(p->stride, p->phases);
    cursor at = cursor_of(p->first, p->phases);
    for (size_t first = 0; first < p->count; first += TOGETHER) {
        window windows[TOGETHER];
        const size_t left = p->count - first;
        EACH_OUTPUT(n)
        windows[n] = n == 0 || __builtin_expect(n < left, 1)
                         ? next_window(kind, differ, p, b, &at, stride)
                         : windows[0];
        const lanes outputs = four_outputs(kind, differ, windows, p->width, used);
        if (left >= TOGETHER)
            memcpy(b->output + first * parts, &outputs, TOGETHER * parts * sizeof(float));
        else
            for (size_t i = 0; i < left * parts; i++)
                b->output[first * parts + i] = outputs[i];
    }
}

DEVICE void resample_as(uint32_t kind, const gpufft_resample_params *p,
                        const gpufft_resample_buffers *b)
{
    if (p->between == GPUFFT_FILTER_LINEAR)
        resample_rows(kind, SLOPED_ROWS, p, b);
    else if (p->phases > 1 || p->stride.fraction || p->between == GPUFFT_FILTER_NEAREST)
        resample_rows(kind, OWN_ROWS, p, b);
    else
        resample_rows(kind, ONE_ROW, p, b);
}

/* The copies are known not to change when an output is written. */
DEVICE void resample(const gpufft_launch *launch)
{
    const gpufft_resample_params p = launch->params.gpufft_resample;
    const gpufft_resample_buffers b = launch->buffers.gpufft_resample;
    WITH_KIND(resample_as, &p, &b);
    if (!(p.angle | p.angle_step))
        return;
    gpufft_complex *outputs = (gpufft_complex *)b.output;
    uint64_t angle = p.angle;
    for (size_t n = 0; n < p.count; n++, angle += p.angle_step)
        outputs[n] = gpufft_times(outputs[n], gpufft_phasor(angle));
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) static void resample_by_avx2(const gpufft_launch *launch)
{
    resample(launch);
}
#endif

bool gpufft_cpu_resample(const gpufft_launch *launch)
{
    const gpufft_resample_params *p = &launch->params.gpufft_resample;
    const size_t step = LANES / GPUFFT_SAMPLE_PARTS(p->kind);
    if (p->past_count || p->keep_count || p->width != divide_up(p->taps, step) * step ||
        p->first.whole / p->phases < p->width - p->taps)
        return false;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        resample_by_avx2(launch);
        return true;
    }
#endif
    resample(launch);
    return true;
}
