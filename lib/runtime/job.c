/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/job.h"

#include "base/arithmetic.h"
#include "runtime/flight.h"
#include "runtime/run.h"

#include <stdlib.h>

enum {
    SLOTS_EACH_WAY = 3, /* Enough to keep a direction of the bus and the GPU busy. */
    LONG_JOB_CHUNKS = 8,
    WAKING_CHUNKS = 2 /* A sleeping thread wakes within the time that this many take. */
};

/**
 * What a job does with the bus, and with the work that others have left on mirrors. Other memory
 * counts as across the bus even where it is used in place, since its owner must wait for the job.
 */
typedef struct {
    bool uploads, downloads, fills;
    gpufft_shared_queues *queues; /* If it reads or writes a mirror that jobs write. */
} traffic;

static traffic traffic_of(const gpufft_run *run)
{
    traffic found = {0};
    for (size_t port = 0; port < run->inputs; port++) {
        const gpufft_route *route = &run->input[port];
        found.uploads |= !route->mirror;
        found.fills |= route->unfilled != NULL;
        if (route->mirror && !route->unfilled)
            found.queues = route->queues;
    }
    for (size_t port = 0; port < run->outputs + run->ports.count; port++) {
        const gpufft_route *route =
            run->ports.count ? &run->ports.routes[port] : &run->output[port];
        found.downloads |= !route->mirror || route->host;
        if (route->mirror)
            found.queues = route->queues;
    }
    return found;
}

static void run_lane(void *context, size_t lane)
{
    gpufft_run *run = context;
    gpufft_run_chunks(run, &run->pipeline->slots[lane], 1);
}

static gpufft_status sleep_until_nearly_done(gpufft_pipeline *pipeline, const gpufft_slot *slot)
{
    TRY(pipeline->device->backend->mark(slot->queue, pipeline->nearly_done));
    return pipeline->device->backend->await(pipeline->device->ordinal, pipeline->nearly_done);
}

static size_t queues_of(const gpufft_run *run, size_t slots)
{
    return min_size(max_size(run->chunks, 1), slots);
}

/** The job takes turns on `slots` of them, unless threads drive it. `flight` may be NULL. */
static void run_on_slots(gpufft_run *run, size_t slots, bool threaded, gpufft_flight *flight)
{
    gpufft_pipeline *pipeline = run->pipeline;
    gpufft_pipeline_wait_for_borrowed(pipeline);
    run->in_flight = flight != NULL;
    if (!flight)
        gpufft_pipeline_wait_for_slots(pipeline);

    const size_t first_slot = pipeline->next_slot;
    const size_t lanes = threaded ? min_size(pipeline->slot_count, run->chunks) : 1;
    const size_t needed = threaded ? lanes : min_size(first_slot + run->chunks, slots);
    gpufft_pipeline_note(pipeline, gpufft_pipeline_need_slots(pipeline, needed, lanes > 1));
    if (lanes > 1 && pipeline->fault == GPUFFT_OK)
        gpufft_workers_run(pipeline->workers, lanes, run_lane, run);
    else
        gpufft_run_chunks(run, pipeline->slots, slots);

    /* What is kept goes behind the last chunk, so that a job of one chunk takes one queue. */
    const size_t last_slot = threaded ? 0 : (first_slot + max_size(run->chunks, 1) - 1) % slots;
    pipeline->next_slot = (first_slot + run->chunks) % slots;
    gpufft_pipeline_note(pipeline, gpufft_pipeline_need_slots(pipeline, last_slot + 1, false));
    if (pipeline->fault == GPUFFT_OK)
        gpufft_pipeline_note(pipeline, gpufft_run_keep(run, &pipeline->slots[last_slot]));

    for (size_t i = 0; flight && i < queues_of(run, slots) && pipeline->fault == GPUFFT_OK; i++)
        gpufft_pipeline_note(
            pipeline, gpufft_flight_add(flight, pipeline->slots[(first_slot + i) % slots].queue));
    if (run->job->meanwhile && pipeline->fault == GPUFFT_OK)
        gpufft_pipeline_note(pipeline, run->job->meanwhile(run->job->context));
    if (!flight && !threaded && run->chunks >= LONG_JOB_CHUNKS && pipeline->fault == GPUFFT_OK) {
        const size_t chunk = run->chunks - 1 - WAKING_CHUNKS;
        gpufft_pipeline_note(
            pipeline,
            sleep_until_nearly_done(pipeline, &pipeline->slots[(first_slot + chunk) % slots]));
    }
    if (!flight || pipeline->fault != GPUFFT_OK)
        gpufft_pipeline_wait_for_slots(pipeline);
}

/** The first slot lends its buffers. After a fault, nothing is left running. */
static void run_on_borrowed(gpufft_run *run, gpufft_queue queue)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_backend *backend = pipeline->device->backend;
    gpufft_pipeline_wait_for_slots(pipeline);
    if (pipeline->borrowed_busy)
        gpufft_pipeline_note(pipeline, backend->follow(queue, pipeline->borrowed_done));
    gpufft_slot *slot = pipeline->slots;
    const gpufft_queue own = slot->queue;
    slot->queue = queue;
    run->on_one_queue = true;
    gpufft_run_chunks(run, slot, 1);
    if (pipeline->fault == GPUFFT_OK)
        gpufft_pipeline_note(pipeline, gpufft_run_keep(run, slot));
    slot->queue = own;
    slot->busy = false;
    if (pipeline->fault != GPUFFT_OK)
        backend->wait(queue);
}

