/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/filter.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/lock.h"
#include "dsp/filter_engine.h"

#include <stdlib.h>

#define MOST_PHASES ((size_t)INT32_MAX)
#define MOST_BANK_TAPS (16 * GPUFFT_MAX_TAPS)

struct gpufft_filter {
    gpufft_lock lock;
    gpufft_lock setter_lock; /* Lets a setter build an engine while the stream runs on. */
    gpufft_device *device;
    gpufft_filter_config config; /* As in an engine. */
    gpufft_filter_engine engine;
    gpufft_filter_state state;
};

/** New taps, and what changes with them. */
typedef struct {
    const float *taps;
    size_t tap_count;
    bool retunes;
    uint64_t turn, angle_step;
} change;

static gpufft_fixed_point to_position(double phases)
{
    const double whole = floor(phases);
    const uint64_t fractions = (uint64_t)llround((phases - whole) * 0x1p32);
    return (gpufft_fixed_point){(uint64_t)whole + (fractions >> 32), (uint32_t)fractions, 0};
}

static gpufft_status check_stride(const gpufft_filter_config *config, const char *name,
                                  double stride)
{
    const double most =
        fmin((double)GPUFFT_MAX_DECIMATION * (double)config->interpolation, MOST_PHASES);
    REQUIRE(stride <= most, "%s must be at most %.0f, not %.12g", name, most, stride);
    REQUIRE(stride >= 0x1p-32, "%s must be at least 2^-32, not %g", name, stride);
    return GPUFFT_OK;
}

static gpufft_status check_angles(const gpufft_filter_config *config, uint64_t angle, uint64_t step)
{
    REQUIRE(config->kind != GPUFFT_FILTER_FFF || (angle == 0 && step == 0),
            "real outputs cannot be turned by an angle");
    return GPUFFT_OK;
}

static gpufft_status check_config(const gpufft_filter_config *config)
{
    REQUIRE((size_t)config->kind <= GPUFFT_FILTER_FCC, "kind must be a gpufft_filter_kind, not %d",
            (int)config->kind);
    REQUIRE((size_t)config->between <= GPUFFT_FILTER_LINEAR,
            "between must be a gpufft_filter_between, not %d", (int)config->between);
    REQUIRE((size_t)config->form <= GPUFFT_FILTER_FFT, "form must be a gpufft_filter_form, not %d",
            (int)config->form);
    REQUIRE(config->interpolation <= GPUFFT_MAX_TAPS, "interpolation must be at most %zu, not %zu",
            GPUFFT_MAX_TAPS, config->interpolation);
    if (config->stride != 0)
        TRY(check_stride(config, "stride", config->stride));
    else
        TRY(check_stride(config, "decimation", (double)config->decimation));
    REQUIRE(config->stride == 0 || config->form != GPUFFT_FILTER_FFT,
            "the FFT form takes no stride");
    REQUIRE(config->start >= 0 && config->start <= 0x1p48, "start must be from 0 to 2^48, not %g",
            config->start);
    REQUIRE(config->stride != 0 || config->start == floor(config->start),
            "start must be whole unless there is a stride, not %g", config->start);
    REQUIRE(config->lag <= 2 * GPUFFT_MAX_DECIMATION, "lag must be at most %zu, not %zu",
            2 * GPUFFT_MAX_DECIMATION, config->lag);
    TRY(check_angles(config, config->angle, config->angle_step));
    return gpufft_pipeline_check_threads(config->threads);
}

static void turn(gpufft_filter *filter, const change *to)
{
    if (!to->retunes)
        return;
    filter->state.angle += to->turn;
    filter->state.angle_step = to->angle_step;
}

static gpufft_status reload(gpufft_filter *filter, const change *to)
{
    TRY(gpufft_filter_engine_load(&filter->engine, to->taps, to->tap_count));
    turn(filter, to);
    return GPUFFT_OK;
}

