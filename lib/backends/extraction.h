/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_EXTRACTION_H
#define GPUFFT_BACKENDS_EXTRACTION_H

/* The two kernels that cut a burst out of raw samples: their arguments, refusals and arithmetic. */

#include "backends/kernel_math.h"

#define GPUFFT_FIR_REACH 47

/** output[n] = samples[n], unpacked and turned by phase + n * step, in 2^-64 turns. */
typedef struct {
    const void *samples;
    float *output;
    size_t count;
    uint64_t phase, step;
    gpufft_format format;
} gpufft_mix;

/**
 * A short, symmetric filter on complex values:
 *   output[n] = sum over k from -reach to reach of taps[|k|] * input[n * step + reach + k].
 * Taps of 0 are left out, which halves the work of a half-band filter.
 */
typedef struct {
    const float *input;
    float *output;
    size_t count, step, reach;
    float taps[GPUFFT_FIR_REACH + 1];
} gpufft_fir;

static inline const char *gpufft_mix_refusal(const gpufft_mix *a)
{
    return (unsigned)a->format > GPUFFT_FORMAT_S16 ? "the mix kernel does not know this format"
                                                   : NULL;
}

static inline const char *gpufft_fir_refusal(const gpufft_fir *a)
{
    return a->reach > GPUFFT_FIR_REACH || (a->step != 1 && a->step != 2)
               ? "the FIR kernel takes only short filters, with a step of 1 or 2"
               : NULL;
}

/** Turns a value by `phase`. Series for half of the angle need no branch, so loops vectorize. */
GPUFFT_SHARED void gpufft_turn(uint64_t phase, float *re, float *im)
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
    const float c = (cosine - sine) * (cosine + sine), s = 2.0F * sine * cosine;
    const float turned_re = *re * c - *im * s;
    *im = *re * s + *im * c;
    *re = turned_re;
}

#endif
