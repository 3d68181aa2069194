/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cuda/kernels.h"
#include "backends/cuda/runtime.h"
#include "backends/refusals.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

gpufft_error_setter *gpufft_cuda_set_error;

/*
 * The driver's, because the runtime cannot tell a thread with no device from one on device 0, and
 * remembers a device that was once set.
 */
static struct {
    int (*get_context)(void **context);
    int (*set_context)(void *context);
    int (*get_device)(int *device, int ordinal);
    int (*retain_context)(void **context, int device);
} driver;

enum { MOST_DEVICES = 64 };
static void *_Atomic contexts[MOST_DEVICES];

gpufft_status gpufft_cuda_check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return GPUFFT_OK;
    /* Else the host program's next check would find our error. */
    cudaGetLastError();
    gpufft_cuda_set_error("%.*s: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
    return error == cudaErrorMemoryAllocation ? GPUFFT_ERROR_MEMORY : GPUFFT_ERROR_DEVICE;
}

/* The driver's codes are the runtime's. Two threads that both retain a context get the same one. */
cudaError_t gpufft_cuda_enter(int ordinal, void **previous)
{
    if (driver.get_context(previous) != 0)
        *previous = NULL;
    void *context = contexts[ordinal];
    int device = 0, error = 0;
    if (!context && (error = driver.get_device(&device, ordinal)) == 0 &&
        (error = driver.retain_context(&context, device)) == 0)
        contexts[ordinal] = context;
    return (cudaError_t)(error ? error : driver.set_context(context));
}

void gpufft_cuda_leave(void *previous)
{
    driver.set_context(previous);
}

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
        driver.retain_context ? cudaGetDeviceCount(devices) : cudaErrorInsufficientDriver;
    if (error == cudaSuccess) {
        *devices = *devices < MOST_DEVICES ? *devices : MOST_DEVICES;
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

static gpufft_status open_device(int ordinal)
{
    CALL_ON(ordinal, gpufft_cuda_probe());
    return gpufft_cuda_check(error, "starting the GPU");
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
    RETURN_ON(ordinal, cudaHostRegister(memory, bytes, cudaHostRegisterPortable));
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

static gpufft_status locate(int ordinal, const void *memory, size_t bytes, gpufft_place *place)
{
    struct cudaPointerAttributes ends[2];
    CALL_ON(ordinal, look_up(memory, bytes, ends));
    if (error != cudaSuccess)
        return gpufft_cuda_check(error, "cudaPointerGetAttributes");
    if (ends[0].type == cudaMemoryTypeUnregistered || ends[0].type == cudaMemoryTypeHost) {
        const bool pinned = ends[0].type == cudaMemoryTypeHost && ends[1].type == ends[0].type;
        *place = pinned ? GPUFFT_PINNED : GPUFFT_PAGEABLE;
        return GPUFFT_OK;
    }
    if (ends[0].type == cudaMemoryTypeDevice && ends[0].device != ordinal) {
        gpufft_cuda_set_error("the data is on cuda:%d, but device is cuda:%d", ends[0].device,
                              ordinal);
        return GPUFFT_ERROR_ARGUMENT;
    }
    *place = GPUFFT_ON_DEVICE;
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

static gpufft_status copy(gpufft_queue queue, void *to, const void *from, size_t bytes)
{
    RETURN_ON(queue.ordinal, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue.handle));
}

static gpufft_status zero(gpufft_queue queue, void *memory, size_t bytes)
{
    RETURN_ON(queue.ordinal, cudaMemsetAsync(memory, 0, bytes, queue.handle));
}

static gpufft_status gather(gpufft_queue queue, const gpufft_gather *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_gather_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_gather(queue.handle, arguments));
}

static gpufft_status arrange(gpufft_queue queue, const gpufft_arrange *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_arrange_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_arrange(queue.handle, arguments));
}

static gpufft_status overlap(gpufft_queue queue, const gpufft_overlap_save *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_overlap_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_overlap(queue.handle, arguments));
}

static gpufft_status multiply(gpufft_queue queue, const gpufft_multiply *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_multiply(queue.handle, arguments));
}

static gpufft_status save(gpufft_queue queue, const gpufft_overlap_save *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_save_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_save(queue.handle, arguments));
}

static gpufft_status slice(gpufft_queue queue, const gpufft_slice *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_slice(queue.handle, arguments));
}

static gpufft_status derotate(gpufft_queue queue, const gpufft_derotate *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_derotate(queue.handle, arguments));
}

