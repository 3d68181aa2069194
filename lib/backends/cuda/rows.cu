/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that reduce spectra to rows. */

#include "backends/cuda/launch.cuh"

namespace
{

/** A thread for each bin of each segment. It reads every spectrum once, for all traces. */
__global__ void __launch_bounds__(block_threads) reduce(const gpufft_reduce a, const unsigned count)
{
    const unsigned index = blockIdx.x * block_threads + threadIdx.x;
    if (index >= count)
        return;
    const unsigned bins = a.bins, segment = index / bins, bin = index - segment * bins;
    size_t begin = 0, end = 0;
    gpufft_segment_frames(&a.pieces, segment, &begin, &end);

    const float threshold = a.threshold ? a.threshold[bin] : 0.0F;
    trace_set traces;
    unsigned good = 0;
#pragma unroll 8
    for (unsigned frame = begin; frame < static_cast<unsigned>(end); frame++) {
        const float2 *spectrum = as_complex(a.spectra) + frame * bins;
        const bool finite = isfinite(power_of(__ldg(spectrum)));
        good += finite;
        traces.join(power_of(__ldg(spectrum + bin)), threshold, finite);
    }
    traces.store(a, index);
    if (bin == 0)
        a.good[segment] = good;
}

template <gpufft_trace trace>
__device__ void merge_trace(const gpufft_merge &a, unsigned piece, unsigned bin, double share)
{
    if (!a.after.trace[trace])
        return;
    const unsigned bins = a.reduced.bins, segments = a.reduced.pieces.segments;
    const float *partial = a.reduced.partial[trace] + piece * segments * bins + bin;
    double joined = piece == 0 && a.resume ? a.before.trace[trace][bin] : gpufft_trace_start(trace);
#pragma unroll 8
    for (unsigned segment = 0; segment < segments; segment++) {
        const double value = partial[segment * bins];
        joined = GPUFFT_JOIN(trace, joined, value);
    }
    if (piece >= a.rows) {
        a.after.trace[trace][bin] = joined;
        return;
    }
    const float level = gpufft_trace_level(trace, joined, a.scale[bin], share);
    a.output[trace][piece * bins + bin] =
        a.db && trace != GPUFFT_TRACE_OCCUPANCY ? decibels(level) : level;
}

/** A thread for each bin of each piece. */
__global__ void __launch_bounds__(block_threads) merge(const gpufft_merge a, const unsigned count)
{
    const unsigned index = blockIdx.x * block_threads + threadIdx.x;
    if (index >= count)
        return;
    const unsigned bins = a.reduced.bins, piece = index / bins, bin = index - piece * bins;
    const uint64_t good = gpufft_merge_good(&a, piece);
    if (bin == 0 && piece >= a.rows)
        *a.after.good = good;
    else if (bin == 0 && a.good)
        a.good[piece] = good;
    const double share = gpufft_frame_share(good);
    merge_trace<GPUFFT_TRACE_MEAN>(a, piece, bin, share);
    merge_trace<GPUFFT_TRACE_MAX>(a, piece, bin, share);
    merge_trace<GPUFFT_TRACE_MIN>(a, piece, bin, share);
    merge_trace<GPUFFT_TRACE_OCCUPANCY>(a, piece, bin, share);
}

/** A warp for each group. */
__global__ void __launch_bounds__(block_threads)
    condense(const gpufft_condense a, const unsigned count)
{
    const unsigned index = blockIdx.x * (block_threads / warp_threads) + threadIdx.x / warp_threads;
    if (index >= count)
        return;
    const unsigned groups = a.groups, lane = threadIdx.x % warp_threads;
    float extreme = gpufft_condense_group(&a, index / groups, index % groups, lane, warp_threads);
    for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
        const float other = __shfl_xor_sync(~0U, extreme, distance);
        extreme = a.lowest ? fminf(extreme, other) : fmaxf(extreme, other);
    }
    if (lane == 0)
        a.output[index] = extreme;
}

