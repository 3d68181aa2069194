/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/planes.h"

#include "dsp/window.h"
#include "runtime/job.h"

#include <stdlib.h>

enum {
    MOST_JOBS = 4096,
    ANSWER_CELLS = 32, /* What the host's work on one answer is worth. */
    LARGEST_FUSED = 8192,
    MOST_PARTIALS = 1 << 20,
    LONGEST_SUM = 256, /* A GPU's thread adds its cells one after another. */
    GPU_POINTS = 1 << 21,
    CPU_POINTS = 1 << 11
};

static size_t frames_at_once(const gpufft_device *device, size_t size)
{
    return max_size((device->capabilities.many_threads ? GPU_POINTS : CPU_POINTS) / size, 1);
}

/** Whether one kernel makes a plane, with no plan and no scratch. */
static bool is_fused(const transforms *self, size_t p)
{
    return self->device->capabilities.spectrograms && plane_size(p) <= LARGEST_FUSED &&
           !gpufft_format_is_real(self->format);
}

gpufft_status gpufft_transforms_need(transforms *self, gpufft_pipeline *pipeline, size_t count)
{
    for (; self->ready < count; self->ready++) {
        const size_t p = self->ready, size = plane_size(p);
        const gpufft_descriptor batch = {.rank = 1,
                                         .shape = {size},
                                         .kind = GPUFFT_KIND_C2C,
                                         .frames = frames_at_once(self->device, size)};
        if (!is_fused(self, p))
            TRY(gpufft_plans_open(&self->plans[p], self->device, &batch));
        TRY(gpufft_device_alloc(self->device, &self->tapers[p], size * sizeof(float)));
        float *taps = NULL;
        TRY(gpufft_window_taps(&(gpufft_window){.name = "hann"}, size, 1, &taps));
        for (size_t n = 0; n < size; n++)
            taps[n] /= sqrtf(0.375F * (float)size);
        const gpufft_status status =
            gpufft_pipeline_copy(pipeline, self->tapers[p], taps, size * sizeof *taps);
        free(taps);
        TRY(status);
    }
    return GPUFFT_OK;
}

void gpufft_transforms_close(transforms *self)
{
    for (size_t p = 0; p < PLANES; p++) {
        gpufft_plans_close(&self->plans[p]);
        gpufft_device_free(self->device, self->tapers[p]);
    }
}

static uint32_t reserve(size_t *end, size_t floats)
{
    const size_t place = *end;
    *end += divide_up(floats, 64) * 64;
    return (uint32_t)place;
}

gpufft_status gpufft_planes_open(planes *self, const transforms *shared, size_t length,
                                 size_t count)
{
    gpufft_device *device = shared->device;
    *self = (planes){.shared = shared};
    size_t end = 0, points = 0;
    for (size_t p = 0; p < count; p++) {
        const size_t size = plane_size(p);
        self->each[p] = (plane){.size = size, .cells = reserve(&end, 2 * length)};
        if (!is_fused(shared, p))
            points = max_size(points, min_size(frames_at_once(device, size) * size, 2 * length));
        self->sizes.work_bytes = max_size(self->sizes.work_bytes, shared->plans[p].work_bytes);
    }
    self->tallies_at = reserve(&end, 2 * divide_up(length, GPUFFT_TALLY_RUN));
    self->tables_at = (uint32_t)end;
    for (size_t p = 0; p < count; p++) {
        self->each[p].weights = reserve(&end, plane_size(p));
        self->each[p].gains = reserve(&end, MOST_GAINS);
    }
    self->tiles_at = reserve(&end, count * (length / 4 + 2 * plane_size(count - 1) + 4096));
    self->partials_at = reserve(&end, MOST_PARTIALS);
    self->answers_at = reserve(&end, MOST_ANSWERS);

    self->sizes.scratch_bytes[0] = points * sizeof(gpufft_complex);
    if (!device->capabilities.best_in_place)
        self->sizes.scratch_bytes[1] = self->sizes.scratch_bytes[0];
    if (shared->packed.bits)
        self->sizes.scratch_bytes[2] = length * gpufft_format_bytes(shared->format);
    TRY(gpufft_slot_open(&self->slot, device, &self->sizes));

    TRY(gpufft_device_alloc(device, &self->store, end * sizeof(float)));
    TRY(gpufft_device_alloc(device, &self->device_jobs, MOST_JOBS * sizeof *self->jobs));
    TRY(gpufft_pinned_alloc((void **)&self->jobs, device, MOST_JOBS * sizeof *self->jobs));
    TRY(gpufft_pinned_alloc((void **)&self->answers, device, MOST_ANSWERS * sizeof(float)));
    CALLOC(self->waiting, MOST_JOBS);
    self->chunk =
        (gpufft_chunk){.device = device, .backend = device->backend, .queue = self->slot.queue};
    return GPUFFT_OK;
}

