/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/device.h"

#include "base/error.h"
#include "base/forks.h"
#include "base/lock.h"
#include "internal/device.h"
#include "runtime/trust.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void name_device(char name[32], const gpufft_backend *backend, int ordinal)
{
    if (backend->numbered)
        snprintf(name, 32, "%s:%d", backend->name, ordinal);
    else
        snprintf(name, 32, "%s", backend->name);
}

size_t gpufft_devices(gpufft_device_info *devices, size_t capacity)
{
    size_t found = 0;
    for (const gpufft_known_backend *known = gpufft_backends; known->name; known++) {
        const gpufft_backend *backend = known->table();
        const gpufft_listing *listing = backend->identify ? gpufft_trust_list() : NULL;
        int count = listing ? listing->count : 0;
        if (!listing && backend->count(&count) != GPUFFT_OK)
            continue;
        for (int ordinal = 0; ordinal < count; ordinal++) {
            gpufft_device_info info = {0};
            if (listing)
                info = listing->devices[ordinal].info;
            else if (backend->describe(ordinal, &info) != GPUFFT_OK)
                continue;
            name_device(info.name, backend, ordinal);
            if (devices && found < capacity)
                devices[found] = info;
            found++;
        }
    }
    return found;
}

static gpufft_status probe(gpufft_device *device, const gpufft_backend *backend, long ordinal)
{
    int count = 0;
    TRY(backend->count(&count));
    if (ordinal >= count)
        return FAIL(GPUFFT_ERROR_NO_DEVICE, "there are %d, numbered from 0", count);
    device->backend = backend;
    device->ordinal = (int)ordinal;
    return backend->open(device->ordinal, &device->capabilities);
}

/** If there is none, the last error has CUDA's reason and OpenCL's. */
static gpufft_status find_gpu(gpufft_device *device)
{
    if (probe(device, gpufft_cuda_backend(), 0) == GPUFFT_OK)
        return GPUFFT_OK;
    char cuda_reason[GPUFFT_ERROR_BYTES / 2];
    snprintf(cuda_reason, sizeof cuda_reason, "%s", gpufft_last_error());
    int ordinal = 0;
    if (gpufft_trust_choose(&ordinal) == GPUFFT_OK &&
        probe(device, gpufft_opencl_backend(), ordinal) == GPUFFT_OK)
        return GPUFFT_OK;
    return FAIL(GPUFFT_ERROR_NO_DEVICE, "%s; %s", cuda_reason, gpufft_last_error());
}

static bool is_auto(const char *name)
{
    return !name || strcmp(name, "auto") == 0;
}

/** The device that GPUFFT_DEVICE names, or NULL. */
static const char *setting(void)
{
    const char *name = getenv("GPUFFT_DEVICE");
    return is_auto(name) || !*name ? NULL : name;
}

/** Whether `name` is the back end's, alone or with ":N". */
static bool names_backend(const char *name, const gpufft_known_backend *known, long *ordinal)
{
    const size_t length = strlen(known->name);
    if (strncmp(name, known->name, length) != 0)
        return false;
    const char *rest = name + length;
    *ordinal = 0;
    if (known->table()->numbered && rest[0] == ':' && isdigit((unsigned char)rest[1])) {
        char *end = NULL;
        *ordinal = strtol(rest + 1, &end, 10);
        rest = end;
    }
    return *rest == '\0';
}

static gpufft_status choose(gpufft_device *device, const char *name)
{
    device->automatic = is_auto(name);
    const char *argument = device->automatic ? "GPUFFT_DEVICE" : "device";
    name = device->automatic ? setting() : name;
    if (!name)
        return find_gpu(device) == GPUFFT_OK ? GPUFFT_OK : probe(device, gpufft_cpu_backend(), 0);
    for (const gpufft_known_backend *known = gpufft_backends; known->name; known++) {
        long ordinal = 0;
        if (!names_backend(name, known, &ordinal))
            continue;
        if (probe(device, known->table(), ordinal) == GPUFFT_OK)
            return GPUFFT_OK;
        return FAIL(GPUFFT_ERROR_NO_DEVICE, "%s \"%.64s\" cannot be used: %s", argument, name,
                    gpufft_last_error());
    }
    return FAIL(GPUFFT_ERROR_ARGUMENT,
                "%s must be auto, cpu, cuda, cuda:N, opencl or opencl:N, not \"%.64s\"", argument,
                name);
}

