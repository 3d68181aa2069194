/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/flight.h"

#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>

/*
 * Its maker holds a flight, and so does each thread that has boarded it. So one that is destroyed
 * lives on, empty and with no device, until those threads have boarded another or ended.
 */
struct gpufft_flight {
    atomic_size_t holders;
    pthread_mutex_t mutex; /* Held by a job that uses it, and by its destruction. */
    gpufft_device *device;
    void *events[24];
    size_t marked;
};

static pthread_key_t current_flight;
static bool has_key;

static void let_go(void *held)
{
    gpufft_flight *flight = held;
    if (!flight || --flight->holders > 0)
        return;
    pthread_mutex_destroy(&flight->mutex);
    free(flight);
}

static void make_key(void)
{
    has_key = pthread_key_create(&current_flight, let_go) == 0;
}

static gpufft_flight *current(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    return has_key ? pthread_getspecific(current_flight) : NULL;
}

static gpufft_status init(gpufft_flight *flight, gpufft_device *device, const bool *sleeps)
{
    flight->holders = 1;
    pthread_mutex_init(&flight->mutex, NULL);
    flight->device = gpufft_device_hold(device);
    for (size_t i = 0; i < COUNT_OF(flight->events); i++)
        TRY(device->backend->event_create(device->ordinal, *sleeps, &flight->events[i]));
    return GPUFFT_OK;
}

gpufft_status gpufft_flight_create(gpufft_flight **flight, gpufft_device *device, bool sleeps)
{
    const bool *config = &sleeps;
    CREATE(flight, init, gpufft_flight_destroy, device, config);
}

void gpufft_flight_destroy(gpufft_flight *flight)
{
    if (!flight)
        return;
    pthread_mutex_lock(&flight->mutex);
    gpufft_flight_wait(flight);
    for (size_t i = 0; i < COUNT_OF(flight->events) && flight->events[i]; i++)
        flight->device->backend->event_destroy(flight->device->ordinal, flight->events[i]);
    gpufft_device_close(flight->device);
    flight->device = NULL;
    pthread_mutex_unlock(&flight->mutex);
    let_go(flight);
}

void gpufft_flight_board(gpufft_flight *flight)
{
    gpufft_flight *previous = current();
    if (!has_key || pthread_setspecific(current_flight, flight) != 0)
        return;
    if (flight)
        flight->holders++;
    let_go(previous);
}

gpufft_status gpufft_flight_wait(gpufft_flight *flight)
{
    REQUIRE(flight, "flight must not be NULL");
    gpufft_status status = GPUFFT_OK;
    /* Latest first, so that the thread sleeps only once. */
    while (flight->marked > 0)
        if (flight->device->backend->await(flight->device->ordinal,
                                           flight->events[--flight->marked]) != GPUFFT_OK)
            status = FAIL(GPUFFT_ERROR_DEVICE, "fault on %s: %s", flight->device->name,
                          gpufft_last_error());
    return status;
}

gpufft_flight *gpufft_flight_enter(const gpufft_device *device, size_t queues)
{
    gpufft_flight *flight = current();
    if (!flight)
        return NULL;
    pthread_mutex_lock(&flight->mutex);
    if (flight->device && flight->device->backend == device->backend &&
        flight->device->ordinal == device->ordinal &&
        flight->marked + queues <= COUNT_OF(flight->events))
        return flight;
    pthread_mutex_unlock(&flight->mutex);
    return NULL;
}

void gpufft_flight_leave(gpufft_flight *flight)
{
    if (flight)
        pthread_mutex_unlock(&flight->mutex);
}

gpufft_status gpufft_flight_add(gpufft_flight *flight, gpufft_queue queue)
{
    TRY(flight->device->backend->mark(queue, flight->events[flight->marked]));
    flight->marked++;
    return GPUFFT_OK;
}
