/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The relay, before a driver that does its work at once and can be held inside a call. */

#include "backends/relay.h"
#include "base/error.h"
#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 6, CALLS = 3000 };

static gpufft_backend table;
static atomic_bool held, inside;
static char bad;

/** Counts into `memory`, and checks that the calls come in order. */
static gpufft_status zero(gpufft_queue queue, void *memory, size_t number)
{
    if (memory == &bad)
        return FAIL(GPUFFT_ERROR_DEVICE, "a bad call");
    inside = true;
    do
        sched_yield();
    while (held);
    CHECK((*(size_t *)memory)++ == number);
    return GPUFFT_OK;
}

static gpufft_status mark(gpufft_queue queue, void *event)
{
    return GPUFFT_OK;
}

static gpufft_status await(int ordinal, void *event)
{
    return GPUFFT_OK;
}

static gpufft_status wait_for(gpufft_queue queue)
{
    return GPUFFT_OK;
}

static gpufft_status queue_create(gpufft_queue *queue)
{
    CALLOC(*(char **)&queue->handle, 1);
    return GPUFFT_OK;
}

static void queue_destroy(gpufft_queue queue)
{
    free(queue.handle);
}

/** Each way of waiting must find all of this thread's calls made. */
static void *stream(void *calls)
{
    gpufft_queue queue = {0};
    size_t made = 0;
    char event = 0;
    OK(table.queue_create(&queue));
    for (size_t i = 0; i < *(const size_t *)calls; i++) {
        table.defer(i % 701 != 700);
        OK(table.zero(queue, &made, i));
        if (i % 1009 == 1008) {
            OK(table.mark(queue, &event));
            OK(table.await(0, &event));
        } else if (i % 503 == 502) {
            OK(table.wait(queue));
        } else if (i % 701 != 700) {
            continue;
        }
        CHECK(made == i + 1);
    }
    table.queue_destroy(queue);
    CHECK(made == *(const size_t *)calls);
    return NULL;
}

static void keeps_each_thread_s_order(void)
{
    size_t calls = CALLS;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, stream, &calls) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void a_late_failure_lasts_until_no_queue_is_left(void)
{
    gpufft_queue queue = {0}, other = {0};
    OK(table.queue_create(&queue));
    OK(table.queue_create(&other));
    table.defer(true);
    CHECK(table.zero(queue, &bad, 0) == GPUFFT_ERROR_DEVICE);
    OK(table.wait(queue));

    size_t calls = 1;
    pthread_t thread = {0};
    held = true;
    inside = false;
    CHECK(pthread_create(&thread, NULL, stream, &calls) == 0);
    while (!inside)
        sched_yield();
    OK(table.zero(queue, &bad, 0));
    held = false;
    pthread_join(thread, NULL);
    gpufft_set_error("forgotten");
    CHECK(table.wait(other) == GPUFFT_ERROR_DEVICE && strstr(gpufft_last_error(), "a bad call"));

    table.queue_destroy(queue);
    table.queue_destroy(other);
    stream(&calls);
}

int main(void)
{
    table = (gpufft_backend){.queue_create = queue_create,
                             .queue_destroy = queue_destroy,
                             .wait = wait_for,
                             .mark = mark,
                             .await = await,
                             .zero = zero};
    gpufft_relay_wrap(&table);
    keeps_each_thread_s_order();
    a_late_failure_lasts_until_no_queue_is_left();
    return 0;
}
