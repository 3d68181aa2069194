/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Takes the trend from a periodogram's frames, and windows them.
 *
 * A row of a block's threads, which is a warp or all of them, takes one tile of one frame. It finds
 * the trend of a frame of one tile by itself. A longer frame has its tiles summed beforehand.
 */

#include "backends/cuda/launch.cuh"

namespace
{

constexpr unsigned tile = GPUFFT_TAPER_TILE;
constexpr unsigned largest_for_warp = 512;

__device__ void add(gpufft_trend &sums, const gpufft_trend &more)
{
    for (int part = 0; part < 2; part++) {
        sums.level[part] += more.level[part];
        sums.slope[part] += more.slope[part];
    }
}

/** Gives every thread the total of its row. */
__device__ gpufft_trend join_row(gpufft_trend sums)
{
    for (unsigned apart = warp_threads / 2; apart > 0; apart /= 2)
        for (int part = 0; part < 2; part++) {
            sums.level[part] += __shfl_xor_sync(~0U, sums.level[part], apart);
            sums.slope[part] += __shfl_xor_sync(~0U, sums.slope[part], apart);
        }
    if (blockDim.x == warp_threads)
        return sums;
    __shared__ gpufft_trend of_warp[block_threads / warp_threads];
    if (threadIdx.x % warp_threads == 0)
        of_warp[threadIdx.x / warp_threads] = sums;
    __syncthreads();
    sums = {};
    for (const gpufft_trend &more : of_warp)
        add(sums, more);
    return sums;
}

template <class Part, unsigned parts>
__device__ const Part *samples_of(const gpufft_taper &a, unsigned frame)
{
    return static_cast<const Part *>(a.samples) + gpufft_frame_start(&a, frame) * parts;
}

/** This thread's share of what gpufft_fit_trend takes, from the tile that begins at `first`. */
template <class Part, unsigned parts>
__device__ gpufft_trend sum_tile(const gpufft_taper &a, const Part *samples, unsigned first)
{
    const unsigned end = min(first + tile, static_cast<unsigned>(a.size));
    const double middle = gpufft_frame_middle(&a);
    gpufft_trend sums = {};
#pragma unroll 4
    for (unsigned n = first + threadIdx.x; n < end; n += blockDim.x)
        for (unsigned part = 0; part < parts; part++) {
            const double value = samples[n * parts + part];
            sums.level[part] += value;
            sums.slope[part] += value * (n - middle);
        }
    return sums;
}

template <class Part, unsigned parts>
__global__ void __launch_bounds__(block_threads) sum_tiles(const gpufft_taper a)
{
    const Part *samples = samples_of<Part, parts>(a, blockIdx.x);
    const gpufft_trend sums = join_row(sum_tile<Part, parts>(a, samples, blockIdx.y * tile));
    if (threadIdx.x == 0)
        a.tile_sums[blockIdx.x * gridDim.y + blockIdx.y] = sums;
}

template <class Part, unsigned parts>
__device__ gpufft_trend find_trend(const gpufft_taper &a, const Part *samples, unsigned frame)
{
    if (a.size <= tile)
        return gpufft_fit_trend(&a, join_row(sum_tile<Part, parts>(a, samples, 0)));
    const unsigned tiles = (a.size + tile - 1) / tile;
    gpufft_trend sums = {};
    for (unsigned index = threadIdx.x; index < tiles; index += blockDim.x)
        add(sums, a.tile_sums[frame * tiles + index]);
    return gpufft_fit_trend(&a, join_row(sums));
}

template <class Part, unsigned parts, unsigned output_parts>
__global__ void __launch_bounds__(block_threads) taper(const gpufft_taper a)
{
    struct alignas(sizeof(Part) * output_parts) point {
        Part parts_of[output_parts];
    };
    const unsigned frame = blockIdx.x * blockDim.y + threadIdx.y, first = blockIdx.y * tile;
    if (frame >= a.frames)
        return;
    const Part *__restrict__ samples = samples_of<Part, parts>(a, frame);
    const double *__restrict__ window = a.window;
    point *__restrict__ output = static_cast<point *>(a.output) + frame * a.fft_size;
    const gpufft_trend trend = a.detrend == GPUFFT_DETREND_NONE
                                   ? gpufft_trend{}
                                   : find_trend<Part, parts>(a, samples, frame);
    const double middle = gpufft_frame_middle(&a);
    const unsigned end = min(first + tile, static_cast<unsigned>(a.fft_size));
    const unsigned filled = min(end, static_cast<unsigned>(a.size));
    unsigned n = first + threadIdx.x;
#pragma unroll 4
    for (; n < filled; n += blockDim.x) {
        point value = {};
        for (unsigned part = 0; part < parts; part++) {
            const double line = trend.level[part] + trend.slope[part] * (n - middle);
            value.parts_of[part] = (samples[n * parts + part] - line) * window[n];
        }
        output[n] = value;
    }
    for (; n < end; n += blockDim.x)
        output[n] = {};
}

template <class Part, unsigned parts, unsigned output_parts>
cudaError_t launch_as(cudaStream_t stream, const gpufft_taper &a)
{
    if (a.detrend != GPUFFT_DETREND_NONE && a.size > tile) {
        const dim3 grid(a.frames, blocks_for(a.size, tile));
        if (cudaError_t error = launch(sum_tiles<Part, parts>, grid, block_threads, 0, stream, a))
            return error;
    }
    const unsigned row = a.fft_size <= largest_for_warp ? warp_threads : block_threads;
    const dim3 block(row, block_threads / row);
    const dim3 grid(blocks_for(a.frames, block.y), blocks_for(a.fft_size, tile));
    return launch(taper<Part, parts, output_parts>, grid, block, 0, stream, a);
}

template <class Part>
cudaError_t launch_in(cudaStream_t stream, const gpufft_taper &a)
{
    if (a.real_output)
        return launch_as<Part, 1, 1>(stream, a);
    return a.real ? launch_as<Part, 1, 2>(stream, a) : launch_as<Part, 2, 2>(stream, a);
}

} // namespace

cudaError_t gpufft_cuda_taper(cudaStream_t stream, const gpufft_taper *a)
{
    return a->twice ? launch_in<double>(stream, *a) : launch_in<float>(stream, *a);
}
