/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "monitor/requests.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "internal/monitor.h"

#include <stdlib.h>
#include <string.h>

static gpufft_status retune_now(gpufft_monitor *monitor, const gpufft_retune *retune)
{
    TRY(gpufft_retune_check(retune));
    monitor->at.given_time |= retune->time != NULL;
    return gpufft_stalls_retune(monitor, retune);
}

static gpufft_status check_timed(size_t waiting, gpufft_time when, const gpufft_retune *retune)
{
    TRY(gpufft_retune_check(retune));
    TRY(gpufft_retune_check(&(gpufft_retune){.time = &when}));
    REQUIRE(!retune->time, "a timed retune cannot set the time");
    REQUIRE(waiting < GPUFFT_MAX_TIMED_RETUNES, "at most %d timed retunes can wait at once",
            GPUFFT_MAX_TIMED_RETUNES);
    return GPUFFT_OK;
}

static gpufft_status retune_at(gpufft_monitor *monitor, gpufft_time when,
                               const gpufft_retune *retune)
{
    TRY(check_timed(monitor->timed_count, when, retune));
    size_t index = monitor->timed_count++;
    for (; index > 0 && gpufft_time_between(when, monitor->timed[index - 1].when) > 0; index--)
        monitor->timed[index] = monitor->timed[index - 1];
    monitor->timed[index] = (gpufft_timed_change){.when = when};
    gpufft_change_add(&monitor->timed[index].change, retune);
    return GPUFFT_OK;
}

gpufft_timeline gpufft_requests_outcome(const gpufft_monitor *monitor)
{
    gpufft_timeline line = monitor->timeline;
    gpufft_timeline_change(&line, line.sample, &monitor->kept.change);
    for (size_t i = 0; i < monitor->request_count; i++)
        if (!monitor->requests[i].timed)
            gpufft_timeline_change(&line, line.sample, &monitor->requests[i].change);
    return line;
}

static gpufft_status add(gpufft_monitor *monitor, uint64_t sample, const gpufft_request *request)
{
    gpufft_waiting_request next = {.sample = sample, .timed = request->when};
    gpufft_change *change = &next.change;
    gpufft_change_add(change, &request->retune);
    TRY(gpufft_retune_check(&request->retune));
    if (next.timed) {
        next.when = *request->when;
        next.when_may_date = request->when_may_date && gpufft_time_is_date(next.when) &&
                             gpufft_time_between(next.when, gpufft_time_now()) >= 0;
        TRY(check_timed(monitor->timed_count + monitor->request_count, next.when,
                        &request->retune));
    } else if (!request->forced && !change->has_time) {
        const gpufft_timeline line = gpufft_requests_outcome(monitor);
        change->has_center &= change->center_freq_hz != line.center_freq_hz;
        change->has_rate &= change->sample_rate_hz != line.sample_rate_hz;
        if (!change->has_center && !change->has_rate)
            return GPUFFT_OK;
    }
    void *grown = realloc(monitor->requests, (monitor->request_count + 1) * sizeof next);
    if (!grown)
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory");
    monitor->requests = grown;
    monitor->requests[monitor->request_count++] = next;
    return GPUFFT_OK;
}

static bool has_clock(const gpufft_monitor *monitor, const gpufft_feed *feed)
{
    for (size_t i = 0; i < feed->tag_count; i++)
        if (feed->tags[i].kind == GPUFFT_TAG_TIME)
            return true;
    return monitor->timeline.stamped || monitor->at.given_time;
}

gpufft_status gpufft_requests_obey(gpufft_monitor *monitor, gpufft_feed *feed)
{
    const uint64_t now = gpufft_stalls_consumed(monitor);
    while (monitor->request_count > 0 && monitor->requests->sample <= now) {
        const gpufft_waiting_request due = *monitor->requests;
        memmove(monitor->requests, monitor->requests + 1, --monitor->request_count * sizeof due);
        gpufft_retune retune = {due.change.has_center ? &due.change.center_freq_hz : NULL,
                                due.change.has_rate ? &due.change.sample_rate_hz : NULL,
                                due.change.has_time ? &due.change.time : NULL};
        if (due.when_may_date && !has_clock(monitor, feed))
            retune.time = &due.when;
        TRY(due.timed && !retune.time ? retune_at(monitor, due.when, &retune)
                                      : retune_now(monitor, &retune));
    }
    if (monitor->request_count > 0)
        feed->count = min_size(feed->count, monitor->requests->sample - now);
    return GPUFFT_OK;
}

void gpufft_requests_make_due(gpufft_monitor *monitor)
{
    for (size_t i = 0; i < monitor->request_count; i++)
        monitor->requests[i].sample = 0;
}

gpufft_status gpufft_monitor_retune(gpufft_monitor *monitor, const gpufft_retune *retune)
{
    RETURN_LOCKED(monitor, retune_now(monitor, retune));
}

gpufft_status gpufft_monitor_retune_at(gpufft_monitor *monitor, gpufft_time when,
                                       const gpufft_retune *retune)
{
    RETURN_LOCKED(monitor, retune_at(monitor, when, retune));
}

gpufft_status gpufft_monitor_request(gpufft_monitor *monitor, uint64_t sample,
                                     const gpufft_request *request)
{
    RETURN_LOCKED(monitor, add(monitor, sample, request));
}

gpufft_status gpufft_monitor_resume(gpufft_monitor *monitor)
{
    RETURN_LOCKED(monitor,
                  (gpufft_requests_make_due(monitor), retune_now(monitor, &(gpufft_retune){0})));
}
