/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finder/lanes.h"

#include "base/forks.h"

#include <stdio.h>

static void wait_on(sem_t *signal)
{
    while (sem_wait(signal) != 0)
        continue;
}

static bool is_served(const lane *self)
{
    return self->has_thread && self->forks == gpufft_forks();
}

static void run(lane *self)
{
    self->status = gpufft_search_run(self->work);
    if (self->status != GPUFFT_OK)
        snprintf(self->error, sizeof self->error, "%s", gpufft_last_error());
    self->done = true;
}

static void *serve(void *context)
{
    lane *self = context;
    for (wait_on(&self->called); !self->closing; wait_on(&self->called)) {
        run(self);
        sem_post(&self->finished);
    }
    return NULL;
}

lane *gpufft_lanes_idle(lanes *self)
{
    bool taken[MOST_LANES] = {false};
    for (size_t number = self->landed; number < self->launched; number++)
        taken[self->busy[number % MOST_LANES] - self->each] = true;
    size_t index = 0;
    while (taken[index])
        index++;
    return &self->each[index];
}

void gpufft_lanes_launch(lanes *self, lane *idle)
{
    self->busy[self->launched++ % MOST_LANES] = idle;
    idle->done = false;
    if (self->count > 1 && !idle->has_thread) {
        sem_init(&idle->called, 0, 0);
        sem_init(&idle->finished, 0, 0);
        idle->forks = gpufft_forks();
        idle->has_thread = gpufft_start_thread(&idle->thread, serve, idle);
    }
    if (is_served(idle))
        sem_post(&idle->called);
    else
        run(idle);
}

gpufft_status gpufft_lanes_land(lanes *self, const lane **oldest)
{
    lane *each = self->busy[self->landed++ % MOST_LANES];
    *oldest = each;
    if (is_served(each))
        wait_on(&each->finished);
    REQUIRE(each->done, "a finder that was at work cannot go on in a forked child");
    return each->status == GPUFFT_OK ? GPUFFT_OK : FAIL(each->status, "%s", each->error);
}

void gpufft_lanes_close(lanes *self, gpufft_device *device)
{
    for (const lane *oldest = NULL; self->landed < self->launched;)
        (void)gpufft_lanes_land(self, &oldest);
    for (lane *each = self->each; each < self->each + MOST_LANES; each++) {
        if (is_served(each)) {
            each->closing = true;
            sem_post(&each->called);
            pthread_join(each->thread, NULL);
        }
        gpufft_search_destroy(each->work);
        gpufft_device_free(device, each->samples);
        *each = (lane){0};
    }
}
