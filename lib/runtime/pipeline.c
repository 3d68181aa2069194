/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/pipeline.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/forks.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STAGING_SLOTS = 8, /* More threads than this copy no faster. */
    FEWEST_SLOTS = 2,
    SMALL_CALL_SLOTS = 3, /* For two calls of one chunk each, and what the second keeps. */
    INTEGRATED_SLOTS = 3  /* There is no bus to keep busy, and their memory is the user's. */
};

/*
 * Large frames get fewer slots, and long overlaps get no larger chunks, past these. A device with a
 * small limit on one buffer has little memory too, so that limit lowers both.
 */
#define SLOTS_BYTES ((size_t)1 << 30)
#define LARGEST_CHUNK_BYTES ((size_t)128 << 20)

gpufft_status gpufft_pipeline_check_threads(size_t threads)
{
    REQUIRE(threads <= GPUFFT_MAX_THREADS, "nthreads must be at most %d, not %zu",
            GPUFFT_MAX_THREADS, threads);
    return GPUFFT_OK;
}

size_t gpufft_chunk_frames(const gpufft_device *device, size_t hop_bytes, size_t overlap_bytes,
                           size_t output_bytes, size_t compute_bytes, size_t stretch)
{
    const gpufft_capabilities *capabilities = &device->capabilities;
    const size_t chunk_bytes =
        capabilities->chunk_bytes * (capabilities->many_threads ? stretch : 1);
    size_t frames = min_size(chunk_bytes / max_size(hop_bytes, output_bytes),
                             capabilities->cache_bytes / compute_bytes);
    const size_t largest_bytes = min_size(LARGEST_CHUNK_BYTES, capabilities->buffer_bytes / 4);
    if (!capabilities->shares_memory && hop_bytes >= output_bytes / 2)
        frames = max_size(frames, min_size(GPUFFT_REPEATED_SHARE * overlap_bytes / hop_bytes,
                                           largest_bytes / compute_bytes));
    return floor_power_of_two(frames);
}

gpufft_status gpufft_pipeline_need_slots(gpufft_pipeline *pipeline, size_t count, bool threaded)
{
    for (; pipeline->open_slots < count; pipeline->open_slots++)
        TRY(gpufft_slot_open(&pipeline->slots[pipeline->open_slots], pipeline->device,
                             &pipeline->config.sizes));
    return threaded && !pipeline->workers
               ? gpufft_workers_create(&pipeline->workers, pipeline->slot_count)
               : GPUFFT_OK;
}

static void close_spare_slots(gpufft_pipeline *pipeline)
{
    while (pipeline->open_slots > pipeline->slot_count)
        gpufft_slot_close(&pipeline->slots[--pipeline->open_slots]);
}

static gpufft_status set_slots(gpufft_pipeline *pipeline, size_t count)
{
    const bool all = !pipeline->device->on_demand;
    gpufft_workers *workers = NULL;
    gpufft_status status = gpufft_pipeline_need_slots(pipeline, all ? count : 1, false);
    if (status == GPUFFT_OK && all)
        status = gpufft_workers_create(&workers, count);
    if (status == GPUFFT_OK) {
        gpufft_workers_destroy(pipeline->workers);
        pipeline->workers = workers;
        pipeline->slot_count = count;
    }
    close_spare_slots(pipeline);
    return status;
}

gpufft_status gpufft_pipeline_set_threads(gpufft_pipeline *pipeline, size_t threads)
{
    TRY(gpufft_pipeline_check_threads(threads));
    if (pipeline->device->capabilities.asynchronous || max_size(threads, 1) == pipeline->slot_count)
        return GPUFFT_OK;
    return set_slots(pipeline, max_size(threads, 1));
}

static gpufft_status init(gpufft_pipeline *pipeline, gpufft_device *device,
                          const gpufft_pipeline_config *config)
{
    pipeline->device = gpufft_device_hold(device);
    pipeline->config = *config;
    pipeline->forks = gpufft_forks();
    for (size_t i = 0; i < GPUFFT_MAX_INPUTS; i++)
        pipeline->config.sizes.input_bytes[i] = config->chunk_frames * config->hop_bytes[i] +
                                                (config->hop_bytes[i] ? config->overlap_bytes : 0);
    pthread_mutex_init(&pipeline->mutex, NULL);
    pthread_cond_init(&pipeline->turn_changed, NULL);

    TRY(device->backend->event_create(device->ordinal, false, &pipeline->finished));
    TRY(device->backend->event_create(device->ordinal, false, &pipeline->kept_used));
    TRY(device->backend->event_create(device->ordinal, false, &pipeline->borrowed_done));
    TRY(device->backend->event_create(device->ordinal, true, &pipeline->nearly_done));
    TRY(gpufft_slot_alloc(device, &pipeline->kept, config->keep_bytes));
    TRY(gpufft_slot_alloc(device, &pipeline->kept_spare, config->keep_bytes));
    if (!device->capabilities.asynchronous)
        return gpufft_pipeline_set_threads(pipeline, config->threads);
    const size_t affordable = min_size(SLOTS_BYTES, device->capabilities.buffer_bytes) /
                              gpufft_slot_bytes(&pipeline->config.sizes);
    size_t most = config->most_slots ? config->most_slots : STAGING_SLOTS;
    if (device->expected_bytes > 0 && device->expected_bytes <= device->capabilities.chunk_bytes)
        most = min_size(most, SMALL_CALL_SLOTS);
    if (device->capabilities.integrated)
        most = min_size(most, INTEGRATED_SLOTS);
    return set_slots(pipeline, min_size(most, max_size(FEWEST_SLOTS, affordable)));
}

