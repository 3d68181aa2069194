/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The kernels that sum and smooth a stream of vectors. A thread takes one float of the vector
 * through one segment of the frames, so that short vectors still fill the GPU.
 */

#include "backends/cuda/launch.cuh"

namespace
{

/** Calls Step::run(a, row, column) for each of `rows` times a.floats. */
template <class Step, class Arguments>
__global__ void __launch_bounds__(block_threads) each_cell(const Arguments a, const unsigned count)
{
    const unsigned index = blockIdx.x * block_threads + threadIdx.x, floats = a.floats;
    if (index < count)
        Step::run(a, index / floats, index % floats);
}

template <class Step, class Arguments>
cudaError_t launch_cells(cudaStream_t stream, const Arguments &a, size_t rows)
{
    return launch(each_cell<Step, Arguments>, blocks_for(rows * a.floats, block_threads),
                  block_threads, 0, stream, a, static_cast<unsigned>(rows * a.floats));
}

struct sum {
    __device__ static void run(const gpufft_integrate &a, unsigned segment, unsigned column)
    {
        size_t begin = 0, end = 0;
        gpufft_segment_frames(&a.pieces, segment, &begin, &end);
        float partial = 0.0F;
#pragma unroll 8
        for (size_t frame = begin; frame < end; frame++)
            partial += a.input[frame * a.floats + column];
        a.partial[segment * a.floats + column] = partial;
    }
};

struct total {
    __device__ static void run(const gpufft_integrate &a, unsigned piece, unsigned column)
    {
        double joined = piece == 0 && a.resume ? a.before[column] : 0.0;
        const float *partial = a.partial + piece * a.pieces.segments * a.floats + column;
#pragma unroll 8
        for (unsigned segment = 0; segment < a.pieces.segments; segment++)
            joined += partial[segment * a.floats];
        if (piece < a.rows)
            a.output[piece * a.floats + column] = static_cast<float>(joined);
        else
            a.after[column] = joined;
    }
};

/*
 * The filter is linear, so a segment ends in its own response from a zero state, plus its start,
 * decayed. The first pass finds those responses, `carry` turns them into starts, and the last pass
 * runs each segment from its start.
 */
template <bool last_pass>
struct smooth_segment {
    __device__ static void run(const gpufft_smooth &a, unsigned segment, unsigned column)
    {
        double *start = a.starts + segment * a.floats + column;
        double state = last_pass ? *start : 0.0;
        const size_t end = min((segment + 1) * a.segment_frames, a.frames);
        for (size_t frame = segment * a.segment_frames; frame < end; frame++) {
            state = gpufft_smooth_step(a.alpha, state, a.input[frame * a.floats + column]);
            if (last_pass)
                a.output[frame * a.floats + column] = static_cast<float>(state);
        }
        if (!last_pass)
            *start = state;
        else if (end == a.frames)
            a.state[column] = state;
    }
};

struct carry {
    __device__ static void run(const gpufft_smooth &a, unsigned, unsigned column)
    {
        const double decay = pow(1.0 - a.alpha, static_cast<double>(a.segment_frames));
        double state = a.state[column];
        for (size_t segment = 0; segment * a.segment_frames < a.frames; segment++) {
            double *start = a.starts + segment * a.floats + column;
            const double response = *start;
            *start = state;
            state = response + decay * state;
        }
    }
};

} // namespace

cudaError_t gpufft_cuda_sum(cudaStream_t stream, const gpufft_integrate *a)
{
    return launch_cells<sum>(stream, *a, a->pieces.pieces * a->pieces.segments);
}

cudaError_t gpufft_cuda_total(cudaStream_t stream, const gpufft_integrate *a)
{
    return launch_cells<total>(stream, *a, a->pieces.pieces);
}

cudaError_t gpufft_cuda_smooth(cudaStream_t stream, const gpufft_smooth *a)
{
    const size_t segments = divide_up(a->frames, a->segment_frames);
    cudaError_t error = launch_cells<smooth_segment<false>>(stream, *a, segments);
    if (error == cudaSuccess)
        error = launch_cells<carry>(stream, *a, 1);
    return error == cudaSuccess ? launch_cells<smooth_segment<true>>(stream, *a, segments) : error;
}
