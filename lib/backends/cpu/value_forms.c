/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The CPU's forms of the map, mix and contest kernels. The compiler parts each complex pair, and
 * packs integers by a long way round, where VOLK is 1.1 to 3 times as fast.
 */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <volk/volk.h>

#include <string.h>

static void multiply_by_operands(const gpufft_map_params *p, const gpufft_map_buffers *b)
{
    for (size_t done = 0, phase = p->phase, count = 0; done < p->count; done += count, phase = 0) {
        count = min_size(p->count - done, p->period - phase);
        if (p->real)
            volk_32f_x2_multiply_32f((float *)b->output + done, (const float *)b->input[0] + done,
                                     (const float *)b->operands + phase, count);
        else
            volk_32fc_x2_multiply_32fc((lv_32fc_t *)b->output + done,
                                       (const lv_32fc_t *)b->input[0] + done,
                                       (const lv_32fc_t *)b->operands + phase, count);
    }
}

VECTORIZED static void swap_parts(gpufft_complex *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = gpufft_complex_of(values[i].im, values[i].re);
}

/* Only in whole registers, and only on x86, does VOLK take NaN as the body does. */
static bool to_integers(gpufft_map_params p, gpufft_map_buffers b, size_t parts)
{
#ifdef __x86_64__
    const size_t done = parts - parts % 32,
                 bytes = p.operation == GPUFFT_OPERATION_TO_INT16 ? 2 : 1;
    if (bytes == 2)
        volk_32f_s32f_convert_16i(b.output, b.input[0], p.constants[0], done);
    else
        volk_32f_s32f_convert_8i(b.output, b.input[0], p.constants[0], done);
    p.real = true;
    p.count = parts - done;
    b.input[0] = (const float *)b.input[0] + done;
    b.output = (char *)b.output + done * bytes;
    gpufft_cpu_run_body(&LAUNCH_OF(gpufft_map, p, b));
    return true;
#else
    return false;
#endif
}

bool gpufft_cpu_map(const gpufft_launch *launch)
{
    const gpufft_map_params *p = &launch->params.gpufft_map;
    const gpufft_map_buffers *b = &launch->buffers.gpufft_map;
    const gpufft_operation operation = p->operation;
    const size_t count = launch->grid.columns;
    if (operation == GPUFFT_OPERATION_CONJUGATE)
        volk_32fc_conjugate_32fc(b->output, b->input[0], count);
    else if (operation == GPUFFT_OPERATION_MULTIPLY_CONJUGATE)
        volk_32fc_x2_multiply_conjugate_32fc(b->output, b->input[0], b->input[1], count);
    else if (operation == GPUFFT_OPERATION_MULTIPLY && !p->real && p->inputs == 2)
        volk_32fc_x2_multiply_32fc(b->output, b->input[0], b->input[1], count);
    else if (operation == GPUFFT_OPERATION_MULTIPLY_CONSTANT && b->operands)
        multiply_by_operands(p, b);
    else if (operation == GPUFFT_OPERATION_MAGNITUDE)
        volk_32fc_magnitude_32f(b->output, b->input[0], count);
    else if (operation == GPUFFT_OPERATION_MAGNITUDE_SQUARED)
        volk_32fc_magnitude_squared_32f(b->output, b->input[0], count);
    else if (operation == GPUFFT_OPERATION_REAL_PART)
        volk_32fc_deinterleave_real_32f(b->output, b->input[0], count);
    else if (operation == GPUFFT_OPERATION_IMAGINARY_PART)
        volk_32fc_deinterleave_imag_32f(b->output, b->input[0], count);
    else if (operation == GPUFFT_OPERATION_TO_PARTS)
        volk_32fc_deinterleave_32f_x2(b->output, b->second, b->input[0], count);
    else if (operation == GPUFFT_OPERATION_FROM_INT16)
        volk_16i_s32f_convert_32f(b->output, b->input[0], p->constants[0], count);
    else if (operation == GPUFFT_OPERATION_FROM_INT8)
        volk_8i_s32f_convert_32f(b->output, b->input[0], p->constants[0], count);
    else if (operation == GPUFFT_OPERATION_TO_INT16 || operation == GPUFFT_OPERATION_TO_INT8)
        return to_integers(*p, *b, count);
    else
        return false;
    if (p->swap)
        swap_parts(b->output, p->count);
    return true;
}

