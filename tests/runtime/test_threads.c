/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Setters run on other threads while samples stream. ThreadSanitizer judges the locking. */

#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SIZE = 64, FRAMES = 600, SAMPLES = SIZE * FRAMES, CHANGES = 30 };

typedef struct {
    gpufft_stream_fft *fft;
    gpufft_filter *filter;
    gpufft_monitor *monitor;
    gpufft_device *device;
    const float *ones;
    atomic_bool finished;
} objects;

static void *change_settings(void *argument)
{
    objects *o = argument;
    float *taps = floats(400);
    taps[0] = 1.0F;
    for (size_t i = 0; i < CHANGES; i++) {
        OK(gpufft_stream_fft_set_window(o->fft,
                                        &(gpufft_window){.name = i % 2 ? "hann" : "boxcar"}));
        OK(gpufft_stream_fft_set_threads(o->fft, 1 + i % 4));
        OK(gpufft_filter_set_taps(o->filter, taps, i % 3 ? 10 : 400));
        OK(gpufft_filter_set_threads(o->filter, 1 + i % 3));
        OK(gpufft_monitor_set_average(o->monitor, 1 + i * 7 % 40));
        OK(gpufft_monitor_set_threshold(o->monitor, &(gpufft_levels){taps, 1}));
        OK(gpufft_monitor_retune(o->monitor,
                                 &(gpufft_retune){.center_freq_hz = &(double){(double)i}}));
        CHECK(gpufft_monitor_read_info(o->monitor).center_freq_hz == (double)i);

        gpufft_transform *transform = NULL;
        OK(gpufft_transform_create(&transform, o->device,
                                   &(gpufft_transform_config){.shape = {1 + i % 4}}));
        gpufft_transform_destroy(transform);
    }
    free(taps);
    o->finished = true;
    return NULL;
}

static void stream(objects *o, float *output, gpufft_row *rows)
{
    gpufft_progress done = {0};
    OK(gpufft_stream_fft_process(o->fft, o->ones, SAMPLES, output, FRAMES, &done));
    CHECK(fabsf(output[0] - SIZE) < 1e-3F || fabsf(2 * output[0] - SIZE) < 1e-3F);
    for (size_t frame = 1; frame < FRAMES; frame++)
        CHECK(fabsf(output[frame * (SIZE + 2)] - output[0]) < 1e-3F);

    OK(gpufft_filter_process(o->filter, o->ones, SAMPLES, output, SAMPLES, &done));
    CHECK(done.produced == SAMPLES && error_of(output, o->ones, SAMPLES) < 5e-6);

    OK(gpufft_monitor_process(o->monitor, o->ones, SAMPLES,
                              &(gpufft_monitor_output){{output}, rows, FRAMES}, &done));
    for (size_t row = 0; row < done.produced; row++)
        CHECK(fabsf(output[row * (SIZE / 2 + 1)]) < 1e-3F);
}

static void setters_are_safe_while_streaming(gpufft_device *device)
{
    float *ones = floats(SAMPLES), *output = floats(2 * SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++)
        ones[i] = 1.0F;
    static gpufft_row rows[FRAMES];
    objects o = {.device = device, .ones = ones};
    OK(gpufft_stream_fft_create(
        &o.fft, device,
        &(gpufft_stream_fft_config){.fft_size = SIZE, .format = GPUFFT_FORMAT_F32}));
    OK(gpufft_filter_create(
        &o.filter, device,
        &(gpufft_filter_config){.kind = GPUFFT_FILTER_FFF, .taps = ones, .tap_count = 1}));
    OK(gpufft_monitor_create(
        &o.monitor, device,
        &(gpufft_monitor_config){
            .fft_size = SIZE, .sample_rate_hz = 1.0, .format = GPUFFT_FORMAT_F32, .threads = 3}));

    pthread_t setter;
    CHECK(pthread_create(&setter, NULL, change_settings, &o) == 0);
    do
        stream(&o, output, rows);
    while (!o.finished);
    pthread_join(setter, NULL);

    gpufft_stream_fft_destroy(o.fft);
    gpufft_filter_destroy(o.filter);
    gpufft_monitor_destroy(o.monitor);
    free(ones);
    free(output);
}

int main(void)
{
    on_each_device(setters_are_safe_while_streaming);
    return 0;
}
