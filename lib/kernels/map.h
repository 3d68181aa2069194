/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_MAP_H
#define GPUFFT_KERNELS_MAP_H

/*
 * One gpufft_operation on `count` values of each input. An operation is its case in
 * gpufft_map_at(), and its shape. The output may be the first input.
 */

#include "kernels/samples.h"

typedef struct {
    uint32_t count, inputs, operation, real, swap;
    float constants[2];     /* The operation's, unless they are a vector: */
    uint32_t period, phase; /* value i then takes factors[(phase + i) mod period]. */
} gpufft_map_params;

typedef struct {
    GLOBAL void *output;
    GLOBAL const void *factors;
    GLOBAL const void *input[GPUFFT_MAX_INPUTS];
} gpufft_map_buffers;

/** No inputs means any number. No bytes means those of a float or a complex value, by `real`. */
typedef struct {
    bool known;
    uint32_t inputs, input_bytes, output_bytes, constants;
    bool swaps; /* Whether it heeds `swap`. */
} gpufft_map_shape;

HOST gpufft_map_shape gpufft_shape(uint32_t inputs, uint32_t input_bytes, uint32_t output_bytes,
                                   uint32_t constants, bool swaps)
{
    const gpufft_map_shape shape = {true, inputs, input_bytes, output_bytes, constants, swaps};
    return shape;
}

HOST gpufft_map_shape gpufft_shape_of(gpufft_operation operation)
{
    const gpufft_map_shape unknown = {false, 0, 0, 0, 0, false};
    switch (operation) {
    case GPUFFT_OPERATION_ADD:
    case GPUFFT_OPERATION_MULTIPLY:
        return gpufft_shape(0, 0, 0, 0, false);
    case GPUFFT_OPERATION_MULTIPLY_CONJUGATE:
        return gpufft_shape(2, 8, 8, 0, false);
    case GPUFFT_OPERATION_MULTIPLY_CONSTANT:
        return gpufft_shape(1, 0, 0, 1, false);
    case GPUFFT_OPERATION_CONJUGATE:
        return gpufft_shape(1, 8, 8, 0, false);
    case GPUFFT_OPERATION_MAGNITUDE:
    case GPUFFT_OPERATION_MAGNITUDE_SQUARED:
    case GPUFFT_OPERATION_REAL_PART:
        return gpufft_shape(1, 8, 4, 0, false);
    case GPUFFT_OPERATION_LOG10:
        return gpufft_shape(1, 4, 4, 2, false);
    case GPUFFT_OPERATION_FROM_INT16:
        return gpufft_shape(1, 4, 8, 1, true);
    case GPUFFT_OPERATION_FROM_INT8:
        return gpufft_shape(1, 2, 8, 1, true);
    }
    return unknown;
}

HOST gpufft_grid gpufft_map_grid(const gpufft_map_params *p, const gpufft_map_buffers *b)
{
    if (!gpufft_shape_of((gpufft_operation)p->operation).known)
        return gpufft_refusal("the map kernel does not know this operation");
    return gpufft_grid_of(1, p->count);
}

/** output[i] = first[i] + or * second[i + shift] */
DEVICE void gpufft_combine(bool add, bool real, GLOBAL void *output, GLOBAL const void *first,
                           GLOBAL const void *second, gpufft_index shift, gpufft_strip strip)
{
    if (real) {
        GLOBAL const float *x = (GLOBAL const float *)first, *y = (GLOBAL const float *)second;
        EACH (i, strip)
            ((GLOBAL float *)output)[i] = add ? x[i] + y[i + shift] : x[i] * y[i + shift];
        return;
    }
    GLOBAL const gpufft_complex *x = (GLOBAL const gpufft_complex *)first;
    GLOBAL const gpufft_complex *y = (GLOBAL const gpufft_complex *)second;
    EACH (i, strip)
        ((GLOBAL gpufft_complex *)output)[i] =
            add ? gpufft_plus(x[i], y[i + shift]) : gpufft_times(x[i], y[i + shift]);
}

DEVICE void gpufft_combine_inputs_as(bool add, const gpufft_map_params *p,
                                     const gpufft_map_buffers *b, gpufft_strip strip)
{
    const gpufft_index parts = p->real ? 1 : 2;
    for (gpufft_index part = 0; part < parts && p->inputs == 1; part++)
        EACH (i, strip)
            ((GLOBAL float *)b->output)[i * parts + part] =
                ((GLOBAL const float *)b->input[0])[i * parts + part];
    /* Unrolled, since a GPU cannot index its registers. */
    UNROLL
    for (uint32_t port = 1; port < GPUFFT_MAX_INPUTS; port++) {
        if (port >= p->inputs)
            break;
        gpufft_combine(add, p->real, b->output, port == 1 ? b->input[0] : b->output, b->input[port],
                       0, strip);
    }
}

