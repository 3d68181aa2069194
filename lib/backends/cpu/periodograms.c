/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels before and after a periodogram's transform. */

#include "backends/cpu/cpu.h"

/* Each of these is inlined with constant flags and numbers of parts, to give one tight loop a case.
 */

/* So many sums run side by side, since the compiler may not reorder one. */
enum { SIDE_SUMS = 16 };

typedef float four_floats __attribute__((vector_size(4 * sizeof(float))));
typedef double four_doubles __attribute__((vector_size(4 * sizeof(double))));

INLINE gpufft_trend find_trend(const gpufft_taper *a, const void *samples, bool twice, size_t parts,
                               bool sloped)
{
    const size_t count = a->size * parts, whole = count - count % SIDE_SUMS;
    double level[SIDE_SUMS] = {0}, slope[SIDE_SUMS] = {0}, distance[SIDE_SUMS];
    for (size_t side = 0; side < SIDE_SUMS; side++)
        distance[side] = (double)(int)(side / parts) - gpufft_frame_middle(a);
    for (size_t at = 0; at < whole; at += SIDE_SUMS) {
#pragma GCC unroll 4
        for (size_t side = 0; side < SIDE_SUMS; side++) {
            const double value = gpufft_load_part(samples, at + side, twice);
            level[side] += value;
            if (sloped) {
                slope[side] += value * distance[side];
                distance[side] += (double)SIDE_SUMS / (double)parts;
            }
        }
    }
    gpufft_trend sums = {{0}, {0}};
    for (size_t side = 0; whole + side < count; side++) {
        const double value = gpufft_load_part(samples, whole + side, twice);
        sums.level[side % parts] += value;
        sums.slope[side % parts] += value * distance[side];
    }
    for (size_t side = 0; side < SIDE_SUMS; side++) {
        sums.level[side % parts] += level[side];
        sums.slope[side % parts] += slope[side];
    }
    return gpufft_fit_trend(a, sums);
}

INLINE void taper_frame(const gpufft_taper *a, const void *restrict samples, void *restrict output,
                        bool twice, size_t parts, size_t output_parts, bool sloped)
{
    const gpufft_trend trend = a->detrend == GPUFFT_DETREND_NONE
                                   ? (gpufft_trend){{0}, {0}}
                                   : find_trend(a, samples, twice, parts, sloped);
    const double *restrict window = a->window;
    const double middle = gpufft_frame_middle(a);
    const int size = (int)a->size;
    int n = 0;
    /* Left to itself, the compiler separates the real and imaginary parts, which is slower. */
    for (; parts == 2 && !twice && !sloped && n + 2 <= size; n += 2) {
        const four_doubles level = {trend.level[0], trend.level[1], trend.level[0], trend.level[1]};
        const four_doubles taps = {window[n], window[n], window[n + 1], window[n + 1]};
        const float *from = (const float *)samples + 2 * (size_t)n;
        const four_doubles values = {from[0], from[1], from[2], from[3]};
        const four_floats pair = __builtin_convertvector((values - level) * taps, four_floats);
        memcpy((float *)output + 2 * (size_t)n, &pair, sizeof pair);
    }
    for (; n < size; n++)
        for (size_t part = 0; part < output_parts; part++) {
            const double line =
                sloped ? trend.level[part] + trend.slope[part] * (n - middle) : trend.level[part];
            const double value =
                part < parts
                    ? (gpufft_load_part(samples, n * parts + part, twice) - line) * window[n]
                    : 0.0;
            gpufft_store_part(output, n * output_parts + part, twice, value);
        }
}

INLINE void taper_as(const gpufft_taper *a, bool twice, size_t parts, size_t output_parts)
{
    const size_t part_bytes = twice ? sizeof(double) : sizeof(float);
    const size_t value_bytes = output_parts * part_bytes;
    for (size_t frame = 0; frame < a->frames; frame++) {
        const char *from =
            (const char *)a->samples + gpufft_frame_start(a, frame) * parts * part_bytes;
        char *to = (char *)a->output + frame * a->fft_size * value_bytes;
        if (a->detrend == GPUFFT_DETREND_LINEAR)
            taper_frame(a, from, to, twice, parts, output_parts, true);
        else
            taper_frame(a, from, to, twice, parts, output_parts, false);
        memset(to + a->size * value_bytes, 0, (a->fft_size - a->size) * value_bytes);
    }
}

INLINE void taper_in(const gpufft_taper *a, bool twice)
{
    if (a->real_output)
        taper_as(a, twice, 1, 1);
    else if (a->real)
        taper_as(a, twice, 1, 2);
    else
        taper_as(a, twice, 2, 2);
}

VECTORIZED static void taper(const gpufft_taper *a)
{
    if (a->twice)
        taper_in(a, true);
    else
        taper_in(a, false);
}

gpufft_status gpufft_cpu_taper(gpufft_queue queue, const gpufft_taper *a)
{
    REFUSE(gpufft_set_error, gpufft_taper_refusal(a));
    taper(a);
    return GPUFFT_OK;
}

INLINE void correlate_as(const gpufft_products *a, bool twice, size_t parts)
{
    const size_t bins = a->bins;
    const void *x = a->x, *y = a->y;
    for (size_t segment = 0; segment < a->pieces.pieces * a->pieces.segments; segment++) {
        size_t begin = 0, end = 0;
        gpufft_segment_frames(&a->pieces, segment, &begin, &end);
        double *restrict sums = a->partial + segment * bins * parts;
        memset(sums, 0, bins * parts * sizeof *sums);
        for (size_t frame = begin; frame < end; frame++)
            for (size_t bin = 0; bin < bins; bin++)
                gpufft_add_product(x, y, frame * bins + bin, twice, parts == 2, sums + bin * parts);
    }
}

VECTORIZED static void correlate(const gpufft_products *a)
{
    if (a->twice && a->y)
        correlate_as(a, true, 2);
    else if (a->twice)
        correlate_as(a, true, 1);
    else if (a->y)
        correlate_as(a, false, 2);
    else
        correlate_as(a, false, 1);
}

gpufft_status gpufft_cpu_correlate(gpufft_queue queue, const gpufft_products *a)
{
    correlate(a);
    return GPUFFT_OK;
}

INLINE void add_row(double *restrict sums, const double *restrict more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += more[i];
}

/* Each piece is gathered in its first segment. */
INLINE void average_in(const gpufft_products *a, bool twice)
{
    const size_t parts = a->y ? 2 : 1, columns = a->bins * parts;
    const double scale = a->scale;
    void *output = a->output;
    for (size_t piece = 0; piece < a->pieces.pieces; piece++) {
        double *sums = a->partial + piece * a->pieces.segments * columns;
        for (size_t segment = 1; segment < a->pieces.segments; segment++)
            add_row(sums, sums + segment * columns, columns);
        if (piece == 0 && a->resume)
            add_row(sums, a->before, columns);
        if (piece >= a->rows) {
            memcpy(a->after, sums, columns * sizeof *sums);
            return;
        }
        for (size_t column = parts, end = (a->doubled + 1) * parts; column < end; column++)
            sums[column] *= 2.0;
        for (size_t column = 0; column < columns; column++)
            gpufft_store_part(output, piece * columns + column, twice, sums[column] * scale);
    }
}

VECTORIZED static void average(const gpufft_products *a)
{
    if (a->twice)
        average_in(a, true);
    else
        average_in(a, false);
}

gpufft_status gpufft_cpu_average(gpufft_queue queue, const gpufft_products *a)
{
    average(a);
    return GPUFFT_OK;
}
