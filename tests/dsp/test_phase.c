/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A down-converter's phase after 10^12 samples, which is too many to stream in a test. */

#include "check.h"
#include "dsp/receivers.h"
#include "internal/translation.h"

enum { DECIMATION = 8 };

/* Their ratio is a third and a little, which a double holds too coarsely for this many samples. */
#define RATE_HZ 3e9
#define FREQUENCY_HZ (1e9 + 0x1p-20)
#define SAMPLES 1000000000000ULL

static gpufft_status compute(void *receivers, const gpufft_chunk *chunk)
{
    return gpufft_receivers_compute(receivers, chunk, SAMPLES, 0);
}

/* An impulse on an output's own sample, through one tap, gives that sample's phase alone. */
static void the_phase_has_not_drifted(gpufft_device *device)
{
    const gpufft_downconverter_config config = {.channels = 1,
                                                .decimation = DECIMATION,
                                                .taps = (float[]){1},
                                                .tap_count = 1,
                                                .full_band = true};
    gpufft_receivers receivers;
    OK(gpufft_receivers_open(&receivers, device, &config));
    gpufft_oscillator oscillator = {.step = gpufft_to_turns(FREQUENCY_HZ, RATE_HZ)};
    OK(gpufft_receivers_tune(&receivers, &oscillator, NULL, &(bool){false}));

    const size_t count = receivers.bins * DECIMATION;
    float *input = floats(2 * count), output[2] = {0};
    input[2 * receivers.history * DECIMATION] = 1.0F;
    OK(gpufft_pipeline_run(receivers.pipeline, &(gpufft_job){.frames = 1,
                                                             .input = {input},
                                                             .input_bytes = 8 * count,
                                                             .drop_bytes = 8 * count,
                                                             .output = {output},
                                                             .item_bytes = {8},
                                                             .compute = compute,
                                                             .context = &receivers}));
    const double turns = (double)(SAMPLES % 3) / 3 + 0x1p-20 * (double)SAMPLES / RATE_HZ;
    const float expected[] = {(float)cos(2 * M_PI * turns), (float)-sin(2 * M_PI * turns)};
    CHECK(error_of(output, expected, 2) < 2e-6);
    free(input);
    gpufft_receivers_close(&receivers);
}

int main(void)
{
    on_each_device(the_phase_has_not_drifted);
    return 0;
}
