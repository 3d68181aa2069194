/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The taper kernel with many threads for a frame, which makes a periodogram 25 times as fast.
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
__device__ const Part *samples_of(const gpufft_taper_params &p, const gpufft_taper_buffers &b,
                                  unsigned frame)
{
    return static_cast<const Part *>(b.samples) + gpufft_frame_start(&p, frame) * parts;
}

/** This thread's share of what gpufft_fit_trend takes, from the tile that begins at `first`. */
template <class Part, unsigned parts>
__device__ gpufft_trend sum_tile(const gpufft_taper_params &p, const Part *samples, unsigned first)
{
    const unsigned end = min(first + tile, p.size);
    const double middle = gpufft_frame_middle(&p);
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
__global__ void __launch_bounds__(block_threads)
    sum_tiles(const gpufft_taper_params p, const gpufft_taper_buffers b)
{
    const Part *samples = samples_of<Part, parts>(p, b, blockIdx.x);
    const gpufft_trend sums = join_row(sum_tile<Part, parts>(p, samples, blockIdx.y * tile));
    if (threadIdx.x == 0)
        b.tile_sums[blockIdx.x * gridDim.y + blockIdx.y] = sums;
}

template <class Part, unsigned parts>
__device__ gpufft_trend find_trend(const gpufft_taper_params &p, const gpufft_taper_buffers &b,
                                   const Part *samples, unsigned frame)
{
    if (p.size <= tile)
        return gpufft_fit_trend(&p, join_row(sum_tile<Part, parts>(p, samples, 0)));
    const unsigned tiles = (p.size + tile - 1) / tile;
    gpufft_trend sums = {};
    for (unsigned index = threadIdx.x; index < tiles; index += blockDim.x)
        add(sums, b.tile_sums[frame * tiles + index]);
    return gpufft_fit_trend(&p, join_row(sums));
}

template <class Part, unsigned parts, unsigned output_parts>
__global__ void __launch_bounds__(block_threads)
    taper(const gpufft_taper_params p, const gpufft_taper_buffers b)
{
    struct alignas(sizeof(Part) * output_parts) point {
        Part parts_of[output_parts];
    };
    const unsigned frame = blockIdx.x * blockDim.y + threadIdx.y, first = blockIdx.y * tile;
    if (frame >= p.frames)
        return;
    const Part *__restrict__ samples = samples_of<Part, parts>(p, b, frame);
    const double *__restrict__ window = b.window;
    point *__restrict__ output = static_cast<point *>(b.output) + frame * p.fft_size;
    const gpufft_trend trend = p.detrend == GPUFFT_DETREND_NONE
                                   ? gpufft_trend{}
                                   : find_trend<Part, parts>(p, b, samples, frame);
    const double middle = gpufft_frame_middle(&p);
    const unsigned end = min(first + tile, p.fft_size);
    const unsigned filled = min(end, p.size);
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
cudaError_t launch_as(cudaStream_t stream, const gpufft_taper_params &p,
                      const gpufft_taper_buffers &b)
{
    if (p.detrend != GPUFFT_DETREND_NONE && p.size > tile) {
        const dim3 grid(p.frames, blocks_for(p.size, tile));
        if (cudaError_t error =
                launch(sum_tiles<Part, parts>, grid, block_threads, 0, stream, p, b))
            return error;
    }
    const unsigned row = p.fft_size <= largest_for_warp ? warp_threads : block_threads;
    const dim3 block(row, block_threads / row);
    const dim3 grid(blocks_for(p.frames, block.y), blocks_for(p.fft_size, tile));
    return launch(taper<Part, parts, output_parts>, grid, block, 0, stream, p, b);
}

template <class Part>
cudaError_t launch_in(cudaStream_t stream, const gpufft_taper_params &p,
                      const gpufft_taper_buffers &b)
{
    if (p.real_output)
        return launch_as<Part, 1, 1>(stream, p, b);
    return p.real ? launch_as<Part, 1, 2>(stream, p, b) : launch_as<Part, 2, 2>(stream, p, b);
}

} // namespace

cudaError_t launch_taper(cudaStream_t stream, const gpufft_taper_params &p,
                         const gpufft_taper_buffers &b)
{
    return p.double_precision ? launch_in<double>(stream, p, b) : launch_in<float>(stream, p, b);
}
