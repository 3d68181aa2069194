/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/averaging.h>

#include "dsp/step.h"
#include "dsp/sums.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* Of frames that one thread sums. A GPU needs many threads, even for scalars. */
    SHORTEST_SEGMENT = 16,
    LONGEST_GPU_SEGMENT = 32,
    /* One thread joins all segments of a row, so more than this are first summed in runs. */
    MOST_JOINED = 256,
    SEGMENT_RUN = 128,
    TOP_RESPONSES = 3 * GPUFFT_SMOOTH_RUN, /* The smoother takes another level for more. */
    /* On a GPU it launches work in place in pieces of so many chunks. */
    PIECE_CHUNKS = 4
};

/** What both objects have. A frame is one item. */
typedef struct {
    size_t floats, chunk_frames;
} layout;

static gpufft_status lay_out(layout *shape, const gpufft_device *device, size_t floats)
{
    REQUIRE(floats <= 2 * GPUFFT_MAX_FFT_SIZE, "an item must hold at most %zu floats, not %zu",
            2 * GPUFFT_MAX_FFT_SIZE, floats);
    shape->floats = max_size(floats, 1);
    shape->chunk_frames = gpufft_step_chunk_frames(device, shape->floats * sizeof(float));
    return GPUFFT_OK;
}

static gpufft_status open_step(gpufft_step *step, gpufft_device *device, const layout *shape,
                               gpufft_slot_sizes sizes)
{
    return gpufft_step_open(step, device,
                            (gpufft_pipeline_config){.hop_bytes = {shape->floats * sizeof(float)},
                                                     .chunk_frames = shape->chunk_frames,
                                                     .input_alignment = sizeof(float),
                                                     .output_alignment = sizeof(float),
                                                     .sizes = sizes});
}

struct gpufft_integrator {
    gpufft_step base;
    layout shape;
    size_t decimation, open_frames;
    gpufft_sums sums;
};

static gpufft_status init_integrator(gpufft_integrator *integrator, gpufft_device *device,
                                     const gpufft_integrator_config *config)
{
    layout *shape = &integrator->shape;
    TRY(lay_out(shape, device, config->floats));
    REQUIRE(config->decimation <= INT32_MAX, "decimation must be at most %d, not %zu", INT32_MAX,
            config->decimation);
    const size_t decimation = integrator->decimation = max_size(config->decimation, 1);
    size_t segment_frames = max_size(SHORTEST_SEGMENT, (size_t)sqrt((double)shape->chunk_frames));
    if (device->capabilities.many_threads)
        segment_frames = min_size(segment_frames, LONGEST_GPU_SEGMENT);
    integrator->sums.shape.sum = (gpufft_sum_params){.segment_frames = segment_frames,
                                                     .bins = shape->floats,
                                                     .term = GPUFFT_TERM_VALUE,
                                                     .traces = 1};
    /* A chunk has the most pieces when its first frame ends a sum. */
    const gpufft_sum_params most =
        gpufft_sums_cut(&integrator->sums, shape->chunk_frames, decimation - 1, decimation).sum;
    const size_t bytes = shape->floats * sizeof(float) * most.pieces;
    const size_t runs = most.segments > MOST_JOINED ? divide_up(most.segments, SEGMENT_RUN) : 0;
    TRY(open_step(&integrator->base, device, shape,
                  (gpufft_slot_sizes){.output_bytes = {bytes},
                                      .scratch_bytes = {bytes * most.segments, bytes * runs}}));
    return gpufft_sums_open(&integrator->sums, device);
}

gpufft_status gpufft_integrator_create(gpufft_integrator **integrator, gpufft_device *device,
                                       const gpufft_integrator_config *config)
{
    CREATE(integrator, init_integrator, gpufft_integrator_destroy, device, config);
}

void gpufft_integrator_destroy(gpufft_integrator *integrator)
{
    if (integrator)
        gpufft_step_close(&integrator->base,
                          (void *[]){integrator->sums.open[0], integrator->sums.open[1]}, 2);
    free(integrator);
}

static size_t sums_before(const void *context, size_t frame)
{
    const gpufft_integrator *integrator = context;
    return (integrator->open_frames + frame) / integrator->decimation;
}

