/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/csv_log.h>

#include "base/error.h"
#include "io/csv_file.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this many tunings or cells in one interval, lines are written early. */
#define MAX_SEGMENTS 4096
#define MAX_CELLS ((size_t)1 << 24)
/* Times are sums of fractions, so a row that is on a boundary may read as just short of it. */
#define SLACK_S 1e-7

/* The rows at one tuning, merged. */
typedef struct {
    gpufft_row axis;
    uint64_t frames;
    double *power; /* For the mean, summed over frames. It stays allocated for the next interval. */
} segment;

struct gpufft_csv_log {
    csv_file file;
    gpufft_trace trace;
    double interval_s;
    row_clock clock;
    float *power;
    segment *segments; /* The first `count` wait to be written, in ascending order. */
    size_t count;
    size_t capacity;
    bool open;          /* Whether an interval has begun. */
    gpufft_time opened; /* When it began: its lines' stamp. */
    gpufft_time tuned;  /* When it began, or the last row's tuning did if that was later. */
    gpufft_row last;
};

static gpufft_status allocate(gpufft_csv_log *csv, const gpufft_csv_log_config *config)
{
    csv->trace = config->trace;
    csv->interval_s = config->interval_s == 0 ? 1 : config->interval_s;
    csv->capacity = MAX_CELLS / config->bins + 1;
    csv->capacity = csv->capacity < MAX_SEGMENTS ? csv->capacity : MAX_SEGMENTS;
    TRY(gpufft_csv_file_open(&csv->file, config));
    CALLOC(csv->power, config->bins);
    CALLOC(csv->segments, csv->capacity);
    return GPUFFT_OK;
}

gpufft_status gpufft_csv_log_create(gpufft_csv_log **csv, const gpufft_csv_log_config *config)
{
    REQUIRE(csv, "csv must not be NULL");
    *csv = NULL;
    REQUIRE(config, "config must not be NULL");
    REQUIRE(config->path && *config->path, "path must not be empty");
    TRY(gpufft_require_bins(config->bins));
    REQUIRE(config->trace <= GPUFFT_TRACE_MIN, "a log holds the mean, max or min trace, not \"%s\"",
            gpufft_trace_name(config->trace));
    REQUIRE(config->interval_s >= 0 && config->interval_s <= 1e9,
            "interval_s must be from 0 to 1e+09, not %g", config->interval_s);
    REQUIRE(!config->overwrite || !config->append, "overwrite and append exclude each other");

    gpufft_csv_log *self = NULL;
    CALLOC(self, 1);
    const gpufft_status status = allocate(self, config);
    if (status == GPUFFT_OK)
        *csv = self;
    else
        gpufft_csv_log_destroy(self);
    return status;
}

void gpufft_csv_log_destroy(gpufft_csv_log *csv)
{
    if (!csv)
        return;
    for (size_t i = 0; csv->segments && i < csv->capacity; i++)
        free(csv->segments[i].power);
    free(csv->segments);
    free(csv->power);
    gpufft_csv_file_close(&csv->file);
    free(csv);
}

static double seconds_between(gpufft_time from, gpufft_time to)
{
    return (double)(int64_t)(to.seconds - from.seconds) + (to.fraction - from.fraction) + SLACK_S;
}

/* Writes the segments that start under `limit_hz`. */
static gpufft_status write_below(gpufft_csv_log *csv, double limit_hz)
{
    const uint64_t stamp_s = gpufft_time_add(csv->opened, SLACK_S).seconds;
    while (csv->count && csv->segments[0].axis.first_bin_hz < limit_hz) {
        const segment first = csv->segments[0];
        const double scale = csv->trace == GPUFFT_TRACE_MEAN ? 1 / (double)first.frames : 1;
        TRY(gpufft_csv_file_write(&csv->file, stamp_s, &first.axis, first.frames, first.power,
                                  scale));
        memmove(csv->segments, csv->segments + 1, --csv->count * sizeof first);
        csv->segments[csv->count] = first;
    }
    return GPUFFT_OK;
}

