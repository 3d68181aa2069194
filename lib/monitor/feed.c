/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/feed.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

gpufft_row gpufft_feed_axis(const gpufft_monitor *monitor, const gpufft_timeline *line)
{
    const gpufft_framer *framer = &monitor->reducer.framer;
    const double step_hz = line->sample_rate_hz / (double)framer->size;
    const double group = (double)framer->bins / (double)monitor->reducer.row_bins;
    const size_t below_center = framer->real ? 0 : framer->size / 2;
    return (gpufft_row){.center_freq_hz = line->center_freq_hz,
                        .sample_rate_hz = line->sample_rate_hz,
                        .first_bin_hz = line->center_freq_hz +
                                        ((group - 1.0) / 2.0 - (double)below_center) * step_hz,
                        .bin_hz = group * step_hz,
                        .rbw_hz = gpufft_scaling_rbw_hz(&monitor->scaling, line->sample_rate_hz),
                        .fft_size = framer->size,
                        .unit = monitor->scaling.unit,
                        .one_sided = framer->real,
                        .time_known = line->dating > GPUFFT_DATED_BY_HOST,
                        .time_from_host = line->dating == GPUFFT_DATED_BY_HOST,
                        .stamp_known = line->stamped};
}

/** Reads the tags before sample `end`, none of which is a break. */
static void read_tags(gpufft_monitor *monitor, gpufft_feed *feed, uint64_t end)
{
    for (; feed->tag_count > 0 && feed->tags->sample < end; gpufft_feed_drop_tag(feed))
        gpufft_timeline_read(&monitor->timeline, feed->tags);
}

/* By the clocks as they stand at the end of its first frame, however the calls were cut. */
static void time_row(gpufft_monitor *monitor, gpufft_feed *feed)
{
    gpufft_position *at = &monitor->at;
    if (at->row_timed)
        return;
    read_tags(monitor, feed, at->row_start + gpufft_framer_span(&monitor->reducer.framer));
    at->row_date = gpufft_timeline_date_of(&monitor->timeline, at->row_start);
    if (monitor->timeline.stamped)
        at->row_stamp = gpufft_timeline_stamp_of(&monitor->timeline, at->row_start);
    at->row_timed = true;
}

/** Accounts for the reducer's `index`th row, of `frames`. False if all of them were spoiled. */
static bool describe_row(gpufft_monitor *monitor, size_t index, uint64_t frames, gpufft_row *row)
{
    const gpufft_framer *framer = &monitor->reducer.framer;
    gpufft_position *at = &monitor->at;
    const uint64_t start = at->row_start;
    const uint64_t good = monitor->reducer.good ? monitor->reducer.good[index] : frames;
    at->row_start += frames * framer->hop;
    at->row_timed = false;
    at->framed_breaks = at->breaks;
    at->ended_frames += frames;
    at->spoiled_frames += frames - good;
    if (good == 0)
        return false;
    if (good != monitor->known_frames) {
        monitor->known_frames = good;
        monitor->known_independent = gpufft_independent_frames(&monitor->scaling.window, good);
    }
    *row = gpufft_feed_axis(monitor, &monitor->timeline);
    row->sample_start = start;
    row->sample_count = (frames - 1) * framer->hop + gpufft_framer_span(framer);
    row->sample_step = frames * framer->hop;
    row->frames = good;
    row->independent_frames = monitor->known_independent;
    row->after_break = !at->row_since_break;
    row->time = at->row_date;
    row->stamp = at->row_stamp;
    at->row_since_break = true;
    at->rows++;
    return true;
}

/* A row can be open only once the held one has gone out, so there is always room for it. */
gpufft_status gpufft_feed_end_row(gpufft_monitor *monitor)
{
    const uint64_t frames = monitor->reducer.open_frames;
    if (frames == 0)
        return GPUFFT_OK;
    TRY(gpufft_reducer_end_row(&monitor->reducer, monitor->held_traces));
    monitor->at.holding = describe_row(monitor, 0, frames, &monitor->at.held);
    return GPUFFT_OK;
}

