/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The cases of the finder's kernels. */

#include "selftest/cases.h"

static void of_pools(uint32_t width)
{
    enum { STRIDE = 64, ROWS = 22, WEIGHTS = STRIDE * ROWS, GAINS = WEIGHTS + STRIDE, JOBS = 6 };
    gpufft_pool_job *jobs = buffer(BYTES, JOBS * sizeof *jobs);
    gpufft_pool_params p = {.job_count = JOBS};
    uint32_t end = GAINS + ROWS;
    for (uint32_t i = 0; i < JOBS; i++) {
        const uint32_t columns = 1 + i % 4, rows = i == 3 ? 4 : 1 + (i + width) % 5,
                       step = rows + i / 5;
        const uint32_t across = i < 2 ? STRIDE / columns : 1 + below(i == 3 ? 4 : 16);
        jobs[i] = (gpufft_pool_job){.first_line = p.lines,
                                    .stride = STRIDE,
                                    .rows = ROWS,
                                    .mask = STRIDE - 1,
                                    .row_step = step,
                                    .box_rows = rows,
                                    .column = columns * below(STRIDE) - STRIDE,
                                    .box_columns = columns,
                                    .across = across,
                                    .count = divide_up(ROWS, step) * across,
                                    .to = end,
                                    .weights = i % 2 * WEIGHTS,
                                    .gains = i / 3 * GAINS,
                                    .gain_shift = below(3),
                                    .bias = (float)below(2)};
        p.lines += divide_up(jobs[i].count, GPUFFT_POOL_LINE);
        end += jobs[i].count;
    }
    const gpufft_pool_buffers b = {jobs, buffer(FLOATS, end)};
    COMPARE(gpufft_pool, p, b);
}

/* The list has no order, so one box wins: the others lose to a neighbour in each direction. */
static void of_a_sifting(uint32_t rows)
{
    enum { ACROSS = 8, TABLES = 4 };
    const uint32_t count = (rows + 4) * ACROSS, row = 2 + below(rows);
    float *store = uniform((size_t)(TABLES + 4) * count, 0, 1), *sums = store + count;
    const gpufft_sift_job table = {0,         count,     ACROSS,    count, 4 * count,
                                   4 * count, 2 * count, 3 * count, 2};
    sums[row * ACROSS + 7] = 9;
    sums[row * ACROSS + 0] = sums[2] = sums[5] = sums[ACROSS + 3] = 8;
    store[table.longer + 2] = store[table.wider + 1] = store[table.shorter + 5 * ACROSS + 3] = 20;
    gpufft_sift_job *jobs = buffer(BYTES, 2 * sizeof *jobs);
    jobs[0] = (gpufft_sift_job){.across = 1, .count = 3, .threshold = 1};
    jobs[1] = table;
    jobs[1].first_line = 1;
    uint32_t *found = buffer(BYTES, sizeof *found);
    *found = 1;
    const gpufft_sift_params p = {2, 1 + divide_up(count, GPUFFT_SIFT_LINE), 3, 2};
    const gpufft_sift_buffers b = {jobs, store, found, buffer(BYTES, 3 * sizeof(gpufft_sifted))};
    COMPARE(gpufft_sift, p, b);
}

void of_spectrograms(void)
{
    const uint32_t frames[] = {1100, 131, 5, 1};
    for (uint32_t i = 0, size = 16; i < 4; i++, size *= 8) {
        const gpufft_spectrogram_params p = {
            .frames = frames[i], .size = size, .hop = size / 2, .folds = 1, .format = i};
        const size_t count = (size_t)(p.frames + 1) * p.hop;
        const gpufft_spectrogram_buffers b = {
            i == GPUFFT_FORMAT_CF32 ? complexes(count) : samples(i, count), buffer(FLOATS, size),
            buffer(FLOATS, (size_t)p.frames * size)};
        COMPARE(gpufft_spectrogram, p, b);
    }
}

void of_finding(uint32_t width)
{
    of_pools(width);
    of_a_sifting(width);
    for (gpufft_format format = 0; gpufft_format_bytes(format); format++) {
        const gpufft_tally_params p = {GPUFFT_TALLY_RUN + width, format,
                                       GPUFFT_HOLDS_FLOATS(format), 0.875F};
        const gpufft_tally_buffers b = {samples(format, p.count),
                                        buffer(FLOATS, 2 * divide_up(p.count, GPUFFT_TALLY_RUN))};
        COMPARE(gpufft_tally, p, b);
    }
}