static gpufft_join_params cut(const gpufft_integrator *integrator, const gpufft_chunk *chunk)
{
    const size_t open_frames = (integrator->open_frames + chunk->first) % integrator->decimation;
    return gpufft_sums_cut(&integrator->sums, chunk->frames, open_frames, integrator->decimation);
}

/** The sum whose frames are another's segments. */
static gpufft_sum_params in_runs(gpufft_sum_params sum)
{
    sum.frames = sum.pieces * sum.segments;
    sum.lead = sum.average = sum.segments;
    sum.segment_frames = SEGMENT_RUN;
    sum.segments = divide_up(sum.segments, SEGMENT_RUN);
    return sum;
}

static gpufft_status sum_segments(void *context, const gpufft_chunk *chunk)
{
    const gpufft_sum_params params = cut(context, chunk).sum, again = in_runs(params);
    const gpufft_sum_buffers buffers = {.x = chunk->input[0], .partial = chunk->scratch[0]},
                             runs = {.x = chunk->scratch[0], .partial = chunk->scratch[1]};
    TRY(LAUNCH(chunk, gpufft_sum, params, buffers));
    return params.segments > MOST_JOINED ? LAUNCH(chunk, gpufft_sum, again, runs) : GPUFFT_OK;
}

static gpufft_status join_segments(void *context, const gpufft_chunk *chunk)
{
    gpufft_integrator *integrator = context;
    gpufft_join_params params = cut(integrator, chunk);
    const bool has_runs = params.sum.segments > MOST_JOINED;
    if (has_runs)
        params.sum = in_runs(params.sum);
    const gpufft_join_buffers buffers = {.partial = chunk->scratch[has_runs],
                                         .output = {chunk->output[0]}};
    return gpufft_sums_join(&integrator->sums, chunk, params, buffers);
}

static gpufft_status integrate(gpufft_integrator *integrator, const void *items, size_t count,
                               void *sums, size_t capacity, gpufft_progress *done)
{
    TRY(gpufft_check_process(items, count, sums, capacity, done));
    if (sums_before(integrator, count) >= capacity)
        count = capacity ? capacity * integrator->decimation - integrator->open_frames : 0;
    const gpufft_job job = {.may_return_early = true,
                            .output = {sums},
                            .item_bytes = {integrator->shape.floats * sizeof(float)},
                            .items_before = sums_before,
                            .compute = sum_segments,
                            .finish = join_segments,
                            .context = integrator};
    TRY(gpufft_step_run(&integrator->base, job, &items, count));
    *done = (gpufft_progress){count, sums_before(integrator, count)};
    integrator->open_frames = (integrator->open_frames + count) % integrator->decimation;
    return GPUFFT_OK;
}

gpufft_status gpufft_integrator_process(gpufft_integrator *integrator, const void *items,
                                        size_t item_count, void *sums, size_t capacity,
                                        gpufft_progress *done)
{
    RETURN_STEP_LOCKED(integrator, integrate(integrator, items, item_count, sums, capacity, done));
}

gpufft_status gpufft_integrator_reset(gpufft_integrator *integrator)
{
    RETURN_STEP_LOCKED(integrator, (integrator->open_frames = 0, GPUFFT_OK));
}

struct gpufft_smoother {
    gpufft_step base;
    layout shape;
    size_t piece_frames;
    gpufft_smooth_params params;
    double *responses;
    double *states[2]; /* Pieces read one and write the other, in turn. */
    size_t current;
};

static gpufft_status set_alpha(gpufft_smoother *smoother, double alpha)
{
    REQUIRE(alpha >= 0.0 && alpha <= 1.0, "alpha must be from 0 to 1, not %g", alpha);
    gpufft_smooth_params *p = &smoother->params;
    p->alpha = alpha;
    p->forgets = alpha == 1;
    /* A decay of 0 would turn an infinite state into NaN, wherever a run happens to end. */
    for (size_t level = 0; level <= GPUFFT_SMOOTH_LEVELS; level++)
        p->decay[level] = fmax(pow(1 - alpha, pow(GPUFFT_SMOOTH_RUN, (double)level)), DBL_MIN);
    return GPUFFT_OK;
}

