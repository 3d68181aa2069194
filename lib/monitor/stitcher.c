/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/stitcher.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "monitor/patchwork.h"
#include "monitor/row_input.h"

#include <gpufft/stream.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A tuner that returns to a frequency lands within this share of the rate. */
#define SAME_TUNING (1.0 / 256)

struct gpufft_stitcher {
    gpufft_stitcher_config config; /* With defaults filled in. */
    gpufft_stitcher_info info;
    row_clock clock;
    float *power;
    /* The first `count` are the open sweep's, ascending. The others keep their memory. */
    sweep_tuning *tunings;
    size_t count, capacity;
    size_t count_before;
    gpufft_row first, last; /* Of the open sweep. */
    uint64_t sample_start;  /* Its first sample, by the clock. */
    bool follows;           /* Whether the sweep before it came out, on the same axis. */
};

static gpufft_status init(gpufft_stitcher *self, const gpufft_stitcher_config *given)
{
    gpufft_stitcher_config *config = &self->config;
    *config = *given;
    config->usable = given->usable == 0 ? GPUFFT_USUAL_USABLE : given->usable;
    config->output_bins = given->output_bins ? given->output_bins : given->bins;
    TRY(gpufft_require_bins(config->bins));
    REQUIRE(config->output_bins <= GPUFFT_MAX_FFT_SIZE, "output_bins must be at most %zu, not %zu",
            GPUFFT_MAX_FFT_SIZE, config->output_bins);
    TRY(gpufft_require_range(config->low_hz, config->high_hz));
    REQUIRE(config->usable >= 0.1 && config->usable <= 1, "usable must be from 0.1 to 1, not %g",
            config->usable);
    REQUIRE((size_t)config->trace < GPUFFT_MAX_TRACES, "trace must be a gpufft_trace, not %d",
            (int)config->trace);

    self->info.bins = config->output_bins;
    self->info.bin_hz = (config->high_hz - config->low_hz) / (double)config->output_bins;
    self->info.first_bin_hz = config->low_hz + self->info.bin_hz / 2;
    self->capacity = min_size(GPUFFT_MAX_SWEEP_TUNINGS, GPUFFT_MAX_SWEEP_BINS / config->bins);
    CALLOC(self->power, config->bins);
    CALLOC(self->tunings, self->capacity);
    return GPUFFT_OK;
}

gpufft_status gpufft_stitcher_create(gpufft_stitcher **stitcher,
                                     const gpufft_stitcher_config *config)
{
    CREATE_ON_HOST(stitcher, init, gpufft_stitcher_destroy, config);
}

void gpufft_stitcher_destroy(gpufft_stitcher *stitcher)
{
    if (!stitcher)
        return;
    for (size_t i = 0; stitcher->tunings && i < stitcher->capacity; i++)
        free(stitcher->tunings[i].power);
    free(stitcher->tunings);
    free(stitcher->power);
    free(stitcher);
}

gpufft_stitcher_info gpufft_stitcher_read_info(const gpufft_stitcher *stitcher)
{
    return stitcher->info;
}

/* Occupancy is a share, whatever the unit of the levels behind it. */
static gpufft_unit unit_of(const gpufft_stitcher *self, const gpufft_row *row)
{
    return self->config.trace == GPUFFT_TRACE_OCCUPANCY ? GPUFFT_UNIT_POWER : row->unit;
}

/* From the open sweep's start to that of `row`: by their times, unless the count says more. */
static uint64_t samples_until(const gpufft_stitcher *self, const gpufft_row *row)
{
    const gpufft_row *first = &self->first;
    const double timed = gpufft_time_between(first->time, row->time) * first->sample_rate_hz;
    const double counted = (double)(int64_t)(row->sample_start - first->sample_start);
    return (uint64_t)fmin(fmax(fmax(round(timed), counted), 0), 0x1p62);
}

static gpufft_row describe(const gpufft_stitcher *self, const gpufft_row *next)
{
    gpufft_row row = self->first;
    row.sample_start = self->sample_start;
    const uint64_t until_last = samples_until(self, &self->last);
    row.sample_count = until_last + self->last.sample_count;
    /* With no next sweep, the way back is taken to be as long as the way to each tuning. */
    row.sample_step =
        next ? samples_until(self, next) : until_last + until_last / max_size(self->count - 1, 1);
    row.sample_step = max_size(row.sample_step, until_last + self->last.sample_step);
    row.frames = UINT64_MAX;
    for (const sweep_tuning *each = self->tunings; each < self->tunings + self->count; each++)
        if (each->row.frames < row.frames) {
            row.frames = each->row.frames;
            row.independent_frames = each->row.independent_frames;
        }
    row.center_freq_hz = (self->config.low_hz + self->config.high_hz) / 2;
    row.first_bin_hz = self->info.first_bin_hz;
    row.bin_hz = self->info.bin_hz;
    row.after_break = !self->follows;
    return row;
}

