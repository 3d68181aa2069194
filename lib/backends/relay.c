/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/relay.h"

#include "backends/launch.h"
#include "base/error.h"
#include "base/forks.h"
#include "base/lock.h"

#include <stdio.h>

enum {
    MOST_CALLS = 256,
    TURN_CALLS = 32 /* After so many of others' calls, the next thread to come takes over. */
};

typedef struct {
    enum { MARK, FOLLOW, COPY, ZERO, TRANSFORM, LAUNCH } entry;
    gpufft_queue queue;
    void *handle; /* An event or a plan. */
    void *to, *work;
    const void *from;
    size_t count;
    const gpufft_launch *launch;
} call;

static gpufft_backend driver;
static _Thread_local bool deferring;

PROCESS_MUTEX(mutex);
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct {
    call calls[MOST_CALLS];
    gpufft_launch launches[MOST_CALLS];
    uint64_t made, listed; /* The calls between these are waiting, or under way. */
    uint64_t awaited;      /* A thread sleeps until so many have been made, unless it is 0. */
    enum { FREE, BUSY, TIRED, RELIEVED } turn;
    size_t queues;
    char failure[GPUFFT_ERROR_BYTES];
} relay;

static gpufft_status make(const call *c)
{
    switch (c->entry) {
    case MARK:
        return driver.mark(c->queue, c->handle);
    case FOLLOW:
        return driver.follow(c->queue, c->handle);
    case COPY:
        return driver.copy(c->queue, c->to, c->from, c->count);
    case ZERO:
        return driver.zero(c->queue, c->to, c->count);
    case TRANSFORM:
        return driver.transform(c->queue, c->handle, c->from, c->to, c->count, c->work);
    default:
        return driver.launch(c->queue, c->launch);
    }
}

/* Those below that take no lock are called with it. */

static gpufft_status late_failure(void)
{
    return *relay.failure ? FAIL(GPUFFT_ERROR_DEVICE, "%s", relay.failure) : GPUFFT_OK;
}

static void wake_all(void)
{
    relay.awaited = 0;
    pthread_cond_broadcast(&changed);
}

static void sleep_until_made(uint64_t calls)
{
    while (relay.made < calls) {
        if (relay.awaited == 0 || calls < relay.awaited)
            relay.awaited = calls;
        pthread_cond_wait(&changed, &mutex);
    }
}

static void make_listed(void)
{
    for (size_t count = 0; relay.made < relay.listed && relay.turn != RELIEVED; count++) {
        const call *next = &relay.calls[relay.made % MOST_CALLS];
        if (count == TURN_CALLS)
            relay.turn = TIRED;
        pthread_mutex_unlock(&mutex);
        const gpufft_status status = make(next);
        pthread_mutex_lock(&mutex);
        if (status != GPUFFT_OK && !*relay.failure)
            snprintf(relay.failure, sizeof relay.failure, "%s", gpufft_last_error());
        if (++relay.made == relay.awaited)
            wake_all();
    }
    if (relay.turn == RELIEVED)
        wake_all();
    relay.turn = relay.turn == RELIEVED ? BUSY : FREE;
}

static gpufft_status make_or_list(const call *c)
{
    TRY(late_failure());
    while (relay.listed - relay.made == MOST_CALLS)
        sleep_until_made(relay.made + MOST_CALLS / 2);
    if (relay.turn == FREE) {
        relay.turn = BUSY;
        pthread_mutex_unlock(&mutex);
        const gpufft_status status = make(c);
        pthread_mutex_lock(&mutex);
        make_listed();
        return status;
    }
    const size_t index = relay.listed++ % MOST_CALLS;
    relay.calls[index] = *c;
    if (c->launch) {
        relay.launches[index] = *c->launch;
        relay.calls[index].launch = &relay.launches[index];
    }
    if (relay.turn == TIRED) {
        relay.turn = RELIEVED;
        while (relay.turn == RELIEVED)
            pthread_cond_wait(&changed, &mutex);
        make_listed();
    }
    return GPUFFT_OK;
}

/** Waits for the listed calls that name this queue or event, or for all of them if it is NULL. */
static gpufft_status settle(const void *handle)
{
    pthread_mutex_lock(&mutex);
    uint64_t end = relay.listed;
    for (; handle && end > relay.made; end--) {
        const call *c = &relay.calls[(end - 1) % MOST_CALLS];
        if (c->queue.handle == handle || c->handle == handle)
            break;
    }
    sleep_until_made(end);
    const gpufft_status status = late_failure();
    pthread_mutex_unlock(&mutex);
    return status;
}

static gpufft_status submit(call c)
{
    if (!deferring) {
        TRY(settle(NULL));
        return make(&c);
    }
    gpufft_status status = GPUFFT_OK;
    HOLDING(&mutex, status = make_or_list(&c));
    return status;
}

static void defer(bool allowed)
{
    deferring = allowed;
}

static gpufft_status mark(gpufft_queue queue, void *event)
{
    return submit((call){MARK, queue, .handle = event});
}

static gpufft_status follow(gpufft_queue queue, void *event)
{
    return submit((call){FOLLOW, queue, .handle = event});
}

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    return submit((call){COPY, queue, .to = to, .from = from, .count = bytes});
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    return submit((call){ZERO, queue, .to = memory, .count = bytes});
}

static gpufft_status transform(gpufft_queue queue, void *plan, const void *input, void *output,
                               size_t frames, void *work)
{
    return submit((call){TRANSFORM, queue, plan, output, work, input, .count = frames});
}

static gpufft_status launch(gpufft_queue queue, const gpufft_launch *work)
{
    return submit((call){LAUNCH, queue, .launch = work});
}

/* These two wait even after a failure, since memory is given back once they have returned. */
static gpufft_status wait_for(gpufft_queue queue)
{
    const gpufft_status settled = settle(queue.handle);
    TRY(driver.wait(queue));
    return settled;
}

static gpufft_status await(int ordinal, void *event)
{
    const gpufft_status settled = settle(event);
    TRY(driver.await(ordinal, event));
    return settled;
}

static gpufft_status queue_create(gpufft_queue *queue)
{
    TRY(driver.queue_create(queue));
    HOLDING(&mutex, relay.queues++);
    return GPUFFT_OK;
}

static void queue_destroy(gpufft_queue queue)
{
    settle(queue.handle);
    driver.queue_destroy(queue);
    HOLDING(&mutex, if (--relay.queues == 0) *relay.failure = '\0');
}

static void event_destroy(int ordinal, void *event)
{
    settle(event);
    driver.event_destroy(ordinal, event);
}

/* The threads that would have made the listed calls are the parent's. */
static void forget_listed(void)
{
    relay.made = relay.listed;
    relay.awaited = 0;
    relay.turn = FREE;
    pthread_cond_init(&changed, NULL);
}

/* Memory and plans are given back only after a wait for the work that uses them. */
void gpufft_relay_wrap(gpufft_backend *table)
{
    driver = *table;
    pthread_atfork(NULL, NULL, forget_listed);
    table->defer = defer;
    table->queue_create = queue_create;
    table->queue_destroy = queue_destroy;
    table->event_destroy = event_destroy;
    table->wait = wait_for;
    table->await = await;
    table->mark = mark;
    table->follow = follow;
    table->copy = copy;
    table->zero = zero;
    table->transform = transform;
    table->launch = launch;
}
