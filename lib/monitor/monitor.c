/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/monitor.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "dsp/encoding.h"
#include "internal/monitor.h"
#include "monitor/requests.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { DEFAULT_AVERAGE = 64 };

gpufft_status gpufft_retune_check(const gpufft_retune *retune)
{
    REQUIRE(retune, "retune must not be NULL");
    REQUIRE(!retune->sample_rate_hz ||
                (*retune->sample_rate_hz >= 1e-9 && *retune->sample_rate_hz <= 1e15),
            "sample_rate must be from 1e-9 to 1e15, not %g", *retune->sample_rate_hz);
    REQUIRE(!retune->center_freq_hz || fabs(*retune->center_freq_hz) <= 1e15,
            "center_freq must be within 1e15 of 0, not %g", *retune->center_freq_hz);
    REQUIRE(!retune->time || (retune->time->fraction >= 0.0 && retune->time->fraction < 1.0),
            "a time's fraction must be at least 0 and below 1, not %g", retune->time->fraction);
    return GPUFFT_OK;
}

gpufft_status gpufft_tag_check(const gpufft_tag *tag)
{
    REQUIRE(tag, "tag must not be NULL");
    REQUIRE((size_t)tag->kind <= GPUFFT_TAG_TIME, "a tag's kind must be a gpufft_tag_kind, not %d",
            (int)tag->kind);
    return gpufft_retune_check(
        &(gpufft_retune){tag->kind == GPUFFT_TAG_CENTER_FREQ ? &tag->hz : NULL,
                         tag->kind == GPUFFT_TAG_SAMPLE_RATE ? &tag->hz : NULL,
                         tag->kind == GPUFFT_TAG_TIME ? &tag->time : NULL});
}

/* Radios round what they are asked for, so a small difference is no sign of a false tag. */
double gpufft_tag_overrides(const gpufft_tag *tag, const gpufft_monitor_info *told)
{
    const double told_hz =
        tag->kind == GPUFFT_TAG_SAMPLE_RATE ? told->sample_rate_hz : told->center_freq_hz;
    return tag->kind != GPUFFT_TAG_TIME && fabs(tag->hz - told_hz) > 0.01 * told->sample_rate_hz
               ? told_hz
               : 0;
}

static gpufft_status check_average(uint64_t average)
{
    REQUIRE(average >= 1 && average <= GPUFFT_MAX_AVERAGE,
            "average must be from 1 to %" PRIu64 ", not %" PRIu64, GPUFFT_MAX_AVERAGE, average);
    return GPUFFT_OK;
}

static gpufft_status set_average(gpufft_monitor *monitor, uint64_t average)
{
    TRY(check_average(average));
    if (monitor->reducer.open_frames >= average)
        TRY(gpufft_feed_end_row(monitor));
    monitor->reducer.average = average;
    monitor->average_s = 0;
    return GPUFFT_OK;
}

static gpufft_status set_average_s(gpufft_monitor *monitor, double average_s)
{
    REQUIRE(average_s > 0 && isfinite(average_s), "average_s must be finite and above 0, not %g",
            average_s);
    TRY(set_average(monitor, gpufft_feed_frames_in(monitor, average_s)));
    monitor->average_s = average_s;
    return GPUFFT_OK;
}

static gpufft_status choose_input(const gpufft_monitor_config *config, gpufft_format *format,
                                  gpufft_encoding *packed)
{
    const gpufft_encoding *encoding = &config->encoding;
    *format = config->format;
    if (encoding->bits == 0)
        return GPUFFT_OK;
    TRY(gpufft_encoding_check(encoding));
    REQUIRE(gpufft_encoding_bytes(encoding) <= GPUFFT_MAX_MONITOR_SAMPLE_BYTES,
            "an encoding's channels must together have at most %d bytes: unpack more first",
            GPUFFT_MAX_MONITOR_SAMPLE_BYTES);
    if (!gpufft_encoding_is_format(encoding, format))
        *packed = *encoding;
    return GPUFFT_OK;
}

