/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/extremum.h>

#include "dsp/step.h"

#include <stdlib.h>

enum {
    LANE_VALUES = 64,  /* The most that one thread reads in a round. */
    LANE_MULTIPLE = 16 /* So that the CPU's loops have no remainder. */
};

struct gpufft_extremum {
    gpufft_step base;
    gpufft_extremum_config config;
};

static size_t lanes_for(size_t length)
{
    return length <= LANE_VALUES
               ? 1
               : divide_up(length, (size_t)LANE_VALUES * LANE_MULTIPLE) * LANE_MULTIPLE;
}

/** Of an item, over all of its inputs. */
static size_t first_winners(const gpufft_extremum *extremum)
{
    return extremum->config.inputs * lanes_for(extremum->config.vector_length);
}

static size_t output_bytes(const gpufft_extremum *extremum)
{
    return extremum->config.locates ? sizeof(uint16_t) : sizeof(float);
}

static gpufft_status init(gpufft_extremum *extremum, gpufft_device *device,
                          const gpufft_extremum_config *config)
{
    REQUIRE(config->vector_length <= GPUFFT_MAX_FFT_SIZE, "vlen must be at most %zu, not %zu",
            GPUFFT_MAX_FFT_SIZE, config->vector_length);
    REQUIRE(config->inputs <= GPUFFT_MAX_INPUTS, "inputs must number at most %d, not %zu",
            GPUFFT_MAX_INPUTS, config->inputs);
    extremum->config = *config;
    extremum->config.inputs = max_size(config->inputs, 1);
    extremum->config.vector_length = max_size(config->vector_length, 1);
    const size_t bytes = extremum->config.vector_length * sizeof(float);
    const size_t winners = first_winners(extremum);
    const size_t frames =
        gpufft_step_chunk_frames(device, max_size(bytes, winners * sizeof(float)));
    gpufft_pipeline_config pipeline = {.chunk_frames = frames,
                                       .input_alignment = sizeof(float),
                                       .output_alignment = output_bytes(extremum)};
    for (size_t i = 0; i < extremum->config.inputs; i++)
        pipeline.hop_bytes[i] = bytes;
    for (size_t i = 0; i <= config->locates; i++)
        pipeline.sizes.output_bytes[i] = frames * output_bytes(extremum);
    /* Two pairs, of values and keys, which the rounds write in turn. */
    for (size_t i = 0; i < 4 && winners > 1; i++)
        pipeline.sizes.scratch_bytes[i] =
            frames * (i < 2 ? winners : lanes_for(winners)) * sizeof(float);
    return gpufft_step_open(&extremum->base, device, pipeline);
}

gpufft_status gpufft_extremum_create(gpufft_extremum **extremum, gpufft_device *device,
                                     const gpufft_extremum_config *config)
{
    CREATE(extremum, init, gpufft_extremum_destroy, device, config);
}

void gpufft_extremum_destroy(gpufft_extremum *extremum)
{
    if (extremum)
        gpufft_step_close(&extremum->base, NULL, 0);
    free(extremum);
}

/** The round that leaves one winner in a row writes the outputs. Others write a pair of scratches.
 */
static gpufft_status run_round(const gpufft_extremum *extremum, const gpufft_chunk *chunk,
                               gpufft_contest_params round, gpufft_contest_buffers buffers,
                               size_t pair)
{
    if (round.stride > 1) {
        const size_t skipped = (size_t)round.input * round.lanes;
        buffers.winners = (float *)chunk->scratch[pair] + skipped;
        buffers.winning_keys = (uint32_t *)chunk->scratch[pair + 1] + skipped;
    } else if (extremum->config.locates) {
        buffers.places = chunk->output[0];
        buffers.inputs = chunk->output[1];
    } else {
        buffers.winners = chunk->output[0];
    }
    return LAUNCH(chunk, gpufft_contest, round, buffers);
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_extremum *extremum = context;
    gpufft_contest_params round = {.rows = chunk->frames,
                                   .length = extremum->config.vector_length,
                                   .lanes = lanes_for(extremum->config.vector_length),
                                   .stride = first_winners(extremum),
                                   .lowest = extremum->config.lowest};
    for (; round.input < extremum->config.inputs; round.input++)
        TRY(run_round(extremum, chunk, round,
                      (gpufft_contest_buffers){.values = chunk->input[round.input]}, 0));
    round.input = 0;
    for (size_t pair = 0; round.stride > 1; pair ^= 2) {
        round.length = round.stride;
        round.stride = round.lanes = lanes_for(round.length);
        const gpufft_contest_buffers winners = {.values = chunk->scratch[pair],
                                                .keys = chunk->scratch[pair + 1]};
        TRY(run_round(extremum, chunk, round, winners, pair ^ 2));
    }
    return GPUFFT_OK;
}

static gpufft_status process(gpufft_extremum *extremum, const void *const *inputs, void *output,
                             void *second, size_t items)
{
    REQUIRE(inputs, "inputs must not be NULL");
    REQUIRE(!second || extremum->config.locates, "a second output needs locates");
    const gpufft_job job = {
        .unlimited = first_winners(extremum) == 1 && items <= INT32_MAX / LANE_VALUES,
        .may_return_early = true,
        .output = {output, second},
        .item_bytes = {output_bytes(extremum), second ? output_bytes(extremum) : 0},
        .compute = compute,
        .context = extremum};
    return gpufft_step_run(&extremum->base, job, inputs, items);
}

gpufft_status gpufft_extremum_process(gpufft_extremum *extremum, const void *const *inputs,
                                      void *output, void *second, size_t items)
{
    RETURN_STEP_LOCKED(extremum, process(extremum, inputs, output, second, items));
}
