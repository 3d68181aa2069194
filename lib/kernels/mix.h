/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_MIX_H
#define GPUFFT_KERNELS_MIX_H

/* output[n] = samples[n], unpacked and turned by phase + n * step, in 2^-64 turns. */

#include "kernels/samples.h"

typedef struct {
    uint64_t phase, step;
    uint32_t count, format;
} gpufft_mix_params;

typedef struct {
    GLOBAL const void *samples;
    GLOBAL gpufft_complex *output;
} gpufft_mix_buffers;

HOST gpufft_grid gpufft_mix_grid(const gpufft_mix_params *p, const gpufft_mix_buffers *b)
{
    if (!GPUFFT_KNOWS_FORMAT(p->format))
        return gpufft_refusal("the mix kernel does not know this format");
    return gpufft_grid_of(1, p->count);
}

/** Series for half of the angle need no branch, so loops vectorize. */
DEVICE gpufft_complex gpufft_phasor(uint64_t phase)
{
    const float x = (float)(int32_t)(phase >> 32) * (3.14159265359F / 4294967296.0F), xx = x * x;
    const float sine =
        x * (1.0F +
             xx * (-1.0F / 6 + xx * (1.0F / 120 + xx * (-1.0F / 5040 +
                                                        xx * (1.0F / 362880 - xx * 2.50521e-8F)))));
    const float cosine =
        1.0F + xx * (-1.0F / 2 +
                     xx * (1.0F / 24 +
                           xx * (-1.0F / 720 +
                                 xx * (1.0F / 40320 + xx * (-1.0F / 3628800 + xx * 2.08768e-9F)))));
    return gpufft_complex_of((cosine - sine) * (cosine + sine), 2.0F * sine * cosine);
}

DEVICE void gpufft_mix_as(gpufft_format format, const gpufft_mix_params *p,
                          const gpufft_mix_buffers *b, gpufft_strip strip)
{
    uint64_t phase = p->phase + strip.first * p->step;
    EACH (n, strip) {
        b->output[n] =
            gpufft_times(gpufft_load_sample(format, b->samples, n), gpufft_phasor(phase));
        phase += strip.step * p->step;
    }
}

DEVICE void gpufft_mix_at(const gpufft_mix_params *p, const gpufft_mix_buffers *b,
                          gpufft_strip strip)
{
    WITH_FORMAT(gpufft_mix_as, p, b, strip)
}

#endif
