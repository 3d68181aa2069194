/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_CORE_PIPELINE_STATE_H
#define GPUFFT_CORE_PIPELINE_STATE_H

/* What pipeline.c and job.c share. */

#include "core/error.h"
#include "core/pipeline.h"
#include "core/workers.h"

#include <pthread.h>

struct gpufft_pipeline {
    gpufft_device *device;
    gpufft_pipeline_config config;
    gpufft_slot slots[GPUFFT_MAX_THREADS];
    size_t slot_count, next_slot;
    gpufft_workers *workers;

    char *kept, *kept_spare; /* Chunks read one while the next job's is written to the other. */
    size_t kept_bytes;

    void *finished;     /* Marked after each chunk's `finish`. */
    void *kept_used;    /* Marked after each use of what is kept, by jobs that linger. */
    void *callers_done; /* Marked after work on a caller's queue. */
    bool callers_busy;

    pthread_mutex_t mutex; /* Guards `turn` and the fault while a job runs. */
    pthread_cond_t turn_changed;
    size_t turn;
    _Atomic gpufft_status fault;
    char fault_message[GPUFFT_ERROR_BYTES];
};

/** Keeps the first failure, from any thread, and lets waiting chunks give up. */
void gpufft_pipeline_note(gpufft_pipeline *pipeline, gpufft_status status);

void gpufft_pipeline_wait_for_slots(gpufft_pipeline *pipeline);

/** Work on a caller's queue uses the first slot's buffers. */
void gpufft_pipeline_wait_for_caller(gpufft_pipeline *pipeline);

#endif
