/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/step.h"

/* A flowgraph holds many steps, most of which never cross the bus, so each keeps few buffers. */
enum { SLOTS = 3 };

size_t gpufft_step_chunk_frames(const gpufft_device *device, size_t bytes)
{
    return gpufft_chunk_frames(device, bytes, 0, bytes, bytes, 1);
}

gpufft_status gpufft_step_open(gpufft_step *step, gpufft_device *device,
                               gpufft_pipeline_config config)
{
    step->lock = GPUFFT_LOCK_INITIALIZER;
    TRY(gpufft_pipeline_check_threads(config.threads));
    step->device = gpufft_device_hold(device);
    config.most_slots = config.most_slots ? config.most_slots : SLOTS;
    return gpufft_pipeline_create(&step->pipeline, device, &config);
}

void gpufft_step_close(gpufft_step *step, void *const *buffers, size_t buffer_count)
{
    gpufft_pipeline_destroy(step->pipeline);
    for (size_t i = 0; i < buffer_count; i++)
        gpufft_device_free(step->device, buffers[i]);
    gpufft_device_close(step->device);
}

gpufft_status gpufft_step_run(gpufft_step *step, gpufft_job job, const void *const *inputs,
                              size_t frames)
{
    if (frames == 0)
        return gpufft_pipeline_fault(step->pipeline);
    const gpufft_pipeline_config *config = &step->pipeline->config;
    for (size_t i = 0; inputs && i < GPUFFT_MAX_INPUTS && config->hop_bytes[i]; i++) {
        REQUIRE(inputs[i], "each input must not be NULL");
        REQUIRE(frames <= SIZE_MAX / 16 / config->hop_bytes[i], "the items must fit in memory");
        job.input[i] = inputs[i];
    }
    for (size_t i = 0; i < GPUFFT_MAX_OUTPUTS && job.item_bytes[i]; i++) {
        REQUIRE(job.output[i] || job.ports, "each output must not be NULL");
        REQUIRE(frames <= SIZE_MAX / 2 / job.item_bytes[i], "the items must fit in memory");
    }
    job.frames = frames;
    job.input_bytes = job.drop_bytes = inputs ? frames * config->hop_bytes[0] : 0;
    return gpufft_pipeline_run(step->pipeline, &job);
}
