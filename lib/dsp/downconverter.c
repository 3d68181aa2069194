/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "internal/downconverter.h"

#include "base/lock.h"
#include "dsp/receivers.h"
#include "internal/translation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What the pipeline keeps begins `history` steps before the sample of the next output. */
struct gpufft_downconverter {
    gpufft_lock lock;
    gpufft_device *device;
    gpufft_downconverter_config config; /* Without its pointers. */
    gpufft_receivers receivers;
    double *frequencies_hz;
    gpufft_oscillator *oscillators;
    bool *changed, *muted;
    uint64_t next_sample; /* Of the next output. */
    size_t silent;        /* Kept samples from before the stream, which in cu8 zeros are not. */
    size_t call_steps;    /* In the job under way. */
};

static gpufft_status check_frequencies(const double *frequencies_hz, size_t count)
{
    REQUIRE(frequencies_hz, "frequencies must not be NULL");
    for (size_t i = 0; i < count; i++)
        REQUIRE(fabs(frequencies_hz[i]) <= 1e15,
                "each of frequencies must be within 1e15 of center_freq, not %g",
                frequencies_hz[i]);
    return GPUFFT_OK;
}

gpufft_status gpufft_downconverter_check(const gpufft_downconverter *self,
                                         const double *frequencies_hz, size_t count)
{
    REQUIRE(count == self->config.channels, "they must number %zu, not %zu", self->config.channels,
            count);
    return check_frequencies(frequencies_hz, count);
}

bool gpufft_downconverter_mutes(const gpufft_downconverter *self, double frequency_hz)
{
    return self->config.mute_outside_band && fabs(frequency_hz) > self->config.sample_rate_hz / 2;
}

static size_t sample_bytes(const gpufft_downconverter *self)
{
    return gpufft_format_bytes(self->config.format);
}

static size_t kept_samples(const gpufft_downconverter *self)
{
    return gpufft_pipeline_kept_bytes(self->receivers.pipeline) / sample_bytes(self);
}

static gpufft_status reset(gpufft_downconverter *self)
{
    self->next_sample = 0;
    self->silent = self->receivers.history * self->config.decimation;
    for (size_t i = 0; i < self->config.channels; i++)
        self->oscillators[i].phase = 0;
    TRY(gpufft_pipeline_copy(self->receivers.pipeline, self->receivers.oscillators,
                             self->oscillators, self->config.channels * sizeof *self->oscillators));
    return gpufft_pipeline_restart(self->receivers.pipeline, self->silent * sample_bytes(self),
                                   NULL);
}

static gpufft_status check(const gpufft_downconverter_config *config)
{
    REQUIRE(config->sample_rate_hz >= 1e-9 && config->sample_rate_hz <= 1e15,
            "sample_rate must be from 1e-9 to 1e15, not %g", config->sample_rate_hz);
    REQUIRE(config->channels >= 1 && config->channels <= GPUFFT_MAX_DOWNCONVERTER_CHANNELS,
            "frequencies must number from 1 to %d, not %zu", GPUFFT_MAX_DOWNCONVERTER_CHANNELS,
            config->channels);
    REQUIRE(config->decimation <= GPUFFT_MAX_DOWNCONVERTER_FRAME,
            "decimation must be at most %zu, not %zu", GPUFFT_MAX_DOWNCONVERTER_FRAME,
            config->decimation);
    REQUIRE(gpufft_format_bytes(config->format) > 0, "format must be a gpufft_format, not %d",
            (int)config->format);
    REQUIRE(config->tap_count > 0 || !config->complex_taps, "complex taps must be given");
    TRY(gpufft_pipeline_check_threads(config->threads));
    return check_frequencies(config->frequencies_hz, config->channels);
}

static gpufft_status init(gpufft_downconverter *self, gpufft_device *device,
                          const gpufft_downconverter_config *config)
{
    self->lock = GPUFFT_LOCK_INITIALIZER;
    TRY(check(config));
    self->device = gpufft_device_hold(device);
    self->config = *config;
    self->config.decimation = max_size(config->decimation, 1);
    TRY(gpufft_receivers_open(&self->receivers, device, &self->config));
    self->config.taps = NULL;
    self->config.frequencies_hz = NULL;

    CALLOC(self->frequencies_hz, config->channels);
    CALLOC(self->oscillators, config->channels);
    CALLOC(self->changed, config->channels);
    CALLOC(self->muted, config->channels);
    for (size_t i = 0; i < config->channels; i++) {
        self->frequencies_hz[i] = config->frequencies_hz[i];
        self->muted[i] = gpufft_downconverter_mutes(self, config->frequencies_hz[i]);
        self->oscillators[i].step =
            gpufft_to_turns(config->frequencies_hz[i], config->sample_rate_hz);
    }
    TRY(gpufft_receivers_tune(&self->receivers, self->oscillators, NULL, self->muted));
    return reset(self);
}

