/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel that turns stored samples into floats. It loads single bytes, so any address will do.
 */

#include "backends/cuda/launch.cuh"

namespace
{

template <unsigned bytes>
struct unpack {
    __device__ static float load(const gpufft_unpacking &a, unsigned index)
    {
        const unsigned sample = a.parts == 2 ? index / 2 : index,
                       part = a.parts == 2 ? index % 2 : 0;
        return gpufft_unpack_part(a.input + sample * a.stride_bytes + part * bytes, a.number, bytes,
                                  a.big_endian, a.zero, a.scale);
    }

    __device__ static void store(const gpufft_unpacking &a, unsigned index, float value)
    {
        a.output[index] = value;
    }
};

} // namespace

cudaError_t gpufft_cuda_unpack(cudaStream_t stream, const gpufft_unpacking *a)
{
    const size_t values = a->count * a->parts;
    switch (a->part_bytes) {
    case 1:
        return launch_each<unpack<1>>(stream, *a, values);
    case 2:
        return launch_each<unpack<2>>(stream, *a, values);
    case 3:
        return launch_each<unpack<3>>(stream, *a, values);
    case 4:
        return launch_each<unpack<4>>(stream, *a, values);
    default:
        return launch_each<unpack<8>>(stream, *a, values);
    }
}
