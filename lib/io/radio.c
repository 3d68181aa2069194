/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/radio.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/lock.h"
#include "io/radio_clock.h"
#include "io/radio_queue.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_SETTLE_S 0.01
#define USUAL_DWELL_S 0.02
#define LONGEST_WAIT_S 0.05
/* Small blocks gather for this long. */
#define GATHER_S 0.005

/* As shares of the rate: how far a tuner may land beside its centre, and half of what another
 * tuning must see in place of its spike. */
#define LANDING (1.0 / 100)
#define HOLE (1.0 / 16)
/* With a narrower band, the two tunings of a pair would not clear each other's spike. */
#define LEAST_BAND 0.15

struct gpufft_radio {
    gpufft_lock lock;
    gpufft_radio_info info;
    radio_queue queue;
    double settle_s;
    bool tuned, streaming;
    char fault[GPUFFT_ERROR_BYTES];

    gpufft_sweep sweep; /* With defaults filled in. */
    size_t tuning;
    uint64_t dwelt_samples;
};

static gpufft_status init(gpufft_radio *radio, const gpufft_radio_config *config)
{
    radio->lock = GPUFFT_LOCK_INITIALIZER;
    radio->settle_s = config->settle_s == 0 ? USUAL_SETTLE_S : config->settle_s;
    REQUIRE(config->args, "args must not be NULL");
    REQUIRE(config->sample_rate_hz >= 0 && config->sample_rate_hz <= 1e12,
            "sample_rate must be from 0 to 1e12, not %g", config->sample_rate_hz);
    REQUIRE(radio->settle_s >= 0 && radio->settle_s <= 5, "settle_s must be from 0 to 5, not %g",
            radio->settle_s);
    REQUIRE(fabs(config->freq_offset_hz) <= 1e12, "freq_offset must be from -1e12 to 1e12, not %g",
            config->freq_offset_hz);
    return gpufft_radio_queue_open(&radio->queue, config, &radio->info);
}

gpufft_status gpufft_radio_create(gpufft_radio **radio, const gpufft_radio_config *config)
{
    CREATE_ON_HOST(radio, init, gpufft_radio_destroy, config);
}

static gpufft_status stop(gpufft_radio *radio)
{
    if (radio->streaming)
        radio->queue.table->stop(radio->queue.tuner);
    radio->streaming = false;
    return GPUFFT_OK;
}

void gpufft_radio_destroy(gpufft_radio *radio)
{
    if (!radio)
        return;
    stop(radio);
    gpufft_radio_queue_close(&radio->queue);
    free(radio);
}

gpufft_radio_info gpufft_radio_read_info(gpufft_radio *radio)
{
    gpufft_lock_take(&radio->lock);
    const gpufft_radio_info info = radio->info;
    gpufft_lock_give(&radio->lock);
    return info;
}

/*
 * Tunings come in pairs, each of which sees the other's centre near its own edge. A pair sees three
 * times the reach of one, less a hole, which is half as much again as evenly spaced tunings would.
 */
static double reach_hz(const gpufft_radio *radio, const gpufft_sweep *sweep)
{
    return sweep->usable / 2 * radio->info.bandwidth_hz - LANDING * radio->info.sample_rate_hz;
}

static double hole_hz(const gpufft_radio *radio, const gpufft_sweep *sweep)
{
    return fmin(HOLE * radio->info.sample_rate_hz, reach_hz(radio, sweep) / 2);
}

static double center_hz(const gpufft_radio *radio, const gpufft_sweep *sweep, size_t tunings,
                        size_t tuning)
{
    const double pair_hz = 2 * (sweep->high_hz - sweep->low_hz) / (double)tunings;
    const double aside_hz = (reach_hz(radio, sweep) - hole_hz(radio, sweep)) / 2;
    const size_t pair = tuning / 2;
    double middle_hz = sweep->low_hz + ((double)pair + 0.5) * pair_hz;
    /* At an end of the tuner's range, a pair moves inwards by as much as it has to spare. */
    const double spare_hz = aside_hz + reach_hz(radio, sweep) - pair_hz / 2;
    for (int side = -1; side <= 1; side += 2) {
        const double hz = middle_hz + side * aside_hz;
        const double move_hz = radio->queue.table->nearest_center(radio->queue.tuner, hz) - hz;
        middle_hz += fabs(move_hz) <= spare_hz ? move_hz : 0;
    }
    return middle_hz + (tuning % 2 ? aside_hz : -aside_hz);
}

static gpufft_status move_to(gpufft_radio *radio, double hz)
{
    /* Even a retune that fails may have moved the tuner. */
    const gpufft_status status =
        radio->queue.table->tune(radio->queue.tuner, hz, &radio->info.center_freq_hz);
    gpufft_radio_queue_settle(&radio->queue, radio->settle_s);
    radio->tuned = status == GPUFFT_OK;
    return status;
}

