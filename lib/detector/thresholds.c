/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/thresholds.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "monitor/row_input.h"

#include <stdlib.h>
#include <string.h>

/* How often noise may pass the lower threshold, and a signal may fade under its usual level. */
#define HOLD_RATE 1e-4
#define FADE_RATE 1e-3
/* How often the background of plain noise may be taken to hold a signal. */
#define RAISED_RATE 1e-5
/* A floor is not known so well that less than 3 dB over it is surely a steady signal. */
#define LEAST_STEADY 2.0

gpufft_status gpufft_thresholds_init(thresholds *self, size_t bins)
{
    CALLOC(self->bursts.power, bins);
    CALLOC(self->bursts.hold, bins);
    CALLOC(self->background.start, bins);
    CALLOC(self->background.hold, bins);
    CALLOC(self->upper, 3 * bins);
    CALLOC(self->known, GPUFFT_FLAG_WORDS(bins));
    CALLOC(self->covers, bins / 2 + 1);
    self->lower = self->upper + bins;
    self->bursts.start = self->lower + bins;
    self->bursts.known = self->known;
    self->bursts.bins = self->background.bins = (int32_t)bins;
    return GPUFFT_OK;
}

void gpufft_thresholds_free(thresholds *self)
{
    void *const arrays[] = {self->bursts.power,    self->bursts.hold, self->background.start,
                            self->background.hold, self->upper,       self->known,
                            self->covers};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

double gpufft_threshold(const gpufft_detector_config *config, const noise_model *model, double rows,
                        double floor_error)
{
    return fmax(gpufft_noise_threshold(model, config->false_alarm_rate, rows, floor_error),
                model->mean * pow(10, config->min_snr_db / 10));
}

static double in_db(double level, gpufft_unit unit)
{
    return gpufft_unit_is_db(unit) ? level : gpufft_to_level(level, GPUFFT_UNIT_DBFS);
}

/* Straight in dB from point to point, and level beyond the first and the last. */
static void draw_mask(float *levels_db, const gpufft_detector_config *config, const gpufft_row *row)
{
    const gpufft_mask_point *first = config->mask_points, *next = first;
    const gpufft_mask_point *last = first + config->mask_point_count - 1;
    for (size_t k = 0; k < config->bins; k++) {
        const double hz = row->first_bin_hz + (double)k * row->bin_hz;
        while (next < last && next->freq_hz < hz)
            next++;
        double db = in_db(next->level, row->unit);
        if (next > first && next->freq_hz > hz)
            db += (in_db(next[-1].level, row->unit) - db) * (next->freq_hz - hz) /
                  (next->freq_hz - next[-1].freq_hz);
        levels_db[k] = (float)fmin(fmax(db, GPUFFT_FLOOR_DB), -GPUFFT_FLOOR_DB);
    }
}

/** False if there is no mask. */
static bool set_mask(thresholds *self, const gpufft_detector_config *config, const gpufft_row *row)
{
    const gpufft_levels *mask = &config->mask;
    float *levels = self->upper;
    if (config->mask_point_count)
        draw_mask(levels, config, row);
    else if (mask->count)
        for (size_t k = 0; k < config->bins; k++)
            levels[k] = mask->values[mask->count == 1 ? 0 : k];
    else
        return false;
    gpufft_to_power(self->bursts.start, levels, config->bins,
                    mask->count ? row->unit : GPUFFT_UNIT_DBFS);
    return true;
}

/* Every bin that reaches into the range. */
static void exclude(thresholds *self, const gpufft_row *row, double lower_hz, double upper_hz)
{
    const double bins = self->bursts.bins;
    const double from = floor((lower_hz - row->first_bin_hz) / row->bin_hz + 0.5);
    const double to = floor((upper_hz - row->first_bin_hz) / row->bin_hz + 0.5) + 1;
    for (size_t k = (size_t)fmin(fmax(from, 0), bins); (double)k < fmin(to, bins); k++)
        self->bursts.start[k] = self->upper[k] = self->background.start[k] =
            self->background.hold[k] = EXCLUDED;
}

static void set_exclusions(thresholds *self, const gpufft_detector_config *config,
                           const gpufft_row *row)
{
    for (size_t i = 0; i < config->exclude_count; i++)
        exclude(self, row, config->exclude[i].lower_hz, config->exclude[i].upper_hz);
    if (config->exclude_dc_hz > 0)
        exclude(self, row, row->center_freq_hz - config->exclude_dc_hz,
                row->center_freq_hz + config->exclude_dc_hz);
    if (config->exclude_edge_hz > 0) {
        const double lowest_hz = row->first_bin_hz - row->bin_hz / 2;
        const double highest_hz = lowest_hz + (double)config->bins * row->bin_hz;
        exclude(self, row, -INFINITY, lowest_hz + config->exclude_edge_hz);
        exclude(self, row, highest_hz - config->exclude_edge_hz, INFINITY);
    }
}

static void list_covers(thresholds *self)
{
    self->cover_count = 0;
    for (int32_t k = 0; k < self->bursts.bins; k++) {
        if (self->upper[k] <= self->bursts.hold[k])
            continue;
        if (self->cover_count == 0 || self->covers[self->cover_count - 1].hi < k - 1)
            self->covers[self->cover_count++].lo = k;
        self->covers[self->cover_count - 1].hi = k;
    }
}

/* The background is a mean of many rows, so it shows steady signals that no one row would. */
static void set_background(thresholds *self, const gpufft_detector_config *config,
                           const noise_floor *floor, bool masked)
{
    const noise_model *model = &floor->model;
    const double rows = (double)floor->quiet_rows;
    const double least =
        fmin(gpufft_threshold(config, model, 1, floor->error), LEAST_STEADY * model->mean);
    const float start = (float)fmax(gpufft_threshold(config, model, rows, floor->error), least);
    const float hold = (float)gpufft_noise_threshold(model, RAISED_RATE, rows, floor->error);
    cells *steady = &self->background;
    for (size_t k = 0; k < config->bins; k++) {
        steady->start[k] = masked ? self->bursts.start[k] : floor->noise[k] * start;
        steady->hold[k] = masked ? self->bursts.hold[k] : floor->noise[k] * lower(hold, start);
    }
    steady->power = floor->background;
    steady->noise = floor->noise;
    steady->group = self->bursts.group;
    steady->mean = (float)model->mean;
    steady->contrast = start / steady->mean;
    steady->gap = (int32_t)fmin(2 + 6 * model->spread / sqrt(rows), self->bursts.gap);
}

void gpufft_thresholds_set(thresholds *self, const gpufft_detector_config *config,
                           const noise_floor *floor, const gpufft_row *row)
{
    const noise_model *model = &self->model;
    self->model = gpufft_noise_model(row, config->trace);
    const float start = (float)gpufft_threshold(config, model, 1, floor->error);
    const float chance =
        (float)gpufft_noise_threshold(model, config->false_alarm_rate, 1, floor->error);
    /* Half of min_snr_db allows for a floor that is no better known than the threshold assumes. */
    const float clear = (float)fmax(gpufft_noise_threshold(model, HOLD_RATE, 1, floor->error),
                                    model->mean * pow(10, fmin(config->min_snr_db, 1) / 20));
    const float hysteresis = (float)pow(10, -config->hysteresis_db / 10);

    cells *levels = &self->bursts;
    const bool masked = set_mask(self, config, row);
    for (size_t k = 0; k < config->bins; k++) {
        levels->start[k] = masked ? levels->start[k] : floor->noise[k] * start;
        levels->hold[k] =
            lower(levels->start[k], higher(levels->start[k] * hysteresis, floor->noise[k] * clear));
    }
    levels->noise = floor->noise;
    levels->base = floor->background;
    /* The less averaging, the wider the holes that chance leaves in a noise-like signal. */
    levels->gap = (int32_t)fmin(2 + 6 * model->spread, (double)config->bins);
    levels->group = (float)gpufft_bins_in_cell(row);
    levels->fade = (float)(gpufft_noise_level(model->body, 1 - FADE_RATE) / model->mean / 2);
    levels->mean = (float)model->mean;
    levels->contrast = chance / levels->mean;
    set_background(self, config, floor, masked);
    const double asked = fmin(config->max_gap_hz / row->bin_hz, (double)config->bins);
    levels->gap = (int32_t)fmax(levels->gap, asked);
    self->background.gap = (int32_t)fmax(self->background.gap, asked);

    /* A steady signal is taken for noise that also wanders by as much as itself. */
    const float *raised = masked ? self->background.start : self->background.hold;
    for (size_t k = 0; k < config->bins; k++) {
        const float base = floor->background[k] > raised[k] ? floor->background[k] : 0;
        const float mean = base / (float)floor->model.mean;
        const float wander = higher(mean - floor->noise[k], 0);
        levels->start[k] = higher(levels->start[k], mean * chance + wander);
        self->upper[k] = higher(levels->hold[k], lower(mean * clear + wander, levels->start[k]));
        self->lower[k] = 0;
    }
    set_exclusions(self, config, row);
    list_covers(self);
}

static size_t tile_bytes(const cells *row, size_t first)
{
    return min_size(GPUFFT_TILE, (size_t)row->bins - first) * sizeof(float);
}

bool gpufft_thresholds_load(thresholds *self, const float *power, const uint32_t *flags)
{
    const cells *row = &self->bursts;
    uint32_t any = 0;
    for (size_t word = 0; word < GPUFFT_FLAG_WORDS((size_t)row->bins); word++) {
        const uint32_t wanted = flags ? flags[word] : 0;
        for (uint32_t left = self->known[word] | wanted; left; left &= left - 1) {
            const unsigned bit = (unsigned)__builtin_ctz(left);
            const size_t first = (32 * word + bit) * GPUFFT_TILE;
            if (wanted >> bit & 1U)
                memcpy(row->power + first, power + first, tile_bytes(row, first));
            else
                memset(row->power + first, 0, tile_bytes(row, first));
        }
        any |= self->known[word] = wanted;
    }
    return any;
}

void gpufft_thresholds_flatten(thresholds *self)
{
    const cells *row = &self->bursts;
    for (const band *cover = self->covers; cover < self->covers + self->cover_count; cover++) {
        const bool inner = cover->lo > 0 && cover->hi + 1 < row->bins;
        const float flank = inner ? lower(row->power[cover->lo - 1], row->power[cover->hi + 1]) : 0;
        const bool bridged = inner && flank > row->hold[cover->lo - 1];
        for (int32_t k = cover->lo; k <= cover->hi; k++) {
            if (!bridged && !cells_know(row, k)) {
                k |= GPUFFT_TILE - 1;
            } else if (row->power[k] <= self->upper[k]) {
                const float noise = row->noise[k] * row->mean;
                row->power[k] = bridged ? lower(flank, self->upper[k]) : lower(noise, row->hold[k]);
                self->known[k / GPUFFT_TILE / 32] |= 1U << (unsigned)k / GPUFFT_TILE % 32;
            }
        }
    }
}
