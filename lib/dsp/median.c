/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/median.h"

#include "base/vectorized.h"
#include "runtime/launch.h"

#include <stdlib.h>

enum { CHUNK_PLACES = 1 << 17, KEPT_VALUE_BYTES = 64 << 20 };
enum { KEYS_SCRATCH, COUNTS_SCRATCH };
enum { TILE_COLUMNS = 16, VALUES_WORTH_A_THREAD = 1 << 15 };

gpufft_status gpufft_medians_open(gpufft_medians *medians)
{
    const gpufft_pipeline_config config = {
        .chunk_frames = CHUNK_PLACES,
        .output_alignment = medians->value_bytes,
        .most_slots = 2,
        .sizes = {.output_bytes = {CHUNK_PLACES * medians->value_bytes},
                  .scratch_bytes = {[KEYS_SCRATCH] = sizeof(uint64_t[2][CHUNK_PLACES]),
                                    [COUNTS_SCRATCH] =
                                        sizeof(uint32_t[GPUFFT_MEDIAN_COUNTS][CHUNK_PLACES])}}};
    return medians->device->capabilities.asynchronous
               ? gpufft_pipeline_create(&medians->pipeline, medians->device, &config)
               : GPUFFT_OK;
}

static void free_values(gpufft_medians *medians)
{
    if (medians->on_device)
        gpufft_device_free(medians->device, medians->values);
    else
        free(medians->values);
    medians->values = NULL;
    medians->room_bytes = 0;
}

void gpufft_medians_close(gpufft_medians *medians)
{
    gpufft_pipeline_destroy(medians->pipeline);
    free_values(medians);
}

gpufft_status gpufft_medians_begin(gpufft_medians *medians, size_t series, size_t frames)
{
    const size_t count = series * frames * medians->columns, bytes = count * medians->value_bytes;
    medians->series = series;
    medians->frames = frames;
    if (bytes <= medians->room_bytes)
        return GPUFFT_OK;
    free_values(medians);
    const gpufft_status status = medians->pipeline && count <= INT32_MAX
                                     ? gpufft_device_alloc(medians->device, &medians->values, bytes)
                                     : GPUFFT_ERROR_MEMORY;
    medians->on_device = status == GPUFFT_OK;
    if (status == GPUFFT_ERROR_MEMORY)
        CALLOC(medians->values, bytes);
    else
        TRY(status);
    medians->room_bytes = bytes;
    return GPUFFT_OK;
}

void gpufft_medians_end(gpufft_medians *medians)
{
    if (medians->room_bytes > KEPT_VALUE_BYTES)
        free_values(medians);
}

typedef struct {
    const gpufft_medians *medians;
    double scale;
    char *found; /* On the host. */
    size_t tile_columns;
    double *tiles; /* [lane][column][frame] */
    atomic_size_t next_tile;
} median_search;

static gpufft_status search_on_device(void *context, const gpufft_chunk *chunk)
{
    const median_search *search = context;
    const gpufft_medians *medians = search->medians;
    gpufft_median_params params = {.scale = search->scale / 2,
                                   .frames = medians->frames,
                                   .columns = medians->columns,
                                   .first_place = chunk->first,
                                   .places = chunk->frames,
                                   .double_precision = medians->value_bytes == sizeof(double)};
    const gpufft_median_buffers buffers = {medians->values, chunk->scratch[KEYS_SCRATCH],
                                           chunk->scratch[COUNTS_SCRATCH], chunk->output[0]};
    TRY(chunk->backend->zero(chunk->queue, buffers.keys, chunk->frames * sizeof(uint64_t[2])));
    TRY(chunk->backend->zero(chunk->queue, buffers.counts,
                             chunk->frames * sizeof(uint32_t[GPUFFT_MEDIAN_COUNTS])));
    for (size_t bits = 2; bits <= 8 * medians->value_bytes; bits += 2) {
        params.shift = 64 - bits;
        for (params.decides = 0; params.decides < 2; params.decides++)
            TRY(LAUNCH(chunk, gpufft_median, params, buffers));
    }
    return GPUFFT_OK;
}

