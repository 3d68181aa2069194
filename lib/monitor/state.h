/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_STATE_H
#define GPUFFT_MONITOR_STATE_H

/*
 * The inside of a monitor. monitor.c checks each call, stalls.c may keep its samples back for a
 * moment, and feed.c takes them through breaks and the reducer to rows.
 */

#include <gpufft/selector.h>

#include "base/lock.h"
#include "internal/monitor.h"
#include "monitor/pace.h"
#include "monitor/persistence.h"
#include "monitor/scaling.h"
#include "monitor/timeline.h"

/** Where the stream stands. All zeros is a new stream. */
typedef struct {
    uint64_t samples; /* Without those that are kept back. */
    uint64_t ended_frames, spoiled_frames, rows, breaks;
    uint64_t row_start;     /* The open row's first sample. */
    uint64_t break_at;      /* The latest break's sample. */
    uint64_t settling;      /* Samples still to be left out. */
    uint64_t framed_breaks; /* The breaks before the last row. */
    uint64_t unread;        /* Samples since the histogram was read. */
    bool given_time;        /* By the caller. */
    bool row_since_break;
    bool row_timed; /* Whether the open row has its two times. */
    gpufft_time row_date, row_stamp;
    bool holding; /* A row that was ended early waits in the monitor for the next call. */
    gpufft_row held;
} gpufft_position;

typedef struct {
    gpufft_time when;
    gpufft_change change;
} gpufft_timed_change;

typedef struct {
    uint64_t sample;
    gpufft_change change;
    gpufft_time when; /* If `timed`. */
    bool timed, when_may_date;
} gpufft_waiting_request;

/** Samples that wait for a trial's verdict, in host memory. */
typedef struct {
    char *samples;
    size_t capacity, first, count;
    bool leaving; /* They must all go on before anything else. */
    bool changing;
    gpufft_change change; /* Asked for after them, if `changing`. */
} gpufft_kept;

struct gpufft_monitor {
    gpufft_lock lock;
    gpufft_reducer reducer;
    gpufft_scaling scaling;
    gpufft_persistence persistence;
    double persistence_rate_hz;
    double average_s; /* 0 while the average is given in frames. */
    uint64_t settle_samples;
    float *held_traces[GPUFFT_MAX_TRACES];
    uint64_t known_frames; /* The last row's, and its independent frames. */
    double known_independent;
    gpufft_position at;
    gpufft_timeline timeline;
    gpufft_tap tap; /* If it is set, the reducer is idle. */

    bool detect_stalls;
    bool gave_rows; /* In the last call. */
    gpufft_pace pace;
    gpufft_kept kept;
    gpufft_selector *copier; /* Fetches samples that may be on the device. NULL until needed. */

    gpufft_waiting_request *requests; /* The oldest first. */
    size_t request_count;
    size_t timed_count;
    gpufft_timed_change timed[GPUFFT_MAX_TIMED_RETUNES]; /* The earliest first. */
};

#endif
