/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A monitor that makes no rows. It follows tags, stalls and the time for another's sake. */

#include "base/error.h"
#include "monitor/state.h"

/* The feed stops where it has no room for a row, though it will write none. */
typedef struct {
    float level;
    gpufft_row row;
} unused_row;

static gpufft_monitor_output room_in(unused_row *unused)
{
    return (gpufft_monitor_output){{&unused->level}, &unused->row, 1};
}

void gpufft_monitor_set_tap(gpufft_monitor *monitor, gpufft_tap tap)
{
    monitor->tap = tap;
}

gpufft_status gpufft_monitor_pass(gpufft_monitor *monitor, const void *samples, size_t sample_count,
                                  const gpufft_tag *tags, size_t tag_count)
{
    unused_row unused;
    const gpufft_monitor_output output = room_in(&unused);
    const size_t sample_bytes = gpufft_framer_sample_bytes(&monitor->reducer.framer);
    for (size_t taken = 0; taken < sample_count;) {
        gpufft_progress done = {0};
        TRY(gpufft_monitor_process_tagged(monitor, (const char *)samples + taken * sample_bytes,
                                          sample_count - taken, tags, tag_count, &output, &done));
        taken += done.consumed;
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_monitor_pass_rest(gpufft_monitor *monitor)
{
    unused_row unused;
    const gpufft_monitor_output output = room_in(&unused);
    size_t produced = 0;
    while (gpufft_monitor_read_info(monitor).row_open)
        TRY(gpufft_monitor_flush(monitor, &output, &produced));
    return GPUFFT_OK;
}

void gpufft_monitor_renumber(gpufft_monitor *monitor, uint64_t next_sample)
{
    gpufft_lock_take(&monitor->lock);
    gpufft_position *at = &monitor->at;
    for (size_t i = 0; i < monitor->request_count; i++)
        if (monitor->requests[i].sample >= at->samples)
            monitor->requests[i].sample += next_sample - at->samples;
    at->samples = at->break_at = at->row_start = next_sample;
    gpufft_lock_give(&monitor->lock);
}