constexpr unsigned tile_groups = warp_threads;
constexpr unsigned tile_stride = tile_groups + 1; /* Spreads one group's levels over the banks. */
constexpr unsigned tile_frames = 128;
constexpr unsigned tile_lanes = block_threads / warp_threads;

/**
 * A block counts some frames of 32 groups in shared memory, where atomics are cheap, and then adds
 * what is not zero to the histogram. Along z, blocks share out the bins of wide groups.
 */
__global__ void __launch_bounds__(block_threads) histogram(const gpufft_histogram a)
{
    extern __shared__ unsigned tile[];
    const unsigned cells = a.levels * tile_stride,
                   thread = threadIdx.y * warp_threads + threadIdx.x;
    for (unsigned cell = thread; cell < cells; cell += block_threads)
        tile[cell] = 0;
    __syncthreads();

    const size_t first_group = blockIdx.y * tile_groups;
    const unsigned begin = gpufft_group_start(first_group, a.groups, a.bins);
    const unsigned end =
        min(gpufft_group_start(first_group + tile_groups, a.groups, a.bins), a.bins);
    const unsigned frame_end = min(size_t{blockIdx.x + 1} * tile_frames, a.frames);
    for (unsigned bin = begin + blockIdx.z * warp_threads + threadIdx.x; bin < end;
         bin += gridDim.z * warp_threads) {
        unsigned *column = tile + (bin * a.groups / a.bins - first_group);
        const float scale = a.scale[bin];
#pragma unroll 4
        for (unsigned frame = blockIdx.x * tile_frames + threadIdx.y; frame < frame_end;
             frame += tile_lanes) {
            const float2 *spectrum = as_complex(a.spectra) + frame * a.bins;
            const float power = fmaxf(power_of(__ldg(spectrum + bin)) * scale, GPUFFT_FLOOR_POWER);
            const unsigned step = gpufft_histogram_step(&a, 10.0F * __log10f(power));
            atomicAdd(column + step * tile_stride, isfinite(power_of(__ldg(spectrum))));
        }
    }
    __syncthreads();

    auto *counts = reinterpret_cast<unsigned long long *>(a.counts) + first_group;
    for (unsigned cell = thread; cell < cells; cell += block_threads)
        if (tile[cell])
            atomicAdd(counts + cell / tile_stride * a.groups + cell % tile_stride, tile[cell]);
}

template <class Arguments>
cudaError_t launch_threads(void (*kernel)(Arguments, unsigned), cudaStream_t stream,
                           const Arguments &a, size_t count, unsigned threads_each = 1)
{
    return launch(kernel, blocks_for(count * threads_each, block_threads), block_threads, 0, stream,
                  a, static_cast<unsigned>(count));
}

} // namespace

cudaError_t gpufft_cuda_reduce(cudaStream_t stream, const gpufft_reduce *a)
{
    return launch_threads(reduce, stream, *a, a->pieces.pieces * a->pieces.segments * a->bins);
}

cudaError_t gpufft_cuda_merge(cudaStream_t stream, const gpufft_merge *a)
{
    return launch_threads(merge, stream, *a, a->reduced.pieces.pieces * a->reduced.bins);
}

cudaError_t gpufft_cuda_condense(cudaStream_t stream, const gpufft_condense *a)
{
    return launch_threads(condense, stream, *a, a->rows * a->groups, warp_threads);
}

cudaError_t gpufft_cuda_histogram(cudaStream_t stream, const gpufft_histogram *a)
{
    /* Enough values for each block to outweigh clearing and adding its tile. */
    constexpr size_t block_values = 16384;
    const size_t frames = a->frames < tile_frames ? a->frames : tile_frames;
    const unsigned tiles = blocks_for(a->groups, tile_groups);
    const unsigned shares = blocks_for(blocks_for(a->bins, tiles) * frames, block_values);
    const dim3 grid(blocks_for(a->frames, tile_frames), tiles, shares);
    return launch(histogram, grid, dim3(warp_threads, tile_lanes),
                  a->levels * tile_stride * sizeof(unsigned), stream, *a);
}
