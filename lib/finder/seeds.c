/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/seeds.h"

#include <stdlib.h>

/* Each table's boxes are four times as long, or as wide, as another's. */
enum { GROWTH = 4, WIDTHS = 3, USUAL_SEEDS = 4096, LEAST_CROWD = 256, MOST_CROWDS = 32 };
enum { MOST_LOOKED_AT = 1024 };

/* No real floor is known better than this, so even the largest box must stand so far over it. */
#define FLOOR_ERROR 0.15

struct sifting {
    gpufft_sift_job jobs[MOST_TABLES];
    uint32_t found;
    gpufft_sifted list[MOST_SEEDS];
};

gpufft_status gpufft_seeds_open(seeds *self, gpufft_device *device)
{
    CALLOC(self->each, MOST_SEEDS);
    TRY(gpufft_device_alloc(device, &self->device, sizeof *self->device));
    return gpufft_pinned_alloc((void **)&self->host, device, sizeof *self->host);
}

void gpufft_seeds_close(seeds *self, gpufft_device *device)
{
    free(self->each);
    gpufft_device_free(device, self->device);
    gpufft_pinned_free(self->host, device);
}

/** The rows of the smallest boxes that share one gain, as a power of two. */
static uint32_t gain_shift_of(const receiver *model, size_t size)
{
    return (uint32_t)__builtin_ctzll(max_size(model->noise.step_samples / (GROWTH * size / 2), 1));
}

static gpufft_status set_weights(planes *from, const receiver *model)
{
    float *tables = from->answers;
    for (size_t p = 0; p < from->count; p++) {
        const plane *each = &from->each[p];
        float *weights = tables + (each->weights - from->tables_at);
        for (size_t k = 0; k < each->size; k++)
            weights[k] = 1 / model->planes[p].base[k];
        const double hop = each->size / 2.0;
        const size_t rows = GROWTH << gain_shift_of(model, plane_size(p));
        for (size_t i = 0; i * rows < each->rows && model->steps; i++) {
            const extent time = {(double)(i * rows) * hop, (double)((i + 1) * rows + 1) * hop - 1};
            tables[each->gains - from->tables_at + i] =
                (float)(1 / gpufft_gain_within(model, time).hi);
        }
    }
    return from->chunk.backend->copy(from->chunk.queue, from->store + from->tables_at, tables,
                                     planes_table_floats(from) * sizeof(float));
}

static double freedom_in(box_shape shape)
{
    /* Overlapping frames weigh their independent parts unequally, which lengthens the tail. */
    return 0.85 * freedom_of((double)shape.rows, (double)shape.columns);
}

static double threshold_of(box_shape shape, double sigmas)
{
    return hypot(level_passed(freedom_in(shape), sigmas) - 1, FLOOR_ERROR);
}

typedef struct {
    gpufft_sift_params params;
    uint32_t next_tile;
    double sigmas;
} table_list;

/** Adds the tables of a plane, and the jobs that sum them. */
static void list_tables(seeds *self, table_list *list, planes *from, const receiver *model,
                        size_t p)
{
    const plane *each = &from->each[p];
    const size_t widths = min_size(WIDTHS, p + 2);
    size_t level = 0;
    for (size_t rows = GROWTH; rows < GROWTH * each->rows; rows *= GROWTH, level++)
        for (size_t w = 0, columns = GROWTH; w < widths; w++, columns *= GROWTH) {
            gpufft_sift_job *table = &self->host->jobs[list->params.job_count];
            const box_shape shape = self->shapes[list->params.job_count++] =
                (box_shape){p, rows, columns};
            const uint32_t across = each->size / columns;
            *table = (gpufft_sift_job){
                .first_line = list->params.lines,
                .from = list->next_tile,
                .across = across,
                .count = divide_up(each->rows, rows) * across,
                .threshold = (float)(threshold_of(shape, list->sigmas) * (double)(rows * columns))};
            list->params.lines += divide_up(table->count, GPUFFT_SIFT_LINE);
            list->next_tile += table->count;

            gpufft_pool_job job = {.mask = UINT32_MAX,
                                   .row_step = GROWTH,
                                   .box_rows = GROWTH,
                                   .box_columns = GROWTH,
                                   .across = across,
                                   .count = table->count,
                                   .to = table->from};
            if (w > 0)
                table[-1].wider = table->from;
            if (level > 0) {
                gpufft_sift_job *shorter = table - widths;
                shorter->longer = table->from;
                job.from = table->shorter = shorter->from;
                table->shorter_count = shorter->count;
                job.stride = across;
                job.rows = shorter->count / across;
                job.box_columns = 1;
            } else if (w > 0) {
                job.from = table[-1].from;
                job.stride = table[-1].across;
                job.rows = table->count / across;
                job.row_step = job.box_rows = 1;
            } else {
                job.from = each->cells;
                job.stride = each->size;
                job.rows = each->rows;
                job.weights = each->weights;
                job.gains = model->steps ? each->gains : 0;
                job.gain_shift = gain_shift_of(model, each->size);
                job.bias = 1;
            }
            gpufft_planes_add(from, level + w, job);
        }
}

static gpufft_status sift(seeds *self, planes *from, gpufft_sift_params params)
{
    const gpufft_chunk *chunk = &from->chunk;
    const gpufft_backend *backend = chunk->backend;
    struct sifting *host = self->host, *device = self->device;
    const gpufft_sift_buffers buffers = {device->jobs, from->store, &device->found, device->list};
    for (params.scale = 1;; params.scale *= 4) {
        host->found = 0;
        TRY(backend->copy(chunk->queue, device, host, offsetof(struct sifting, list)));
        TRY(LAUNCH(chunk, gpufft_sift, params, buffers));
        TRY(backend->copy(chunk->queue, &host->found, &device->found,
                          sizeof host->found + USUAL_SEEDS * sizeof *host->list));
        TRY(backend->wait(chunk->queue));
        if (host->found <= MOST_SEEDS)
            break;
    }
    self->crowded = params.scale > 1;
    if (host->found <= USUAL_SEEDS)
        return GPUFFT_OK;
    TRY(backend->copy(chunk->queue, host->list, device->list, host->found * sizeof *host->list));
    return backend->wait(chunk->queue);
}

