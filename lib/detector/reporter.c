/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/reporter.h"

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

static gpufft_status find_repeats(reporter *self)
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

gpufft_status gpufft_reporter_init(reporter *self, const gpufft_detector_config *config)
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

void gpufft_reporter_free(reporter *self)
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

bool gpufft_reporter_is_for(const reporter *self, const gpufft_detector_config *config)
{
    bool same =
        self->max_peaks == config->max_peaks && self->channel_count == config->channel_count;
    for (size_t i = 0; i < self->channel_count && same; i++)
        same = is_same(&self->channels[i], &config->channels[i]);
    return same;
}

bool gpufft_channel_is_within(const gpufft_channel *channel, const gpufft_row *row, size_t bins)
{
    return gpufft_axis_holds(gpufft_axis_of(row, bins), *channel);
}

static void begin(reporter *self, const gpufft_row *row)
{
    self->first = *row;
    const gpufft_axis axis = gpufft_axis_of(row, self->bins);
    for (size_t i = 0; i < self->channel_count; i++) {
        self->busy_frames[i] = 0;
        self->channel_bins[i] = !self->repeated[i] && gpufft_axis_holds(axis, self->channels[i])
                                    ? gpufft_bins_in(axis, gpufft_range_of(self->channels[i]))
                                    : (gpufft_bins){0};
    }
}

/** `levels` is NULL for rows with no burst. */
static void count_busy(reporter *self, const cells *levels, double frames)
{
    if (frames == 0)
        return;
    int32_t over = 0;
    for (size_t k = 0; k < self->bins; k++) {
        over += self->steady[k] | (levels && levels->power[k] > levels->start[k]);
        self->over_below[k + 1] = over;
    }
    for (size_t i = 0; i < self->channel_count; i++) {
        const gpufft_bins inside = self->channel_bins[i];
        if (self->over_below[inside.end] > self->over_below[inside.first])
            self->busy_frames[i] += frames;
    }
}

static void count_quiet_rows(reporter *self)
{
    count_busy(self, NULL, self->quiet_frames);
    self->quiet_frames = 0;
}

static void note_steady(reporter *self, const steadies *present)
{
    count_quiet_rows(self);
    memset(self->steady, 0, self->bins);
    for (const steady_signal *each = present->signals; each < present->signals + present->count;
         each++)
        if (each->seen)
            memset(self->steady + each->signal.core.lo, 1, (size_t)band_width(each->signal.core));
    self->changes = present->changes;
}

void gpufft_reporter_count(reporter *self, const gpufft_row *row)
{
    if (self->frames == 0)
        begin(self, row);
    self->frames += (double)row->frames;
    self->sample_end = row->sample_start + row->sample_count;
}

void gpufft_reporter_add(reporter *self, const cells *levels, const steadies *present,
                         const gpufft_row *row)
{
    gpufft_reporter_count(self, row);
    const double frames = (double)row->frames;
    if (self->channel_count == 0)
        return;
    if (self->changes != present->changes)
        note_steady(self, present);
    if (levels)
        count_busy(self, levels, frames);
    else
        self->quiet_frames += frames;
}

static size_t read_channels(reporter *self)
{
    const gpufft_row *row = &self->first;
    count_quiet_rows(self);
    size_t count = 0;
    for (size_t i = 0; i < self->channel_count; i++) {
        if (self->channel_bins[i].end == 0)
            continue;
        const double sum = gpufft_band_sum(self->sum, gpufft_axis_of(row, self->bins),
                                           gpufft_range_of(self->channels[i]));
        self->readings[count++] = (gpufft_channel_reading){
            i, gpufft_band_power(sum / self->frames, row), self->busy_frames[i] / self->frames,
            self->channels[i].center_hz, self->channels[i].width_hz};
    }
    return count;
}

static size_t find_peaks(reporter *self, const cells *levels, double threshold, double prominence)
{
    const gpufft_row *row = &self->first;
    size_t count = 0;
    const float *noise = levels->noise;
    for (size_t top = 0;
         (top = gpufft_next_peak(self->sum, self->bins, prominence, top)) < self->bins; top++) {
        const double power = self->sum[top] / self->frames;
        if (power > threshold * noise[top] && levels->start[top] < EXCLUDED)
            self->peaks[count++] =
                (gpufft_peak){row->first_bin_hz + (double)top * row->bin_hz,
                              gpufft_to_level(power, row->unit), 10 * log10(power / noise[top])};
    }
    return gpufft_strongest_peaks(self->peaks, count, 0, self->max_peaks);
}

void gpufft_reporter_close(reporter *self, const cells *levels, double threshold, double prominence,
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
