/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "backends/cuda/context.h"

#include <dlfcn.h>
#include <stdatomic.h>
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

static void *_Atomic contexts[GPUFFT_CUDA_MOST_DEVICES];

static bool find_function(void *library, const char *name, void *function_address)
{
    void *symbol = dlsym(library, name);
    memcpy(function_address, &symbol, sizeof symbol);
    return symbol != NULL;
}

void gpufft_cuda_start(gpufft_error_setter *set_error)
{
    gpufft_cuda_set_error = set_error;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library && find_function(library, "cuCtxGetCurrent", &driver.get_context) &&
        find_function(library, "cuCtxSetCurrent", &driver.set_context) &&
        find_function(library, "cuDeviceGet", &driver.get_device))
        find_function(library, "cuDevicePrimaryCtxRetain", &driver.retain_context);
}

bool gpufft_cuda_has_driver(void)
{
    return driver.retain_context != NULL;
}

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
