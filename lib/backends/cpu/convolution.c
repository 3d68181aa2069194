/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels of overlap-save. */

#include "backends/cpu/cpu.h"
#include "base/arithmetic.h"

#include <volk/volk.h>

VECTORIZED static void copy_finite(float *restrict to, const float *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = is_finite(from[i]) ? from[i] : 0.0F;
}

gpufft_status gpufft_cpu_overlap(gpufft_queue queue, const gpufft_overlap_save *a)
{
    REFUSE(gpufft_set_error, gpufft_overlap_save_refusal(a));
    for (size_t frame = 0; frame < a->frames; frame++) {
        float *block = a->blocks + frame * a->size * a->components;
        const size_t floats = min_size(a->size, a->sample_count - frame * a->hop) * a->components;
        copy_finite(block, a->samples + frame * a->hop * a->components, floats);
        memset(block + floats, 0, (a->size * a->components - floats) * sizeof(float));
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

gpufft_status gpufft_cpu_save(gpufft_queue queue, const gpufft_overlap_save *a)
{
    REFUSE(gpufft_set_error, gpufft_overlap_save_refusal(a));
    const size_t floats = a->components;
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
    if (!all_finite(a->samples, a->sample_count * floats))
        for (size_t sample = 0; sample < a->sample_count; sample++)
            gpufft_spoil_outputs(a, sample);
    return GPUFFT_OK;
}
