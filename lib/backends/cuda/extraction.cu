/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that cut a burst out of raw samples. */

#include "backends/cuda/launch.cuh"

namespace
{

struct complex_store {
    template <class Arguments>
    __device__ static void store(const Arguments &a, unsigned index, float2 value)
    {
        as_complex(a.output)[index] = value;
    }
};

template <gpufft_format format, class Sample>
struct mix : complex_store {
    __device__ static float2 load(const gpufft_mix &a, unsigned index)
    {
        float2 value = load_sample<format, Sample>(a.samples, index);
        gpufft_turn(a.phase + index * a.step, &value.x, &value.y);
        return value;
    }
};

struct fir : complex_store {
    __device__ static float2 load(const gpufft_fir &a, unsigned index)
    {
        const int reach = static_cast<int>(a.reach);
        const float2 *middle = as_complex(a.input) + index * a.step + reach;
        float2 sum = {a.taps[0] * middle->x, a.taps[0] * middle->y};
        for (int k = 1; k <= reach; k++) {
            const float tap = a.taps[k];
            if (tap == 0.0F)
                continue;
            const float2 before = middle[-k], after = middle[k];
            sum.x += tap * (before.x + after.x);
            sum.y += tap * (before.y + after.y);
        }
        return sum;
    }
};

} // namespace

cudaError_t gpufft_cuda_mix(cudaStream_t stream, const gpufft_mix *a)
{
    switch (a->format) {
    case GPUFFT_FORMAT_CS16:
        return launch_each<mix<GPUFFT_FORMAT_CS16, short2>>(stream, *a, a->count);
    case GPUFFT_FORMAT_CS8:
        return launch_each<mix<GPUFFT_FORMAT_CS8, char2>>(stream, *a, a->count);
    case GPUFFT_FORMAT_CU8:
        return launch_each<mix<GPUFFT_FORMAT_CU8, uchar2>>(stream, *a, a->count);
    case GPUFFT_FORMAT_F32:
        return launch_each<mix<GPUFFT_FORMAT_F32, float>>(stream, *a, a->count);
    case GPUFFT_FORMAT_S16:
        return launch_each<mix<GPUFFT_FORMAT_S16, short>>(stream, *a, a->count);
    case GPUFFT_FORMAT_CF32:
        return launch_each<mix<GPUFFT_FORMAT_CF32, float2>>(stream, *a, a->count);
    }
    return cudaErrorInvalidValue;
}

cudaError_t gpufft_cuda_fir(cudaStream_t stream, const gpufft_fir *a)
{
    return launch_each<fir>(stream, *a, a->count);
}
