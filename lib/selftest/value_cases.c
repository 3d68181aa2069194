/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cases of the kernels that work on single values: map, wave and contest. */

#include "selftest/cases.h"

static void of_an_operation(uint32_t count, gpufft_operation operation, bool flag)
{
    const gpufft_map_shape shape = gpufft_shape_of(operation);
    const bool from_integers =
        operation >= GPUFFT_OPERATION_FROM_INT16 && operation <= GPUFFT_OPERATION_FROM_INT32;
    const bool to_integers =
        operation >= GPUFFT_OPERATION_TO_INT16 && operation <= GPUFFT_OPERATION_TO_INT32;
    const uint32_t any_inputs = flag ? GPUFFT_MAP_INPUTS : 1 + below(GPUFFT_MAP_INPUTS - 1);
    const uint32_t period = 1 + below(count);
    const bool swap = shape.traits & GPUFFT_SWAPS && flag;
    const gpufft_map_params p = {.count = count,
                                 .inputs = shape.inputs ? shape.inputs : any_inputs,
                                 .operation = operation,
                                 .real = shape.traits & GPUFFT_HAS_REAL && !swap && below(2),
                                 .swap = swap,
                                 .constants = {to_integers && flag ? 300 : 3, -0.5F},
                                 .period = period,
                                 .phase = below(period)};
    const size_t bytes = (size_t)count * shape.input_bytes >> p.real;
    gpufft_map_buffers b = {.output =
                                to_integers ? buffer(BYTES, 8 * (size_t)count) : complexes(count),
                            .second = complexes(count)};
    if (flag || operation == GPUFFT_OPERATION_ANGLE_STEP)
        b.operands = complexes(period);
    for (size_t i = 0; i < p.inputs; i++)
        b.input[i] = from_integers ? buffer(BYTES, bytes)
                     : i           ? buffer(FLOATS, bytes / 4)
                                   : spoiled(bytes / 4);
    COMPARE(gpufft_map, p, b);
}

static void of_a_wave(uint32_t count, gpufft_waveform waveform, bool real)
{
    const gpufft_wave_params p = {0xfedcba9876543210, 0x123456789abcdef1, count, waveform, real, 3,
                                  {0.5F, -2}};
    const gpufft_wave_buffers b = {complexes(count)};
    COMPARE(gpufft_wave, p, b);
}

static void of_a_contest(uint32_t width, bool one_lane, bool keyed)
{
    const uint32_t lanes = one_lane ? 1 : width;
    const gpufft_contest_params p = {.rows = one_lane ? width : 3,
                                     .length = 9 * lanes + below(lanes),
                                     .lanes = lanes,
                                     .stride = lanes + 1,
                                     .input = keyed ? 0 : below(2),
                                     .lowest = below(2)};
    const size_t count = (size_t)p.rows * p.length, winners = (size_t)p.rows * p.stride;
    float *values = spoiled(count);
    for (size_t i = 0; i < count; i++)
        values[i] = roundf(4 * values[i]); /* So that many are equal. */
    const gpufft_contest_buffers b = {values,
                                      keyed ? buffer(BYTES, 4 * count) : NULL,
                                      buffer(FLOATS, winners),
                                      buffer(BYTES, 4 * winners),
                                      buffer(BYTES, 2 * winners),
                                      buffer(BYTES, 2 * winners)};
    COMPARE(gpufft_contest, p, b);
}

void of_values(uint32_t width)
{
    for (uint32_t flag = 0; flag < 2; flag++) {
        for (gpufft_operation operation = 0; gpufft_shape_of(operation).input_bytes; operation++)
            of_an_operation(width, operation, flag);
        for (gpufft_waveform waveform = 0; waveform <= GPUFFT_WAVEFORM_SAWTOOTH; waveform++)
            of_a_wave(width, waveform, flag);
        of_a_contest(width, flag, false);
        of_a_contest(width, flag, true);
    }
}
