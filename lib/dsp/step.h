/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_STEP_H
#define GPUFFT_DSP_STEP_H

/* What the small objects share, whose frame is one item and whose work is one or two kernels. */

#include "base/lock.h"
#include "runtime/job.h"
#include "runtime/launch.h"

typedef struct {
    gpufft_lock lock;
    gpufft_device *device;
    gpufft_pipeline *pipeline;
} gpufft_step;

/** RETURN_LOCKED for an object whose member `base` is a step. */
#define RETURN_STEP_LOCKED(object, call)                                                           \
    do {                                                                                           \
        REQUIRE(object, #object " must not be NULL");                                              \
        RETURN_LOCKED(&(object)->base, call);                                                      \
    } while (0)

/** The usual chunk, for frames of `bytes` at their largest. */
size_t gpufft_step_chunk_frames(const gpufft_device *device, size_t bytes);

/** Close it after a failure too. */
gpufft_status gpufft_step_open(gpufft_step *step, gpufft_device *device,
                               gpufft_pipeline_config config);

/** Accepts one that was never opened. `buffers` are device memory that its work uses, or NULL. */
void gpufft_step_close(gpufft_step *step, void *const *buffers, size_t buffer_count);

/**
 * Runs `frames` of each input through the job, which has its stages and outputs. It checks that
 * the sizes fit in memory.
 */
gpufft_status gpufft_step_run(gpufft_step *step, gpufft_job job, const void *const *inputs,
                              size_t frames);

#endif