void gpufft_planes_close(planes *self)
{
    if (!self->shared)
        return;
    gpufft_device *device = self->shared->device;
    if (self->slot.has_queue)
        device->backend->wait(self->slot.queue);
    free(self->waiting);
    gpufft_pinned_free(self->answers, device);
    gpufft_pinned_free(self->jobs, device);
    gpufft_device_free(device, self->device_jobs);
    gpufft_device_free(device, self->store);

    if (self->slot.device)
        gpufft_slot_close(&self->slot);
    *self = (planes){0};
}

static gpufft_status fill_plane(planes *self, size_t p, const char *samples)
{
    const transforms *shared = self->shared;
    const gpufft_chunk *chunk = &self->chunk;
    const size_t size = plane_size(p), rows = self->each[p].rows;
    const size_t hop_bytes = size / 2 * gpufft_format_bytes(shared->format);
    char *const *scratch = self->slot.scratch;
    void *spectra = scratch[1] ? scratch[1] : scratch[0];
    gpufft_gather_params gather = {
        .frames = rows, .size = size, .hop = size / 2, .folds = 1, .format = shared->format};
    if (is_fused(shared, p)) {
        const gpufft_spectrogram_buffers whole = {samples, shared->tapers[p],
                                                  self->store + self->each[p].cells};
        return LAUNCH(chunk, gpufft_spectrogram, gather, whole);
    }
    for (size_t row = 0, frames = 0; row < rows; row += frames) {
        frames = min_size(frames_at_once(shared->device, size), rows - row);
        gather.frames = frames;
        const gpufft_gather_buffers framed = {samples + row * hop_bytes, shared->tapers[p],
                                              scratch[0]};
        TRY(LAUNCH(chunk, gpufft_gather, gather, framed));
        TRY(gpufft_plans_run(&shared->plans[p], chunk->queue, scratch[0], spectra, frames,
                             self->slot.work));
        const gpufft_arrange_params power = {
            .frames = 1, .shape = {1, 1, frames * size}, .kind = GPUFFT_OUTPUT_POWER};
        const gpufft_arrange_buffers cells = {spectra,
                                              self->store + self->each[p].cells + row * size, NULL};
        TRY(LAUNCH(chunk, gpufft_arrange, power, cells));
    }
    return GPUFFT_OK;
}

/* Converters of 12 bits and more are often stored in the top bits of a longer word. */
static float rail_of(const gpufft_encoding *stored)
{
    if (stored->number == GPUFFT_NUMBER_FLOAT)
        return 127.0F / 128;
    return (float)(1 - fmax(1 / gpufft_encoding_full_scale(stored), 0x1p-11));
}

gpufft_status gpufft_planes_fill(planes *self, size_t length, size_t count)
{
    const transforms *shared = self->shared;
    char *samples = self->samples;
    if (shared->packed.bits) {
        self->chunk.input[0] = samples;
        samples = self->slot.scratch[2];
        TRY(gpufft_encoding_unpack(&shared->packed, &self->chunk, (float *)samples, length));
    }
    const gpufft_encoding *stored = transforms_encoding(shared);
    const gpufft_tally_params tally = {length, shared->format,
                                       stored->number == GPUFFT_NUMBER_FLOAT, rail_of(stored)};
    const gpufft_tally_buffers tallied = {samples, self->store + self->tallies_at};
    TRY(LAUNCH(&self->chunk, gpufft_tally, tally, tallied));

    self->cells_asked = 0;
    self->length = length;
    self->count = count;
    for (size_t p = 0; p < count; p++) {
        self->each[p].rows = (uint32_t)(2 * length / plane_size(p) - 1);
        TRY(fill_plane(self, p, samples));
    }
    return GPUFFT_OK;
}

void gpufft_planes_add(planes *self, size_t launch, gpufft_pool_job job)
{
    job.first_line = (uint32_t)launch;
    self->waiting[self->job_count++] = job;
}

