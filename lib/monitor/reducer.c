/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/reducer.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <math.h>

enum { SHORTEST_SEGMENT = 16, SHORTEST_CPU_SEGMENT = 32, OWN_SCRATCH = 2 };

static bool condenses(const gpufft_reducer *reducer)
{
    return reducer->row_bins < reducer->framer.bins;
}

/* The reducer's scratch holds every trace's segments, their uncondensed rows, and the good frames.
 */
static size_t rows_offset(const gpufft_reducer *reducer, size_t trace_index)
{
    const size_t rows = condenses(reducer) ? reducer->chunk_rows : 0;
    return (reducer->trace_count * reducer->chunk_segments + trace_index * rows) *
           reducer->framer.bins * sizeof(float);
}

static bool may_be_spoiled(const gpufft_framer *framer)
{
    return framer->packed.bits ? framer->packed.number == GPUFFT_NUMBER_FLOAT
                               : GPUFFT_HOLDS_FLOATS(framer->format);
}

static gpufft_status allocate(gpufft_reducer *reducer, gpufft_device *device)
{
    const size_t bins = reducer->framer.bins;
    TRY(gpufft_device_alloc(device, &reducer->scale, bins * sizeof(double)));
    TRY(gpufft_sums_open(&reducer->sums, device));
    if (gpufft_wants(&reducer->sums.shape.sum, GPUFFT_TRACE_OCCUPANCY))
        TRY(gpufft_device_alloc(device, &reducer->threshold, bins * sizeof(float)));
    if (!may_be_spoiled(&reducer->framer))
        return GPUFFT_OK;
    return gpufft_pinned_alloc((void **)&reducer->good, device,
                               GPUFFT_REDUCER_ROWS * sizeof(uint64_t));
}

gpufft_status gpufft_reducer_open(gpufft_reducer *reducer, gpufft_device *device,
                                  bool with_histogram, size_t threads)
{
    gpufft_framer *framer = &reducer->framer;
    framer->one_at_a_time = !with_histogram && !framer->real && framer->folds == 1 &&
                            gpufft_device_has_welch(device, framer->size);
    gpufft_framer_chunk(framer, device, 0);
    const size_t frames = framer->chunk_frames;
    /* Short rows make smaller chunks, so the buffers need not allow for a row from each frame. */
    reducer->chunk_rows = min_size(
        frames, max_size(2, device->capabilities.chunk_bytes / (framer->bins * sizeof(float))));
    /* A GPU needs many segments to keep busy. To a CPU each is only more to join. */
    const size_t shortest =
        device->capabilities.many_threads ? SHORTEST_SEGMENT : SHORTEST_CPU_SEGMENT;
    const size_t segment_frames = max_size(shortest, (size_t)sqrt((double)frames) / 2);
    reducer->chunk_segments = 3 * frames / segment_frames + reducer->chunk_rows + 1;
    reducer->sums.shape = (gpufft_join_params){
        .sum = {.segment_frames = segment_frames, .bins = framer->bins, .term = GPUFFT_TERM_TRACES},
        .db = reducer->db};
    for (size_t i = 0; i < reducer->trace_count; i++)
        reducer->sums.shape.sum.traces |= 1U << reducer->traces[i];

    gpufft_slot_sizes sizes = {0};
    for (size_t i = 0; i < reducer->trace_count; i++)
        sizes.output_bytes[i] = reducer->chunk_rows * reducer->row_bins * sizeof(float);
    sizes.output_bytes[reducer->trace_count] = reducer->chunk_rows * sizeof(uint64_t);
    sizes.scratch_bytes[OWN_SCRATCH] =
        rows_offset(reducer, reducer->trace_count) + reducer->chunk_segments * sizeof(uint32_t);
    TRY(gpufft_framer_open(framer, device, sizes, threads));
    return allocate(reducer, device);
}

