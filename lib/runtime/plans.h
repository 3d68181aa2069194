/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_PLANS_H
#define GPUFFT_RUNTIME_PLANS_H

/*
 * A plan's batch is fixed, and making one takes up to a third of a second. So an object makes
 * plans for 1, 2, 4, ... frames once, and any batch runs as a sum of those.
 */

#include "runtime/device.h"

typedef struct {
    gpufft_device *device; /* Held by the owner. */
    void *plans[32];
    size_t count;
    size_t input_bytes, output_bytes; /* Of one frame. */
    size_t work_bytes;
} gpufft_plans;

/** descriptor->frames is the largest batch expected. Close them after a failure too. */
gpufft_status gpufft_plans_open(gpufft_plans *plans, gpufft_device *device,
                                const gpufft_descriptor *descriptor);

/** Accepts zeroed plans. */
void gpufft_plans_close(gpufft_plans *plans);

/** Both ends are on GPUFFT_ALIGNMENT. `work` holds work_bytes, and is the queue's own. */
gpufft_status gpufft_plans_run(const gpufft_plans *plans, gpufft_queue queue, const void *input,
                               void *output, size_t frames, void *work);

#endif
