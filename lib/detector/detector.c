/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/detector.h>

#include "base/error.h"
#include "detector/floor.h"
#include "detector/survey.h"
#include "detector/tracker.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How often noise may pass the lower threshold, and a signal may fade under its usual level. */
#define HOLD_RATE 1e-4
#define FADE_RATE 1e-3
/* A peak stands at least 3 dB over the valleys beside it. */
#define PROMINENCE 2.0
/* More rows than a break or a spoiled frame cuts short: the monitor's average has changed. */
#define MAX_MISFITS 4

struct gpufft_detector {
    gpufft_detector_config config; /* With defaults filled in. Its arrays are not kept. */
    float *mask;
    noise_floor floor;
    tracker tracker;
    survey survey;
    row_clock clock;
    cells cells;
    uint64_t thresholds_frames; /* Of the rows that the thresholds suit. 0 if they are stale. */
    gpufft_row origin;          /* The first row since a break. */
    gpufft_row last;
    bool open;      /* Whether rows have come since the last flush. */
    bool expecting; /* Whether the next row to be judged is the first since then. */
};

static gpufft_status check_channels(const gpufft_detector_config *config)
{
    REQUIRE(config->channel_count <= GPUFFT_MAX_DETECTOR_CHANNELS,
            "channels must number at most %zu", GPUFFT_MAX_DETECTOR_CHANNELS);
    REQUIRE(config->channels || !config->channel_count, "channels must not be NULL");
    for (size_t i = 0; i < config->channel_count; i++) {
        const gpufft_channel *channel = &config->channels[i];
        REQUIRE(isfinite(channel->center_hz) && isfinite(channel->width_hz) &&
                    channel->width_hz > 0,
                "channels[%zu] must have a finite centre and a positive width, not %g and %g", i,
                channel->center_hz, channel->width_hz);
    }
    return GPUFFT_OK;
}

/* Checks each number, and puts its default in place of 0. */
static gpufft_status complete(gpufft_detector_config *config)
{
    const struct {
        const char *name;
        double *value;
        double usual;
        double least;
        double most;
    } numbers[] = {
        {"false_alarm_rate", &config->false_alarm_rate, 1e-12, 1e-100, 0.1},
        {"min_snr_db", &config->min_snr_db, 1, 0, 200},
        {"hysteresis_db", &config->hysteresis_db, 6, 0, 200},
        {"max_gap_s", &config->max_gap_s, 0, 0, 1e9},
        {"max_gap_hz", &config->max_gap_hz, 0, 0, 1e15},
        {"min_duration_s", &config->min_duration_s, 0, 0, 1e9},
        {"max_duration_s", &config->max_duration_s, 5, 0, INFINITY},
        {"floor_time_s", &config->floor_time_s, 10, 0, INFINITY},
        {"floor_width", &config->floor_width, 1 / 3.0, 0, 1},
        {"report_interval_s", &config->report_interval_s, 1, 0, INFINITY},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        double *value = numbers[i].value;
        if (*value == 0)
            *value = numbers[i].usual;
        REQUIRE(*value >= numbers[i].least && *value <= numbers[i].most,
                "%s must be from %g to %g, not %g", numbers[i].name, numbers[i].least,
                numbers[i].most, *value);
    }
    if (config->max_peaks == 0)
        config->max_peaks = 10;
    return GPUFFT_OK;
}

static gpufft_status check_trace(gpufft_trace trace)
{
    REQUIRE(trace == GPUFFT_TRACE_MEAN || trace == GPUFFT_TRACE_MAX,
            "bursts are found in the mean or the max trace, not in \"%s\"",
            gpufft_trace_name(trace));
    return GPUFFT_OK;
}

static gpufft_status check(const gpufft_detector_config *config)
{
    TRY(gpufft_require_bins(config->bins));
    TRY(check_trace(config->trace));
    REQUIRE(config->mask.count <= 1 || config->mask.count == config->bins,
            "mask must have 1 level or %zu, one for each bin, not %zu", config->bins,
            config->mask.count);
    REQUIRE(config->mask.values || !config->mask.count, "mask must not be NULL");
    TRY(gpufft_require_finite("mask", config->mask.values, config->mask.count));
    return check_channels(config);
}

