/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_DEAL_H
#define GPUFFT_KERNELS_DEAL_H

/*
 * output[port][i] = input[i * step + port], for items of `words`. Every buffer is aligned for such
 * words.
 */

#include "kernels/kernel.h"

#define GPUFFT_DEALT_PORTS 32

typedef struct {
    uint32_t count, ports, step, words, word_bytes;
} gpufft_deal_params;

typedef struct {
    GLOBAL const void *input;
    GLOBAL void *output[GPUFFT_DEALT_PORTS];
} gpufft_deal_buffers;

HOST gpufft_grid gpufft_deal_grid(const gpufft_deal_params *p, const gpufft_deal_buffers *b)
{
    if (p->word_bytes == 0 || 8 % p->word_bytes != 0)
        return gpufft_refusal("the deal kernel takes only words of 1, 2, 4 or 8 bytes");
    if (p->ports > GPUFFT_DEALT_PORTS)
        return gpufft_refusal("the deal kernel does not take so many ports");
    return gpufft_grid_of(p->ports, p->count * p->words);
}

/* An index that is no constant would have each of a GPU's threads copy all the pointers. */
DEVICE GLOBAL void *gpufft_dealt_port(const gpufft_deal_buffers *b, gpufft_index port)
{
    GLOBAL void *output = b->output[0];
    UNROLL
    for (gpufft_index each = 1; each < GPUFFT_DEALT_PORTS; each++)
        output = each == port ? b->output[each] : output;
    return output;
}

#define GPUFFT_DEAL_WORDS(word)                                                                    \
    EACH (i, part)                                                                                 \
    ((GLOBAL word *)output)[i] = ((GLOBAL const word *)b->input)[from + i * stride]

DEVICE void gpufft_deal_part(GLOBAL void *output, gpufft_index from, gpufft_index stride,
                             const gpufft_deal_params *p, const gpufft_deal_buffers *b,
                             gpufft_strip part)
{
    if (p->word_bytes == 8)
        GPUFFT_DEAL_WORDS(uint64_t);
    else if (p->word_bytes == 4)
        GPUFFT_DEAL_WORDS(uint32_t);
    else if (p->word_bytes == 2)
        GPUFFT_DEAL_WORDS(int16_t);
    else
        GPUFFT_DEAL_WORDS(uint8_t);
}

DEVICE void gpufft_deal_at(const gpufft_deal_params *p, const gpufft_deal_buffers *b,
                           gpufft_strip strip)
{
    GLOBAL void *output = gpufft_dealt_port(b, strip.line);
    if (p->words == 1) {
        gpufft_deal_part(output, strip.line, p->step, p, b, strip);
        return;
    }
    EACH_PART (part, strip) {
        const gpufft_index item = (uint32_t)part.first / p->words;
        gpufft_before(&part, (item + 1) * p->words);
        gpufft_deal_part(output, (item * (p->step - 1) + strip.line) * p->words, 1, p, b, part);
    }
}

#endif
