/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_PIPELINE_H
#define GPUFFT_RUNTIME_PIPELINE_H

/*
 * The one pipeline. It cuts a job into chunks of frames and keeps several in flight, each on its
 * own slot, so that upload, compute and download overlap. Where the host has work of its own to do
 * (staging, or being the device), a thread drives each slot.
 */

#include "base/error.h"
#include "base/workers.h"
#include "runtime/slot.h"

#include <pthread.h>

/** A chunk uploads its overlap again, and is made large enough to keep that to this part of it. */
#define GPUFFT_REPEATED_SHARE 16

typedef struct gpufft_pipeline gpufft_pipeline;

typedef struct {
    size_t
        hop_bytes[GPUFFT_MAX_INPUTS]; /* What each frame takes from each input. 0 ends the list. */
    size_t overlap_bytes;             /* How far a frame reaches beyond its hop, in every input. */
    size_t keep_bytes; /* The most that a job keeps of the first input. The others have no past. */
    size_t chunk_frames;
    size_t stretch; /* As for gpufft_chunk_frames(), where a chunk is cut for the bus. 0 means 1. */
    /* Memory off these boundaries is copied, not used in place. 0 means GPUFFT_ALIGNMENT. */
    size_t input_alignment, output_alignment;
    size_t most_slots;       /* On a GPU. 0 means as many as staging gains from. */
    gpufft_slot_sizes sizes; /* But for input_bytes, which follows from the above. */
    size_t threads;          /* As in the objects' configs. */
} gpufft_pipeline_config;

/** Only pipeline.c and job.c look inside. */
struct gpufft_pipeline {
    gpufft_device *device;
    gpufft_pipeline_config config;
    gpufft_slot slots[GPUFFT_MAX_THREADS];
    size_t slot_count, open_slots,
        next_slot;           /* It may have the first so many, and has the second. */
    gpufft_workers *workers; /* One lane for each of `slot_count`, or NULL. */
    unsigned forks;          /* Of the process that made it. */

    char *kept, *kept_spare; /* Chunks read one while the next job's is written to the other. */
    size_t kept_bytes;

    void *finished;      /* Marked after each chunk's `finish`. */
    void *kept_used;     /* Marked after each use of what is kept, by jobs in a flight. */
    void *nearly_done;   /* Slept on during a long job. */
    void *borrowed_done; /* Marked after work on a borrowed queue: a caller's, or the chain's. */
    bool borrowed_busy;
    gpufft_shared_queues *shared; /* Held from its first job on the chain. */
    bool unmarked;                /* That mark is owed there, as a chain's next job needs none. */

    pthread_mutex_t mutex; /* Guards `turn` and the fault while a job runs. */
    pthread_cond_t turn_changed;
    size_t turn;
    _Atomic gpufft_status fault;
    char fault_message[GPUFFT_ERROR_BYTES];
};

/** Refuses a number of threads past the limit. */
gpufft_status gpufft_pipeline_check_threads(size_t threads);

/**
 * The best chunk, from one frame's new input, its overlap, its output and its largest form. Each
 * copy and launch costs a GPU about 4 us, so work that has many of them for its bytes, or little to
 * download, takes `stretch` times the usual chunk there.
 */
size_t gpufft_chunk_frames(const gpufft_device *device, size_t hop_bytes, size_t overlap_bytes,
                           size_t output_bytes, size_t compute_bytes, size_t stretch);

gpufft_status gpufft_pipeline_create(gpufft_pipeline **pipeline, gpufft_device *device,
                                     const gpufft_pipeline_config *config);

/** Waits for work in flight. Accepts NULL. */
void gpufft_pipeline_destroy(gpufft_pipeline *pipeline);

gpufft_status gpufft_pipeline_set_threads(gpufft_pipeline *pipeline, size_t threads);

/** Fails again as the first failed job did, if there was one. */
gpufft_status gpufft_pipeline_fault(const gpufft_pipeline *pipeline);

size_t gpufft_pipeline_kept_bytes(const gpufft_pipeline *pipeline);

/** Keeps the first failure, from any thread, and lets waiting chunks give up. */
void gpufft_pipeline_note(gpufft_pipeline *pipeline, gpufft_status status);

/** Sees to it that this many slots are open and, if `threaded`, that threads can drive them. */
gpufft_status gpufft_pipeline_need_slots(gpufft_pipeline *pipeline, size_t count, bool threaded);

void gpufft_pipeline_wait_for_slots(gpufft_pipeline *pipeline);

/** Brings `borrowed_done` up to date with the work that it has left on the chain. */
void gpufft_pipeline_mark_chain(gpufft_pipeline *pipeline);

/** Work on a borrowed queue uses the first slot's buffers. */
void gpufft_pipeline_wait_for_borrowed(gpufft_pipeline *pipeline);

#endif
