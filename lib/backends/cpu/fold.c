/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The gather kernel for a filter bank of complex floats, with its sums in registers. A few channels
 * would not fill a vector, so several folds lie side by side in one line, and are added up last.
 */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <stdlib.h>
#include <string.h>

enum {
    VECTORS = 4,
    COLUMNS = 4 * VECTORS,
    LONGEST_LINE = 1024,
    FEWEST_FOLDS = 4,
    FEWEST_FRAMES = 3
};

/** Sums COLUMNS neighbours over `count` lines. */
DEVICE void sum_columns(gpufft_complex *sums, const gpufft_complex *samples,
                        const gpufft_complex *taps, size_t line, size_t count)
{
    typedef float four_pairs __attribute__((vector_size(8 * sizeof(float))));
    four_pairs sum[VECTORS] = {{0}};
    for (; count > 0; count--, samples += line, taps += line)
        for (size_t i = 0; i < VECTORS; i++) {
            four_pairs values, weights;
            memcpy(&values, samples + 4 * i, sizeof values);
            memcpy(&weights, taps + 4 * i, sizeof weights);
            sum[i] += values * weights;
        }
    for (size_t i = 0; i < VECTORS; i++)
        memcpy(sums + 4 * i, &sum[i], sizeof sum[i]);
}

/** Whole folds, and a multiple of COLUMNS where the taps are many enough to gain from that. */
static size_t line_for(size_t size, size_t taps)
{
    size_t line = size;
    while (line % COLUMNS != 0)
        line *= 2;
    return size < 4 * COLUMNS && 16 * line <= taps ? line : size * divide_up(COLUMNS, size);
}

VECTORIZED static void fold(const gpufft_gather_params *p, const gpufft_gather_buffers *b,
                            gpufft_complex *paired)
{
    const size_t size = p->size, span = p->folds * size, line = line_for(size, span);
    const size_t lines = (span - p->padding) / line, start = span - lines * line;
    const size_t ragged = start - p->padding;
    size_t rotate = p->rotate;
    for (size_t i = 0; i < span; i++)
        paired[i] = gpufft_complex_of(b->window[i], b->window[i]);
    for (size_t frame = 0; frame < p->frames; frame++) {
        const gpufft_complex *samples = (const gpufft_complex *)b->samples + frame * p->hop;
        gpufft_complex sums[LONGEST_LINE];
        for (size_t next = 0; next < line; next += COLUMNS) {
            const size_t column = min_size(next, line - COLUMNS);
            sum_columns(sums + column, samples + start + column, paired + start + column, line,
                        lines);
        }
        for (size_t i = 0; i < ragged; i++)
            sums[line - ragged + i] =
                gpufft_plus(sums[line - ragged + i],
                            gpufft_scaled(samples[p->padding + i], b->window[p->padding + i]));
        gpufft_complex *output = (gpufft_complex *)b->output + frame * size;
        for (size_t m = 0; m < size; m++) {
            gpufft_complex sum = sums[m];
            for (size_t column = m + size; column < line; column += size)
                sum = gpufft_plus(sum, sums[column]);
            output[m < rotate ? m + size - rotate : m - rotate] = sum;
        }
        rotate += p->rotate_step;
        rotate -= rotate >= size ? size : 0;
    }
}

bool gpufft_cpu_fold(const gpufft_launch *launch)
{
    const gpufft_gather_params *p = &launch->params.gpufft_gather;
    if (p->format != GPUFFT_FORMAT_CF32 || p->folds < FEWEST_FOLDS || p->frames < FEWEST_FRAMES ||
        p->size > LONGEST_LINE || p->silent > p->padding)
        return false;
    /* Each tap twice over, for both parts of its sample. */
    gpufft_complex *paired = malloc((size_t)p->folds * p->size * sizeof *paired);
    if (!paired)
        return false;
    fold(p, &launch->buffers.gpufft_gather, paired);
    free(paired);
    return true;
}
