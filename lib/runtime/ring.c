/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gpufft/ring.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "runtime/route.h"

#include <pthread.h>
#include <stdlib.h>

/* Neighbours share a ring and set it up concurrently, so its state is in one locked list. */
typedef struct shared_ring {
    struct shared_ring *next;
    const gpufft_backend *backend;
    char *base;
    size_t bytes;
    size_t holds;
    bool pinned;
    char *mirror;
    int mirror_ordinal;
    bool host_readers;
} shared_ring;

struct gpufft_ring {
    gpufft_device *device;
    shared_ring *shared;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static shared_ring *rings;

static shared_ring *find(const gpufft_backend *backend, const void *memory)
{
    shared_ring *ring = rings;
    while (ring && (ring->backend != backend ||
                    (uintptr_t)memory - (uintptr_t)ring->base >= 2 * ring->bytes))
        ring = ring->next;
    return ring;
}

static gpufft_status hold(gpufft_ring *ring, char *base, size_t bytes)
{
    shared_ring *shared = find(ring->device->backend, base);
    if (!shared) {
        CALLOC(shared, 1);
        *shared = (shared_ring){
            .next = rings, .backend = ring->device->backend, .base = base, .bytes = bytes};
        rings = shared;
    }
    REQUIRE(shared->base == base && shared->bytes == bytes, "the ring overlaps another one");
    shared->holds++;
    ring->shared = shared;
    return GPUFFT_OK;
}

static void let_go(shared_ring *shared, int ordinal)
{
    if (--shared->holds > 0)
        return;
    if (shared->pinned)
        shared->backend->unpin(ordinal, shared->base);
    if (shared->mirror)
        shared->backend->release(shared->mirror_ordinal, shared->mirror);
    shared_ring **link = &rings;
    while (*link != shared)
        link = &(*link)->next;
    *link = shared->next;
    free(shared);
}

gpufft_status gpufft_ring_open(gpufft_ring **ring, gpufft_device *device, void *base, size_t bytes)
{
    REQUIRE(ring, "ring must not be NULL");
    *ring = NULL;
    REQUIRE(device && base, "device and base must not be NULL");
    REQUIRE(bytes > 0 && bytes <= SIZE_MAX / 2, "bytes must be a ring's size, not %zu", bytes);
    CALLOC(*ring, 1);
    (*ring)->device = gpufft_device_hold(device);
    pthread_mutex_lock(&mutex);
    const gpufft_status status = hold(*ring, base, bytes);
    pthread_mutex_unlock(&mutex);
    if (status != GPUFFT_OK) {
        gpufft_ring_close(*ring);
        *ring = NULL;
    }
    return status;
}

void gpufft_ring_close(gpufft_ring *ring)
{
    if (!ring)
        return;
    pthread_mutex_lock(&mutex);
    if (ring->shared)
        let_go(ring->shared, ring->device->ordinal);
    pthread_mutex_unlock(&mutex);
    gpufft_device_close(ring->device);
    free(ring);
}

gpufft_status gpufft_ring_pin(gpufft_ring *ring)
{
    REQUIRE(ring, "ring must not be NULL");
    shared_ring *shared = ring->shared;
    gpufft_status status = GPUFFT_OK;
    pthread_mutex_lock(&mutex);
    if (!shared->pinned) {
        status = shared->backend->pin(ring->device->ordinal, shared->base, 2 * shared->bytes);
        shared->pinned = status == GPUFFT_OK;
    }
    pthread_mutex_unlock(&mutex);
    return status;
}

static gpufft_status mirror(shared_ring *shared, gpufft_device *device, bool host_readers)
{
    REQUIRE(!shared->mirror, "the ring has a mirror already");
    shared->mirror_ordinal = device->ordinal;
    shared->host_readers = host_readers;
    return gpufft_device_alloc(device, &shared->mirror, shared->bytes);
}

gpufft_status gpufft_ring_mirror(gpufft_ring *ring, bool host_readers)
{
    REQUIRE(ring, "ring must not be NULL");
    if (ring->device->backend->host_memory)
        return GPUFFT_OK;
    pthread_mutex_lock(&mutex);
    const gpufft_status status = mirror(ring->shared, ring->device, host_readers);
    pthread_mutex_unlock(&mutex);
    return status;
}

static bool route_through_ring(gpufft_route *route, const gpufft_device *device, size_t bytes)
{
    const shared_ring *ring = find(device->backend, route->host);
    if (!ring || bytes > (size_t)(ring->base + 2 * ring->bytes - route->host))
        return false;
    route->staged = !ring->pinned;
    if (ring->mirror && ring->mirror_ordinal == device->ordinal) {
        route->mirror = ring->mirror;
        route->mirror_bytes = ring->bytes;
        route->device = ring->mirror + (size_t)(route->host - ring->base) % ring->bytes;
        if (!ring->host_readers)
            route->host = NULL;
    }
    return true;
}

gpufft_status gpufft_route_find(gpufft_route *route, gpufft_device *device, const void *memory,
                                size_t bytes)
{
    *route = (gpufft_route){.host = (char *)memory};
    if (!device->backend->host_memory) {
        pthread_mutex_lock(&mutex);
        const bool found = route_through_ring(route, device, bytes);
        pthread_mutex_unlock(&mutex);
        if (found)
            return GPUFFT_OK;
    }
    gpufft_place place = GPUFFT_PAGEABLE;
    TRY(device->backend->locate(device->ordinal, memory, bytes, &place));
    if (place == GPUFFT_ON_DEVICE)
        *route = (gpufft_route){.device = (char *)memory};
    route->staged = place == GPUFFT_PAGEABLE;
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