static gpufft_status take_over(gpufft_filter *filter, gpufft_filter_engine *next, const change *to)
{
    TRY(gpufft_filter_engine_restart(next, &filter->engine));
    const gpufft_filter_engine previous = filter->engine;
    filter->engine = *next;
    *next = previous;
    turn(filter, to);
    return GPUFFT_OK;
}

/** Leaves in `next` whichever engine is not in use. */
static gpufft_status change_engine(gpufft_filter *filter, gpufft_filter_engine *next,
                                   const change *to)
{
    TRY(gpufft_filter_engine_open(next));
    TRY(gpufft_filter_engine_load(next, to->taps, to->tap_count));
    RETURN_LOCKED(filter, take_over(filter, next, to));
}

static gpufft_status set_taps(gpufft_filter *filter, const change *to)
{
    const gpufft_filter_config *config = &filter->config;
    const size_t phases = config->form == GPUFFT_FILTER_FFT ? 1 : config->interpolation;
    const size_t most = GPUFFT_MAX_TAPS * min_size(phases, MOST_BANK_TAPS / GPUFFT_MAX_TAPS);
    REQUIRE(to->tap_count >= 1 && to->tap_count <= most, "taps must number from 1 to %zu, not %zu",
            most, to->tap_count);
    TRY(gpufft_require_finite("taps", to->taps, to->tap_count * GPUFFT_TAP_PARTS(config->kind)));
    TRY(check_angles(config, to->turn, to->angle_step));
    gpufft_filter_engine next = gpufft_filter_engine_for(filter->device, config, to->tap_count);
    if (gpufft_filter_engine_suits(&filter->engine, &next))
        RETURN_LOCKED(filter, reload(filter, to));
    const gpufft_status status = change_engine(filter, &next, to);
    gpufft_filter_engine_close(&next);
    return status;
}

static void rewind_state(gpufft_filter *filter)
{
    const gpufft_filter_config *config = &filter->config;
    filter->state.next = to_position(config->start);
    filter->state.next.whole +=
        (uint64_t)(config->lag + (config->skips_run_in ? filter->engine.taps - 1 : 0)) *
        config->interpolation;
    filter->state.angle = config->angle;
}

static gpufft_status init(gpufft_filter *filter, gpufft_device *device,
                          const gpufft_filter_config *given)
{
    filter->lock = GPUFFT_LOCK_INITIALIZER;
    filter->setter_lock = GPUFFT_LOCK_INITIALIZER;
    gpufft_filter_config *config = &filter->config;
    *config = *given;
    config->taps = NULL;
    config->decimation = max_size(given->decimation, 1);
    config->interpolation = max_size(given->interpolation, 1);
    TRY(check_config(config));
    filter->device = filter->engine.device = gpufft_device_hold(device);
    filter->state.stride =
        to_position(config->stride != 0 ? config->stride : (double)config->decimation);
    filter->state.angle_step = config->angle_step;
    config->decimation = max_size(filter->state.stride.whole, 1);
    TRY(set_taps(filter, &(change){.taps = given->taps, .tap_count = given->tap_count}));
    rewind_state(filter);
    return GPUFFT_OK;
}

gpufft_status gpufft_filter_create(gpufft_filter **filter, gpufft_device *device,
                                   const gpufft_filter_config *config)
{
    CREATE(filter, init, gpufft_filter_destroy, device, config);
}

void gpufft_filter_destroy(gpufft_filter *filter)
{
    if (!filter)
        return;
    gpufft_filter_engine_close(&filter->engine);
    gpufft_device_close(filter->device);
    free(filter);
}

size_t gpufft_filter_hop(gpufft_filter *filter)
{
    gpufft_lock_take(&filter->lock);
    const size_t hop = filter->engine.hop;
    gpufft_lock_give(&filter->lock);
    return hop;
}