typedef struct {
    float *traces[GPUFFT_MAX_TRACES];
} row_place;

static row_place place_of(const gpufft_monitor *monitor, const gpufft_outlet *outlet, size_t more)
{
    row_place place = {{NULL}};
    for (size_t i = 0; i < monitor->reducer.trace_count; i++)
        place.traces[i] =
            outlet->output->traces[i] + (outlet->produced + more) * monitor->reducer.row_bins;
    return place;
}

gpufft_status gpufft_feed_give_held_row(gpufft_monitor *monitor, gpufft_outlet *outlet)
{
    if (!monitor->at.holding || !gpufft_outlet_has_room(outlet))
        return GPUFFT_OK;
    const row_place to = place_of(monitor, outlet, 0);
    TRY(gpufft_reducer_copy_row(&monitor->reducer, to.traces, monitor->held_traces));
    outlet->output->rows[outlet->produced++] = monitor->at.held;
    monitor->at.holding = false;
    return GPUFFT_OK;
}

uint64_t gpufft_feed_frames_in(const gpufft_monitor *monitor, double seconds)
{
    const double frames =
        seconds * monitor->timeline.sample_rate_hz / (double)monitor->reducer.framer.hop;
    return (uint64_t)fmin(fmax(round(frames), 1), (double)GPUFFT_MAX_AVERAGE);
}

static gpufft_status break_into(gpufft_monitor *monitor, const gpufft_timeline *next)
{
    TRY(gpufft_feed_end_row(monitor));
    TRY(gpufft_pipeline_restart(monitor->reducer.framer.pipeline, 0, NULL));

    gpufft_position *at = &monitor->at;
    at->breaks += at->samples != at->break_at;
    at->break_at = at->row_start = at->samples;
    at->settling = monitor->settle_samples;
    at->row_since_break = false;

    const bool new_center = next->center_freq_hz != monitor->timeline.center_freq_hz;
    const bool new_rate = next->sample_rate_hz != monitor->timeline.sample_rate_hz;
    monitor->timeline = *next;
    if (monitor->average_s > 0)
        monitor->reducer.average = gpufft_feed_frames_in(monitor, monitor->average_s);
    if (new_rate)
        TRY(gpufft_scaling_apply(&monitor->scaling, &monitor->reducer, next->sample_rate_hz));
    return new_center || new_rate ? gpufft_persistence_clear(&monitor->persistence) : GPUFFT_OK;
}

gpufft_status gpufft_feed_break(gpufft_monitor *monitor, const gpufft_change *change)
{
    gpufft_timeline next = monitor->timeline;
    gpufft_timeline_change(&next, monitor->at.samples, change);
    return break_into(monitor, &next);
}

static uint64_t next_timed_sample(const gpufft_monitor *monitor, const gpufft_timeline *line)
{
    return monitor->timed_count ? gpufft_timeline_sample_at(line, monitor->timed[0].when)
                                : UINT64_MAX;
}

/** A change with no values is there only to be a break. */
static bool is_in_force(const gpufft_change *change, const gpufft_timeline *line)
{
    return (change->has_center || change->has_rate) &&
           (!change->has_center || change->center_freq_hz == line->center_freq_hz) &&
           (!change->has_rate || change->sample_rate_hz == line->sample_rate_hz);
}

gpufft_status gpufft_feed_obey(gpufft_monitor *monitor, gpufft_feed *feed)
{
    const uint64_t now = monitor->at.samples;
    for (; feed->tag_count > 0 && feed->tags->sample == now; gpufft_feed_drop_tag(feed)) {
        gpufft_timeline next = monitor->timeline;
        /* A radio that tags its first sample has just been tuned, and must settle. */
        if (gpufft_timeline_read(&next, feed->tags) || now == 0)
            TRY(break_into(monitor, &next));
        monitor->timeline = next;
    }
    while (next_timed_sample(monitor, &monitor->timeline) <= now) {
        const gpufft_change change = monitor->timed[0].change;
        memmove(monitor->timed, monitor->timed + 1,
                --monitor->timed_count * sizeof *monitor->timed);
        if (!is_in_force(&change, &monitor->timeline))
            TRY(gpufft_feed_break(monitor, &change));
    }
    return GPUFFT_OK;
}

