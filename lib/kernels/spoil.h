/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SPOIL_H
#define GPUFFT_KERNELS_SPOIL_H

/*
 * Writes NaN to each output that a sample which is not finite reaches. Output i, of
 * `output_floats`, depends on the `taps` samples up to first + i * decimation. A sample has `parts`
 * floats.
 */

#include "kernels/values.h"

typedef struct {
    uint32_t sample_count, parts, taps, first, decimation, output_count, output_floats;
} gpufft_spoil_params;

typedef struct {
    GLOBAL const float *samples;
    GLOBAL float *output;
} gpufft_spoil_buffers;

HOST gpufft_grid gpufft_spoil_grid(const gpufft_spoil_params *p, const gpufft_spoil_buffers *b)
{
    return gpufft_grid_of(1, p->sample_count * p->parts);
}

/** Goes only as far as the next such sample, which does the rest. */
DEVICE void gpufft_spoil_from(const gpufft_spoil_params *p, const gpufft_spoil_buffers *b,
                              gpufft_index sample)
{
    for (gpufft_index at = sample; at < sample + p->taps && at < p->sample_count; at++) {
        if (at > sample && !(gpufft_is_finite(b->samples[at * p->parts]) &&
                             gpufft_is_finite(b->samples[(at + 1) * p->parts - 1])))
            return;
        if (at < p->first || (at - p->first) % p->decimation != 0)
            continue;
        const gpufft_index item = (at - p->first) / p->decimation;
        for (gpufft_index i = 0; i < p->output_floats && item < p->output_count; i++)
            b->output[item * p->output_floats + i] = NAN;
    }
}

DEVICE void gpufft_spoil_at(const gpufft_spoil_params *p, const gpufft_spoil_buffers *b,
                            gpufft_strip strip)
{
    uint32_t spoiled = 0;
    EACH (i, strip)
        spoiled |= !gpufft_is_finite(b->samples[i]);
    if (!spoiled)
        return;
    EACH (i, strip)
        if (!gpufft_is_finite(b->samples[i]))
            gpufft_spoil_from(p, b, i / p->parts);
}

#endif