void gpufft_reducer_close(gpufft_reducer *reducer)
{
    gpufft_device *device = reducer->framer.device;
    gpufft_pinned_free(reducer->good, device);
    gpufft_device_free(device, reducer->scale);
    gpufft_device_free(device, reducer->threshold);
    gpufft_sums_close(&reducer->sums, device);
    gpufft_framer_close(&reducer->framer);
}

static uint64_t frames_open_at(const gpufft_reducer *reducer, size_t frame)
{
    return (reducer->open_frames + frame) % reducer->average;
}

static size_t rows_before(const void *context, size_t frame)
{
    const gpufft_reducer *reducer = context;
    return (reducer->open_frames + frame) / reducer->average;
}

/** Where a chunk's spectra lie once they are in order of frequency. */
static void *ordered_spectra(const gpufft_reducer *reducer, const gpufft_chunk *chunk)
{
    const size_t index = gpufft_framer_scratch(&reducer->framer);
    return chunk->scratch[reducer->framer.rotate ? 1 - index : index];
}

static gpufft_join_params cut(const gpufft_reducer *reducer, const gpufft_chunk *chunk,
                              size_t frames)
{
    return gpufft_sums_cut(&reducer->sums, frames, frames_open_at(reducer, chunk->first),
                           reducer->average);
}

static void *in_scratch(const gpufft_reducer *reducer, const gpufft_chunk *chunk,
                        size_t trace_index)
{
    return (char *)chunk->scratch[OWN_SCRATCH] + rows_offset(reducer, trace_index);
}

static gpufft_status sum_chunk(void *context, const gpufft_chunk *given)
{
    const gpufft_reducer *reducer = context;
    const gpufft_framer *framer = &reducer->framer;
    gpufft_chunk unpacked = *given, *chunk = &unpacked;
    TRY(gpufft_framer_unpack(framer, chunk));
    const gpufft_sum_params params = cut(reducer, chunk, chunk->frames).sum;
    const gpufft_sum_buffers buffers = {.x = ordered_spectra(reducer, chunk),
                                        .threshold = reducer->threshold,
                                        .partial = chunk->scratch[OWN_SCRATCH],
                                        .good = in_scratch(reducer, chunk, reducer->trace_count)};
    if (framer->one_at_a_time) {
        gpufft_welch_buffers fused = {
            .sum = buffers, .work = chunk->work, .plan = framer->plans.plans[0]};
        const gpufft_welch_params welch = {
            gpufft_framer_gathering(framer, chunk, (gpufft_phase){0}, &fused.gather), params};
        return LAUNCH(chunk, gpufft_welch, welch, fused);
    }
    void *spectra = NULL;
    TRY(gpufft_framer_transform(framer, chunk, (gpufft_phase){0}, &spectra));
    const gpufft_arrange_buffers shift = {.input = spectra,
                                          .output = ordered_spectra(reducer, chunk)};
    if (framer->rotate)
        TRY(gpufft_framer_arrange(framer, chunk, shift, 0, GPUFFT_OUTPUT_COMPLEX));
    return LAUNCH(chunk, gpufft_sum, params, buffers);
}

static gpufft_status write_rows(gpufft_reducer *reducer, const gpufft_chunk *chunk, size_t frames)
{
    gpufft_join_buffers rows = {.partial = chunk->scratch[OWN_SCRATCH],
                                .good = in_scratch(reducer, chunk, reducer->trace_count),
                                .scale = reducer->scale,
                                .row_good = chunk->output[reducer->trace_count]};
    for (size_t i = 0; i < reducer->trace_count; i++)
        rows.output[reducer->traces[i]] =
            condenses(reducer) ? in_scratch(reducer, chunk, i) : chunk->output[i];
    TRY(gpufft_sums_join(&reducer->sums, chunk, cut(reducer, chunk, frames), rows));

    for (size_t i = 0; i < reducer->trace_count && condenses(reducer); i++) {
        const gpufft_condense_params params = {.rows = chunk->items,
                                               .bins = reducer->framer.bins,
                                               .groups = reducer->row_bins,
                                               .lowest = reducer->traces[i] == GPUFFT_TRACE_MIN};
        const gpufft_condense_buffers buffers = {in_scratch(reducer, chunk, i), chunk->output[i]};
        TRY(LAUNCH(chunk, gpufft_condense, params, buffers));
    }
    return GPUFFT_OK;
}

