/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CUDA_KERNELS_H
#define GPUFFT_BACKENDS_CUDA_KERNELS_H

/* Each of these launches its kernels on `stream`, and returns the launch's error. */

#include "backends/extraction.h"
#include "backends/kernels.h"
#include "backends/periodograms.h"
#include "backends/screening.h"

#include <cuda_runtime_api.h>

#define GPUFFT_CUDA_SMALLEST_WELCH 256
#define GPUFFT_CUDA_LARGEST_WELCH 4096

#ifdef __cplusplus
extern "C" {
#endif

/** The step before, or after, a real transform that is done as a complex one. */
typedef struct {
    const void *input;
    void *output;
    unsigned frames, shape[GPUFFT_MAX_RANK];
    bool forward, twice, after;
} gpufft_odd_real;

cudaError_t gpufft_cuda_odd_real(cudaStream_t stream, const gpufft_odd_real *a);

/** Fails if this build holds no code for the current device. */
cudaError_t gpufft_cuda_probe(void);

cudaError_t gpufft_cuda_gather(cudaStream_t stream, const gpufft_gather *a);
cudaError_t gpufft_cuda_arrange(cudaStream_t stream, const gpufft_arrange *a);
cudaError_t gpufft_cuda_overlap(cudaStream_t stream, const gpufft_overlap_save *a);
cudaError_t gpufft_cuda_multiply(cudaStream_t stream, const gpufft_multiply *a);
cudaError_t gpufft_cuda_save(cudaStream_t stream, const gpufft_overlap_save *a);
cudaError_t gpufft_cuda_spoil(cudaStream_t stream, const gpufft_reach *a);
cudaError_t gpufft_cuda_slice(cudaStream_t stream, const gpufft_slice *a);
cudaError_t gpufft_cuda_derotate(cudaStream_t stream, const gpufft_derotate *a);
cudaError_t gpufft_cuda_reduce(cudaStream_t stream, const gpufft_reduce *a);
cudaError_t gpufft_cuda_welch(cudaStream_t stream, const gpufft_welch *a);
cudaError_t gpufft_cuda_merge(cudaStream_t stream, const gpufft_merge *a);
cudaError_t gpufft_cuda_condense(cudaStream_t stream, const gpufft_condense *a);
cudaError_t gpufft_cuda_histogram(cudaStream_t stream, const gpufft_histogram *a);
cudaError_t gpufft_cuda_map(cudaStream_t stream, const gpufft_map *a);
cudaError_t gpufft_cuda_pick(cudaStream_t stream, const gpufft_pick *a);
cudaError_t gpufft_cuda_unpack(cudaStream_t stream, const gpufft_unpacking *a);
cudaError_t gpufft_cuda_sum(cudaStream_t stream, const gpufft_integrate *a);
cudaError_t gpufft_cuda_total(cudaStream_t stream, const gpufft_integrate *a);
cudaError_t gpufft_cuda_smooth(cudaStream_t stream, const gpufft_smooth *a);
cudaError_t gpufft_cuda_mix(cudaStream_t stream, const gpufft_mix *a);
cudaError_t gpufft_cuda_fir(cudaStream_t stream, const gpufft_fir *a);
cudaError_t gpufft_cuda_screen(cudaStream_t stream, const gpufft_screen *a);
cudaError_t gpufft_cuda_taper(cudaStream_t stream, const gpufft_taper *a);
cudaError_t gpufft_cuda_correlate(cudaStream_t stream, const gpufft_products *a);
cudaError_t gpufft_cuda_average(cudaStream_t stream, const gpufft_products *a);

#ifdef __cplusplus
}
#endif

#endif
