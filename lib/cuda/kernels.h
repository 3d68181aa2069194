/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_CUDA_KERNELS_H
#define GPUFFT_CUDA_KERNELS_H

/* Each of these launches its kernels on `stream`, and returns the launch's error. */

#include "core/kernels.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Fails if this build holds no code for the current device. */
cudaError_t gpufft_cuda_probe(void);

cudaError_t gpufft_cuda_gather(cudaStream_t stream, const gpufft_gather *a);
cudaError_t gpufft_cuda_arrange(cudaStream_t stream, const gpufft_arrange *a);
cudaError_t gpufft_cuda_overlap(cudaStream_t stream, const gpufft_overlap_save *a);
cudaError_t gpufft_cuda_multiply(cudaStream_t stream, const gpufft_multiply *a);
cudaError_t gpufft_cuda_save(cudaStream_t stream, const gpufft_overlap_save *a);
cudaError_t gpufft_cuda_reduce(cudaStream_t stream, const gpufft_reduce *a);
cudaError_t gpufft_cuda_merge(cudaStream_t stream, const gpufft_merge *a);
cudaError_t gpufft_cuda_condense(cudaStream_t stream, const gpufft_condense *a);
cudaError_t gpufft_cuda_histogram(cudaStream_t stream, const gpufft_histogram *a);

#ifdef __cplusplus
}
#endif

#endif