/** Moves those on one side of the pivot to the front. A branch here would be guessed wrong. */
static size_t keep_side(double *values, size_t count, double pivot, bool lower)
{
    const double sign = lower ? -1 : 1, bound = sign * pivot;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        values[kept] = value;
        kept += sign * value > bound;
    }
    return kept;
}

/** By selection around pivots from random places, which spoils the values. */
VECTORIZED static double median_of(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i]))
            return NAN;
    const bool even = count % 2 == 0;
    double lower = -INFINITY; /* The greatest of those that were dropped for being low. */
    uint64_t random = 0;
    for (size_t rank = count / 2; count > 0;) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        const double pivot = values[(random >> 24) % count];
        size_t below = 0, up_to = 0;
        for (size_t i = 0; i < count; i++) {
            below += values[i] < pivot;
            up_to += values[i] <= pivot;
        }
        if (rank >= below && rank < up_to) {
            if (!even || rank > below)
                return pivot;
            for (size_t i = 0; i < count; i++)
                lower = values[i] < pivot && values[i] > lower ? values[i] : lower;
            return (lower + pivot) / 2;
        }
        count = keep_side(values, count, pivot, rank < below);
        if (rank >= up_to) {
            lower = pivot;
            rank -= up_to;
        }
    }
    return NAN;
}

static void search_tiles(void *context, size_t lane)
{
    median_search *search = context;
    const gpufft_medians *medians = search->medians;
    const size_t frames = medians->frames, columns = medians->columns;
    const size_t across = divide_up(columns, search->tile_columns);
    const bool wide = medians->value_bytes == sizeof(double);
    double *tile = search->tiles + lane * search->tile_columns * frames;
    for (size_t index = 0; (index = search->next_tile++) < medians->series * across;) {
        const size_t series = index / across, first = index % across * search->tile_columns;
        const size_t width = min_size(search->tile_columns, columns - first);
        for (size_t frame = 0; frame < frames; frame++)
            for (size_t i = 0; i < width; i++)
                tile[i * frames + frame] = gpufft_load_wide(
                    wide, medians->values, (series * frames + frame) * columns + first + i);
        for (size_t i = 0; i < width; i++)
            gpufft_store_wide(wide, search->found, series * columns + first + i,
                              search->scale * median_of(tile + i * frames, frames));
    }
}

static gpufft_status search_on_host(median_search *search)
{
    const gpufft_medians *medians = search->medians;
    const size_t places = medians->series * medians->columns;
    const size_t lanes = min_size(min_size(medians->lanes, places),
                                  divide_up(places * medians->frames, VALUES_WORTH_A_THREAD));
    /* Wide tiles use whole lines of the cache, but all together they must hold little. */
    search->tile_columns = min_size(TILE_COLUMNS, divide_up(places, 8 * lanes));
    CALLOC(search->tiles, lanes * search->tile_columns * medians->frames);
    gpufft_workers_run(medians->workers, lanes, search_tiles, search);
    free(search->tiles);
    return GPUFFT_OK;
}

static gpufft_status fetch_found(void *context, const gpufft_chunk *chunk)
{
    const median_search *search = context;
    const size_t bytes = search->medians->value_bytes;
    return chunk->backend->copy(chunk->queue, chunk->output[0],
                                search->found + chunk->first * bytes, chunk->frames * bytes);
}

gpufft_status gpufft_medians_find(gpufft_medians *medians, double scale, void *output)
{
    median_search search = {.medians = medians, .scale = scale, .found = output};
    if (!medians->pipeline)
        return search_on_host(&search);
    const gpufft_job job = {.frames = medians->series * medians->columns,
                            .output = {output},
                            .item_bytes = {medians->value_bytes},
                            .compute = medians->on_device ? search_on_device : fetch_found,
                            .context = &search};
    if (medians->on_device)
        return gpufft_pipeline_run(medians->pipeline, &job);
    /* The output may be the device's, so what the host finds goes by way of a job too. */
    CALLOC(search.found, job.frames * medians->value_bytes);
    gpufft_status status = search_on_host(&search);
    if (status == GPUFFT_OK)
        status = gpufft_pipeline_run(medians->pipeline, &job);
    free(search.found);
    return status;
}
