/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SPOIL_H
#define GPUFFT_KERNELS_SPOIL_H

/*
 * Writes NaN to each output that a sample which is not finite reaches. Output i, of
 * `output_floats`, depends on the `taps` positions up to first + i * decimation. A sample has
 * `parts` floats, and lies at the first of its positions. A line takes one stretch of the taps.
 */

#include "kernels/values.h"

typedef struct {
    uint32_t sample_count, parts, taps, first, decimation, output_count, output_floats;
    uint32_t stretch; /* In taps. 0 means all of them. */
    uint32_t gap;     /* The positions between two samples. */
} gpufft_spoil_params;

typedef struct {
    GLOBAL const float *samples;
    GLOBAL float *output;
} gpufft_spoil_buffers;

/**
 * The stretch for a GPU, which is reset if one thread takes seconds. Each line reads every sample
 * again, so there are few.
 */
HOST uint32_t gpufft_spoil_stretch(const gpufft_spoil_params *p)
{
    const uint32_t quick = (1U << 20) / (1 + p->output_floats / p->decimation / 8),
                   least = p->taps / 16 + 1;
    return quick > least ? quick : least;
}

HOST gpufft_grid gpufft_spoil_grid(const gpufft_spoil_params *p, const gpufft_spoil_buffers *b)
{
    return gpufft_grid_of(p->stretch ? (p->taps - 1) / p->stretch + 1 : 1,
                          p->sample_count * p->parts);
}

/** Goes only as far as the next such sample, which does the rest. */
DEVICE void gpufft_spoil_from(const gpufft_spoil_params *p, const gpufft_spoil_buffers *b,
                              gpufft_index sample, gpufft_index line)
{
    const gpufft_index skipped = line * p->stretch;
    const gpufft_index taps = p->stretch ? gpufft_least(p->stretch, p->taps - skipped) : p->taps;
    const gpufft_index phases = p->gap + 1, start = sample * phases;
    for (gpufft_index next = start;
         next < start + taps && next + skipped < p->sample_count * phases; next++) {
        if (next == (sample + 1) * phases) {
            sample++;
            if (!gpufft_is_finite(b->samples[sample * p->parts]) ||
                !gpufft_is_finite(b->samples[(sample + 1) * p->parts - 1]))
                return;
        }
        const gpufft_index at = next + skipped;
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
            gpufft_spoil_from(p, b, i / p->parts, strip.line);
}

#endif
