/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BACKENDS_CUDA_CONTEXT_H
#define GPUFFT_BACKENDS_CUDA_CONTEXT_H

/* The CUDA back end's errors, and its entry to a device. */

#include "backends/backend.h"

#include <cuda_runtime_api.h>

#define GPUFFT_CUDA_MOST_DEVICES 64

extern gpufft_error_setter *gpufft_cuda_set_error;

/** Comes before all else, and loads the driver if there is one. */
void gpufft_cuda_start(gpufft_error_setter *set_error);
bool gpufft_cuda_has_driver(void);

/** Reports a failed runtime call. */
gpufft_status gpufft_cuda_check(cudaError_t error, const char *call);

/**
 * The current device belongs to the calling thread, which may be PyTorch's or CuPy's too. So every
 * entry enters its device, and leaves the thread as it found it.
 */
cudaError_t gpufft_cuda_enter(int ordinal, void **previous);
void gpufft_cuda_leave(void *previous);

#endif