static int by_deflection(const void *first, const void *second)
{
    const seed *a = first, *b = second;
    if (a->deflection != b->deflection)
        return a->deflection < b->deflection ? 1 : -1;
    const double keys[] = {a->time.lo - b->time.lo, a->band.lo - b->band.lo, a->size - b->size,
                           a->time.hi - b->time.hi, a->band.hi - b->band.hi};
    size_t i = 0;
    while (i + 1 < COUNT_OF(keys) && keys[i] == 0)
        i++;
    return (keys[i] > 0) - (keys[i] < 0);
}

static seed seed_of(const seeds *self, const planes *from, const receiver *model, gpufft_sifted box)
{
    const box_shape shape = self->shapes[box.job];
    const gpufft_sift_job *table = &self->host->jobs[box.job];
    const plane *each = &from->each[shape.plane];
    const size_t row = box.index / table->across * shape.rows;
    const size_t column = box.index % table->across * shape.columns;
    const double size = each->size, rows = (double)min_size(shape.rows, each->rows - row);
    const double cells = rows * (double)shape.columns;
    seed made = {
        .time = {((double)row + 0.5) * size / 2, ((double)row + rows + 0.5) * size / 2},
        .band = {((double)column - 0.5) / size, ((double)(column + shape.columns) - 0.5) / size},
        .size = size,
        .deflection = (float)(box.sum / sqrt(cells))};
    /* Its excess is taken to lie where its columns weigh most. */
    const float *weights = from->answers + (each->weights - from->tables_at);
    double weight = 0, squares = 0;
    for (size_t k = column; k < column + shape.columns; k++) {
        weight += weights[k];
        squares += (double)weights[k] * weights[k];
    }
    const double scale = weight / squares * gpufft_mean_gain(model, made.time) / cells;
    made.excess = (float)(box.sum * scale);
    made.allowance = (float)(table->threshold * scale);
    return made;
}

/** Whether a box is only the sum of several far denser signals. One that sweeps or hops also fills
 * a box with denser ones, but each has all of its power, and there are few beside the box. */
static bool is_a_crowd(const seeds *all, const seed *self, size_t stride)
{
    uint16_t numbers[MOST_LOOKED_AT];
    const size_t found = gpufft_calendar_find(&all->looked_at, self->time, numbers);
    extent spread = {INFINITY, -INFINITY};
    size_t count = 0, as_strong = 0, around = 0;
    for (size_t i = 0; i < found; i++) {
        const seed *other = all->each + numbers[i] * stride;
        if (other <= self || other->excess < 6 * self->excess ||
            overlap_of(self->time, other->time) <= 0)
            continue;
        if (band_overlap(self->band, other->band) <= 0) {
            around += band_overlap(widened(self->band, 4 * width_of(self->band)), other->band) > 0;
            continue;
        }
        as_strong +=
            other->excess * width_of(other->band) > 0.5 * self->excess * width_of(self->band);
        spread = hull_of(spread, beside(other->band, self->band));
        count++;
    }
    return count >= 4 && width_of(spread) > width_of(self->band) / 4 &&
           (8 * as_strong < count || around > 3 * count);
}

void gpufft_seeds_sort(seeds *self)
{
    qsort(self->each, self->count, sizeof *self->each, by_deflection);
}

/** By then their members explain them. */
static void put_crowds_last(seeds *self, size_t length)
{
    const size_t stride = self->count / MOST_LOOKED_AT + 1;
    gpufft_calendar_clear(&self->looked_at, length);
    for (size_t i = 0; i < self->count; i += stride)
        gpufft_calendar_add(&self->looked_at, self->each[i].time);
    const seed *crowds[MOST_CROWDS];
    size_t count = 0;
    for (seed *each = self->each; each < self->each + self->count; each++) {
        if (width_of(each->time) * width_of(each->band) < LEAST_CROWD)
            continue;
        bool is_part = false;
        for (size_t i = 0; i < count && !is_part; i++)
            is_part = each->excess < 4 * crowds[i]->excess &&
                      overlap_of(each->time, crowds[i]->time) > 0 &&
                      band_overlap(each->band, crowds[i]->band) > 0;
        if (!is_part && !is_a_crowd(self, each, stride))
            continue;
        each->deflection = log1pf(each->deflection) / 100;
        if (!is_part && count < MOST_CROWDS)
            crowds[count++] = each;
    }
    if (count > 0)
        gpufft_seeds_sort(self);
}

gpufft_status gpufft_seeds_find(seeds *self, planes *from, const receiver *model, double sigmas)
{
    TRY(set_weights(from, model));
    table_list list = {
        .params.capacity = MOST_SEEDS, .next_tile = from->tiles_at, .sigmas = sigmas};
    for (size_t p = 0; p < from->count; p++)
        list_tables(self, &list, from, model, p);
    TRY(gpufft_planes_launch(from));
    TRY(sift(self, from, list.params));

    const bool real = gpufft_format_is_real(from->shared->format);
    self->count = 0;
    for (size_t i = 0; i < self->host->found; i++) {
        self->each[self->count] = seed_of(self, from, model, self->host->list[i]);
        self->count += !real || middle_of(self->each[self->count].band) < 0.5;
    }
    gpufft_seeds_sort(self);
    put_crowds_last(self, from->length);
    return GPUFFT_OK;
}