static gpufft_span span_of(const gpufft_detector *self, uint64_t sample_start, uint64_t sample_end)
{
    const gpufft_row *origin = &self->origin;
    /* Timed from the latest row, as the rows' clock may have drifted from the count since. */
    const gpufft_row *last = &self->last;
    const double seconds =
        (double)(int64_t)(sample_start - last->sample_start) / last->sample_rate_hz;
    return (gpufft_span){.sample_start = sample_start,
                         .sample_count = sample_end - sample_start,
                         .center_freq_hz = origin->center_freq_hz,
                         .sample_rate_hz = origin->sample_rate_hz,
                         .time = gpufft_time_add(last->time, seconds),
                         .unit = origin->unit,
                         .time_known = origin->time_known};
}

static void emit_event(void *context, const track *signal, bool unfinished)
{
    const gpufft_detector *self = context;
    const gpufft_row *axis = &self->origin;
    const outline *shape = &signal->outline;
    const band edges = outline_edges(shape);
    const double lower_hz = axis->first_bin_hz + (edges.lo - 0.5) * axis->bin_hz;
    const gpufft_event event = {
        .span = span_of(self, shape->sample_start, shape->sample_end),
        .freq_lower_hz = axis->one_sided ? fmax(lower_hz, axis->center_freq_hz) : lower_hz,
        .freq_upper_hz = axis->first_bin_hz + (edges.hi + 0.5) * axis->bin_hz,
        .peak_freq_hz = axis->first_bin_hz + shape->peak_bin * axis->bin_hz,
        .level = gpufft_to_level(shape->peak, axis->unit),
        .snr_db = 10 * log10((double)shape->peak / shape->noise),
        .unfinished = unfinished};
    const double duration_s = (double)event.span.sample_count / axis->sample_rate_hz;
    if (self->config.on_event && (shape->evidence > 0 || self->mask) &&
        (duration_s >= self->config.min_duration_s || unfinished || signal->continued))
        self->config.on_event(self->config.context, &event);
}

static gpufft_status allocate(gpufft_detector *self)
{
    const gpufft_detector_config *config = &self->config;
    const size_t bins = config->bins;
    CALLOC(self->cells.power, bins);
    CALLOC(self->cells.start, bins);
    CALLOC(self->cells.hold, bins);
    if (config->mask.count) {
        CALLOC(self->mask, bins);
        for (size_t k = 0; k < bins; k++)
            self->mask[k] = config->mask.values[k % config->mask.count];
    }
    self->floor.bins = bins;
    self->floor.width = (size_t)ceil(config->floor_width * (double)bins);
    self->floor.memory_s = config->floor_time_s;
    self->floor.trace = config->trace;
    TRY(gpufft_floor_init(&self->floor));
    self->cells.noise = self->floor.noise;
    self->cells.bins = (int32_t)bins;
    self->tracker = (tracker){.max_gap_s = config->max_gap_s,
                              .max_duration_s = config->max_duration_s,
                              .finish = emit_event,
                              .context = self};
    TRY(gpufft_tracker_init(&self->tracker, bins));
    return gpufft_survey_init(&self->survey, config);
}

gpufft_status gpufft_detector_create(gpufft_detector **detector,
                                     const gpufft_detector_config *config)
{
    REQUIRE(detector, "detector must not be NULL");
    *detector = NULL;
    REQUIRE(config, "config must not be NULL");
    TRY(check(config));
    gpufft_detector_config completed = *config;
    TRY(complete(&completed));

    gpufft_detector *self = NULL;
    CALLOC(self, 1);
    self->config = completed;
    const gpufft_status status = allocate(self);
    if (status == GPUFFT_OK)
        *detector = self;
    else
        gpufft_detector_destroy(self);
    return status;
}

void gpufft_detector_destroy(gpufft_detector *detector)
{
    if (!detector)
        return;
    gpufft_survey_free(&detector->survey);
    gpufft_tracker_free(&detector->tracker);
    gpufft_floor_free(&detector->floor);
    free(detector->cells.power);
    free(detector->cells.start);
    free(detector->cells.hold);
    free(detector->mask);
    free(detector);
}

/* The multiple of the noise floor that the mean of `rows` cells must pass. */
static double threshold(const gpufft_detector *self, const noise_model *model, double rows)
{
    return fmax(
        gpufft_noise_threshold(model, self->config.false_alarm_rate, rows, self->floor.error),
        model->mean * pow(10, self->config.min_snr_db / 10));
}

