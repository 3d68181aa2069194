/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_DSP_RECEIVERS_H
#define GPUFFT_DSP_RECEIVERS_H

/*
 * The part of a down-converter that depends on its taps, which new taps replace.
 *
 * It is overlap-save with one forward transform for all channels. Each takes its own slice of bins,
 * multiplies it by its response and folds it, and a small inverse transform then decimates. A slice
 * moves by whole bins, so the rest of a channel's frequency lies in its response. Last, each output
 * is turned back by the phase that the channel's mixer has at its sample.
 */

#include <gpufft/downconverter.h>

#include "dsp/prototype.h"
#include "runtime/job.h"
#include "runtime/launch.h"
#include "runtime/plans.h"

typedef struct {
    gpufft_device *device; /* Held by the owner. */
    gpufft_prototype prototype;
    gpufft_format format;
    size_t channels, decimation;
    /* A frame is `bins` steps of `decimation` samples: `history`, `hop` and the lookahead. */
    size_t bins, history, hop;
    gpufft_plans forward, inverse, response;
    gpufft_pipeline *pipeline;
    gpufft_complex *responses;
    gpufft_oscillator *oscillators;
} gpufft_receivers;

/** Close them after a failure too. */
gpufft_status gpufft_receivers_open(gpufft_receivers *receivers, gpufft_device *device,
                                    const gpufft_downconverter_config *config);

/** Accepts zeroed ones. */
void gpufft_receivers_close(gpufft_receivers *receivers);

/** Takes every channel's step and phase. Those that are `changed`, or all for NULL, get a response,
 * which is zero for those that are `muted`. */
gpufft_status gpufft_receivers_tune(gpufft_receivers *receivers, gpufft_oscillator *oscillators,
                                    const bool *changed, const bool *muted);

/** Queues a chunk whose first output is at `first_sample`, and whose first samples may be `silent`.
 */
gpufft_status gpufft_receivers_compute(const gpufft_receivers *receivers, const gpufft_chunk *chunk,
                                       uint64_t first_sample, size_t silent);

#endif
