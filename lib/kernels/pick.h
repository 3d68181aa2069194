/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_PICK_H
#define GPUFFT_KERNELS_PICK_H

/* output[i] = input[i * step], for items of `words`. Both buffers are aligned for such words. */

#include "kernels/kernel.h"

typedef struct {
    uint32_t count, step, words, word_bytes;
} gpufft_pick_params;

typedef struct {
    GLOBAL const void *input;
    GLOBAL void *output;
} gpufft_pick_buffers;

/* A line is an item, unless that would leave it one column. */
HOST gpufft_grid gpufft_pick_grid(const gpufft_pick_params *p, const gpufft_pick_buffers *b)
{
    if (p->word_bytes != 1 && p->word_bytes != 4 && p->word_bytes != 8)
        return gpufft_refusal("the pick kernel takes only words of 1, 4 or 8 bytes");
    return p->words == 1 ? gpufft_grid_of(1, p->count) : gpufft_grid_of(p->count, p->words);
}

DEVICE void gpufft_pick_as(gpufft_index stride, const gpufft_pick_params *p,
                           const gpufft_pick_buffers *b, gpufft_strip strip)
{
    const gpufft_index to = strip.line * p->words, from = to * p->step;
    if (p->word_bytes == 8)
        EACH (i, strip)
            ((GLOBAL uint64_t *)b->output)[to + i] =
                ((GLOBAL const uint64_t *)b->input)[from + i * stride];
    else if (p->word_bytes == 4)
        EACH (i, strip)
            ((GLOBAL uint32_t *)b->output)[to + i] =
                ((GLOBAL const uint32_t *)b->input)[from + i * stride];
    else
        EACH (i, strip)
            ((GLOBAL uint8_t *)b->output)[to + i] =
                ((GLOBAL const uint8_t *)b->input)[from + i * stride];
}

DEVICE void gpufft_pick_at(const gpufft_pick_params *p, const gpufft_pick_buffers *b,
                           gpufft_strip strip)
{
    if (p->words == 1)
        gpufft_pick_as(p->step, p, b, strip);
    else
        gpufft_pick_as(1, p, b, strip);
}

#endif
