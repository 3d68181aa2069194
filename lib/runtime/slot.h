/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_SLOT_H
#define GPUFFT_RUNTIME_SLOT_H

/* A slot is one chunk's place in the pipeline: a queue, its buffers, and its way over the bus. */

#include <gpufft/custom_step.h>

#include "runtime/route.h"

#define GPUFFT_SCRATCHES 4

/** What one chunk needs. */
typedef struct {
    size_t input_bytes[GPUFFT_MAX_INPUTS];
    size_t output_bytes[GPUFFT_MAX_OUTPUTS];
    size_t scratch_bytes[GPUFFT_SCRATCHES];
    size_t work_bytes;
} gpufft_slot_sizes;

typedef struct {
    gpufft_device *device; /* This and the sizes are the pipeline's. */
    const gpufft_slot_sizes *sizes;
    gpufft_queue queue;
    bool has_queue;
    void *event; /* For gpufft_slot_follow(). */
    bool busy;   /* Whether the queue may hold work. */
    char *input[GPUFFT_MAX_INPUTS], *output[GPUFFT_MAX_OUTPUTS], *scratch[GPUFFT_SCRATCHES], *work;
    void *stage; /* Pinned, for ordinary memory to cross the bus through. */
} gpufft_slot;

size_t gpufft_slot_bytes(const gpufft_slot_sizes *sizes);

/**
 * As gpufft_device_alloc(), for memory that is fetched into or delivered from. An integrated
 * device's is pinned, so that ordinary memory takes one copy.
 */
gpufft_status gpufft_slot_alloc(gpufft_device *device, char **memory, size_t bytes);
void gpufft_slot_free(gpufft_device *device, char *memory);

/**
 * On a device that allocates on demand, the inputs, the outputs and the stage are left until they
 * are used. A failure leaves it closed.
 */
gpufft_status gpufft_slot_open(gpufft_slot *slot, gpufft_device *device,
                               const gpufft_slot_sizes *sizes);

/** Accepts a closed one. */
void gpufft_slot_close(gpufft_slot *slot);

/** Each sees to it that a buffer exists. */
gpufft_status gpufft_slot_need_input(gpufft_slot *slot, size_t port);
gpufft_status gpufft_slot_need_output(gpufft_slot *slot, size_t port);
gpufft_status gpufft_slot_need_stage(gpufft_slot *slot);

/** 0 where the host can reach the buffers themselves, and there is no stage. */
size_t gpufft_slot_stage_bytes(const gpufft_slot *slot);

/** Holds the slot's queue back until the work that is now on `queue` has run. */
gpufft_status gpufft_slot_follow(const gpufft_slot *slot, gpufft_queue queue);

/** Brings bytes from `offset` along a route into device memory. Staging waits for the queue. */
gpufft_status gpufft_slot_fetch(gpufft_slot *slot, char *to, const gpufft_route *route,
                                size_t offset, size_t bytes);

/** Sends results from device memory, which may be the route's own, to `offset` along a route. */
gpufft_status gpufft_slot_deliver(gpufft_slot *slot, const char *from, const gpufft_route *route,
                                  size_t offset, size_t bytes);

#endif
