/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_SUPPORT_SCENARIOS_H
#define GPUFFT_TESTS_SUPPORT_SCENARIOS_H

/* Each object put through its calls, so that other tests can vary what happens underneath. */

#include "base/error.h"
#include "check.h"
#include "made_rows.h"

enum { SCENARIO_SAMPLES = 9000, SCENARIO_FLOATS = 8 * SCENARIO_SAMPLES, SCENARIO_SIZE = 250 };

typedef struct {
    gpufft_device *device;
    const float *input; /* SCENARIO_SAMPLES complex values. */
    float *output;      /* Room for SCENARIO_FLOATS. */
    size_t call_samples;
    size_t written; /* Floats that calls have reported as done. */
    void *object;
} scenario;

static inline size_t next_call(const scenario *s, size_t at)
{
    return SCENARIO_SAMPLES - at < s->call_samples ? SCENARIO_SAMPLES - at : s->call_samples;
}

static inline gpufft_status play_stream_fft(scenario *s)
{
    const gpufft_stream_fft_config config = {
        .fft_size = SCENARIO_SIZE + 1, .overlap = 0.5, .shift = true, .threads = 3};
    TRY(gpufft_stream_fft_create((gpufft_stream_fft **)&s->object, s->device, &config));
    TRY(gpufft_stream_fft_set_window(s->object, &(gpufft_window){.name = "hann"}));
    gpufft_progress done = {0};
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
        TRY(gpufft_stream_fft_process(s->object, s->input + 2 * at, next_call(s, at),
                                      s->output + s->written, 50, &done));
        s->written += done.produced * 2 * config.fft_size;
    }
    return gpufft_stream_fft_reset(s->object);
}

static inline gpufft_status play_transform(scenario *s)
{
    const gpufft_transform_config config = {
        .rank = 2, .shape = {5, 9}, .kind = GPUFFT_KIND_R2C, .threads = 3};
    TRY(gpufft_transform_create((gpufft_transform **)&s->object, s->device, &config));
    TRY(gpufft_transform_run(s->object, s->input, s->output, 399));
    s->written = 399 * 5 * 5 * 2;
    return GPUFFT_OK;
}

static inline gpufft_status play_filter(scenario *s)
{
    const gpufft_filter_config config = {
        .taps = s->input, .tap_count = 3, .decimation = 2, .threads = 3};
    TRY(gpufft_filter_create((gpufft_filter **)&s->object, s->device, &config));
    TRY(gpufft_filter_set_taps(s->object, s->input, 300));
    TRY(gpufft_filter_set_taps(s->object, s->input, 301));
    TRY(gpufft_filter_set_threads(s->object, 2));
    gpufft_progress done = {0};
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
        TRY(gpufft_filter_process(s->object, s->input + 2 * at, next_call(s, at),
                                  s->output + s->written, 4000, &done));
        s->written += done.produced * 2;
    }
    return gpufft_filter_reset(s->object);
}

static inline gpufft_status play_channelizer(scenario *s)
{
    const gpufft_channelizer_config config = {.channels = 12,
                                              .taps = s->input,
                                              .tap_count = 50,
                                              .oversample_rate = 1.5,
                                              .channel_map = (size_t[]){11, 0, 4},
                                              .channel_map_count = 3,
                                              .threads = 3};
    TRY(gpufft_channelizer_create((gpufft_channelizer **)&s->object, s->device, &config));
    gpufft_progress done = {0};
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
        TRY(gpufft_channelizer_process(s->object, s->input + 2 * at, next_call(s, at),
                                       s->output + s->written, 1000, &done));
        s->written += done.produced * 2 * 3;
    }
    TRY(gpufft_channelizer_set_taps(s->object, s->input, 30));
    TRY(gpufft_channelizer_set_map(s->object, (size_t[]){1, 2, 3}, 3));
    float *next = s->output + s->written;
    TRY(gpufft_channelizer_process_split(s->object, s->input, 80,
                                         (void *[]){next, next + 8, next + 16}, 4, &done));
    s->written += done.produced * 2 * 3;
    return gpufft_channelizer_reset(s->object);
}

