/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/monitor.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/lock.h"
#include "monitor/persistence.h"
#include "monitor/scaling.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_AVERAGE = 64 };

/** Where the stream stands. All zeros is a new stream. */
typedef struct {
    uint64_t samples, ended_frames, spoiled_frames, rows, breaks;
    uint64_t row_start; /* The open row's first sample. */
    uint64_t break_at;  /* The latest break's sample. */
    uint64_t settling;  /* Samples still to be left out. */
    bool row_since_break;
    bool time_known;
    gpufft_time break_time;
    bool holding; /* A row that was ended early waits in the monitor for the next call. */
    gpufft_row held;
} position;

struct gpufft_monitor {
    gpufft_lock lock;
    gpufft_reducer reducer;
    gpufft_scaling scaling;
    gpufft_persistence persistence;
    double center_freq_hz, sample_rate_hz;
    uint64_t settle_samples;
    float *held_traces[GPUFFT_MAX_TRACES];
    uint64_t known_frames; /* The last row's, and its independent frames. */
    double known_independent;
    position at;
};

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

static gpufft_status check_average(uint64_t average)
{
    REQUIRE(average >= 1 && average <= GPUFFT_MAX_AVERAGE,
            "average must be from 1 to %" PRIu64 ", not %" PRIu64, GPUFFT_MAX_AVERAGE, average);
    return GPUFFT_OK;
}

static gpufft_status configure(gpufft_reducer *reducer, const gpufft_monitor_config *config)
{
    gpufft_framer *framer = &reducer->framer;
    TRY(gpufft_framer_overlap(framer, config->fft_size, config->format, config->overlap));
    framer->real = gpufft_format_is_real(config->format);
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
    return gpufft_persistence_check(&config->persistence);
}

static gpufft_status reset(gpufft_monitor *monitor)
{
    monitor->at = (position){0};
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
    monitor->center_freq_hz = config->center_freq_hz;
    monitor->sample_rate_hz = config->sample_rate_hz;
    monitor->settle_samples = config->settle_samples;
    TRY(configure(reducer, config));

    float *taps = NULL;
    TRY(gpufft_window_taps(&config->window, framer->size, &taps));
    gpufft_status status =
        gpufft_scaling_open(&monitor->scaling, config, framer->bins,
                            gpufft_window_measure(taps, framer->size, framer->hop));
    if (status == GPUFFT_OK)
        status =
            gpufft_reducer_open(reducer, device, config->persistence.levels > 0, config->threads);
    if (status != GPUFFT_OK) {
        free(taps);
        return status;
    }
    TRY(gpufft_framer_set_window(framer, taps));
    TRY(gpufft_scaling_apply(&monitor->scaling, reducer, monitor->sample_rate_hz));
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
    gpufft_persistence_close(&monitor->persistence);
    gpufft_scaling_close(&monitor->scaling);
    gpufft_reducer_close(&monitor->reducer);
    free(monitor);
}

static gpufft_time time_of(const gpufft_monitor *monitor, uint64_t sample)
{
    return gpufft_time_add(monitor->at.break_time,
                           (double)(sample - monitor->at.break_at) / monitor->sample_rate_hz);
}

/** What all rows share until the next break. */
static gpufft_row describe_axis(const gpufft_monitor *monitor)
{
    const gpufft_framer *framer = &monitor->reducer.framer;
    const double step_hz = monitor->sample_rate_hz / (double)framer->size;
    const double group = (double)framer->bins / (double)monitor->reducer.row_bins;
    const size_t below_center = framer->real ? 0 : framer->size / 2;
    return (gpufft_row){.center_freq_hz = monitor->center_freq_hz,
                        .sample_rate_hz = monitor->sample_rate_hz,
                        .first_bin_hz = monitor->center_freq_hz +
                                        ((group - 1.0) / 2.0 - (double)below_center) * step_hz,
                        .bin_hz = group * step_hz,
                        .rbw_hz = gpufft_scaling_rbw_hz(&monitor->scaling, monitor->sample_rate_hz),
                        .fft_size = framer->size,
                        .unit = monitor->scaling.unit,
                        .one_sided = framer->real,
                        .time_known = monitor->at.time_known};
}

