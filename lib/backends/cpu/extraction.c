/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that cut a burst out of raw samples. */

#include "backends/cpu/cpu.h"
#include "base/arithmetic.h"

enum { TILE = 512 }; /* Outputs that are summed together, in the first cache. */

INLINE void mix_as(gpufft_format format, const gpufft_mix *a)
{
    const bool real = format == GPUFFT_FORMAT_F32 || format == GPUFFT_FORMAT_S16;
    const void *restrict samples = a->samples;
    float *restrict output = a->output;
    uint64_t phase = a->phase;
    for (size_t n = 0; n < a->count; n++, phase += a->step) {
        float re = gpufft_unpack(format, samples, real ? n : 2 * n);
        float im = real ? 0.0F : gpufft_unpack(format, samples, 2 * n + 1);
        gpufft_turn(phase, &re, &im);
        output[2 * n] = re;
        output[2 * n + 1] = im;
    }
}

VECTORIZED static void mix(const gpufft_mix a)
{
    if (a.format == GPUFFT_FORMAT_CF32)
        mix_as(GPUFFT_FORMAT_CF32, &a);
    else if (a.format == GPUFFT_FORMAT_CS16)
        mix_as(GPUFFT_FORMAT_CS16, &a);
    else if (a.format == GPUFFT_FORMAT_CS8)
        mix_as(GPUFFT_FORMAT_CS8, &a);
    else if (a.format == GPUFFT_FORMAT_CU8)
        mix_as(GPUFFT_FORMAT_CU8, &a);
    else if (a.format == GPUFFT_FORMAT_F32)
        mix_as(GPUFFT_FORMAT_F32, &a);
    else
        mix_as(GPUFFT_FORMAT_S16, &a);
}

gpufft_status gpufft_cpu_mix(gpufft_queue queue, const gpufft_mix *a)
{
    REFUSE(gpufft_set_error, gpufft_mix_refusal(a));
    mix(*a);
    return GPUFFT_OK;
}

/* With a step of 2, the even and the odd values are parted first, so that each tap reads a run. */
VECTORIZED static void fir_tile(const gpufft_fir *a, size_t first, size_t count)
{
    float parted[2][2 * (TILE + GPUFFT_FIR_REACH)];
    const float *input = a->input + 2 * first * a->step;
    const float *phases[2] = {input, NULL};
    if (a->step == 2) {
        const size_t pairs = count - 1 + a->reach;
        for (size_t n = 0; n < pairs; n++)
            for (size_t part = 0; part < 4; part++)
                parted[part / 2][2 * n + part % 2] = input[4 * n + part];
        memcpy(parted[0] + 2 * pairs, input + 4 * pairs, 2 * sizeof(float));
        phases[0] = parted[0];
        phases[1] = parted[1];
    }

    float *restrict output = a->output + 2 * first;
    memset(output, 0, 2 * count * sizeof(float));
    for (size_t k = 0; k <= a->reach; k++) {
        const float tap = k ? a->taps[k] : a->taps[0] / 2;
        const size_t early = a->reach - k, late = a->reach + k;
        const float *before = phases[early % a->step] + early / a->step * 2;
        const float *after = phases[late % a->step] + late / a->step * 2;
        if (tap == 0.0F)
            continue;
        for (size_t i = 0; i < 2 * count; i++)
            output[i] += tap * (before[i] + after[i]);
    }
}

gpufft_status gpufft_cpu_fir(gpufft_queue queue, const gpufft_fir *a)
{
    REFUSE(gpufft_set_error, gpufft_fir_refusal(a));
    for (size_t first = 0; first < a->count; first += TILE)
        fir_tile(a, first, min_size(TILE, a->count - first));
    return GPUFFT_OK;
}
