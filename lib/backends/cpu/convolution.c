/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels of overlap-save. */

#include "backends/cpu/cpu.h"
#include "base/arithmetic.h"

#include <volk/volk.h>

/* Inlined with a constant `format`, to give one tight loop a case. */
INLINE void unpack_as(gpufft_format format, float *restrict to, const void *restrict samples,
                      size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float value = gpufft_unpack(format, samples, first + i);
        to[i] = format != GPUFFT_FORMAT_F32 || is_finite(value) ? value : 0.0F;
    }
}

VECTORIZED static void unpack_finite(const gpufft_overlap_save *a, float *to, size_t first,
                                     size_t count)
{
    if (a->format == GPUFFT_FORMAT_CS16 || a->format == GPUFFT_FORMAT_S16)
        unpack_as(GPUFFT_FORMAT_S16, to, a->samples, first, count);
    else if (a->format == GPUFFT_FORMAT_CS8)
        unpack_as(GPUFFT_FORMAT_CS8, to, a->samples, first, count);
    else if (a->format == GPUFFT_FORMAT_CU8)
        unpack_as(GPUFFT_FORMAT_CU8, to, a->samples, first, count);
    else
        unpack_as(GPUFFT_FORMAT_F32, to, a->samples, first, count);
}

gpufft_status gpufft_cpu_overlap(gpufft_queue queue, const gpufft_overlap_save *a)
{
    REFUSE(gpufft_set_error, gpufft_overlap_refusal(a));
    const size_t parts = gpufft_overlap_parts(a);
    for (size_t frame = 0; frame < a->frames; frame++) {
        float *block = a->blocks + frame * a->size * parts;
        const size_t start = frame * a->hop, count = min_size(a->size, a->sample_count - start);
        unpack_finite(a, block, start * parts, count * parts);
        memset(block + count * parts, 0, (a->size - count) * parts * sizeof(float));
        if (a->silent > start)
            memset(block, 0, min_size(a->silent - start, count) * parts * sizeof(float));
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_cpu_multiply(gpufft_queue queue, const gpufft_multiply *a)
{
    for (size_t frame = 0; frame < a->frames; frame++) {
        lv_32fc_t *spectrum = (lv_32fc_t *)a->data + frame * a->bins;
        volk_32fc_x2_multiply_32fc(spectrum, spectrum, (const lv_32fc_t *)a->response,
                                   (unsigned)a->bins);
    }
    return GPUFFT_OK;
}

VECTORIZED static bool all_finite(const float *values, size_t count)
{
    uint32_t spoiled = 0;
    for (size_t i = 0; i < count; i++)
        spoiled |= !is_finite(values[i]);
    return !spoiled;
}

void gpufft_cpu_spoil(const gpufft_reach *a)
{
    if (a->samples && !all_finite(a->samples, a->sample_count * a->sample_floats))
        for (size_t sample = 0; sample < a->sample_count; sample++)
            gpufft_spoil_outputs(a, sample);
}

gpufft_status gpufft_cpu_save(gpufft_queue queue, const gpufft_overlap_save *a)
{
    REFUSE(gpufft_set_error, gpufft_save_refusal(a));
    const size_t floats = gpufft_overlap_parts(a);
    for (size_t item = 0; item < a->output_count;) {
        const size_t sample = a->first_kept + item * a->decimation, offset = sample % a->hop;
        const size_t count =
            min_size(a->output_count - item, divide_up(a->hop - offset, a->decimation));
        const float *from =
            a->blocks + ((sample / a->hop + 1) * a->size - a->hop + offset) * floats;
        float *to = a->output + item * floats;
        if (a->decimation == 1)
            memcpy(to, from, count * floats * sizeof(float));
        for (size_t i = 0; i < count && a->decimation > 1; i++) {
            to[i * floats] = from[i * a->decimation * floats];
            to[(i + 1) * floats - 1] = from[(i * a->decimation + 1) * floats - 1];
        }
        item += count;
    }
    const gpufft_reach reach = gpufft_save_reach(a);
    gpufft_cpu_spoil(&reach);
    return GPUFFT_OK;
}
