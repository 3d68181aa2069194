/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels before and after a plain transform. */

#include "backends/cpu/cpu.h"
#include "base/arithmetic.h"

#include <volk/volk.h>

/* Each of these is inlined with constant `format` and flags, to give one tight loop a case. */

INLINE void unpack_run(gpufft_format format, bool real_output, bool windowed, bool add,
                       const gpufft_gather *a, size_t sample, size_t tap, float *restrict to,
                       size_t count)
{
    const bool real_input = format == GPUFFT_FORMAT_F32 || format == GPUFFT_FORMAT_S16;
    const void *restrict samples = a->samples;
    const float *restrict window = a->window;
    for (size_t i = 0; i < count; i++) {
        const float weight = windowed ? window[tap + i] : 1.0F;
        const size_t index = (sample + i) * (real_input ? 1 : 2);
        const float re = gpufft_unpack(format, samples, index) * weight;
        const float im = real_input ? 0.0F : gpufft_unpack(format, samples, index + 1) * weight;
        if (real_output) {
            to[i] = add ? to[i] + re : re;
        } else {
            to[2 * i] = add ? to[2 * i] + re : re;
            to[2 * i + 1] = add ? to[2 * i + 1] + im : im;
        }
    }
}

/** One fold of one frame, but for its first `skip` samples. The rotation cuts it in two runs. */
INLINE void unpack_fold(gpufft_format format, bool real_output, bool windowed, bool add,
                        const gpufft_gather *a, size_t frame, size_t fold, size_t skip)
{
    const size_t rotate =
        a->rotate_step ? (a->rotate + frame * a->rotate_step) % a->size : a->rotate;
    const size_t floats = real_output ? 1 : 2;
    const size_t tap = fold * a->size, sample = frame * a->hop + tap;
    const size_t upper = max_size(rotate, skip);
    float *to = a->output + frame * a->size * floats;
    unpack_run(format, real_output, windowed, add, a, sample + upper, tap + upper,
               to + (upper - rotate) * floats, a->size - upper);
    if (skip < rotate)
        unpack_run(format, real_output, windowed, add, a, sample + skip, tap + skip,
                   to + (a->size - rotate + skip) * floats, rotate - skip);
}

INLINE void gather_as(gpufft_format format, bool real_output, const gpufft_gather *a)
{
    for (size_t frame = 0; frame < a->frames; frame++) {
        const size_t skip = gpufft_gather_skip(a, frame);
        if (!a->window) {
            unpack_fold(format, real_output, false, false, a, frame, 0, 0);
        } else if (a->folds == 1 && skip == 0) {
            unpack_fold(format, real_output, true, false, a, frame, 0, 0);
        } else {
            const size_t floats = (real_output ? 1 : 2) * a->size;
            memset(a->output + frame * floats, 0, floats * sizeof(float));
            for (size_t fold = skip / a->size; fold < a->folds; fold++)
                unpack_fold(format, real_output, true, true, a, frame, fold,
                            skip - min_size(skip, fold * a->size));
        }
    }
}

VECTORIZED static void gather(const gpufft_gather *a)
{
    if (a->format == GPUFFT_FORMAT_CF32)
        gather_as(GPUFFT_FORMAT_CF32, false, a);
    else if (a->format == GPUFFT_FORMAT_CS16)
        gather_as(GPUFFT_FORMAT_CS16, false, a);
    else if (a->format == GPUFFT_FORMAT_CS8)
        gather_as(GPUFFT_FORMAT_CS8, false, a);
    else if (a->format == GPUFFT_FORMAT_CU8)
        gather_as(GPUFFT_FORMAT_CU8, false, a);
    else if (a->format == GPUFFT_FORMAT_F32 && a->real_output)
        gather_as(GPUFFT_FORMAT_F32, true, a);
    else if (a->format == GPUFFT_FORMAT_F32)
        gather_as(GPUFFT_FORMAT_F32, false, a);
    else if (a->real_output)
        gather_as(GPUFFT_FORMAT_S16, true, a);
    else
        gather_as(GPUFFT_FORMAT_S16, false, a);
}

gpufft_status gpufft_cpu_gather(gpufft_queue queue, const gpufft_gather *a)
{
    REFUSE(gpufft_set_error, gpufft_gather_refusal(a));
    gather(a);
    return GPUFFT_OK;
}

VECTORIZED static void to_decibels(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = decibels(values[i]);
}

static void convert(const gpufft_arrange *a, size_t to, size_t from, size_t count)
{
    if (a->kind == GPUFFT_OUTPUT_COMPLEX) {
        memcpy(a->output + 2 * to, a->input + 2 * from, 2 * count * sizeof(float));
        return;
    }
    volk_32fc_magnitude_squared_32f(a->output + to, (const lv_32fc_t *)a->input + from,
                                    (unsigned)count);
    if (a->kind == GPUFFT_OUTPUT_DB)
        to_decibels(a->output + to, count);
}

gpufft_status gpufft_cpu_arrange(gpufft_queue queue, const gpufft_arrange *a)
{
    REFUSE(gpufft_set_error, gpufft_arrange_refusal(a));
    const size_t length = a->shape[2], rotate = a->rotate[2];
    for (size_t line = 0; line < a->frames * a->shape[0] * a->shape[1]; line++) {
        const size_t source = gpufft_arrange_line(a, (uint32_t)line) * length;
        for (size_t i = 0; i < a->map_count; i++)
            convert(a, line * a->map_count + i, source + a->map[i], 1);
        if (a->map)
            continue;
        convert(a, line * length, source + rotate, length - rotate);
        convert(a, line * length + length - rotate, source, rotate);
    }
    return GPUFFT_OK;
}
