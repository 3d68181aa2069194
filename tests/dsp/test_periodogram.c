/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What test_signal.py cannot reach with no GPU: device memory, and the C API's own refusals. */

#include "check.h"
#include "runtime/device.h"

enum { SERIES = 3, SAMPLES = 2001, SIZE = 35, HOP = 12, FRAMES = (SAMPLES - SIZE) / HOP + 1 };
enum { INPUT_FLOATS = SERIES * SAMPLES + 1, OUTPUT_FLOATS = SERIES * FRAMES * (SIZE / 2 + 1) * 2 };

static void arrays_on_the_device_do_not_cross_the_bus(gpufft_device *device)
{
    const gpufft_backend *backend = device->backend;
    gpufft_queue queue = {device->ordinal, NULL};
    OK(backend->queue_create(&queue));
    float *input = noise(INPUT_FLOATS, 1), *x = NULL, *output = NULL;
    float *expected = floats(OUTPUT_FLOATS), *result = floats(OUTPUT_FLOATS);
    OK(gpufft_device_alloc(device, &x, sizeof(float[INPUT_FLOATS])));
    OK(gpufft_device_alloc(device, &output, sizeof(float[OUTPUT_FLOATS])));
    OK(backend->copy(queue, x, input, sizeof(float[INPUT_FLOATS])));
    OK(backend->wait(queue));

    for (int variant = 0; variant < 5; variant++) {
        const gpufft_periodogram_config config = {.frame_size = SIZE,
                                                  .hop = HOP,
                                                  .detrend = GPUFFT_DETREND_CONSTANT,
                                                  .result = variant / 2,
                                                  .real = true,
                                                  .one_sided = true,
                                                  .mean = variant % 2};
        const bool cross = config.result == GPUFFT_PERIODOGRAM_CROSS;
        const size_t count = OUTPUT_FLOATS / (config.mean ? FRAMES : 1) / (config.result ? 1 : 2);
        gpufft_periodogram *plan = NULL;
        OK(gpufft_periodogram_create(&plan, device, &config));
        OK(gpufft_periodogram_run(plan, input + 1, cross ? input : NULL, SERIES, SAMPLES,
                                  expected));
        const gpufft_device_counters before = gpufft_device_read_counters(device);
        OK(gpufft_periodogram_run(plan, x + 1, cross ? x : NULL, SERIES, SAMPLES, output));
        const gpufft_device_counters after = gpufft_device_read_counters(device);
        CHECK(after.bytes_uploaded == before.bytes_uploaded &&
              after.bytes_downloaded == before.bytes_downloaded);
        OK(backend->copy(queue, result, output, count * sizeof(float)));
        OK(backend->wait(queue));
        CHECK(error_of(result, expected, count) < 2e-6);
        gpufft_periodogram_destroy(plan);
    }
    gpufft_device_free(device, x);
    gpufft_device_free(device, output);
    backend->queue_destroy(queue);
    free(input);
    free(expected);
    free(result);
}

static bool names(gpufft_status status, const char *words)
{
    return status == GPUFFT_ERROR_ARGUMENT && strstr(gpufft_last_error(), words);
}

static void bad_arguments_are_refused_by_name(gpufft_device *device)
{
    const struct {
        gpufft_periodogram_config config;
        const char *words;
    } cases[] = {{{.frame_size = 0}, "frame_size"},
                 {{.frame_size = 4, .fft_size = 3}, "fft_size"},
                 {{.frame_size = GPUFFT_MAX_FFT_SIZE + 1}, "fft_size"},
                 {{.frame_size = 4, .detrend = 9}, "detrend"},
                 {{.frame_size = 4, .result = 9}, "result"},
                 {{.frame_size = 4, .precision = 9}, "precision"},
                 {{.frame_size = 4, .one_sided = true}, "one_sided"},
                 {{.frame_size = 4, .mean = true, .median = true}, "median"},
                 {{.frame_size = 4, .result = GPUFFT_PERIODOGRAM_SPECTRUM, .mean = true}, "mean"}};
    gpufft_periodogram *plan = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(names(gpufft_periodogram_create(&plan, device, &cases[i].config), cases[i].words));

    const float x[] = {1, 0, 2, 0};
    float power[2] = {0};
    OK(gpufft_periodogram_create(&plan, device, &(gpufft_periodogram_config){.frame_size = 2}));
    CHECK(names(gpufft_periodogram_run(plan, x, NULL, 1, 1, power), "samples"));
    CHECK(names(gpufft_periodogram_run(plan, x, x, 1, 2, power), "y must"));
    CHECK(names(gpufft_periodogram_run(plan, NULL, NULL, 1, 2, power), "NULL"));
    CHECK(names(gpufft_periodogram_run(plan, x, NULL, SIZE_MAX / 2, 2, power), "fit in memory"));
    OK(gpufft_periodogram_run(plan, x, NULL, 1, 2, power));
    CHECK(power[0] == 9.0F && power[1] == 1.0F);
    gpufft_periodogram_destroy(plan);
}

int main(void)
{
    on_each_device(arrays_on_the_device_do_not_cross_the_bus);
    on_each_device(bad_arguments_are_refused_by_name);
    return 0;
}