static gpufft_status forget(gpufft_smoother *smoother)
{
    return gpufft_pipeline_copy(smoother->base.pipeline, smoother->states[smoother->current], NULL,
                                smoother->params.floats * sizeof(double));
}

static gpufft_status init_smoother(gpufft_smoother *smoother, gpufft_device *device,
                                   const gpufft_smoother_config *config)
{
    layout *shape = &smoother->shape;
    TRY(lay_out(shape, device, config->floats));
    REQUIRE(!config->rms || shape->floats <= 2,
            "an RMS is of one real or complex value, not of %zu floats", shape->floats);
    const size_t floats = smoother->params.floats = config->rms ? 1 : shape->floats;
    smoother->params.squares = config->rms ? shape->floats : 0;
    TRY(set_alpha(smoother, config->alpha));
    TRY(open_step(
        &smoother->base, device, shape,
        (gpufft_slot_sizes){.output_bytes = {shape->chunk_frames * floats * sizeof(float)}}));
    smoother->piece_frames = shape->chunk_frames * PIECE_CHUNKS;
    /* Levels cost more passes, which only many threads repay. */
    if (device->capabilities.many_threads && smoother->piece_frames > TOP_RESPONSES)
        TRY(gpufft_device_alloc(device, &smoother->responses,
                                smoother->piece_frames / (GPUFFT_SMOOTH_RUN - 1) * floats *
                                    sizeof(double)));
    for (size_t i = 0; i < 2; i++)
        TRY(gpufft_device_alloc(device, &smoother->states[i], floats * sizeof(double)));
    return forget(smoother);
}

gpufft_status gpufft_smoother_create(gpufft_smoother **smoother, gpufft_device *device,
                                     const gpufft_smoother_config *config)
{
    CREATE(smoother, init_smoother, gpufft_smoother_destroy, device, config);
}

void gpufft_smoother_destroy(gpufft_smoother *smoother)
{
    if (smoother)
        gpufft_step_close(&smoother->base,
                          (void *[]){smoother->responses, smoother->states[0], smoother->states[1]},
                          3);
    free(smoother);
}

static gpufft_status smooth_chunk(void *context, const gpufft_chunk *chunk)
{
    gpufft_smoother *smoother = context;
    gpufft_smooth_params p = smoother->params;
    for (size_t first = 0; first < chunk->frames; first += p.frames) {
        const gpufft_smooth_buffers buffers = {
            (const float *)chunk->input[0] + first * smoother->shape.floats,
            (float *)chunk->output[0] + first * p.floats, smoother->responses,
            smoother->states[smoother->current], smoother->states[1 - smoother->current]};
        smoother->current = 1 - smoother->current;
        p.frames = min_size(smoother->piece_frames, chunk->frames - first);
        for (p.levels = 0; smoother->responses && p.levels < GPUFFT_SMOOTH_LEVELS &&
                           p.frames >> GPUFFT_SMOOTH_BITS * p.levels > TOP_RESPONSES;)
            p.levels++;
        for (p.level = 1; p.level <= p.levels && !p.forgets; p.level++)
            TRY(LAUNCH(chunk, gpufft_smooth, p, buffers));
        p.level = 0;
        TRY(LAUNCH(chunk, gpufft_smooth, p, buffers));
    }
    return GPUFFT_OK;
}

static gpufft_status smooth(gpufft_smoother *smoother, const void *items, void *output,
                            size_t count)
{
    const gpufft_job job = {.unlimited = true,
                            .may_return_early = true,
                            .output = {output},
                            .item_bytes = {smoother->params.floats * sizeof(float)},
                            .finish = smooth_chunk,
                            .context = smoother};
    return gpufft_step_run(&smoother->base, job, &items, count);
}

gpufft_status gpufft_smoother_process(gpufft_smoother *smoother, const void *items, void *output,
                                      size_t item_count)
{
    RETURN_STEP_LOCKED(smoother, smooth(smoother, items, output, item_count));
}

gpufft_status gpufft_smoother_set_alpha(gpufft_smoother *smoother, double alpha)
{
    RETURN_STEP_LOCKED(smoother, set_alpha(smoother, alpha));
}

gpufft_status gpufft_smoother_reset(gpufft_smoother *smoother)
{
    RETURN_STEP_LOCKED(smoother, forget(smoother));
}
