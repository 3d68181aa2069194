/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernels that treat each value, or each item, by itself. */

#include "backends/cuda/launch.cuh"

namespace
{

template <class Value>
__device__ Value input(const gpufft_map &a, unsigned port, unsigned index)
{
    return static_cast<const Value *>(a.input[port])[index];
}

template <class Value>
struct gives {
    __device__ static void store(const gpufft_map &a, unsigned index, Value value)
    {
        reinterpret_cast<Value *>(a.output)[index] = value;
    }
};

using ::times;

__device__ float times(float a, float b)
{
    return a * b;
}

__device__ float plus(float a, float b)
{
    return a + b;
}

__device__ float2 plus(float2 a, float2 b)
{
    return {a.x + b.x, a.y + b.y};
}

__device__ float2 conjugate_of(float2 value)
{
    return {value.x, -value.y};
}

template <class Value>
struct combine : gives<Value> {
    __device__ static Value load(const gpufft_map &a, unsigned index)
    {
        Value result = input<Value>(a, 0, index);
        for (unsigned port = 1; port < a.inputs; port++) {
            const Value next = input<Value>(a, port, index);
            result = a.operation == GPUFFT_OPERATION_ADD ? plus(result, next) : times(result, next);
        }
        return result;
    }
};

template <class Value>
struct multiply_constant : gives<Value> {
    __device__ static Value load(const gpufft_map &a, unsigned index)
    {
        Value factor;
        memcpy(&factor, a.constants, sizeof factor);
        if (a.factors)
            factor = reinterpret_cast<const Value *>(
                a.factors)[(static_cast<unsigned>(a.phase) + index) %
                           static_cast<unsigned>(a.period)];
        return times(input<Value>(a, 0, index), factor);
    }
};

struct conjugate : gives<float2> {
    __device__ static float2 load(const gpufft_map &a, unsigned index)
    {
        const float2 first = input<float2>(a, 0, index);
        return a.operation == GPUFFT_OPERATION_CONJUGATE
                   ? conjugate_of(first)
                   : times(first, conjugate_of(input<float2>(a, 1, index)));
    }
};

struct to_real : gives<float> {
    __device__ static float load(const gpufft_map &a, unsigned index)
    {
        const float2 value = input<float2>(a, 0, index);
        return a.operation == GPUFFT_OPERATION_REAL_PART   ? value.x
               : a.operation == GPUFFT_OPERATION_MAGNITUDE ? sqrtf(power_of(value))
                                                           : power_of(value);
    }
};

struct logarithm : gives<float> {
    __device__ static float load(const gpufft_map &a, unsigned index)
    {
        const float value = input<float>(a, 0, index);
        return a.constants[0] * log10f(value < FLT_MIN ? FLT_MIN : value) + a.constants[1];
    }
};

template <class Pair>
struct from_integers : gives<float2> {
    __device__ static float2 load(const gpufft_map &a, unsigned index)
    {
        const Pair pair = input<Pair>(a, 0, index);
        const float scale = 1.0F / a.constants[0];
        return {(a.swap ? pair.y : pair.x) * scale, (a.swap ? pair.x : pair.y) * scale};
    }
};

template <template <class> class Step>
cudaError_t launch_real_or_complex(cudaStream_t stream, const gpufft_map &a)
{
    return a.real ? launch_each<Step<float>>(stream, a, a.count)
                  : launch_each<Step<float2>>(stream, a, a.count);
}

template <class Word>
struct pick {
    __device__ static Word load(const gpufft_pick &a, unsigned index)
    {
        const unsigned words = a.item_bytes / sizeof(Word), item = index / words;
        return static_cast<const Word *>(a.input)[item * a.step * words + (index - item * words)];
    }

    __device__ static void store(const gpufft_pick &a, unsigned index, Word value)
    {
        static_cast<Word *>(a.output)[index] = value;
    }
};

template <class Word>
cudaError_t pick_as(cudaStream_t stream, const gpufft_pick &a)
{
    return launch_each<pick<Word>>(stream, a, a.count * a.item_bytes / sizeof(Word));
}

} // namespace

cudaError_t gpufft_cuda_map(cudaStream_t stream, const gpufft_map *a)
{
    switch (a->operation) {
    case GPUFFT_OPERATION_ADD:
    case GPUFFT_OPERATION_MULTIPLY:
        return launch_real_or_complex<combine>(stream, *a);
    case GPUFFT_OPERATION_MULTIPLY_CONSTANT:
        return launch_real_or_complex<multiply_constant>(stream, *a);
    case GPUFFT_OPERATION_MULTIPLY_CONJUGATE:
    case GPUFFT_OPERATION_CONJUGATE:
        return launch_each<conjugate>(stream, *a, a->count);
    case GPUFFT_OPERATION_MAGNITUDE:
    case GPUFFT_OPERATION_MAGNITUDE_SQUARED:
    case GPUFFT_OPERATION_REAL_PART:
        return launch_each<to_real>(stream, *a, a->count);
    case GPUFFT_OPERATION_LOG10:
        return launch_each<logarithm>(stream, *a, a->count);
    case GPUFFT_OPERATION_FROM_INT16:
        return launch_each<from_integers<short2>>(stream, *a, a->count);
    case GPUFFT_OPERATION_FROM_INT8:
        return launch_each<from_integers<char2>>(stream, *a, a->count);
    }
    return cudaErrorInvalidValue;
}

cudaError_t gpufft_cuda_pick(cudaStream_t stream, const gpufft_pick *a)
{
    const uintptr_t offsets = reinterpret_cast<uintptr_t>(a->input) |
                              reinterpret_cast<uintptr_t>(a->output) | a->item_bytes;
    return offsets % 8 == 0   ? pick_as<uint64_t>(stream, *a)
           : offsets % 4 == 0 ? pick_as<uint32_t>(stream, *a)
                              : pick_as<uint8_t>(stream, *a);
}
