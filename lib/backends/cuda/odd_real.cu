/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels on both sides of a real transform that is done as a complex one. */

#include "backends/cuda/launch.cuh"

namespace
{

template <class Real, class Complex>
struct steps {
    struct to_complex {
        __device__ static void store(const gpufft_odd_real &a, unsigned index, Complex value)
        {
            static_cast<Complex *>(a.output)[index] = value;
        }
    };

    struct widen : to_complex {
        __device__ static Complex load(const gpufft_odd_real &a, unsigned index)
        {
            return {static_cast<const Real *>(a.input)[index], 0};
        }
    };

    struct halve : to_complex {
        __device__ static Complex load(const gpufft_odd_real &a, unsigned index)
        {
            const unsigned bins = a.shape[2] / 2 + 1;
            return static_cast<const Complex *>(a.input)[index / bins * a.shape[2] + index % bins];
        }
    };

    /** The upper half is the conjugate of the lower, with every index negated. */
    struct complete : to_complex {
        __device__ static Complex load(const gpufft_odd_real &a, unsigned index)
        {
            const auto *half = static_cast<const Complex *>(a.input);
            const unsigned planes = a.shape[0], lines = a.shape[1], length = a.shape[2];
            const unsigned bins = length / 2 + 1, line = index / length, bin = index % length;
            if (bin < bins)
                return half[line * bins + bin];
            const unsigned plane = line / lines;
            const unsigned opposite_plane =
                plane - plane % planes + (planes - plane % planes) % planes;
            const Complex value =
                half[(opposite_plane * lines + (lines - line % lines) % lines) * bins + length -
                     bin];
            return {value.x, -value.y};
        }
    };

    struct narrow {
        __device__ static Real load(const gpufft_odd_real &a, unsigned index)
        {
            return static_cast<const Complex *>(a.input)[index].x;
        }

        __device__ static void store(const gpufft_odd_real &a, unsigned index, Real value)
        {
            static_cast<Real *>(a.output)[index] = value;
        }
    };

    static cudaError_t run(cudaStream_t stream, const gpufft_odd_real &a)
    {
        const size_t lines = size_t{a.frames} * a.shape[0] * a.shape[1],
                     points = lines * a.shape[2];
        if (a.forward)
            return a.after ? launch_each<halve>(stream, a, lines * (a.shape[2] / 2 + 1))
                           : launch_each<widen>(stream, a, points);
        return a.after ? launch_each<narrow>(stream, a, points)
                       : launch_each<complete>(stream, a, points);
    }
};

} // namespace

cudaError_t gpufft_cuda_odd_real(cudaStream_t stream, const gpufft_odd_real *a)
{
    return a->twice ? steps<double, double2>::run(stream, *a)
                    : steps<float, float2>::run(stream, *a);
}
