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

DEVICE void gpufft_fir_at(const gpufft_fir_params *p, const gpufft_fir_buffers *b,
                          gpufft_strip strip)
{
    gpufft_complex sum[GPUFFT_STRIP];
    EACH (n, strip)
        sum[own] = gpufft_scaled(b->input[n * p->step + p->reach], p->taps[0]);
    for (int k = 1; k <= (int)p->reach; k++)
        if (p->taps[k] != 0.0F)
            EACH (n, strip) {
                GLOBAL const gpufft_complex *middle = b->input + (n * p->step + p->reach);
                sum[own] = gpufft_plus(
                    sum[own], gpufft_scaled(gpufft_plus(middle[-k], middle[k]), p->taps[k]));
            }
    EACH (n, strip)
        b->output[n] = gpufft_complex_of(sum[own].re, sum[own].im);
}

#endif
