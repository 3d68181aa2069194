/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_WELCH_FORM_H
#define GPUFFT_KERNELS_WELCH_FORM_H

/*
 * Gather, transform and reduce in one kernel, for powers of two whose frame fits a group's memory.
 * The variant is the size.
 *
 * As three kernels these move 32 bytes of device memory for each point. That is well within a large
 * GPU's means, but its copy engine yields to it, and the upload slows by an eighth. Here the
 * spectra never leave the chip.
 *
 * A group takes one segment. Each thread holds 16 points, through Stockham passes of radix 16, 16
 * and size / 256, and ends with bins thread + k * threads, whose traces it keeps in registers.
 */

#include "kernels/group.h"
#include "kernels/spectrogram.h"
#include "kernels/welch.h"

#define GPUFFT_POINTS 16U

/** A gap after each 16 values keeps neighbouring threads in different banks of the memory. */
EITHER uint32_t gpufft_padded(uint32_t index)
{
    return index + index / GPUFFT_POINTS;
}

/** A group's memory holds a frame, and then the power of its first bin. */
HOST gpufft_groups gpufft_welch_groups(const gpufft_welch_params *p, uint32_t size,
                                       uint32_t threads)
{
    if (p->gather.size != size)
        return gpufft_no_groups();
    return gpufft_groups_of(p->sum.pieces * p->sum.segments, 1,
                            (gpufft_padded(size) + 1) * sizeof(gpufft_complex));
}

/** value * exp(-2 pi i turns / 16), for fewer than 8 turns. */
DEVICE gpufft_complex gpufft_turned(gpufft_complex value, uint32_t turns)
{
    /* The sine is four places on. */
    const float cosine[] = {1.0F,  0.92387953251F,  0.70710678119F,  0.38268343237F,
                            0.0F,  -0.38268343237F, -0.70710678119F, -0.92387953251F,
                            -1.0F, -0.92387953251F, -0.70710678119F, -0.38268343237F};
    if (turns == 0)
        return value;
    if (turns == 4)
        return gpufft_complex_of(value.im, -value.re);
    return gpufft_times(value, gpufft_complex_of(cosine[turns], cosine[turns + 4]));
}

/** Joins pairs of interleaved transforms, by decimation in time, which leaves `count` of them. */
DEVICE void gpufft_butterflies(gpufft_complex *v, uint32_t count)
{
    gpufft_complex joined[GPUFFT_POINTS];
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS / 2; k++) {
        const uint32_t turns = k - k % count;
        const gpufft_complex even = v[k + turns], odd = gpufft_turned(v[k + turns + count], turns);
        joined[k] = gpufft_plus(even, odd);
        joined[k + GPUFFT_POINTS / 2] = gpufft_complex_of(even.re - odd.re, even.im - odd.im);
    }
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++)
        v[k] = joined[k];
}

/** Transforms a thread's points in place, as `count` interleaved frames. */
DEVICE void gpufft_transform_points(gpufft_complex *v, uint32_t count)
{
    UNROLL
    for (uint32_t stage = 1; stage <= 4; stage++)
        if (GPUFFT_POINTS >> stage >= count)
            gpufft_butterflies(v, GPUFFT_POINTS >> stage);
}

DEVICE void gpufft_load_points_as(gpufft_format format, gpufft_complex *v,
                                  GLOBAL const void *samples, uint32_t first, uint32_t step)
{
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++)
        v[k] = gpufft_load_sample(format, samples, first + k * step);
}

DEVICE void gpufft_load_points(gpufft_complex *v, const gpufft_gather_params *p,
                               const gpufft_gather_buffers *b, uint32_t frame, gpufft_group g)
{
    const uint32_t first = frame * p->hop + g.thread;
    if (p->format == GPUFFT_FORMAT_CS8)
        gpufft_load_points_as(GPUFFT_FORMAT_CS8, v, b->samples, first, g.threads);
    else if (p->format == GPUFFT_FORMAT_CU8)
        gpufft_load_points_as(GPUFFT_FORMAT_CU8, v, b->samples, first, g.threads);
    else if (p->format == GPUFFT_FORMAT_CS16)
        gpufft_load_points_as(GPUFFT_FORMAT_CS16, v, b->samples, first, g.threads);
    else
        gpufft_load_points_as(GPUFFT_FORMAT_CF32, v, b->samples, first, g.threads);
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++)
        v[k] = gpufft_scaled(v[k], b->window ? b->window[g.thread + k * g.threads] : 1.0F);
}

