/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What only the C API of the down-converter has, against its formula in double precision. */

#include "check.h"

#include <complex.h>

enum { CHANNELS = 2, DECIMATION = 5, STEPS = 800, OLD_TAPS = 40, NEW_TAPS = 23 };

static const double frequencies_hz[CHANNELS] = {0.1, -0.3125};

static void expect(float *output, const float *samples, double hz, const float *taps, size_t count,
                   size_t step)
{
    double complex sum = 0;
    for (size_t k = 0; k < count && k <= step * DECIMATION; k++) {
        const size_t n = step * DECIMATION - k;
        sum +=
            (taps[2 * k] + I * taps[2 * k + 1]) * samples[n] * cexp(-2 * I * M_PI * hz * (double)n);
    }
    output[2 * step] = (float)creal(sum);
    output[2 * step + 1] = (float)cimag(sum);
}

static void new_complex_taps_leave_no_gap_on_any_port(gpufft_device *device)
{
    float *samples = noise((size_t)STEPS * DECIMATION, 1), *taps = noise((size_t)2 * OLD_TAPS, 2);
    const gpufft_downconverter_config config = {.sample_rate_hz = 1,
                                                .frequencies_hz = frequencies_hz,
                                                .channels = CHANNELS,
                                                .decimation = DECIMATION,
                                                .taps = taps,
                                                .tap_count = OLD_TAPS,
                                                .complex_taps = true,
                                                .format = GPUFFT_FORMAT_F32,
                                                .full_band = true,
                                                .split = true};
    gpufft_downconverter *downconverter = NULL;
    OK(gpufft_downconverter_create(&downconverter, device, &config));
    float outputs[CHANNELS][2 * STEPS], expected[2 * STEPS];
    for (size_t step = 0; step < STEPS; step += STEPS / 2) {
        gpufft_progress done = {0};
        OK(gpufft_downconverter_process(
            downconverter, samples + step * DECIMATION, (size_t)STEPS / 2 * DECIMATION,
            (void *[]){outputs[0] + 2 * step, outputs[1] + 2 * step}, STEPS / 2, &done));
        CHECK(done.produced == STEPS / 2);
        OK(gpufft_downconverter_set_taps(downconverter, taps, NEW_TAPS));
    }
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        for (size_t step = 0; step < STEPS; step++)
            expect(expected, samples, frequencies_hz[channel], taps,
                   step < STEPS / 2 ? OLD_TAPS : NEW_TAPS, step);
        CHECK(error_of(outputs[channel], expected, (size_t)2 * STEPS) < 2e-6);
    }
    gpufft_downconverter_destroy(downconverter);
    free(samples);
    free(taps);
}

int main(void)
{
    on_each_device(new_complex_taps_leave_no_gap_on_any_port);
    return 0;
}
