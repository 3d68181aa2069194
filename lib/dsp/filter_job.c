/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One job of a filter: which outputs it has, and each form's work on a chunk. */

#include "base/arithmetic.h"
#include "base/error.h"
#include "dsp/filter_engine.h"
#include "runtime/launch.h"

enum { JOB_ITEMS = 1 << 28 }; /* Kernels count in 32 bits. */

typedef struct {
    const gpufft_filter_engine *engine;
    gpufft_filter_state state;
    size_t consumed, outputs;
} call;

static double stride_of(const gpufft_filter_state *state)
{
    return (double)state->stride.whole + state->stride.fraction * 0x1p-32;
}

static uint64_t position_of(const call *now, size_t output)
{
    return gpufft_point_after(now->state.next, now->state.stride, output).whole;
}

/** The estimate is off by a rounding at most, which the exact positions then mend. */
static size_t outputs_before(const void *context, size_t sample)
{
    const call *now = context;
    const uint64_t end = (uint64_t)sample * now->engine->config.interpolation;
    if (end <= now->state.next.whole)
        return 0;
    const double ahead = (double)(end - now->state.next.whole) - now->state.next.fraction * 0x1p-32;
    size_t count = (size_t)fmin(ceil(ahead / stride_of(&now->state)), (double)now->outputs);
    while (count > 0 && position_of(now, count - 1) >= end)
        count--;
    while (count < now->outputs && position_of(now, count) < end)
        count++;
    return count;
}

/** The state at a chunk's first sample. */
static gpufft_filter_state state_at(const call *now, size_t sample, size_t output)
{
    gpufft_filter_state state = now->state;
    state.next = gpufft_point_after(state.next, state.stride, output);
    state.next.whole -= (uint64_t)sample * now->engine->config.interpolation;
    state.angle += output * state.angle_step;
    return state;
}

static gpufft_status compute_directly(void *context, const gpufft_chunk *chunk)
{
    const call *now = context;
    const gpufft_filter_engine *engine = now->engine;
    const gpufft_filter_config *config = &engine->config;
    const gpufft_filter_state state =
        state_at(now, chunk->first, outputs_before(now, chunk->first));
    gpufft_resample_params params = {.first = state.next,
                                     .stride = state.stride,
                                     .angle = state.angle,
                                     .angle_step = state.angle_step,
                                     .count = chunk->items,
                                     .phases = config->interpolation,
                                     .taps = engine->taps,
                                     .width = engine->width,
                                     .kind = config->kind,
                                     .between = config->between,
                                     .past_count = chunk->past_bytes / engine->sample_bytes,
                                     .keep_from = now->consumed - chunk->first,
                                     .keep_count = chunk->keep ? engine->history : 0};
    params.first.whole +=
        (uint64_t)(engine->history - config->lag - (engine->taps - 1)) * params.phases;
    const gpufft_resample_buffers buffers = {.past = chunk->past,
                                             .samples = chunk->input[0],
                                             .bank = engine->bank,
                                             .output = chunk->output[0],
                                             .keep = chunk->keep,
                                             .slopes = engine->slopes};
    return LAUNCH(chunk, gpufft_resample, params, buffers);
}

/** `first` is the first frame's first position in the chunk's input. */
static gpufft_status cut_frames(const gpufft_filter_engine *engine, const gpufft_chunk *chunk,
                                size_t frames, size_t first)
{
    const size_t phases = engine->config.interpolation, kind = engine->config.kind;
    const size_t samples = chunk->input_bytes / engine->sample_bytes;
    if (phases > 1 || kind == GPUFFT_FILTER_FCC) {
        const gpufft_spread_params cut = {
            frames, engine->size, engine->hop * phases, first, phases, samples, kind};
        const gpufft_spread_buffers framed = {chunk->input[0], chunk->scratch[0]};
        return LAUNCH(chunk, gpufft_spread, cut, framed);
    }
    const gpufft_overlap_params cut = {.frames = frames,
                                       .size = engine->size,
                                       .hop = engine->hop,
                                       .sample_count = samples - first,
                                       .format = kind == GPUFFT_FILTER_FFF ? GPUFFT_FORMAT_F32
                                                                           : GPUFFT_FORMAT_CF32};
    const gpufft_overlap_buffers framed = {
        (const char *)chunk->input[0] + first * engine->sample_bytes, chunk->scratch[0]};
    return LAUNCH(chunk, gpufft_overlap, cut, framed);
}