static gpufft_status configure(gpufft_reducer *reducer, const gpufft_monitor_config *config)
{
    gpufft_framer *framer = &reducer->framer;
    gpufft_format format = GPUFFT_FORMAT_CF32;
    TRY(choose_input(config, &format, &framer->packed));
    TRY(gpufft_framer_overlap(framer, config->fft_size, format, config->overlap,
                              config->taps_per_bin));
    framer->real = gpufft_format_is_real(format);
    framer->shift = true;
    gpufft_framer_shape(framer);

    reducer->average = config->average ? config->average : DEFAULT_AVERAGE;
    TRY(check_average(reducer->average));
    reducer->row_bins =
        config->display_bins ? min_size(config->display_bins, framer->bins) : framer->bins;
    reducer->db = gpufft_unit_is_db(config->unit);
    reducer->trace_count = max_size(config->trace_count, 1);
    REQUIRE(config->traces || config->trace_count == 0, "traces must not be NULL");
    bool wanted[GPUFFT_MAX_TRACES] = {false};
    for (size_t i = 0; i < config->trace_count; i++) {
        const gpufft_trace trace = config->traces[i];
        REQUIRE((size_t)trace < GPUFFT_MAX_TRACES, "each of traces must be a gpufft_trace, not %d",
                (int)trace);
        REQUIRE(!wanted[trace], "traces must name %s only once", gpufft_trace_name(trace));
        wanted[trace] = true;
        reducer->traces[i] = trace;
    }
    TRY(gpufft_retune_check(
        &(gpufft_retune){&config->center_freq_hz, &config->sample_rate_hz, NULL}));
    TRY(gpufft_scaling_check(config, framer->bins, wanted[GPUFFT_TRACE_OCCUPANCY]));
    REQUIRE(config->persistence_rate_hz >= 0 && isfinite(config->persistence_rate_hz),
            "persistence_rate_hz must be finite and 0 or more");
    return gpufft_persistence_check(&config->persistence);
}

static gpufft_status reset(gpufft_monitor *monitor)
{
    monitor->at = (gpufft_position){0};
    monitor->timeline =
        gpufft_timeline_start(monitor->timeline.center_freq_hz, monitor->timeline.sample_rate_hz);
    monitor->timed_count = 0;
    gpufft_requests_make_due(monitor);
    gpufft_stalls_reset(monitor);
    monitor->reducer.open_frames = 0;
    TRY(gpufft_pipeline_restart(monitor->reducer.framer.pipeline, 0, NULL));
    return gpufft_persistence_clear(&monitor->persistence);
}

static gpufft_status init(gpufft_monitor *monitor, gpufft_device *device,
                          const gpufft_monitor_config *config)
{
    gpufft_reducer *reducer = &monitor->reducer;
    gpufft_framer *framer = &reducer->framer;
    monitor->lock = GPUFFT_LOCK_INITIALIZER;
    monitor->timeline = gpufft_timeline_start(config->center_freq_hz, config->sample_rate_hz);
    monitor->detect_stalls = config->detect_stalls;
    monitor->persistence_rate_hz = config->persistence_rate_hz;
    monitor->settle_samples = config->settle_samples;
    TRY(configure(reducer, config));
    if (config->average_s != 0)
        TRY(set_average_s(monitor, config->average_s));

    float *taps = NULL;
    TRY(gpufft_window_taps(&config->window, framer->size, framer->folds, &taps));
    gpufft_status status =
        gpufft_scaling_open(&monitor->scaling, config, framer->bins,
                            gpufft_window_measure(taps, gpufft_framer_span(framer), framer->hop));
    if (status == GPUFFT_OK)
        status =
            gpufft_reducer_open(reducer, device, config->persistence.levels > 0, config->threads);
    if (status != GPUFFT_OK) {
        free(taps);
        return status;
    }
    TRY(gpufft_framer_set_window(framer, taps));
    TRY(gpufft_scaling_apply(&monitor->scaling, reducer, config->sample_rate_hz));
    TRY(gpufft_persistence_open(&monitor->persistence, reducer, &config->persistence));
    for (size_t i = 0; i < reducer->trace_count; i++)
        CALLOC(monitor->held_traces[i], reducer->row_bins);
    return reset(monitor);
}

