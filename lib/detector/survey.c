/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/survey.h"

#include "base/error.h"
#include "detector/background.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_same(const gpufft_channel *a, const gpufft_channel *b)
{
    return a->center_hz == b->center_hz && a->width_hz == b->width_hz;
}

typedef struct {
    gpufft_channel channel;
    size_t index;
} listed_channel;

static int by_channel(const void *first, const void *second)
{
    const listed_channel *a = first;
    const listed_channel *b = second;
    if (a->channel.center_hz != b->channel.center_hz)
        return a->channel.center_hz < b->channel.center_hz ? -1 : 1;
    if (a->channel.width_hz != b->channel.width_hz)
        return a->channel.width_hz < b->channel.width_hz ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static gpufft_status find_repeats(survey *self)
{
    CALLOC(self->repeated, self->channel_count);
    listed_channel *sorted = NULL;
    CALLOC(sorted, self->channel_count);
    for (size_t i = 0; i < self->channel_count; i++)
        sorted[i] = (listed_channel){self->channels[i], i};
    qsort(sorted, self->channel_count, sizeof *sorted, by_channel);
    for (size_t i = 1; i < self->channel_count; i++)
        self->repeated[sorted[i].index] = is_same(&sorted[i].channel, &sorted[i - 1].channel);
    free(sorted);
    return GPUFFT_OK;
}

gpufft_status gpufft_survey_init(survey *self, const gpufft_detector_config *config)
{
    self->bins = config->bins;
    self->channel_count = config->channel_count;
    self->max_peaks = config->max_peaks;
    CALLOC(self->sum, self->bins);
    CALLOC(self->floor, self->bins);
    CALLOC(self->peaks, self->bins / 2 + 1);
    if (self->channel_count == 0)
        return GPUFFT_OK;
    CALLOC(self->over_below, self->bins + 1);
    CALLOC(self->steady, self->bins);
    CALLOC(self->channels, self->channel_count);
    CALLOC(self->channel_bins, self->channel_count);
    CALLOC(self->busy_frames, self->channel_count);
    CALLOC(self->readings, self->channel_count);
    memcpy(self->channels, config->channels, self->channel_count * sizeof *self->channels);
    return find_repeats(self);
}

void gpufft_survey_free(survey *self)
{
    free(self->sum);
    free(self->floor);
    free(self->peaks);
    free(self->over_below);
    free(self->steady);
    free(self->channels);
    free(self->repeated);
    free(self->channel_bins);
    free(self->busy_frames);
    free(self->readings);
}

bool gpufft_survey_is_for(const survey *self, const gpufft_detector_config *config)
{
    bool same =
        self->max_peaks == config->max_peaks && self->channel_count == config->channel_count;
    for (size_t i = 0; i < self->channel_count && same; i++)
        same = is_same(&self->channels[i], &config->channels[i]);
    return same;
}

/* A channel's lower (side -1) or upper (side 1) edge, where bin k reaches from k to k + 1. */
static double edge_in(const gpufft_row *row, const gpufft_channel *channel, double side)
{
    const double offset_hz = channel->center_hz - row->first_bin_hz;
    return (offset_hz + side * channel->width_hz / 2) / row->bin_hz + 0.5;
}

static double channel_edge(const survey *self, size_t index, double side)
{
    return edge_in(&self->first, &self->channels[index], side);
}

bool gpufft_channel_is_within(const gpufft_channel *channel, const gpufft_row *row, size_t bins)
{
    const double from = edge_in(row, channel, -1);
    /* Rows end half a bin short of half the sample rate, where a channel may end. */
    return from >= 0 && from < (double)bins && edge_in(row, channel, 1) <= (double)bins + 1;
}

static void begin(survey *self, const gpufft_row *row)
{
    self->first = *row;
    const double bins = (double)self->bins;
    for (size_t i = 0; i < self->channel_count; i++) {
        self->busy_frames[i] = 0;
        self->channel_bins[i] = (band){0, -1};
        if (self->repeated[i] || !gpufft_channel_is_within(&self->channels[i], row, self->bins))
            continue;
        const double from = channel_edge(self, i, -1);
        const double to = channel_edge(self, i, 1);
        /* The bins whose centres it holds, or else the one that holds it. */
        band inside = {(int32_t)ceil(from - 0.5), (int32_t)ceil(fmin(to, bins) - 0.5) - 1};
        if (inside.hi < inside.lo)
            inside.lo = inside.hi = (int32_t)fmin((from + to) / 2, bins - 1);
        self->channel_bins[i] = inside;
    }
}

/** `levels` is NULL for rows with no burst. */
static void count_busy(survey *self, const cells *levels, double frames)
{
    if (frames == 0)
        return;
    int32_t over = 0;
    for (size_t k = 0; k < self->bins; k++) {
        over += self->steady[k] | (levels && levels->power[k] > levels->start[k]);
        self->over_below[k + 1] = over;
    }
    for (size_t i = 0; i < self->channel_count; i++) {
        const band inside = self->channel_bins[i];
        if (self->over_below[inside.hi + 1] > self->over_below[inside.lo])
            self->busy_frames[i] += frames;
    }
}

static void count_quiet_rows(survey *self)
{
    count_busy(self, NULL, self->quiet_frames);
    self->quiet_frames = 0;
}

static void note_steady(survey *self, const steadies *present)
{
    count_quiet_rows(self);
    memset(self->steady, 0, self->bins);
    for (const steady_signal *each = present->signals; each < present->signals + present->count;
         each++)
        if (each->seen)
            memset(self->steady + each->signal.core.lo, 1, (size_t)band_width(each->signal.core));
    self->changes = present->changes;
}

void gpufft_survey_add(survey *self, const cells *levels, const steadies *present,
                       const gpufft_row *row)
{
    if (self->frames == 0)
        begin(self, row);
    const double frames = (double)row->frames;
    self->frames += frames;
    self->sample_end = row->sample_start + row->sample_count;
    if (self->channel_count == 0)
        return;
    if (self->changes != present->changes)
        note_steady(self, present);
    if (levels)
        count_busy(self, levels, frames);
    else
        self->quiet_frames += frames;
}

static size_t read_channels(survey *self)
{
    const gpufft_row *row = &self->first;
    count_quiet_rows(self);
    size_t count = 0;
    for (size_t i = 0; i < self->channel_count; i++) {
        if (self->channel_bins[i].hi < 0)
            continue;
        const double from = channel_edge(self, i, -1);
        const double to = fmin(channel_edge(self, i, 1), (double)self->bins);
        double sum = 0;
        for (size_t k = (size_t)from; (double)k < to; k++)
            sum += self->sum[k] * (fmin((double)k + 1, to) - fmax((double)k, from));
        self->readings[count++] = (gpufft_channel_reading){
            i, gpufft_band_power(sum / self->frames, row), self->busy_frames[i] / self->frames};
    }
    return count;
}

static int strongest_first(const void *a, const void *b)
{
    const double difference = ((const gpufft_peak *)b)->level - ((const gpufft_peak *)a)->level;
    return (difference > 0) - (difference < 0);
}

static size_t find_peaks(survey *self, const cells *levels, double threshold, double prominence)
{
    const gpufft_row *row = &self->first;
    size_t count = 0;
    const float *noise = levels->noise;
    size_t top = 0;
    double valley = 0;
    bool climbing = true;
    for (size_t k = 0; k <= self->bins; k++) {
        const double level = k < self->bins ? self->sum[k] : 0;
        if (!climbing) {
            valley = fmin(valley, level);
            climbing = level > valley * prominence;
            top = k;
        } else if (level > self->sum[top]) {
            top = k;
        } else if (level * prominence < self->sum[top]) {
            const double power = self->sum[top] / self->frames;
            if (power > threshold * noise[top] && levels->start[top] < EXCLUDED)
                self->peaks[count++] = (gpufft_peak){row->first_bin_hz + (double)top * row->bin_hz,
                                                     gpufft_to_level(power, row->unit),
                                                     10 * log10(power / noise[top])};
            climbing = false;
            valley = level;
        }
    }
    qsort(self->peaks, count, sizeof *self->peaks, strongest_first);
    return count < self->max_peaks ? count : self->max_peaks;
}

void gpufft_survey_close(survey *self, const cells *levels, double threshold, double prominence,
                         gpufft_report *report)
{
    const gpufft_unit unit = self->first.unit;
    const float *noise = levels->noise;
    for (size_t k = 0; k < self->bins; k++)
        self->floor[k] = (float)gpufft_to_level(noise[k], unit);
    report->noise_floor = gpufft_to_level(gpufft_ranked(noise, self->bins, self->bins / 2), unit);
    report->floor = self->floor;
    report->peaks = self->peaks;
    report->peak_count = find_peaks(self, levels, threshold, prominence);
    report->channels = self->readings;
    report->channel_count = read_channels(self);
    self->frames = 0;
    memset(self->sum, 0, self->bins * sizeof *self->sum);
}
