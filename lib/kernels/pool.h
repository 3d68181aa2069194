/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_POOL_H
#define GPUFFT_KERNELS_POOL_H

/*
 * Sums boxes of tables, for a list of jobs at once. All tables lie in one store of floats, on a
 * boundary of 16 bytes, and no job reads what another writes. Each line of the grid holds
 * GPUFFT_POOL_LINE sums of one job.
 */

#include "kernels/values.h"

#define GPUFFT_POOL_LINE 256U

/** Sum (i, j) is of the rows from i * row_step, and the columns from column + j * box_columns. */
typedef struct {
    uint32_t first_line;
    uint32_t from, stride, rows; /* The last box may be cut short by `rows`. */
    uint32_t mask;               /* Is applied to each column, so that they can wrap. */
    uint32_t row_step, box_rows, column, box_columns;
    uint32_t across, count, to; /* Of the sums. */
    uint32_t weights;           /* Unless it is 0, a factor for each column. */
    uint32_t gains, gain_shift; /* Unless it is 0, a factor for each 2^gain_shift rows of sums. */
    float bias;                 /* Is then taken off, for each cell of the box. */
} gpufft_pool_job;

typedef struct {
    uint32_t job_count, lines;
} gpufft_pool_params;

typedef struct {
    GLOBAL const gpufft_pool_job *jobs;
    GLOBAL float *store;
} gpufft_pool_buffers;

HOST gpufft_grid gpufft_pool_grid(const gpufft_pool_params *p, const gpufft_pool_buffers *b)
{
    return gpufft_grid_of(p->lines, GPUFFT_POOL_LINE);
}

/** The last of `count` jobs of `words` words each whose first word is at most `line`. */
DEVICE uint32_t gpufft_job_of_line(GLOBAL const uint32_t *jobs, uint32_t words, uint32_t count,
                                   uint32_t line)
{
    uint32_t job = 0;
    for (; count > 1; count -= count / 2)
        job += jobs[(gpufft_index)(job + count / 2) * words] <= line ? count / 2 : 0;
    return job;
}

DEVICE uint32_t gpufft_pool_rows(const gpufft_pool_job *job, uint32_t i)
{
    return (uint32_t)gpufft_least(job->box_rows, job->rows - i * job->row_step);
}

DEVICE float gpufft_pool_gain(const gpufft_pool_job *job, GLOBAL const float *store, uint32_t i)
{
    return job->gains ? store[job->gains + (i >> job->gain_shift)] : 1.0F;
}

typedef struct WHOLE(16) {
    float a, b, c, d;
} gpufft_four_floats;

/** Nearly all of the cells are in whole boxes of four by four, whose rows a GPU loads at once. */
DEVICE float gpufft_pool_square(GLOBAL const float *top, uint32_t stride,
                                GLOBAL const float *weights)
{
    gpufft_four_floats down = *(GLOBAL const gpufft_four_floats *)top;
    UNROLL
    for (gpufft_index row = 1; row < 4; row++) {
        const gpufft_four_floats next = *(GLOBAL const gpufft_four_floats *)(top + row * stride);
        down.a += next.a;
        down.b += next.b;
        down.c += next.c;
        down.d += next.d;
    }
    const gpufft_four_floats by = *(GLOBAL const gpufft_four_floats *)weights;
    return down.a * by.a + down.b * by.b + down.c * by.c + down.d * by.d;
}

DEVICE void gpufft_pool_at(const gpufft_pool_params *p, const gpufft_pool_buffers *b,
                           gpufft_strip strip)
{
    const gpufft_pool_job job = b->jobs[gpufft_job_of_line(
        (GLOBAL const uint32_t *)b->jobs, sizeof job / 4, p->job_count, (uint32_t)strip.line)];
    EACH (place, strip) {
        const uint32_t index = (uint32_t)((strip.line - job.first_line) * GPUFFT_POOL_LINE + place);
        if (index >= job.count)
            continue;
        const uint32_t i = index / job.across, rows = gpufft_pool_rows(&job, i);
        const uint32_t first = job.column + (index - i * job.across) * job.box_columns;
        GLOBAL const float *top = b->store + job.from + (gpufft_index)i * job.row_step * job.stride;
        const bool is_square = rows == 4 && job.box_columns == 4 && job.weights &&
                               (job.from | job.stride | job.weights | first) % 4 == 0;
        float sum = is_square ? gpufft_pool_square(top + (first & job.mask), job.stride,
                                                   b->store + job.weights + (first & job.mask))
                              : 0.0F;
        for (uint32_t k = 0; k < job.box_columns && !is_square; k++) {
            const uint32_t column = (first + k) & job.mask;
            float down = 0.0F;
            OVERLAP_FEW_LOADS
            for (gpufft_index row = 0; row < rows; row++)
                down += top[row * job.stride + column];
            sum += job.weights ? down * b->store[job.weights + column] : down;
        }
        b->store[job.to + index] =
            sum * gpufft_pool_gain(&job, b->store, i) - job.bias * (float)(rows * job.box_columns);
    }
}

#endif
