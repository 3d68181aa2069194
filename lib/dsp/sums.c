/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/sums.h"

#include "base/arithmetic.h"
#include "base/error.h"

gpufft_status gpufft_sums_open(gpufft_sums *sums, gpufft_device *device)
{
    const gpufft_sum_params *shape = &sums->shape.sum;
    const size_t values =
        gpufft_trace_rank(shape, GPUFFT_MAX_TRACES) * GPUFFT_SUM_COLUMNS(shape) + 1;
    TRY(gpufft_device_alloc(device, &sums->open[0], values * sizeof(double)));
    return gpufft_device_alloc(device, &sums->open[1], values * sizeof(double));
}

void gpufft_sums_close(gpufft_sums *sums, gpufft_device *device)
{
    gpufft_device_free(device, sums->open[0]);
    gpufft_device_free(device, sums->open[1]);
}

gpufft_join_params gpufft_sums_cut(const gpufft_sums *sums, size_t frames, uint64_t open_frames,
                                   uint64_t average)
{
    gpufft_join_params params = sums->shape;
    gpufft_sum_params *sum = &params.sum;
    sum->frames = frames;
    sum->lead = min_size(frames, average - open_frames);
    sum->average = min_size(frames, average);
    sum->pieces = 1 + divide_up(frames - sum->lead, max_size(sum->average, 1));
    sum->segments = divide_up(sum->average, sum->segment_frames);
    params.share = 1.0 / (double)average;
    params.resume = open_frames > 0;
    return params;
}

gpufft_status gpufft_sums_join(gpufft_sums *sums, const gpufft_chunk *chunk,
                               gpufft_join_params params, gpufft_join_buffers buffers)
{
    params.rows = chunk->items;
    if (sums->open[0]) {
        buffers.before = sums->open[sums->current];
        sums->current = 1 - sums->current;
        buffers.after = sums->open[sums->current];
    }
    return LAUNCH(chunk, gpufft_join, params, buffers);
}
