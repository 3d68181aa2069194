/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CPU_RESAMPLE_LANES_H
#define GPUFFT_BACKENDS_CPU_RESAMPLE_LANES_H

/*
 * The resample kernel, as four dot products at once. They share their taps' loads where they can,
 * keep four sums in flight, and add up their lanes together. An output's terms are always added in
 * the same order.
 *
 * A compiler takes vectors that are wider than its target's apart, so this is compiled for each.
 */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"

#include <string.h>

#ifdef __AVX2__
#define LANES 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define LANES 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#endif

enum { TOGETHER = 4 };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef float half_lanes __attribute__((vector_size(LANES / 2 * sizeof(float))));
typedef int32_t lane_bits __attribute__((vector_size(LANES * sizeof(float))));

/* Lane i of the result is lane from(i) of a and b in a row. */
#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE(a, b, from) __builtin_shufflevector(a, b, EACH_LANE(from))
#define EACH_TWICE(half) SHUFFLE(half, half, TWICE)
#else
#define EACH_TWICE(half)                                                                           \
    SHUFFLE(((lanes){(half)[0], (half)[1], (half)[LANES / 2 - 2], (half)[LANES / 2 - 1]}),         \
            (lanes){0}, TWICE)
#define SHUFFLE(a, b, from) __builtin_shuffle(a, b, (lane_bits){EACH_LANE(from)})
#endif
#define OWN(i) (i)
#define SWAPPED(i) ((i) ^ 1)
#define EVENS(i) (2 * (i))
#define ODDS(i) (2 * (i) + 1)
#define FIRSTS_OF_PAIRS(i) ((i) % 2 * (LANES - 1) + (i))
#define SECONDS_OF_PAIRS(i) (FIRSTS_OF_PAIRS(i) + 1)
#define EARLY_PAIRS(i) (((i)&5) + ((i)&2) / 2 * LANES)
#define LATE_PAIRS(i) (EARLY_PAIRS(i) + 2)
#define EARLY_HALVES(i) ((i) + ((i)&4))
#define LATE_HALVES(i) (EARLY_HALVES(i) + 4)
#define SIGN_OF_SQUARE(i) ((i) % 2 ? 1.0F : -1.0F)
#define TWICE(i) ((i) / 2)
#define EACH_OUTPUT(n) _Pragma("GCC unroll 4") for (size_t n = 0; n < TOGETHER; n++)

/** How the outputs' taps differ. */
typedef enum { ONE_ROW, OWN_ROWS, SLOPED_ROWS } rows;

/** The whole vectors that end a row and hold its taps, and the samples under it. */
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
        return (lane_pair){EACH_TWICE(t), {0}};
    }
    lanes t = load(from->taps + at);
    if (sloped)
        t += load(from->slopes + at) * from->share;
    if (kind != GPUFFT_FILTER_FCC)
        return (lane_pair){t, SHUFFLE(t, t, SWAPPED)};
    lanes next = load(from->taps + at + LANES);
    if (sloped)
        next += load(from->slopes + at + LANES) * from->share;
    return (lane_pair){SHUFFLE(t, next, EVENS), SHUFFLE(t, next, ODDS)};
}

DEVICE void add_terms(uint32_t kind, rows differ, const window *windows, size_t sample,
                      lane_bits used, lane_pair *sums)
{
    lane_pair taps = load_taps(kind, differ == SLOPED_ROWS, &windows[0], sample);
    EACH_OUTPUT(n)
    {
        if (n > 0 && differ != ONE_ROW)
            taps = load_taps(kind, differ == SLOPED_ROWS, &windows[n], sample);
        lanes values =
            (lanes)((lane_bits)load(windows[n].samples + sample * GPUFFT_SAMPLE_PARTS(kind)) &
                    used);
#ifdef __AVX2__
        /* The compiler would load them again for their second use, which halves the speed. */
        if (GPUFFT_TAP_PARTS(kind) == 2)
            __asm__("" : "+x"(values));
#endif
        sums[n].first += values * taps.first;
        if (GPUFFT_TAP_PARTS(kind) == 2)
            sums[n].second += values * taps.second;
    }
}

/** Gives pairs, whose sum is the output. */
DEVICE lanes as_pairs(uint32_t kind, lane_pair sum)
{
    if (GPUFFT_TAP_PARTS(kind) == 1)
        return sum.first;
    const lanes seconds = SHUFFLE(sum.first, sum.second, SECONDS_OF_PAIRS);
    return SHUFFLE(sum.first, sum.second, FIRSTS_OF_PAIRS) +
           (kind == GPUFFT_FILTER_CCC ? seconds * (lanes){EACH_LANE(SIGN_OF_SQUARE)} : seconds);
}

DEVICE lanes halved(lanes a, lanes b)
{
    return SHUFFLE(a, b, EARLY_PAIRS) + SHUFFLE(a, b, LATE_PAIRS);
}

/** `used` masks the samples under a row's zeros, whose NaN must not count. */
DEVICE void four_outputs(uint32_t kind, rows differ, const window *windows, size_t width,
                         lane_bits used, float *outputs)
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
#if LANES == 8
    const lanes pairs = SHUFFLE(early, late, EARLY_HALVES) + SHUFFLE(early, late, LATE_HALVES);
    const lanes all[] = {pairs, pairs};
#else
    const lanes all[] = {early, late};
#endif
    const lanes reals = SHUFFLE(all[0], all[1], EVENS) + SHUFFLE(all[0], all[1], ODDS);
    memcpy(outputs, kind == GPUFFT_FILTER_FFF ? &reals : all,
           TOGETHER * GPUFFT_OUTPUT_PARTS(kind) * sizeof(float));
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
                          const gpufft_resample_buffers *b, size_t width, cursor *at, cursor stride)
{
    const size_t unused = (p->width - width) * GPUFFT_TAP_PARTS(kind);
    window next = {.samples =
                       b->samples + (at->sample - (width - p->taps)) * GPUFFT_SAMPLE_PARTS(kind),
                   .taps = b->bank + unused};
    at->sample += stride.sample;
    if (differ == ONE_ROW)
        return next;
    const gpufft_window_place place = gpufft_place_in(p, 0, at->within >> 32, (uint32_t)at->within);
    const size_t row = (size_t)place.row * p->width * GPUFFT_TAP_PARTS(kind);
    next.taps += row;
    if (differ == SLOPED_ROWS) {
        next.slopes = b->slopes + unused + row;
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
    const size_t parts = GPUFFT_OUTPUT_PARTS(kind), step = LANES / GPUFFT_SAMPLE_PARTS(kind);
    const size_t zeros = (p->width - p->taps) % step, width = zeros + p->taps;
    const lane_bits used =
        (lane_bits){EACH_LANE(OWN)} >= (int32_t)(zeros * GPUFFT_SAMPLE_PARTS(kind));
    const cursor stride = cursor_of(p->stride, p->phases);
    cursor at = cursor_of(p->first, p->phases);
    float last[2 * TOGETHER];
    for (size_t first = 0; first < p->count; first += TOGETHER) {
        window windows[TOGETHER];
        const size_t left = p->count - first;
        EACH_OUTPUT(n)
        windows[n] = n == 0 || __builtin_expect(n < left, 1)
                         ? next_window(kind, differ, p, b, width, &at, stride)
                         : windows[0];
        four_outputs(kind, differ, windows, width, used,
                     left < TOGETHER ? last : b->output + first * parts);
    }
    const size_t left = p->count % TOGETHER * parts;
    memcpy(b->output + p->count * parts - left, last, left * sizeof(float));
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
static inline void resample_in_lanes(const gpufft_launch *launch)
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

#endif
