/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/summary.h>

#include "base/error.h"
#include "base/vectorized.h"
#include "detector/airtime.h"
#include "detector/floor.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OCCUPIED_RATE 1e-6
#define LEAST_OCCUPIED 2.0
/* A time that is meant to start a step may be rounded to just before it. */
#define ROUNDING_S 1e-6

/** A spectrum that the finder's activity has not reached. */
typedef struct waiting {
    struct waiting *next;
    gpufft_spectrum spectrum;
    gpufft_row first;
    uint64_t end;
    bool has_occupancy;
    float levels[]; /* The mean, the max and the occupancy. */
} waiting;

struct gpufft_summary {
    gpufft_summary_config config;
    row_clock clock;
    uint64_t count;

    gpufft_detector_config floor_config;
    noise_floor *floor; /* NULL until a row needs it. */
    float over_floor;   /* The threshold, as a multiple of the floor. */

    gpufft_row first; /* Of the open spectrum, with its time. */
    double duration_s;
    double observed_s; /* 0 while no spectrum is open. */
    double *sum;       /* This and the next are weighed by seconds. */
    double *busy;
    float *max; /* In the rows' unit. */

    float *power; /* Of the row at hand. When a spectrum is given, its mean. */
    float *occupancy;

    bool expects_activity;
    airtime air;
    double *airtimes; /* Two values for each bin. */
    waiting *open;    /* What the open spectrum will be, if activity is expected. */
    waiting *oldest, *newest;
};

static gpufft_status init(gpufft_summary *self, const gpufft_summary_config *config)
{
    REQUIRE(config->on_spectrum, "on_spectrum must not be NULL");
    TRY(gpufft_require_bins(config->bins));
    REQUIRE(config->step_s == 0 || (config->step_s >= 1e-4 && config->step_s <= 1e9),
            "step_s must be from 1e-4 to 1e9, not %g", config->step_s);
    self->config = *config;
    self->config.step_s = config->step_s == 0 ? 1 : config->step_s;
    self->floor_config = (gpufft_detector_config){
        .bins = config->bins, .floor_time_s = USUAL_FLOOR_TIME_S, .floor_width = USUAL_FLOOR_WIDTH};
    const size_t bins = self->config.bins;
    CALLOC(self->sum, bins);
    CALLOC(self->busy, bins);
    CALLOC(self->max, bins);
    CALLOC(self->power, bins);
    CALLOC(self->occupancy, bins);
    return GPUFFT_OK;
}

gpufft_status gpufft_summary_create(gpufft_summary **summary, const gpufft_summary_config *config)
{
    CREATE_ON_HOST(summary, init, gpufft_summary_destroy, config);
}

static void forget_floor(gpufft_summary *self)
{
    if (self->floor)
        gpufft_floor_destroy(self->floor);
    self->floor = NULL;
}

static waiting *take_oldest(gpufft_summary *self)
{
    waiting *taken = self->oldest;
    self->oldest = taken->next;
    return taken;
}

void gpufft_summary_destroy(gpufft_summary *summary)
{
    if (!summary)
        return;
    forget_floor(summary);
    while (summary->oldest)
        free(take_oldest(summary));
    free(summary->open);
    free(summary->airtimes);
    gpufft_airtime_free(&summary->air);
    free(summary->sum);
    free(summary->busy);
    free(summary->max);
    free(summary->power);
    free(summary->occupancy);
    free(summary);
}

static void pass_over(void *context, const float *power, const gpufft_row *row)
{
    (void)context, (void)power, (void)row;
}

/* No row may wait for the floor, so it starts from one row, and improves with the next ones. */
static gpufft_status follow_floor(gpufft_summary *self, const gpufft_row *row)
{
    if (self->floor &&
        (!gpufft_same_axis(&self->floor->axis, row) || self->floor->misfits > FLOOR_MAX_MISFITS))
        forget_floor(self);
    noise_floor *floor = self->floor;
    if (!floor)
        TRY(gpufft_floor_create(&floor, &self->floor_config, row, true));
    self->floor = floor;
    if (!floor->known) {
        gpufft_floor_hold(floor, self->power, row);
        gpufft_floor_settle(floor, pass_over, NULL);
    } else if (!gpufft_floor_wants(floor, row) ||
               !gpufft_floor_follow(floor, self->power, row, NULL, 0)) {
        return GPUFFT_OK;
    }
    self->over_floor =
        (float)fmax(gpufft_noise_threshold(&floor->model, OCCUPIED_RATE, 1, floor->error),
                    LEAST_OCCUPIED * floor->model.mean);
    return GPUFFT_OK;
}

