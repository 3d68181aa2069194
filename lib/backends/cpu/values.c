/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that treat each value, or each item, by itself. */

#include "backends/cpu/cpu.h"

#include <volk/volk.h>

VECTORIZED static void swap_parts(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float first = values[2 * i];
        values[2 * i] = values[2 * i + 1];
        values[2 * i + 1] = first;
    }
}

VECTORIZED static void scale(const gpufft_map *a)
{
    const float *restrict from = a->input[0];
    float *restrict to = a->output;
    const float re = a->constants[0], im = a->constants[1];
    for (size_t i = 0; i < a->count && a->real; i++)
        to[i] = from[i] * re;
    for (size_t i = 0; i < a->count && !a->real; i++) {
        to[2 * i] = from[2 * i] * re - from[2 * i + 1] * im;
        to[2 * i + 1] = from[2 * i] * im + from[2 * i + 1] * re;
    }
}

VECTORIZED static void logarithm(const gpufft_map *a)
{
    const float *restrict from = a->input[0];
    float *restrict to = a->output;
    const float factor = a->constants[0] / 10, offset = a->constants[1];
    /* As one loop, the clamp would keep it scalar. */
    for (size_t i = 0; i < a->count; i++)
        to[i] = from[i] < FLT_MIN ? FLT_MIN : from[i];
    for (size_t i = 0; i < a->count; i++) {
        const float level = ten_log10(to[i]);
        to[i] = factor * (is_finite(to[i]) ? level : to[i]) + offset;
    }
}

static void combine(const gpufft_map *a, float *to, const float *first, const float *second,
                    size_t count)
{
    if (a->operation == GPUFFT_OPERATION_ADD)
        volk_32f_x2_add_32f(to, first, second, (unsigned)(a->real ? count : 2 * count));
    else if (a->real)
        volk_32f_x2_multiply_32f(to, first, second, (unsigned)count);
    else
        volk_32fc_x2_multiply_32fc((lv_32fc_t *)to, (const lv_32fc_t *)first,
                                   (const lv_32fc_t *)second, (unsigned)count);
}

static void multiply_by_factors(const gpufft_map *a)
{
    const size_t floats = a->real ? 1 : 2;
    for (size_t done = 0, phase = a->phase; done < a->count; phase = 0) {
        const size_t count = min_size(a->count - done, a->period - phase);
        combine(a, a->output + done * floats, (const float *)a->input[0] + done * floats,
                a->factors + phase * floats, count);
        done += count;
    }
}

gpufft_status gpufft_cpu_map(gpufft_queue queue, const gpufft_map *a)
{
    REFUSE(gpufft_set_error, gpufft_map_refusal(a));
    const unsigned count = (unsigned)a->count;
    lv_32fc_t *complex_output = (lv_32fc_t *)a->output;
    switch (a->operation) {
    case GPUFFT_OPERATION_ADD:
    case GPUFFT_OPERATION_MULTIPLY:
        if (a->inputs == 1)
            memcpy(a->output, a->input[0], count * sizeof(float) * (a->real ? 1 : 2));
        for (size_t i = 1; i < a->inputs; i++)
            combine(a, a->output, i == 1 ? a->input[0] : a->output, a->input[i], count);
        break;
    case GPUFFT_OPERATION_MULTIPLY_CONJUGATE:
        volk_32fc_x2_multiply_conjugate_32fc(complex_output, a->input[0], a->input[1], count);
        break;
    case GPUFFT_OPERATION_MULTIPLY_CONSTANT:
        (a->factors ? multiply_by_factors : scale)(a);
        break;
    case GPUFFT_OPERATION_CONJUGATE:
        volk_32fc_conjugate_32fc(complex_output, a->input[0], count);
        break;
    case GPUFFT_OPERATION_MAGNITUDE:
        volk_32fc_magnitude_32f(a->output, a->input[0], count);
        break;
    case GPUFFT_OPERATION_MAGNITUDE_SQUARED:
        volk_32fc_magnitude_squared_32f(a->output, a->input[0], count);
        break;
    case GPUFFT_OPERATION_REAL_PART:
        volk_32fc_deinterleave_real_32f(a->output, a->input[0], count);
        break;
    case GPUFFT_OPERATION_LOG10:
        logarithm(a);
        break;
    case GPUFFT_OPERATION_FROM_INT16:
        volk_16i_s32f_convert_32f(a->output, a->input[0], a->constants[0], 2 * count);
        break;
    case GPUFFT_OPERATION_FROM_INT8:
        volk_8i_s32f_convert_32f(a->output, a->input[0], a->constants[0], 2 * count);
        break;
    }
    if (a->swap)
        swap_parts(a->output, count);
    return GPUFFT_OK;
}

/* The other kernels' routines are among these. */
void gpufft_cpu_choose_routines(void)
{
    _Alignas(8) const float value[2] = {0};
    _Alignas(8) float result[2];
    for (int choice = 0; choice < 2 * (GPUFFT_OPERATION_FROM_INT8 + 1); choice++)
        gpufft_cpu_map((gpufft_queue){0}, &(gpufft_map){.input = {value, value},
                                                        .output = result,
                                                        .inputs = 2,
                                                        .count = 1,
                                                        .operation = choice / 2,
                                                        .real = choice % 2,
                                                        .constants = {1}});
}

INLINE void pick_items(const gpufft_pick *a, size_t bytes)
{
    for (size_t i = 0; i < a->count; i++)
        memcpy((char *)a->output + i * bytes, (const char *)a->input + i * a->step * bytes, bytes);
}

gpufft_status gpufft_cpu_pick(gpufft_queue queue, const gpufft_pick *a)
{
    /* A constant size makes each copy one move. */
    if (a->item_bytes == 8)
        pick_items(a, 8);
    else if (a->item_bytes == 4)
        pick_items(a, 4);
    else
        pick_items(a, a->item_bytes);
    return GPUFFT_OK;
}
