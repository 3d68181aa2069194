/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_FILTER_ENGINE_H
#define GPUFFT_DSP_FILTER_ENGINE_H

/*
 * All of a filter that depends on the number of its taps: both forms, and the pipeline that they
 * share, whose frames are single samples. Taps that need other sizes get another engine.
 */

#include <gpufft/filter.h>

#include "kernels/resample.h"
#include "runtime/job.h"
#include "runtime/plans.h"

/** Where a filter stands in its stream. */
typedef struct {
    gpufft_fixed_point next, stride; /* The next output, from the next sample's first phase. */
    uint64_t angle, angle_step;
} gpufft_filter_state;

typedef struct {
    gpufft_filter_config config; /* With its defaults filled in, and no taps. */
    gpufft_device *device;       /* Held by the owner. */
    size_t sample_bytes, output_bytes;
    size_t taps;       /* Of one phase. */
    size_t width;      /* Of a row of the bank. */
    size_t history;    /* The samples that are kept. */
    size_t size, lead; /* A frame's positions and its old ones, or 0 with no FFT form. */
    size_t hop;        /* As gpufft_filter_hop() gives. */
    size_t chunk_samples, chunk_outputs;
    gpufft_pipeline *pipeline;
    gpufft_plans forward, inverse;
    float *bank, *slopes, *response;
} gpufft_filter_engine;

/** Gives an engine its sizes, and opens nothing. */
gpufft_filter_engine gpufft_filter_engine_for(gpufft_device *device,
                                              const gpufft_filter_config *config, size_t tap_count);

/** Whether an open engine can take the taps that `wanted` is for. */
bool gpufft_filter_engine_suits(const gpufft_filter_engine *engine,
                                const gpufft_filter_engine *wanted);

/** Close it after a failure too. */
gpufft_status gpufft_filter_engine_open(gpufft_filter_engine *engine);

void gpufft_filter_engine_close(gpufft_filter_engine *engine);

gpufft_status gpufft_filter_engine_load(gpufft_filter_engine *engine, const float *taps,
                                        size_t tap_count);

/** Takes on the past of `source`, or zeros if that is NULL. */
gpufft_status gpufft_filter_engine_restart(gpufft_filter_engine *engine,
                                           const gpufft_filter_engine *source);

/** Whether a job of this size is to take the FFT form. */
bool gpufft_filter_engine_transforms(const gpufft_filter_engine *engine, size_t samples,
                                     size_t outputs);

/** Does as much as one job can, which is something if there are samples and room. */
gpufft_status gpufft_filter_engine_run(gpufft_filter_engine *engine, gpufft_filter_state *state,
                                       const void *samples, size_t sample_count, void *output,
                                       size_t capacity, gpufft_progress *done);

#endif