/** The samples before the next break or timed retune. Once obeyed, at least one. */
static size_t unbroken_samples(const gpufft_monitor *monitor, const gpufft_feed *feed)
{
    gpufft_timeline ahead = monitor->timeline;
    uint64_t end = min_size(monitor->at.samples + feed->count, next_timed_sample(monitor, &ahead));
    for (size_t i = 0; i < feed->tag_count && feed->tags[i].sample < end; i++) {
        const uint64_t sample = feed->tags[i].sample;
        end = gpufft_timeline_read(&ahead, &feed->tags[i])
                  ? sample
                  : min_size(end, max_size(sample, next_timed_sample(monitor, &ahead)));
    }
    return end - monitor->at.samples;
}

/** One call of the reducer, on up to *count samples. Sets *count to those that it took. */
static gpufft_status reduce(gpufft_monitor *monitor, gpufft_feed *feed, size_t *count,
                            gpufft_outlet *outlet)
{
    gpufft_reducer *reducer = &monitor->reducer;
    const gpufft_monitor_output *output = outlet->output;
    const row_place first = place_of(monitor, outlet, 0);
    gpufft_progress done = {0};
    TRY(gpufft_reducer_process(reducer, feed->samples, *count, first.traces,
                               output->capacity - outlet->produced, &done));

    size_t kept = 0;
    for (size_t row = 0; row < done.produced; row++) {
        time_row(monitor, feed);
        if (!describe_row(monitor, row, reducer->average, &output->rows[outlet->produced + kept]))
            continue;
        if (kept < row) {
            const row_place to = place_of(monitor, outlet, kept),
                            from = place_of(monitor, outlet, row);
            TRY(gpufft_reducer_copy_row(reducer, to.traces, from.traces));
        }
        kept++;
    }
    if (reducer->open_frames > 0)
        time_row(monitor, feed);
    *count = done.consumed;
    outlet->produced += kept;
    return GPUFFT_OK;
}

static gpufft_status give_to_tap(gpufft_monitor *monitor, const void *samples, size_t count)
{
    gpufft_position *at = &monitor->at;
    gpufft_row run = gpufft_feed_axis(monitor, &monitor->timeline);
    run.sample_start = at->samples;
    run.sample_count = run.sample_step = count;
    run.time = gpufft_timeline_date_of(&monitor->timeline, at->samples);
    run.after_break = !at->row_since_break;
    at->row_since_break = true;
    return monitor->tap.take(monitor->tap.context, samples, &run);
}

gpufft_status gpufft_feed_run(gpufft_monitor *monitor, gpufft_feed *feed, gpufft_outlet *outlet)
{
    gpufft_position *at = &monitor->at;
    while (feed->count > 0) {
        TRY(gpufft_feed_obey(monitor, feed));
        TRY(gpufft_feed_give_held_row(monitor, outlet));
        size_t count = unbroken_samples(monitor, feed);
        if (at->settling > 0) {
            count = min_size(count, at->settling);
            at->settling -= count;
            at->row_start += count;
        } else if (monitor->tap.take) {
            TRY(give_to_tap(monitor, feed->samples, count));
        } else if (gpufft_outlet_has_room(outlet)) {
            TRY(reduce(monitor, feed, &count, outlet));
        } else {
            break;
        }
        at->samples += count;
        read_tags(monitor, feed, at->samples);
        monitor->persistence.elapsed_s += (double)count / monitor->timeline.sample_rate_hz;
        feed->samples += count * gpufft_framer_sample_bytes(&monitor->reducer.framer);
        feed->count -= count;
    }
    return GPUFFT_OK;
}
