/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs any kernel: by its body, unless it has a faster form. */

#include "backends/cuda/launch.cuh"

#include <cstring>

namespace
{

using buffer = void *__restrict__;

/** One argument, since each costs the launch time. */
template <class Body>
struct work_of {
    typename Body::params p;
    typename Body::buffers b;
    unsigned threads, line_threads, columns;
};

/** The first buffers come again as arguments: only there does `restrict` let loads pass stores. */
template <class Body>
__global__ void __launch_bounds__(block_threads)
    run_threads(const work_of<Body> work, buffer b0, buffer b1, buffer b2, buffer b3)
{
    void *const first[] = {b0, b1, b2, b3};
    auto b = work.b;
    memcpy(&b, first, sizeof b < sizeof first ? sizeof b : sizeof first);
    const unsigned thread = blockIdx.x * block_threads + threadIdx.x;
    if (thread < work.threads)
        Body::run(&work.p, &b, work.columns, work.line_threads, thread);
}

template <class Body>
cudaError_t launch_body(cudaStream_t stream, const gpufft_launch &given, work_of<Body> work,
                        unsigned thread_columns)
{
    work.columns = given.grid.columns;
    work.line_threads = gpufft_line_threads(work.columns, thread_columns);
    work.threads = given.grid.lines * work.line_threads;
    void *const *each = given.buffers.each;
    return launch(run_threads<Body>, blocks_for(work.threads, block_threads), block_threads, 0,
                  stream, work, each[0], each[1], each[2], each[3]);
}

#define BODY(kernel, thread_columns, cpu_columns)                                                  \
    struct kernel##_body {                                                                         \
        using params = kernel##_params;                                                            \
        using buffers = kernel##_buffers;                                                          \
        template <class... Arguments>                                                              \
        __device__ __forceinline__ static void run(Arguments... arguments)                         \
        {                                                                                          \
            kernel##_thread(arguments...);                                                         \
        }                                                                                          \
    };
GPUFFT_BODIES(BODY)

#define LAUNCH_BODY(name, thread_columns, cpu_columns)                                             \
    if (work->kernel == name##_id)                                                                 \
        return launch_body<name##_body>(stream, *work, {p.name, b.name}, thread_columns);

} // namespace

cudaError_t gpufft_cuda_probe(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, run_threads<gpufft_pick_body>);
}

cudaError_t gpufft_cuda_launch(cudaStream_t stream, const gpufft_launch *work)
{
    const auto &p = work->params;
    const auto &b = work->buffers;
    switch (work->kernel) {
    case gpufft_condense_id:
        if (p.gpufft_condense.bins < warp_threads * p.gpufft_condense.groups)
            break;
        return launch_condense(stream, p.gpufft_condense, b.gpufft_condense);
    case gpufft_histogram_id:
        return launch_histogram(stream, p.gpufft_histogram, b.gpufft_histogram);
    case gpufft_screen_id:
        return launch_screen(stream, p.gpufft_screen, b.gpufft_screen);
    case gpufft_taper_id:
        return launch_taper(stream, p.gpufft_taper, b.gpufft_taper);
    case gpufft_welch_id:
        return launch_welch(stream, p.gpufft_welch, b.gpufft_welch);
    default:
        break;
    }
    GPUFFT_BODIES(LAUNCH_BODY)
    return cudaErrorInvalidValue;
}
