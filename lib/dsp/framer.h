/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_FRAMER_H
#define GPUFFT_DSP_FRAMER_H

/* From a stream to the spectra of its frames: the front of stream_fft, monitor and channelizer. */

#include "runtime/job.h"
#include "runtime/launch.h"
#include "runtime/plans.h"

/** The framer's scratches are 0, 1 and 3, and 2 is its owner's. */
typedef struct {
    /* Set by the owner before gpufft_framer_shape(). */
    gpufft_format format;
    gpufft_encoding packed; /* Unless its bits are 0, the input, which unpacks to the format. */
    size_t size;            /* Of the transform. */
    size_t folds;           /* A frame spans folds * size samples. */
    size_t padding;         /* Leading taps that only fill the first fold. */
    size_t hop;
    bool real, inverse, shift;
    bool one_at_a_time; /* The owner needs the plan and the scratches for only one frame. */

    size_t bins;
    size_t chunk_frames;
    size_t rotate; /* What the owner must still rotate each spectrum by, to finish the shift. */
    gpufft_device *device;
    gpufft_plans plans;
    gpufft_pipeline *pipeline;
    float *window;
    bool windowed;
} gpufft_framer;

/** Checks what stream_fft and the monitor both take, and sets format, size, folds and hop. */
gpufft_status gpufft_framer_overlap(gpufft_framer *framer, size_t fft_size, gpufft_format format,
                                    double overlap, size_t taps_per_bin);

/** The samples in a frame. */
static inline size_t gpufft_framer_span(const gpufft_framer *framer)
{
    return framer->folds * framer->size;
}

/** Of the input. */
static inline size_t gpufft_framer_sample_bytes(const gpufft_framer *framer)
{
    return framer->packed.bits ? gpufft_encoding_bytes(&framer->packed)
                               : gpufft_format_bytes(framer->format);
}

/** Sets bins and rotate, which the owner needs to size its buffers. */
void gpufft_framer_shape(gpufft_framer *framer);

/** Sets chunk_frames, for `output_bytes` brought down for each frame. */
void gpufft_framer_chunk(gpufft_framer *framer, const gpufft_device *device, size_t output_bytes);

/** `sizes` holds the owner's needs. Close it after a failure too. */
gpufft_status gpufft_framer_open(gpufft_framer *framer, gpufft_device *device,
                                 gpufft_slot_sizes sizes, size_t threads);

/** Accepts a framer that was never opened. */
void gpufft_framer_close(gpufft_framer *framer);

/** Takes folds * size taps, and frees them. */
gpufft_status gpufft_framer_set_window(gpufft_framer *framer, float *taps);

/** A job for as many of the samples as `most_frames` allows, but for its output and stages. */
gpufft_job gpufft_framer_job(const gpufft_framer *framer, const void *samples, size_t sample_count,
                             size_t most_frames);

/** Runs a whole process call, for an owner that gives one item for each frame. */
gpufft_status gpufft_framer_process(gpufft_framer *framer, const void *samples, size_t sample_count,
                                    gpufft_job outline, size_t capacity, gpufft_progress *done);

/** Where a filter bank's chunk stands in its stream: params of the gather kernel. Else zeros. */
typedef struct {
    size_t rotate, rotate_step, silent;
} gpufft_phase;

/** The scratch that takes the spectra, unless the owner gives another place. */
size_t gpufft_framer_scratch(const gpufft_framer *framer);

/** If the input is packed, unpacks a chunk of it, and points the chunk at the result. */
gpufft_status gpufft_framer_unpack(const gpufft_framer *framer, gpufft_chunk *chunk);

/** The gather kernel's arguments, which bring a chunk's frames into scratch 0. */
gpufft_gather_params gpufft_framer_gathering(const gpufft_framer *framer, const gpufft_chunk *chunk,
                                             gpufft_phase phase, gpufft_gather_buffers *buffers);

/** Transforms a chunk into *spectra. If that is NULL, it is first pointed at the scratch. */
gpufft_status gpufft_framer_transform(const gpufft_framer *framer, const gpufft_chunk *chunk,
                                      gpufft_phase phase, void **spectra);

/** Finishes the shift of a chunk's spectra, and converts them. `map_count` is for buffers.map. */
gpufft_status gpufft_framer_arrange(const gpufft_framer *framer, const gpufft_chunk *chunk,
                                    gpufft_arrange_buffers buffers, size_t map_count,
                                    gpufft_output kind);

#endif
