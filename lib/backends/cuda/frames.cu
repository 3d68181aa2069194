/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels before and after a plain transform. */

#include "backends/cuda/launch.cuh"

namespace
{

struct gather_store {
    __device__ static void store(const gpufft_gather &a, unsigned index, float2 value)
    {
        if (a.real_output)
            a.output[index] = value.x;
        else
            as_complex(a.output)[index] = value;
    }
};

template <gpufft_format format, class Sample>
struct window_frames : gather_store {
    __device__ static float2 load(const gpufft_gather &a, unsigned index)
    {
        const unsigned size = a.size, frame = index / size;
        unsigned tap = index - frame * size + static_cast<unsigned>(a.rotate);
        tap -= tap >= size ? size : 0;
        const float2 value =
            load_sample<format, Sample>(a.samples, frame * static_cast<unsigned>(a.hop) + tap);
        const float weight = a.window ? a.window[tap] : 1.0F;
        return {value.x * weight, value.y * weight};
    }
};

template <gpufft_format format, class Sample>
struct fold_frames : gather_store {
    __device__ static float2 load(const gpufft_gather &a, unsigned index)
    {
        const unsigned size = a.size, frame = index / size, span = size * a.folds;
        const unsigned skip = gpufft_gather_skip(&a, frame), start = frame * a.hop;
        float2 sum = {0.0F, 0.0F};
        for (unsigned tap = (index + a.rotate + frame * a.rotate_step) % size; tap < span;
             tap += size) {
            if (tap < skip)
                continue;
            const float2 value = load_sample<format, Sample>(a.samples, start + tap);
            sum.x += value.x * a.window[tap];
            sum.y += value.y * a.window[tap];
        }
        return sum;
    }
};

template <gpufft_format format, class Sample>
cudaError_t gather_as(cudaStream_t stream, const gpufft_gather &a)
{
    if (a.folds > 1 || a.rotate_step || a.padding || a.silent)
        return launch_each<fold_frames<format, Sample>>(stream, a, a.frames * a.size);
    return launch_each<window_frames<format, Sample>>(stream, a, a.frames * a.size);
}

struct arrange {
    __device__ static float2 load(const gpufft_arrange &a, unsigned index)
    {
        const unsigned length = a.shape[2], output_length = a.map ? a.map_count : length;
        const unsigned line = index / output_length, position = index - line * output_length;
        const unsigned source = a.map ? a.map[position] : position + a.rotate[2];
        return as_complex(a.input)[gpufft_arrange_line(&a, line) * length + source -
                                   (source >= length ? length : 0)];
    }

    __device__ static void store(const gpufft_arrange &a, unsigned index, float2 value)
    {
        if (a.kind == GPUFFT_OUTPUT_COMPLEX)
            as_complex(a.output)[index] = value;
        else
            a.output[index] =
                a.kind == GPUFFT_OUTPUT_DB ? decibels(power_of(value)) : power_of(value);
    }
};

} // namespace

cudaError_t gpufft_cuda_probe(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, each_value<arrange, gpufft_arrange>);
}

cudaError_t gpufft_cuda_gather(cudaStream_t stream, const gpufft_gather *a)
{
    switch (a->format) {
    case GPUFFT_FORMAT_CS16:
        return gather_as<GPUFFT_FORMAT_CS16, short2>(stream, *a);
    case GPUFFT_FORMAT_CS8:
        return gather_as<GPUFFT_FORMAT_CS8, char2>(stream, *a);
    case GPUFFT_FORMAT_CU8:
        return gather_as<GPUFFT_FORMAT_CU8, uchar2>(stream, *a);
    case GPUFFT_FORMAT_F32:
        return gather_as<GPUFFT_FORMAT_F32, float>(stream, *a);
    case GPUFFT_FORMAT_S16:
        return gather_as<GPUFFT_FORMAT_S16, short>(stream, *a);
    case GPUFFT_FORMAT_CF32:
        return gather_as<GPUFFT_FORMAT_CF32, float2>(stream, *a);
    }
    return cudaErrorInvalidValue;
}

cudaError_t gpufft_cuda_arrange(cudaStream_t stream, const gpufft_arrange *a)
{
    const size_t lines = a->frames * a->shape[0] * a->shape[1];
    return launch_each<arrange>(stream, *a, lines * (a->map ? a->map_count : a->shape[2]));
}
