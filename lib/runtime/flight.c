/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/flight.h"

#include "base/error.h"

#include <stdlib.h>

struct gpufft_flight {
    gpufft_device *device;
    void *events[24];
    size_t marked;
};

static _Thread_local gpufft_flight *boarded;

static gpufft_status init(gpufft_flight *flight, gpufft_device *device, const bool *sleeps)
{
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
    gpufft_flight_wait(flight);
    for (size_t i = 0; i < COUNT_OF(flight->events) && flight->events[i]; i++)
        flight->device->backend->event_destroy(flight->device->ordinal, flight->events[i]);
    gpufft_device_close(flight->device);
    if (boarded == flight)
        boarded = NULL;
    free(flight);
}

void gpufft_flight_board(gpufft_flight *flight)
{
    boarded = flight;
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

gpufft_flight *gpufft_flight_with_room(const gpufft_device *device, size_t queues)
{
    const bool fits = boarded && boarded->device->backend == device->backend &&
                      boarded->device->ordinal == device->ordinal &&
                      boarded->marked + queues <= COUNT_OF(boarded->events);
    return fits ? boarded : NULL;
}

gpufft_status gpufft_flight_add(gpufft_flight *flight, gpufft_queue queue)
{
    TRY(flight->device->backend->mark(queue, flight->events[flight->marked]));
    flight->marked++;
    return GPUFFT_OK;
}
