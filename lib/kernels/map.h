/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_MAP_H
#define GPUFFT_KERNELS_MAP_H

/*
 * One gpufft_operation on `count` values of each input. An operation is its case in
 * gpufft_map_at(), and its shape. Where the two are alike, the output may be the first input.
 */

#include "kernels/functions.h"
#include "kernels/operations.h"

/* More would cost every operation registers, and OpenCL a call for each at every launch. */
#define GPUFFT_MAP_INPUTS 8

typedef struct {
    uint32_t count, inputs, operation, real, swap;
    float constants[2];     /* The operation's, unless they are a vector: */
    uint32_t period, phase; /* value i then takes operands[(phase + i) mod period]. */
} gpufft_map_params;

/** A step of angle has the value before its first in `operands`, and puts its last in `second`. */
typedef struct {
    GLOBAL void *output;
    GLOBAL const void *operands;
    GLOBAL const void *input[GPUFFT_MAP_INPUTS];
    GLOBAL void *second;
} gpufft_map_buffers;

HOST gpufft_grid gpufft_map_grid(const gpufft_map_params *p, const gpufft_map_buffers *b)
{
    const gpufft_map_shape shape = gpufft_shape_of((gpufft_operation)p->operation);
    if (!shape.input_bytes)
        return gpufft_refusal("the map kernel does not know this operation");
    if (p->inputs > GPUFFT_MAP_INPUTS)
        return gpufft_refusal("the map kernel does not take so many inputs");
    return gpufft_grid_of(1, shape.traits & GPUFFT_BY_PART && !p->real ? 2 * p->count : p->count);
}

/** output[i] = first[i] with second[i + shift], for an operation on any number of inputs. */
DEVICE void gpufft_combine(gpufft_operation operation, bool real, GLOBAL void *output,
                           GLOBAL const void *first, GLOBAL const void *second, gpufft_index shift,
                           gpufft_strip strip)
{
    GLOBAL const float *x = (GLOBAL const float *)first, *y = (GLOBAL const float *)second;
    GLOBAL const gpufft_complex *a = (GLOBAL const gpufft_complex *)first;
    GLOBAL const gpufft_complex *c = (GLOBAL const gpufft_complex *)second;
    GLOBAL float *real_out = (GLOBAL float *)output;
    GLOBAL gpufft_complex *out = (GLOBAL gpufft_complex *)output;
    if (operation == GPUFFT_OPERATION_MAXIMUM)
        EACH (i, strip)
            real_out[i] = y[i + shift] > x[i] ? y[i + shift] : x[i];
    else if (operation == GPUFFT_OPERATION_MINIMUM)
        EACH (i, strip)
            real_out[i] = y[i + shift] < x[i] ? y[i + shift] : x[i];
    else if (operation == GPUFFT_OPERATION_SUBTRACT)
        EACH (i, strip)
            real_out[i] = x[i] - y[i + shift];
    else if (operation == GPUFFT_OPERATION_ADD && real)
        EACH (i, strip)
            real_out[i] = x[i] + y[i + shift];
    else if (operation == GPUFFT_OPERATION_ADD)
        EACH (i, strip)
            out[i] = gpufft_plus(a[i], c[i + shift]);
    else if (operation == GPUFFT_OPERATION_MULTIPLY && real)
        EACH (i, strip)
            real_out[i] = x[i] * y[i + shift];
    else if (operation == GPUFFT_OPERATION_MULTIPLY)
        EACH (i, strip)
            out[i] = gpufft_times(a[i], c[i + shift]);
    else if (real)
        EACH (i, strip)
            real_out[i] = x[i] / y[i + shift];
    else
        EACH (i, strip)
            out[i] = gpufft_quotient(a[i], c[i + shift]);
}

/** In one pass, for the branches of a polyphase spectrometer. `inputs` is a constant. */
DEVICE void gpufft_add_at_once(uint32_t inputs, const gpufft_map_buffers *b, gpufft_strip strip)
{
    EACH (i, strip) {
        float sum = ((GLOBAL const float *)b->input[0])[i];
        UNROLL
        for (uint32_t port = 1; port < inputs; port++)
            sum += ((GLOBAL const float *)b->input[port])[i];
        ((GLOBAL float *)b->output)[i] = sum;
    }
}

