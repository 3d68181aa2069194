/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/filter_engine.h"

#include <gpufft/sizes.h>

#include "base/arithmetic.h"
#include "base/error.h"

#include <stdlib.h>

enum {
    SHORTEST_FRAME = 2048,
    STRETCH = 2,         /* A chunk takes many launches, or has little to download. */
    SIZE_MULTIPLE = 256, /* A good size with this many twos in it is among the fastest. */
    CACHED_TAPS = 1024,  /* Up to here, eight times the taps still fits a CPU's cache. */
    ROW_FLOATS = 8,      /* A CPU takes a row in vectors of this many. */
    SHORTEST_HISTORY = 256,
    CHUNK_OUTPUTS = 64 /* With fewer, a CPU would spend its time between chunks. */
};

/* Costs are in the time that the direct form takes for one complex sample times one real tap. */
static double direct_cost(const gpufft_filter_engine *engine, double outputs)
{
    static const double on_cpu[] = {1.2, 1, 0.5, 1}, on_gpu[] = {1.3, 1, 0.7, 1};
    const bool gpu = engine->device->capabilities.many_threads;
    const double own_rows = engine->config.interpolation > 1 ? 2 : 1;
    return outputs * (double)engine->taps * own_rows * (gpu ? on_gpu : on_cpu)[engine->config.kind];
}

static double fft_cost(const gpufft_filter_engine *engine, double frames)
{
    const gpufft_filter_config *config = &engine->config;
    const double points = frames * (double)engine->size, real = config->kind == GPUFFT_FILTER_FFF;
    if (engine->device->capabilities.many_threads)
        return 1.5e8 + (100 - 40 * real) * points;
    const double spreading = config->interpolation > 1 || config->kind == GPUFFT_FILTER_FCC;
    return ((8 * log2((double)engine->size) - 50) * (1 - 0.2 * real) + 25 * spreading) * points;
}

/** A frame starts with the positions that its taps reach back, and ends with whole samples. */
static void size_transforms(gpufft_filter_engine *engine)
{
    const size_t phases = engine->config.interpolation, reach = engine->taps * phases;
    const size_t ratio = reach <= CACHED_TAPS ? 8 : 4;
    uint64_t good = 0;
    gpufft_optimal_size(
        divide_up(max_size(SHORTEST_FRAME, ratio * max_size(reach - 1, phases)), SIZE_MULTIPLE),
        &good);
    engine->size = good * SIZE_MULTIPLE;
    engine->hop = (engine->size - engine->size / ratio) / phases;
    engine->lead = engine->size - engine->hop * phases;
}

bool gpufft_filter_engine_transforms(const gpufft_filter_engine *engine, size_t samples,
                                     size_t outputs)
{
    return engine->size > 0 && (engine->config.form == GPUFFT_FILTER_FFT ||
                                fft_cost(engine, (double)divide_up(samples, engine->hop)) <
                                    direct_cost(engine, (double)outputs));
}

static bool gains_from_transforms(const gpufft_filter_engine *engine)
{
    const gpufft_filter_config *config = &engine->config;
    const double frames = ceil(0x1p22 / (double)engine->size);
    const double positions = frames * (double)(engine->hop * config->interpolation);
    return engine->size <= 8 * GPUFFT_MAX_TAPS && config->decimation <= GPUFFT_MAX_DECIMATION &&
           fft_cost(engine, frames) < direct_cost(engine, positions / (double)config->decimation);
}

static void set_tap_count(gpufft_filter_engine *engine, size_t tap_count)
{
    const size_t multiple = ROW_FLOATS / GPUFFT_SAMPLE_PARTS(engine->config.kind);
    engine->taps = divide_up(tap_count, engine->config.interpolation);
    engine->width = divide_up(engine->taps, multiple) * multiple;
}

