/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_KERNELS_SIFT_H
#define GPUFFT_KERNELS_SIFT_H

/*
 * Lists, in no order, the boxes whose sum passes a threshold and that fit what they hold better
 * than the boxes around them do. A box of four times the area fits better if its sum is over twice
 * as high. The tables lie in one store, as for the pool kernel, and their widths are powers of two.
 */

#include "kernels/atomics.h"
#include "kernels/pool.h"

#define GPUFFT_SIFT_LINE 1024U

typedef struct {
    uint32_t first_line;
    uint32_t from, across, count;
    /* Unless they are 0, the tables whose boxes are a quarter as long, or four times as long or
     * wide. */
    uint32_t shorter, shorter_count, longer, wider;
    float threshold;
} gpufft_sift_job;

typedef struct {
    uint32_t job, index;
    float sum;
} gpufft_sifted;

typedef struct {
    uint32_t job_count, lines, capacity;
    float scale; /* Of every threshold. */
} gpufft_sift_params;

typedef struct {
    GLOBAL const gpufft_sift_job *jobs;
    GLOBAL const float *store;
    GLOBAL uint32_t *found; /* Grows by one for each box, also past the capacity. */
    GLOBAL gpufft_sifted *list;
} gpufft_sift_buffers;

HOST gpufft_grid gpufft_sift_grid(const gpufft_sift_params *p, const gpufft_sift_buffers *b)
{
    return gpufft_grid_of(p->lines, GPUFFT_SIFT_LINE);
}

/** A larger box that holds far more than four such parts holds another signal. */
DEVICE bool gpufft_takes_over(float larger, float part)
{
    return larger > 2 * part && larger <= 8 * part;
}

DEVICE bool gpufft_fits_best(GLOBAL const gpufft_sift_job *job, GLOBAL const float *store,
                             uint32_t index)
{
    const uint32_t across = job->across, row = index / across, column = index % across;
    GLOBAL const float *line = store + job->from + index - column;
    const float sum = line[column];
    if (across > 1 && (line[(column + 1) % across] > sum || line[(column - 1) % across] > sum))
        return false;
    if ((job->longer && gpufft_takes_over(store[job->longer + row / 4 * across + column], sum)) ||
        (job->wider && gpufft_takes_over(store[job->wider + index / 4], sum)))
        return false;
    for (uint32_t part = 4 * row * across + column;
         part < job->shorter_count && part < 4 * (row + 1) * across; part += across)
        if (2 * store[job->shorter + part] >= sum)
            return false;
    return true;
}

DEVICE void gpufft_sift_at(const gpufft_sift_params *p, const gpufft_sift_buffers *b,
                           gpufft_strip strip)
{
    const uint32_t number =
        gpufft_job_of_line((GLOBAL const uint32_t *)b->jobs, sizeof(gpufft_sift_job) / 4,
                           p->job_count, (uint32_t)strip.line);
    GLOBAL const gpufft_sift_job *job = b->jobs + number;
    const gpufft_index first = (strip.line - job->first_line) * GPUFFT_SIFT_LINE;
    GLOBAL const float *sums = b->store + job->from + first;
    const float threshold = job->threshold * p->scale;
    EACH_PART (part, strip) {
        if (!gpufft_before(&part, job->count - first))
            continue;
        uint32_t passed = 0;
        EACH (i, part)
            passed |= sums[i] > threshold;
        for (gpufft_index i = part.first; passed && i < part.first + part.count; i++) {
            if (!(sums[i] > threshold) || !gpufft_fits_best(job, b->store, (uint32_t)(first + i)))
                continue;
            const uint32_t place = ATOMIC_NEXT(b->found);
            const gpufft_sifted box = {number, (uint32_t)(first + i), sums[i]};
            if (place < p->capacity)
                b->list[place] = box;
        }
    }
}

#endif
