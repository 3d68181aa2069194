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
__device__ __forceinline__ void butterfly(gpufft_complex *v)
{
    if constexpr (radix > 1) {
        /* cos(2 pi k / 16); the sine is four places on. */
        constexpr float cosine[] = {1.0F,  0.92387953251F,  0.70710678119F,  0.38268343237F,
                                    0.0F,  -0.38268343237F, -0.70710678119F, -0.92387953251F,
                                    -1.0F, -0.92387953251F, -0.70710678119F, -0.38268343237F};
        butterfly<radix / 2, 2 * stride>(v);
        butterfly<radix / 2, 2 * stride>(v + stride);
        gpufft_complex result[radix];
#pragma unroll
        for (unsigned k = 0; k < radix / 2; k++) {
            const unsigned turn = k * points / radix;
            const gpufft_complex even = v[2 * k * stride], odd = v[(2 * k + 1) * stride];
            const gpufft_complex turned = turn == 0 ? odd
                                          : turn == 4
                                              ? gpufft_complex{odd.im, -odd.re}
                                              : gpufft_times(odd, {cosine[turn], cosine[turn + 4]});
            result[k] = {even.re + turned.re, even.im + turned.im};
            result[k + radix / 2] = {even.re - turned.re, even.im - turned.im};
        }
#pragma unroll
        for (unsigned k = 0; k < radix; k++)
            v[k * stride] = result[k];
    }
}

/** exp(-2 pi i turns / size) */
__device__ gpufft_complex twiddle(unsigned turns, unsigned size)
{
    gpufft_complex value;
    sincospif(-2.0F * turns / size, &value.im, &value.re);
    return value;
}

/** A gap after each 16 values keeps the threads of a warp in different banks. */
__device__ unsigned padded(unsigned index)
{
    return index + index / points;
}

template <unsigned threads, gpufft_format format>
__device__ __forceinline__ void load_as(gpufft_complex *v, const void *samples, unsigned first)
{
#pragma unroll
    for (unsigned k = 0; k < points; k++)
        v[k] = gpufft_load_sample(format, samples, first + k * threads);
}

template <unsigned threads>
__device__ __forceinline__ void load_frame(gpufft_complex *v, const gpufft_gather_params &p,
                                           const gpufft_gather_buffers &b, unsigned frame)
{
    const unsigned first = frame * p.hop + threadIdx.x;
    if (p.format == GPUFFT_FORMAT_CS8)
        load_as<threads, GPUFFT_FORMAT_CS8>(v, b.samples, first);
    else if (p.format == GPUFFT_FORMAT_CU8)
        load_as<threads, GPUFFT_FORMAT_CU8>(v, b.samples, first);
    else if (p.format == GPUFFT_FORMAT_CS16)
        load_as<threads, GPUFFT_FORMAT_CS16>(v, b.samples, first);
    else
        load_as<threads, GPUFFT_FORMAT_CF32>(v, b.samples, first);
#pragma unroll
    for (unsigned k = 0; k < points; k++)
        v[k] = gpufft_scaled(v[k], b.window ? b.window[threadIdx.x + k * threads] : 1.0F);
}

/** Hands this thread's points to first + k * step, and takes the next pass's, with their turns. */
template <unsigned threads>
__device__ __forceinline__ void exchange(gpufft_complex *v, gpufft_complex *shared, unsigned first,
                                         unsigned step, const gpufft_complex *turns)
{
#pragma unroll
    for (unsigned k = 0; k < points; k++)
        shared[padded(first + k * step)] = v[k];
    __syncthreads();
    v[0] = shared[padded(threadIdx.x)];
#pragma unroll
    for (unsigned k = 1; k < points; k++)
        v[k] = gpufft_times(shared[padded(threadIdx.x + k * threads)], turns[k]);
}

template <unsigned size>
__global__ void __launch_bounds__(size / points)
    welch(const gpufft_welch_params p, const gpufft_welch_buffers b)
{
    constexpr unsigned threads = size / points, last_radix = size / 256,
                       last_count = points / last_radix;
    __shared__ gpufft_complex shared[size + size / points];
    const unsigned thread = threadIdx.x, segment = blockIdx.x;
    unsigned begin = 0, end = 0;
    gpufft_segment_frames(&p.sum, segment, &begin, &end);

    gpufft_complex second_turns[points], last_turns[points];
    float traces[GPUFFT_MAX_TRACES][points]; /* Keeping those not wanted costs less than asking. */
#pragma unroll
    for (unsigned k = 0; k < points; k++) {
        second_turns[k] = twiddle(k * (thread % points), 256);
        last_turns[k] = twiddle(k / last_count * (thread + k % last_count * threads), size);
#pragma unroll
        for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
            traces[trace][k] = gpufft_trace_start(trace);
    }

    unsigned good = 0;
    for (unsigned frame = begin; frame < end; frame++) {
        gpufft_complex v[points];
        load_frame<threads>(v, p.gather, b.gather, frame);
        butterfly<points, 1>(v);
        exchange<threads>(v, shared, thread * points, 1, second_turns);
        butterfly<points, 1>(v);
        __syncthreads();
        exchange<threads>(v, shared, thread / points * 256 + thread % points, points, last_turns);
#pragma unroll
        for (unsigned k = 0; k < last_count; k++)
            butterfly<last_radix, last_count>(v + k);

        if (__syncthreads_or(thread == 0 && !isfinite(gpufft_power_of(v[0]))))
            continue;
        good++;
#pragma unroll
        for (unsigned k = 0; k < points; k++) {
            const float threshold = b.sum.threshold ? b.sum.threshold[thread + k * threads] : 0.0F;
#pragma unroll
            for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++)
                gpufft_add_power(trace, &traces[trace][k], gpufft_power_of(v[k]), threshold, true);
        }
    }

#pragma unroll
    for (int trace = 0; trace < GPUFFT_MAX_TRACES; trace++) {
        float *partial = static_cast<float *>(b.sum.partial) +
                         gpufft_partial_line(&p.sum, trace, segment) * size + thread;
#pragma unroll
        for (unsigned k = 0; k < points; k++)
            if (gpufft_wants(&p.sum, trace))
                partial[k * threads] = traces[trace][k];
    }
    if (thread == 0)
        b.sum.good[segment] = good;
}

template <unsigned size>
cudaError_t launch_from(cudaStream_t stream, const gpufft_welch_params &p,
                        const gpufft_welch_buffers &b)
{
    if constexpr (size < GPUFFT_CUDA_LARGEST_WELCH)
        if (p.gather.size > size)
            return launch_from<2 * size>(stream, p, b);
    return launch(welch<size>, p.sum.pieces * p.sum.segments, size / points, 0, stream, p, b);
}

} // namespace

cudaError_t launch_welch(cudaStream_t stream, const gpufft_welch_params &p,
                         const gpufft_welch_buffers &b)
{
    return launch_from<GPUFFT_CUDA_SMALLEST_WELCH>(stream, p, b);
}
