/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/shared_queues.h"

#include "base/error.h"
#include "base/forks.h"
#include "base/lock.h"

#include <stdlib.h>

PROCESS_MUTEX(mutex);
static gpufft_shared_queues *listed;

static gpufft_status make_queues(gpufft_shared_queues *queues)
{
    TRY(queues->backend->queue_create(&queues->chain));
    const gpufft_status status = queues->backend->queue_create(&queues->upload);
    if (status != GPUFFT_OK)
        queues->backend->queue_destroy(queues->chain);
    return status;
}

static gpufft_status hold(gpufft_shared_queues **held, const gpufft_device *device)
{
    gpufft_shared_queues *queues = listed;
    while (queues &&
           (queues->backend != device->backend || queues->chain.ordinal != device->ordinal))
        queues = queues->next;
    if (!queues) {
        CALLOC(queues, 1);
        queues->backend = device->backend;
        queues->chain.ordinal = queues->upload.ordinal = device->ordinal;
        const gpufft_status status = make_queues(queues);
        if (status != GPUFFT_OK) {
            free(queues);
            return status;
        }
        queues->next = listed;
        listed = queues;
    }
    queues->holders++;
    *held = queues;
    return GPUFFT_OK;
}

gpufft_status gpufft_shared_queues_hold(gpufft_shared_queues **queues, const gpufft_device *device)
{
    gpufft_status status = GPUFFT_OK;
    HOLDING(&mutex, status = hold(queues, device));
    return status;
}

static void let_go(gpufft_shared_queues *queues)
{
    if (--queues->holders > 0)
        return;
    gpufft_shared_queues **link = &listed;
    while (*link != queues)
        link = &(*link)->next;
    *link = queues->next;
    queues->backend->queue_destroy(queues->chain);
    queues->backend->queue_destroy(queues->upload);
    free(queues);
}

/* A fault here reaches those who wait for the work's results. */
void gpufft_shared_queues_wait(gpufft_shared_queues *queues)
{
    queues->backend->wait(queues->chain);
    queues->backend->wait(queues->upload);
}

void gpufft_shared_queues_let_go(gpufft_shared_queues *queues)
{
    if (queues)
        HOLDING(&mutex, let_go(queues));
}