static void run_on_callers_queue(gpufft_run *run, gpufft_queue queue)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_backend *backend = pipeline->device->backend;
    gpufft_pipeline_mark_chain(pipeline);
    run_on_borrowed(run, queue);
    const gpufft_status marked = backend->mark(queue, pipeline->borrowed_done);
    gpufft_pipeline_note(pipeline, marked);
    if (marked == GPUFFT_OK)
        pipeline->borrowed_busy = true;
    else
        backend->wait(queue);
}

static void run_on_chain(gpufft_run *run)
{
    gpufft_pipeline *pipeline = run->pipeline;
    if (!pipeline->shared)
        gpufft_pipeline_note(pipeline,
                             gpufft_shared_queues_hold(&pipeline->shared, pipeline->device));
    if (!pipeline->shared)
        return;
    pipeline->shared->chain_used = true;
    run_on_borrowed(run, pipeline->shared->chain);
    if (pipeline->fault == GPUFFT_OK) {
        pipeline->borrowed_busy = false;
        pipeline->unmarked = true;
    }
}

static void run_on_own_queues(gpufft_run *run)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const traffic needs = traffic_of(run);
    /*
     * CUDA's queues share eight channels to the GPU, and many queues finish their calls late and
     * out of order. So a job takes slots only for the directions in which it crosses the bus.
     */
    const size_t each_way = SLOTS_EACH_WAY - pipeline->device->capabilities.slow_queues;
    const size_t slots = min_size(max_size(1, each_way * (size_t)(needs.uploads + needs.downloads)),
                                  pipeline->slot_count);
    const bool threaded = run->staged || !pipeline->device->capabilities.asynchronous;
    gpufft_flight *flight = run->job->may_return_early && !threaded
                                ? gpufft_flight_enter(pipeline->device, queues_of(run, slots))
                                : NULL;
    /* Jobs that each wait for their own queues are quicker with the driver than with the relay. */
    gpufft_device_defer(pipeline->device, flight && needs.queues);
    if (flight && needs.queues && !needs.uploads && !needs.downloads && !needs.fills) {
        run_on_chain(run);
    } else {
        run->chain = needs.queues && needs.queues->chain_used ? &needs.queues->chain : NULL;
        run_on_slots(run, slots, threaded, flight);
    }
    gpufft_device_defer(pipeline->device, false);
    gpufft_flight_leave(flight);
}

static gpufft_status plan_and_run(gpufft_run *run)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_status planned = gpufft_run_plan(run);
    if (planned == GPUFFT_ERROR_ARGUMENT)
        return planned;
    gpufft_pipeline_note(pipeline, planned);

    pipeline->turn = 0;
    if (run->job->callers_queue && pipeline->device->capabilities.asynchronous)
        run_on_callers_queue(run, *run->job->callers_queue);
    else
        run_on_own_queues(run);
    return gpufft_pipeline_fault(pipeline);
}

gpufft_status gpufft_pipeline_run(gpufft_pipeline *pipeline, const gpufft_job *job)
{
    TRY(gpufft_pipeline_fault(pipeline));
    gpufft_run run = {.pipeline = pipeline, .job = job};
    const gpufft_status status = plan_and_run(&run);
    free(run.ports.routes);
    return status;
}

gpufft_status gpufft_check_process(const void *samples, size_t sample_count, const void *output,
                                   size_t capacity, gpufft_progress *done)
{
    REQUIRE(done, "done must not be NULL");
    *done = (gpufft_progress){0};
    REQUIRE(samples || sample_count == 0, "samples must not be NULL");
    REQUIRE(output || capacity == 0, "the output must not be NULL");
    REQUIRE(sample_count <= SIZE_MAX / 32, "sample_count must fit in memory, and %zu do not",
            sample_count);
    return GPUFFT_OK;
}

gpufft_status gpufft_pipeline_once(gpufft_pipeline *pipeline, gpufft_stage *stage, void *context)
{
    const gpufft_job job = {.frames = 1, .compute = stage, .context = context};
    return gpufft_pipeline_run(pipeline, &job);
}

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
} table_copy;

static gpufft_status copy_table(void *context, const gpufft_chunk *chunk)
{
    const table_copy *copy = context;
    if (copy->from)
        return chunk->backend->copy(chunk->queue, copy->to, copy->from, copy->bytes);
    return chunk->backend->zero(chunk->queue, copy->to, copy->bytes);
}

gpufft_status gpufft_pipeline_copy(gpufft_pipeline *pipeline, void *to, const void *from,
                                   size_t bytes)
{
    table_copy copy = {to, from, bytes};
    return bytes > 0 ? gpufft_pipeline_once(pipeline, copy_table, &copy)
                     : gpufft_pipeline_fault(pipeline);
}

gpufft_status gpufft_pipeline_restart(gpufft_pipeline *pipeline, size_t bytes,
                                      gpufft_pipeline *source)
{
    pipeline->kept_bytes = bytes;
    TRY(gpufft_pipeline_copy(pipeline, pipeline->kept, NULL, bytes));
    if (!source)
        return GPUFFT_OK;
    gpufft_pipeline_wait_for_borrowed(source);
    gpufft_pipeline_wait_for_slots(source);
    TRY(gpufft_pipeline_fault(source));
    const size_t shared = min_size(bytes, source->kept_bytes);
    return gpufft_pipeline_copy(pipeline, pipeline->kept + bytes - shared,
                                source->kept + source->kept_bytes - shared, shared);
}