static gpufft_status visit(gpufft_radio *radio, size_t tuning)
{
    radio->tuning = tuning;
    radio->dwelt_samples = 0;
    return move_to(radio, center_hz(radio, &radio->sweep, radio->info.tunings, tuning));
}

/* A fault is kept, for every later call. */
static gpufft_status remembered(gpufft_radio *radio, gpufft_status status)
{
    if (status == GPUFFT_ERROR_DEVICE && !*radio->fault)
        snprintf(radio->fault, sizeof radio->fault, "%s", gpufft_last_error());
    return status;
}

/* A driver may list a centre that the tuner cannot reach, and then throw or stay where it was. */
static gpufft_status reach(gpufft_radio *radio, double hz)
{
    TRY(move_to(radio, hz));
    radio->tuned = fabs(radio->info.center_freq_hz - hz) <= radio->info.sample_rate_hz / 2;
    REQUIRE(radio->tuned, "%s did not tune to %.12g Hz, but is at %.12g Hz", radio->info.name, hz,
            radio->info.center_freq_hz);
    return GPUFFT_OK;
}

static gpufft_status tune(gpufft_radio *radio, double hz)
{
    TRY(radio->queue.table->check_center(radio->queue.tuner, hz));
    const bool was_tuned = radio->tuned;
    const double before_hz = radio->info.center_freq_hz;
    const gpufft_status status = reach(radio, hz);
    if (status == GPUFFT_OK)
        radio->info.tunings = radio->info.dwell_samples = 0;
    if (status == GPUFFT_OK || !was_tuned)
        return remembered(radio, status);
    /* A radio that can go back is not broken, and leaves the error as it is. */
    TRY(remembered(radio, move_to(radio, before_hz)));
    return GPUFFT_ERROR_ARGUMENT;
}

static gpufft_status begin_sweep(gpufft_radio *radio, const gpufft_sweep *given)
{
    REQUIRE(given, "sweep must not be NULL");
    gpufft_sweep sweep = *given;
    sweep.usable = given->usable == 0 ? GPUFFT_USUAL_USABLE : given->usable;
    sweep.dwell_s = given->dwell_s == 0 ? USUAL_DWELL_S : given->dwell_s;
    TRY(gpufft_require_range(sweep.low_hz, sweep.high_hz));
    REQUIRE(sweep.usable >= 0.4 && sweep.usable <= 1, "usable must be from 0.4 to 1, not %g",
            sweep.usable);
    REQUIRE(sweep.dwell_s > 0 && sweep.dwell_s <= 1e5,
            "dwell_s must be above 0 and at most 1e5, not %g", sweep.dwell_s);
    const double rate_hz = radio->info.sample_rate_hz;
    REQUIRE(sweep.usable * radio->info.bandwidth_hz >= LEAST_BAND * rate_hz,
            "the filter of %s passes %.12g Hz, which is too little for a sweep at a sample rate of "
            "%.12g: lower the rate, or raise bandwidth or usable",
            radio->info.name, radio->info.bandwidth_hz, rate_hz);
    const double pair_hz = 3 * reach_hz(radio, &sweep) - hole_hz(radio, &sweep);
    const double tunings = 2 * ceil((sweep.high_hz - sweep.low_hz) / pair_hz);
    REQUIRE(tunings <= GPUFFT_MAX_SWEEP_TUNINGS,
            "the sweep needs %.0f tunings, and may have %d: narrow it, or raise the sample rate",
            tunings, GPUFFT_MAX_SWEEP_TUNINGS);
    for (size_t i = 0; i < (size_t)tunings; i++)
        TRY(radio->queue.table->check_center(radio->queue.tuner,
                                             center_hz(radio, &sweep, (size_t)tunings, i)));
    radio->sweep = sweep;
    radio->info.tunings = (size_t)tunings;
    radio->info.dwell_samples = (uint64_t)fmax(round(sweep.dwell_s * rate_hz), 1);
    radio->info.sweeps = 0;
    return remembered(radio, visit(radio, 0));
}

static gpufft_status set_gain(gpufft_radio *radio, const char *name, double db)
{
    const gpufft_status status =
        radio->queue.table->set_gain(radio->queue.tuner, name, db, &radio->info.gain_db);
    /* A driver that fails may have set some of the elements. */
    if (status != GPUFFT_ERROR_ARGUMENT)
        gpufft_radio_queue_settle(&radio->queue, radio->settle_s);
    return status;
}

