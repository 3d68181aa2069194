/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_SHARED_QUEUES_H
#define GPUFFT_RUNTIME_SHARED_QUEUES_H

/*
 * The two queues that all the mirrors on a device share.
 *
 * Work that reads and writes only mirrors goes on `chain`. A queue runs in order, and a reader
 * queues its work only after the writer has queued its own, so nobody waits for either: the host
 * waits only where samples cross the bus. Copies that fill a mirror from its ring go on `upload`.
 */

#include "runtime/device.h"

typedef struct gpufft_shared_queues {
    gpufft_queue chain, upload;
    atomic_bool chain_used;

    struct gpufft_shared_queues *next;
    const gpufft_backend *backend;
    size_t holders;
} gpufft_shared_queues;

gpufft_status gpufft_shared_queues_hold(gpufft_shared_queues **queues, const gpufft_device *device);

/** Waits for the work on both, so that memory which it uses can be freed. */
void gpufft_shared_queues_wait(gpufft_shared_queues *queues);

/** Each holder waits for its own work first. Accepts NULL. */
void gpufft_shared_queues_let_go(gpufft_shared_queues *queues);

#endif
