/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/csv_log.h>

#include "base/error.h"
#include "io/csv_file.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this many tunings or cells under one stamp, lines are written early. */
#define MAX_SEGMENTS 4096
#define MAX_CELLS ((size_t)1 << 24)
/* Times are sums of fractions, so a row that is on a boundary may read as just short of it. */
#define SLACK_S 1e-7
#define SLACK_BINS 1e-6
/* A smaller step, as a share of the band, follows a signal or a drift, and is no sweep. */
#define LEAST_STEP (1.0 / 8)
/* A tuning that is held longer than the interval is part of a sweep only within these. */
#define MOST_DWELL_S 60
#define DWELL_TOLERANCE (1.0 / 4)

/* The rows at one tuning, merged. */
typedef struct {
    gpufft_row axis;
    uint64_t visits; /* Under this stamp. With none, it is kept from the sweep before. */
    uint64_t frames; /* Those that wait to be written. */
    double *power; /* For the mean, summed over frames. It stays allocated for the next interval. */
} segment;

struct gpufft_csv_log {
    csv_file file;
    gpufft_trace trace;
    double interval_s;
    row_clock clock;
    float *power;
    segment *segments; /* The first `count` are in use, in ascending order. */
    size_t count;
    size_t capacity;
    bool open;          /* Whether an interval has begun. */
    gpufft_time opened; /* When it began: its lines' stamp. */
    gpufft_time tuned;  /* When it began, or the last row's tuning did if that was later. */
    gpufft_row last;
    double hold_s; /* A tuning held this long takes a new stamp: the interval, or a slow dwell. */
    gpufft_time arrived; /* When the last row's tuning began. */
    double dwell_s;      /* How long the tuning before it was held, */
    double step_hz;      /* and how far away it was. */
};

static gpufft_status init(gpufft_csv_log *csv, const gpufft_csv_log_config *config)
{
    csv->file.descriptor = -1;
    REQUIRE(config->path && *config->path, "path must not be empty");
    TRY(gpufft_require_bins(config->bins));
    REQUIRE(config->trace <= GPUFFT_TRACE_MIN, "a log holds the mean, max or min trace, not \"%s\"",
            gpufft_trace_name(config->trace));
    REQUIRE(config->interval_s >= 0 && config->interval_s <= 1e9,
            "interval_s must be from 0 to 1e+09, not %g", config->interval_s);
    REQUIRE(!config->overwrite || !config->append, "overwrite and append exclude each other");

    csv->trace = config->trace;
    csv->interval_s = config->interval_s == 0 ? 1 : config->interval_s;
    csv->hold_s = csv->interval_s;
    csv->capacity = MAX_CELLS / config->bins + 3;
    csv->capacity = csv->capacity < MAX_SEGMENTS ? csv->capacity : MAX_SEGMENTS;
    TRY(gpufft_csv_file_open(&csv->file, config));
    CALLOC(csv->power, config->bins);
    CALLOC(csv->segments, csv->capacity);
    return GPUFFT_OK;
}

gpufft_status gpufft_csv_log_create(gpufft_csv_log **csv, const gpufft_csv_log_config *config)
{
    CREATE_ON_HOST(csv, init, gpufft_csv_log_destroy, config);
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
    return gpufft_time_between(from, to) + SLACK_S;
}

static bool is_near(const gpufft_csv_log *csv, const gpufft_row *a, const gpufft_row *b)
{
    return fabs(a->first_bin_hz - b->first_bin_hz) <
           LEAST_STEP * a->bin_hz * (double)csv->file.bins;
}

/* Splits what segment `at` shares with the next in the middle, away from the radio's roll-off.
 * Gives where the lower one's bins end, and where the upper one's begin. */
