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

/* The reducer's scratch holds, for each trace, its segments and then its uncondensed rows. */
static size_t trace_floats(const gpufft_reducer *reducer)
{
    const size_t rows = condenses(reducer) ? reducer->chunk_rows : 0;
    return (reducer->chunk_segments + rows) * reducer->framer.bins;
}

static bool may_be_spoiled(const gpufft_framer *framer)
{
    return framer->packed.bits
               ? framer->packed.number == GPUFFT_NUMBER_FLOAT
               : framer->format == GPUFFT_FORMAT_CF32 || framer->format == GPUFFT_FORMAT_F32;
}

static gpufft_status allocate(gpufft_reducer *reducer, gpufft_device *device)
{
    const size_t bins = reducer->framer.bins;
    TRY(gpufft_device_alloc(device, &reducer->scale, bins * sizeof(double)));
    for (size_t side = 0; side < 2; side++) {
        gpufft_open_row *row = &reducer->open[side];
        TRY(gpufft_device_alloc(device, &row->good, sizeof(uint64_t)));
        for (size_t i = 0; i < reducer->trace_count; i++)
            TRY(gpufft_device_alloc(device, &row->trace[reducer->traces[i]],
                                    bins * sizeof(double)));
    }
    if (reducer->open[0].trace[GPUFFT_TRACE_OCCUPANCY])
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
                            framer->size == floor_power_of_two(framer->size) &&
                            framer->size >= device->backend->smallest_welch &&
                            framer->size <= device->backend->largest_welch;
    gpufft_framer_chunk(framer, device, 0);
    const size_t frames = framer->chunk_frames;
    /* Short rows make smaller chunks, so the buffers need not allow for a row from each frame. */
    reducer->chunk_rows = min_size(
        frames, max_size(2, device->backend->chunk_bytes / (framer->bins * sizeof(float))));
    /* A GPU needs many segments to keep busy. To a CPU each is only more to join. */
    const size_t shortest = device->backend->host_memory ? SHORTEST_CPU_SEGMENT : SHORTEST_SEGMENT;
    reducer->segment_frames = max_size(shortest, (size_t)sqrt((double)frames) / 2);
    reducer->chunk_segments = 3 * frames / reducer->segment_frames + reducer->chunk_rows + 1;

    gpufft_slot_sizes sizes = {0};
    for (size_t i = 0; i < reducer->trace_count; i++)
        sizes.output_bytes[i] = reducer->chunk_rows * reducer->row_bins * sizeof(float);
    sizes.output_bytes[reducer->trace_count] = reducer->chunk_rows * sizeof(uint64_t);
    sizes.scratch_bytes[OWN_SCRATCH] =
        reducer->trace_count * trace_floats(reducer) * sizeof(float) +
        reducer->chunk_segments * sizeof(uint32_t);
    TRY(gpufft_framer_open(framer, device, sizes, threads));
    return allocate(reducer, device);
}

