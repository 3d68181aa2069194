/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which memory is a device's, and which is pinned. */

#include "base/error.h"
#include "lazy.h"
#include "parts.h"

#include <stdlib.h>
#include <string.h>

typedef struct region {
    struct region *next;
    char *memory;
    size_t bytes;
    int ordinal;
    gpufft_place place;
    bool in_place;
} region;

static region *regions;

/* It marks the integrated device's pointers to what is pinned in place. The host would fault. */
#define DEVICE_SIDE ((UINTPTR_MAX >> 1) + 1)

void *lazy_resolve(const void *memory)
{
    return (void *)((uintptr_t)memory & ~DEVICE_SIDE); // NOLINT(performance-no-int-to-ptr)
}

static gpufft_status require_room(int ordinal, size_t bytes)
{
    if (ordinal == LAZY_INTEGRATED && bytes > LAZY_INTEGRATED_BUFFER_BYTES)
        return FAIL(GPUFFT_ERROR_MEMORY, "one buffer holds at most %zu bytes, and %zu are needed",
                    LAZY_INTEGRATED_BUFFER_BYTES, bytes);
    return GPUFFT_OK;
}

size_t gpufft_lazy_pinned_bytes(void)
{
    size_t bytes = 0;
    LOCKED(for (const region *r = regions; r; r = r->next) bytes += r->in_place ? r->bytes : 0);
    return bytes;
}

size_t gpufft_lazy_device_bytes(void)
{
    size_t bytes = 0;
    LOCKED(for (const region *r = regions; r; r = r->next) bytes +=
           r->place == GPUFFT_ON_DEVICE ? r->bytes : 0);
    return bytes;
}

size_t lazy_spare_bytes(int ordinal)
{
    const size_t all = lazy_state.memory_bytes, used = gpufft_lazy_device_bytes();
    return !all ? SIZE_MAX : all > used ? all - used : 0;
}

static region find(const void *memory, size_t bytes)
{
    region found = {.place = GPUFFT_PAGEABLE};
    pthread_mutex_lock(&lazy_mutex);
    for (const region *r = regions; r; r = r->next) {
        const size_t offset = (uintptr_t)memory - (uintptr_t)r->memory;
        if (offset < r->bytes && bytes <= r->bytes - offset)
            found = *r;
    }
    pthread_mutex_unlock(&lazy_mutex);
    return found;
}

static gpufft_status add_region(region added)
{
    region *copy = NULL;
    CALLOC(copy, 1);
    *copy = added;
    LOCKED((copy->next = regions, regions = copy));
    lazy_state.live_objects++;
    return GPUFFT_OK;
}

void lazy_release(int ordinal, void *memory)
{
    pthread_mutex_lock(&lazy_mutex);
    region **link = &regions;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    region *removed = *link;
    if (!removed)
        abort();
    *link = removed->next;
    pthread_mutex_unlock(&lazy_mutex);
    if (!removed->in_place)
        CPU->release(0, memory);
    free(removed);
    lazy_state.live_objects--;
}

static gpufft_status alloc_in(gpufft_place place, int ordinal, size_t bytes, void **memory)
{
    TRY(lazy_call("alloc"));
    TRY(CPU->alloc(0, bytes, memory));
    memset(*memory, 0xff, bytes); /* NaN, in either precision. */
    return add_region(
        (region){.memory = *memory, .bytes = bytes, .ordinal = ordinal, .place = place});
}

gpufft_status lazy_alloc(int ordinal, size_t bytes, void **memory)
{
    TRY(require_room(ordinal, bytes));
    if (bytes > lazy_spare_bytes(ordinal))
        return FAIL(GPUFFT_ERROR_MEMORY, "out of device memory, asking for %zu bytes", bytes);
    return alloc_in(GPUFFT_ON_DEVICE, ordinal, bytes, memory);
}

gpufft_status lazy_host_alloc(int ordinal, size_t bytes, void **memory)
{
    return alloc_in(GPUFFT_PINNED, ordinal, bytes, memory);
}

gpufft_status lazy_pin(int ordinal, void *memory, size_t bytes)
{
    TRY(lazy_call(__func__));
    TRY(require_room(ordinal, bytes));
    if (lazy_state.during_pinning)
        lazy_state.during_pinning();
    if (lazy_state.refuses_pinning || find(memory, 1).memory)
        return FAIL(GPUFFT_ERROR_DEVICE, "pinning refused");
    return add_region(
        (region){.memory = memory, .bytes = bytes, .place = GPUFFT_PINNED, .in_place = true});
}

gpufft_status lazy_locate(int ordinal, const void *memory, size_t bytes, gpufft_place *place,
                          char **address)
{
    TRY(lazy_call(__func__));
    const region found = find(memory, bytes);
    REQUIRE(found.place != GPUFFT_ON_DEVICE || found.ordinal == ordinal,
            "the data is on another device");
    *place = found.place;
    if (found.place != GPUFFT_PAGEABLE) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        *address = (char *)((uintptr_t)memory | (found.in_place ? DEVICE_SIDE : 0));
    return GPUFFT_OK;
}

gpufft_place lazy_place_of(const void *memory, size_t bytes)
{
    return find(memory, bytes).place;
}

bool lazy_is_on_device(gpufft_queue queue, const void *memory, size_t bytes)
{
    const region found = find(lazy_resolve(memory), bytes);
    if (found.place == GPUFFT_PINNED && queue.ordinal == LAZY_INTEGRATED)
        return found.in_place == (lazy_resolve(memory) != memory);
    return found.place == GPUFFT_ON_DEVICE && found.ordinal == queue.ordinal;
}

gpufft_status lazy_require_on_device(gpufft_queue queue, const void *memory, size_t bytes)
{
    if (!lazy_is_on_device(queue, memory, bytes))
        return FAIL(GPUFFT_ERROR_DEVICE, "work was given memory that is not its device's");
    return GPUFFT_OK;
}