static void split(const gpufft_csv_log *csv, size_t at, size_t *lower_end, size_t *upper_first)
{
    const gpufft_row *below = &csv->segments[at].axis;
    const gpufft_row *above = &csv->segments[at + 1].axis;
    const double step = (above->first_bin_hz - below->first_bin_hz) / below->bin_hz;
    const double shared = (double)csv->file.bins - step;
    if (below->bin_hz != above->bin_hz || shared < SLACK_BINS || is_near(csv, below, above))
        return;
    const double first = ceil(shared / 2 - SLACK_BINS / 4);
    *upper_first = (size_t)first;
    *lower_end = (size_t)fmin(step + first + SLACK_BINS, (double)csv->file.bins);
}

/* Writes what waits in the lowest `count` segments. Those of a sweep leave out what they share. */
static void write_lines(gpufft_csv_log *csv, size_t count, bool sweep)
{
    size_t first_bin = 0;
    for (size_t at = 0; at < count; at++) {
        segment *each = &csv->segments[at];
        csv_line line = {.stamp_s = gpufft_time_add(csv->opened, SLACK_S).seconds,
                         .axis = &each->axis,
                         .samples = each->frames,
                         .power = each->power,
                         .first_bin = first_bin,
                         .end_bin = csv->file.bins};
        first_bin = 0;
        if (sweep && at + 1 < csv->count)
            split(csv, at, &line.end_bin, &first_bin);
        if (each->frames && line.first_bin < line.end_bin) {
            line.scale = csv->trace == GPUFFT_TRACE_MEAN ? 1 / (double)each->frames : 1;
            gpufft_csv_file_write(&csv->file, &line);
        }
        each->frames = 0;
    }
}

/* Their memory moves behind those that stay. */
static void drop_unvisited(gpufft_csv_log *csv)
{
    size_t kept = 0;
    for (size_t at = 0; at < csv->count; at++) {
        const segment each = csv->segments[at];
        if (each.visits) {
            csv->segments[at] = csv->segments[kept];
            csv->segments[kept++] = each;
        }
    }
    csv->count = kept;
}

/* The tunings are remembered, so that a sweep that is cut short is split as the whole ones are. */
static void end_sweep(gpufft_csv_log *csv, gpufft_time now)
{
    write_lines(csv, csv->count, true);
    drop_unvisited(csv);
    for (size_t at = 0; at < csv->count; at++)
        csv->segments[at].visits = 0;
    csv->opened = now;
}

/* A long sweep that ascends is written on the way, and keeps its stamp. */
static void make_room(gpufft_csv_log *csv, const gpufft_row *row, gpufft_time now)
{
    drop_unvisited(csv);
    if (csv->count < csv->capacity)
        return;
    if (row->first_bin_hz > csv->segments[2].axis.first_bin_hz) {
        /* The second stays, as it decides where the third's line begins. */
        write_lines(csv, 2, true);
        csv->segments[0].visits = 0;
    } else {
        end_sweep(csv, now);
    }
    drop_unvisited(csv);
}

static gpufft_status find_segment(gpufft_csv_log *csv, const gpufft_row *row, gpufft_time now,
                                  segment **found)
{
    for (*found = csv->segments; *found < csv->segments + csv->count; ++*found)
        if (gpufft_same_axis(&(*found)->axis, row))
            return GPUFFT_OK;
    make_room(csv, row, now);
    size_t at = 0;
    while (at < csv->count && csv->segments[at].axis.first_bin_hz <= row->first_bin_hz)
        at++;
    double *power = csv->segments[csv->count].power;
    if (!power)
        CALLOC(power, csv->file.bins);
    *found = &csv->segments[at];
    memmove(*found + 1, *found, (csv->count++ - at) * sizeof **found);
    **found = (segment){.axis = *row, .power = power};
    return GPUFFT_OK;
}