static gpufft_status read_gain(gpufft_radio *radio, size_t index, gpufft_gain_element *element)
{
    REQUIRE(element, "element must not be NULL");
    REQUIRE(index < radio->info.gain_elements, "index must be below %zu, not %zu",
            radio->info.gain_elements, index);
    *element = radio->queue.table->read_gain(radio->queue.tuner, index);
    return GPUFFT_OK;
}

static bool has_ended(const gpufft_radio *radio)
{
    return radio->info.tunings && radio->sweep.sweeps && radio->info.sweeps >= radio->sweep.sweeps;
}

static gpufft_status start(gpufft_radio *radio)
{
    if (radio->info.tunings && (radio->tuning || radio->dwelt_samples))
        TRY(visit(radio, 0));
    TRY(gpufft_radio_queue_start(&radio->queue));
    radio->streaming = true;
    gpufft_radio_queue_settle(&radio->queue, radio->settle_s);
    return GPUFFT_OK;
}

static gpufft_status end_dwell(gpufft_radio *radio)
{
    const size_t next = (radio->tuning + 1) % radio->info.tunings;
    radio->info.sweeps += next == 0;
    return has_ended(radio) ? stop(radio) : visit(radio, next);
}

static gpufft_status gather(gpufft_radio *radio, char *samples, size_t capacity,
                            gpufft_radio_delivery *got)
{
    radio_queue *queue = &radio->queue;
    const bool sweeping = radio->info.tunings > 0;
    if (!radio->streaming)
        TRY(start(radio));
    if (sweeping)
        capacity = min_size(capacity, radio->info.dwell_samples - radio->dwelt_samples);
    const double began_s = gpufft_steady_s();
    while (got->samples < capacity &&
           gpufft_steady_s() - began_s < (got->samples ? GATHER_S : LONGEST_WAIT_S)) {
        size_t ready = 0;
        TRY(gpufft_radio_queue_fill(queue, &ready));
        if (queue->broken && got->samples > 0)
            break;
        if (ready == 0)
            continue;
        if (queue->broken) {
            got->after_break = true;
            got->time = gpufft_radio_queue_resume(queue);
        }
        const size_t count = min_size(ready, capacity - got->samples);
        memcpy(samples + got->samples * queue->hold.sample_bytes,
               gpufft_radio_queue_take(queue, count), count * queue->hold.sample_bytes);
        got->center_freq_hz = radio->info.center_freq_hz;
        got->samples += count;
    }
    radio->dwelt_samples += got->samples;
    /* The radio moves on while the caller works. */
    return sweeping && radio->dwelt_samples == radio->info.dwell_samples ? end_dwell(radio)
                                                                         : GPUFFT_OK;
}

static gpufft_status read_samples(gpufft_radio *radio, void *samples, size_t capacity,
                                  gpufft_radio_delivery *delivery)
{
    REQUIRE(samples && delivery, "samples and delivery must not be NULL");
    *delivery = (gpufft_radio_delivery){0};
    if (!*radio->fault && !has_ended(radio)) {
        REQUIRE(radio->tuned, "the radio must be tuned, or be given a sweep, before it is read");
        remembered(radio, gather(radio, samples, capacity, delivery));
    }
    delivery->ended = has_ended(radio);
    /* The samples before a fault are delivered before it is reported. */
    return *radio->fault && delivery->samples == 0 ? FAIL(GPUFFT_ERROR_DEVICE, "%s", radio->fault)
                                                   : GPUFFT_OK;
}

gpufft_status gpufft_radio_tune(gpufft_radio *radio, double center_freq_hz)
{
    RETURN_LOCKED(radio, tune(radio, center_freq_hz));
}

gpufft_status gpufft_radio_sweep(gpufft_radio *radio, const gpufft_sweep *sweep)
{
    RETURN_LOCKED(radio, begin_sweep(radio, sweep));
}

gpufft_status gpufft_radio_set_gain(gpufft_radio *radio, double gain_db)
{
    RETURN_LOCKED(radio, set_gain(radio, NULL, gain_db));
}

gpufft_status gpufft_radio_set_gain_element(gpufft_radio *radio, const char *name, double db)
{
    REQUIRE(name, "name must not be NULL");
    RETURN_LOCKED(radio, set_gain(radio, name, db));
}

gpufft_status gpufft_radio_read_gain_element(gpufft_radio *radio, size_t index,
                                             gpufft_gain_element *element)
{
    RETURN_LOCKED(radio, read_gain(radio, index, element));
}

gpufft_status gpufft_radio_read(gpufft_radio *radio, void *samples, size_t capacity,
                                gpufft_radio_delivery *delivery)
{
    RETURN_LOCKED(radio, read_samples(radio, samples, capacity, delivery));
}

gpufft_status gpufft_radio_stop(gpufft_radio *radio)
{
    RETURN_LOCKED(radio, stop(radio));
}
