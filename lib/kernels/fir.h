/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_FIR_H
#define GPUFFT_KERNELS_FIR_H

/*
 * A short, symmetric filter on complex values:
 *   output[n] = sum over k from -reach to reach of taps[|k|] * input[n * step + reach + k].
 * Taps of 0 are left out, which halves the work of a half-band filter.
 */

#include "kernels/values.h"

#define GPUFFT_FIR_REACH 47

typedef struct {
    uint32_t count, step, reach;
    float taps[GPUFFT_FIR_REACH + 1];
} gpufft_fir_params;

typedef struct {
    GLOBAL const gpufft_complex *input;
    GLOBAL gpufft_complex *output;
} gpufft_fir_buffers;

HOST gpufft_grid gpufft_fir_grid(const gpufft_fir_params *p, const gpufft_fir_buffers *b)
{
    if (p->reach > GPUFFT_FIR_REACH || (p->step != 1 && p->step != 2))
        return gpufft_refusal("the FIR kernel takes only short filters, with a step of 1 or 2");
    return gpufft_grid_of(1, p->count);
}

DEVICE void gpufft_fir_as(gpufft_index step, const gpufft_fir_params *p,
                          const gpufft_fir_buffers *b, gpufft_strip strip)
{
    gpufft_complex sum[GPUFFT_STRIP];
    EACH (n, strip)
        sum[own] = gpufft_scaled(b->input[n * step + p->reach], p->taps[0]);
    for (gpufft_index k = 1; k <= p->reach; k++) {
        const float tap = p->taps[k];
        GLOBAL const gpufft_complex *before = b->input + p->reach - k, *after = before + 2 * k;
        if (tap != 0.0F)
            EACH (n, strip)
                sum[own] = gpufft_plus(
                    sum[own], gpufft_scaled(gpufft_plus(before[n * step], after[n * step]), tap));
    }
    EACH (n, strip)
        b->output[n] = gpufft_complex_of(sum[own].re, sum[own].im);
}

DEVICE void gpufft_fir_at(const gpufft_fir_params *p, const gpufft_fir_buffers *b,
                          gpufft_strip strip)
{
    if (p->step == 1)
        gpufft_fir_as(1, p, b, strip);
    else
        gpufft_fir_as(2, p, b, strip);
}

#endif
