/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/synthesizer.h>

#include "dsp/step.h"
#include "internal/translation.h"

#include <stdlib.h>

struct gpufft_synthesizer {
    gpufft_step base;
    bool real;
};

uint64_t gpufft_synthesizer_turns(double part, double whole)
{
    return isfinite(part) && isfinite(whole) && whole != 0 ? gpufft_to_turns(part, whole) : 0;
}

static size_t value_bytes(const gpufft_synthesizer *synthesizer)
{
    return synthesizer->real ? sizeof(float) : sizeof(gpufft_complex);
}

static gpufft_status init(gpufft_synthesizer *synthesizer, gpufft_device *device,
                          const gpufft_synthesizer_config *config)
{
    synthesizer->real = config->real;
    const size_t bytes = value_bytes(synthesizer), frames = gpufft_step_chunk_frames(device, bytes);
    return gpufft_step_open(&synthesizer->base, device,
                            (gpufft_pipeline_config){.hop_bytes = {bytes},
                                                     .chunk_frames = frames,
                                                     .input_alignment = bytes,
                                                     .output_alignment = bytes,
                                                     .sizes.output_bytes = {frames * bytes}});
}

gpufft_status gpufft_synthesizer_create(gpufft_synthesizer **synthesizer, gpufft_device *device,
                                        const gpufft_synthesizer_config *config)
{
    CREATE(synthesizer, init, gpufft_synthesizer_destroy, device, config);
}

void gpufft_synthesizer_destroy(gpufft_synthesizer *synthesizer)
{
    if (synthesizer)
        gpufft_step_close(&synthesizer->base, NULL, 0);
    free(synthesizer);
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    gpufft_wave_params wave = *(const gpufft_wave_params *)context;
    wave.phase += chunk->first * wave.step;
    wave.count = chunk->frames;
    if (!chunk->input[0]) {
        const gpufft_wave_buffers buffers = {chunk->output[0]};
        return LAUNCH(chunk, gpufft_wave, wave, buffers);
    }
    const gpufft_mix_params mix = {
        .phase = wave.phase, .step = wave.step, .count = wave.count, .format = GPUFFT_FORMAT_CF32};
    const gpufft_mix_buffers buffers = {.samples = chunk->input[0], .output = chunk->output[0]};
    return LAUNCH(chunk, gpufft_mix, mix, buffers);
}

static gpufft_status run(gpufft_synthesizer *synthesizer, gpufft_wave_params wave,
                         const void *const *inputs, void *output, size_t count)
{
    const gpufft_job job = {.unlimited = count <= INT32_MAX,
                            .may_return_early = true,
                            .output = {output},
                            .item_bytes = {value_bytes(synthesizer)},
                            .compute = compute,
                            .context = &wave};
    REQUIRE(!inputs || !synthesizer->real, "a real synthesizer cannot mix");
    wave.real = synthesizer->real;
    return gpufft_step_run(&synthesizer->base, job, inputs, count);
}

gpufft_status gpufft_synthesizer_generate(gpufft_synthesizer *synthesizer,
                                          const gpufft_oscillation *wave, void *output,
                                          size_t count)
{
    REQUIRE(wave && (unsigned)wave->waveform <= GPUFFT_WAVEFORM_SAWTOOTH,
            "the wave must have a gpufft_waveform");
    const gpufft_wave_params given = {.phase = wave->phase,
                                      .step = wave->step,
                                      .waveform = wave->waveform,
                                      .amplitude = wave->amplitude,
                                      .offset = {wave->offset[0], wave->offset[1]}};
    RETURN_STEP_LOCKED(synthesizer, run(synthesizer, given, NULL, output, count));
}

gpufft_status gpufft_synthesizer_mix(gpufft_synthesizer *synthesizer, uint64_t phase, uint64_t step,
                                     const void *samples, void *output, size_t count)
{
    const gpufft_wave_params given = {.phase = phase, .step = step};
    RETURN_STEP_LOCKED(synthesizer, run(synthesizer, given, &samples, output, count));
}
