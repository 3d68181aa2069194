/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that sum and smooth a stream of vectors. */

#include "backends/cpu/cpu.h"

/* Inlined with a constant `floats` for single values, whose sum then stays in a register. */
INLINE void sum_as(const gpufft_integrate *a, size_t floats)
{
    for (size_t segment = 0; segment < a->pieces.pieces * a->pieces.segments; segment++) {
        size_t begin = 0, end = 0;
        gpufft_segment_frames(&a->pieces, segment, &begin, &end);
        float *restrict partial = a->partial + segment * floats;
        const float *restrict input = a->input;
        memset(partial, 0, floats * sizeof *partial);
        for (size_t frame = begin; frame < end; frame++)
            for (size_t i = 0; i < floats; i++)
                partial[i] += input[frame * floats + i];
    }
}

VECTORIZED static void sum(const gpufft_integrate *a)
{
    if (a->floats == 1)
        sum_as(a, 1);
    else if (a->floats == 2)
        sum_as(a, 2);
    else
        sum_as(a, a->floats);
}

gpufft_status gpufft_cpu_sum(gpufft_queue queue, const gpufft_integrate *a)
{
    sum(a);
    return GPUFFT_OK;
}

/* Every piece is gathered in `after`; only the last one is left there. */
VECTORIZED static void total(const gpufft_integrate *a)
{
    const size_t floats = a->floats, segments = a->pieces.segments;
    double *restrict joined = a->after;
    for (size_t piece = 0; piece < a->pieces.pieces; piece++) {
        const float *restrict partial = a->partial + piece * segments * floats;
        const double *restrict before = piece == 0 && a->resume ? a->before : NULL;
        for (size_t i = 0; i < floats; i++)
            joined[i] = (before ? before[i] : 0.0) + partial[i];
        for (size_t segment = 1; segment < segments; segment++)
            for (size_t i = 0; i < floats; i++)
                joined[i] += partial[segment * floats + i];
        for (size_t i = 0; i < floats && piece < a->rows; i++)
            a->output[piece * floats + i] = (float)joined[i];
    }
}

gpufft_status gpufft_cpu_total(gpufft_queue queue, const gpufft_integrate *a)
{
    total(a);
    return GPUFFT_OK;
}

INLINE void smooth_as(const gpufft_smooth *a, size_t floats)
{
    const float *restrict input = a->input;
    float *restrict output = a->output;
    double *restrict state = a->state;
    const double alpha = a->alpha;
    for (size_t frame = 0; frame < a->frames; frame++)
        for (size_t i = 0; i < floats; i++) {
            state[i] = gpufft_smooth_step(alpha, state[i], input[frame * floats + i]);
            output[frame * floats + i] = (float)state[i];
        }
}

VECTORIZED static void smooth(const gpufft_smooth *a)
{
    if (a->floats == 1)
        smooth_as(a, 1);
    else
        smooth_as(a, a->floats);
}

gpufft_status gpufft_cpu_smooth(gpufft_queue queue, const gpufft_smooth *a)
{
    smooth(a);
    return GPUFFT_OK;
}
