/* SPDX-License-Identifier: GPL-3.0-or-later */

/*
 * The bus and bare cuFFT, with nothing of the product in between. cuda.py calls these.
 * Each returns 0, a cudaError_t, or a negated cufftResult, and has waited for its work.
 */

#include <cuda_runtime_api.h>
#include <cufft.h>

#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int try_status = (int)(call);                                                        \
        if (try_status != 0)                                                                       \
            return try_status;                                                                     \
    } while (0)

#pragma GCC visibility push(default)
const char *peer_describe(int status);
int peer_open(int ordinal);
int peer_synchronize(void);
int peer_free_bytes(size_t *bytes);
int peer_alloc(void **memory, size_t bytes, bool pinned);
int peer_free(void *memory, bool pinned);
int peer_copy(void *to, const void *from, size_t bytes);
int peer_bus(char *host, char *device, size_t bytes, bool up, bool down, size_t repeats);
int peer_read_up(int ordinal, int file, size_t first, size_t stride, size_t end, size_t piece_bytes,
                 char *host, char *device);
int peer_plan(cufftHandle *plan, int rank, int *shape, int frames);
int peer_destroy(cufftHandle plan);
int peer_transform(cufftHandle plan, cufftComplex *input, cufftComplex *output, size_t repeats);
int peer_round_trips(cufftHandle plan, const char *input, cufftComplex *device, char *output,
                     size_t trip_bytes, size_t trips, size_t repeats);
#pragma GCC visibility pop

static cudaStream_t uploads;
static cudaStream_t downloads;

const char *peer_describe(int status)
{
    if (status < 0)
        return "cuFFT failed";
    /* The runtime would report this error again after the next launch. */
    (void)cudaGetLastError();
    return cudaGetErrorString((cudaError_t)status);
}

int peer_open(int ordinal)
{
    TRY(cudaSetDevice(ordinal));
    TRY(cudaStreamCreateWithFlags(&uploads, cudaStreamNonBlocking));
    return (int)cudaStreamCreateWithFlags(&downloads, cudaStreamNonBlocking);
}

int peer_synchronize(void)
{
    return (int)cudaDeviceSynchronize();
}

int peer_free_bytes(size_t *bytes)
{
    size_t total = 0;
    return (int)cudaMemGetInfo(bytes, &total);
}

int peer_alloc(void **memory, size_t bytes, bool pinned)
{
    return (int)(pinned ? cudaMallocHost(memory, bytes) : cudaMalloc(memory, bytes));
}

int peer_free(void *memory, bool pinned)
{
    return (int)(pinned ? cudaFreeHost(memory) : cudaFree(memory));
}

int peer_copy(void *to, const void *from, size_t bytes)
{
    TRY(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    return peer_synchronize();
}

/* Both buffers hold 2 * bytes: the first half goes up while the second comes down. */
int peer_bus(char *host, char *device, size_t bytes, bool up, bool down, size_t repeats)
{
    for (size_t pass = 0; pass < repeats; pass++) {
        if (up)
            TRY(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, uploads));
        if (down)
            TRY(cudaMemcpyAsync(host + bytes, device + bytes, bytes, cudaMemcpyDeviceToHost,
                                downloads));
    }
    return peer_synchronize();
}

static int read_up(cudaStream_t streams[2], int file, size_t first, size_t stride, size_t end,
                   size_t piece_bytes, char *host, char *device)
{
    for (size_t side = 0; first + piece_bytes <= end; first += stride, side = 1 - side) {
        char *piece = host + side * piece_bytes;
        TRY(cudaStreamSynchronize(streams[side]));
        if (pread(file, piece, piece_bytes, (off_t)first) != (ssize_t)piece_bytes)
            return cudaErrorOperatingSystem;
        TRY(cudaMemcpyAsync(device + side * piece_bytes, piece, piece_bytes, cudaMemcpyHostToDevice,
                            streams[side]));
    }
    TRY(cudaStreamSynchronize(streams[0]));
    return (int)cudaStreamSynchronize(streams[1]);
}

/* One thread's share of copying a file to the GPU. Both buffers hold two pieces, used in turn. */
int peer_read_up(int ordinal, int file, size_t first, size_t stride, size_t end, size_t piece_bytes,
                 char *host, char *device)
{
    cudaStream_t streams[2] = {NULL, NULL};
    TRY(cudaSetDevice(ordinal));
    for (size_t side = 0; side < 2; side++)
        TRY(cudaStreamCreateWithFlags(&streams[side], cudaStreamNonBlocking));
    const int status = read_up(streams, file, first, stride, end, piece_bytes, host, device);
    for (size_t side = 0; side < 2; side++)
        TRY(cudaStreamDestroy(streams[side]));
    return status;
}

int peer_plan(cufftHandle *plan, int rank, int *shape, int frames)
{
    return -(int)cufftPlanMany(plan, rank, shape, NULL, 1, 0, NULL, 1, 0, CUFFT_C2C, frames);
}

int peer_destroy(cufftHandle plan)
{
    return -(int)cufftDestroy(plan);
}

static int forward(cufftHandle plan, cufftComplex *input, cufftComplex *output)
{
    return -(int)cufftExecC2C(plan, input, output, CUFFT_FORWARD);
}

int peer_transform(cufftHandle plan, cufftComplex *input, cufftComplex *output, size_t repeats)
{
    for (size_t pass = 0; pass < repeats; pass++)
        TRY(forward(plan, input, output));
    return peer_synchronize();
}

/* Each trip copies the plan's batch in, transforms it, copies it out, and waits once. */
int peer_round_trips(cufftHandle plan, const char *input, cufftComplex *device, char *output,
                     size_t trip_bytes, size_t trips, size_t repeats)
{
    for (size_t trip = 0; trip < trips * repeats; trip++) {
        const size_t offset = trip % trips * trip_bytes;
        TRY(cudaMemcpyAsync(device, input + offset, trip_bytes, cudaMemcpyHostToDevice, NULL));
        TRY(forward(plan, device, device));
        TRY(cudaMemcpyAsync(output + offset, device, trip_bytes, cudaMemcpyDeviceToHost, NULL));
        TRY(cudaStreamSynchronize(NULL));
    }
    return 0;
}