static inline gpufft_status play_monitor(scenario *s)
{
    enum { BINS = 100, ROWS = 9, LEVELS = 4 };
    const gpufft_levels threshold = {(float[]){0.004F}, 1};
    const gpufft_monitor_config config = {
        .fft_size = SCENARIO_SIZE + 1,
        .sample_rate_hz = 1.0,
        .format = GPUFFT_FORMAT_CS16,
        .overlap = 0.75,
        .average = 11,
        .unit = GPUFFT_UNIT_POWER,
        .traces = (gpufft_trace[]){GPUFFT_TRACE_MEAN, GPUFFT_TRACE_MAX, GPUFFT_TRACE_MIN,
                                   GPUFFT_TRACE_OCCUPANCY},
        .trace_count = 4,
        .threshold = threshold,
        .display_bins = BINS,
        .persistence = {.levels = LEVELS, .bins = BINS, .min_db = -40.0},
        .threads = 3};
    TRY(gpufft_monitor_create((gpufft_monitor **)&s->object, s->device, &config));
    TRY(gpufft_monitor_set_threshold(s->object, &threshold));
    gpufft_row rows[ROWS];
    float(*others)[ROWS * BINS] = (void *)(s->output + SCENARIO_FLOATS / 2);
    gpufft_monitor_output output = {{s->output, others[0], others[1], others[2]}, rows, ROWS};
    gpufft_progress done = {0};
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
        TRY(gpufft_monitor_process(s->object, s->input + at, next_call(s, at), &output, &done));
        s->written += done.produced * BINS;
        output.traces[0] = s->output + s->written;
    }
    double frames = 0.0;
    TRY(gpufft_monitor_read_persistence(s->object, others[0], &frames));
    TRY(gpufft_monitor_retune(s->object, &(gpufft_retune){.sample_rate_hz = &(double){2.0}}));
    TRY(gpufft_monitor_flush(s->object, &output, &done.produced));
    s->written += done.produced * BINS;
    return gpufft_monitor_reset(s->object);
}

static inline gpufft_status play_elementwise(scenario *s)
{
    const gpufft_elementwise_config config = {.operation = GPUFFT_OPERATION_MULTIPLY_CONSTANT,
                                              .vector_length = 9,
                                              .constants = s->input,
                                              .constant_count = 9,
                                              .threads = 3};
    TRY(gpufft_elementwise_create((gpufft_elementwise **)&s->object, s->device, &config));
    for (size_t call = 0; call < 2; call++) {
        TRY(gpufft_elementwise_set_constants(s->object, s->input + call, 9));
        TRY(gpufft_elementwise_process(s->object, (const void *[]){s->input + s->written},
                                       s->output + s->written, SCENARIO_SAMPLES / 18));
        s->written += SCENARIO_SAMPLES;
    }
    return GPUFFT_OK;
}

static inline gpufft_status play_integrator(scenario *s)
{
    const gpufft_integrator_config config = {.floats = 2, .decimation = 77};
    TRY(gpufft_integrator_create((gpufft_integrator **)&s->object, s->device, &config));
    gpufft_progress done = {0};
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
        TRY(gpufft_integrator_process(s->object, s->input + 2 * at, next_call(s, at),
                                      s->output + s->written, 60, &done));
        s->written += done.produced * 2;
    }
    return gpufft_integrator_reset(s->object);
}

static inline gpufft_status play_smoother(scenario *s)
{
    const gpufft_smoother_config config = {.floats = 2, .alpha = 0.5};
    TRY(gpufft_smoother_create((gpufft_smoother **)&s->object, s->device, &config));
    TRY(gpufft_smoother_set_alpha(s->object, 0.01));
    for (size_t at = 0; at < SCENARIO_SAMPLES; at = s->written / 2) {
        TRY(gpufft_smoother_process(s->object, s->input + 2 * at, s->output + 2 * at,
                                    next_call(s, at)));
        s->written += 2 * next_call(s, at);
    }
    return gpufft_smoother_reset(s->object);
}

static inline gpufft_status play_moving_sum(scenario *s)
{
    const gpufft_moving_sum_config config = {.floats = 2, .length = 20};
    TRY(gpufft_moving_sum_create((gpufft_moving_sum **)&s->object, s->device, &config));
    gpufft_progress done = {0};
    for (size_t part = 0; part < 2; part++) {
        TRY(gpufft_moving_sum_set(s->object, part ? 30 : 100, 0.5F, (float)part));
        for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
            TRY(gpufft_moving_sum_process(s->object, s->input + 2 * at, next_call(s, at),
                                          s->output + s->written, SCENARIO_SAMPLES, &done));
            s->written += 2 * done.produced;
        }
    }
    return GPUFFT_OK;
}