PROCESS_MUTEX(explaining);

const char *gpufft_no_gpu_reason(void)
{
    static char reason[GPUFFT_ERROR_BYTES];
    gpufft_device device = {0};
    if ((setting() && choose(&device, NULL) == GPUFFT_OK && device.capabilities.asynchronous) ||
        find_gpu(&device) == GPUFFT_OK)
        return "";
    /* Others may be reading it, so the same text is not written again. */
    HOLDING(&explaining, if (strcmp(reason, gpufft_last_error()) != 0)
                             snprintf(reason, sizeof reason, "%s", gpufft_last_error()));
    return reason;
}

const char *gpufft_device_delay(const char *name)
{
    const bool tests = is_auto(name) && !setting() &&
                       probe(&(gpufft_device){0}, gpufft_cuda_backend(), 0) != GPUFFT_OK &&
                       gpufft_trust_would_test();
    return tests ? "testing the GPU's OpenCL driver, which happens once and can take a minute" : "";
}

gpufft_status gpufft_device_open(gpufft_device **device, const char *name)
{
    REQUIRE(device, "device must not be NULL");
    *device = NULL;
    gpufft_device chosen = {.holders = 1};
    TRY(choose(&chosen, name));
    name_device(chosen.name, chosen.backend, chosen.ordinal);
    CALLOC(*device, 1);
    **device = chosen;
    return GPUFFT_OK;
}

gpufft_device *gpufft_device_hold(gpufft_device *device)
{
    device->holders++;
    return device;
}

gpufft_status gpufft_device_hold_for(gpufft_device **held, gpufft_device *device,
                                     gpufft_precision precision)
{
    if (precision == GPUFFT_PRECISION_SINGLE || device->capabilities.doubles) {
        *held = gpufft_device_hold(device);
        return GPUFFT_OK;
    }
    REQUIRE(device->automatic,
            "device \"%s\" has no double precision: use single precision, or auto or cpu",
            device->name);
    return gpufft_device_open(held, "cpu");
}

void gpufft_device_close(gpufft_device *device)
{
    if (device && --device->holders == 0)
        free(device);
}

void gpufft_device_expect(gpufft_device *device, size_t bytes)
{
    device->expected_bytes = bytes;
    device->on_demand = device->capabilities.asynchronous;
}

size_t gpufft_device_buffer_bytes(const gpufft_device *device)
{
    return device->capabilities.buffer_bytes;
}

size_t gpufft_device_spare_bytes(const gpufft_device *device)
{
    return device->backend->spare_bytes(device->ordinal);
}

const char *gpufft_device_name(const gpufft_device *device)
{
    return device->name;
}

bool gpufft_device_is_gpu(const gpufft_device *device)
{
    return device->capabilities.asynchronous;
}

gpufft_device_counters gpufft_device_read_counters(const gpufft_device *device)
{
    return (gpufft_device_counters){device->bytes_uploaded, device->bytes_downloaded,
                                    device->allocations};
}

gpufft_status gpufft_device_alloc(gpufft_device *device, void *pointer_address, size_t bytes)
{
    void *memory = NULL;
    if (bytes > 0) {
        TRY(device->backend->alloc(device->ordinal, bytes, &memory));
        device->allocations++;
    }
    memcpy(pointer_address, &memory, sizeof memory);
    return GPUFFT_OK;
}

void gpufft_device_free(gpufft_device *device, void *memory)
{
    if (memory)
        device->backend->release(device->ordinal, memory);
}

gpufft_status gpufft_pinned_alloc(void **memory, gpufft_device *device, size_t bytes)
{
    REQUIRE(memory && device, "memory and device must not be NULL");
    *memory = NULL;
    TRY(device->backend->host_alloc(device->ordinal, bytes ? bytes : 1, memory));
    device->allocations++;
    return GPUFFT_OK;
}

void gpufft_pinned_free(void *memory, gpufft_device *device)
{
    if (memory)
        device->backend->host_release(device->ordinal, memory);
}