gpufft_status gpufft_monitor_create(gpufft_monitor **monitor, gpufft_device *device,
                                    const gpufft_monitor_config *config)
{
    CREATE(monitor, init, gpufft_monitor_destroy, device, config);
}

void gpufft_monitor_destroy(gpufft_monitor *monitor)
{
    if (!monitor)
        return;
    for (size_t i = 0; i < GPUFFT_MAX_TRACES; i++)
        free(monitor->held_traces[i]);
    gpufft_stalls_reset(monitor);
    gpufft_persistence_close(&monitor->persistence);
    gpufft_scaling_close(&monitor->scaling);
    gpufft_reducer_close(&monitor->reducer);
    free(monitor->requests);
    free(monitor);
}

static gpufft_status check_output(const gpufft_monitor *monitor,
                                  const gpufft_monitor_output *output)
{
    REQUIRE(output, "output must not be NULL");
    for (size_t i = 0; i < monitor->reducer.trace_count && output->capacity > 0; i++)
        REQUIRE(output->traces[i] && output->rows,
                "output needs memory for rows and for each trace");
    return GPUFFT_OK;
}

static gpufft_status check_tags(const gpufft_tag *tags, size_t count)
{
    REQUIRE(tags || count == 0, "tags must not be NULL");
    for (size_t i = 0; i < count; i++) {
        REQUIRE(i == 0 || tags[i].sample >= tags[i - 1].sample,
                "tags must be in the order of their samples");
        TRY(gpufft_tag_check(&tags[i]));
    }
    return GPUFFT_OK;
}

static uint64_t samples_until_reading(const gpufft_monitor *monitor)
{
    if (monitor->persistence_rate_hz == 0)
        return UINT64_MAX;
    const double samples = monitor->timeline.sample_rate_hz / monitor->persistence_rate_hz;
    const uint64_t period =
        max_size((uint64_t)round(fmin(samples, 1e18)), monitor->reducer.framer.hop);
    return period - min_size(period, monitor->at.unread);
}

static gpufft_status process(gpufft_monitor *monitor, gpufft_feed input,
                             const gpufft_monitor_output *output, gpufft_progress *done)
{
    TRY(gpufft_check_process(input.samples, input.count, NULL, 0, done));
    TRY(check_output(monitor, output));
    TRY(check_tags(input.tags, input.tag_count));
    TRY(gpufft_pipeline_fault(monitor->reducer.framer.pipeline));
    while (input.tag_count > 0 && input.tags->sample < gpufft_stalls_consumed(monitor))
        gpufft_feed_drop_tag(&input);
    TRY(gpufft_requests_obey(monitor, &input));
    if (samples_until_reading(monitor) > 0)
        input.count = min_size(input.count, samples_until_reading(monitor));
    const size_t offered = input.count;
    if (offered > 0 && monitor->timeline.dating == GPUFFT_UNDATED)
        gpufft_timeline_date(&monitor->timeline, monitor->at.samples, gpufft_time_now(),
                             GPUFFT_DATED_BY_HOST);

    gpufft_outlet outlet = {output, 0};
    TRY(gpufft_feed_give_held_row(monitor, &outlet));
    TRY(monitor->detect_stalls ? gpufft_stalls_run(monitor, &input, &outlet)
                               : gpufft_feed_run(monitor, &input, &outlet));
    monitor->gave_rows = outlet.produced > 0;
    *done = (gpufft_progress){offered - input.count, outlet.produced};
    monitor->at.unread += done->consumed;
    return GPUFFT_OK;
}

static gpufft_status flush(gpufft_monitor *monitor, const gpufft_monitor_output *output,
                           size_t *produced)
{
    REQUIRE(produced, "produced must not be NULL");
    *produced = 0;
    TRY(check_output(monitor, output));
    REQUIRE(output->capacity > 0, "output needs room for a row");
    TRY(gpufft_pipeline_fault(monitor->reducer.framer.pipeline));
    gpufft_monitor_output one_row = *output;
    one_row.capacity = 1;
    gpufft_outlet outlet = {&one_row, 0};
    TRY(gpufft_stalls_flush(monitor, &outlet));
    if (monitor->kept.count == 0)
        TRY(gpufft_feed_end_row(monitor));
    TRY(gpufft_feed_give_held_row(monitor, &outlet));
    *produced = outlet.produced;
    return GPUFFT_OK;
}