static inline gpufft_status play_selector(scenario *s)
{
    TRY(gpufft_selector_create((gpufft_selector **)&s->object, s->device,
                               &(gpufft_selector_config){.item_bytes = 12}));
    for (size_t step = 1; step <= 3; step++) {
        TRY(gpufft_selector_process(s->object, step == 2 ? NULL : s->input, step,
                                    s->output + s->written, 2000));
        s->written += 3 * 2000;
    }
    TRY(gpufft_selector_keep(s->object, s->input, 1000, (gpufft_selection){3, 5, 1},
                             s->output + s->written));
    s->written += 3 * 600;
    TRY(gpufft_selector_repeat(s->object, s->input, 100, 4, s->output + s->written));
    s->written += 3 * 400;
    return GPUFFT_OK;
}

static inline gpufft_status play_downconverter(scenario *s)
{
    const gpufft_downconverter_config config = {.sample_rate_hz = 1.0,
                                                .frequencies_hz = (double[]){0.1, -0.33},
                                                .channels = 2,
                                                .decimation = 5,
                                                .threads = 3};
    TRY(gpufft_downconverter_create((gpufft_downconverter **)&s->object, s->device, &config));
    TRY(gpufft_downconverter_set_taps(s->object, (float[]){0.25F, 0.5F, 0.25F}, 3));
    TRY(gpufft_downconverter_set_frequencies(s->object, (double[]){0.1, 0.25}));
    gpufft_progress done = {0};
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += done.consumed) {
        TRY(gpufft_downconverter_process(s->object, s->input + 2 * at, next_call(s, at),
                                         (void *[]){s->output + s->written}, 1000, &done));
        s->written += done.produced * 4;
    }
    TRY(gpufft_downconverter_flush(s->object, (void *[]){s->output + s->written}, 100,
                                   &done.produced));
    s->written += done.produced * 4;
    return gpufft_downconverter_reset(s->object);
}

static inline gpufft_status play_extractor(scenario *s)
{
    const gpufft_extractor_config config = {
        .sample_rate_hz = 1e3, .history_s = 7, .pad_s = 0.1, .threads = 3};
    TRY(gpufft_extractor_create((gpufft_extractor **)&s->object, s->device, &config));
    for (size_t at = 0; at < SCENARIO_SAMPLES; at += next_call(s, at))
        TRY(gpufft_extractor_process(s->object, s->input + 2 * at, next_call(s, at)));
    TRY(gpufft_extractor_end(s->object));
    gpufft_event event = {.span = {.sample_start = 3000, .sample_count = 5950}};
    for (int narrow = 0; narrow < 2; narrow++) {
        gpufft_burst burst;
        event.freq_upper_hz = narrow ? 50 : 400;
        TRY(gpufft_extractor_plan(s->object, &event, &burst));
        TRY(gpufft_extractor_cut(s->object, &event, s->output + s->written, burst.sample_count));
        s->written += 2 * burst.sample_count;
    }
    return GPUFFT_OK;
}

static inline void note_level(void *context, const gpufft_event *event)
{
    scenario *s = context;
    s->output[s->written++] = (float)event->level;
}