void gpufft_cpu_choose_routines(void)
{
    _Alignas(8) float values[3][2] = {{0}};
    const gpufft_map_buffers b = {
        .output = values[0], .input = {values[1], values[1]}, .second = values[2]};
    for (gpufft_operation operation = 0; gpufft_shape_of(operation).input_bytes; operation++) {
        const gpufft_map_params p = {.count = 1, .inputs = 2, .operation = operation};
        gpufft_cpu_map(&LAUNCH_OF(gpufft_map, p, b));
    }
}

typedef float four_pairs __attribute__((vector_size(4 * sizeof(gpufft_complex))));

#define SWAPPED(x) ((four_pairs){(x)[1], (x)[0], (x)[3], (x)[2], (x)[5], (x)[4], (x)[7], (x)[6]})

enum { RUN = 64 }; /* Samples that share one phasor. */

/* A sample's phasor is that of its run's start, times that of its place in the run from a table. */
VECTORIZED static void mix_runs(const gpufft_mix_params *p, const gpufft_complex *samples,
                                gpufft_complex *output)
{
    gpufft_complex cosines[RUN], sines[RUN];
    for (size_t n = 0; n < RUN; n++) {
        const gpufft_complex turn = gpufft_phasor(n * p->step);
        cosines[n] = gpufft_complex_of(turn.re, turn.re);
        sines[n] = gpufft_complex_of(-turn.im, turn.im);
    }
    const four_pairs signs = {-1, 1, -1, 1, -1, 1, -1, 1};
    for (size_t first = 0; first + RUN <= p->count; first += RUN) {
        const gpufft_complex start = gpufft_phasor(p->phase + first * p->step);
        for (size_t n = 0; n < RUN; n += 4) {
            four_pairs x, cosine, sine;
            memcpy(&x, samples + first + n, sizeof x);
            memcpy(&cosine, cosines + n, sizeof x);
            memcpy(&sine, sines + n, sizeof x);
            x = x * (cosine * start.re - sine * (signs * start.im)) +
                SWAPPED(x) * (sine * start.re + cosine * (signs * start.im));
            memcpy(output + first + n, &x, sizeof x);
        }
    }
}

bool gpufft_cpu_mix(const gpufft_launch *launch)
{
    gpufft_mix_params p = launch->params.gpufft_mix;
    gpufft_mix_buffers b = launch->buffers.gpufft_mix;
    if (p.format != GPUFFT_FORMAT_CF32 || p.count < 2 * RUN)
        return false;
    mix_runs(&p, b.samples, b.output);
    const size_t done = p.count - p.count % RUN;
    p.phase += done * p.step;
    p.count -= done;
    b.samples = (const gpufft_complex *)b.samples + done;
    b.output += done;
    gpufft_cpu_run_body(&LAUNCH_OF(gpufft_mix, p, b));
    return true;
}

DEVICE void last_round_as(bool lowest, bool locates, const gpufft_contest_params *p,
                          const gpufft_contest_buffers *b)
{
    const size_t rows = p->rows, length = p->length;
    for (size_t row = 0; row < rows; row++) {
        const float *values = b->values + row * length;
        float best = values[0];
        size_t place = 0;
        for (size_t i = 1; i < length; i++) {
            const bool wins = lowest ? values[i] < best : values[i] > best;
            place = wins ? i : place;
            best = wins ? values[i] : best;
        }
        if (locates)
            b->places[row] = (uint16_t)place;
        else
            b->winners[row] = best;
    }
}

/* Where the keys tell nothing, short rows are up to 3 times as fast without them. */
bool gpufft_cpu_contest(const gpufft_launch *launch)
{
    const gpufft_contest_params *p = &launch->params.gpufft_contest;
    const gpufft_contest_buffers *b = &launch->buffers.gpufft_contest;
    const bool locates = b->places && !b->keys && !b->winners;
    if (p->stride > 1 || p->input || b->winning_keys || (!locates && (b->places || b->inputs)))
        return false;
    if (locates)
        WITH(lowest, p->lowest, last_round_as(lowest, true, p, b));
    else if (b->winners)
        WITH(lowest, p->lowest, last_round_as(lowest, false, p, b));
    if (b->inputs)
        memset(b->inputs, 0, p->rows * sizeof *b->inputs);
    return true;
}
