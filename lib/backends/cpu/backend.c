/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The CPU as a device: its memory is the host's, and its queues run work as it is given. */

#include "backends/cpu/cpu.h"
#include "backends/launch.h"
#include "base/error.h"

#include <volk/volk.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static gpufft_status count(int *devices)
{
    *devices = 1;
    return GPUFFT_OK;
}

static size_t spare_bytes(int ordinal)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

static gpufft_status describe(int ordinal, gpufft_device_info *info)
{
    snprintf(info->description, sizeof info->description, "%ld cores (%s, VOLK %s)",
             sysconf(_SC_NPROCESSORS_ONLN), gpufft_fftw_version(), volk_get_machine());
    info->memory_bytes = spare_bytes(ordinal);
    return GPUFFT_OK;
}

static gpufft_status open_device(int ordinal, gpufft_capabilities *capabilities)
{
    *capabilities = (gpufft_capabilities){.shares_memory = true,
                                          .writes_pinned = true,
                                          .doubles = true,
                                          .buffer_bytes = SIZE_MAX,
                                          .chunk_bytes = 128 << 10,
                                          .cache_bytes = 128 << 10,
                                          .plan_bytes = 16 << 10,
                                          .smallest_welch = 256,
                                          .largest_welch = 16384};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, gpufft_cpu_choose_routines);
    return GPUFFT_OK;
}

static gpufft_status alloc(int ordinal, size_t bytes, void **memory)
{
    if (posix_memalign(memory, 64, bytes) != 0)
        return FAIL(GPUFFT_ERROR_MEMORY, "out of host memory, asking for %zu bytes", bytes);
    return GPUFFT_OK;
}

static void release(int ordinal, void *memory)
{
    free(memory);
}

static gpufft_status pin(int ordinal, void *memory, size_t bytes)
{
    return GPUFFT_OK;
}

static void forget(int ordinal, void *object) {}

static gpufft_status locate(int ordinal, const void *memory, size_t bytes, gpufft_place *place,
                            char **address)
{
    *place = GPUFFT_ON_DEVICE;
    *address = (char *)memory;
    return GPUFFT_OK;
}

static gpufft_status queue_create(gpufft_queue *queue)
{
    return GPUFFT_OK;
}

static void queue_destroy(gpufft_queue queue) {}

static gpufft_status wait_for(gpufft_queue queue)
{
    return GPUFFT_OK;
}

static gpufft_status event_create(int ordinal, bool sleeps, void **event)
{
    *event = NULL;
    return GPUFFT_OK;
}

static gpufft_status order(gpufft_queue queue, void *event)
{
    return GPUFFT_OK;
}

static gpufft_status await(int ordinal, void *event)
{
    return GPUFFT_OK;
}

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return GPUFFT_OK;
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    memset(memory, 0, bytes);
    return GPUFFT_OK;
}

static gpufft_status run_kernel(gpufft_queue queue, const gpufft_launch *launch)
{
    if (!gpufft_cpu_run_form(launch))
        gpufft_cpu_run_body(launch);
    return GPUFFT_OK;
}

const gpufft_backend *gpufft_cpu_backend(void)
{
    static const gpufft_backend backend = {
        .name = "cpu",
        .count = count,
        .describe = describe,
        .open = open_device,
        .spare_bytes = spare_bytes,
        .alloc = alloc,
        .release = release,
        .host_alloc = alloc,
        .host_release = release,
        .pin = pin,
        .unpin = forget,
        .locate = locate,
        .queue_create = queue_create,
        .queue_destroy = queue_destroy,
        .wait = wait_for,
        .event_create = event_create,
        .event_destroy = forget,
        .mark = order,
        .follow = order,
        .await = await,
        .copy = copy,
        .zero = zero,
        .takes = gpufft_cpu_takes,
        .plan_create = gpufft_cpu_plan_create,
        .plan_destroy = gpufft_cpu_plan_destroy,
        .transform = gpufft_cpu_transform,
        .launch = run_kernel,
    };
    return &backend;
}
