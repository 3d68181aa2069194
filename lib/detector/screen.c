/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/screen.h"

#include "base/arithmetic.h"

#include <string.h>

/* A pass costs a GPU one round trip, however long it is. A CPU's should stay in the cache. */
enum { GPU_PASS_CELLS = 1 << 23, CPU_PASS_CELLS = 1 << 16, MOST_ROWS = 1 << 14 };

static size_t result_bytes(const screen *self, size_t rows)
{
    return self->bins * sizeof(double) + rows * self->words * sizeof(uint32_t);
}

gpufft_status gpufft_screen_open(screen *self, gpufft_device *device, size_t bins)
{
    const size_t row_bytes = bins * sizeof(float);
    const size_t cells = device->capabilities.many_threads ? GPU_PASS_CELLS : CPU_PASS_CELLS;
    self->bins = bins;
    self->words = GPUFFT_FLAG_WORDS(bins) + 1;
    self->capacity = min_size(divide_up(cells, bins), MOST_ROWS);
    TRY(gpufft_step_open(
        &self->base, device,
        (gpufft_pipeline_config){.hop_bytes = {row_bytes},
                                 .chunk_frames = gpufft_step_chunk_frames(device, row_bytes),
                                 .input_alignment = sizeof(float)}));
    TRY(gpufft_device_alloc(device, &self->bounds, 3 * row_bytes));
    TRY(gpufft_device_alloc(device, &self->results, result_bytes(self, self->capacity)));
    TRY(gpufft_pinned_alloc((void **)&self->fetched, device, result_bytes(self, self->capacity)));
    return gpufft_pinned_alloc((void **)&self->power, device, (self->capacity + 1) * row_bytes);
}

void gpufft_screen_close(screen *self)
{
    gpufft_pinned_free(self->power, self->base.device);
    gpufft_pinned_free(self->fetched, self->base.device);
    gpufft_step_close(&self->base, (void *[]){self->bounds, self->results}, 2);
}

gpufft_status gpufft_screen_set_bounds(screen *self, const float *bounds)
{
    return gpufft_pipeline_copy(self->base.pipeline, self->bounds, bounds,
                                3 * self->bins * sizeof *bounds);
}

static gpufft_status screen_chunk(void *context, const gpufft_chunk *chunk)
{
    const screen *self = context;
    const bool fetches = self->buffers.sum == self->results;
    const size_t bytes = result_bytes(self, self->pass.rows);
    if (fetches && chunk->first == 0)
        TRY(chunk->backend->zero(chunk->queue, self->results, bytes));
    gpufft_screen_params part = self->pass;
    part.rows = chunk->frames;
    part.first_summed -= min_size(part.first_summed, chunk->first);
    gpufft_screen_buffers buffers = self->buffers;
    buffers.levels = chunk->input[0];
    buffers.flags += chunk->first * self->words;
    buffers.power += chunk->first * self->bins;
    TRY(LAUNCH(chunk, gpufft_screen, part, buffers));
    if (fetches && chunk->first + chunk->frames == self->pass.rows)
        TRY(chunk->backend->copy(chunk->queue, self->fetched, self->results, bytes));
    return GPUFFT_OK;
}

static gpufft_status run_pass(screen *self, const float *levels)
{
    const gpufft_job job = {.unlimited = true, .finish = screen_chunk, .context = self};
    return gpufft_step_run(&self->base, job, (const void *[]){levels}, self->pass.rows);
}

gpufft_status gpufft_screen_run(screen *self, const float *levels, size_t count,
                                const gpufft_row *row, double *sum, size_t first_summed)
{
    const bool direct = self->base.device->capabilities.shares_memory;
    self->pass = (gpufft_screen_params){.weight = (double)row->frames,
                                        .rows = count,
                                        .bins = self->bins,
                                        .db = gpufft_unit_is_db(row->unit),
                                        .first_summed = min_size(first_summed, count)};
    self->buffers = (gpufft_screen_buffers){
        .upper = self->bounds,
        .lower = self->bounds + self->bins,
        .alarm = self->bounds + 2 * self->bins,
        .flags = (uint32_t *)((direct ? self->fetched : self->results) + self->bins),
        .power = self->power,
        .sum = direct ? sum : self->results};
    if (direct)
        memset(self->buffers.flags, 0, count * self->words * sizeof(uint32_t));
    TRY(run_pass(self, levels));
    for (size_t k = 0; k < self->bins && !direct; k++)
        sum[k] += self->fetched[k];
    return GPUFFT_OK;
}

gpufft_status gpufft_screen_fetch(screen *self, const float *levels, gpufft_unit unit,
                                  const float **power)
{
    self->pass = (gpufft_screen_params){
        .rows = 1, .bins = self->bins, .db = gpufft_unit_is_db(unit), .first_summed = 1};
    self->buffers = (gpufft_screen_buffers){.flags = (uint32_t *)(self->results + self->bins),
                                            .power = self->power + self->capacity * self->bins};
    *power = self->buffers.power;
    return run_pass(self, levels);
}

void gpufft_screen_on_host(gpufft_screen_buffers buffers, size_t bins, const gpufft_row *row)
{
    const gpufft_screen_params params = {.weight = (double)row->frames, .rows = 1, .bins = bins};
    memset(buffers.flags, 0, (GPUFFT_FLAG_WORDS(bins) + 1) * sizeof(uint32_t));
    gpufft_cpu_backend()->launch((gpufft_queue){0}, &LAUNCH_OF(gpufft_screen, params, buffers));
}
