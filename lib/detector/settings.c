/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "detector/settings.h"

#include "base/error.h"
#include "detector/floor.h"
#include "monitor/row_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static gpufft_status check_list(const char *name, const void *list, size_t count)
{
    REQUIRE(count <= GPUFFT_MAX_DETECTOR_CHANNELS, "%s must number at most %zu", name,
            GPUFFT_MAX_DETECTOR_CHANNELS);
    REQUIRE(list || !count, "%s must not be NULL", name);
    return GPUFFT_OK;
}

static gpufft_status check_points(const gpufft_detector_config *config)
{
    const gpufft_mask_point *points = config->mask_points;
    TRY(check_list("mask_points", points, config->mask_point_count));
    REQUIRE(!config->mask_point_count || !config->mask.count,
            "mask and mask_points are two ways to give a mask: give only one");
    for (size_t i = 0; i < config->mask_point_count; i++) {
        REQUIRE(isfinite(points[i].freq_hz) && isfinite(points[i].level),
                "mask_points[%zu] must have a finite frequency and level, not %g and %g", i,
                points[i].freq_hz, points[i].level);
        REQUIRE(i == 0 || points[i].freq_hz >= points[i - 1].freq_hz,
                "mask_points must ascend in frequency, and %g comes after %g", points[i].freq_hz,
                points[i - 1].freq_hz);
    }
    return GPUFFT_OK;
}

static gpufft_status check_excluded(const gpufft_detector_config *config)
{
    TRY(check_list("exclude", config->exclude, config->exclude_count));
    for (size_t i = 0; i < config->exclude_count; i++)
        REQUIRE(config->exclude[i].lower_hz <= config->exclude[i].upper_hz,
                "exclude[%zu] must go from its lower frequency to its upper, not from %g to %g", i,
                config->exclude[i].lower_hz, config->exclude[i].upper_hz);
    return GPUFFT_OK;
}

static gpufft_status check_channels(const gpufft_detector_config *config)
{
    TRY(check_list("channels", config->channels, config->channel_count));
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
        {"floor_time_s", &config->floor_time_s, USUAL_FLOOR_TIME_S, 0, INFINITY},
        {"floor_width", &config->floor_width, USUAL_FLOOR_WIDTH, 0, 1},
        {"report_interval_s", &config->report_interval_s, 1, 0, INFINITY},
        {"exclude_dc_hz", &config->exclude_dc_hz, 0, 0, 1e15},
        {"exclude_edge_hz", &config->exclude_edge_hz, 0, 0, 1e15},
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
    TRY(check_points(config));
    TRY(check_excluded(config));
    return check_channels(config);
}

static void *duplicate(const void *list, size_t bytes)
{
    void *copy = malloc(bytes + 1);
    return copy && bytes ? memcpy(copy, list, bytes) : copy;
}

gpufft_status gpufft_settings_copy(gpufft_detector_config *copy,
                                   const gpufft_detector_config *given)
{
    REQUIRE(given, "config must not be NULL");
    TRY(check(given));
    gpufft_detector_config made = *given;
    TRY(complete(&made));
    made.mask.values = duplicate(made.mask.values, made.mask.count * sizeof(float));
    made.channels = duplicate(made.channels, made.channel_count * sizeof *made.channels);
    made.mask_points =
        duplicate(made.mask_points, made.mask_point_count * sizeof *made.mask_points);
    made.exclude = duplicate(made.exclude, made.exclude_count * sizeof *made.exclude);
    if (!made.mask.values || !made.channels || !made.mask_points || !made.exclude) {
        gpufft_settings_free(&made);
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    }
    *copy = made;
    return GPUFFT_OK;
}

void gpufft_settings_free(gpufft_detector_config *copy)
{
    free((void *)copy->mask.values);
    free((void *)copy->channels);
    free((void *)copy->mask_points);
    free((void *)copy->exclude);
}
