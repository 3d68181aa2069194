/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_CUDA_LAUNCH_CUH
#define GPUFFT_CUDA_LAUNCH_CUH

/* What the kernels share. A chunk holds fewer than 2^31 values, so they count in 32 bits. */

#include "core/kernel_math.h"
#include "cuda/kernels.h"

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

__device__ inline float power_of(float2 value)
{
    return value.x * value.x + value.y * value.y;
}

__device__ inline float decibels(float power)
{
    return power <= GPUFFT_FLOOR_POWER ? GPUFFT_FLOOR_DB : 10.0F * log10f(power);
}

#endif
