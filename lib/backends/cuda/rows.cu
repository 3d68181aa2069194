/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Faster forms of the kernels that take rows and spectra apart by groups of bins. */

#include "backends/cuda/launch.cuh"

namespace
{

/** A warp for each wide group, which makes a monitor of 2^20 points 1.4 times as fast. */
__global__ void __launch_bounds__(block_threads)
    condense(const gpufft_condense_params p, const gpufft_condense_buffers b)
{
    const unsigned index = blockIdx.x * (block_threads / warp_threads) + threadIdx.x / warp_threads;
    if (index >= p.rows * p.groups)
        return;
    const unsigned groups = p.groups, lane = threadIdx.x % warp_threads;
    float extreme = gpufft_group_extreme(&p, b.input + index / groups * p.bins, index % groups,
                                         lane, warp_threads);
    for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
        const float other = __shfl_xor_sync(~0U, extreme, distance);
        extreme = p.lowest ? fminf(extreme, other) : fmaxf(extreme, other);
    }
    if (lane == 0)
        b.output[index] = extreme;
}

constexpr unsigned tile_groups = warp_threads;
constexpr unsigned tile_stride = tile_groups + 1; /* Spreads one group's levels over the banks. */
constexpr unsigned tile_frames = GPUFFT_HISTOGRAM_FRAMES;
constexpr unsigned tile_lanes = block_threads / warp_threads;

/**
 * A block counts some frames of 32 groups in shared memory, where atomics are cheap, and then adds
 * what is not zero to the histogram. Along z, blocks share out the bins of wide groups. This
 * makes the monitor 1.9 times as fast.
 */
__global__ void __launch_bounds__(block_threads)
    histogram(const gpufft_histogram_params p, const gpufft_histogram_buffers b)
{
    extern __shared__ unsigned tile[];
    const unsigned cells = p.levels * tile_stride,
                   thread = threadIdx.y * warp_threads + threadIdx.x;
    for (unsigned cell = thread; cell < cells; cell += block_threads)
        tile[cell] = 0;
    __syncthreads();

    const size_t first_group = blockIdx.y * tile_groups;
    const unsigned begin = gpufft_group_start(first_group, p.groups, p.bins);
    const unsigned end =
        min(gpufft_group_start(first_group + tile_groups, p.groups, p.bins), p.bins);
    const unsigned frame_end = min((blockIdx.x + 1) * tile_frames, p.frames);
    for (unsigned bin = begin + blockIdx.z * warp_threads + threadIdx.x; bin < end;
         bin += gridDim.z * warp_threads) {
        unsigned *column = tile + (size_t{bin} * p.groups / p.bins - first_group);
        const float scale = b.scale[bin];
#pragma unroll 4
        for (unsigned frame = blockIdx.x * tile_frames + threadIdx.y; frame < frame_end;
             frame += tile_lanes) {
            const gpufft_complex *__restrict__ spectrum = b.spectra + frame * p.bins;
            const float power = fmaxf(gpufft_power_of(spectrum[bin]) * scale, GPUFFT_FLOOR_POWER);
            const unsigned level = gpufft_histogram_level(&p, 10.0F * __log10f(power));
            atomicAdd(column + level * tile_stride, gpufft_is_unspoiled(spectrum));
        }
    }
    __syncthreads();

    uint64_t *counts = b.counts + first_group;
    for (unsigned cell = thread; cell < cells; cell += block_threads)
        if (tile[cell])
            ATOMIC_COUNT(counts + cell / tile_stride * p.groups + cell % tile_stride, tile[cell]);
}

} // namespace

cudaError_t launch_condense(cudaStream_t stream, const gpufft_condense_params &p,
                            const gpufft_condense_buffers &b)
{
    return launch(condense, blocks_for(p.rows * p.groups, block_threads / warp_threads),
                  block_threads, 0, stream, p, b);
}

cudaError_t launch_histogram(cudaStream_t stream, const gpufft_histogram_params &p,
                             const gpufft_histogram_buffers &b)
{
    /* Enough values for each block to outweigh clearing and adding its tile. */
    constexpr size_t block_values = 16384;
    const size_t frames = p.frames < tile_frames ? p.frames : tile_frames;
    const unsigned tiles = blocks_for(p.groups, tile_groups);
    const unsigned shares = blocks_for(blocks_for(p.bins, tiles) * frames, block_values);
    const dim3 grid(blocks_for(p.frames, tile_frames), tiles, shares);
    return launch(histogram, grid, dim3(warp_threads, tile_lanes),
                  p.levels * tile_stride * sizeof(unsigned), stream, p, b);
}
