/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CUDA_LAUNCH_CUH
#define GPUFFT_BACKENDS_CUDA_LAUNCH_CUH

/* What the kernels share. A chunk holds fewer than 2^31 values, so they count in 32 bits. */

#include "backends/cuda/kernels.h"
#include "backends/kernel_math.h"

constexpr unsigned block_threads = 256;
constexpr unsigned warp_threads = 32;

/** Values that a thread of an element-wise kernel takes, to keep several loads in flight. */
constexpr unsigned thread_values = 4;

inline unsigned blocks_for(size_t count, size_t each)
{
    return static_cast<unsigned>((count + each - 1) / each);
}

/** Unlike <<<>>>, this returns its own error and not one that the host program left unread. */
template <class... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), dim3 grid, dim3 block, size_t shared_bytes,
                   cudaStream_t stream, Arguments... arguments)
{
    void *pointers[] = {&arguments...};
    return cudaLaunchKernel(reinterpret_cast<const void *>(kernel), grid, block, pointers,
                            shared_bytes, stream);
}

/** All loads come before the first store, since the compiler must assume that they may overlap. */
template <class Step, class Arguments>
__global__ void __launch_bounds__(block_threads) each_value(const Arguments a, const unsigned count)
{
    const unsigned first = blockIdx.x * block_threads * thread_values + threadIdx.x;
    decltype(Step::load(a, 0)) values[thread_values];
#pragma unroll
    for (unsigned i = 0; i < thread_values; i++)
        values[i] = Step::load(a, min(first + i * block_threads, count - 1));
#pragma unroll
    for (unsigned i = 0; i < thread_values; i++)
        if (first + i * block_threads < count)
            Step::store(a, first + i * block_threads, values[i]);
}

/** Calls Step::store(a, i, Step::load(a, i)) for each i below count. */
template <class Step, class Arguments>
cudaError_t launch_each(cudaStream_t stream, const Arguments &a, size_t count)
{
    return launch(each_value<Step, Arguments>, blocks_for(count, block_threads * thread_values),
                  block_threads, 0, stream, a, static_cast<unsigned>(count));
}

__device__ inline const float2 *as_complex(const float *values)
{
    return reinterpret_cast<const float2 *>(values);
}

__device__ inline float2 *as_complex(float *values)
{
    return reinterpret_cast<float2 *>(values);
}

/** Loads a sample whole, and unpacks its parts from there. */
template <gpufft_format format, class Sample>
__device__ float2 load_sample(const void *samples, unsigned index)
{
    const Sample sample = static_cast<const Sample *>(samples)[index];
    if constexpr (format == GPUFFT_FORMAT_F32 || format == GPUFFT_FORMAT_S16)
        return {gpufft_unpack(format, &sample, 0), 0.0F};
    else
        return {gpufft_unpack(format, &sample, 0), gpufft_unpack(format, &sample, 1)};
}

__device__ inline float2 times(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__device__ inline float power_of(float2 value)
{
    return value.x * value.x + value.y * value.y;
}

__device__ inline float decibels(float power)
{
    return power <= GPUFFT_FLOOR_POWER ? GPUFFT_FLOOR_DB : 10.0F * log10f(power);
}

/** All traces of one bin of one segment. Keeping those not wanted costs less than asking. */
struct trace_set {
    float joined[GPUFFT_MAX_TRACES];

    __device__ trace_set()
    {
#pragma unroll
        for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
            joined[trace] = gpufft_trace_start(static_cast<gpufft_trace>(trace));
    }

    __device__ void join(float power, float threshold, bool counts = true)
    {
#pragma unroll
        for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++) {
            const float value = trace == GPUFFT_TRACE_OCCUPANCY ? power > threshold : power;
            joined[trace] = counts ? GPUFFT_JOIN(trace, joined[trace], value) : joined[trace];
        }
    }

    __device__ void store(const gpufft_reduce &a, unsigned index) const
    {
#pragma unroll
        for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
            if (a.partial[trace])
                a.partial[trace][index] = joined[trace];
    }
};

#endif