gpufft_status gpufft_pipeline_create(gpufft_pipeline **pipeline, gpufft_device *device,
                                     const gpufft_pipeline_config *config)
{
    CREATE(pipeline, init, gpufft_pipeline_destroy, device, config);
}

void gpufft_pipeline_note(gpufft_pipeline *pipeline, gpufft_status status)
{
    if (status == GPUFFT_OK)
        return;
    pthread_mutex_lock(&pipeline->mutex);
    if (pipeline->fault == GPUFFT_OK) {
        snprintf(pipeline->fault_message, GPUFFT_ERROR_BYTES, "%s", gpufft_last_error());
        pipeline->fault = GPUFFT_ERROR_DEVICE;
    }
    pthread_cond_broadcast(&pipeline->turn_changed);
    pthread_mutex_unlock(&pipeline->mutex);
}

gpufft_status gpufft_pipeline_fault(const gpufft_pipeline *pipeline)
{
    if (pipeline->forks != gpufft_forks() && pipeline->device->capabilities.asynchronous)
        return FAIL(GPUFFT_ERROR_DEVICE, "what was made on %s cannot be used in a forked child",
                    pipeline->device->name);
    if (pipeline->fault == GPUFFT_OK)
        return GPUFFT_OK;
    return FAIL(pipeline->fault, "fault on %s: %s", pipeline->device->name,
                pipeline->fault_message);
}

void gpufft_pipeline_wait_for_slots(gpufft_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->open_slots; i++) {
        gpufft_slot *slot = &pipeline->slots[i];
        if (slot->busy)
            gpufft_pipeline_note(pipeline, pipeline->device->backend->wait(slot->queue));
        slot->busy = false;
    }
    pipeline->next_slot = 0;
}

void gpufft_pipeline_mark_chain(gpufft_pipeline *pipeline)
{
    if (!pipeline->unmarked)
        return;
    const gpufft_backend *backend = pipeline->device->backend;
    const gpufft_status marked = backend->mark(pipeline->shared->chain, pipeline->borrowed_done);
    gpufft_pipeline_note(pipeline, marked);
    if (marked != GPUFFT_OK)
        backend->wait(pipeline->shared->chain);
    pipeline->borrowed_busy = marked == GPUFFT_OK;
    pipeline->unmarked = false;
}

void gpufft_pipeline_wait_for_borrowed(gpufft_pipeline *pipeline)
{
    gpufft_pipeline_mark_chain(pipeline);
    if (pipeline->borrowed_busy)
        gpufft_pipeline_note(pipeline, pipeline->device->backend->await(pipeline->device->ordinal,
                                                                        pipeline->borrowed_done));
    pipeline->borrowed_busy = false;
}

void gpufft_pipeline_destroy(gpufft_pipeline *pipeline)
{
    /* An inherited one would wait for threads and work that only the parent has. */
    if (!pipeline || pipeline->forks != gpufft_forks())
        return;
    gpufft_device *device = pipeline->device;
    gpufft_pipeline_wait_for_borrowed(pipeline);
    gpufft_pipeline_wait_for_slots(pipeline);
    gpufft_workers_destroy(pipeline->workers);
    gpufft_shared_queues_let_go(pipeline->shared);
    pipeline->slot_count = 0;
    close_spare_slots(pipeline);
    gpufft_slot_free(device, pipeline->kept);
    gpufft_slot_free(device, pipeline->kept_spare);
    void *const events[] = {pipeline->finished, pipeline->kept_used, pipeline->borrowed_done,
                            pipeline->nearly_done};
    for (size_t i = 0; i < COUNT_OF(events) && events[i]; i++)
        device->backend->event_destroy(device->ordinal, events[i]);
    pthread_cond_destroy(&pipeline->turn_changed);
    pthread_mutex_destroy(&pipeline->mutex);
    gpufft_device_close(device);
    free(pipeline);
}

size_t gpufft_pipeline_kept_bytes(const gpufft_pipeline *pipeline)
{
    return pipeline->kept_bytes;
}