/** Accounts for the reducer's `index`th row, of `frames`. False if all of them were spoiled. */
static bool describe_row(gpufft_monitor *monitor, size_t index, uint64_t frames, gpufft_row *row)
{
    const gpufft_framer *framer = &monitor->reducer.framer;
    position *at = &monitor->at;
    const uint64_t start = at->row_start;
    const uint64_t good = monitor->reducer.good ? monitor->reducer.good[index] : frames;
    at->row_start += frames * framer->hop;
    at->ended_frames += frames;
    at->spoiled_frames += frames - good;
    if (good == 0)
        return false;
    if (good != monitor->known_frames) {
        monitor->known_frames = good;
        monitor->known_independent = gpufft_independent_frames(&monitor->scaling.window, good);
    }
    *row = describe_axis(monitor);
    row->sample_start = start;
    row->sample_count = (frames - 1) * framer->hop + framer->size;
    row->sample_step = frames * framer->hop;
    row->frames = good;
    row->independent_frames = monitor->known_independent;
    row->after_break = !at->row_since_break;
    if (at->time_known)
        row->time = time_of(monitor, start);
    at->row_since_break = true;
    at->rows++;
    return true;
}

/* A row can be open only once the held one has gone out, so there is always room for it. */
static gpufft_status end_row(gpufft_monitor *monitor)
{
    const uint64_t frames = monitor->reducer.open_frames;
    if (frames == 0)
        return GPUFFT_OK;
    TRY(gpufft_reducer_end_row(&monitor->reducer, monitor->held_traces));
    monitor->at.holding = describe_row(monitor, 0, frames, &monitor->at.held);
    return GPUFFT_OK;
}

