/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The down-converter's kernels. */

#include "backends/cuda/launch.cuh"

namespace
{

/* One value a thread, since a sum over many aliases leaves few values to share out. */
__global__ void __launch_bounds__(block_threads) slice(const gpufft_slice a, const unsigned count)
{
    const unsigned index = blockIdx.x * block_threads + threadIdx.x;
    if (index >= count)
        return;
    const unsigned size = a.size, bins = a.bins, width = a.aliases * bins, channels = a.channels;
    const unsigned line = index / bins, channel = line % channels, centre = a.tuners[channel].bin;
    const float2 *spectrum =
        as_complex(a.spectra) + line / channels * (a.real ? size / 2 + 1 : size);
    const float2 *response = as_complex(a.responses) + channel * width;
    float2 sum = {0.0F, 0.0F};
#pragma unroll 4
    for (unsigned tap = (index - line * bins + size - centre) % bins; tap < width; tap += bins) {
        unsigned bin = centre + tap + (tap < width / 2 ? 0 : size - width);
        bin -= bin >= size ? size : 0;
        const bool image = a.real && bin > size / 2;
        const float2 value = spectrum[image ? size - bin : bin];
        const float2 term = times({value.x, image ? -value.y : value.y}, response[tap]);
        sum = {sum.x + term.x, sum.y + term.y};
    }
    as_complex(a.output)[index] = sum;
}

struct derotate {
    __device__ static float2 load(const gpufft_derotate &a, unsigned index)
    {
        const unsigned channels = a.channels, step = index / channels, hop = a.hop;
        const unsigned channel = index - step * channels, frame = step / hop;
        float2 turn;
        sincospif(-2.0F * static_cast<float>(gpufft_tuner_turns(&a, channel, step)), &turn.y,
                  &turn.x);
        return times(
            as_complex(
                a.input)[(frame * channels + channel) * a.bins + a.skip + step - frame * hop],
            turn);
    }

    __device__ static void store(const gpufft_derotate &a, unsigned index, float2 value)
    {
        as_complex(a.reach.output)[index] = value;
    }
};

} // namespace

cudaError_t gpufft_cuda_slice(cudaStream_t stream, const gpufft_slice *a)
{
    const size_t count = a->frames * a->channels * a->bins;
    return launch(slice, blocks_for(count, block_threads), block_threads, 0, stream, *a,
                  static_cast<unsigned>(count));
}

cudaError_t gpufft_cuda_derotate(cudaStream_t stream, const gpufft_derotate *a)
{
    const cudaError_t error =
        launch_each<derotate>(stream, *a, a->reach.output_count * a->channels);
    return error != cudaSuccess ? error : gpufft_cuda_spoil(stream, &a->reach);
}