gpufft_filter_engine gpufft_filter_engine_for(gpufft_device *device,
                                              const gpufft_filter_config *config, size_t tap_count)
{
    gpufft_filter_engine engine = {
        .config = *config,
        .device = device,
        .sample_bytes = GPUFFT_SAMPLE_PARTS(config->kind) * sizeof(float),
        .output_bytes = GPUFFT_OUTPUT_PARTS(config->kind) * sizeof(float)};
    set_tap_count(&engine, tap_count);
    size_transforms(&engine);
    if (config->stride != 0 || config->form == GPUFFT_FILTER_DIRECT ||
        (config->form == GPUFFT_FILTER_CHEAPEST && !gains_from_transforms(&engine)))
        engine.size = engine.lead = 0;
    const size_t reach = max_size(engine.width, divide_up(engine.lead, config->interpolation));
    engine.history = max_size(reach, SHORTEST_HISTORY) + config->lag;
    if (engine.size == 0)
        engine.hop = engine.taps;
    return engine;
}

bool gpufft_filter_engine_suits(const gpufft_filter_engine *engine,
                                const gpufft_filter_engine *wanted)
{
    return engine->pipeline && engine->size == wanted->size && engine->history == wanted->history &&
           engine->width == wanted->width && engine->lead == wanted->lead;
}

/** The floats of the bank's rows. Its slopes, if it has them, are as many again. */
static size_t row_floats(const gpufft_filter_engine *engine)
{
    const gpufft_filter_config *config = &engine->config;
    return (config->interpolation + (config->between == GPUFFT_FILTER_NEAREST)) * engine->width *
           GPUFFT_TAP_PARTS(config->kind);
}

static size_t bank_floats(const gpufft_filter_engine *engine)
{
    return row_floats(engine) * (engine->config.between == GPUFFT_FILTER_LINEAR ? 2 : 1);
}

static gpufft_status open_transforms(gpufft_filter_engine *engine, gpufft_slot_sizes *sizes)
{
    const bool real = engine->config.kind == GPUFFT_FILTER_FFF;
    const size_t frames = gpufft_chunk_frames(
        engine->device, engine->hop * engine->config.interpolation * engine->output_bytes,
        engine->lead * engine->output_bytes, 0, engine->size * engine->output_bytes, STRETCH);
    gpufft_descriptor descriptor = {.rank = 1, .shape = {engine->size}, .frames = frames};
    descriptor.kind = real ? GPUFFT_KIND_R2C : GPUFFT_KIND_C2C;
    TRY(gpufft_plans_open(&engine->forward, engine->device, &descriptor));
    descriptor.kind = real ? GPUFFT_KIND_C2R : GPUFFT_KIND_C2C;
    descriptor.inverse = true;
    TRY(gpufft_plans_open(&engine->inverse, engine->device, &descriptor));
    engine->chunk_samples = frames * engine->hop;
    engine->chunk_outputs =
        divide_up(engine->chunk_samples * engine->config.interpolation, engine->config.decimation);
    sizes->scratch_bytes[0] = frames * engine->forward.input_bytes;
    sizes->scratch_bytes[1] = frames * engine->forward.output_bytes;
    sizes->work_bytes = max_size(engine->forward.work_bytes, engine->inverse.work_bytes);
    return gpufft_device_alloc(engine->device, &engine->response, engine->forward.output_bytes);
}

static void size_direct_chunks(gpufft_filter_engine *engine)
{
    const gpufft_filter_config *config = &engine->config;
    const size_t bytes = engine->sample_bytes, most = (size_t)1 << 20;
    const size_t usual =
        gpufft_chunk_frames(engine->device, bytes, engine->history * bytes, 0, bytes, STRETCH);
    engine->chunk_samples = usual;
    if (!engine->device->capabilities.asynchronous)
        engine->chunk_samples = max_size(
            usual, min_size(config->decimation / config->interpolation, most / CHUNK_OUTPUTS) *
                       CHUNK_OUTPUTS);
    /* A stride may change, so these are as many as any stride gains from. */
    engine->chunk_outputs = usual * bytes / engine->output_bytes;
}

