/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cuda/context.h"
#include "backends/cuda/cufft.h"
#include "backends/cuda/kernels.h"

#include <stdio.h>

#define CALL_ON(ordinal, call)                                                                     \
    void *previous = NULL;                                                                         \
    cudaError_t error = gpufft_cuda_enter(ordinal, &previous);                                     \
    if (error == cudaSuccess)                                                                      \
        error = (call);                                                                            \
    gpufft_cuda_leave(previous)

#define RETURN_ON(ordinal, call)                                                                   \
    CALL_ON(ordinal, call);                                                                        \
    return gpufft_cuda_check(error, #call)

/* Giving back fails only after a fault or at exit, when the driver takes everything anyway. */
#define GIVE_BACK_ON(ordinal, call)                                                                \
    CALL_ON(ordinal, call);                                                                        \
    if (error != cudaSuccess)                                                                      \
    cudaGetLastError()

static gpufft_status count(int *devices)
{
    const cudaError_t error =
        gpufft_cuda_has_driver() ? cudaGetDeviceCount(devices) : cudaErrorInsufficientDriver;
    if (error == cudaSuccess) {
        *devices = *devices < GPUFFT_CUDA_MOST_DEVICES ? *devices : GPUFFT_CUDA_MOST_DEVICES;
        return GPUFFT_OK;
    }
    int version = 0;
    if (error != cudaErrorInsufficientDriver || cudaDriverGetVersion(&version) != cudaSuccess)
        gpufft_cuda_check(error, "cudaGetDeviceCount");
    else if (version == 0)
        gpufft_cuda_set_error("no NVIDIA driver is installed");
    else
        gpufft_cuda_set_error(
            "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs %d.0",
            version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
    return GPUFFT_ERROR_NO_DEVICE;
}

static gpufft_status describe(int ordinal, gpufft_device_info *info)
{
    struct cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(&properties, ordinal);
    if (error == cudaSuccess) {
        const int cufft = gpufft_cufft_version();
        snprintf(info->description, sizeof info->description, "%.200s (CUDA %d.%d, cuFFT %d.%d)",
                 properties.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, cufft / 1000,
                 cufft % 1000 / 100);
        info->memory_bytes = properties.totalGlobalMem;
    }
    return gpufft_cuda_check(error, "cudaGetDeviceProperties");
}

/*
 * Whether it works well on pinned memory in place, as a Jetson does from the Xavier on. Only a GPU
 * that sees into the host's caches can pin existing memory. Older ones turn those caches off for
 * pinned memory, so they are better used as if across a bus.
 */
static bool is_integrated(int ordinal)
{
    const enum cudaDeviceAttr needs[] = {cudaDevAttrIntegrated, cudaDevAttrHostRegisterSupported,
                                         cudaDevAttrCanMapHostMemory, cudaDevAttrUnifiedAddressing};
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        int has = 0;
        if (cudaDeviceGetAttribute(&has, needs[i], ordinal) != cudaSuccess || !has)
            return false;
    }
    return true;
}

static gpufft_status open_device(int ordinal, gpufft_capabilities *capabilities)
{
    *capabilities = (gpufft_capabilities){.asynchronous = true,
                                          .many_threads = true,
                                          .best_in_place = true,
                                          .integrated = is_integrated(ordinal),
                                          .writes_pinned = true,
                                          .spectrograms = true,
                                          .doubles = true,
                                          .buffer_bytes = SIZE_MAX,
                                          .chunk_bytes = 4 << 20,
                                          .cache_bytes = 32 << 20,
                                          .plan_bytes = 1 << 30,
                                          .smallest_welch = GPUFFT_SMALLEST_WELCH,
                                          .largest_welch = GPUFFT_LARGEST_WELCH};
    CALL_ON(ordinal, gpufft_cuda_probe());
    return gpufft_cuda_check(error, "starting the GPU");
}

static size_t spare_bytes(int ordinal)
{
    size_t spare = SIZE_MAX, total = 0;
    GIVE_BACK_ON(ordinal, cudaMemGetInfo(&spare, &total));
    return spare;
}

static gpufft_status alloc(int ordinal, size_t bytes, void **memory)
{
    CALL_ON(ordinal, cudaMalloc(memory, bytes));
    const gpufft_status status = gpufft_cuda_check(error, "cudaMalloc");
    if (status == GPUFFT_ERROR_MEMORY)
        gpufft_cuda_set_error("out of device memory on cuda:%d, asking for %zu bytes", ordinal,
                              bytes);
    return status;
}

static void release(int ordinal, void *memory)
{
    GIVE_BACK_ON(ordinal, cudaFree(memory));
}

static gpufft_status host_alloc(int ordinal, size_t bytes, void **memory)
{
    RETURN_ON(ordinal, cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
}

static void host_release(int ordinal, void *memory)
{
    GIVE_BACK_ON(ordinal, cudaFreeHost(memory));
}

static gpufft_status pin(int ordinal, void *memory, size_t bytes)
{
    RETURN_ON(ordinal, cudaHostRegister(memory, bytes,
                                        cudaHostRegisterPortable |
                                            (is_integrated(ordinal) ? cudaHostRegisterMapped : 0)));
}

static void unpin(int ordinal, void *memory)
{
    GIVE_BACK_ON(ordinal, cudaHostUnregister(memory));
}

static cudaError_t look_up(const char *memory, size_t bytes, struct cudaPointerAttributes ends[2])
{
    const cudaError_t error = cudaPointerGetAttributes(&ends[0], memory);
    return error != cudaSuccess ? error : cudaPointerGetAttributes(&ends[1], memory + bytes - 1);
}

static gpufft_status locate(int ordinal, const void *memory, size_t bytes, gpufft_place *place,
                            char **address)
{
    struct cudaPointerAttributes ends[2];
    CALL_ON(ordinal, look_up(memory, bytes, ends));
    if (error != cudaSuccess)
        return gpufft_cuda_check(error, "cudaPointerGetAttributes");
    if (ends[0].type == cudaMemoryTypeUnregistered || ends[0].type == cudaMemoryTypeHost) {
        const bool pinned = ends[0].type == cudaMemoryTypeHost && ends[1].type == ends[0].type;
        *place = pinned ? GPUFFT_PINNED : GPUFFT_PAGEABLE;
        /* A Jetson maps what is pinned in place at an address of its own, and each pin apart. */
        if (pinned &&
            (uintptr_t)ends[1].devicePointer - (uintptr_t)ends[0].devicePointer == bytes - 1)
            *address = ends[0].devicePointer;
        return GPUFFT_OK;
    }
    if (ends[0].type == cudaMemoryTypeDevice && ends[0].device != ordinal) {
        gpufft_cuda_set_error("the data is on cuda:%d, but device is cuda:%d", ends[0].device,
                              ordinal);
        return GPUFFT_ERROR_ARGUMENT;
    }
    *place = GPUFFT_ON_DEVICE;
    *address = (char *)memory;
    return GPUFFT_OK;
}

static gpufft_status queue_create(gpufft_queue *queue)
{
    RETURN_ON(queue->ordinal,
              cudaStreamCreateWithFlags((cudaStream_t *)&queue->handle, cudaStreamNonBlocking));
}

static void queue_destroy(gpufft_queue queue)
{
    GIVE_BACK_ON(queue.ordinal, cudaStreamDestroy(queue.handle));
}

static gpufft_status wait_for(gpufft_queue queue)
{
    RETURN_ON(queue.ordinal, cudaStreamSynchronize(queue.handle));
}

static gpufft_status event_create(int ordinal, bool sleeps, void **event)
{
    RETURN_ON(ordinal, cudaEventCreateWithFlags((cudaEvent_t *)event,
                                                cudaEventDisableTiming |
                                                    (sleeps ? cudaEventBlockingSync : 0)));
}

static void event_destroy(int ordinal, void *event)
{
    GIVE_BACK_ON(ordinal, cudaEventDestroy(event));
}

static gpufft_status mark(gpufft_queue queue, void *event)
{
    RETURN_ON(queue.ordinal, cudaEventRecord(event, queue.handle));
}

static gpufft_status follow(gpufft_queue queue, void *event)
{
    RETURN_ON(queue.ordinal, cudaStreamWaitEvent(queue.handle, event, 0));
}

static gpufft_status await(int ordinal, void *event)
{
    RETURN_ON(ordinal, cudaEventSynchronize(event));
}

static bool is_on_device(int ordinal, const void *memory)
{
    struct cudaPointerAttributes found;
    return cudaPointerGetAttributes(&found, memory) == cudaSuccess &&
           found.type == cudaMemoryTypeDevice && found.device == ordinal;
}

/* Within the device a kernel copies, since the driver's engine may be busy with a long upload. */
static cudaError_t start_copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    if (bytes == 0 || bytes > INT32_MAX || !is_on_device(queue.ordinal, from) ||
        !is_on_device(queue.ordinal, to))
        return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue.handle);
    const uintptr_t boundaries = (uintptr_t)to | (uintptr_t)from | bytes | sizeof(uint64_t);
    const uint32_t word_bytes = boundaries & -boundaries;
    const gpufft_pick_params words = {.lines = 1,
                                      .columns = bytes / word_bytes,
                                      .word_bytes = word_bytes,
                                      .from_column = 1,
                                      .to_column = 1};
    const gpufft_pick_buffers buffers = {.input = from, .output = to};
    return gpufft_cuda_launch(queue.handle, &LAUNCH_OF(gpufft_pick, words, buffers));
}

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    CALL_ON(queue.ordinal, start_copy(queue, to, from, bytes));
    return gpufft_cuda_check(error, "cudaMemcpyAsync");
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    RETURN_ON(queue.ordinal, cudaMemsetAsync(memory, 0, bytes, queue.handle));
}

static gpufft_status run_kernel(gpufft_queue queue, const gpufft_launch *launch)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_launch(queue.handle, launch));
}

static const gpufft_backend backend = {
    .name = "cuda",
    .numbered = true,
    .count = count,
    .describe = describe,
    .open = open_device,
    .spare_bytes = spare_bytes,
    .alloc = alloc,
    .release = release,
    .host_alloc = host_alloc,
    .host_release = host_release,
    .pin = pin,
    .unpin = unpin,
    .locate = locate,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .wait = wait_for,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .mark = mark,
    .follow = follow,
    .await = await,
    .copy = copy,
    .zero = zero,
    .takes = gpufft_cuda_takes,
    .plan_create = gpufft_cuda_plan_create,
    .plan_destroy = gpufft_cuda_plan_destroy,
    .transform = gpufft_cuda_transform,
    .launch = run_kernel,
};

GPUFFT_API gpufft_plugin gpufft_backend_plugin;

const gpufft_backend *gpufft_backend_plugin(gpufft_error_setter *set_error)
{
    gpufft_cuda_start(set_error);
    return &backend;
}
