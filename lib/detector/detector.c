/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/detector.h>

#include "base/arithmetic.h"
#include "detector/neighbours.h"
#include "detector/news.h"
#include "detector/reporter.h"
#include "detector/screen.h"
#include "detector/settings.h"
#include "detector/steady.h"
#include "detector/tunings.h"
#include "monitor/row_input.h"

#include <stdlib.h>

/* A peak stands at least 3 dB over the valleys beside it. */
#define PROMINENCE 2.0
/* A radio's spike lies this near to its centre, and has a core no wider than the second. */
enum { SPIKE_REACH = 2, SPIKE_BINS = 32 };

struct gpufft_detector {
    gpufft_detector_config config;
    screen screen;
    tunings tunings;
    noise_floor *floor; /* That of the last row. */
    thresholds limits;
    tracker tracker;
    steadies steadies;
    reporter reporter;
    uint32_t *flags; /* Of a held row. */
    row_clock clock;
    uint64_t limits_frames; /* Of the rows that the thresholds suit. 0 if they are stale. */
    gpufft_row origin;      /* The first row since a break. */
    gpufft_row last;
    bool open;         /* Whether rows have come since the last flush. */
    float spike_level; /* Of the strongest signal that has stayed at the centre through a retune. */
};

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

/** The bins at the centre, if the rows hold it. */
static band center_bins(const gpufft_detector *self, const gpufft_row *row)
{
    const double bins = (double)self->config.bins;
    const double place = (row->center_freq_hz - row->first_bin_hz) / row->bin_hz;
    const int32_t bin = (int32_t)lround(fmin(fmax(place, -bins), 2 * bins));
    return band_meet(band_widen((band){bin, bin}, SPIKE_REACH), (band){0, (int32_t)bins - 1});
}

static bool is_at_center(const gpufft_detector *self, const track *signal)
{
    const int32_t peak_bin = signal->outline.peak_bin;
    return signal->in_background && band_width(signal->core) <= SPIKE_BINS &&
           band_holds(center_bins(self, &self->origin), (band){peak_bin, peak_bin});
}

/* The share of an event's power that its occupied bandwidth holds. */
#define OCCUPIED 0.99

typedef struct {
    const gpufft_detector *detector;
    void (*listener)(void *context, const gpufft_event *event);
    bool unfinished;
} delivery;

static void deliver(void *context, const track *signal)
{
    const delivery *to = context;
    const gpufft_detector *self = to->detector;
    const gpufft_row *axis = &self->origin;
    const outline *shape = &signal->outline;
    const band edges = outline_edges(shape);
    const double lower_hz = axis->first_bin_hz + (edges.lo - 0.5) * axis->bin_hz;
    const double middle_bin = gpufft_energy_middle(&signal->energy, OCCUPIED, shape->peak_bin);
    const gpufft_event event = {
        .span = span_of(self, shape->sample_start, shape->sample_end),
        .freq_lower_hz = axis->one_sided ? fmax(lower_hz, axis->center_freq_hz) : lower_hz,
        .freq_upper_hz = axis->first_bin_hz + (edges.hi + 0.5) * axis->bin_hz,
        .peak_freq_hz = axis->first_bin_hz + shape->peak_bin * axis->bin_hz,
        .level = gpufft_to_level(shape->peak, axis->unit),
        .snr_db = 10 * log10((double)shape->peak / shape->noise),
        .unfinished = to->unfinished,
        .occupied_bandwidth_hz = gpufft_energy_width(&signal->energy, OCCUPIED) * axis->bin_hz,
        .power = gpufft_band_power(gpufft_energy_power(&signal->energy), axis),
        .center_hz = axis->first_bin_hz + middle_bin * axis->bin_hz,
        .kind = signal->in_background ? GPUFFT_EVENT_STEADY : GPUFFT_EVENT_BURST};
    to->listener(self->config.context, &event);
}

static void emit_event(void *context, const track *signal, news kind)
{
    const gpufft_detector *self = context;
    delivery to = {self, kind == NEWS_ONSET ? self->config.on_onset : self->config.on_event,
                   kind != NEWS_END};
    if (!to.listener || (signal->level < 10 * self->spike_level && is_at_center(self, signal)))
        return;
    if (kind == NEWS_ONSET || self->config.max_gap_hz > 0)
        deliver(&to, signal);
    else
        gpufft_each_neighbour(signal, deliver, &to);
}

