/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels before and after a periodogram's transform. No thread depends on another's work. */

#include "backends/cuda/launch.cuh"

namespace
{

template <class Step, class Arguments>
__global__ void __launch_bounds__(block_threads) each_index(const Arguments a, const unsigned count)
{
    const unsigned index = blockIdx.x * block_threads + threadIdx.x;
    if (index < count)
        Step::run(a, index);
}

template <class Step, class Arguments>
cudaError_t launch_indices(cudaStream_t stream, const Arguments &a, size_t count)
{
    return launch(each_index<Step, Arguments>, blocks_for(count, block_threads), block_threads, 0,
                  stream, a, static_cast<unsigned>(count));
}

struct sum_lane {
    __device__ static void run(const gpufft_taper &a, unsigned i) { gpufft_sum_lane(&a, i); }
};

struct join_lanes {
    __device__ static void run(const gpufft_taper &a, unsigned i) { gpufft_join_lanes(&a, i); }
};

struct taper_value {
    __device__ static void run(const gpufft_taper &a, unsigned i) { gpufft_taper_value(&a, i); }
};

struct correlate_bin {
    __device__ static void run(const gpufft_products &a, unsigned i)
    {
        gpufft_correlate_bin(&a, i);
    }
};

struct average_part {
    __device__ static void run(const gpufft_products &a, unsigned i) { gpufft_average_part(&a, i); }
};

} // namespace

cudaError_t gpufft_cuda_taper(cudaStream_t stream, const gpufft_taper *a)
{
    cudaError_t error = cudaSuccess;
    if (a->detrend != GPUFFT_DETREND_NONE) {
        error = launch_indices<sum_lane>(stream, *a, a->frames * a->lanes);
        if (error == cudaSuccess)
            error = launch_indices<join_lanes>(stream, *a, a->frames);
    }
    return error == cudaSuccess ? launch_indices<taper_value>(stream, *a, a->frames * a->fft_size)
                                : error;
}

cudaError_t gpufft_cuda_correlate(cudaStream_t stream, const gpufft_products *a)
{
    return launch_indices<correlate_bin>(stream, *a,
                                         a->pieces.pieces * a->pieces.segments * a->bins);
}

cudaError_t gpufft_cuda_average(cudaStream_t stream, const gpufft_products *a)
{
    return launch_indices<average_part>(stream, *a, a->pieces.pieces * a->bins * (a->y ? 2 : 1));
}
