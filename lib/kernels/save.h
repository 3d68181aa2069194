/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SAVE_H
#define GPUFFT_KERNELS_SAVE_H

/*
 * Ends overlap-save. The last `hop` samples of each frame make a stream, of which this writes every
 * `decimation`th from `first_kept` on. A sample has `parts` floats. Output i is turned by
 * angle + i * angle_step, in 2^-64 turns.
 */

#include "kernels/mix.h"

typedef struct {
    uint32_t frames, size, hop, parts, first_kept, decimation, output_count, unused;
    uint64_t angle, angle_step;
} gpufft_save_params;

typedef struct {
    GLOBAL const float *frames;
    GLOBAL float *output;
} gpufft_save_buffers;

HOST gpufft_grid gpufft_save_grid(const gpufft_save_params *p, const gpufft_save_buffers *b)
{
    if (p->parts != 1 && p->parts != 2)
        return gpufft_refusal("the save kernel takes only real or complex floats");
    return gpufft_grid_of(p->frames, (p->hop + p->decimation - 1) / p->decimation);
}

/** The outputs that the frames before `frame` give. */
DEVICE gpufft_index gpufft_saved_before(const gpufft_save_params *p, gpufft_index frame)
{
    const uint32_t samples = gpufft_excess(frame * p->hop, p->first_kept);
    return gpufft_least((samples + p->decimation - 1) / p->decimation, p->output_count);
}

DEVICE void gpufft_save_as(gpufft_index parts, gpufft_index decimation, const gpufft_save_params *p,
                           const gpufft_save_buffers *b, gpufft_strip strip)
{
    const gpufft_index first = gpufft_saved_before(p, strip.line);
    const gpufft_index count = gpufft_saved_before(p, strip.line + 1) - first;
    const gpufft_index from =
        p->first_kept + first * decimation + (strip.line + 1) * (p->size - p->hop);
    EACH_PART (part, strip) {
        if (!gpufft_before(&part, count))
            continue;
        if (parts == 2 && (p->angle | p->angle_step))
            EACH (i, part)
                ((GLOBAL gpufft_complex *)b->output)[first + i] =
                    gpufft_times(((GLOBAL const gpufft_complex *)b->frames)[from + i * decimation],
                                 gpufft_phasor(p->angle + (first + i) * p->angle_step));
        else
            EACH (i, part)
                for (gpufft_index k = 0; k < parts; k++)
                    b->output[(first + i) * parts + k] =
                        b->frames[(from + i * decimation) * parts + k];
    }
}

DEVICE void gpufft_save_at(const gpufft_save_params *p, const gpufft_save_buffers *b,
                           gpufft_strip strip)
{
    WITH(real, p->parts == 1,
         WITH(all, p->decimation == 1,
              gpufft_save_as(real ? 1 : 2, all ? 1 : p->decimation, p, b, strip)));
}

#endif
