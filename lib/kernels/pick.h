/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_PICK_H
#define GPUFFT_KERNELS_PICK_H

/*
 * output[line * to_line + column * to_column] = input[line / repeats * from_line + column *
 * from_column], in words. Both buffers are aligned for such words.
 */

#include "kernels/kernel.h"

typedef struct {
    uint32_t lines, columns, word_bytes;
    uint32_t from_line, from_column, to_line, to_column;
    uint32_t repeats; /* 0 means 1. */
} gpufft_pick_params;

typedef struct {
    GLOBAL const void *input;
    GLOBAL void *output;
    GLOBAL const uint32_t *starts; /* NULL, or each line's first word, in place of from_line. */
} gpufft_pick_buffers;

HOST gpufft_grid gpufft_pick_grid(const gpufft_pick_params *p, const gpufft_pick_buffers *b)
{
    if (p->word_bytes == 0 || 8 % p->word_bytes != 0)
        return gpufft_refusal("the pick kernel takes only words of 1, 2, 4 or 8 bytes");
    return gpufft_grid_of(p->lines, p->columns);
}

#define GPUFFT_PICK_WORDS(word)                                                                    \
    EACH (i, strip)                                                                                \
    ((GLOBAL word *)b->output)[to + i * to_column] =                                               \
        ((GLOBAL const word *)b->input)[from + i * from_column]

DEVICE void gpufft_pick_as(gpufft_index from_column, gpufft_index to_column,
                           const gpufft_pick_params *p, const gpufft_pick_buffers *b,
                           gpufft_strip strip)
{
    const gpufft_index line = p->repeats > 1 ? (uint32_t)strip.line / p->repeats : strip.line;
    const gpufft_index from = b->starts ? b->starts[line] : line * p->from_line;
    const gpufft_index to = strip.line * p->to_line;
    if (p->word_bytes == 8)
        GPUFFT_PICK_WORDS(uint64_t);
    else if (p->word_bytes == 4)
        GPUFFT_PICK_WORDS(uint32_t);
    else if (p->word_bytes == 2)
        GPUFFT_PICK_WORDS(int16_t);
    else
        GPUFFT_PICK_WORDS(uint8_t);
}

DEVICE void gpufft_pick_at(const gpufft_pick_params *p, const gpufft_pick_buffers *b,
                           gpufft_strip strip)
{
    WITH(dense, p->from_column == 1 && p->to_column == 1,
         gpufft_pick_as(dense ? 1 : p->from_column, dense ? 1 : p->to_column, p, b, strip));
}

#endif
