/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Row r of the matrix is the transform of samples r, r + rows, r + 2 rows and so on. Turned by
 * r * column / size of a circle, its columns transform into the bins, in order.
 */

#include "backends/cpu/four_step.h"

#include "base/arithmetic.h"
#include "base/vectorized.h"

#include <fftw3.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_SIZE = 40000,
    BEST_COLUMNS = 2048,
    MOST_COLUMNS = 16384,
    CHEAP_ROWS = 64, /* FFTW transforms up to this many points in one pass. */
    LINE = 8,        /* Samples in a cache line. */
    AHEAD = 4        /* Strides defeat the processor's own prefetching. */
};

/** Columns are taken a strip at a time. Column c's twiddle is its strip's times its own in that. */
struct gpufft_four_step {
    size_t rows, columns, width;
    fftwf_plan row_plan, strip_plan;
    fftwf_complex *of_strip;  /* [strip][row] */
    fftwf_complex *of_column; /* [row][column of the strip] */
};

/** 0 if no factor suits. */
static size_t rows_of(size_t size)
{
    const size_t least =
        max_size(divide_up(size, MOST_COLUMNS), min_size(CHEAP_ROWS, size / BEST_COLUMNS));
    for (size_t rows = least; rows <= 4 * least; rows++)
        if (size % rows == 0)
            return rows;
    return 0;
}

bool gpufft_four_step_suits(size_t size)
{
    return size >= SHORTEST_SIZE && rows_of(size) > 0;
}

/** Rows a power of two apart would compete for the same sets of the cache. */
static size_t pitch_of(const gpufft_four_step *plan)
{
    return (divide_up(plan->columns, LINE) | 1) * LINE;
}

size_t gpufft_four_step_work_bytes(const gpufft_four_step *plan)
{
    return max_size(LINE * pitch_of(plan), 2 * plan->rows * plan->width) * sizeof(fftwf_complex);
}

static void fill_twiddles(fftwf_complex *table, size_t lines, size_t length, double step)
{
    for (size_t line = 0; line < lines; line++)
        for (size_t i = 0; i < length; i++) {
            const double angle = step * (double)(line * i);
            table[line * length + i][0] = (float)cos(angle);
            table[line * length + i][1] = (float)sin(angle);
        }
}

static void make_plans(gpufft_four_step *plan, int sign)
{
    fftwf_complex *work = fftwf_malloc(gpufft_four_step_work_bytes(plan));
    if (!work)
        return;
    const int rows = (int)plan->rows, width = (int)plan->width;
    const unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    plan->row_plan =
        fftwf_plan_dft_1d((int)plan->columns, work, work + pitch_of(plan), sign, flags);
    plan->strip_plan =
        fftwf_plan_many_dft(1, &rows, width, work, NULL, width, 1, work + plan->rows * plan->width,
                            NULL, width, 1, sign, flags);
    fftwf_free(work);
}

gpufft_four_step *gpufft_four_step_create(size_t size, bool inverse)
{
    const size_t rows = rows_of(size);
    gpufft_four_step *plan = rows ? calloc(1, sizeof *plan) : NULL;
    if (!plan)
        return NULL;
    plan->rows = rows;
    plan->columns = size / rows;
    plan->width = rows <= CHEAP_ROWS ? 64 : rows <= 4 * (size_t)CHEAP_ROWS ? 32 : 16;
    const size_t strips = divide_up(plan->columns, plan->width);
    const int sign = inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    plan->of_strip = fftwf_alloc_complex(strips * rows);
    plan->of_column = fftwf_alloc_complex(rows * plan->width);
    make_plans(plan, sign);
    if (!plan->of_strip || !plan->of_column || !plan->row_plan || !plan->strip_plan) {
        gpufft_four_step_destroy(plan);
        return NULL;
    }
    const double step = sign * 2 * M_PI / (double)size;
    fill_twiddles(plan->of_strip, strips, rows, step * (double)plan->width);
    fill_twiddles(plan->of_column, rows, plan->width, step);
    return plan;
}

void gpufft_four_step_destroy(gpufft_four_step *plan)
{
    if (!plan)
        return;
    fftwf_destroy_plan(plan->row_plan);
    fftwf_destroy_plan(plan->strip_plan);
    fftwf_free(plan->of_strip);
    fftwf_free(plan->of_column);
    free(plan);
}

/** Deals samples out to LINE rows, so that each cache line is read once. */
static void deal(float *restrict to, size_t pitch, const float *restrict from, size_t stride,
                 size_t count)
{
    for (size_t i = 0; i < count; i++, from += 2 * stride) {
        __builtin_prefetch(from + 2 * stride * LINE * AHEAD);
        __builtin_prefetch(from + 2 * (stride * LINE * AHEAD + LINE - 1));
        for (size_t row = 0; row < LINE; row++)
            memcpy(to + 2 * (row * pitch + i), from + 2 * row, 2 * sizeof(float));
    }
}

static void transform_rows(const gpufft_four_step *plan, const float *input, float *matrix,
                           float *work)
{
    const size_t pitch = pitch_of(plan);
    for (size_t row = 0; row < plan->rows;) {
        const size_t first = min_size(row, plan->rows - LINE);
        deal(work, pitch, input + 2 * first, plan->rows, plan->columns);
        for (; row < first + LINE; row++)
            fftwf_execute_dft(plan->row_plan, (fftwf_complex *)work + (row - first) * pitch,
                              (fftwf_complex *)matrix + row * plan->columns);
    }
}

VECTORIZED static void turn(const gpufft_four_step *plan, float *restrict strip,
                            const float *restrict from, size_t first, size_t count)
{
    for (size_t row = 0; row < plan->rows; row++) {
        const float *shared = plan->of_strip[first / plan->width * plan->rows + row];
        const float *restrict own = plan->of_column[row * plan->width];
        const float shared_re = shared[0], shared_im = shared[1];
        for (size_t i = 0; i < count; i += LINE)
            __builtin_prefetch(from + 2 * (AHEAD * plan->columns + i));
        for (size_t i = 0; i < 2 * count; i += 2) {
            const float re = own[i] * shared_re - own[i + 1] * shared_im;
            const float im = own[i + 1] * shared_re + own[i] * shared_im;
            strip[i] = from[i] * re - from[i + 1] * im;
            strip[i + 1] = from[i] * im + from[i + 1] * re;
        }
        from += 2 * plan->columns;
        strip += 2 * plan->width;
    }
}

/* A narrow last strip keeps columns of the one before, whose results are not copied back. */
static void transform_columns(const gpufft_four_step *plan, float *matrix, float *work)
{
    float *bins = work + 2 * plan->rows * plan->width;
    for (size_t first = 0; first < plan->columns; first += plan->width) {
        const size_t count = min_size(plan->width, plan->columns - first);
        turn(plan, work, matrix + 2 * first, first, count);
        fftwf_execute_dft(plan->strip_plan, (fftwf_complex *)work, (fftwf_complex *)bins);
        for (size_t row = 0; row < plan->rows; row++)
            memcpy(matrix + 2 * (row * plan->columns + first), bins + 2 * row * plan->width,
                   2 * count * sizeof(float));
    }
}

void gpufft_four_step_run(const gpufft_four_step *plan, const float *input, float *output,
                          float *work)
{
    transform_rows(plan, input, output, work);
    transform_columns(plan, output, work);
}
