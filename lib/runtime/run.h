/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_RUN_H
#define GPUFFT_RUNTIME_RUN_H

/* A job under way: where its samples lie, and the passage of its chunks through slots. */

#include "runtime/deal.h"

#define GPUFFT_MAX_CUTS 16

typedef struct {
    gpufft_pipeline *pipeline;
    const gpufft_job *job;
    size_t inputs, outputs;
    gpufft_route input[GPUFFT_MAX_INPUTS], output[GPUFFT_MAX_OUTPUTS];
    gpufft_ports ports;
    bool staged;
    bool in_flight; /* No wait parts it from the jobs before and after it. */
    bool on_one_queue;
    /* The chain's queue, if the job must keep its order behind the work there. */
    const gpufft_queue *chain;
    bool behind_chain[GPUFFT_MAX_THREADS]; /* For each slot. */
    /* The first `cuts` chunks end at these frames. The others have `chunk_frames` each. */
    size_t ends[GPUFFT_MAX_CUTS], cuts;
    size_t chunk_frames, chunks;
    atomic_size_t next_chunk;
} gpufft_run;

/** Starts a run that holds only its pipeline and its job: finds its routes, and cuts its chunks. */
gpufft_status gpufft_run_plan(gpufft_run *run);

/** Takes chunks until none is left, on `count` slots in rotation. Failures are the pipeline's. */
void gpufft_run_chunks(gpufft_run *run, gpufft_slot *slots, size_t count);

/** After the chunks: keeps what the job does not drop of its stream. */
gpufft_status gpufft_run_keep(gpufft_run *run, gpufft_slot *slot);

#endif