/* `next` is the first row of the next sweep, or NULL. True if it gives a row. */
static bool end_sweep(gpufft_stitcher *self, const gpufft_row *next, float *levels, gpufft_row *row)
{
    const gpufft_row whole = describe(self, next);
    self->follows = self->count >= self->count_before;
    if (self->follows) {
        *row = whole;
        gpufft_patchwork(&self->config, self->tunings, self->count, levels);
        self->info.unseen_bins = 0;
        for (size_t bin = 0; bin < self->info.bins; bin++) {
            const bool unseen = isnan(levels[bin]);
            self->info.unseen_bins += unseen;
            levels[bin] = (float)gpufft_to_level(unseen ? 0 : levels[bin], unit_of(self, row));
        }
    }
    ++*(self->follows ? &self->info.sweeps : &self->info.dropped_sweeps);
    self->sample_start += whole.sample_step;
    self->count_before = self->count;
    self->count = 0;
    return self->follows;
}

/* The tuning that `row` belongs to, or else the place for it. */
static size_t find(const gpufft_stitcher *self, const gpufft_row *row, bool *found)
{
    const double near_hz = SAME_TUNING * row->sample_rate_hz;
    size_t at = self->count;
    while (at > 0 && self->tunings[at - 1].row.center_freq_hz >= row->center_freq_hz - near_hz)
        at--;
    *found =
        at < self->count && self->tunings[at].row.center_freq_hz <= row->center_freq_hz + near_hz;
    return at;
}

static gpufft_status insert(gpufft_stitcher *self, size_t at, const gpufft_row *row)
{
    REQUIRE(self->count < self->capacity, "a sweep of %zu bins must have at most %zu tunings",
            self->config.bins, self->capacity);
    float *power = self->tunings[self->count].power;
    if (!power)
        CALLOC(power, self->config.bins);
    memmove(&self->tunings[at + 1], &self->tunings[at], (self->count - at) * sizeof *self->tunings);
    self->tunings[at] =
        (sweep_tuning){*row, memcpy(power, self->power, self->config.bins * sizeof *power)};
    if (self->count++ == 0)
        self->first = *row;
    return GPUFFT_OK;
}

static void merge(const gpufft_stitcher *self, sweep_tuning *into, const gpufft_row *row)
{
    into->row.frames += row->frames;
    into->row.independent_frames += row->independent_frames;
    const gpufft_trace trace = self->config.trace;
    const float weight = (float)row->frames / (float)into->row.frames;
    if (trace == GPUFFT_TRACE_MAX || trace == GPUFFT_TRACE_MIN)
        gpufft_keep(into->power, self->power, self->config.bins, trace == GPUFFT_TRACE_MIN);
    else
        for (size_t bin = 0; bin < self->config.bins; bin++)
            into->power[bin] = into->power[bin] * (1 - weight) + self->power[bin] * weight;
}

gpufft_status gpufft_stitcher_process(gpufft_stitcher *stitcher, const float *levels,
                                      const gpufft_row *row, float *sweep_levels,
                                      gpufft_row *sweep_row, size_t *produced)
{
    REQUIRE(stitcher && sweep_levels && sweep_row && produced,
            "stitcher, sweep_levels, sweep_row and produced must not be NULL");
    *produced = 0;
    TRY(gpufft_require_row(levels, row));
    REQUIRE(!row->one_sided, "a sweep's rows must come from complex samples");
    gpufft_row timed = *row;
    timed.time = gpufft_row_time(&stitcher->clock, row);

    const gpufft_row *last = &stitcher->last;
    const bool alike = row->sample_rate_hz == last->sample_rate_hz && row->bin_hz == last->bin_hz &&
                       row->rbw_hz == last->rbw_hz && row->unit == last->unit;
    const bool stays = stitcher->count && alike && row->center_freq_hz == last->center_freq_hz;
    bool known = false;
    size_t at = find(stitcher, row, &known);
    if (stitcher->count == 0) {
        stitcher->sample_start = row->sample_start;
    } else if (!stays && (known || !alike)) {
        *produced = end_sweep(stitcher, &timed, sweep_levels, sweep_row);
        at = 0;
    }
    if (!alike) {
        stitcher->follows = false;
        stitcher->count_before = 0;
    }
    gpufft_to_power(stitcher->power, levels, stitcher->config.bins, unit_of(stitcher, row));
    if (stays)
        merge(stitcher, &stitcher->tunings[at], row);
    else
        TRY(insert(stitcher, at, &timed));
    stitcher->last = timed;
    return GPUFFT_OK;
}

gpufft_status gpufft_stitcher_flush(gpufft_stitcher *stitcher, float *sweep_levels,
                                    gpufft_row *sweep_row, size_t *produced)
{
    REQUIRE(stitcher && sweep_levels && sweep_row && produced,
            "stitcher, sweep_levels, sweep_row and produced must not be NULL");
    *produced = stitcher->count > 0 && end_sweep(stitcher, NULL, sweep_levels, sweep_row);
    stitcher->last = (gpufft_row){0};
    return GPUFFT_OK;
}
