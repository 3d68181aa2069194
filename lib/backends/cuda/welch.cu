/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Gather, transform and reduce in one kernel, for powers of two whose frame fits shared memory.
 *
 * As three kernels these move 32 bytes of device memory for each point. That is well within the
 * GPU's means, but the copy engine yields to it, and the upload slows by an eighth. Here the
 * spectra never leave the chip.
 *
 * A block takes one segment. Each thread holds 16 points, through Stockham passes of radix 16, 16
 * and size / 256, and ends with bins thread + k * threads, whose traces it keeps in registers.
 */

#include "backends/cuda/launch.cuh"

namespace
{

constexpr unsigned points = 16;

/** The transform of v[0], v[stride], ... in place, by decimation in time. */
template <unsigned radix, unsigned stride>
__device__ __forceinline__ void butterfly(float2 *v)
{
    if constexpr (radix > 1) {
        /* cos(2 pi k / 16); the sine is four places on. */
        constexpr float cosine[] = {1.0F,  0.92387953251F,  0.70710678119F,  0.38268343237F,
                                    0.0F,  -0.38268343237F, -0.70710678119F, -0.92387953251F,
                                    -1.0F, -0.92387953251F, -0.70710678119F, -0.38268343237F};
        butterfly<radix / 2, 2 * stride>(v);
        butterfly<radix / 2, 2 * stride>(v + stride);
        float2 result[radix];
#pragma unroll
        for (unsigned k = 0; k < radix / 2; k++) {
            const unsigned turn = k * points / radix;
            const float2 even = v[2 * k * stride], odd = v[(2 * k + 1) * stride];
            const float2 turned = turn == 0   ? odd
                                  : turn == 4 ? float2{odd.y, -odd.x}
                                              : times(odd, {cosine[turn], cosine[turn + 4]});
            result[k] = {even.x + turned.x, even.y + turned.y};
            result[k + radix / 2] = {even.x - turned.x, even.y - turned.y};
        }
#pragma unroll
        for (unsigned k = 0; k < radix; k++)
            v[k * stride] = result[k];
    }
}

/** exp(-2 pi i turns / size) */
__device__ float2 twiddle(unsigned turns, unsigned size)
{
    float2 value;
    sincospif(-2.0F * turns / size, &value.y, &value.x);
    return value;
}

/** A gap after each 16 values keeps the threads of a warp in different banks. */
__device__ unsigned padded(unsigned index)
{
    return index + index / points;
}

template <unsigned threads, gpufft_format format, class Sample>
__device__ __forceinline__ void load_as(float2 *v, const gpufft_gather &a, unsigned first)
{
#pragma unroll
    for (unsigned k = 0; k < points; k++)
        v[k] = load_sample<format, Sample>(a.samples, first + k * threads);
}

template <unsigned threads>
__device__ __forceinline__ void load_frame(float2 *v, const gpufft_gather &a, unsigned frame)
{
    const unsigned first = frame * static_cast<unsigned>(a.hop) + threadIdx.x;
    if (a.format == GPUFFT_FORMAT_CS8)
        load_as<threads, GPUFFT_FORMAT_CS8, char2>(v, a, first);
    else if (a.format == GPUFFT_FORMAT_CU8)
        load_as<threads, GPUFFT_FORMAT_CU8, uchar2>(v, a, first);
    else if (a.format == GPUFFT_FORMAT_CS16)
        load_as<threads, GPUFFT_FORMAT_CS16, short2>(v, a, first);
    else
        load_as<threads, GPUFFT_FORMAT_CF32, float2>(v, a, first);
#pragma unroll
    for (unsigned k = 0; k < points; k++) {
        const float weight = a.window ? a.window[threadIdx.x + k * threads] : 1.0F;
        v[k] = {v[k].x * weight, v[k].y * weight};
    }
}

/** Hands this thread's points to first + k * step, and takes the next pass's, with their turns. */
template <unsigned threads>
__device__ __forceinline__ void exchange(float2 *v, float2 *shared, unsigned first, unsigned step,
                                         const float2 *turns)
{
#pragma unroll
    for (unsigned k = 0; k < points; k++)
        shared[padded(first + k * step)] = v[k];
    __syncthreads();
    v[0] = shared[padded(threadIdx.x)];
#pragma unroll
    for (unsigned k = 1; k < points; k++)
        v[k] = times(shared[padded(threadIdx.x + k * threads)], turns[k]);
}

template <unsigned size>
__global__ void __launch_bounds__(size / points) welch(const gpufft_welch a)
{
    constexpr unsigned threads = size / points, last_radix = size / 256,
                       last_count = points / last_radix;
    __shared__ float2 shared[size + size / points];
    const unsigned thread = threadIdx.x, segment = blockIdx.x;
    size_t begin = 0, end = 0;
    gpufft_segment_frames(&a.reduce.pieces, segment, &begin, &end);

    float2 second_turns[points], last_turns[points];
    trace_set traces[points];
#pragma unroll
    for (unsigned k = 0; k < points; k++) {
        second_turns[k] = twiddle(k * (thread % points), 256);
        last_turns[k] = twiddle(k / last_count * (thread + k % last_count * threads), size);
    }

    unsigned good = 0;
    for (unsigned frame = begin; frame < static_cast<unsigned>(end); frame++) {
        float2 v[points];
        load_frame<threads>(v, a.gather, frame);
        butterfly<points, 1>(v);
        exchange<threads>(v, shared, thread * points, 1, second_turns);
        butterfly<points, 1>(v);
        __syncthreads();
        exchange<threads>(v, shared, thread / points * 256 + thread % points, points, last_turns);
#pragma unroll
        for (unsigned k = 0; k < last_count; k++)
            butterfly<last_radix, last_count>(v + k);

        if (__syncthreads_or(thread == 0 && !isfinite(power_of(v[0]))))
            continue;
        good++;
#pragma unroll
        for (unsigned k = 0; k < points; k++)
            traces[k].join(power_of(v[k]),
                           a.reduce.threshold ? a.reduce.threshold[thread + k * threads] : 0.0F);
    }

#pragma unroll
    for (unsigned k = 0; k < points; k++)
        traces[k].store(a.reduce, segment * size + thread + k * threads);
    if (thread == 0)
        a.reduce.good[segment] = good;
}

template <unsigned size>
cudaError_t launch_from(cudaStream_t stream, const gpufft_welch &a)
{
    if constexpr (size < GPUFFT_CUDA_LARGEST_WELCH)
        if (a.gather.size > size)
            return launch_from<2 * size>(stream, a);
    return launch(welch<size>, a.reduce.pieces.pieces * a.reduce.pieces.segments, size / points, 0,
                  stream, a);
}

} // namespace

cudaError_t gpufft_cuda_welch(cudaStream_t stream, const gpufft_welch *a)
{
    return launch_from<GPUFFT_CUDA_SMALLEST_WELCH>(stream, *a);
}
