/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/upload.h"

#include "base/error.h"
#include "base/lock.h"

#include <stdlib.h>

static gpufft_status make_events(gpufft_upload *upload)
{
    const gpufft_backend *backend = upload->queues->backend;
    const int ordinal = upload->queues->upload.ordinal;
    for (size_t i = 0; i < GPUFFT_LANDINGS; i++)
        TRY(backend->event_create(ordinal, true, &upload->landings[i].event));
    return backend->event_create(ordinal, false, &upload->chain_event);
}

gpufft_status gpufft_upload_create(gpufft_upload **upload, gpufft_shared_queues *queues, char *ring,
                                   char *mirror, size_t bytes)
{
    gpufft_upload *made = NULL;
    CALLOC(made, 1);
    made->queues = queues;
    made->ring = ring;
    made->mirror = mirror;
    made->bytes = bytes;
    pthread_mutex_init(&made->mutex, NULL);
    const gpufft_status status = make_events(made);
    if (status == GPUFFT_OK)
        *upload = made;
    else
        gpufft_upload_destroy(made);
    return status;
}

void gpufft_upload_destroy(gpufft_upload *upload)
{
    if (!upload)
        return;
    const gpufft_backend *backend = upload->queues->backend;
    const int ordinal = upload->queues->upload.ordinal;
    for (size_t i = 0; i < GPUFFT_LANDINGS && upload->landings[i].event; i++)
        backend->event_destroy(ordinal, upload->landings[i].event);
    if (upload->chain_event)
        backend->event_destroy(ordinal, upload->chain_event);
    pthread_mutex_destroy(&upload->mutex);
    free(upload);
}

static void raise_to(_Atomic uint64_t *count, uint64_t least)
{
    if (*count < least)
        *count = least;
}

void gpufft_upload_note_written(gpufft_upload *upload, uint64_t bytes)
{
    HOLDING(&upload->mutex, raise_to(&upload->written, bytes));
}

/* What is unread lies within one lap of what is written, which tells the lap of a pointer. */
static uint64_t count_at(const gpufft_upload *upload, const char *end)
{
    const uint64_t written = upload->written;
    const uint64_t behind =
        (written + 2 * upload->bytes - (size_t)(end - upload->ring)) % upload->bytes;
    return behind <= written ? written - behind : UINT64_MAX;
}

bool gpufft_upload_has_arrived(const gpufft_upload *upload, const char *end)
{
    return count_at(upload, end) <= upload->arrived;
}

static gpufft_status queue_to(gpufft_upload *upload, gpufft_device *device, uint64_t end)
{
    gpufft_shared_queues *queues = upload->queues;
    REQUIRE(end <= upload->written, "gpufft_ring_note_written() has not told of those bytes");
    /* A reader on the chain lets go of its bytes before its work on them has run. */
    if (upload->queued < end && upload->arrived > 0) {
        TRY(queues->backend->mark(queues->chain, upload->chain_event));
        TRY(queues->backend->follow(queues->upload, upload->chain_event));
    }
    /* What a view has skipped may be laps behind. */
    if (upload->queued + upload->bytes < end)
        upload->queued = end - upload->bytes;
    while (upload->queued < end) {
        const size_t offset = upload->queued % upload->bytes;
        const size_t bytes = min_size(end - upload->queued, upload->bytes - offset);
        TRY(queues->backend->copy(queues->upload, upload->mirror + offset, upload->ring + offset,
                                  bytes));
        upload->queued += bytes;
        device->bytes_uploaded += bytes;
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_upload_queue(gpufft_upload *upload, gpufft_device *device, const char *end)
{
    gpufft_status status = GPUFFT_OK;
    HOLDING(&upload->mutex, status = queue_to(upload, device, count_at(upload, end)));
    return status;
}

/** Queues the stream up to `end`, and marks the oldest landing anew behind it. */
static gpufft_status add_landing(gpufft_upload *upload, gpufft_device *device, uint64_t end)
{
    const size_t oldest = (upload->newest + 1) % GPUFFT_LANDINGS;
    TRY(queue_to(upload, device, min_size(end, upload->written)));
    TRY(device->backend->mark(upload->queues->upload, upload->landings[oldest].event));
    upload->landings[oldest].end = upload->queued;
    upload->newest = oldest;
    return GPUFFT_OK;
}

/* Readers take their pieces as they find them, or each would add a small one of its own. */
static gpufft_status find_landing(gpufft_upload *upload, gpufft_device *device,
                                  const gpufft_wanted_bytes *wanted, size_t *index)
{
    const uint64_t end = wanted->first + wanted->least;
    const uint64_t landed = upload->landings[upload->newest].end;
    if (landed < end)
        TRY(add_landing(upload, device, max_size(landed, wanted->first) + wanted->most));
    *index = (upload->newest + 1) % GPUFFT_LANDINGS;
    while (upload->landings[*index].end < end)
        *index = (*index + 1) % GPUFFT_LANDINGS;
    const uint64_t reach = upload->landings[*index].end;
    if (*index == upload->newest && reach < upload->written)
        return add_landing(upload, device, reach + wanted->most);
    return GPUFFT_OK;
}

/* A landing that is marked anew while a reader waits for it only makes that wait longer. */
gpufft_status gpufft_upload_await(gpufft_upload *upload, gpufft_device *device,
                                  const gpufft_wanted_bytes *wanted, size_t *arrived_bytes)
{
    REQUIRE(wanted->least <= min_size(wanted->most, wanted->written), "too little is written");
    size_t index = 0;
    pthread_mutex_lock(&upload->mutex);
    raise_to(&upload->written, wanted->first + wanted->written);
    gpufft_device_defer(device, true);
    const gpufft_status status = find_landing(upload, device, wanted, &index);
    gpufft_device_defer(device, false);
    const uint64_t reach = upload->landings[index].end;
    pthread_mutex_unlock(&upload->mutex);
    TRY(status);
    if (upload->arrived < reach) {
        TRY(device->backend->await(device->ordinal, upload->landings[index].event));
        HOLDING(&upload->mutex, raise_to(&upload->arrived, reach));
    }
    *arrived_bytes = upload->arrived - wanted->first;
    return GPUFFT_OK;
}