static gpufft_status process(gpufft_filter *filter, const char *samples, size_t sample_count,
                             char *output, size_t capacity, gpufft_progress *done)
{
    gpufft_filter_engine *engine = &filter->engine;
    TRY(gpufft_check_process(samples, sample_count, output, capacity, done));
    gpufft_progress sum = {0}, step = {0};
    for (;; samples += step.consumed * engine->sample_bytes) {
        TRY(gpufft_filter_engine_run(engine, &filter->state, samples, sample_count - sum.consumed,
                                     output, capacity - sum.produced, &step));
        sum.consumed += step.consumed;
        sum.produced += step.produced;
        if (sum.consumed == sample_count || sum.produced == capacity)
            break;
        output += step.produced * engine->output_bytes;
    }
    *done = sum;
    return GPUFFT_OK;
}

gpufft_status gpufft_filter_process(gpufft_filter *filter, const void *samples, size_t sample_count,
                                    void *output, size_t capacity, gpufft_progress *done)
{
    RETURN_LOCKED(filter, process(filter, samples, sample_count, output, capacity, done));
}

static gpufft_status apply(gpufft_filter *filter, const change *to)
{
    REQUIRE(filter, "filter must not be NULL");
    gpufft_lock_take(&filter->setter_lock);
    const gpufft_status status = set_taps(filter, to);
    gpufft_lock_give(&filter->setter_lock);
    return status;
}

gpufft_status gpufft_filter_set_taps(gpufft_filter *filter, const float *taps, size_t tap_count)
{
    return apply(filter, &(change){.taps = taps, .tap_count = tap_count});
}

gpufft_status gpufft_filter_retune(gpufft_filter *filter, const float *taps, size_t tap_count,
                                   uint64_t turn, uint64_t angle_step)
{
    return apply(filter, &(change){taps, tap_count, true, turn, angle_step});
}

static gpufft_status set_stride(gpufft_filter *filter, double stride)
{
    REQUIRE(filter->config.stride != 0, "the filter was not made with a stride");
    TRY(check_stride(&filter->config, "stride", stride));
    filter->state.stride = to_position(stride);
    return GPUFFT_OK;
}

gpufft_status gpufft_filter_set_stride(gpufft_filter *filter, double stride)
{
    RETURN_LOCKED(filter, set_stride(filter, stride));
}

double gpufft_filter_phase(gpufft_filter *filter)
{
    gpufft_lock_take(&filter->lock);
    const gpufft_fixed_point next = filter->state.next;
    gpufft_lock_give(&filter->lock);
    return (double)(next.whole % filter->config.interpolation) + next.fraction * 0x1p-32;
}

static gpufft_status set_phase(gpufft_filter *filter, double phase)
{
    const size_t phases = filter->config.interpolation;
    REQUIRE(filter->config.stride != 0, "the filter was not made with a stride");
    REQUIRE(phase >= 0 && phase <= (double)phases, "phase must be from 0 to %zu, not %g", phases,
            phase);
    const uint64_t sample = filter->state.next.whole / phases;
    filter->state.next = to_position(phase);
    filter->state.next.whole += sample * phases;
    return GPUFFT_OK;
}

gpufft_status gpufft_filter_set_phase(gpufft_filter *filter, double phase)
{
    RETURN_LOCKED(filter, set_phase(filter, phase));
}

static gpufft_status set_threads(gpufft_filter *filter, size_t threads)
{
    RETURN_LOCKED(filter, gpufft_pipeline_set_threads(filter->engine.pipeline, threads));
}

gpufft_status gpufft_filter_set_threads(gpufft_filter *filter, size_t threads)
{
    REQUIRE(filter, "filter must not be NULL");
    gpufft_lock_take(&filter->setter_lock);
    const gpufft_status status = set_threads(filter, threads);
    if (status == GPUFFT_OK)
        filter->config.threads = threads;
    gpufft_lock_give(&filter->setter_lock);
    return status;
}

static gpufft_status reset(gpufft_filter *filter)
{
    rewind_state(filter);
    return gpufft_filter_engine_restart(&filter->engine, NULL);
}

gpufft_status gpufft_filter_reset(gpufft_filter *filter)
{
    RETURN_LOCKED(filter, reset(filter));
}