gpufft_status gpufft_filter_engine_open(gpufft_filter_engine *engine)
{
    gpufft_pipeline_config config = {.hop_bytes = {engine->sample_bytes},
                                     .overlap_bytes = engine->history * engine->sample_bytes,
                                     .keep_bytes = engine->history * engine->sample_bytes,
                                     .stretch = STRETCH,
                                     .input_alignment = engine->sample_bytes,
                                     .output_alignment = engine->output_bytes,
                                     .threads = engine->config.threads};
    if (engine->size > 0)
        TRY(open_transforms(engine, &config.sizes));
    else
        size_direct_chunks(engine);
    config.chunk_frames = engine->chunk_samples;
    config.sizes.output_bytes[0] = engine->chunk_outputs * engine->output_bytes;
    TRY(gpufft_pipeline_create(&engine->pipeline, engine->device, &config));
    TRY(gpufft_device_alloc(engine->device, &engine->bank, bank_floats(engine) * sizeof(float)));
    if (engine->config.between == GPUFFT_FILTER_LINEAR)
        engine->slopes = engine->bank + row_floats(engine);
    return GPUFFT_OK;
}

void gpufft_filter_engine_close(gpufft_filter_engine *engine)
{
    gpufft_pipeline_destroy(engine->pipeline);
    gpufft_plans_close(&engine->forward);
    gpufft_plans_close(&engine->inverse);
    gpufft_device_free(engine->device, engine->response);
    gpufft_device_free(engine->device, engine->bank);
}

gpufft_status gpufft_filter_engine_restart(gpufft_filter_engine *engine,
                                           const gpufft_filter_engine *source)
{
    return gpufft_pipeline_restart(engine->pipeline, engine->history * engine->sample_bytes,
                                   source ? source->pipeline : NULL);
}

/** Row r holds taps r, r + phases and so on, from its end back, as the oldest sample comes first.
 */
static gpufft_status load_bank(gpufft_filter_engine *engine, const float *taps, size_t tap_count)
{
    const gpufft_filter_config *config = &engine->config;
    const size_t parts = GPUFFT_TAP_PARTS(config->kind), row = engine->width * parts;
    const size_t rows = row_floats(engine) / row, floats = tap_count * parts;
    float *bank = NULL;
    CALLOC(bank, bank_floats(engine));
    for (size_t phase = 0; phase < rows; phase++)
        for (size_t part = 0; part < parts; part++) {
            float *to = bank + (phase + 1) * row + part;
            for (size_t k = 0, from = phase * parts + part; k < engine->taps && from < floats;
                 k++, from += config->interpolation * parts) {
                *(to -= parts) = taps[from];
                if (config->between == GPUFFT_FILTER_LINEAR && from + parts < floats)
                    to[rows * row] = taps[from + parts] - taps[from];
            }
        }
    const gpufft_status status = gpufft_pipeline_copy(engine->pipeline, engine->bank, bank,
                                                      bank_floats(engine) * sizeof(float));
    free(bank);
    return status;
}

typedef struct {
    const gpufft_filter_engine *engine;
    const float *padded_taps;
} response_job;

static gpufft_status transform_taps(void *context, const gpufft_chunk *chunk)
{
    const response_job *job = context;
    const gpufft_plans *forward = &job->engine->forward;
    TRY(chunk->backend->copy(chunk->queue, chunk->scratch[0], job->padded_taps,
                             forward->input_bytes));
    return gpufft_plans_run(forward, chunk->queue, chunk->scratch[0], job->engine->response, 1,
                            chunk->work);
}

static gpufft_status load_response(gpufft_filter_engine *engine, const float *taps,
                                   size_t tap_count)
{
    const size_t parts = GPUFFT_TAP_PARTS(engine->config.kind),
                 floats = GPUFFT_OUTPUT_PARTS(engine->config.kind);
    float *padded = NULL;
    CALLOC(padded, engine->size * floats);
    /* The response carries the 1/N, which saves a pass over the output. */
    for (size_t i = 0; i < tap_count; i++)
        for (size_t part = 0; part < parts; part++)
            padded[i * floats + part] = taps[i * parts + part] / (float)engine->size;
    response_job job = {engine, padded};
    const gpufft_status status = gpufft_pipeline_once(engine->pipeline, transform_taps, &job);
    free(padded);
    return status;
}

gpufft_status gpufft_filter_engine_load(gpufft_filter_engine *engine, const float *taps,
                                        size_t tap_count)
{
    set_tap_count(engine, tap_count);
    TRY(load_bank(engine, taps, tap_count));
    return engine->size > 0 ? load_response(engine, taps, tap_count) : GPUFFT_OK;
}
