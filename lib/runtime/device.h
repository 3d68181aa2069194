/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_DEVICE_H
#define GPUFFT_RUNTIME_DEVICE_H

#include "backends/backend.h"
#include "base/arithmetic.h"

#include <stdatomic.h>

struct gpufft_device {
    const gpufft_backend *backend;
    int ordinal;
    gpufft_capabilities capabilities;
    char name[32];
    bool automatic; /**< It was opened as "auto". */
    bool on_demand; /**< For these two, see gpufft_device_expect(). */
    size_t expected_bytes;
    atomic_size_t holders;
    _Atomic uint64_t bytes_uploaded, bytes_downloaded, allocations;
};

/** One more holder, who ends with gpufft_device_close(). */
gpufft_device *gpufft_device_hold(gpufft_device *device);

/** The same, unless the device lacks this precision. Then "auto" gives the CPU, and a name fails.
 */
gpufft_status gpufft_device_hold_for(gpufft_device **held, gpufft_device *device,
                                     gpufft_precision precision);

/** Around work that its thread will not wait for at once. See backends/relay.h. */
static inline void gpufft_device_defer(const gpufft_device *device, bool allowed)
{
    if (device->backend->defer)
        device->backend->defer(allowed);
}

/** Device memory into the pointer at `pointer_address`. No bytes give NULL. */
gpufft_status gpufft_device_alloc(gpufft_device *device, void *pointer_address, size_t bytes);

/** Accepts NULL memory, and then a NULL device too. */
void gpufft_device_free(gpufft_device *device, void *memory);

/**
 * The body of a create function: makes a zeroed `*result`, runs `init` on it, and unwinds through
 * `destroy` on failure.
 */
#define CREATE(result, init, destroy, device, config)                                              \
    do {                                                                                           \
        REQUIRE(result, #result " must not be NULL");                                              \
        *(result) = NULL;                                                                          \
        REQUIRE((device) && (config), "device and config must not be NULL");                       \
        CALLOC(*(result), 1);                                                                      \
        const gpufft_status create_status = init(*(result), device, config);                       \
        if (create_status != GPUFFT_OK) {                                                          \
            destroy(*(result));                                                                    \
            *(result) = NULL;                                                                      \
        }                                                                                          \
        return create_status;                                                                      \
    } while (0)

#endif
