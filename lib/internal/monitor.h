/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_INTERNAL_MONITOR_H
#define GPUFFT_INTERNAL_MONITOR_H

/* What a monitor's block needs, whose setters run ahead of its stream. */

#include <gpufft/monitor.h>

#include <math.h>

typedef struct {
    gpufft_retune retune;
    const gpufft_time *when; /**< NULL, or as gpufft_monitor_retune_at() takes it. */
    /** If `when` is a date that has passed, it may date a stream that has no clock instead. */
    bool when_may_date;
    bool forced; /**< Otherwise values that will be in force already are no break. */
} gpufft_request;

/** From any thread. It waits for `sample`, where a process call stops. The info has it at once. */
GPUFFT_API gpufft_status gpufft_monitor_request(gpufft_monitor *monitor, uint64_t sample,
                                                const gpufft_request *request);

/** A break where the queued samples were dropped, and so the requests among them are due. */
GPUFFT_API gpufft_status gpufft_monitor_resume(gpufft_monitor *monitor);

/** Takes samples with no break among them. `run` describes them as a row of no frames. */
typedef struct {
    gpufft_status (*take)(void *context, const void *samples, const gpufft_row *run);
    void *context;
} gpufft_tap;

/** Before any sample. The tap then gets all that would have made rows, under the monitor's lock. */
GPUFFT_API void gpufft_monitor_set_tap(gpufft_monitor *monitor, gpufft_tap tap);

/** For a monitor with a tap, in place of gpufft_monitor_process_tagged(). It takes them all. */
GPUFFT_API gpufft_status gpufft_monitor_pass(gpufft_monitor *monitor, const void *samples,
                                             size_t sample_count, const gpufft_tag *tags,
                                             size_t tag_count);

/** The same, in place of gpufft_monitor_flush(): passes on the samples that are kept back. */
GPUFFT_API gpufft_status gpufft_monitor_pass_rest(gpufft_monitor *monitor);

/** At a break: gives the next sample this number. The clocks run on, or back, by the change. */
GPUFFT_API void gpufft_monitor_renumber(gpufft_monitor *monitor, uint64_t next_sample);

/** The centre or rate that a tag overrides, if it is too far off to be that one rounded. Or 0. */
GPUFFT_API double gpufft_tag_overrides(const gpufft_tag *tag, const gpufft_monitor_info *told);

/* These three run for each row, which at an average of 1 is millions of times a second. */

/** What a reader assumes of the row that is `rows` after a known one. */
static inline gpufft_row gpufft_row_infer(gpufft_row row, uint64_t rows)
{
    const uint64_t samples = rows * row.sample_step;
    const double seconds = (double)samples / row.sample_rate_hz;
    row.sample_start += samples;
    row.time = gpufft_time_add(row.time, seconds);
    row.stamp = gpufft_time_add(row.stamp, seconds);
    row.after_break = row.after_break && rows == 0;
    return row;
}

static inline bool gpufft_row_has_shape_of(const gpufft_row *row, const gpufft_row *assumed)
{
    return !row->after_break && row->frames == assumed->frames &&
           row->sample_step == assumed->sample_step && row->sample_start == assumed->sample_start;
}

static inline bool gpufft_row_has_time_of(const gpufft_row *row, const gpufft_row *assumed)
{
    const double rounding_s = 1e-8;
    return fabs(gpufft_time_between(assumed->time, row->time)) <
           1 / row->sample_rate_hz + rounding_s;
}

#endif
