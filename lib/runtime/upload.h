/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_RUNTIME_UPLOAD_H
#define GPUFFT_RUNTIME_UPLOAD_H

/*
 * The one upload of a ring that the host writes into its mirror. Whichever reader needs a byte
 * first puts it on the upload queue. A reader then has its own queue follow that one, or waits
 * until the bytes have arrived, which lets its job go on the chain.
 */

#include "internal/ring.h"
#include "runtime/shared_queues.h"

#include <pthread.h>

#define GPUFFT_LANDINGS 4

/** Counts are of the bytes since the stream began. */
typedef struct {
    gpufft_shared_queues *queues; /* This and the two buffers are its owner's. */
    char *ring, *mirror;
    size_t bytes;

    pthread_mutex_t mutex; /* Guards changes to the rest. */
    _Atomic uint64_t written, arrived;
    uint64_t queued;
    void *chain_event;
    struct {
        void *event; /* Marked behind the bytes up to `end`. */
        uint64_t end;
    } landings[GPUFFT_LANDINGS]; /* Used in turn. */
    size_t newest;
} gpufft_upload;

gpufft_status gpufft_upload_create(gpufft_upload **upload, gpufft_shared_queues *queues, char *ring,
                                   char *mirror, size_t bytes);

/** Once both queues have been waited for. Accepts NULL. */
void gpufft_upload_destroy(gpufft_upload *upload);

void gpufft_upload_note_written(gpufft_upload *upload, uint64_t bytes);

/** Whether the bytes before `end`, which points into the ring, are known to be in the mirror. */
bool gpufft_upload_has_arrived(const gpufft_upload *upload, const char *end);

/** Queues those of them that no reader has yet. They count as uploaded by `device`. */
gpufft_status gpufft_upload_queue(gpufft_upload *upload, gpufft_device *device, const char *end);

/** As gpufft_ring_await_upload(). */
gpufft_status gpufft_upload_await(gpufft_upload *upload, gpufft_device *device,
                                  const gpufft_wanted_bytes *wanted, size_t *arrived_bytes);

#endif