DEVICE void gpufft_combine_inputs(const gpufft_map_params *p, const gpufft_map_buffers *b,
                                  gpufft_strip strip)
{
    const gpufft_operation operation = (gpufft_operation)p->operation;
    const bool real =
        p->real || (operation != GPUFFT_OPERATION_MULTIPLY && operation != GPUFFT_OPERATION_DIVIDE);
    if (operation == GPUFFT_OPERATION_ADD && (p->inputs == 4 || p->inputs == 8)) {
        WITH(eight, p->inputs == 8, gpufft_add_at_once(eight ? 8 : 4, b, strip));
        return;
    }
    if (p->inputs == 1 && real)
        EACH (i, strip)
            ((GLOBAL float *)b->output)[i] = ((GLOBAL const float *)b->input[0])[i];
    else if (p->inputs == 1)
        EACH (i, strip)
            ((GLOBAL gpufft_complex *)b->output)[i] =
                ((GLOBAL const gpufft_complex *)b->input[0])[i];
    /* The inputs move up in turn, since a GPU cannot index its registers. */
    gpufft_map_buffers rest = *b;
    for (uint32_t port = 1; port < p->inputs; port++) {
        gpufft_combine(operation, real, b->output, rest.input[0], rest.input[1], 0, strip);
        rest.input[0] = b->output;
        UNROLL
        for (uint32_t next = 2; next < GPUFFT_MAP_INPUTS; next++)
            rest.input[next - 1] = rest.input[next];
    }
}

/** Adds or multiplies. */
DEVICE void gpufft_with_constant_as(bool add, bool real, const gpufft_map_params *p,
                                    const gpufft_map_buffers *b, gpufft_strip strip)
{
    GLOBAL const float *x = (GLOBAL const float *)b->input[0];
    GLOBAL const gpufft_complex *a = (GLOBAL const gpufft_complex *)b->input[0];
    const gpufft_complex k = gpufft_complex_of(p->constants[0], p->constants[1]);
    if (b->operands)
        EACH_PART (part, strip) {
            const gpufft_index operand = (uint32_t)(p->phase + part.first) % p->period;
            gpufft_before(&part, part.first + p->period - operand);
            gpufft_combine(add ? GPUFFT_OPERATION_ADD : GPUFFT_OPERATION_MULTIPLY, real, b->output,
                           a, b->operands, operand - part.first, part);
        }
    else if (real)
        EACH (i, strip)
            ((GLOBAL float *)b->output)[i] = add ? x[i] + k.re : x[i] * k.re;
    else
        EACH (i, strip)
            ((GLOBAL gpufft_complex *)b->output)[i] =
                add ? gpufft_plus(a[i], k) : gpufft_times(a[i], k);
}

DEVICE void gpufft_angle_steps(const gpufft_map_params *p, const gpufft_map_buffers *b,
                               gpufft_strip strip)
{
    GLOBAL const gpufft_complex *x = (GLOBAL const gpufft_complex *)b->input[0];
    EACH_PART (part, strip) {
        const bool first = gpufft_before(&part, 1);
        GLOBAL const gpufft_complex *before =
            first ? (GLOBAL const gpufft_complex *)b->operands : x + (part.first - 1);
        EACH (i, part)
            ((GLOBAL float *)b->output)[i] =
                p->constants[0] *
                gpufft_angle_of(gpufft_times(x[i], gpufft_conjugate(before[i - part.first])));
    }
    if (strip.first == 0)
        *(GLOBAL gpufft_complex *)b->second = x[p->count - 1];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): they take types. */
#define GPUFFT_FROM_INTEGERS(type, index)                                                          \
    EACH (i, strip)                                                                                \
    real_out[i] = (float)((GLOBAL const type *)b->input[0])[index] * (1.0F / k)
#define GPUFFT_TO_INTEGERS(type, whole)                                                            \
    EACH (i, strip)                                                                                \
    ((GLOBAL type *)b->output)[i] = (type)(whole)
/* NOLINTEND(bugprone-macro-parentheses) */

