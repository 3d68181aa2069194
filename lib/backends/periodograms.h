/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_PERIODOGRAMS_H
#define GPUFFT_BACKENDS_PERIODOGRAMS_H

/*
 * The kernels before and after a periodogram's transform: their arguments and arithmetic. Values
 * are stored as floats or, with `twice`, as doubles, and the arithmetic is always in double.
 *
 * A function that takes an `index` is the whole work of one thread of a GPU.
 */

#include <gpufft/periodogram.h>

#include "backends/kernel_math.h"

/** A line through a frame, for each part: its height in the middle, and its rise for a sample. */
typedef struct {
    double level[2], slope[2];
} gpufft_trend;

/** A GPU sums a frame in tiles of so many samples. */
enum { GPUFFT_TAPER_TILE = 8192 };

/** output[f][n] = window[n] * (frame f's sample n, less its trend), and 0 from `size` on. */
typedef struct {
    const void *samples;
    const double *window;
    void *output;
    gpufft_trend *tile_sums; /* Room for one for each tile of each frame. */
    size_t frames, size, fft_size;
    /*
     * Frames start `hop` apart, from sample `first` on. After `lead` of them, and then after every
     * `series_frames`, a series ends, and the step is `last_hop`.
     */
    size_t first, hop, lead, series_frames, last_hop;
    gpufft_detrend detrend;
    bool twice, real, real_output;
} gpufft_taper;

/**
 * `correlate` sums conj(x) * y, or the power of x, over each segment's frames, into `partial`.
 * `average` joins each piece's segments, the first to `before` if `resume`. The first `rows` pieces
 * go to `output`, times `scale`, and one that is left over goes to `after`.
 */
typedef struct {
    const void *x, *y; /* Spectra. With no `y`, each sum is real. */
    double *partial;   /* [segment][bin][part] */
    const double *before;
    double *after;
    void *output;
    size_t bins, rows;
    size_t doubled; /* So many bins after the first get twice the scale. */
    double scale;
    gpufft_pieces pieces;
    bool twice, resume;
} gpufft_products;

static inline const char *gpufft_taper_refusal(const gpufft_taper *a)
{
    if ((unsigned)a->detrend > GPUFFT_DETREND_LINEAR)
        return "the taper kernel does not know this kind of trend";
    return a->real_output && !a->real ? "the taper kernel gives real frames only from real samples"
                                      : NULL;
}

GPUFFT_SHARED double gpufft_load_part(const void *values, size_t index, bool twice)
{
    return twice ? ((const double *)values)[index] : (double)((const float *)values)[index];
}

GPUFFT_SHARED void gpufft_store_part(void *values, size_t index, bool twice, double value)
{
    if (twice)
        ((double *)values)[index] = value;
    else
        ((float *)values)[index] = (float)value;
}

GPUFFT_SHARED size_t gpufft_frame_start(const gpufft_taper *a, size_t frame)
{
    const size_t ends =
        frame < a->lead ? 0 : 1 + (uint32_t)(frame - a->lead) / (uint32_t)a->series_frames;
    return a->first + (frame - ends) * a->hop + ends * a->last_hop;
}

/** The distance of a frame's middle from its first sample. */
GPUFFT_SHARED double gpufft_frame_middle(const gpufft_taper *a)
{
    return 0.5 * (double)(a->size - 1);
}

/** From the sum of a frame's samples, and the sum of each times its distance from the middle. */
GPUFFT_SHARED gpufft_trend gpufft_fit_trend(const gpufft_taper *a, gpufft_trend sums)
{
    const double size = (double)a->size;
    const bool sloped = a->detrend == GPUFFT_DETREND_LINEAR && a->size > 1;
    for (int part = 0; part < 2; part++) {
        sums.level[part] /= size;
        sums.slope[part] = sloped ? sums.slope[part] * 12.0 / (size * (size * size - 1.0)) : 0.0;
    }
    return sums;
}

/** Adds the product of the spectra's `at`th values to one part of `sum` or, if `cross`, to two. */
GPUFFT_SHARED void gpufft_add_product(const void *x, const void *y, size_t at, bool twice,
                                      bool cross, double *sum)
{
    const double re = gpufft_load_part(x, 2 * at, twice),
                 im = gpufft_load_part(x, 2 * at + 1, twice);
    const double other_re = cross ? gpufft_load_part(y, 2 * at, twice) : re;
    const double other_im = cross ? gpufft_load_part(y, 2 * at + 1, twice) : im;
    sum[0] += re * other_re + im * other_im;
    if (cross)
        sum[1] += re * other_im - im * other_re;
}

/** For pieces * segments * bins: one bin of one segment. */
GPUFFT_SHARED void gpufft_correlate_bin(const gpufft_products *a, uint32_t index)
{
    const uint32_t segment = index / (uint32_t)a->bins, bin = index - segment * (uint32_t)a->bins;
    const size_t parts = a->y ? 2 : 1;
    size_t begin = 0, end = 0;
    gpufft_segment_frames(&a->pieces, segment, &begin, &end);
    double sum[2] = {0.0, 0.0};
    for (size_t frame = begin; frame < end; frame++)
        gpufft_add_product(a->x, a->y, frame * a->bins + bin, a->twice, parts == 2, sum);
    a->partial[index * parts] = sum[0];
    if (a->y)
        a->partial[index * parts + 1] = sum[1];
}

/** For pieces * bins * parts: one part of one bin of one piece. */
GPUFFT_SHARED void gpufft_average_part(const gpufft_products *a, uint32_t index)
{
    const uint32_t parts = a->y ? 2 : 1, columns = (uint32_t)a->bins * parts;
    const uint32_t piece = index / columns, column = index - piece * columns, bin = column / parts;
    const double *partial = a->partial + piece * a->pieces.segments * columns + column;
    double joined = piece == 0 && a->resume ? a->before[column] : 0.0;
    for (size_t segment = 0; segment < a->pieces.segments; segment++)
        joined += partial[segment * columns];
    if (piece < a->rows)
        gpufft_store_part(a->output, index, a->twice,
                          joined * a->scale * (bin >= 1 && bin <= a->doubled ? 2.0 : 1.0));
    else
        a->after[column] = joined;
}

#endif