static gpufft_status init(gpufft_detector *self, gpufft_device *device,
                          const gpufft_detector_config *config)
{
    TRY(gpufft_settings_copy(&self->config, config));
    CALLOC(self->flags, GPUFFT_FLAG_WORDS(config->bins) + 1);
    TRY(gpufft_thresholds_init(&self->limits, config->bins));
    self->tracker = (tracker){.config = &self->config, .tell = emit_event, .context = self};
    TRY(gpufft_tracker_init(&self->tracker));
    TRY(gpufft_steadies_init(&self->steadies, &self->tracker));
    TRY(gpufft_reporter_init(&self->reporter, &self->config));
    return gpufft_screen_open(&self->screen, device, config->bins);
}

static gpufft_status create_on(gpufft_detector **detector, gpufft_device *device,
                               const gpufft_detector_config *config)
{
    CREATE(detector, init, gpufft_detector_destroy, device, config);
}

gpufft_status gpufft_detector_create(gpufft_detector **detector,
                                     const gpufft_detector_config *config)
{
    REQUIRE(detector, "detector must not be NULL");
    *detector = NULL;
    REQUIRE(config, "config must not be NULL");
    gpufft_device *host = NULL;
    if (!config->device)
        TRY(gpufft_device_open(&host, "cpu"));
    const gpufft_status status = create_on(detector, host ? host : config->device, config);
    gpufft_device_close(host);
    return status;
}

void gpufft_detector_destroy(gpufft_detector *detector)
{
    if (!detector)
        return;
    gpufft_screen_close(&detector->screen);
    gpufft_reporter_free(&detector->reporter);
    gpufft_steadies_free(&detector->steadies);
    gpufft_tracker_free(&detector->tracker);
    gpufft_thresholds_free(&detector->limits);
    gpufft_tunings_free(&detector->tunings);
    gpufft_settings_free(&detector->config);
    free(detector->flags);
    free(detector);
}

static void emit_report(gpufft_detector *self)
{
    reporter *gathered = &self->reporter;
    if (gathered->frames == 0)
        return;
    const noise_model model = gpufft_noise_model(&gathered->first, self->config.trace);
    const double rows = gathered->frames / (double)gathered->first.frames;
    gpufft_report report = {.span =
                                span_of(self, gathered->first.sample_start, gathered->sample_end)};
    gpufft_reporter_close(gathered, &self->limits.bursts,
                          gpufft_threshold(&self->config, &model, rows, self->floor->error),
                          fmax(PROMINENCE, exp(6 * model.spread / sqrt(rows))), &report);
    if (self->config.on_report)
        self->config.on_report(self->config.context, &report);
}

static bool ends_report(const gpufft_detector *self, const gpufft_row *first, const gpufft_row *row)
{
    const uint64_t start =
        self->reporter.frames > 0 ? self->reporter.first.sample_start : first->sample_start;
    return (double)(row->sample_start + row->sample_step - start) / row->sample_rate_hz >=
           self->config.report_interval_s;
}

/** Moves on to `row`. True if the thresholds have changed for it. */
static bool turn_to(gpufft_detector *self, const gpufft_row *row)
{
    gpufft_tracker_turn_to(&self->tracker, row);
    if (self->limits_frames == row->frames)
        return false;
    gpufft_thresholds_set(&self->limits, &self->config, self->floor, row);
    gpufft_steadies_review(&self->steadies, &self->limits, self->floor, self->origin.sample_start);
    self->limits_frames = row->frames;
    return true;
}

/** Noise often passes the lower threshold, which matters only to what is going on. */
static bool matter(const gpufft_detector *self, const uint32_t *flags)
{
    return flags[self->screen.words - 1] || self->tracker.count > 0;
}