static gpufft_status find_segment(gpufft_csv_log *csv, const gpufft_row *row, segment **found)
{
    size_t at = 0;
    for (; at < csv->count && csv->segments[at].axis.first_bin_hz <= row->first_bin_hz; at++)
        if (gpufft_same_axis(&csv->segments[at].axis, row)) {
            *found = &csv->segments[at];
            return GPUFFT_OK;
        }
    if (csv->count == csv->capacity) {
        TRY(write_below(csv, INFINITY));
        at = 0;
    }
    double *power = csv->segments[csv->count].power;
    if (!power)
        CALLOC(power, csv->file.bins);
    *found = &csv->segments[at];
    memmove(*found + 1, *found, (csv->count++ - at) * sizeof **found);
    **found = (segment){.axis = *row, .power = power};
    for (size_t k = 0; k < csv->file.bins; k++)
        power[k] = csv->trace == GPUFFT_TRACE_MIN ? INFINITY : 0;
    return GPUFFT_OK;
}

static void merge(const gpufft_csv_log *csv, segment *into, uint64_t frames)
{
    const size_t bins = csv->file.bins;
    const float *power = csv->power;
    double *merged = into->power;
    into->frames += frames;
    if (csv->trace == GPUFFT_TRACE_MEAN)
        for (size_t k = 0; k < bins; k++)
            merged[k] += (double)frames * power[k];
    else if (csv->trace == GPUFFT_TRACE_MAX)
        for (size_t k = 0; k < bins; k++)
            merged[k] = higher((float)merged[k], power[k]);
    else
        for (size_t k = 0; k < bins; k++)
            merged[k] = lower((float)merged[k], power[k]);
}

/* Ends the interval if one tuning has filled it. The next follows on a grid, so that no drift
 * doubles or skips a stamp. */
static gpufft_status end_dwell(gpufft_csv_log *csv, gpufft_time now)
{
    const double dwell_s = seconds_between(csv->tuned, now);
    if (dwell_s < csv->interval_s)
        return GPUFFT_OK;
    TRY(write_below(csv, INFINITY));
    csv->opened = csv->tuned =
        gpufft_time_add(csv->tuned, dwell_s - fmod(dwell_s, csv->interval_s));
    return GPUFFT_OK;
}

/* Whether `row` is a step up that skips no tuning, as the return of a descending sweep does. */
static bool steps_up(const gpufft_csv_log *csv, const gpufft_row *row)
{
    size_t below = csv->count;
    while (below && csv->segments[below - 1].axis.first_bin_hz >= row->first_bin_hz)
        below--;
    return below && gpufft_same_axis(&csv->segments[below - 1].axis, &csv->last);
}

/* Once the interval is over, a sweep keeps its stamp until it turns back down. Its finished
 * segments are written on the way, so that a slow sweep is not held in memory. */
static gpufft_status retune(gpufft_csv_log *csv, const gpufft_row *row, gpufft_time now)
{
    const bool due = seconds_between(csv->opened, now) >= csv->interval_s;
    const bool sweeping =
        steps_up(csv, row) && seconds_between(csv->tuned, now) < 2 * csv->interval_s;
    csv->tuned = now;
    if (due && sweeping)
        return write_below(csv, row->first_bin_hz);
    if (due)
        TRY(write_below(csv, INFINITY));
    if (csv->count == 0)
        csv->opened = now;
    return GPUFFT_OK;
}

gpufft_status gpufft_csv_log_process(gpufft_csv_log *csv, const float *levels,
                                     const gpufft_row *row)
{
    REQUIRE(csv, "csv must not be NULL");
    TRY(gpufft_require_row(levels, row));
    const gpufft_time now = gpufft_row_time(&csv->clock, row);
    if (csv->open && seconds_between(csv->last.time, now) < 0) {
        TRY(write_below(csv, INFINITY));
        csv->open = false;
    }
    if (!csv->open)
        csv->opened = csv->tuned = now;
    else if (gpufft_same_axis(row, &csv->last))
        TRY(end_dwell(csv, now));
    else
        TRY(retune(csv, row, now));
    csv->open = true;
    csv->last = *row;
    csv->last.time = now;

    segment *into = NULL;
    TRY(find_segment(csv, row, &into));
    gpufft_to_power(csv->power, levels, csv->file.bins, row->unit);
    merge(csv, into, row->frames);
    /* The line does not wait for the next row, which may be long in coming. */
    return end_dwell(csv, gpufft_time_add(now, (double)row->sample_step / row->sample_rate_hz));
}

gpufft_status gpufft_csv_log_flush(gpufft_csv_log *csv)
{
    REQUIRE(csv, "csv must not be NULL");
    return write_below(csv, INFINITY);
}
