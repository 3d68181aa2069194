/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels of overlap-save. The first and the last count floats, to serve both kinds. */

#include "backends/cuda/launch.cuh"

namespace
{

struct overlap {
    __device__ static float load(const gpufft_overlap_save &a, unsigned index)
    {
        const unsigned floats = a.components, size = a.size * floats, frame = index / size;
        const unsigned source =
            frame * static_cast<unsigned>(a.hop) * floats + index - frame * size;
        const float value = source < a.sample_count * floats ? a.samples[source] : 0.0F;
        return isfinite(value) ? value : 0.0F;
    }

    __device__ static void store(const gpufft_overlap_save &a, unsigned index, float value)
    {
        a.blocks[index] = value;
    }
};

struct multiply {
    __device__ static float2 load(const gpufft_multiply &a, unsigned index)
    {
        return times(as_complex(a.data)[index],
                     as_complex(a.response)[index % static_cast<unsigned>(a.bins)]);
    }

    __device__ static void store(const gpufft_multiply &a, unsigned index, float2 value)
    {
        as_complex(a.data)[index] = value;
    }
};

struct save {
    __device__ static float load(const gpufft_overlap_save &a, unsigned index)
    {
        const unsigned shift = a.components - 1, hop = a.hop, history = a.size - a.hop;
        const unsigned sample = a.first_kept + (index >> shift) * a.decimation;
        return a.blocks[((sample + (sample / hop + 1) * history) << shift) + (index & shift)];
    }

    __device__ static void store(const gpufft_overlap_save &a, unsigned index, float value)
    {
        a.output[index] = value;
    }
};

struct spoil {
    __device__ static bool load(const gpufft_overlap_save &a, unsigned sample)
    {
        return gpufft_sample_is_finite(&a, sample);
    }

    __device__ static void store(const gpufft_overlap_save &a, unsigned sample, bool finite)
    {
        if (!finite)
            gpufft_spoil_outputs(&a, sample);
    }
};

} // namespace

cudaError_t gpufft_cuda_overlap(cudaStream_t stream, const gpufft_overlap_save *a)
{
    return launch_each<overlap>(stream, *a, a->frames * a->size * a->components);
}

cudaError_t gpufft_cuda_multiply(cudaStream_t stream, const gpufft_multiply *a)
{
    return launch_each<multiply>(stream, *a, a->frames * a->bins);
}

cudaError_t gpufft_cuda_save(cudaStream_t stream, const gpufft_overlap_save *a)
{
    const cudaError_t error = launch_each<save>(stream, *a, a->output_count * a->components);
    return error != cudaSuccess ? error : launch_each<spoil>(stream, *a, a->sample_count);
}
