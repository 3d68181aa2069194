/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What other threads do while samples stream. Each setting gives an output of its own, so a call
 * that ran with half of a change, or missed one that had returned, fails without a sanitizer.
 */

#include "check.h"
#include "lazy.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { SIZE = 64, FRAMES = 600, SAMPLES = SIZE * FRAMES, CHANGES = 60, PATIENCE_S = 300 };

typedef struct {
    gpufft_stream_fft *fft;
    gpufft_filter *filter;
    gpufft_monitor *monitor;
    gpufft_device *device;
    const float *ones;
    atomic_int begun, finished; /* Change n sets every gain to n. */
    atomic_int calls;
} objects;

static void change_to(objects *o, int gain)
{
    float taps[400] = {(float)gain}, window[SIZE];
    for (size_t n = 0; n < SIZE; n++)
        window[n] = (float)gain;
    OK(gpufft_stream_fft_set_window(o->fft, &(gpufft_window){.taps = window, .tap_count = SIZE}));
    OK(gpufft_stream_fft_set_threads(o->fft, 1 + gain % 4));
    OK(gpufft_filter_set_taps(o->filter, taps, gain % 3 ? 10 : 400));
    OK(gpufft_filter_set_threads(o->filter, 1 + gain % 3));
    OK(gpufft_monitor_set_average(o->monitor, 1 + gain * 7 % 40));
    OK(gpufft_monitor_retune(o->monitor, &(gpufft_retune){.sample_rate_hz = &(double){gain}}));

    gpufft_transform *transform = NULL;
    OK(gpufft_transform_create(&transform, o->device,
                               &(gpufft_transform_config){.shape = {1 + gain % 4}}));
    gpufft_transform_destroy(transform);
}

/* Each change waits for the stream to begin another round, so that none goes unseen. */
static void *change_settings(void *argument)
{
    objects *o = argument;
    for (int gain = 2; gain <= CHANGES; gain++) {
        for (const int seen = o->calls; o->calls == seen;)
            sched_yield();
        o->begun = gain;
        change_to(o, gain);
        o->finished = gain;
    }
    return NULL;
}

/** Every `stride`th value is one gain, which was set at some time during the call. */
static void check_gain(const objects *o, int oldest, const float *values, size_t count,
                       size_t stride, float scale)
{
    const float gain = roundf(values[0] / scale);
    CHECK(gain >= (float)oldest && gain <= (float)o->begun);
    for (size_t i = 0; i < count; i++)
        CHECK(fabsf(values[i * stride] / scale - gain) < 1e-3F);
}

static void stream(objects *o, float *output, gpufft_row *rows, uint64_t *next_sample)
{
    gpufft_progress done = {0};
    const int oldest = o->finished;
    o->calls++;
    OK(gpufft_stream_fft_process(o->fft, o->ones, SAMPLES, output, FRAMES, &done));
    CHECK(done.produced == FRAMES);
    check_gain(o, oldest, output, FRAMES, SIZE + 2, SIZE);

    OK(gpufft_filter_process(o->filter, o->ones, SAMPLES, output, SAMPLES, &done));
    CHECK(done.produced == SAMPLES);
    check_gain(o, oldest, output, SAMPLES, 1, 1);

    /* A density goes with the rate, and the rows account for every sample once. */
    OK(gpufft_monitor_process(o->monitor, o->ones, SAMPLES,
                              &(gpufft_monitor_output){{output}, rows, FRAMES + 1}, &done));
    CHECK(done.consumed == SAMPLES && done.produced > 0);
    CHECK(rows[done.produced - 1].sample_rate_hz >= oldest);
    for (size_t row = 0; row < done.produced; row++) {
        CHECK(fabs(output[row * (SIZE / 2 + 1)] * rows[row].sample_rate_hz / SIZE - 1) < 1e-4);
        CHECK(rows[row].sample_start == *next_sample);
        *next_sample += rows[row].frames * SIZE;
    }
}