VECTORIZED static void compare(float *restrict occupancy, const float *restrict power,
                               const float *restrict noise, float over_floor, size_t bins)
{
    for (size_t k = 0; k < bins; k++)
        occupancy[k] = power[k] > noise[k] * over_floor ? 1 : 0;
}

VECTORIZED static void add(double *restrict sum, const float *restrict values, double weight,
                           size_t bins)
{
    for (size_t k = 0; k < bins; k++)
        sum[k] += weight * (double)values[k];
}

static double step_of(const gpufft_summary *self, gpufft_time time)
{
    return floor(((double)time.seconds + time.fraction + ROUNDING_S) / self->config.step_s);
}

static gpufft_status open_spectrum(gpufft_summary *self, const gpufft_row *row, gpufft_time time)
{
    if (self->expects_activity && !self->open) {
        self->open = calloc(1, sizeof(waiting) + 3 * self->config.bins * sizeof(float));
        if (!self->open)
            return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    }
    self->first = *row;
    self->first.time = time;
    for (size_t k = 0; k < self->config.bins; k++) {
        self->sum[k] = self->busy[k] = 0;
        self->max[k] = -INFINITY;
    }
    return GPUFFT_OK;
}

static float in_db(float power)
{
    return power > LEAST_POWER ? 10 * log10f(lower(power, 1 / LEAST_POWER)) : GPUFFT_FLOOR_DB;
}

static void complete(gpufft_summary *self, waiting *due)
{
    const size_t bins = self->config.bins;
    float *occupancy = due->levels + 2 * bins;
    if (!due->has_occupancy) {
        const double samples = due->spectrum.observed_s * due->first.sample_rate_hz;
        gpufft_airtime_busy(&self->air, &due->first, due->end, self->airtimes,
                            self->airtimes + bins, bins);
        for (size_t k = 0; k < bins; k++)
            occupancy[k] = lower((float)(self->airtimes[k] / samples), 1);
    }
    due->spectrum.mean = due->levels;
    due->spectrum.max = due->levels + bins;
    due->spectrum.occupancy = occupancy;
    due->spectrum.clipped_samples =
        (double)gpufft_airtime_clipped(&self->air, due->first.sample_start, due->end);
}

/** Gives the spectra that end by this sample. */
static void give_waiting(gpufft_summary *self, uint64_t until)
{
    while (self->oldest && self->oldest->end <= until) {
        waiting *due = take_oldest(self);
        complete(self, due);
        gpufft_airtime_forget(&self->air, due->end);
        self->config.on_spectrum(self->config.context, &due->spectrum);
        free(due);
    }
}

static void hold_back(gpufft_summary *self, const gpufft_spectrum *spectrum)
{
    waiting *held = self->open;
    const size_t bins = self->config.bins;
    const float *traces[] = {spectrum->mean, spectrum->max, spectrum->occupancy};
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        memcpy(held->levels + i * bins, traces[i], bins * sizeof(float));
    held->spectrum = *spectrum;
    held->first = self->first;
    *(self->oldest ? &self->newest->next : &self->oldest) = held;
    self->newest = held;
    self->open = NULL;
    give_waiting(self, self->air.known_until);
}

