/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The screen kernel with a warp for a tile of some rows, which doubles the detector's rate. */

#include "backends/cuda/launch.cuh"

namespace
{

static_assert(GPUFFT_TILE == warp_threads);
constexpr unsigned thread_rows = 16;

__global__ void __launch_bounds__(block_threads)
    screen(const gpufft_screen_params p, const gpufft_screen_buffers b)
{
    const unsigned words = GPUFFT_FLAG_WORDS(p.bins);
    const unsigned bins = p.bins, rows = p.rows, first = blockIdx.y * thread_rows;
    const unsigned bin = blockIdx.x * block_threads + threadIdx.x, tile = bin / GPUFFT_TILE;
    const bool inside = bin < bins;
    const unsigned source = min(bin, bins - 1);
    const float upper = b.upper ? b.upper[source] : -1.0F, lower = b.upper ? b.lower[source] : 0.0F;
    float levels[thread_rows];
#pragma unroll
    for (unsigned i = 0; i < thread_rows; i++)
        levels[i] = b.levels[min(first + i, rows - 1) * bins + source];

    float sum = 0;
#pragma unroll
    for (unsigned i = 0; i < thread_rows; i++) {
        const unsigned row = first + i;
        const bool wanted = inside && row < rows;
        const float power = p.db ? gpufft_from_clamped_db(gpufft_clamp_db(levels[i]))
                                 : gpufft_clamp_power(levels[i]);
        sum += wanted && row >= p.first_summed ? power : 0.0F;
        if (!__any_sync(~0U, wanted && (power > upper || power < lower)) || !wanted)
            continue;
        b.power[row * bins + bin] = power;
        uint32_t *flags = b.flags + row * (words + 1);
        if (bin % GPUFFT_TILE == 0)
            atomicOr(flags + tile / 32, 1U << tile % 32);
        if (b.upper && (power > b.alarm[bin] || power < lower))
            flags[words] = 1;
    }
    if (sum > 0.0F)
        gpufft_atomic_add(b.sum + bin, p.weight * sum);
}

} // namespace

cudaError_t launch_screen(cudaStream_t stream, const gpufft_screen_params &p,
                          const gpufft_screen_buffers &b)
{
    const dim3 grid(blocks_for(p.bins, block_threads), blocks_for(p.rows, thread_rows));
    return launch(screen, grid, block_threads, 0, stream, p, b);
}