/** `tiles` is NULL if the flags do not matter. */
static void judge(gpufft_detector *self, const float *tiles, const uint32_t *flags,
                  const gpufft_row *row)
{
    const cells *levels = &self->limits.bursts;
    const bool any_tiles = gpufft_thresholds_load(&self->limits, tiles, tiles ? flags : NULL);
    if (gpufft_steadies_watch(&self->steadies, &self->limits, any_tiles, self->floor))
        self->limits_frames = 0;
    if (any_tiles)
        gpufft_thresholds_flatten(&self->limits);
    gpufft_reporter_add(&self->reporter, any_tiles ? levels : NULL, &self->steadies, row);
    if (any_tiles && gpufft_tracker_look(&self->tracker, levels))
        gpufft_steadies_claim(&self->steadies, levels);
    gpufft_tracker_step(&self->tracker, levels);
    if (ends_report(self, row, row))
        emit_report(self);
}

/* Held rows are on the host already. */
static void judge_held(void *context, const float *power, const gpufft_row *row)
{
    gpufft_detector *self = context;
    turn_to(self, row);
    const gpufft_screen_buffers pass = {.levels = power,
                                        .upper = self->limits.upper,
                                        .lower = self->limits.lower,
                                        .alarm = self->limits.bursts.start,
                                        .flags = self->flags,
                                        .power = self->floor->scratch,
                                        .sum = self->reporter.sum};
    gpufft_screen_on_host(pass, self->config.bins, row);
    judge(self, matter(self, self->flags) ? pass.power : NULL, self->flags, row);
}

static void settle_floor(gpufft_detector *self)
{
    if (self->floor->known || self->floor->count == 0)
        return;
    self->limits_frames = 0;
    gpufft_floor_settle(self->floor, judge_held, self);
    self->limits_frames = 0;
}

void gpufft_detector_flush(gpufft_detector *detector)
{
    if (!detector || !detector->open)
        return;
    settle_floor(detector);
    gpufft_tracker_flush(&detector->tracker);
    gpufft_steadies_flush(&detector->steadies);
    emit_report(detector);
    detector->open = false;
}

void gpufft_detector_pause(gpufft_detector *detector, bool end_bursts)
{
    if (!detector || !detector->open)
        return;
    settle_floor(detector);
    gpufft_retire_tracks(&detector->tracker, end_bursts ? RETIRE_ALL : RETIRE_ENDED);
    if (end_bursts)
        emit_report(detector);
}

/** A spike that is the radio's own stays at the centre when that moves, as it does with `row`. */
static gpufft_status look_for_spike(gpufft_detector *self, const float *levels,
                                    const gpufft_row *row)
{
    float level = 0;
    for (size_t i = 0; i < self->steadies.count; i++)
        if (is_at_center(self, &self->steadies.signals[i].signal))
            level = higher(level, self->steadies.signals[i].signal.level);
    const band center = center_bins(self, row);
    if (level <= self->spike_level || center.lo > center.hi)
        return GPUFFT_OK;
    const float *power = NULL;
    TRY(gpufft_screen_fetch(&self->screen, levels, row->unit, &power));
    if (power[gpufft_peak_bin(power, center)] * 10 > level)
        self->spike_level = level;
    return GPUFFT_OK;
}

static bool follows(const gpufft_row *row, const gpufft_row *before)
{
    return gpufft_same_axis(row, before) && !row->after_break &&
           row->sample_start > before->sample_start;
}

static void note_row(gpufft_detector *self, const gpufft_row *row)
{
    self->last = *row;
    self->last.time = gpufft_row_time(&self->clock, row);
}

static gpufft_status begin_stretch(gpufft_detector *self, const float *levels,
                                   const gpufft_row *row)
{
    if (self->open && row->center_freq_hz != self->last.center_freq_hz) {
        settle_floor(self);
        TRY(look_for_spike(self, levels, row));
    }
    gpufft_detector_flush(self);
    TRY(gpufft_tunings_find(&self->tunings, &self->config, row, &self->floor));
    self->origin = *row;
    self->limits_frames = 0;
    self->open = true;
    return GPUFFT_OK;
}

/* A signal teaches the floor only once it has lasted for a good part of the floor's memory. */
static gpufft_status feed_floor(gpufft_detector *self, const float *levels, const gpufft_row *row)
{
    const float *power = NULL;
    TRY(gpufft_screen_fetch(&self->screen, levels, row->unit, &power));
    band *bursts = self->tracker.stretches;
    const size_t count =
        gpufft_tracker_list_young(&self->tracker, self->config.floor_time_s / 4, bursts);
    if (gpufft_floor_follow(self->floor, power, row, bursts, count))
        self->limits_frames = 0;
    return GPUFFT_OK;
}