static gpufft_status join_chunk(void *context, const gpufft_chunk *chunk)
{
    gpufft_reducer *reducer = context;
    TRY(write_rows(reducer, chunk, chunk->frames));
    if (!reducer->counts)
        return GPUFFT_OK;
    gpufft_histogram_params params = reducer->histogram;
    params.frames = chunk->frames;
    const gpufft_histogram_buffers buffers = {ordered_spectra(reducer, chunk), reducer->scale,
                                              reducer->counts};
    return LAUNCH(chunk, gpufft_histogram, params, buffers);
}

static gpufft_status join_nothing(void *context, const gpufft_chunk *chunk)
{
    return write_rows(context, chunk, 0);
}

static gpufft_status run(gpufft_reducer *reducer, gpufft_job *job, float *const *traces)
{
    for (size_t i = 0; i < reducer->trace_count; i++) {
        job->output[i] = traces[i];
        job->item_bytes[i] = reducer->row_bins * sizeof(float);
    }
    job->output[reducer->trace_count] = reducer->good;
    job->item_bytes[reducer->trace_count] = sizeof(uint64_t);
    job->context = reducer;
    return gpufft_pipeline_run(reducer->framer.pipeline, job);
}

gpufft_status gpufft_reducer_process(gpufft_reducer *reducer, const void *samples,
                                     size_t sample_count, float *const *traces, size_t capacity,
                                     gpufft_progress *done)
{
    const size_t most_frames =
        min_size(capacity, GPUFFT_REDUCER_ROWS) * reducer->average - reducer->open_frames;
    gpufft_job job = gpufft_framer_job(&reducer->framer, samples, sample_count, most_frames);
    job.chunk_frames = reducer->chunk_rows * reducer->average;
    job.may_return_early = !reducer->good;
    job.items_before = rows_before;
    job.compute = sum_chunk;
    job.finish = join_chunk;
    TRY(run(reducer, &job, traces));
    done->consumed = job.input_bytes / gpufft_framer_sample_bytes(&reducer->framer);
    done->produced = rows_before(reducer, job.frames);
    reducer->open_frames = frames_open_at(reducer, job.frames);
    return GPUFFT_OK;
}

typedef struct {
    const gpufft_reducer *reducer;
    float *const *from;
} row_copy;

static gpufft_status copy_traces(void *context, const gpufft_chunk *chunk)
{
    const row_copy *copy = context;
    const size_t bytes = copy->reducer->row_bins * sizeof(float);
    for (size_t i = 0; i < copy->reducer->trace_count; i++) {
        gpufft_route from;
        TRY(gpufft_route_find(&from, copy->reducer->framer.device, copy->from[i], bytes));
        TRY(chunk->backend->copy(chunk->queue, chunk->output[i],
                                 from.device ? from.device : from.host, bytes));
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_reducer_copy_row(gpufft_reducer *reducer, float *const *to, float *const *from)
{
    row_copy copy = {reducer, from};
    gpufft_job job = {.frames = 1, .finish = copy_traces, .context = &copy};
    for (size_t i = 0; i < reducer->trace_count; i++) {
        job.output[i] = to[i];
        job.item_bytes[i] = reducer->row_bins * sizeof(float);
    }
    return gpufft_pipeline_run(reducer->framer.pipeline, &job);
}

gpufft_status gpufft_reducer_end_row(gpufft_reducer *reducer, float *const *traces)
{
    gpufft_job job = {.frames = 1, .finish = join_nothing};
    TRY(run(reducer, &job, traces));
    reducer->open_frames = 0;
    return GPUFFT_OK;
}
