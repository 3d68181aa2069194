/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/summary.h>

#include "base/error.h"
#include "base/vectorized.h"
#include "detector/floor.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>

#define OCCUPIED_RATE 1e-6
#define LEAST_OCCUPIED 2.0
/* A time that is meant to start a step may be rounded to just before it. */
#define ROUNDING_S 1e-6

struct gpufft_summary {
    gpufft_summary_config config;
    row_clock clock;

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

void gpufft_summary_destroy(gpufft_summary *summary)
{
    if (!summary)
        return;
    forget_floor(summary);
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

static void open_spectrum(gpufft_summary *self, const gpufft_row *row, gpufft_time time)
{
    self->first = *row;
    self->first.time = time;
    for (size_t k = 0; k < self->config.bins; k++) {
        self->sum[k] = self->busy[k] = 0;
        self->max[k] = -INFINITY;
    }
}

static float in_db(float power)
{
    return power > LEAST_POWER ? 10 * log10f(lower(power, 1 / LEAST_POWER)) : GPUFFT_FLOOR_DB;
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
                                      .occupancy = summary->occupancy};
    summary->observed_s = 0;
    summary->config.on_spectrum(summary->config.context, &spectrum);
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
    if (!occupancy) {
        TRY(follow_floor(summary, row));
        compare(summary->occupancy, summary->power, summary->floor->noise, summary->over_floor,
                bins);
    }
    if (row->sample_start < summary->config.first_sample)
        return GPUFFT_OK;
    if (summary->observed_s == 0)
        open_spectrum(summary, row, time);
    const double row_s = (double)row->sample_step / row->sample_rate_hz;
    add(summary->sum, summary->power, row_s, bins);
    add(summary->busy, occupancy ? occupancy : summary->occupancy, row_s, bins);
    gpufft_keep(summary->max, max ? max : mean, bins, false);
    summary->observed_s += row_s;
    summary->duration_s = fmax(gpufft_time_between(first->time, time), 0) + row_s;

    if (step_of(summary, gpufft_time_add(time, row_s)) != step_of(summary, first->time))
        gpufft_summary_flush(summary);
    return GPUFFT_OK;
}