static gpufft_status reduce(gpufft_queue queue, const gpufft_reduce *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_reduce(queue.handle, arguments));
}

static gpufft_status welch(gpufft_queue queue, const gpufft_welch *arguments)
{
    REFUSE(gpufft_cuda_set_error,
           gpufft_welch_refusal(arguments, GPUFFT_CUDA_SMALLEST_WELCH, GPUFFT_CUDA_LARGEST_WELCH));
    RETURN_ON(queue.ordinal, gpufft_cuda_welch(queue.handle, arguments));
}

static gpufft_status merge(gpufft_queue queue, const gpufft_merge *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_merge(queue.handle, arguments));
}

static gpufft_status condense(gpufft_queue queue, const gpufft_condense *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_condense(queue.handle, arguments));
}

static gpufft_status histogram(gpufft_queue queue, const gpufft_histogram *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_histogram(queue.handle, arguments));
}

static gpufft_status map(gpufft_queue queue, const gpufft_map *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_map_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_map(queue.handle, arguments));
}

static gpufft_status pick(gpufft_queue queue, const gpufft_pick *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_pick(queue.handle, arguments));
}

static gpufft_status unpack(gpufft_queue queue, const gpufft_unpacking *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_unpacking_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_unpack(queue.handle, arguments));
}

static gpufft_status sum(gpufft_queue queue, const gpufft_integrate *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_sum(queue.handle, arguments));
}

static gpufft_status total(gpufft_queue queue, const gpufft_integrate *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_total(queue.handle, arguments));
}

static gpufft_status smooth(gpufft_queue queue, const gpufft_smooth *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_smooth(queue.handle, arguments));
}

static gpufft_status mix(gpufft_queue queue, const gpufft_mix *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_mix_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_mix(queue.handle, arguments));
}

static gpufft_status fir(gpufft_queue queue, const gpufft_fir *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_fir_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_fir(queue.handle, arguments));
}

static gpufft_status screen(gpufft_queue queue, const gpufft_screen *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_screen(queue.handle, arguments));
}

static gpufft_status taper(gpufft_queue queue, const gpufft_taper *arguments)
{
    REFUSE(gpufft_cuda_set_error, gpufft_taper_refusal(arguments));
    RETURN_ON(queue.ordinal, gpufft_cuda_taper(queue.handle, arguments));
}

static gpufft_status correlate(gpufft_queue queue, const gpufft_products *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_correlate(queue.handle, arguments));
}

static gpufft_status average(gpufft_queue queue, const gpufft_products *arguments)
{
    RETURN_ON(queue.ordinal, gpufft_cuda_average(queue.handle, arguments));
}

static const gpufft_backend backend = {
    .name = "cuda",
    .automatic = true,
    .chunk_bytes = 4 << 20,
    .cache_bytes = 32 << 20,
    .plan_bytes = 1 << 30,
    .smallest_welch = GPUFFT_CUDA_SMALLEST_WELCH,
    .largest_welch = GPUFFT_CUDA_LARGEST_WELCH,
    .count = count,
    .describe = describe,
    .open = open_device,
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
    .plan_create = gpufft_cuda_plan_create,
    .plan_destroy = gpufft_cuda_plan_destroy,
    .transform = gpufft_cuda_transform,
    .gather = gather,
    .arrange = arrange,
    .overlap = overlap,
    .multiply = multiply,
    .save = save,
    .slice = slice,
    .derotate = derotate,
    .reduce = reduce,
    .welch = welch,
    .merge = merge,
    .condense = condense,
    .histogram = histogram,
    .map = map,
    .pick = pick,
    .unpack = unpack,
    .sum = sum,
    .total = total,
    .smooth = smooth,
    .mix = mix,
    .fir = fir,
    .screen = screen,
    .taper = taper,
    .correlate = correlate,
    .average = average,
};

static bool find_function(void *library, const char *name, void *function_address)
{
    void *symbol = dlsym(library, name);
    memcpy(function_address, &symbol, sizeof symbol);
    return symbol != NULL;
}

GPUFFT_API gpufft_plugin gpufft_cuda_plugin;

const gpufft_backend *gpufft_cuda_plugin(gpufft_error_setter *set_error)
{
    gpufft_cuda_set_error = set_error;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library && find_function(library, "cuCtxGetCurrent", &driver.get_context) &&
        find_function(library, "cuCtxSetCurrent", &driver.set_context) &&
        find_function(library, "cuDeviceGet", &driver.get_device))
        find_function(library, "cuDevicePrimaryCtxRetain", &driver.retain_context);
    return &backend;
}