void gpufft_reducer_close(gpufft_reducer *reducer)
{
    gpufft_device *device = reducer->framer.device;
    gpufft_pinned_free(reducer->good, device);
    gpufft_device_free(device, reducer->scale);
    gpufft_device_free(device, reducer->threshold);
    for (size_t side = 0; side < 2; side++) {
        gpufft_device_free(device, reducer->open[side].good);
        for (size_t trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
            gpufft_device_free(device, reducer->open[side].trace[trace]);
    }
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

static gpufft_reduce lay_out(const gpufft_reducer *reducer, const gpufft_chunk *chunk)
{
    const gpufft_pieces pieces =
        gpufft_cut_pieces(chunk->frames, frames_open_at(reducer, chunk->first), reducer->average,
                          reducer->segment_frames);
    float *scratch = chunk->scratch[OWN_SCRATCH];
    gpufft_reduce reduce = {
        .spectra = ordered_spectra(reducer, chunk),
        .threshold = reducer->threshold,
        .good = (uint32_t *)(scratch + reducer->trace_count * trace_floats(reducer)),
        .bins = reducer->framer.bins,
        .pieces = pieces};
    for (size_t i = 0; i < reducer->trace_count; i++)
        reduce.partial[reducer->traces[i]] = scratch + i * trace_floats(reducer);
    return reduce;
}

static gpufft_status reduce_chunk(void *context, const gpufft_chunk *given)
{
    const gpufft_reducer *reducer = context;
    gpufft_chunk unpacked = *given, *chunk = &unpacked;
    TRY(gpufft_framer_unpack(&reducer->framer, chunk));
    const gpufft_reduce reduce = lay_out(reducer, chunk);
    if (reducer->framer.one_at_a_time) {
        const gpufft_welch welch = {
            gpufft_framer_gathering(&reducer->framer, chunk, (gpufft_phase){0}),
            reducer->framer.plans.plans[0], chunk->work, reduce};
        return chunk->backend->welch(chunk->queue, &welch);
    }
    void *spectra = NULL;
    TRY(gpufft_framer_transform(&reducer->framer, chunk, (gpufft_phase){0}, &spectra));
    if (reducer->framer.rotate) {
        const gpufft_arrange shift = gpufft_framer_arrangement(&reducer->framer, chunk, spectra,
                                                               ordered_spectra(reducer, chunk));
        TRY(chunk->backend->arrange(chunk->queue, &shift));
    }
    return chunk->backend->reduce(chunk->queue, &reduce);
}

static gpufft_status write_rows(gpufft_reducer *reducer, const gpufft_chunk *chunk,
                                const gpufft_reduce *reduced)
{
    const size_t bins = reducer->framer.bins;
    gpufft_merge merge = {.reduced = *reduced,
                          .before = reducer->open[reducer->current],
                          .after = reducer->open[1 - reducer->current],
                          .scale = reducer->scale,
                          .good = chunk->output[reducer->trace_count],
                          .rows = chunk->items,
                          .resume = frames_open_at(reducer, chunk->first) > 0,
                          .db = reducer->db};
    reducer->current = 1 - reducer->current;
    for (size_t i = 0; i < reducer->trace_count; i++) {
        const gpufft_trace trace = reducer->traces[i];
        merge.output[trace] = condenses(reducer)
                                  ? reduced->partial[trace] + reducer->chunk_segments * bins
                                  : chunk->output[i];
    }
    TRY(chunk->backend->merge(chunk->queue, &merge));

    for (size_t i = 0; i < reducer->trace_count && condenses(reducer) && chunk->items > 0; i++) {
        const gpufft_trace trace = reducer->traces[i];
        const gpufft_condense condense = {.input = merge.output[trace],
                                          .output = chunk->output[i],
                                          .rows = chunk->items,
                                          .bins = bins,
                                          .groups = reducer->row_bins,
                                          .lowest = trace == GPUFFT_TRACE_MIN};
        TRY(chunk->backend->condense(chunk->queue, &condense));
    }
    return GPUFFT_OK;
}

static gpufft_status merge_chunk(void *context, const gpufft_chunk *chunk)
{
    gpufft_reducer *reducer = context;
    const gpufft_reduce reduced = lay_out(reducer, chunk);
    TRY(write_rows(reducer, chunk, &reduced));
    if (!reducer->histogram.counts)
        return GPUFFT_OK;
    gpufft_histogram histogram = reducer->histogram;
    histogram.spectra = reduced.spectra;
    histogram.frames = chunk->frames;
    return chunk->backend->histogram(chunk->queue, &histogram);
}

static gpufft_status merge_nothing(void *context, const gpufft_chunk *chunk)
{
    gpufft_reduce nothing = lay_out(context, chunk);
    nothing.pieces = (gpufft_pieces){.pieces = 1};
    return write_rows(context, chunk, &nothing);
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
    job.compute = reduce_chunk;
    job.finish = merge_chunk;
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
    gpufft_job job = {.frames = 1, .finish = merge_nothing};
    TRY(run(reducer, &job, traces));
    reducer->open_frames = 0;
    return GPUFFT_OK;
}