static gpufft_status compute_by_transforms(void *context, const gpufft_chunk *chunk)
{
    const call *now = context;
    const gpufft_filter_engine *engine = now->engine;
    const gpufft_filter_config *config = &engine->config;
    if (chunk->items == 0)
        return GPUFFT_OK;
    const gpufft_filter_state state =
        state_at(now, chunk->first, outputs_before(now, chunk->first));
    const size_t count = divide_up(chunk->frames, engine->hop), phases = config->interpolation;
    const size_t bins = engine->forward.output_bytes / sizeof(gpufft_complex);
    const size_t origin = (engine->history - config->lag) * phases;
    void *frames = chunk->scratch[0], *spectra = chunk->scratch[1];
    const gpufft_map_params product = {
        .count = count * bins, .operation = GPUFFT_OPERATION_MULTIPLY_CONSTANT, .period = bins};
    const gpufft_map_buffers filtered = {spectra, engine->response, {spectra}, NULL};
    const gpufft_save_params kept = {.frames = count,
                                     .size = engine->size,
                                     .hop = engine->hop * phases,
                                     .parts = GPUFFT_OUTPUT_PARTS(config->kind),
                                     .first_kept = state.next.whole,
                                     .decimation = config->decimation,
                                     .output_count = chunk->items,
                                     .angle = state.angle,
                                     .angle_step = state.angle_step};
    const gpufft_save_buffers saved = {frames, chunk->output[0]};
    gpufft_spoil_params reach = {.sample_count = chunk->input_bytes / engine->sample_bytes,
                                 .parts = GPUFFT_SAMPLE_PARTS(config->kind),
                                 .taps = engine->taps * phases,
                                 .first = origin + kept.first_kept,
                                 .decimation = config->decimation,
                                 .output_count = chunk->items,
                                 .output_floats = kept.parts,
                                 .gap = phases - 1};
    if (chunk->device->capabilities.many_threads)
        reach.stretch = gpufft_spoil_stretch(&reach);
    const gpufft_spoil_buffers spoiled = {chunk->input[0], chunk->output[0]};

    TRY(cut_frames(engine, chunk, count, origin - engine->lead));
    TRY(gpufft_plans_run(&engine->forward, chunk->queue, frames, spectra, count, chunk->work));
    TRY(LAUNCH(chunk, gpufft_map, product, filtered));
    TRY(gpufft_plans_run(&engine->inverse, chunk->queue, spectra, frames, count, chunk->work));
    TRY(LAUNCH(chunk, gpufft_save, kept, saved));
    return LAUNCH(chunk, gpufft_spoil, reach, spoiled);
}

gpufft_status gpufft_filter_engine_run(gpufft_filter_engine *engine, gpufft_filter_state *state,
                                       const void *samples, size_t sample_count, void *output,
                                       size_t capacity, gpufft_progress *done)
{
    const size_t phases = engine->config.interpolation;
    /* The samples whose outputs surely fit a chunk. If not even one's do, a job is a chunk. */
    const size_t fitting = (size_t)fmin(
        (double)(engine->chunk_outputs - 1) * stride_of(state) / (double)phases, JOB_ITEMS);
    const bool is_short = engine->size == 0 && fitting == 0;
    call now = {engine, *state, 0,
                min_size(capacity, is_short ? engine->chunk_outputs : JOB_ITEMS)};
    sample_count = min_size(sample_count, JOB_ITEMS);
    now.outputs = outputs_before(&now, sample_count);
    const size_t consumed = now.consumed =
        min_size(sample_count, position_of(&now, now.outputs) / phases);
    const bool ends_within =
        now.outputs > 0 && position_of(&now, now.outputs - 1) / phases == consumed;
    const size_t read = consumed + ends_within;
    const bool transforms = gpufft_filter_engine_transforms(engine, read, now.outputs);
    const gpufft_job job = {.frames = read,
                            .chunk_frames = engine->size == 0 ? fitting : 0,
                            .unlimited = !transforms,
                            .may_return_early = true,
                            .input = {samples},
                            .input_bytes = read * engine->sample_bytes,
                            .drop_bytes = consumed * engine->sample_bytes,
                            .repeat_bytes = ends_within * engine->sample_bytes,
                            .in_two_parts =
                                !transforms && engine->device->capabilities.many_threads,
                            .only_writes = !transforms,
                            .output = {output},
                            .item_bytes = {engine->output_bytes},
                            .items_before = outputs_before,
                            .compute = transforms ? compute_by_transforms : compute_directly,
                            .context = &now};
    TRY(gpufft_pipeline_run(engine->pipeline, &job));
    *done = (gpufft_progress){consumed, now.outputs};
    *state = state_at(&now, consumed, now.outputs);
    return GPUFFT_OK;
}