gpufft_monitor_info gpufft_monitor_read_info(gpufft_monitor *monitor)
{
    gpufft_lock_take(&monitor->lock);
    const gpufft_reducer *reducer = &monitor->reducer;
    const gpufft_position *at = &monitor->at;
    const gpufft_timeline outcome = gpufft_requests_outcome(monitor);
    const gpufft_row axis = gpufft_feed_axis(monitor, &outcome);
    const gpufft_row present = gpufft_feed_axis(monitor, &monitor->timeline);
    const size_t columns = reducer->histogram.groups;
    const double column_hz =
        present.bin_hz * (double)reducer->row_bins / (double)max_size(columns, 1);
    const gpufft_monitor_info info = {
        .bins = reducer->row_bins,
        .hop = reducer->framer.hop,
        .average = reducer->average,
        .center_freq_hz = axis.center_freq_hz,
        .sample_rate_hz = axis.sample_rate_hz,
        .first_bin_hz = axis.first_bin_hz,
        .bin_hz = axis.bin_hz,
        .rbw_hz = axis.rbw_hz,
        .min_burst_s = (double)(gpufft_framer_span(&reducer->framer) + reducer->framer.hop - 1) /
                       axis.sample_rate_hz,
        .persistence_bins = columns,
        .samples = gpufft_stalls_consumed(monitor),
        .frames = at->ended_frames + reducer->open_frames,
        .spoiled_frames = at->spoiled_frames,
        .rows = at->rows,
        .breaks = at->breaks,
        .row_open = reducer->open_frames > 0 || at->holding || monitor->kept.count > 0,
        .fruitless_breaks = reducer->open_frames > 0 ? 0 : at->breaks - at->framed_breaks,
        .persistence_first_bin_hz = present.first_bin_hz + (column_hz - present.bin_hz) / 2,
        .persistence_bin_hz = column_hz,
        .persistence_unread = columns > 0 && at->unread > 0,
        .persistence_due = samples_until_reading(monitor) == 0};
    gpufft_lock_give(&monitor->lock);
    return info;
}

gpufft_status gpufft_monitor_process(gpufft_monitor *monitor, const void *samples,
                                     size_t sample_count, const gpufft_monitor_output *output,
                                     gpufft_progress *done)
{
    return gpufft_monitor_process_tagged(monitor, samples, sample_count, NULL, 0, output, done);
}

gpufft_status gpufft_monitor_process_tagged(gpufft_monitor *monitor, const void *samples,
                                            size_t sample_count, const gpufft_tag *tags,
                                            size_t tag_count, const gpufft_monitor_output *output,
                                            gpufft_progress *done)
{
    const gpufft_feed input = {samples, sample_count, tags, tag_count};
    RETURN_LOCKED(monitor, process(monitor, input, output, done));
}

gpufft_status gpufft_monitor_flush(gpufft_monitor *monitor, const gpufft_monitor_output *output,
                                   size_t *produced)
{
    RETURN_LOCKED(monitor, flush(monitor, output, produced));
}

gpufft_status gpufft_monitor_set_average(gpufft_monitor *monitor, uint64_t average)
{
    RETURN_LOCKED(monitor, set_average(monitor, average));
}

gpufft_status gpufft_monitor_set_average_s(gpufft_monitor *monitor, double average_s)
{
    RETURN_LOCKED(monitor, set_average_s(monitor, average_s));
}

gpufft_status gpufft_monitor_set_threshold(gpufft_monitor *monitor, const gpufft_levels *threshold)
{
    RETURN_LOCKED(monitor,
                  gpufft_scaling_set_threshold(&monitor->scaling, &monitor->reducer, threshold));
}

gpufft_status gpufft_monitor_read_persistence(gpufft_monitor *monitor, float *counts,
                                              double *frames)
{
    RETURN_LOCKED(monitor, (monitor->at.unread = 0,
                            gpufft_persistence_read(&monitor->persistence, counts, frames)));
}

gpufft_status gpufft_monitor_reset(gpufft_monitor *monitor)
{
    RETURN_LOCKED(monitor, reset(monitor));
}