/** Hands this thread's points to first + k * step, and takes the next pass's, with their turns. */
DEVICE void gpufft_exchange_points(gpufft_complex *v, uint32_t first, uint32_t step,
                                   const gpufft_complex *turns, gpufft_group g)
{
    LOCAL gpufft_complex *frame = (LOCAL gpufft_complex *)g.shared;
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++)
        frame[gpufft_padded(first) + gpufft_padded(k * step)] = v[k];
    BARRIER();
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++) {
        const gpufft_complex point = frame[gpufft_padded(g.thread) + gpufft_padded(k * g.threads)];
        v[k] = k == 0 ? point : gpufft_times(point, turns[k]);
    }
}

/** Tells every thread what gpufft_is_unspoiled() would. The group's frame is free afterwards. */
DEVICE bool gpufft_points_are_unspoiled(const gpufft_complex *v, gpufft_group g)
{
    LOCAL gpufft_complex *first_bin = (LOCAL gpufft_complex *)g.shared + gpufft_padded(g.variant);
    if (g.thread == 0)
        first_bin->re = gpufft_power_of(v[0]);
    BARRIER();
    return gpufft_is_finite(first_bin->re);
}

DEVICE void gpufft_welch_in(const gpufft_welch_params *p, const gpufft_welch_buffers *b,
                            gpufft_group g)
{
    const uint32_t size = g.variant, last_count = GPUFFT_POINTS * 256 / size;
    const uint32_t thread = g.thread, low = thread % GPUFFT_POINTS;
    gpufft_complex second_turns[GPUFFT_POINTS], last_turns[GPUFFT_POINTS];
    /* Keeping those that are not wanted costs less than asking. */
    float traces[GPUFFT_MAX_TRACES][GPUFFT_POINTS];
    UNROLL
    for (uint32_t k = 0; k < GPUFFT_POINTS; k++) {
        second_turns[k] = gpufft_twiddle(k * low, 256);
        last_turns[k] =
            gpufft_twiddle(k / last_count * (thread + k % last_count * g.threads), size);
        UNROLL
        for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
            traces[trace][k] = gpufft_trace_start(trace);
    }

    gpufft_index begin = 0, end = 0;
    gpufft_segment_frames(&p->sum, g.line, &begin, &end);
    uint32_t good = 0;
    for (gpufft_index frame = begin; frame < end; frame++) {
        gpufft_complex v[GPUFFT_POINTS];
        gpufft_load_points(v, &p->gather, &b->gather, frame, g);
        gpufft_transform_points(v, 1);
        gpufft_exchange_points(v, thread * GPUFFT_POINTS, 1, second_turns, g);
        gpufft_transform_points(v, 1);
        BARRIER();
        gpufft_exchange_points(v, thread / GPUFFT_POINTS * 256 + low, GPUFFT_POINTS, last_turns, g);
        gpufft_transform_points(v, last_count);
        if (!gpufft_points_are_unspoiled(v, g))
            continue;
        good++;
        UNROLL
        for (uint32_t k = 0; k < GPUFFT_POINTS; k++) {
            const float threshold =
                b->sum.threshold ? b->sum.threshold[thread + k * g.threads] : 0.0F;
            UNROLL
            for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
                gpufft_add_power(trace, &traces[trace][k], gpufft_power_of(v[k]), threshold, true);
        }
    }

    UNROLL
    for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++) {
        GLOBAL float *partial = (GLOBAL float *)b->sum.partial +
                                gpufft_partial_line(&p->sum, trace, g.line) * size + thread;
        UNROLL
        for (uint32_t k = 0; k < GPUFFT_POINTS; k++)
            if (gpufft_wants(&p->sum, trace))
                partial[k * g.threads] = traces[trace][k];
    }
    if (thread == 0)
        b->sum.good[g.line] = good;
}

#endif
