/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels after a periodogram's transform. No thread depends on another's work. */

#include "backends/cuda/launch.cuh"

namespace
{

template <class Step>
__global__ void __launch_bounds__(block_threads)
    each_index(const gpufft_products a, const unsigned count)
{
    const unsigned index = blockIdx.x * block_threads + threadIdx.x;
    if (index < count)
        Step::run(a, index);
}

template <class Step>
cudaError_t launch_indices(cudaStream_t stream, const gpufft_products &a, size_t count)
{
    return launch(each_index<Step>, blocks_for(count, block_threads), block_threads, 0, stream, a,
                  static_cast<unsigned>(count));
}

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

cudaError_t gpufft_cuda_correlate(cudaStream_t stream, const gpufft_products *a)
{
    return launch_indices<correlate_bin>(stream, *a,
                                         a->pieces.pieces * a->pieces.segments * a->bins);
}

cudaError_t gpufft_cuda_average(cudaStream_t stream, const gpufft_products *a)
{
    return launch_indices<average_part>(stream, *a, a->pieces.pieces * a->bins * (a->y ? 2 : 1));
}