/* The magnitudes of the noise stand for rows, and a low mask makes events of the highest. */
static inline gpufft_status play_detector(scenario *s)
{
    enum { BINS = 100, ROWS = 2 * SCENARIO_SAMPLES / BINS };
    const gpufft_detector_config config = {.bins = BINS,
                                           .mask = {(float[]){0.99F}, 1},
                                           .floor_time_s = 0.002,
                                           .on_event = note_level,
                                           .context = s,
                                           .device = s->device};
    TRY(gpufft_detector_create((gpufft_detector **)&s->object, &config));
    gpufft_row rows[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = made_row(BINS, 1, i);
    TRY(gpufft_detector_process_rows(s->object, s->input, rows, ROWS));
    gpufft_detector_flush(s->object);
    return GPUFFT_OK;
}

static inline gpufft_status play_periodogram(scenario *s)
{
    const gpufft_periodogram_config config = {.frame_size = 50,
                                              .hop = 21,
                                              .fft_size = 63,
                                              .detrend = GPUFFT_DETREND_LINEAR,
                                              .result = GPUFFT_PERIODOGRAM_CROSS,
                                              .mean = true,
                                              .threads = 3};
    TRY(gpufft_periodogram_create((gpufft_periodogram **)&s->object, s->device, &config));
    TRY(gpufft_periodogram_run(s->object, s->input, s->input + 2, 7, 1283, s->output));
    s->written = 7 * 63 * 2;
    return GPUFFT_OK;
}

enum { SCENARIOS = 14, MONITOR_SCENARIO = 4 };

static inline gpufft_status play(int which, scenario *s)
{
    gpufft_status (*const plays[SCENARIOS])(scenario *) = {
        play_stream_fft,  play_transform,  play_filter,      play_channelizer, play_monitor,
        play_elementwise, play_integrator, play_smoother,    play_selector,    play_downconverter,
        play_extractor,   play_detector,   play_periodogram, play_moving_sum};
    s->written = 0;
    s->object = NULL;
    const gpufft_status status = plays[which](s);
    gpufft_stream_fft_destroy(which == 0 ? s->object : NULL);
    gpufft_transform_destroy(which == 1 ? s->object : NULL);
    gpufft_filter_destroy(which == 2 ? s->object : NULL);
    gpufft_channelizer_destroy(which == 3 ? s->object : NULL);
    gpufft_monitor_destroy(which == 4 ? s->object : NULL);
    gpufft_elementwise_destroy(which == 5 ? s->object : NULL);
    gpufft_integrator_destroy(which == 6 ? s->object : NULL);
    gpufft_smoother_destroy(which == 7 ? s->object : NULL);
    gpufft_selector_destroy(which == 8 ? s->object : NULL);
    gpufft_downconverter_destroy(which == 9 ? s->object : NULL);
    gpufft_extractor_destroy(which == 10 ? s->object : NULL);
    gpufft_detector_destroy(which == 11 ? s->object : NULL);
    gpufft_periodogram_destroy(which == 12 ? s->object : NULL);
    gpufft_moving_sum_destroy(which == 13 ? s->object : NULL);
    return status;
}

/** A scenario on pinned or ordinary memory, with the CPU's answer beside it. */
typedef struct {
    scenario run;
    float *expected;
    size_t expected_count;
    bool pinned;
} trial;

static inline trial begin_trial(int which, gpufft_device *device, bool pinned)
{
    float *input = noise(2 * SCENARIO_SAMPLES, 1);
    scenario cpu = {
        .input = input, .output = floats(SCENARIO_FLOATS), .call_samples = SCENARIO_SAMPLES};
    OK(gpufft_device_open(&cpu.device, "cpu"));
    OK(play(which, &cpu));
    gpufft_device_close(cpu.device);
    CHECK(cpu.written > 0);

    trial made = {
        {device, input, NULL, SCENARIO_SAMPLES, 0, NULL}, cpu.output, cpu.written, pinned};
    if (!pinned) {
        made.run.output = floats(SCENARIO_FLOATS);
        return made;
    }
    void *copy = NULL;
    OK(gpufft_pinned_alloc(&copy, device, sizeof(float[2 * SCENARIO_SAMPLES])));
    OK(gpufft_pinned_alloc((void **)&made.run.output, device, sizeof(float[SCENARIO_FLOATS])));
    made.run.input = memcpy(copy, input, sizeof(float[2 * SCENARIO_SAMPLES]));
    free(input);
    return made;
}

/** Plays it once more, over an output of NaN. */
static inline gpufft_status try_trial(int which, trial *t)
{
    memset(t->run.output, 0xff, sizeof(float[SCENARIO_FLOATS]));
    return play(which, &t->run);
}

static inline bool right_so_far(const trial *t)
{
    return error_of(t->run.output, t->expected, t->run.written) < 2e-6;
}

static inline void end_trial(trial *t)
{
    free(t->expected);
    if (t->pinned) {
        gpufft_pinned_free((void *)t->run.input, t->run.device);
        gpufft_pinned_free(t->run.output, t->run.device);
    } else {
        free((void *)t->run.input);
        free(t->run.output);
    }
}

#endif
