/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_TESTS_BACKENDS_LAZY_LAZY_H
#define GPUFFT_TESTS_BACKENDS_LAZY_LAZY_H

/*
 * A back end that acts like a GPU at its worst, and runs the kernels' bodies as a GPU's threads do.
 * Its memory is separate and poisoned, and its work runs only when waited for, in a seeded order
 * across queues. The tests' build of libgpufft holds it; the product's does not.
 *
 * "lazy:0" and "lazy:1" are such devices. "lazy:2" is integrated and opaque, has OpenCL's least
 * limit on one buffer, and knows what is pinned in place by other addresses than the host, as a
 * Jetson does.
 */

#include "backends/backend.h"

const gpufft_backend *gpufft_lazy_backend(void);

/** Sets the seed, and turns off every fault below. */
GPUFFT_API void gpufft_lazy_reset(unsigned seed);

/** Fails the `call`th call that can fail, counted from now and from 1. */
GPUFFT_API void gpufft_lazy_fail_call(long call);

/** Whether the call to fail has come. */
GPUFFT_API bool gpufft_lazy_has_failed(void);

/** The device memory that there is, in use or not. 0 means no limit. */
GPUFFT_API void gpufft_lazy_limit_memory(size_t bytes);

/** The device memory that is in use. */
GPUFFT_API size_t gpufft_lazy_device_bytes(void);

GPUFFT_API void gpufft_lazy_refuse_pinning(bool refuse);

/** Runs `action` inside each pinning, which on a GPU takes long. */
GPUFFT_API void gpufft_lazy_during_pinning(void (*action)(void));

/** As if the pipeline had lost its waits, or its ordering of one queue after another. */
GPUFFT_API void gpufft_lazy_ignore(bool waits, bool follows);

/** Buffers, pins, queues, events and plans that have not been given back. */
GPUFFT_API long gpufft_lazy_live_objects(void);

/** Bytes of host memory that are pinned in place. */
GPUFFT_API size_t gpufft_lazy_pinned_bytes(void);

#endif
