/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/stalls.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <stdlib.h>

#define MOST_KEPT_BYTES ((size_t)256 << 20)

static double host_s(void)
{
    return gpufft_time_between((gpufft_time){0}, gpufft_time_now());
}

static double duration_s(const gpufft_monitor *monitor, size_t samples)
{
    return (double)samples / monitor->timeline.sample_rate_hz;
}

uint64_t gpufft_stalls_consumed(const gpufft_monitor *monitor)
{
    return monitor->at.samples + monitor->kept.count;
}

void gpufft_stalls_reset(gpufft_monitor *monitor)
{
    free(monitor->kept.samples);
    monitor->kept = (gpufft_kept){0};
    monitor->pace = (gpufft_pace){0};
    gpufft_selector_destroy(monitor->copier);
    monitor->copier = NULL;
}

static gpufft_status act_on(gpufft_monitor *monitor, gpufft_pace_finding finding)
{
    gpufft_timeline *line = &monitor->timeline;
    const uint64_t next = monitor->at.samples;
    if ((finding.stalled || finding.adrift) && line->dating == GPUFFT_DATED_BY_HOST) {
        const double date_s = monitor->pace.began_s - duration_s(monitor, monitor->kept.count);
        gpufft_timeline_date(line, next, gpufft_time_add((gpufft_time){0}, date_s), line->dating);
    } else if (finding.shift_s != 0) {
        line->date = gpufft_time_add(line->date, finding.shift_s);
    }
    return finding.stalled ? gpufft_feed_break(monitor, &(gpufft_change){0}) : GPUFFT_OK;
}

static gpufft_status apply(gpufft_monitor *monitor, const gpufft_change *change)
{
    /* A time that is given already allows for any pause before it. */
    if (change->has_time)
        monitor->pace = (gpufft_pace){0};
    return gpufft_feed_break(monitor, change);
}

gpufft_status gpufft_stalls_retune(gpufft_monitor *monitor, const gpufft_retune *retune)
{
    gpufft_kept *kept = &monitor->kept;
    gpufft_change change = kept->change;
    gpufft_change_add(&change, retune);
    if (kept->count == 0)
        return apply(monitor, &change);
    kept->change = change;
    kept->changing = kept->leaving = true;
    return GPUFFT_OK;
}

static gpufft_status send_on(gpufft_monitor *monitor, gpufft_outlet *outlet)
{
    gpufft_kept *kept = &monitor->kept;
    const size_t sample_bytes = gpufft_framer_sample_bytes(&monitor->reducer.framer);
    gpufft_feed feed = {kept->samples + kept->first * sample_bytes, kept->count, NULL, 0};
    /* Pageable memory is never left in flight, so it can be freed afterwards. */
    TRY(gpufft_feed_run(monitor, &feed, outlet));
    kept->first += kept->count - feed.count;
    kept->count = feed.count;
    if (kept->count > 0)
        return GPUFFT_OK;
    const gpufft_kept gone = *kept;
    free(kept->samples);
    *kept = (gpufft_kept){0};
    gpufft_pace_listen(&monitor->pace, host_s());
    return gone.changing ? apply(monitor, &gone.change) : GPUFFT_OK;
}

/** Asks for a verdict on what is kept, and sends that on if it need not wait. */
static gpufft_status review(gpufft_monitor *monitor, bool ended, gpufft_outlet *outlet)
{
    gpufft_kept *kept = &monitor->kept;
    if (!kept->leaving)
        TRY(act_on(monitor, gpufft_pace_judge(&monitor->pace, host_s(), ended)));
    if (kept->count > 0 && (!monitor->pace.on_trial || kept->count == kept->capacity))
        kept->leaving = true;
    if (kept->leaving)
        TRY(send_on(monitor, outlet));
    TRY(gpufft_feed_give_held_row(monitor, outlet));
    return GPUFFT_OK;
}

gpufft_status gpufft_stalls_flush(gpufft_monitor *monitor, gpufft_outlet *outlet)
{
    return review(monitor, true, outlet);
}

/** Keeps up to `count` of the feed's samples. */
static gpufft_status keep(gpufft_monitor *monitor, gpufft_feed *feed, size_t count)
{
    gpufft_kept *kept = &monitor->kept;
    const gpufft_framer *framer = &monitor->reducer.framer;
    const size_t sample_bytes = gpufft_framer_sample_bytes(framer);
    if (!monitor->copier)
        TRY(gpufft_selector_create(&monitor->copier, framer->device,
                                   &(gpufft_selector_config){sample_bytes}));
    if (!kept->samples) {
        const double rush = gpufft_pace_rush_s(&monitor->pace) * monitor->timeline.sample_rate_hz;
        kept->capacity = min_size((size_t)rush + 2, MOST_KEPT_BYTES / sample_bytes);
        CALLOC(kept->samples, kept->capacity * sample_bytes);
    }
    count = min_size(count, kept->capacity - kept->count);
    TRY(gpufft_selector_process(monitor->copier, feed->samples, 1,
                                kept->samples + kept->count * sample_bytes, count));
    kept->count += count;
    feed->samples += count * sample_bytes;
    feed->count -= count;
    return GPUFFT_OK;
}

/** Tags are not kept. One that says nothing new is dropped, and any other waits for its turn. */
static gpufft_status run_trial(gpufft_monitor *monitor, gpufft_feed *feed)
{
    const uint64_t next = gpufft_stalls_consumed(monitor);
    for (; feed->tag_count > 0 && feed->tags->sample == next; gpufft_feed_drop_tag(feed)) {
        gpufft_timeline ahead = monitor->timeline;
        if (!gpufft_timeline_read(&ahead, feed->tags)) {
            monitor->timeline = ahead;
        } else if (monitor->kept.count > 0) {
            monitor->kept.leaving = true;
            return GPUFFT_OK;
        } else {
            return gpufft_feed_obey(monitor, feed);
        }
    }
    return keep(monitor, feed,
                feed->tag_count ? min_size(feed->count, feed->tags->sample - next) : feed->count);
}

gpufft_status gpufft_stalls_run(gpufft_monitor *monitor, gpufft_feed *feed, gpufft_outlet *outlet)
{
    gpufft_pace *pace = &monitor->pace;
    /* The time since the last call may have gone to the reader of its rows. */
    if (monitor->gave_rows)
        gpufft_pace_listen(pace, host_s());
    /* A source that stamps its samples says itself what it has lost. */
    while (!monitor->timeline.stamped) {
        TRY(review(monitor, false, outlet));
        if (feed->count == 0 || !gpufft_outlet_has_room(outlet))
            return GPUFFT_OK;
        const double now_s = host_s();
        const size_t offered = feed->count;
        const bool by_host = monitor->timeline.dating == GPUFFT_DATED_BY_HOST;
        TRY(act_on(monitor, gpufft_pace_arrive(pace, now_s, by_host)));
        TRY(pace->on_trial ? run_trial(monitor, feed) : gpufft_feed_run(monitor, feed, outlet));
        gpufft_pace_take(pace, now_s, duration_s(monitor, offered - feed->count));
    }
    *pace = (gpufft_pace){0};
    return gpufft_feed_run(monitor, feed, outlet);
}
