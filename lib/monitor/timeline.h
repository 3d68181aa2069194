/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_TIMELINE_H
#define GPUFFT_MONITOR_TIMELINE_H

/*
 * A stream's tuning, and the time of each sample on two clocks. The *stamp* is the source's own
 * clock, as its time tags give it. The *date* is what goes into logs.
 *
 * A timeline is a plain value, so a copy can read ahead to find the next break.
 */

#include <gpufft/monitor.h>

typedef enum {
    GPUFFT_UNDATED = 0,
    GPUFFT_DATED_BY_HOST,
    GPUFFT_DATED_BY_CALLER,
    GPUFFT_DATED_BY_STAMPS
} gpufft_dating;

typedef struct {
    double center_freq_hz, sample_rate_hz;
    double tagged_center_hz, tagged_rate_hz; /* NaN until a tag gives them. */

    uint64_t sample; /* Where both clocks were last set. They run on from there by the count. */
    gpufft_time date, stamp;
    gpufft_dating dating;
    uint64_t dated_at;
    bool stamped;

    gpufft_time last_tag;
    double last_error_s; /* How far that tag was ahead of the stamp clock. */
    double stale_s;      /* The part of that which came from a tag that stood still. */
} gpufft_timeline;

/** A gpufft_retune that holds its values. All zeros changes nothing. */
typedef struct {
    double center_freq_hz, sample_rate_hz;
    gpufft_time time;
    bool has_center, has_rate, has_time;
} gpufft_change;

/** Lays the retune's values over those that the change has. */
void gpufft_change_add(gpufft_change *change, const gpufft_retune *retune);

gpufft_timeline gpufft_timeline_start(double center_freq_hz, double sample_rate_hz);

gpufft_time gpufft_timeline_date_of(const gpufft_timeline *line, uint64_t sample);
gpufft_time gpufft_timeline_stamp_of(const gpufft_timeline *line, uint64_t sample);

/** The sample nearest to `when`, as gpufft_monitor_retune_at() reads it. 0 if that is long past. */
uint64_t gpufft_timeline_sample_at(const gpufft_timeline *line, gpufft_time when);

void gpufft_timeline_date(gpufft_timeline *line, uint64_t sample, gpufft_time date,
                          gpufft_dating dating);

void gpufft_timeline_change(gpufft_timeline *line, uint64_t sample, const gpufft_change *change);

/** Takes in what a tag says. True if that is a break. */
bool gpufft_timeline_read(gpufft_timeline *line, const gpufft_tag *tag);

#endif