static void merge(const gpufft_csv_log *csv, segment *into, uint64_t frames)
{
    const size_t bins = csv->file.bins;
    const float *power = csv->power;
    double *merged = into->power;
    for (size_t k = 0; !into->frames && k < bins; k++)
        merged[k] = csv->trace == GPUFFT_TRACE_MIN ? INFINITY : 0;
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
static void end_dwell(gpufft_csv_log *csv, gpufft_time now)
{
    const double dwell_s = seconds_between(csv->tuned, now);
    if (dwell_s < csv->hold_s)
        return;
    write_lines(csv, csv->count, false);
    csv->count = 0;
    csv->hold_s = csv->interval_s;
    csv->opened = csv->tuned =
        gpufft_time_add(csv->tuned, dwell_s - fmod(dwell_s, csv->interval_s));
}

/* Whether `row` begins another round of the tunings, in whatever order they come. */
static bool starts_round(const gpufft_csv_log *csv, const gpufft_row *row)
{
    uint64_t most = 0;
    uint64_t here = 0;
    for (const segment *each = csv->segments; each < csv->segments + csv->count; each++) {
        most = each->visits > most ? each->visits : most;
        if (each->visits > here && is_near(csv, &each->axis, row))
            here = each->visits;
    }
    return here == most;
}

/* A sweep that dwells for longer than the interval shows itself when it turns back, after two
 * dwells of one length. An interval under a second asks for more lines than a sweep has. */
static bool learn_dwell(gpufft_csv_log *csv, const gpufft_row *row, gpufft_time now)
{
    const double dwell_s = seconds_between(csv->arrived, now);
    const double step_hz = row->first_bin_hz - csv->last.first_bin_hz;
    const bool slow = csv->interval_s >= 1 && dwell_s >= csv->hold_s && dwell_s <= MOST_DWELL_S;
    const bool turns = step_hz * csv->step_hz < 0 && !is_near(csv, row, &csv->last) &&
                       fabs(dwell_s - csv->dwell_s) <= DWELL_TOLERANCE * dwell_s;
    csv->dwell_s = dwell_s;
    csv->step_hz = step_hz;
    if (slow && turns)
        csv->hold_s = (1 + DWELL_TOLERANCE) * dwell_s;
    return slow && turns;
}

/* Once the interval is over, a sweep keeps its stamp until it comes round, or pauses. */
static void retune(gpufft_csv_log *csv, const gpufft_row *row, gpufft_time now)
{
    const bool due = seconds_between(csv->opened, now) >= csv->interval_s;
    const bool paused = seconds_between(csv->tuned, now) >= 2 * csv->hold_s;
    const bool learned = learn_dwell(csv, row, now);
    csv->tuned = csv->arrived = now;
    if (learned || csv->count == 0 || (due && (paused || starts_round(csv, row))))
        end_sweep(csv, now);
}

gpufft_status gpufft_csv_log_process(gpufft_csv_log *csv, const float *levels,
                                     const gpufft_row *row)
{
    REQUIRE(csv, "csv must not be NULL");
    TRY(gpufft_require_row(levels, row));
    const gpufft_time now = gpufft_row_time(&csv->clock, row);
    const bool stays = csv->open && gpufft_same_axis(row, &csv->last);
    if (!csv->open || seconds_between(csv->last.time, now) < 0) {
        end_sweep(csv, now);
        csv->tuned = csv->arrived = now;
    } else if (stays) {
        end_dwell(csv, now);
    } else {
        retune(csv, row, now);
    }
    csv->open = true;
    csv->last = *row;
    csv->last.time = now;

    segment *into = NULL;
    TRY(find_segment(csv, row, now, &into));
    into->visits += !stays || !into->visits;
    gpufft_to_power(csv->power, levels, csv->file.bins, row->unit);
    merge(csv, into, row->frames);
    /* The line does not wait for the next row, which may be long in coming. */
    end_dwell(csv, gpufft_time_add(now, (double)row->sample_step / row->sample_rate_hz));
    return gpufft_csv_file_check(&csv->file);
}

gpufft_status gpufft_csv_log_flush(gpufft_csv_log *csv)
{
    REQUIRE(csv, "csv must not be NULL");
    write_lines(csv, csv->count, true);
    return gpufft_csv_file_flush(&csv->file);
}
