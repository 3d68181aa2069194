/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_JOB_H
#define GPUFFT_RUNTIME_JOB_H

/* Running jobs. */

#include "runtime/work.h"

/** Checks the arguments that all process calls take, and zeroes *done. */
gpufft_status gpufft_check_process(const void *samples, size_t sample_count, const void *output,
                                   size_t capacity, gpufft_progress *done);

/** Waits, unless the job joins a flight, and always on failure. After a fault every job fails. */
gpufft_status gpufft_pipeline_run(gpufft_pipeline *pipeline, const gpufft_job *job);

/** Has a job deal the vectors that were its first output out to `ports`. */
static inline void gpufft_job_deal(gpufft_job *job, void *const *ports, size_t count)
{
    job->ports = ports;
    job->port_count = count;
    job->output[0] = NULL;
    job->item_bytes[0] /= count;
}

/** Runs `stage` once, on a chunk with no input or output, and waits for it. */
gpufft_status gpufft_pipeline_once(gpufft_pipeline *pipeline, gpufft_stage *stage, void *context);

/** Copies between host and device and waits, for tables rather than samples. NULL gives zeros. */
gpufft_status gpufft_pipeline_copy(gpufft_pipeline *pipeline, void *to, const void *from,
                                   size_t bytes);

/** Replaces what is kept by `bytes` of zeros, ending in what `source` has kept, if not NULL. */
gpufft_status gpufft_pipeline_restart(gpufft_pipeline *pipeline, size_t bytes,
                                      gpufft_pipeline *source);

#endif