/** Judges rows that are alike. New thresholds send the rest of them through the screen again. */
static gpufft_status judge_rows(gpufft_detector *self, const float *levels, const gpufft_row *rows,
                                size_t count)
{
    const size_t bins = self->config.bins;
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        note_row(self, &rows[i]);
        if (gpufft_floor_wants(self->floor, &rows[i]))
            TRY(feed_floor(self, levels + i * bins, &rows[i]));
        const bool changed = turn_to(self, &rows[i]);
        if (changed)
            TRY(gpufft_screen_set_bounds(&self->screen, self->limits.upper));
        if (changed || i == 0) {
            first = i;
            TRY(gpufft_screen_run(&self->screen, levels + i * bins, count - i, rows,
                                  self->reporter.sum, i == 0 ? 0 : count));
        }
        const uint32_t *flags = gpufft_screen_flags(&self->screen, i - first);
        const float *tiles = NULL;
        if (matter(self, flags))
            TRY(gpufft_screen_tiles(&self->screen, i - first, &tiles));
        judge(self, tiles, flags, &rows[i]);
    }
    return GPUFFT_OK;
}

/** Takes at least one of the rows, and sets *count to those that it took. */
static gpufft_status take_rows(gpufft_detector *self, const float *levels, const gpufft_row *rows,
                               size_t *count)
{
    if (!self->open || !follows(rows, &self->last) || self->floor->misfits >= FLOOR_MAX_MISFITS)
        TRY(begin_stretch(self, levels, rows));
    const size_t most = self->floor->known && gpufft_floor_fits(self->floor, rows)
                            ? min_size(*count, self->screen.capacity)
                            : 1;
    for (*count = 1; *count < most; ++*count) {
        const gpufft_row *row = &rows[*count];
        if (!follows(row, row - 1) || row->frames != rows->frames ||
            ends_report(self, rows, row - 1))
            break;
    }
    if (self->floor->known)
        return judge_rows(self, levels, rows, *count);

    const float *power = NULL;
    TRY(gpufft_screen_fetch(&self->screen, levels, rows->unit, &power));
    note_row(self, rows);
    if (gpufft_floor_hold(self->floor, power, rows))
        settle_floor(self);
    return GPUFFT_OK;
}

gpufft_status gpufft_detector_process_rows(gpufft_detector *detector, const float *levels,
                                           const gpufft_row *rows, size_t count)
{
    REQUIRE(detector, "detector must not be NULL");
    for (size_t i = 0; i < count; i++)
        TRY(gpufft_require_row(levels, rows ? &rows[i] : NULL));
    TRY(gpufft_pipeline_fault(detector->screen.base.pipeline));
    for (size_t done = 0, taken = 0; done < count; done += taken) {
        taken = count - done;
        TRY(take_rows(detector, levels + done * detector->config.bins, rows + done, &taken));
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_detector_process(gpufft_detector *detector, const float *levels,
                                      const gpufft_row *row)
{
    return gpufft_detector_process_rows(detector, levels, row, 1);
}

gpufft_status gpufft_detector_configure(gpufft_detector *detector,
                                        const gpufft_detector_config *config)
{
    REQUIRE(detector && config, "detector and config must not be NULL");
    REQUIRE(config->bins == detector->config.bins && config->trace == detector->config.trace,
            "a detector's bins and trace cannot be changed");
    gpufft_detector_config copy;
    TRY(gpufft_settings_copy(&copy, config));
    reporter fresh = {0};
    const gpufft_status status = gpufft_reporter_init(&fresh, &copy);
    if (status != GPUFFT_OK) {
        gpufft_reporter_free(&fresh);
        gpufft_settings_free(&copy);
        return status;
    }
    if (!gpufft_reporter_is_for(&detector->reporter, &copy)) {
        emit_report(detector);
        const reporter old = detector->reporter;
        detector->reporter = fresh;
        fresh = old;
    }
    gpufft_reporter_free(&fresh);
    gpufft_settings_free(&detector->config);
    detector->config = copy;
    detector->limits_frames = 0;
    return GPUFFT_OK;
}