static void a_call_sees_all_of_a_change_or_none(gpufft_device *device)
{
    float *ones = floats(SAMPLES), *output = floats(2 * SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++)
        ones[i] = 1.0F;
    static gpufft_row rows[FRAMES + 1];
    objects o = {.device = device, .ones = ones, .begun = 1, .finished = 1};
    OK(gpufft_stream_fft_create(
        &o.fft, device,
        &(gpufft_stream_fft_config){.fft_size = SIZE, .format = GPUFFT_FORMAT_F32}));
    OK(gpufft_filter_create(
        &o.filter, device,
        &(gpufft_filter_config){.kind = GPUFFT_FILTER_FFF, .taps = ones, .tap_count = 1}));
    OK(gpufft_monitor_create(&o.monitor, device,
                             &(gpufft_monitor_config){.fft_size = SIZE,
                                                      .sample_rate_hz = 1.0,
                                                      .format = GPUFFT_FORMAT_F32,
                                                      .unit = GPUFFT_UNIT_POWER_PER_HZ,
                                                      .threads = 3}));

    pthread_t setter;
    uint64_t next_sample = 0;
    CHECK(pthread_create(&setter, NULL, change_settings, &o) == 0);
    while (o.finished < CHANGES)
        stream(&o, output, rows, &next_sample);
    pthread_join(setter, NULL);
    stream(&o, output, rows, &next_sample);

    gpufft_stream_fft_destroy(o.fft);
    gpufft_filter_destroy(o.filter);
    gpufft_monitor_destroy(o.monitor);
    free(ones);
    free(output);
}

static gpufft_transform *pair_transform;
static float *pair;

/** Whether a transform of pinned memory was done when its call returned. */
static bool transforms_at_once(void)
{
    memcpy(pair, (float[]){1, 0, 2, 0}, 4 * sizeof(float));
    OK(gpufft_transform_run(pair_transform, pair, pair, 1));
    return pair[0] == 3.0F;
}

static void on_another_thread(void *(*action)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, action, argument) == 0);
    pthread_join(thread, NULL);
}

static void *transform_pair(void *unused)
{
    CHECK(transforms_at_once());
    return NULL;
}

static void transform_elsewhere(void)
{
    on_another_thread(transform_pair, NULL);
}

static void pinning_a_ring_stalls_no_other_stream(gpufft_device *device)
{
    static char memory[8192];
    gpufft_ring *ring = NULL;
    pair[0] = 0.0F;
    OK(gpufft_ring_open(&ring, device, memory, sizeof memory / 2));
    gpufft_lazy_during_pinning(transform_elsewhere);
    OK(gpufft_ring_pin(ring));
    CHECK(pair[0] == 3.0F);
    gpufft_lazy_reset(0);
    gpufft_ring_close(ring);
}

static void *destroy_flight(void *flight)
{
    gpufft_flight_destroy(flight);
    return NULL;
}

static void *board_and_end(void *flight)
{
    gpufft_flight_board(flight);
    return NULL;
}

static void another_thread_may_destroy_a_boarded_flight(gpufft_device *device)
{
    gpufft_flight *flight = NULL, *next = NULL;
    OK(gpufft_flight_create(&flight, device, false));
    on_another_thread(board_and_end, flight);
    gpufft_flight_board(flight);
    CHECK(!transforms_at_once());
    on_another_thread(destroy_flight, flight);
    CHECK(pair[0] == 3.0F);
    /* This one may be given the other's memory, but nobody has boarded it. */
    OK(gpufft_flight_create(&next, device, false));
    CHECK(transforms_at_once());
    gpufft_flight_board(NULL);
    gpufft_flight_destroy(next);
}

int main(void)
{
    alarm(PATIENCE_S); /* A deadlock fails. */
    on_each_device(a_call_sees_all_of_a_change_or_none);

    gpufft_device *lazy = NULL;
    OK(gpufft_device_open(&lazy, "lazy"));
    OK(gpufft_transform_create(&pair_transform, lazy, &(gpufft_transform_config){.shape = {2}}));
    OK(gpufft_pinned_alloc((void **)&pair, lazy, 4 * sizeof(float)));
    pinning_a_ring_stalls_no_other_stream(lazy);
    another_thread_may_destroy_a_boarded_flight(lazy);
    gpufft_pinned_free(pair, lazy);
    gpufft_transform_destroy(pair_transform);
    gpufft_device_close(lazy);
    CHECK(gpufft_lazy_live_objects() == 0);
    return 0;
}
