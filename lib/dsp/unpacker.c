/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/unpacker.h>

#include "dsp/encoding.h"
#include "dsp/step.h"

#include <stdlib.h>

struct gpufft_unpacker {
    gpufft_step base;
    gpufft_encoding encoding;
    size_t output_bytes; /* Of a sample. */
};

static gpufft_status init(gpufft_unpacker *unpacker, gpufft_device *device,
                          const gpufft_unpacker_config *config)
{
    TRY(gpufft_encoding_check(&config->encoding));
    unpacker->encoding = config->encoding;
    unpacker->output_bytes = (config->encoding.is_complex ? 2 : 1) * sizeof(float);
    const size_t bytes = gpufft_encoding_bytes(&config->encoding);
    const size_t frames = gpufft_step_chunk_frames(device, max_size(bytes, unpacker->output_bytes));
    return gpufft_step_open(
        &unpacker->base, device,
        (gpufft_pipeline_config){.hop_bytes = {bytes},
                                 .chunk_frames = frames,
                                 .input_alignment = 1,
                                 .output_alignment = sizeof(float),
                                 .sizes.output_bytes = {frames * unpacker->output_bytes}});
}

gpufft_status gpufft_unpacker_create(gpufft_unpacker **unpacker, gpufft_device *device,
                                     const gpufft_unpacker_config *config)
{
    CREATE(unpacker, init, gpufft_unpacker_destroy, device, config);
}

void gpufft_unpacker_destroy(gpufft_unpacker *unpacker)
{
    if (unpacker)
        gpufft_step_close(&unpacker->base, NULL, 0);
    free(unpacker);
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    return gpufft_encoding_unpack(context, chunk, chunk->output[0], chunk->frames);
}

static gpufft_status process(gpufft_unpacker *unpacker, const void *stored, float *samples,
                             size_t count)
{
    const gpufft_job job = {.may_return_early = true,
                            .output = {samples},
                            .item_bytes = {unpacker->output_bytes},
                            .compute = compute,
                            .context = &unpacker->encoding};
    return gpufft_step_run(&unpacker->base, job, &stored, count);
}

gpufft_status gpufft_unpacker_process(gpufft_unpacker *unpacker, const void *stored, float *samples,
                                      size_t count)
{
    RETURN_STEP_LOCKED(unpacker, process(unpacker, stored, samples, count));
}