DEVICE void gpufft_map_at(const gpufft_map_params *p, const gpufft_map_buffers *b,
                          gpufft_strip strip)
{
    GLOBAL const gpufft_complex *x = (GLOBAL const gpufft_complex *)b->input[0];
    GLOBAL const gpufft_complex *y = (GLOBAL const gpufft_complex *)b->input[1];
    GLOBAL const float *real_x = (GLOBAL const float *)b->input[0];
    GLOBAL const float *real_y = (GLOBAL const float *)b->input[1];
    GLOBAL gpufft_complex *out = (GLOBAL gpufft_complex *)b->output;
    GLOBAL float *real_out = (GLOBAL float *)b->output, *second = (GLOBAL float *)b->second;
    const float k = p->constants[0];
    switch ((gpufft_operation)p->operation) {
    case GPUFFT_OPERATION_ADD:
    case GPUFFT_OPERATION_SUBTRACT:
    case GPUFFT_OPERATION_MULTIPLY:
    case GPUFFT_OPERATION_DIVIDE:
    case GPUFFT_OPERATION_MAXIMUM:
    case GPUFFT_OPERATION_MINIMUM:
        gpufft_combine_inputs(p, b, strip);
        break;
    case GPUFFT_OPERATION_MULTIPLY_CONJUGATE:
        EACH (i, strip)
            out[i] = gpufft_times(x[i], gpufft_conjugate(y[i]));
        break;
    case GPUFFT_OPERATION_ADD_CONSTANT:
        WITH(real, p->real, gpufft_with_constant_as(true, real, p, b, strip));
        break;
    case GPUFFT_OPERATION_MULTIPLY_CONSTANT:
        WITH(real, p->real, gpufft_with_constant_as(false, real, p, b, strip));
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
    case GPUFFT_OPERATION_ANGLE:
        EACH (i, strip)
            real_out[i] = gpufft_angle_of(x[i]);
        break;
    case GPUFFT_OPERATION_ANGLE_STEP:
        gpufft_angle_steps(p, b, strip);
        break;
    case GPUFFT_OPERATION_REAL_PART:
        EACH (i, strip)
            real_out[i] = x[i].re;
        break;
    case GPUFFT_OPERATION_IMAGINARY_PART:
        EACH (i, strip)
            real_out[i] = x[i].im;
        break;
    case GPUFFT_OPERATION_TO_PARTS:
        EACH (i, strip) {
            const gpufft_complex value = x[i];
            real_out[i] = value.re;
            second[i] = value.im;
        }
        break;
    case GPUFFT_OPERATION_TO_POLAR:
        EACH (i, strip) {
            const gpufft_complex value = x[i];
            real_out[i] = sqrtf(gpufft_power_of(value));
            second[i] = gpufft_angle_of(value);
        }
        break;
    case GPUFFT_OPERATION_FROM_REAL:
        EACH (i, strip)
            out[i] = gpufft_complex_of(real_x[i], 0.0F);
        break;
    case GPUFFT_OPERATION_FROM_PARTS:
        EACH (i, strip)
            out[i] = gpufft_complex_of(real_x[i], real_y[i]);
        break;
    case GPUFFT_OPERATION_FROM_POLAR:
        EACH (i, strip)
            out[i] = gpufft_polar(real_x[i], real_y[i]);
        break;
    case GPUFFT_OPERATION_ABSOLUTE:
        EACH (i, strip)
            real_out[i] = gpufft_absolute(real_x[i]);
        break;
    case GPUFFT_OPERATION_LOG10:
        EACH (i, strip)
            real_out[i] = gpufft_logarithm(real_x[i], k, p->constants[1]);
        break;
    case GPUFFT_OPERATION_FROM_INT32:
        GPUFFT_FROM_INTEGERS(int32_t, i);
        break;
    case GPUFFT_OPERATION_FROM_INT16:
        WITH(swap, p->swap, GPUFFT_FROM_INTEGERS(int16_t, i ^ swap));
        break;
    case GPUFFT_OPERATION_FROM_INT8:
        WITH(swap, p->swap, GPUFFT_FROM_INTEGERS(int8_t, i ^ swap));
        break;
    case GPUFFT_OPERATION_FROM_UINT8:
        GPUFFT_FROM_INTEGERS(uint8_t, i);
        break;
    case GPUFFT_OPERATION_TO_INT32:
        GPUFFT_TO_INTEGERS(int32_t, gpufft_saturated_int32(real_x[i] * k));
        break;
    case GPUFFT_OPERATION_TO_INT16:
        GPUFFT_TO_INTEGERS(int16_t, gpufft_saturated(real_x[i] * k, 32767));
        break;
    case GPUFFT_OPERATION_TO_INT8:
        GPUFFT_TO_INTEGERS(int8_t, gpufft_saturated(real_x[i] * k, 127));
        break;
    case GPUFFT_OPERATION_TO_UINT8:
        GPUFFT_TO_INTEGERS(uint8_t, gpufft_saturated_byte(real_x[i] * k + p->constants[1]));
        break;
    }
}

#endif