gpufft_status gpufft_downconverter_create(gpufft_downconverter **downconverter,
                                          gpufft_device *device,
                                          const gpufft_downconverter_config *config)
{
    CREATE(downconverter, init, gpufft_downconverter_destroy, device, config);
}

void gpufft_downconverter_destroy(gpufft_downconverter *downconverter)
{
    if (!downconverter)
        return;
    gpufft_receivers_close(&downconverter->receivers);
    gpufft_device_close(downconverter->device);
    free(downconverter->frequencies_hz);
    free(downconverter->oscillators);
    free(downconverter->changed);
    free(downconverter->muted);
    free(downconverter);
}

/** The outputs whose own sample, and `lookahead` steps more, lie in a stream of `samples`. */
static size_t steps_in(const gpufft_downconverter *self, size_t samples, size_t lookahead)
{
    const size_t steps = divide_up(samples, self->config.decimation);
    return steps - min_size(steps, self->receivers.history + lookahead);
}

gpufft_downconverter_info gpufft_downconverter_read_info(gpufft_downconverter *downconverter)
{
    gpufft_lock_take(&downconverter->lock);
    const gpufft_receivers *receivers = &downconverter->receivers;
    const gpufft_downconverter_info info = {receivers->hop * receivers->decimation,
                                            steps_in(downconverter, kept_samples(downconverter), 0),
                                            receivers->prototype.taps,
                                            receivers->prototype.tap_count};
    gpufft_lock_give(&downconverter->lock);
    return info;
}

static size_t steps_before(const void *context, size_t frame)
{
    const gpufft_downconverter *self = context;
    return min_size(frame * self->receivers.hop, self->call_steps);
}

static gpufft_status compute(void *context, const gpufft_chunk *chunk)
{
    const gpufft_downconverter *self = context;
    const size_t start = chunk->first * self->receivers.hop * self->config.decimation;
    return gpufft_receivers_compute(&self->receivers, chunk, self->next_sample + start,
                                    self->silent - min_size(self->silent, start));
}

static gpufft_status run(gpufft_downconverter *self, const void *samples, size_t sample_count,
                         void *const *outputs, size_t capacity, bool ending, gpufft_progress *done)
{
    TRY(gpufft_check_process(samples, sample_count, outputs, capacity, done));
    REQUIRE(capacity == 0 || outputs[0], "each output must not be NULL");
    const size_t decimation = self->config.decimation, kept = kept_samples(self);
    const size_t lookahead = ending ? 0 : self->receivers.prototype.lookahead;
    size_t steps = steps_in(self, kept + sample_count, lookahead);
    if (steps > capacity) {
        steps = capacity;
        sample_count =
            ending ? 0 : (self->receivers.history + lookahead + steps) * decimation - kept;
    }

    self->call_steps = steps;
    gpufft_job job = {.frames = divide_up(steps, self->receivers.hop),
                      .may_return_early = true,
                      .input = {samples},
                      .input_bytes = sample_count * sample_bytes(self),
                      .drop_bytes = steps * decimation * sample_bytes(self),
                      .output = {steps ? outputs[0] : NULL},
                      .item_bytes = {self->config.channels * 2 * sizeof(float)},
                      .items_before = steps_before,
                      .compute = compute,
                      .context = self};
    if (self->config.split)
        gpufft_job_deal(&job, outputs, self->config.channels);
    TRY(gpufft_pipeline_run(self->receivers.pipeline, &job));
    self->next_sample += steps * decimation;
    self->silent -= min_size(self->silent, steps * decimation);
    *done = (gpufft_progress){sample_count, steps};
    return GPUFFT_OK;
}

gpufft_status gpufft_downconverter_process(gpufft_downconverter *downconverter, const void *samples,
                                           size_t sample_count, void *const *outputs,
                                           size_t capacity, gpufft_progress *done)
{
    RETURN_LOCKED(downconverter,
                  run(downconverter, samples, sample_count, outputs, capacity, false, done));
}

