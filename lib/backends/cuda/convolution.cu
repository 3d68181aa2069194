/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels of overlap-save. The first and the last count floats, to serve both kinds. */

#include "backends/cuda/launch.cuh"

namespace
{

template <gpufft_format format, unsigned parts>
struct overlap {
    __device__ static float load(const gpufft_overlap_save &a, unsigned index)
    {
        const unsigned size = a.size * parts, frame = index / size;
        const unsigned source = frame * static_cast<unsigned>(a.hop) * parts + index - frame * size;
        const bool heard = source >= a.silent * parts && source < a.sample_count * parts;
        const float value = heard ? gpufft_unpack(format, a.samples, source) : 0.0F;
        return isfinite(value) ? value : 0.0F;
    }

    __device__ static void store(const gpufft_overlap_save &a, unsigned index, float value)
    {
        a.blocks[index] = value;
    }
};

template <gpufft_format format, unsigned parts>
cudaError_t overlap_as(cudaStream_t stream, const gpufft_overlap_save &a)
{
    return launch_each<overlap<format, parts>>(stream, a, a.frames * a.size * parts);
}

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
        const unsigned shift = a.format == GPUFFT_FORMAT_CF32, hop = a.hop,
                       history = a.size - a.hop;
        const unsigned sample = a.first_kept + (index >> shift) * a.decimation;
        return a.blocks[((sample + (sample / hop + 1) * history) << shift) + (index & shift)];
    }

    __device__ static void store(const gpufft_overlap_save &a, unsigned index, float value)
    {
        a.output[index] = value;
    }
};

struct spoil {
    __device__ static bool load(const gpufft_reach &a, unsigned sample)
    {
        return gpufft_sample_is_finite(&a, sample);
    }

    __device__ static void store(const gpufft_reach &a, unsigned sample, bool finite)
    {
        if (!finite)
            gpufft_spoil_outputs(&a, sample);
    }
};

} // namespace

cudaError_t gpufft_cuda_overlap(cudaStream_t stream, const gpufft_overlap_save *a)
{
    switch (a->format) {
    case GPUFFT_FORMAT_CF32:
        return overlap_as<GPUFFT_FORMAT_CF32, 2>(stream, *a);
    case GPUFFT_FORMAT_CS16:
        return overlap_as<GPUFFT_FORMAT_CS16, 2>(stream, *a);
    case GPUFFT_FORMAT_CS8:
        return overlap_as<GPUFFT_FORMAT_CS8, 2>(stream, *a);
    case GPUFFT_FORMAT_CU8:
        return overlap_as<GPUFFT_FORMAT_CU8, 2>(stream, *a);
    case GPUFFT_FORMAT_F32:
        return overlap_as<GPUFFT_FORMAT_F32, 1>(stream, *a);
    case GPUFFT_FORMAT_S16:
        return overlap_as<GPUFFT_FORMAT_S16, 1>(stream, *a);
    }
    return cudaErrorInvalidValue;
}

cudaError_t gpufft_cuda_multiply(cudaStream_t stream, const gpufft_multiply *a)
{
    return launch_each<multiply>(stream, *a, a->frames * a->bins);
}

cudaError_t gpufft_cuda_spoil(cudaStream_t stream, const gpufft_reach *a)
{
    return a->samples ? launch_each<spoil>(stream, *a, a->sample_count) : cudaSuccess;
}

cudaError_t gpufft_cuda_save(cudaStream_t stream, const gpufft_overlap_save *a)
{
    const gpufft_reach reach = gpufft_save_reach(a);
    const cudaError_t error = launch_each<save>(stream, *a, a->output_count * reach.output_floats);
    return error != cudaSuccess ? error : gpufft_cuda_spoil(stream, &reach);
}
