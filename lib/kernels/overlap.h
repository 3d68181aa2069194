/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_OVERLAP_H
#define GPUFFT_KERNELS_OVERLAP_H

/*
 * Cuts `samples` into frames of `size` that start `hop` apart, with zeros past the end, and in
 * place of NaN, Inf and the first `silent` samples. Its columns are floats, to serve both kinds of
 * sample.
 */

#include "kernels/samples.h"

typedef struct {
    uint32_t frames, size, hop, sample_count, silent, format;
} gpufft_overlap_params;

typedef struct {
    GLOBAL const void *samples;
    GLOBAL float *frames;
} gpufft_overlap_buffers;

HOST gpufft_grid gpufft_overlap_grid(const gpufft_overlap_params *p,
                                     const gpufft_overlap_buffers *b)
{
    if (!GPUFFT_KNOWS_FORMAT(p->format))
        return gpufft_refusal("the overlap kernel does not know this format");
    return gpufft_grid_of(p->frames, p->size * GPUFFT_PARTS(p->format));
}

DEVICE void gpufft_overlap_as(gpufft_format format, const gpufft_overlap_params *p,
                              const gpufft_overlap_buffers *b, gpufft_strip strip)
{
    const gpufft_index parts = GPUFFT_PARTS(format), start = strip.line * p->hop;
    GLOBAL float *frame = b->frames + strip.line * p->size * parts;
    EACH_PART (part, strip) {
        const bool silent = gpufft_before(&part, gpufft_excess(p->silent, start) * parts);
        const bool given = gpufft_before(&part, gpufft_excess(p->sample_count, start) * parts);
        EACH (i, part) {
            const float value =
                given && !silent ? gpufft_load_part(format, b->samples, start * parts + i) : 0.0F;
            frame[i] = !GPUFFT_HOLDS_FLOATS(format) || gpufft_is_finite(value) ? value : 0.0F;
        }
    }
}

DEVICE void gpufft_overlap_at(const gpufft_overlap_params *p, const gpufft_overlap_buffers *b,
                              gpufft_strip strip)
{
    WITH_FORMAT(gpufft_overlap_as, p, b, strip)
}

#endif
