/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_WAVE_H
#define GPUFFT_KERNELS_WAVE_H

/* output[n] = amplitude * the waveform at phase + n * step, in 2^-64 turns, + offset. */

#include "kernels/functions.h"

typedef struct {
    uint64_t phase, step;
    uint32_t count, waveform, real;
    float amplitude, offset[2];
} gpufft_wave_params;

typedef struct {
    GLOBAL void *output;
} gpufft_wave_buffers;

HOST gpufft_grid gpufft_wave_grid(const gpufft_wave_params *p, const gpufft_wave_buffers *b)
{
    if (p->waveform > GPUFFT_WAVEFORM_SAWTOOTH)
        return gpufft_refusal("the wave kernel does not know this waveform");
    return gpufft_grid_of(1, p->count);
}

DEVICE gpufft_complex gpufft_waveform_at(gpufft_waveform waveform, uint64_t phase)
{
    /* Rounded, so that a sample which is due just on an edge is always on the same side of it. */
    const float turn = (float)(int32_t)((phase + 0x80000000U) >> 32) * 0x1p-32F;
    const float late = turn + (turn > -0.25F ? -0.25F : 0.75F); /* By a quarter of a turn. */
    switch (waveform) {
    case GPUFFT_WAVEFORM_SINE:
    case GPUFFT_WAVEFORM_COSINE:
        return gpufft_phasor(phase);
    case GPUFFT_WAVEFORM_SQUARE:
        return gpufft_complex_of(turn < 0 ? 1.0F : 0.0F, late < 0 ? 1.0F : 0.0F);
    case GPUFFT_WAVEFORM_TRIANGLE:
        return gpufft_complex_of(1 - 2 * gpufft_absolute(turn), 1 - 2 * gpufft_absolute(late));
    case GPUFFT_WAVEFORM_SAWTOOTH:
        return gpufft_complex_of(turn + 0.5F, late + 0.5F);
    default:
        return gpufft_complex_of(1.0F, 0.0F);
    }
}

DEVICE void gpufft_wave_as(gpufft_waveform waveform, bool real, const gpufft_wave_params *p,
                           const gpufft_wave_buffers *b, gpufft_strip strip)
{
    uint64_t phase = p->phase + strip.first * p->step;
    EACH (n, strip) {
        const gpufft_complex value =
            gpufft_scaled(gpufft_waveform_at(waveform, phase), p->amplitude);
        if (real)
            ((GLOBAL float *)b->output)[n] =
                (waveform == GPUFFT_WAVEFORM_SINE ? value.im : value.re) + p->offset[0];
        else
            ((GLOBAL gpufft_complex *)b->output)[n] =
                gpufft_complex_of(value.re + p->offset[0], value.im + p->offset[1]);
        phase += strip.step * p->step;
    }
}

#define GPUFFT_WAVE_CASE(waveform)                                                                 \
    case waveform:                                                                                 \
        WITH(real, p->real, gpufft_wave_as(waveform, real, p, b, strip));                          \
        break;

DEVICE void gpufft_wave_at(const gpufft_wave_params *p, const gpufft_wave_buffers *b,
                           gpufft_strip strip)
{
    switch ((gpufft_waveform)p->waveform) {
        GPUFFT_WAVE_CASE(GPUFFT_WAVEFORM_CONSTANT)
        GPUFFT_WAVE_CASE(GPUFFT_WAVEFORM_SINE)
        GPUFFT_WAVE_CASE(GPUFFT_WAVEFORM_COSINE)
        GPUFFT_WAVE_CASE(GPUFFT_WAVEFORM_SQUARE)
        GPUFFT_WAVE_CASE(GPUFFT_WAVEFORM_TRIANGLE)
        GPUFFT_WAVE_CASE(GPUFFT_WAVEFORM_SAWTOOTH)
    }
}

#endif
