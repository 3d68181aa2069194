/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Any maker's GPU as a device, through its OpenCL driver. */

#include "backends/opencl/kernels.h"
#include "backends/opencl/memory.h"
#include "backends/opencl/plans.h"
#include "backends/opencl/queues.h"
#include "base/arithmetic.h"
#include "base/cache.h"
#include "base/lock.h"

#include <stdio.h>

enum { BUS_BYTES = 4 << 20, LARGEST_CHUNK_BYTES = 16 << 20 };

static gpufft_status describe(int ordinal, gpufft_device_info *info)
{
    const gpufft_opencl_device *device = gpufft_opencl_device_at(ordinal);
    const int vkfft = gpufft_vkfft_version();
    snprintf(info->description, sizeof info->description, "%.120s (%.120s, VkFFT %d.%d.%d)",
             device->name, device->driver, vkfft / 10000, vkfft / 100 % 100, vkfft % 100);
    info->memory_bytes = device->memory_bytes;
    return GPUFFT_OK;
}

static size_t spare_bytes(int ordinal)
{
    return gpufft_opencl_device_at(ordinal)->memory_bytes;
}

static gpufft_identity identify(int ordinal)
{
    const gpufft_opencl_device *device = gpufft_opencl_device_at(ordinal);
    char numbers[32];
    snprintf(numbers, sizeof numbers, "%d %d", ordinal, gpufft_vkfft_version());
    const uint64_t key = gpufft_cache_key(device->cache_key, numbers);
    return (gpufft_identity){device->is_gpu,
                             gpufft_cache_key(key, (const char *)gpufft_opencl_source)};
}

static gpufft_status start(gpufft_opencl_device *device)
{
    static bool started[GPUFFT_OPENCL_MOST_DEVICES];
    if (started[device->ordinal])
        return GPUFFT_OK;
    cl_int code = CL_SUCCESS;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    if (!device->context)
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    TRY(gpufft_opencl_check(code, "clCreateContext"));
    if (!device->own_queue)
        device->own_queue = clCreateCommandQueue(device->context, device->id, 0, &code);
    TRY(gpufft_opencl_check(code, "clCreateCommandQueue"));
    device->integrated = device->unified && gpufft_opencl_works_in_place(device);
    TRY(gpufft_opencl_build_kernels(device));
    started[device->ordinal] = true;
    return GPUFFT_OK;
}

/*
 * To hand work from queue to queue takes longer than on CUDA, so on a fast bus a chain needs larger
 * chunks. OpenCL tells nothing of the bus, but the cards with the fastest have the most memory.
 */
static size_t chunk_bytes(const gpufft_opencl_device *device)
{
    const size_t affordable = device->unified ? 0 : floor_power_of_two(device->memory_bytes / 1800);
    const size_t wanted = min_size(max_size(affordable, BUS_BYTES), LARGEST_CHUNK_BYTES);
    return min_size(wanted, device->buffer_bytes / 32);
}

static gpufft_status open_device(int ordinal, gpufft_capabilities *capabilities)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    gpufft_opencl_device *device = gpufft_opencl_device_at(ordinal);
    if (gpufft_opencl_inherited())
        return FAIL(GPUFFT_ERROR_NO_DEVICE, "OpenCL was started before the process forked");
    gpufft_status status = GPUFFT_OK;
    HOLDING(&mutex, status = start(device));
    /* One launch of a plan must be short too, or a slow GPU's watchdog would end it. */
    *capabilities =
        (gpufft_capabilities){.asynchronous = true,
                              .many_threads = true,
                              .best_in_place = true,
                              .any_batch = true,
                              .slow_queues = true,
                              .integrated = device->integrated,
                              .writes_pinned = device->integrated,
                              .opaque = true,
                              .doubles = device->doubles,
                              .buffer_bytes = device->buffer_bytes,
                              .chunk_bytes = chunk_bytes(device),
                              .bus_bytes = BUS_BYTES,
                              .cache_bytes = min_size(32 << 20, device->buffer_bytes / 4),
                              .plan_bytes = 64 << 20};
    gpufft_opencl_find_welch(ordinal, capabilities);
    return status;
}

static const gpufft_backend backend = {
    .name = "opencl",
    .numbered = true,
    .count = gpufft_opencl_count,
    .describe = describe,
    .identify = identify,
    .open = open_device,
    .spare_bytes = spare_bytes,
    .alloc = gpufft_opencl_alloc,
    .release = gpufft_opencl_release,
    .host_alloc = gpufft_opencl_host_alloc,
    .host_release = gpufft_opencl_host_release,
    .pin = gpufft_opencl_pin,
    .unpin = gpufft_opencl_unpin,
    .locate = gpufft_opencl_locate,
    .queue_create = gpufft_opencl_queue_create,
    .queue_destroy = gpufft_opencl_queue_destroy,
    .wait = gpufft_opencl_wait,
    .event_create = gpufft_opencl_event_create,
    .event_destroy = gpufft_opencl_event_destroy,
    .mark = gpufft_opencl_mark,
    .follow = gpufft_opencl_follow,
    .await = gpufft_opencl_await,
    .copy = gpufft_opencl_copy,
    .zero = gpufft_opencl_zero,
    .takes = gpufft_opencl_takes,
    .plan_create = gpufft_opencl_plan_create,
    .plan_destroy = gpufft_opencl_plan_destroy,
    .transform = gpufft_opencl_transform,
    .launch = gpufft_opencl_launch,
};

GPUFFT_API gpufft_plugin gpufft_backend_plugin;

const gpufft_backend *gpufft_backend_plugin(gpufft_error_setter *set_error)
{
    gpufft_opencl_report_to(set_error);
    return &backend;
}
