/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_TALLY_H
#define GPUFFT_KERNELS_TALLY_H

/*
 * Counts the clipped samples in each run of GPUFFT_TALLY_RUN: those with a part at `rail` or more.
 *
 * Floats have no rail of their own. Where they are `unbounded`, a run with a part over 1 counts -1,
 * and one of its clipped samples must lie outside the unit circle, as a tone at full scale does
 * not. A real sample is paired with the one before it for that. Floats that are not finite are set
 * to 0.
 *
 * After the counts come the runs' grains: the least change, other than none, from one sample to the
 * next among a run's first. That is the converter's step, whatever the samples are stored as.
 */

#include "kernels/samples.h"

#define GPUFFT_TALLY_RUN 256U

typedef struct {
    uint32_t count, format, unbounded;
    float rail;
} gpufft_tally_params;

typedef struct {
    GLOBAL void *samples;
    GLOBAL float *tallies; /* The counts, and then the grains. */
} gpufft_tally_buffers;

HOST gpufft_grid gpufft_tally_grid(const gpufft_tally_params *p, const gpufft_tally_buffers *b)
{
    if (!GPUFFT_KNOWS_FORMAT(p->format))
        return gpufft_refusal("the tally kernel does not know this format");
    return gpufft_grid_of(1, (p->count + GPUFFT_TALLY_RUN - 1) / GPUFFT_TALLY_RUN);
}

DEVICE float gpufft_tally_run(gpufft_format format, const gpufft_tally_params *p,
                              const gpufft_tally_buffers *b, gpufft_index first, gpufft_index end)
{
    const gpufft_index parts = GPUFFT_PARTS(format);
    const float rail = p->rail * p->rail;
    uint32_t reached = 0, clipped = 0, beyond = 0, outside = 0;
    OVERLAP_LOADS
    for (gpufft_index i = first * parts; i < end * parts; i++) {
        const float part = gpufft_load_part(format, b->samples, i);
        reached |= !(part * part < rail);
    }
    if (!reached)
        return 0.0F;
    for (gpufft_index i = first * parts; GPUFFT_HOLDS_FLOATS(format) && i < end * parts; i++)
        if (!gpufft_is_finite(((GLOBAL float *)b->samples)[i]))
            ((GLOBAL float *)b->samples)[i] = 0.0F;
    float before = 0.0F;
    for (gpufft_index i = first; i < end; i++) {
        const gpufft_complex x = gpufft_load_sample(format, b->samples, i);
        const float re = x.re * x.re, im = x.im * x.im, highest = re > im ? re : im;
        beyond |= highest > 1.0F;
        clipped += highest >= rail;
        outside |= highest >= rail && re + im + before > 1.02F;
        before = parts == 1 && re >= rail ? re : 0.0F;
    }
    return !p->unbounded ? (float)clipped : beyond ? -1.0F : (float)(outside * clipped);
}

DEVICE float gpufft_tally_grain(gpufft_format format, const gpufft_tally_buffers *b,
                                gpufft_index first, gpufft_index end)
{
    const gpufft_index parts = GPUFFT_PARTS(format);
    float grain = 1.0F;
    for (gpufft_index i = first * parts; i + parts < end * parts; i++) {
        const float change = gpufft_load_part(format, b->samples, i + parts) -
                             gpufft_load_part(format, b->samples, i);
        const float size = change < 0 ? -change : change;
        grain = size > 0 && size < grain ? size : grain;
    }
    return grain;
}

DEVICE void gpufft_tally_as(gpufft_format format, const gpufft_tally_params *p,
                            const gpufft_tally_buffers *b, gpufft_strip strip)
{
    const gpufft_index runs = (p->count + GPUFFT_TALLY_RUN - 1) / GPUFFT_TALLY_RUN;
    EACH (run, strip) {
        const gpufft_index first = run * GPUFFT_TALLY_RUN;
        b->tallies[run] =
            gpufft_tally_run(format, p, b, first, gpufft_least(first + GPUFFT_TALLY_RUN, p->count));
        b->tallies[runs + run] =
            gpufft_tally_grain(format, b, first, gpufft_least(first + 8, p->count));
    }
}

DEVICE void gpufft_tally_at(const gpufft_tally_params *p, const gpufft_tally_buffers *b,
                            gpufft_strip strip)
{
    WITH_FORMAT(gpufft_tally_as, p, b, strip)
}

#endif