static void set_thresholds(gpufft_detector *self, const gpufft_row *row)
{
    const gpufft_detector_config *config = &self->config;
    const noise_model model = gpufft_noise_model(row, config->trace);
    const float start = (float)threshold(self, &model, 1);
    /* Half of min_snr_db allows for a floor that is no better known than the threshold assumes. */
    const float clear = (float)fmax(gpufft_noise_threshold(&model, HOLD_RATE, 1, self->floor.error),
                                    model.mean * pow(10, fmin(config->min_snr_db, 1) / 20));
    const float hysteresis = (float)pow(10, -config->hysteresis_db / 10);

    cells *levels = &self->cells;
    if (self->mask)
        gpufft_to_power(levels->start, self->mask, config->bins, row->unit);
    else
        for (size_t k = 0; k < config->bins; k++)
            levels->start[k] = levels->noise[k] * start;
    for (size_t k = 0; k < config->bins; k++)
        levels->hold[k] = lower(levels->start[k],
                                higher(levels->start[k] * hysteresis, levels->noise[k] * clear));

    /* The less averaging, the wider the holes that chance leaves in a noise-like signal. */
    const double gap = fmax(2 + 6 * model.spread, config->max_gap_hz / row->bin_hz);
    levels->gap = (int32_t)fmin(gap, (double)config->bins);
    levels->group = (float)gpufft_bins_in_cell(row);
    levels->fade = (float)(gpufft_noise_level(model.body, 1 - FADE_RATE) / model.mean / 2);
    self->thresholds_frames = row->frames;
}

static void emit_report(gpufft_detector *self)
{
    survey *gathered = &self->survey;
    if (gathered->frames == 0)
        return;
    const noise_model model = gpufft_noise_model(&gathered->first, self->config.trace);
    const double rows = gathered->frames / (double)gathered->first.frames;
    gpufft_report report = {.span =
                                span_of(self, gathered->first.sample_start, gathered->sample_end)};
    gpufft_survey_close(gathered, self->floor.noise, threshold(self, &model, rows),
                        fmax(PROMINENCE, exp(6 * model.spread / sqrt(rows))), &report);
    self->config.on_report(self->config.context, &report);
}

/* Judges the row that is in cells.power. */
static void judge(gpufft_detector *self, const gpufft_row *row)
{
    if (self->thresholds_frames != row->frames)
        set_thresholds(self, row);
    if (self->config.on_report) {
        gpufft_survey_add(&self->survey, &self->cells, row);
        const uint64_t samples =
            row->sample_start + row->sample_step - self->survey.first.sample_start;
        if ((double)samples / row->sample_rate_hz >= self->config.report_interval_s)
            emit_report(self);
    }
    if (self->expecting) {
        cells background = self->cells;
        background.power = self->floor.background;
        gpufft_tracker_expect(&self->tracker, &background, row);
        self->expecting = false;
    }
    gpufft_tracker_step(&self->tracker, &self->cells, row);
}

static void judge_held(void *context, const float *power, const gpufft_row *row)
{
    gpufft_detector *self = context;
    memcpy(self->cells.power, power, self->config.bins * sizeof *power);
    judge(self, row);
}

static void settle_floor(gpufft_detector *self)
{
    self->thresholds_frames = 0;
    gpufft_floor_settle(&self->floor, judge_held, self);
}

void gpufft_detector_flush(gpufft_detector *detector)
{
    if (!detector || !detector->open)
        return;
    if (!detector->floor.known && detector->floor.count)
        settle_floor(detector);
    gpufft_tracker_flush(&detector->tracker);
    emit_report(detector);
    detector->open = false;
}

gpufft_status gpufft_detector_process(gpufft_detector *detector, const float *levels,
                                      const gpufft_row *row)
{
    REQUIRE(detector, "detector must not be NULL");
    TRY(gpufft_require_row(levels, row));
    noise_floor *floor = &detector->floor;

    const bool new_floor = !gpufft_same_axis(row, &detector->last) || floor->misfits >= MAX_MISFITS;
    if (new_floor || row->after_break || row->sample_start <= detector->last.sample_start)
        gpufft_detector_flush(detector);
    if (new_floor)
        gpufft_floor_forget(floor);
    detector->last = *row;
    detector->last.time = gpufft_row_time(&detector->clock, row);
    if (!detector->open) {
        detector->origin = detector->last;
        detector->open = detector->expecting = true;
    }

    float *power = detector->cells.power;
    gpufft_to_power(power, levels, detector->config.bins, row->unit);
    if (floor->known) {
        if (gpufft_floor_follow(floor, power, row))
            detector->thresholds_frames = 0;
        judge(detector, row);
    } else if (gpufft_floor_hold(floor, power, row)) {
        settle_floor(detector);
    }
    return GPUFFT_OK;
}