void gpufft_summary_flush(gpufft_summary *summary)
{
    if (summary->observed_s == 0)
        return;
    const gpufft_row *first = &summary->first;
    const size_t bins = summary->config.bins;
    const float scale = gpufft_unit_is_density(first->unit) ? (float)first->rbw_hz : 1;
    gpufft_to_power(summary->power, summary->max, bins, first->unit);
    for (size_t k = 0; k < bins; k++) {
        summary->max[k] = in_db(scale * summary->power[k]);
        summary->power[k] = in_db(scale * (float)(summary->sum[k] / summary->observed_s));
        summary->occupancy[k] =
            lower(higher((float)(summary->busy[k] / summary->observed_s), 0), 1);
    }
    const gpufft_spectrum spectrum = {.time = first->time,
                                      .duration_s = summary->duration_s,
                                      .observed_s = summary->observed_s,
                                      .first_bin_hz = first->first_bin_hz,
                                      .bin_hz = first->bin_hz,
                                      .rbw_hz = first->rbw_hz,
                                      .mean = summary->power,
                                      .max = summary->max,
                                      .occupancy = summary->occupancy,
                                      .clipped_samples = NAN};
    summary->observed_s = 0;
    summary->count++;
    if (summary->open)
        hold_back(summary, &spectrum);
    else
        summary->config.on_spectrum(summary->config.context, &spectrum);
}

uint64_t gpufft_summary_count(const gpufft_summary *summary)
{
    return summary->count;
}

gpufft_status gpufft_summary_expect_activity(gpufft_summary *summary, bool expected)
{
    REQUIRE(summary, "summary must not be NULL");
    gpufft_summary_flush(summary);
    give_waiting(summary, UINT64_MAX);
    gpufft_airtime_free(&summary->air);
    if (expected && !summary->airtimes)
        CALLOC(summary->airtimes, 2 * summary->config.bins);
    summary->expects_activity = expected;
    return GPUFFT_OK;
}

gpufft_status gpufft_summary_add_activity(gpufft_summary *summary, const gpufft_activity *activity)
{
    REQUIRE(summary && activity, "summary and activity must not be NULL");
    REQUIRE(activity->presences || !activity->presence_count, "presences must not be NULL");
    REQUIRE(summary->expects_activity, "call gpufft_summary_expect_activity() first");
    TRY(gpufft_airtime_add(&summary->air, activity));
    give_waiting(summary, summary->air.known_until);
    return GPUFFT_OK;
}

gpufft_status gpufft_summary_process(gpufft_summary *summary, const float *mean, const float *max,
                                     const float *occupancy, const gpufft_row *row)
{
    REQUIRE(summary, "summary must not be NULL");
    TRY(gpufft_require_row(mean, row));
    if (summary->config.end_sample && row->sample_start >= summary->config.end_sample)
        return GPUFFT_OK;
    const size_t bins = summary->config.bins;
    const gpufft_row *first = &summary->first;
    const gpufft_time time = gpufft_row_time(&summary->clock, row);
    if (!gpufft_same_axis(first, row) || step_of(summary, time) != step_of(summary, first->time) ||
        fabs(gpufft_time_between(first->time, time) - summary->duration_s) > GPUFFT_SUMMARY_GAP_S)
        gpufft_summary_flush(summary);

    gpufft_to_power(summary->power, mean, bins, row->unit);
    const float *busy = occupancy;
    if (!occupancy && !summary->expects_activity) {
        busy = summary->occupancy;
        TRY(follow_floor(summary, row));
        compare(summary->occupancy, summary->power, summary->floor->noise, summary->over_floor,
                bins);
    }
    if (row->sample_start < summary->config.first_sample)
        return GPUFFT_OK;
    if (summary->observed_s == 0)
        TRY(open_spectrum(summary, row, time));
    if (summary->open) {
        summary->open->end = row->sample_start + row->sample_step;
        summary->open->has_occupancy = occupancy != NULL;
    }
    const double row_s = (double)row->sample_step / row->sample_rate_hz;
    add(summary->sum, summary->power, row_s, bins);
    if (busy)
        add(summary->busy, busy, row_s, bins);
    gpufft_keep(summary->max, max ? max : mean, bins, false);
    summary->observed_s += row_s;
    summary->duration_s = fmax(gpufft_time_between(first->time, time), 0) + row_s;

    if (step_of(summary, gpufft_time_add(time, row_s)) != step_of(summary, first->time))
        gpufft_summary_flush(summary);
    return GPUFFT_OK;
}
