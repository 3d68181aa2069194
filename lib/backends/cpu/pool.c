/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The pool kernel, a row of sums at a time, which makes the finder twice as fast. */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/arithmetic.h"
#include "base/vectorized.h"

enum { POOL_COLUMNS = 1024 };

/** Sums `count` columns that do not wrap. A constant count lets the sums stay in registers. */
DEVICE void sum_down(float *restrict down, const float *top, size_t stride, size_t rows,
                     size_t count, bool is_weighted, const float *weights)
{
    if (rows == 4) {
        for (size_t k = 0; k < count; k++)
            down[k] = top[k] + top[stride + k] + top[2 * stride + k] + top[3 * stride + k];
    } else {
        for (size_t k = 0; k < count; k++)
            down[k] = top[k];
        for (size_t row = 1; row < rows; row++)
            for (size_t k = 0; k < count; k++)
                down[k] += top[row * stride + k];
    }
    for (size_t k = 0; is_weighted && k < count; k++)
        down[k] *= weights[k];
}

DEVICE void sum_across(float *restrict sums, const float *down, size_t count, size_t group,
                       float gain, float bias)
{
    for (size_t j = 0; j < count; j++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): sum_down() filled it. */
        float sum = down[j * group];
        for (size_t k = 1; k < group; k++)
            sum += down[j * group + k];
        sums[j] = sum * gain - bias;
    }
}

DEVICE void pool_as(size_t across, size_t group, const gpufft_pool_job *job, float *store)
{
    float down[POOL_COLUMNS];
    const size_t most = POOL_COLUMNS / group;
    for (uint32_t i = 0; i * across < job->count; i++) {
        const size_t rows = gpufft_pool_rows(job, i);
        const float *top = store + job->from + (size_t)i * job->row_step * job->stride;
        for (size_t j = 0; j < across; j += most) {
            const size_t sums = min_size(most, across - j), count = sums * group;
            const size_t first = (job->column + j * group) & job->mask;
            const size_t before = min_size(count, (size_t)job->mask + 1 - first);
            const float *weights = store + job->weights;
            if (before == count) {
                sum_down(down, top + first, job->stride, rows, count, job->weights,
                         weights + first);
            } else {
                sum_down(down, top + first, job->stride, rows, before, job->weights,
                         weights + first);
                sum_down(down + before, top, job->stride, rows, count - before, job->weights,
                         weights);
            }
            sum_across(store + job->to + i * across + j, down, sums, group,
                       gpufft_pool_gain(job, store, i), job->bias * (float)(rows * group));
        }
    }
}

VECTORIZED static void pool_job(gpufft_pool_job job, float *store)
{
    if (job.box_columns == 4 && job.across == 4)
        pool_as(4, 4, &job, store);
    else if (job.box_columns == 4 && job.across == 1)
        pool_as(1, 4, &job, store);
    else if (job.box_columns == 4)
        pool_as(job.across, 4, &job, store);
    else if (job.box_columns == 1)
        pool_as(job.across, 1, &job, store);
    else if (job.box_columns == 2 && job.across == 1)
        pool_as(1, 2, &job, store);
    else
        pool_as(job.across, job.box_columns, &job, store);
}

bool gpufft_cpu_pool(const gpufft_launch *launch)
{
    const gpufft_pool_buffers *b = &launch->buffers.gpufft_pool;
    const size_t count = launch->params.gpufft_pool.job_count;
    for (size_t i = 0; i < count; i++)
        if (b->jobs[i].box_columns > POOL_COLUMNS)
            return false;
    for (size_t i = 0; i < count; i++)
        pool_job(b->jobs[i], b->store);
    return true;
}