static const float *add_answer(planes *self, size_t launch, gpufft_pool_job job)
{
    job.to = self->answers_at + (uint32_t)self->answer_count;
    gpufft_planes_add(self, launch, job);
    self->answer_count += job.count;
    return self->answers + (job.to - self->answers_at);
}

const float *gpufft_planes_ask(planes *self, const question *asked)
{
    const plane *from = &self->each[asked->plane];
    const size_t box_rows = min_size(asked->box_rows, asked->rows);
    gpufft_pool_job job = {.from = from->cells + asked->row * from->size,
                           .stride = from->size,
                           .rows = asked->rows,
                           .mask = from->size - 1,
                           .row_step = asked->row_step,
                           .box_rows = box_rows,
                           .column = (uint32_t)asked->column,
                           .box_columns = asked->box_columns,
                           .across = asked->across,
                           .count = divide_up(asked->rows, asked->row_step) * asked->across,
                           .weights = asked->weighted ? from->weights : 0};
    const size_t cells = box_rows * asked->box_columns;
    const size_t part_rows = floor_power_of_two(
        max_size(LONGEST_SUM / 2, (size_t)sqrt((double)cells)) / asked->box_columns);
    const bool in_parts =
        cells > LONGEST_SUM && part_rows < box_rows && asked->row_step == asked->box_rows;
    const size_t parts = in_parts ? divide_up(asked->rows, part_rows) : 0;
    if (self->job_count + 2 > MOST_JOBS || self->answer_count + job.count > MOST_ANSWERS ||
        self->partial_count + parts * asked->across > MOST_PARTIALS)
        return NULL;
    self->cells_asked += job.count * (cells + ANSWER_CELLS);
    if (!in_parts)
        return add_answer(self, 0, job);

    const uint32_t joined = divide_up(asked->box_rows, part_rows);
    const gpufft_pool_job join = {.from = self->partials_at + self->partial_count,
                                  .stride = job.across,
                                  .rows = parts,
                                  .mask = UINT32_MAX,
                                  .row_step = joined,
                                  .box_rows = joined,
                                  .box_columns = 1,
                                  .across = job.across,
                                  .count = job.count};
    job.row_step = job.box_rows = part_rows;
    job.count = parts * job.across;
    job.to = join.from;
    gpufft_planes_add(self, 0, job);
    self->partial_count += job.count;
    return add_answer(self, 1, join);
}

const float *gpufft_planes_ask_tallies(planes *self)
{
    const uint32_t runs = 2 * divide_up(self->length, GPUFFT_TALLY_RUN);
    return add_answer(self, 0,
                      (gpufft_pool_job){.from = self->tallies_at,
                                        .rows = 1,
                                        .mask = UINT32_MAX,
                                        .box_rows = 1,
                                        .box_columns = 1,
                                        .across = runs,
                                        .count = runs});
}

gpufft_status gpufft_planes_launch(planes *self)
{
    gpufft_pool_params launches[MOST_LAUNCHES] = {0};
    size_t sorted = 0, count = 0;
    for (; sorted < self->job_count; count++)
        for (size_t i = 0; i < self->job_count; i++) {
            if (self->waiting[i].first_line != count)
                continue;
            self->jobs[sorted] = self->waiting[i];
            self->jobs[sorted++].first_line = launches[count].lines;
            launches[count].lines += divide_up(self->waiting[i].count, GPUFFT_POOL_LINE);
            launches[count].job_count++;
        }
    self->job_count = self->partial_count = 0;
    if (sorted > 0)
        TRY(self->chunk.backend->copy(self->chunk.queue, self->device_jobs, self->jobs,
                                      sorted * sizeof *self->jobs));
    gpufft_pool_buffers buffers = {self->device_jobs, self->store};
    for (size_t i = 0; i < count; buffers.jobs += launches[i++].job_count)
        TRY(LAUNCH(&self->chunk, gpufft_pool, launches[i], buffers));
    return GPUFFT_OK;
}

gpufft_status gpufft_planes_answer(planes *self)
{
    const size_t bytes = self->answer_count * sizeof(float);
    if (bytes == 0)
        return GPUFFT_OK;
    self->answer_count = 0;
    TRY(gpufft_planes_launch(self));
    TRY(self->chunk.backend->copy(self->chunk.queue, self->answers, self->store + self->answers_at,
                                  bytes));
    self->shared->device->bytes_downloaded += bytes;
    return self->chunk.backend->wait(self->chunk.queue);
}
