/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/custom_step.h>

#include "dsp/step.h"

#include <stdlib.h>

/* The function may be Python's, which costs tens of microseconds a call. */
#define CHUNK_BYTES ((size_t)16 << 20)

struct gpufft_custom_step {
    gpufft_step base;
    gpufft_custom_step_config config;
};

/** Raises *largest and *alignment to suit each of a list's items. */
static gpufft_status fit_items(const size_t *item_bytes, size_t most, size_t *largest,
                               size_t *alignment)
{
    for (size_t i = 0; i < most && item_bytes[i]; i++) {
        REQUIRE(item_bytes[i] <= GPUFFT_MAX_ITEM_BYTES,
                "an item must have at most %zu bytes, not %zu", GPUFFT_MAX_ITEM_BYTES,
                item_bytes[i]);
        *largest = max_size(*largest, item_bytes[i]);
        const size_t bits = item_bytes[i] | GPUFFT_ALIGNMENT;
        *alignment = max_size(*alignment, bits & -bits);
    }
    return GPUFFT_OK;
}

static gpufft_status init(gpufft_custom_step *step, gpufft_device *device,
                          const gpufft_custom_step_config *config)
{
    REQUIRE(config->function, "function must not be NULL");
    REQUIRE(config->input_bytes[0], "there must be at least one input");
    step->config = *config;
    /* With one slot, staging starts no thread that would call the function. */
    gpufft_pipeline_config pipeline = {.most_slots = 1};
    size_t largest = 1;
    TRY(fit_items(config->input_bytes, GPUFFT_MAX_INPUTS, &largest, &pipeline.input_alignment));
    TRY(fit_items(config->output_bytes, GPUFFT_MAX_OUTPUTS, &largest, &pipeline.output_alignment));
    pipeline.chunk_frames = max_size(1, CHUNK_BYTES / largest);
    for (size_t i = 0; i < GPUFFT_MAX_INPUTS && config->input_bytes[i]; i++)
        pipeline.hop_bytes[i] = config->input_bytes[i];
    for (size_t i = 0; i < GPUFFT_MAX_OUTPUTS && config->output_bytes[i]; i++)
        pipeline.sizes.output_bytes[i] = pipeline.chunk_frames * config->output_bytes[i];
    return gpufft_step_open(&step->base, device, pipeline);
}

gpufft_status gpufft_custom_step_create(gpufft_custom_step **step, gpufft_device *device,
                                        const gpufft_custom_step_config *config)
{
    CREATE(step, init, gpufft_custom_step_destroy, device, config);
}

void gpufft_custom_step_destroy(gpufft_custom_step *step)
{
    if (step)
        gpufft_step_close(&step->base, NULL, 0);
    free(step);
}

static gpufft_status call_function(void *context, const gpufft_chunk *chunk)
{
    const gpufft_custom_step_config *config = context;
    const gpufft_queue default_queue = {chunk->queue.ordinal, NULL};
    TRY(chunk->backend->wait(chunk->queue));
    const bool succeeded =
        config->function(config->context, chunk->input, chunk->output, chunk->items);
    TRY(chunk->backend->wait(default_queue));
    return succeeded ? GPUFFT_OK : FAIL(GPUFFT_ERROR_DEVICE, "the step's function failed");
}

static gpufft_status process(gpufft_custom_step *step, const void *const *inputs,
                             void *const *outputs, size_t items)
{
    REQUIRE(inputs && (outputs || !step->config.output_bytes[0]),
            "inputs and outputs must not be NULL");
    gpufft_job job = {.compute = call_function, .context = &step->config};
    for (size_t i = 0; i < GPUFFT_MAX_OUTPUTS && step->config.output_bytes[i]; i++) {
        job.output[i] = outputs[i];
        job.item_bytes[i] = step->config.output_bytes[i];
    }
    return gpufft_step_run(&step->base, job, inputs, items);
}

gpufft_status gpufft_custom_step_process(gpufft_custom_step *step, const void *const *inputs,
                                         void *const *outputs, size_t items)
{
    RETURN_STEP_LOCKED(step, process(step, inputs, outputs, items));
}