DEVICE void gpufft_multiply_by_factors_as(bool real, const gpufft_map_params *p,
                                          const gpufft_map_buffers *b, gpufft_strip strip)
{
    EACH_PART (part, strip) {
        const gpufft_index factor = (uint32_t)(p->phase + part.first) % p->period;
        gpufft_before(&part, part.first + p->period - factor);
        gpufft_combine(false, real, b->output, b->input[0], b->factors, factor - part.first, part);
    }
}

/** n log10(max(x, FLT_MIN)) + k. To clamp first would keep the loop scalar. */
DEVICE float gpufft_logarithm(float x, float n, float k)
{
    const float level = gpufft_ten_log10(x), finite_level = gpufft_is_finite(x) ? level : x;
    const float least_level = -379.29779F;
    return n / 10 * (x < FLT_MIN ? least_level : finite_level) + k;
}

DEVICE gpufft_complex gpufft_from_pair(const gpufft_map_params *p, float first, float second)
{
    return gpufft_scaled(gpufft_complex_of(p->swap ? second : first, p->swap ? first : second),
                         1.0F / p->constants[0]);
}

DEVICE void gpufft_map_at(const gpufft_map_params *p, const gpufft_map_buffers *b,
                          gpufft_strip strip)
{
    GLOBAL const gpufft_complex *x = (GLOBAL const gpufft_complex *)b->input[0];
    GLOBAL const gpufft_complex *y = (GLOBAL const gpufft_complex *)b->input[1];
    GLOBAL const float *real_x = (GLOBAL const float *)b->input[0];
    GLOBAL gpufft_complex *out = (GLOBAL gpufft_complex *)b->output;
    GLOBAL float *real_out = (GLOBAL float *)b->output;
    switch ((gpufft_operation)p->operation) {
    case GPUFFT_OPERATION_ADD:
        gpufft_combine_inputs_as(true, p, b, strip);
        break;
    case GPUFFT_OPERATION_MULTIPLY:
        gpufft_combine_inputs_as(false, p, b, strip);
        break;
    case GPUFFT_OPERATION_MULTIPLY_CONJUGATE:
        EACH (i, strip)
            out[i] = gpufft_times(x[i], gpufft_conjugate(y[i]));
        break;
    case GPUFFT_OPERATION_MULTIPLY_CONSTANT:
        if (b->factors)
            WITH(real, p->real, gpufft_multiply_by_factors_as(real, p, b, strip));
        else if (p->real)
            EACH (i, strip)
                real_out[i] = real_x[i] * p->constants[0];
        else
            EACH (i, strip)
                out[i] = gpufft_times(x[i], gpufft_complex_of(p->constants[0], p->constants[1]));
        break;
    case GPUFFT_OPERATION_CONJUGATE:
        EACH (i, strip)
            out[i] = gpufft_conjugate(x[i]);
        break;
    case GPUFFT_OPERATION_MAGNITUDE:
        EACH (i, strip)
            real_out[i] = sqrtf(gpufft_power_of(x[i]));
        break;
    case GPUFFT_OPERATION_MAGNITUDE_SQUARED:
        EACH (i, strip)
            real_out[i] = gpufft_power_of(x[i]);
        break;
    case GPUFFT_OPERATION_REAL_PART:
        EACH (i, strip)
            real_out[i] = x[i].re;
        break;
    case GPUFFT_OPERATION_LOG10:
        EACH (i, strip)
            real_out[i] = gpufft_logarithm(real_x[i], p->constants[0], p->constants[1]);
        break;
    case GPUFFT_OPERATION_FROM_INT16:
        EACH (i, strip) {
            const gpufft_int16_pair pair = ((GLOBAL const gpufft_int16_pair *)b->input[0])[i];
            out[i] = gpufft_from_pair(p, pair.re, pair.im);
        }
        break;
    case GPUFFT_OPERATION_FROM_INT8:
        EACH (i, strip) {
            const gpufft_int8_pair pair = ((GLOBAL const gpufft_int8_pair *)b->input[0])[i];
            out[i] = gpufft_from_pair(p, pair.re, pair.im);
        }
        break;
    }
}

#endif