static size_t give_held_row(gpufft_monitor *monitor, const gpufft_monitor_output *output)
{
    if (!monitor->at.holding || output->capacity == 0)
        return 0;
    for (size_t i = 0; i < monitor->reducer.trace_count; i++)
        memcpy(output->traces[i], monitor->held_traces[i],
               monitor->reducer.row_bins * sizeof(float));
    output->rows[0] = monitor->at.held;
    monitor->at.holding = false;
    return 1;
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

/** One call of the reducer, going on from `total`. */
static gpufft_status advance(gpufft_monitor *monitor, const char *samples, size_t sample_count,
                             const gpufft_monitor_output *output, gpufft_progress *total)
{
    gpufft_reducer *reducer = &monitor->reducer;
    const size_t bins = reducer->row_bins;
    float *traces[GPUFFT_MAX_TRACES] = {NULL};
    for (size_t i = 0; i < reducer->trace_count; i++)
        traces[i] = output->traces[i] + total->produced * bins;
    gpufft_progress done = {0};
    TRY(gpufft_reducer_process(
        reducer, samples + total->consumed * gpufft_format_bytes(reducer->framer.format),
        sample_count - total->consumed, traces, output->capacity - total->produced, &done));

    size_t kept = 0;
    for (size_t row = 0; row < done.produced; row++) {
        if (!describe_row(monitor, row, reducer->average, &output->rows[total->produced + kept]))
            continue;
        for (size_t i = 0; i < reducer->trace_count && kept < row; i++)
            memcpy(traces[i] + kept * bins, traces[i] + row * bins, bins * sizeof(float));
        kept++;
    }
    total->consumed += done.consumed;
    total->produced += kept;
    return GPUFFT_OK;
}

static gpufft_status process(gpufft_monitor *monitor, const void *samples, size_t sample_count,
                             const gpufft_monitor_output *output, gpufft_progress *done)
{
    TRY(gpufft_check_process(samples, sample_count, NULL, 0, done));
    TRY(check_output(monitor, output));
    TRY(gpufft_pipeline_fault(monitor->reducer.framer.pipeline));
    gpufft_progress total = {.consumed = min_size(sample_count, monitor->at.settling),
                             .produced = give_held_row(monitor, output)};
    monitor->at.settling -= total.consumed;
    monitor->at.row_start += total.consumed;
    while (total.consumed < sample_count && total.produced < output->capacity)
        TRY(advance(monitor, samples, sample_count, output, &total));
    monitor->at.samples += total.consumed;
    monitor->persistence.elapsed_s += (double)total.consumed / monitor->sample_rate_hz;
    *done = total;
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
    TRY(end_row(monitor));
    *produced = give_held_row(monitor, output);
    return GPUFFT_OK;
}

static gpufft_status apply_retune(gpufft_monitor *monitor, const gpufft_retune *retune)
{
    TRY(gpufft_retune_check(retune));
    TRY(end_row(monitor));
    TRY(gpufft_pipeline_restart(monitor->reducer.framer.pipeline, 0, NULL));

    position *at = &monitor->at;
    at->break_time = retune->time ? *retune->time : time_of(monitor, at->samples);
    at->time_known |= retune->time != NULL;
    at->breaks += at->samples != at->break_at;
    at->break_at = at->row_start = at->samples;
    at->settling = monitor->settle_samples;
    at->row_since_break = false;

    const bool new_center =
        retune->center_freq_hz && *retune->center_freq_hz != monitor->center_freq_hz;
    const bool new_rate =
        retune->sample_rate_hz && *retune->sample_rate_hz != monitor->sample_rate_hz;
    if (new_center)
        monitor->center_freq_hz = *retune->center_freq_hz;
    if (new_rate) {
        monitor->sample_rate_hz = *retune->sample_rate_hz;
        TRY(gpufft_scaling_apply(&monitor->scaling, &monitor->reducer, monitor->sample_rate_hz));
    }
    return new_center || new_rate ? gpufft_persistence_clear(&monitor->persistence) : GPUFFT_OK;
}

static gpufft_status set_average(gpufft_monitor *monitor, uint64_t average)
{
    TRY(check_average(average));
    if (monitor->reducer.open_frames >= average)
        TRY(end_row(monitor));
    monitor->reducer.average = average;
    return GPUFFT_OK;
}

gpufft_monitor_info gpufft_monitor_read_info(gpufft_monitor *monitor)
{
    gpufft_lock_take(&monitor->lock);
    const gpufft_reducer *reducer = &monitor->reducer;
    const position *at = &monitor->at;
    const gpufft_row axis = describe_axis(monitor);
    const gpufft_monitor_info info = {.bins = reducer->row_bins,
                                      .hop = reducer->framer.hop,
                                      .average = reducer->average,
                                      .center_freq_hz = axis.center_freq_hz,
                                      .sample_rate_hz = axis.sample_rate_hz,
                                      .first_bin_hz = axis.first_bin_hz,
                                      .bin_hz = axis.bin_hz,
                                      .rbw_hz = axis.rbw_hz,
                                      .min_burst_s =
                                          (double)(reducer->framer.size + reducer->framer.hop - 1) /
                                          axis.sample_rate_hz,
                                      .persistence_bins = reducer->histogram.groups,
                                      .samples = at->samples,
                                      .frames = at->ended_frames + reducer->open_frames,
                                      .spoiled_frames = at->spoiled_frames,
                                      .rows = at->rows,
                                      .breaks = at->breaks,
                                      .row_open = reducer->open_frames > 0 || at->holding};
    gpufft_lock_give(&monitor->lock);
    return info;
}

gpufft_status gpufft_monitor_process(gpufft_monitor *monitor, const void *samples,
                                     size_t sample_count, const gpufft_monitor_output *output,
                                     gpufft_progress *done)
{
    RETURN_LOCKED(monitor, process(monitor, samples, sample_count, output, done));
}

gpufft_status gpufft_monitor_flush(gpufft_monitor *monitor, const gpufft_monitor_output *output,
                                   size_t *produced)
{
    RETURN_LOCKED(monitor, flush(monitor, output, produced));
}

gpufft_status gpufft_monitor_retune(gpufft_monitor *monitor, const gpufft_retune *retune)
{
    RETURN_LOCKED(monitor, apply_retune(monitor, retune));
}

gpufft_status gpufft_monitor_set_average(gpufft_monitor *monitor, uint64_t average)
{
    RETURN_LOCKED(monitor, set_average(monitor, average));
}

gpufft_status gpufft_monitor_set_threshold(gpufft_monitor *monitor, const gpufft_levels *threshold)
{
    RETURN_LOCKED(monitor,
                  gpufft_scaling_set_threshold(&monitor->scaling, &monitor->reducer, threshold));
}

gpufft_status gpufft_monitor_read_persistence(gpufft_monitor *monitor, float *counts,
                                              double *frames)
{
    RETURN_LOCKED(monitor, gpufft_persistence_read(&monitor->persistence, counts, frames));
}

gpufft_status gpufft_monitor_reset(gpufft_monitor *monitor)
{
    RETURN_LOCKED(monitor, reset(monitor));
}
