/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_ARRANGE_H
#define GPUFFT_KERNELS_ARRANGE_H

/*
 * Reorders complex frames of three axes and converts them to `kind`. Along each axis,
 * output[i] = input[(i + rotate) mod shape]; or, with a map, output[i] = input[map[i]].
 */

#include "kernels/values.h"

typedef struct {
    uint32_t frames, shape[GPUFFT_MAX_RANK], rotate[GPUFFT_MAX_RANK], map_count, kind;
} gpufft_arrange_params;

typedef struct {
    GLOBAL const gpufft_complex *input;
    GLOBAL void *output;
    GLOBAL const uint32_t *map;
} gpufft_arrange_buffers;

HOST gpufft_grid gpufft_arrange_grid(const gpufft_arrange_params *p,
                                     const gpufft_arrange_buffers *b)
{
    if (p->kind > GPUFFT_OUTPUT_DB)
        return gpufft_refusal("the arrange kernel does not know this kind of output");
    if (b->map && p->shape[0] * p->shape[1] != 1)
        return gpufft_refusal("the arrange kernel maps only one axis");
    return gpufft_grid_of(p->frames * p->shape[0] * p->shape[1],
                          b->map ? p->map_count : p->shape[2]);
}

/** The input's line along the last axis that becomes the output's `line`. */
DEVICE gpufft_index gpufft_arrange_line(const gpufft_arrange_params *p, uint32_t line)
{
    const uint32_t planes = p->shape[0], lines = p->shape[1];
    if (planes * lines == 1)
        return line;
    const uint32_t plane = line / lines;
    const uint32_t source_plane = plane - plane % planes + (plane % planes + p->rotate[0]) % planes;
    return source_plane * lines + (line % lines + p->rotate[1]) % lines;
}

DEVICE void gpufft_store_as(bool power, GLOBAL void *output, gpufft_index index,
                            gpufft_complex value)
{
    if (power)
        ((GLOBAL float *)output)[index] = gpufft_power_of(value);
    else
        ((GLOBAL gpufft_complex *)output)[index] = gpufft_complex_of(value.re, value.im);
}

DEVICE void gpufft_arrange_as(bool power, bool db, const gpufft_arrange_params *p,
                              const gpufft_arrange_buffers *b, gpufft_strip strip)
{
    const gpufft_index length = p->shape[2], to = strip.line * (b->map ? p->map_count : length);
    GLOBAL const gpufft_complex *from = b->input + gpufft_arrange_line(p, strip.line) * length;
    if (b->map)
        EACH (i, strip)
            gpufft_store_as(power, b->output, to + i, from[b->map[i]]);
    else
        EACH_PART (part, strip) {
            const gpufft_index turn = gpufft_rotation(&part, p->rotate[2], length);
            EACH (i, part)
                gpufft_store_as(power, b->output, to + i, from[i + turn]);
        }
    GLOBAL float *levels = (GLOBAL float *)b->output;
    if (db)
        EACH (i, strip)
            levels[to + i] = gpufft_decibels(levels[to + i]);
}

DEVICE void gpufft_arrange_at(const gpufft_arrange_params *p, const gpufft_arrange_buffers *b,
                              gpufft_strip strip)
{
    if (p->kind == GPUFFT_OUTPUT_COMPLEX)
        gpufft_arrange_as(false, false, p, b, strip);
    else
        WITH(db, p->kind == GPUFFT_OUTPUT_DB, gpufft_arrange_as(true, db, p, b, strip));
}

#endif
