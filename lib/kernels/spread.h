/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SPREAD_H
#define GPUFFT_KERNELS_SPREAD_H

/*
 * As the overlap kernel, for floats that are each followed by `phases` - 1 zeros. The first frame
 * starts at position `first` of that stream. Real samples become complex if the taps are.
 */

#include "kernels/resample.h"

typedef struct {
    uint32_t frames, size, hop, first, phases, sample_count, kind;
} gpufft_spread_params;

typedef struct {
    GLOBAL const float *samples;
    GLOBAL float *frames;
} gpufft_spread_buffers;

HOST gpufft_grid gpufft_spread_grid(const gpufft_spread_params *p, const gpufft_spread_buffers *b)
{
    if (p->kind > GPUFFT_FILTER_FCC)
        return gpufft_refusal("the spread kernel does not know this kind of filter");
    return gpufft_grid_of(p->frames, p->size);
}

DEVICE void gpufft_spread_at(const gpufft_spread_params *p, const gpufft_spread_buffers *b,
                             gpufft_strip strip)
{
    EACH (i, strip) {
        const uint32_t position = p->first + strip.line * p->hop + i,
                       sample = p->phases == 1 ? position : position / p->phases;
        gpufft_complex value = {0.0F, 0.0F};
        if (sample * p->phases == position && sample < p->sample_count)
            value = gpufft_value_at(GPUFFT_SAMPLE_PARTS(p->kind), b->samples, sample);
        if (!gpufft_is_finite(value.re) || !gpufft_is_finite(value.im))
            value = gpufft_complex_of(0.0F, 0.0F);
        gpufft_put_value(GPUFFT_OUTPUT_PARTS(p->kind), b->frames, strip.line * p->size + i, value);
    }
}

#endif
