/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "internal/ring.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/forks.h"
#include "base/lock.h"
#include "runtime/route.h"

#include <pthread.h>
#include <stdlib.h>

/*
 * Neighbours share a ring and set it up concurrently. Pinning takes tens of milliseconds and every
 * job looks in the list, so the list's lock is never held around a call of the back end.
 */
typedef struct shared_ring {
    const gpufft_backend *backend;
    char *base;
    size_t bytes;

    struct shared_ring *next; /* These two are guarded by the list's lock. */
    size_t listings;

    pthread_mutex_t setup; /* Guards changes to the rest. */
    size_t holds;
    atomic_size_t pinned_bytes;
    char *_Atomic mirror; /* Set after the four below. */
    size_t mirror_bytes;
    gpufft_shared_queues *queues;
    bool host_readers;
    gpufft_upload *upload; /* If the host writes the ring. */
} shared_ring;

struct gpufft_ring {
    gpufft_device *device;
    shared_ring *shared;
};

PROCESS_MUTEX(mutex);
static shared_ring *rings;

static shared_ring *find(const gpufft_backend *backend, const void *memory)
{
    shared_ring *ring = rings;
    while (ring && (ring->backend != backend ||
                    (uintptr_t)memory - (uintptr_t)ring->base >= 2 * ring->bytes))
        ring = ring->next;
    return ring;
}

static gpufft_status list(gpufft_ring *ring, char *base, size_t bytes)
{
    shared_ring *shared = find(ring->device->backend, base);
    if (!shared) {
        CALLOC(shared, 1);
        shared->backend = ring->device->backend;
        shared->base = base;
        shared->bytes = bytes;
        shared->next = rings;
        pthread_mutex_init(&shared->setup, NULL);
        rings = shared;
    }
    REQUIRE(shared->base == base && shared->bytes == bytes, "the ring overlaps another one");
    shared->listings++;
    ring->shared = shared;
    return GPUFFT_OK;
}

static void unlist(shared_ring *shared)
{
    if (--shared->listings > 0)
        return;
    shared_ring **link = &rings;
    while (*link != shared)
        link = &(*link)->next;
    *link = shared->next;
    pthread_mutex_destroy(&shared->setup);
    free(shared);
}

static void let_go(shared_ring *shared, int ordinal)
{
    if (--shared->holds > 0)
        return;
    char *mirror = atomic_exchange(&shared->mirror, NULL);
    if (mirror) {
        const int mirror_ordinal = shared->queues->chain.ordinal;
        gpufft_shared_queues_wait(shared->queues);
        gpufft_upload_destroy(shared->upload);
        shared->upload = NULL;
        gpufft_shared_queues_let_go(shared->queues);
        shared->backend->release(mirror_ordinal, mirror);
    }
    if (atomic_exchange(&shared->pinned_bytes, 0) > 0)
        shared->backend->unpin(ordinal, shared->base);
}

gpufft_status gpufft_ring_open(gpufft_ring **ring, gpufft_device *device, void *base, size_t bytes)
{
    REQUIRE(ring, "ring must not be NULL");
    *ring = NULL;
    REQUIRE(device && base, "device and base must not be NULL");
    REQUIRE(bytes > 0 && bytes <= SIZE_MAX / 2, "bytes must be a ring's size, not %zu", bytes);
    CALLOC(*ring, 1);
    (*ring)->device = gpufft_device_hold(device);
    gpufft_status status = GPUFFT_OK;
    HOLDING(&mutex, status = list(*ring, base, bytes));
    if (status == GPUFFT_OK) {
        HOLDING(&(*ring)->shared->setup, (*ring)->shared->holds++);
    } else {
        gpufft_ring_close(*ring);
        *ring = NULL;
    }
    return status;
}

/* It stays listed until it is unpinned, so that whoever opens it next waits for that. */
void gpufft_ring_close(gpufft_ring *ring)
{
    if (!ring)
        return;
    if (ring->shared) {
        HOLDING(&ring->shared->setup, let_go(ring->shared, ring->device->ordinal));
        HOLDING(&mutex, unlist(ring->shared));
    }
    gpufft_device_close(ring->device);
    free(ring);
}

/* Calls seldom reach far into the second mapping, so a device's limit may leave its end out. */
static gpufft_status pin(shared_ring *shared, const gpufft_device *device)
{
    if (shared->pinned_bytes > 0)
        return GPUFFT_OK;
    const size_t bytes =
        max_size(shared->bytes, min_size(2 * shared->bytes, device->capabilities.buffer_bytes));
    TRY(shared->backend->pin(device->ordinal, shared->base, bytes));
    shared->pinned_bytes = bytes;
    return GPUFFT_OK;
}

gpufft_status gpufft_ring_pin(gpufft_ring *ring)
{
    REQUIRE(ring, "ring must not be NULL");
    gpufft_status status = GPUFFT_OK;
    HOLDING(&ring->shared->setup, status = pin(ring->shared, ring->device));
    return status;
}

