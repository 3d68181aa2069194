/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_WORK_H
#define GPUFFT_RUNTIME_WORK_H

/*
 * A job is one call's work for a pipeline. Each input and each output travels by its own route. The
 * first input's stream is the bytes kept from earlier jobs, then the job's own. In every stream,
 * frame k starts at k * hop.
 */

#include "runtime/pipeline.h"

/** What an algorithm works on. Every pointer is device memory, aligned as the pipeline asks. */
typedef struct {
    const gpufft_device *device;
    const gpufft_backend *backend; /* The device's. */
    gpufft_queue queue;
    size_t first, frames;
    const void *input[GPUFFT_MAX_INPUTS];
    size_t input_bytes; /* Of the first. Short of the frames' span only where the stream ends. */
    void *output[GPUFFT_MAX_OUTPUTS];
    size_t items; /* To write to each output. */
    void *scratch[GPUFFT_SCRATCHES];
    void *work;
    /* For a job in two parts: the kept bytes before its first input, and where the next go. */
    const void *past;
    size_t past_bytes;
    void *keep; /* NULL, unless this chunk is to write them. */
} gpufft_chunk;

typedef gpufft_status gpufft_stage(void *context, const gpufft_chunk *chunk);

typedef struct {
    size_t frames;
    size_t chunk_frames;   /* To ask for smaller chunks, or 0. */
    bool unlimited;        /* A chunk may be any size, if its input is used in place. */
    bool may_return_early; /* The caller needs no result, so it may join its thread's flight. */
    const void *input[GPUFFT_MAX_INPUTS];
    size_t input_bytes;  /* Of the first. Each of the others holds just what the frames span. */
    size_t drop_bytes;   /* From the stream's front afterwards. The rest is kept. */
    size_t repeat_bytes; /* At the input's end, which the next job brings again, are not kept. */
    /*
     * `compute` reads what is kept where that lies, and its last chunk writes what is kept next,
     * which must lie within that chunk's span. This saves three copies.
     */
    bool in_two_parts;
    bool only_writes; /* No stage reads an output, so a small one may be written across the bus. */
    void *output[GPUFFT_MAX_OUTPUTS];
    size_t item_bytes[GPUFFT_MAX_OUTPUTS];
    /*
     * In place of `output`: any number of ports, which take items of item_bytes[0]. The stages
     * write vectors of one item for each port to the first output; with no stage, the input is such
     * vectors. The slots' second output must have room for a chunk of them too.
     */
    void *const *ports;
    size_t port_count;
    /* The items that the frames before `frame` give. NULL means one each. */
    size_t (*items_before)(const void *context, size_t frame);
    gpufft_stage *compute; /* Chunks in any order, and on several threads. May be NULL. */
    gpufft_stage *finish;  /* Then in order, on the host and on the device. May be NULL. */
    /* Runs on the caller's thread while the work that it will wait for is queued. May be NULL. */
    gpufft_status (*meanwhile)(void *context);
    void *context;
    /* Runs the job on the caller's queue, and does not wait for it. */
    const gpufft_queue *callers_queue;
} gpufft_job;

#endif
