/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A back end's queues and events, over the schedule. */

#include "base/error.h"
#include "parts.h"

#include <stdlib.h>

gpufft_status lazy_open_queue(gpufft_queue *queue)
{
    TRY(lazy_call(__func__));
    LOCKED(queue->handle = lazy_queue_create());
    lazy_state.live_objects++;
    return GPUFFT_OK;
}

void lazy_close_queue(gpufft_queue queue)
{
    LOCKED(lazy_queue_destroy(queue.handle));
    lazy_state.live_objects--;
}

gpufft_status lazy_await(int ordinal, void *event)
{
    const lazy_mark *point = event;
    const gpufft_status status = lazy_call("wait");
    bool reached = true;
    if (status != GPUFFT_OK)
        LOCKED(lazy_discard(point->queue));
    else if (!lazy_state.ignores_waits)
        LOCKED(reached = lazy_reach(*point));
    return reached ? status : FAIL(GPUFFT_ERROR_DEVICE, "injected failure in earlier work");
}

gpufft_status lazy_wait(gpufft_queue queue)
{
    if (!queue.handle) /* The default queue is only for users' own work, which they do at once. */
        return lazy_call("wait");
    lazy_mark end = {0};
    LOCKED(end = lazy_mark_now(queue.handle));
    return lazy_await(queue.ordinal, &end);
}

gpufft_status lazy_event_create(int ordinal, bool sleeps, void **event)
{
    TRY(lazy_call(__func__));
    lazy_mark *made = NULL;
    CALLOC(made, 1);
    *event = made;
    lazy_state.live_objects++;
    return GPUFFT_OK;
}

void lazy_event_destroy(int ordinal, void *event)
{
    free(event);
    lazy_state.live_objects--;
}

gpufft_status lazy_set_mark(gpufft_queue queue, void *event)
{
    TRY(lazy_call(__func__));
    LOCKED(*(lazy_mark *)event = lazy_mark_now(queue.handle));
    return GPUFFT_OK;
}

gpufft_status lazy_submit(const char *name, gpufft_queue queue, lazy_work work)
{
    TRY(lazy_call(name));
    LOCKED(lazy_push(queue.handle, work));
    return GPUFFT_OK;
}

gpufft_status lazy_follow(gpufft_queue queue, void *event)
{
    lazy_mark point = {0};
    if (!lazy_state.ignores_follows)
        LOCKED(point = *(lazy_mark *)event);
    return lazy_submit(__func__, queue, (lazy_work){.after = point});
}
