/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SPECTROGRAM_H
#define GPUFFT_KERNELS_SPECTROGRAM_H

/*
 * The power in each bin of each windowed frame: gather, a forward transform and arrange in one.
 * Its body sums each bin by the definition. That is slow, so the kernel serves only on a device
 * whose capabilities say that it has the faster forms.
 */

#include "kernels/gather.h"

typedef gpufft_gather_params gpufft_spectrogram_params;
typedef gpufft_gather_buffers gpufft_spectrogram_buffers;

HOST gpufft_grid gpufft_spectrogram_grid(const gpufft_spectrogram_params *p,
                                         const gpufft_spectrogram_buffers *b)
{
    if (p->format > GPUFFT_FORMAT_CU8 || p->real_output || !b->window)
        return gpufft_refusal("the spectrogram kernel takes only complex samples, with a window");
    if (GPUFFT_GATHER_FOLDS(p) || p->rotate || p->size % 16)
        return gpufft_refusal("the spectrogram kernel neither folds nor rotates");
    return gpufft_grid_of_sums(p->frames, p->size, p->size);
}

/** exp(-2 pi i turns / size) */
DEVICE gpufft_complex gpufft_twiddle(uint32_t turns, uint32_t size)
{
    const float half_turns = (float)turns * (-2.0F / (float)size);
#ifdef __CUDACC__
    gpufft_complex value;
    sincospif(half_turns, &value.im, &value.re);
    return value;
#else
    return gpufft_complex_of(cospif(half_turns), sinpif(half_turns));
#endif
}

DEVICE void gpufft_spectrogram_at(const gpufft_spectrogram_params *p,
                                  const gpufft_spectrogram_buffers *b, gpufft_strip strip)
{
    EACH (bin, strip) {
        /* Runs of 16 samples share their turns, so that errors cannot pile up. */
        gpufft_complex turns[16], sum = gpufft_complex_of(0.0F, 0.0F);
        for (uint32_t k = 0; k < 16; k++)
            turns[k] = gpufft_twiddle((uint32_t)(k * bin % p->size), p->size);
        for (uint32_t first = 0; first < p->size; first += 16) {
            gpufft_complex run = gpufft_complex_of(0.0F, 0.0F);
            for (uint32_t k = 0; k < 16; k++) {
                const gpufft_complex sample = gpufft_load_sample(
                    (gpufft_format)p->format, b->samples, strip.line * p->hop + first + k);
                run = gpufft_plus(
                    run, gpufft_times(gpufft_scaled(sample, b->window[first + k]), turns[k]));
            }
            sum = gpufft_plus(
                sum, gpufft_times(run, gpufft_twiddle((uint32_t)(first * bin % p->size), p->size)));
        }
        ((GLOBAL float *)b->output)[strip.line * p->size + bin] = gpufft_power_of(sum);
    }
}

#endif
