/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/interleaver.h>
#include <gpufft/selector.h>

#include "dsp/step.h"
#include "dsp/strides.h"

#include <stdlib.h>

/* A frame is one item of each stream. */
struct gpufft_interleaver {
    gpufft_step base;
    gpufft_interleaver_config config;
    size_t frame_bytes;
};

static gpufft_status init(gpufft_interleaver *self, gpufft_device *device,
                          const gpufft_interleaver_config *config)
{
    self->config = *config;
    REQUIRE(config->streams >= 1 && (config->deals || config->streams <= GPUFFT_MAX_INPUTS),
            "there must be at least one stream, and at most %d to join", GPUFFT_MAX_INPUTS);
    REQUIRE(config->item_bytes >= 1 &&
                config->item_bytes <= GPUFFT_MAX_ITEM_BYTES / config->streams,
            "one item of each stream must make from 1 to %zu bytes", GPUFFT_MAX_ITEM_BYTES);
    self->frame_bytes = config->item_bytes * config->streams;
    gpufft_pipeline_config pipeline = {.hop_bytes = {self->frame_bytes},
                                       .chunk_frames =
                                           gpufft_step_chunk_frames(device, self->frame_bytes),
                                       .input_alignment = 1,
                                       .output_alignment = 1};
    pipeline.sizes.output_bytes[config->deals ? 1 : 0] = pipeline.chunk_frames * self->frame_bytes;
    for (size_t stream = 0; !config->deals && stream < config->streams; stream++)
        pipeline.hop_bytes[stream] = config->item_bytes;
    return gpufft_step_open(&self->base, device, pipeline);
}

gpufft_status gpufft_interleaver_create(gpufft_interleaver **interleaver, gpufft_device *device,
                                        const gpufft_interleaver_config *config)
{
    CREATE(interleaver, init, gpufft_interleaver_destroy, device, config);
}

void gpufft_interleaver_destroy(gpufft_interleaver *interleaver)
{
    if (interleaver)
        gpufft_step_close(&interleaver->base, NULL, 0);
    free(interleaver);
}

static gpufft_status join(void *context, const gpufft_chunk *chunk)
{
    const gpufft_interleaver *self = context;
    const size_t bytes = self->config.item_bytes;
    for (size_t stream = 0; stream < self->config.streams; stream++)
        TRY(gpufft_copy_strides(
            chunk, (gpufft_strides){chunk->input[stream], (char *)chunk->output[0] + stream * bytes,
                                    chunk->frames, bytes, bytes, .to_step = self->frame_bytes}));
    return GPUFFT_OK;
}

static gpufft_status process(gpufft_interleaver *self, const void *const *inputs,
                             void *const *outputs, size_t count)
{
    REQUIRE(inputs && outputs, "inputs and outputs must not be NULL");
    gpufft_job job = {.unlimited = count <= INT32_MAX / self->frame_bytes,
                      .may_return_early = true,
                      .output = {outputs[0]},
                      .item_bytes = {self->frame_bytes},
                      .compute = self->config.deals ? NULL : join,
                      .context = self};
    if (self->config.deals)
        gpufft_job_deal(&job, outputs, self->config.streams);
    return gpufft_step_run(&self->base, job, inputs, count);
}

gpufft_status gpufft_interleaver_process(gpufft_interleaver *interleaver, const void *const *inputs,
                                         void *const *outputs, size_t count)
{
    RETURN_STEP_LOCKED(interleaver, process(interleaver, inputs, outputs, count));
}