static gpufft_status flush(gpufft_downconverter *self, void *const *outputs, size_t capacity,
                           size_t *produced)
{
    REQUIRE(produced, "produced must not be NULL");
    gpufft_progress done = {0};
    const gpufft_status status = run(self, NULL, 0, outputs, capacity, true, &done);
    *produced = done.produced;
    return status;
}

gpufft_status gpufft_downconverter_flush(gpufft_downconverter *downconverter, void *const *outputs,
                                         size_t capacity, size_t *produced)
{
    RETURN_LOCKED(downconverter, flush(downconverter, outputs, capacity, produced));
}

/* The mixers meet at the middle of the taps, which is the sample that the next output stands for.
 */
static gpufft_status set_frequencies(gpufft_downconverter *self, const double *frequencies_hz)
{
    TRY(check_frequencies(frequencies_hz, self->config.channels));
    const double rate_hz = self->config.sample_rate_hz;
    const double delay = (double)(self->receivers.prototype.tap_count - 1) / 2;
    for (size_t i = 0; i < self->config.channels; i++) {
        gpufft_oscillator *oscillator = &self->oscillators[i];
        const uint64_t step = gpufft_to_turns(frequencies_hz[i], rate_hz);
        const double change_hz = frequencies_hz[i] - self->frequencies_hz[i];
        oscillator->phase += (oscillator->step - step) * self->next_sample +
                             gpufft_to_turns(change_hz * delay, rate_hz);
        const bool muted = gpufft_downconverter_mutes(self, frequencies_hz[i]);
        self->changed[i] = step != oscillator->step || muted != self->muted[i];
        self->muted[i] = muted;
        oscillator->step = step;
        self->frequencies_hz[i] = frequencies_hz[i];
    }
    const gpufft_status status =
        gpufft_receivers_tune(&self->receivers, self->oscillators, self->changed, self->muted);
    /* Half a change must not stream on. */
    gpufft_pipeline_note(self->receivers.pipeline, status);
    return status;
}

gpufft_status gpufft_downconverter_set_frequencies(gpufft_downconverter *downconverter,
                                                   const double *frequencies_hz)
{
    RETURN_LOCKED(downconverter, set_frequencies(downconverter, frequencies_hz));
}

/** Leaves in `next` whichever are not in use. `oscillators` is room to work in. */
static gpufft_status take_over(gpufft_downconverter *self, gpufft_receivers *next,
                               gpufft_oscillator *oscillators)
{
    const size_t decimation = self->config.decimation, kept = kept_samples(self);
    const size_t to_keep = kept + next->history * decimation - self->receivers.history * decimation;
    memcpy(oscillators, self->oscillators, self->config.channels * sizeof *oscillators);
    TRY(gpufft_receivers_tune(next, oscillators, NULL, self->muted));
    TRY(gpufft_pipeline_restart(next->pipeline, to_keep * sample_bytes(self),
                                self->receivers.pipeline));
    memcpy(self->oscillators, oscillators, self->config.channels * sizeof *oscillators);
    self->silent = to_keep - min_size(to_keep, kept - self->silent);
    const gpufft_receivers previous = self->receivers;
    self->receivers = *next;
    *next = previous;
    return GPUFFT_OK;
}

static gpufft_status change_receivers(gpufft_downconverter *self, gpufft_receivers *next,
                                      gpufft_oscillator *oscillators,
                                      const gpufft_downconverter_config *config)
{
    TRY(gpufft_receivers_open(next, self->device, config));
    RETURN_LOCKED(self, take_over(self, next, oscillators));
}

/* The stream runs on while the new plans are made. */
gpufft_status gpufft_downconverter_set_taps(gpufft_downconverter *downconverter, const float *taps,
                                            size_t tap_count)
{
    REQUIRE(downconverter, "downconverter must not be NULL");
    REQUIRE(tap_count >= 1, "taps must number at least 1");
    gpufft_downconverter_config config = downconverter->config;
    config.taps = taps;
    config.tap_count = tap_count;
    gpufft_oscillator *oscillators = NULL;
    CALLOC(oscillators, config.channels);
    gpufft_receivers next = {0};
    const gpufft_status status = change_receivers(downconverter, &next, oscillators, &config);
    gpufft_receivers_close(&next);
    free(oscillators);
    return status;
}

gpufft_status gpufft_downconverter_reset(gpufft_downconverter *downconverter)
{
    RETURN_LOCKED(downconverter, reset(downconverter));
}