static gpufft_status mirror(shared_ring *shared, gpufft_device *device, size_t bytes,
                            bool host_readers, bool host_writer)
{
    if (shared->mirror && host_writer && shared->upload &&
        shared->queues->chain.ordinal == device->ordinal)
        return GPUFFT_OK;
    REQUIRE(!shared->mirror, "the ring has a mirror already");
    if (host_writer)
        TRY(pin(shared, device));
    char *memory = NULL;
    TRY(gpufft_device_alloc(device, &memory, bytes));
    shared->queues = NULL;
    gpufft_status status = gpufft_shared_queues_hold(&shared->queues, device);
    if (status == GPUFFT_OK && host_writer)
        status = gpufft_upload_create(&shared->upload, shared->queues, shared->base, memory, bytes);
    if (status != GPUFFT_OK) {
        gpufft_shared_queues_let_go(shared->queues);
        gpufft_device_free(device, memory);
        return status;
    }
    shared->mirror_bytes = bytes;
    shared->host_readers = host_readers;
    shared->mirror = memory;
    return GPUFFT_OK;
}

static gpufft_status give_mirror(gpufft_ring *ring, size_t parts, bool host_readers,
                                 bool host_writer)
{
    REQUIRE(ring, "ring must not be NULL");
    REQUIRE(parts > 0 && ring->shared->bytes % parts == 0, "parts must divide the ring");
    /* What the host reads or writes is of use to an integrated device where it lies. */
    if (ring->device->capabilities.integrated && host_readers)
        return gpufft_ring_pin(ring);
    gpufft_status status = GPUFFT_OK;
    if (!ring->device->capabilities.shares_memory)
        HOLDING(&ring->shared->setup,
                status = mirror(ring->shared, ring->device, ring->shared->bytes / parts,
                                host_readers, host_writer));
    return status;
}

gpufft_status gpufft_ring_mirror(gpufft_ring *ring, bool host_readers)
{
    return give_mirror(ring, 1, host_readers, false);
}

gpufft_status gpufft_ring_mirror_part(gpufft_ring *ring, size_t parts, bool host_readers)
{
    return give_mirror(ring, parts, host_readers, false);
}

gpufft_status gpufft_ring_share_upload(gpufft_ring *ring)
{
    return give_mirror(ring, 1, true, true);
}

bool gpufft_ring_shares_upload(const gpufft_ring *ring)
{
    return ring->shared->mirror && ring->shared->upload &&
           ring->shared->queues->chain.ordinal == ring->device->ordinal;
}

void gpufft_ring_note_written(gpufft_ring *ring, uint64_t bytes)
{
    if (gpufft_ring_shares_upload(ring))
        gpufft_upload_note_written(ring->shared->upload, bytes);
}

gpufft_status gpufft_ring_await_upload(gpufft_ring *ring, const gpufft_wanted_bytes *wanted,
                                       size_t *arrived_bytes)
{
    REQUIRE(gpufft_ring_shares_upload(ring), "the ring must share its upload");
    return gpufft_upload_await(ring->shared->upload, ring->device, wanted, arrived_bytes);
}

static bool route_through_ring(gpufft_route *route, const gpufft_device *device, size_t bytes)
{
    shared_ring *ring = find(device->backend, route->host);
    if (!ring || bytes > (size_t)(ring->base + 2 * ring->bytes - route->host))
        return false;
    route->staged = (size_t)(route->host - ring->base) + bytes > ring->pinned_bytes;
    if (ring->mirror && ring->queues->chain.ordinal == device->ordinal) {
        route->mirror = ring->mirror;
        route->mirror_bytes = ring->mirror_bytes;
        route->device = ring->mirror + (size_t)(route->host - ring->base) % ring->mirror_bytes;
        route->queues = ring->queues;
        if (ring->upload && !gpufft_upload_has_arrived(ring->upload, route->host + bytes))
            route->unfilled = ring->upload;
        if (!ring->host_readers)
            route->host = NULL;
    }
    return true;
}

gpufft_status gpufft_route_find(gpufft_route *route, gpufft_device *device, const void *memory,
                                size_t bytes)
{
    *route = (gpufft_route){.host = (char *)memory};
    const bool integrated = device->capabilities.integrated;
    bool found = false;
    if (!device->capabilities.shares_memory)
        HOLDING(&mutex, found = route_through_ring(route, device, bytes));
    if (found && (route->mirror || !integrated))
        return GPUFFT_OK;
    gpufft_place place = GPUFFT_PAGEABLE;
    char *address = NULL;
    TRY(device->backend->locate(device->ordinal, memory, bytes, &place, &address));
    if (place == GPUFFT_ON_DEVICE || (integrated && address))
        *route = (gpufft_route){.device = address};
    route->staged = place == GPUFFT_PAGEABLE;
    return GPUFFT_OK;
}

gpufft_status gpufft_route_write_pinned(gpufft_route *route, gpufft_device *device, size_t bytes)
{
    if (route->device || route->staged || !device->capabilities.writes_pinned)
        return GPUFFT_OK;
    gpufft_place place = GPUFFT_PAGEABLE;
    char *address = NULL;
    TRY(device->backend->locate(device->ordinal, route->host, bytes, &place, &address));
    if (address) {
        *route = (gpufft_route){.device = address};
        device->bytes_downloaded += bytes;
    }
    return GPUFFT_OK;
}

char *gpufft_route_piece(const gpufft_route *route, size_t offset, size_t *bytes)
{
    if (!route->mirror)
        return route->device + offset;
    const size_t index = ((size_t)(route->device - route->mirror) + offset) % route->mirror_bytes;
    *bytes = min_size(*bytes, route->mirror_bytes - index);
    return route->mirror + index;
}
