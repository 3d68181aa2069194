/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_MONITOR_FEED_H
#define GPUFFT_MONITOR_FEED_H

/* Takes samples to the reducer, breaks between them, and describes the rows that come back. */

#include "monitor/state.h"

/** What is left of a call's input. No tag is on a sample before the first. */
typedef struct {
    const char *samples;
    size_t count;
    const gpufft_tag *tags;
    size_t tag_count;
} gpufft_feed;

typedef struct {
    const gpufft_monitor_output *output;
    size_t produced;
} gpufft_outlet;

static inline bool gpufft_outlet_has_room(const gpufft_outlet *outlet)
{
    return outlet->produced < outlet->output->capacity;
}

static inline void gpufft_feed_drop_tag(gpufft_feed *feed)
{
    feed->tags++;
    feed->tag_count--;
}

/** What all rows share until the next break. */
gpufft_row gpufft_feed_axis(const gpufft_monitor *monitor, const gpufft_timeline *line);

/** The frames in a row of that length at the present rate, from 1 to GPUFFT_MAX_AVERAGE. */
uint64_t gpufft_feed_frames_in(const gpufft_monitor *monitor, double seconds);

/** Ends the open row, if there is one, and holds it. */
gpufft_status gpufft_feed_end_row(gpufft_monitor *monitor);

gpufft_status gpufft_feed_give_held_row(gpufft_monitor *monitor, gpufft_outlet *outlet);

/** A break before the reducer's next sample. */
gpufft_status gpufft_feed_break(gpufft_monitor *monitor, const gpufft_change *change);

/** Obeys the tags on the reducer's next sample, and then the timed retunes that are due. */
gpufft_status gpufft_feed_obey(gpufft_monitor *monitor, gpufft_feed *feed);

/** Goes on until the feed is empty or the outlet full. */
gpufft_status gpufft_feed_run(gpufft_monitor *monitor, gpufft_feed *feed, gpufft_outlet *outlet);

#endif
