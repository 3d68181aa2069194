/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel that compares a monitor's rows with thresholds. A warp takes a tile of some rows. */

#include "backends/cuda/launch.cuh"

namespace
{

static_assert(GPUFFT_TILE == warp_threads);
constexpr unsigned thread_rows = 16;

__device__ void add_atomically(double *total, double value)
{
#if __CUDA_ARCH__ >= 600
    atomicAdd(total, value);
#else
    auto *bits = reinterpret_cast<unsigned long long *>(total);
    for (unsigned long long assumed = 1, seen = 0; assumed != seen;) {
        assumed = seen;
        seen = atomicCAS(bits, assumed, __double_as_longlong(__longlong_as_double(seen) + value));
    }
#endif
}

__global__ void __launch_bounds__(block_threads) screen(const gpufft_screen a, const unsigned words)
{
    const unsigned bins = a.bins, rows = a.rows, first = blockIdx.y * thread_rows;
    const unsigned bin = blockIdx.x * block_threads + threadIdx.x, tile = bin / GPUFFT_TILE;
    const bool inside = bin < bins;
    const unsigned source = min(bin, bins - 1);
    const float upper = a.upper ? a.upper[source] : -1.0F, lower = a.upper ? a.lower[source] : 0.0F;
    float levels[thread_rows];
#pragma unroll
    for (unsigned i = 0; i < thread_rows; i++)
        levels[i] = a.levels[min(first + i, rows - 1) * bins + source];

    float sum = 0;
#pragma unroll
    for (unsigned i = 0; i < thread_rows; i++) {
        const unsigned row = first + i;
        const bool wanted = inside && row < rows;
        const float power = a.db ? gpufft_from_clamped_db(gpufft_clamp_db(levels[i]))
                                 : gpufft_clamp_power(levels[i]);
        sum += wanted && row >= a.first_summed ? power : 0.0F;
        if (!__any_sync(~0U, wanted && (power > upper || power < lower)) || !wanted)
            continue;
        a.power[row * bins + bin] = power;
        uint32_t *flags = a.flags + row * (words + 1);
        if (bin % GPUFFT_TILE == 0)
            atomicOr(flags + tile / 32, 1U << tile % 32);
        if (a.upper && (power > a.alarm[bin] || power < lower))
            flags[words] = 1;
    }
    if (sum > 0.0F)
        add_atomically(a.sum + bin, a.weight * sum);
}

} // namespace

cudaError_t gpufft_cuda_screen(cudaStream_t stream, const gpufft_screen *a)
{
    const dim3 grid(blocks_for(a->bins, block_threads), blocks_for(a->rows, thread_rows));
    return launch(screen, grid, block_threads, 0, stream, *a,
                  static_cast<unsigned>(gpufft_flag_words(a->bins)));
}
