/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CUDA_RUNTIME_H
#define GPUFFT_BACKENDS_CUDA_RUNTIME_H

/* What the CUDA back end's C files share. */

#include "backends/backend.h"

#include <cuda_runtime_api.h>

extern gpufft_error_setter *gpufft_cuda_set_error;

/** Reports a failed runtime call. */
gpufft_status gpufft_cuda_check(cudaError_t error, const char *call);

/**
 * The current device belongs to the calling thread, which may be PyTorch's or CuPy's too. So every
 * entry enters its device, and leaves the thread as it found it.
 */
cudaError_t gpufft_cuda_enter(int ordinal, void **previous);
void gpufft_cuda_leave(void *previous);

gpufft_status gpufft_cuda_plan_create(int ordinal, const gpufft_descriptor *descriptor, void **plan,
                                      size_t *work_bytes);
void gpufft_cuda_plan_destroy(int ordinal, void *plan);
gpufft_status gpufft_cuda_transform(gpufft_queue queue, void *plan, const void *input, void *output,
                                    void *work);
int gpufft_cufft_version(void);

#endif
