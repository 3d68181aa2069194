/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_CORE_PIPELINE_H
#define GPUFFT_CORE_PIPELINE_H

/*
 * The one pipeline. It cuts a job into chunks of frames and keeps several in flight, each on its
 * own slot, so that upload, compute and download overlap. Where the host has work of its own to do
 * (staging, or being the device), a thread drives each slot.
 *
 * A job's stream is the bytes kept from earlier jobs, then its input. Frame k starts at k * hop.
 */

#include "core/slot.h"

typedef struct gpufft_pipeline gpufft_pipeline;

typedef struct {
    size_t frame_bytes, hop_bytes;
    size_t chunk_frames;
    size_t keep_bytes;       /* The most that a job keeps. */
    gpufft_slot_sizes sizes; /* But for input_bytes, which follows from the above. */
    size_t threads;          /* As in the objects' configs. */
} gpufft_pipeline_config;

/** What an algorithm works on. Every pointer is device memory on GPUFFT_ALIGNMENT. */
typedef struct {
    const gpufft_backend *backend;
    gpufft_queue queue;
    size_t first, frames;
    const void *input;
    size_t input_bytes; /* Short of the frames' span only where the stream ends. */
    void *output[GPUFFT_PORTS];
    size_t items; /* To write to each output. */
    void *scratch[GPUFFT_SCRATCHES];
    void *work;
} gpufft_chunk;

typedef gpufft_status gpufft_stage(void *context, const gpufft_chunk *chunk);

typedef struct {
    size_t frames;
    size_t chunk_frames; /* To ask for smaller chunks, or 0. */
    bool unlimited;      /* A chunk may be any size if both ends are used in place. */
    bool may_linger;     /* The caller needs no result, so the job may join its thread's flight. */
    const void *input;
    size_t input_bytes;
    size_t drop_bytes; /* From the stream's front afterwards. The rest is kept. */
    void *output[GPUFFT_PORTS];
    size_t item_bytes[GPUFFT_PORTS];
    /* The items that the frames before `frame` give. NULL means one each. */
    size_t (*items_before)(const void *context, size_t frame);
    gpufft_stage *compute; /* Chunks in any order, and on several threads. May be NULL. */
    gpufft_stage *finish;  /* Then in order, on the host and on the device. May be NULL. */
    void *context;
    /* Runs the job on the caller's queue, and does not wait for it. */
    const gpufft_queue *callers_queue;
} gpufft_job;

/** Checks the arguments that all process calls take, and zeroes *done. */
gpufft_status gpufft_check_process(const void *samples, size_t sample_count, const void *output,
                                   size_t capacity, gpufft_progress *done);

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

/** Waits, unless the job lingers, and always on failure. After a fault every job fails. */
gpufft_status gpufft_pipeline_run(gpufft_pipeline *pipeline, const gpufft_job *job);

/** Fails again as the first failed job did, if there was one. */
gpufft_status gpufft_pipeline_fault(const gpufft_pipeline *pipeline);

/** Runs `stage` once, on a chunk with no input or output, and waits for it. */
gpufft_status gpufft_pipeline_once(gpufft_pipeline *pipeline, gpufft_stage *stage, void *context);

/** Copies between host and device and waits, for tables rather than samples. NULL gives zeros. */
gpufft_status gpufft_pipeline_copy(gpufft_pipeline *pipeline, void *to, const void *from,
                                   size_t bytes);

size_t gpufft_pipeline_kept_bytes(const gpufft_pipeline *pipeline);

/** Replaces what is kept by `bytes` of zeros, ending in what `source` has kept, if not NULL. */
gpufft_status gpufft_pipeline_restart(gpufft_pipeline *pipeline, size_t bytes,
                                      gpufft_pipeline *source);

#endif
