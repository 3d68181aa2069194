/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/job.h"

#include "base/arithmetic.h"
#include "runtime/flight.h"

/* Enough to keep a direction of the bus and the GPU busy. */
enum { SLOTS_EACH_WAY = 3 };

/** A job under way. */
typedef struct {
    gpufft_pipeline *pipeline;
    const gpufft_job *job;
    size_t inputs, outputs;
    gpufft_route input[GPUFFT_INPUTS], output[GPUFFT_PORTS];
    bool staged;
    gpufft_flight *flight; /* If the job returns early. */
    size_t chunk_frames, chunks;
    atomic_size_t next_chunk;
} run;

/** Where a chunk can work on a route's own memory, or NULL. */
static char *in_place(const gpufft_route *route, size_t offset, size_t bytes)
{
    size_t unbroken = bytes;
    char *memory = route->device ? gpufft_route_piece(route, offset, &unbroken) : NULL;
    return unbroken == bytes && (uintptr_t)memory % GPUFFT_ALIGNMENT == 0 ? memory : NULL;
}

static size_t items_before(const gpufft_job *job, size_t frame)
{
    return job->items_before ? job->items_before(job->context, frame) : frame;
}

/* With no wait between jobs in a flight, their uses of what is kept must take turns. */
static gpufft_status begin_kept_use(const run *run, const gpufft_slot *slot)
{
    return run->flight ? slot->device->backend->follow(slot->queue, run->pipeline->kept_used)
                       : GPUFFT_OK;
}

static gpufft_status end_kept_use(const run *run, const gpufft_slot *slot)
{
    return run->flight ? slot->device->backend->mark(slot->queue, run->pipeline->kept_used)
                       : GPUFFT_OK;
}

/** Copies a stretch of the job's stream into device memory. */
static gpufft_status fetch(const run *run, const gpufft_slot *slot, char *to, size_t start,
                           size_t bytes)
{
    const gpufft_pipeline *pipeline = run->pipeline;
    const size_t old =
        start < pipeline->kept_bytes ? min_size(bytes, pipeline->kept_bytes - start) : 0;
    if (old > 0) {
        TRY(begin_kept_use(run, slot));
        TRY(pipeline->device->backend->copy(slot->queue, to, pipeline->kept + start, old));
        TRY(end_kept_use(run, slot));
    }
    if (old == bytes)
        return GPUFFT_OK;
    return gpufft_slot_fetch(slot, to + old, &run->input[0], start + old - pipeline->kept_bytes,
                             bytes - old);
}

static size_t input_bytes(const run *run, size_t port)
{
    return port == 0 ? run->job->input_bytes
                     : run->job->frames * run->pipeline->config.hop_bytes[port];
}

static gpufft_status load(const run *run, const gpufft_slot *slot, size_t port, gpufft_chunk *chunk)
{
    const gpufft_pipeline_config *config = &run->pipeline->config;
    const size_t kept = port == 0 ? run->pipeline->kept_bytes : 0;
    const size_t start = chunk->first * config->hop_bytes[port];
    size_t bytes = chunk->frames * config->hop_bytes[port];
    if (port == 0)
        bytes = chunk->input_bytes =
            min_size(bytes + config->overlap_bytes, kept + run->job->input_bytes - start);
    chunk->input[port] = start >= kept ? in_place(&run->input[port], start - kept, bytes) : NULL;
    if (chunk->input[port])
        return GPUFFT_OK;
    chunk->input[port] = slot->input[port];
    return port == 0 ? fetch(run, slot, slot->input[0], start, bytes)
                     : gpufft_slot_fetch(slot, slot->input[port], &run->input[port], start, bytes);
}

static gpufft_status finish_in_turn(const run *run, size_t index, const gpufft_chunk *chunk)
{
    gpufft_pipeline *pipeline = run->pipeline;
    pthread_mutex_lock(&pipeline->mutex);
    while (pipeline->turn != index && pipeline->fault == GPUFFT_OK)
        pthread_cond_wait(&pipeline->turn_changed, &pipeline->mutex);
    pthread_mutex_unlock(&pipeline->mutex);
    TRY(gpufft_pipeline_fault(pipeline));

    if (index > 0 || run->flight)
        TRY(chunk->backend->follow(chunk->queue, pipeline->finished));
    TRY(run->job->finish(run->job->context, chunk));
    if (index + 1 < run->chunks || run->flight)
        TRY(chunk->backend->mark(chunk->queue, pipeline->finished));

    pthread_mutex_lock(&pipeline->mutex);
    pipeline->turn++;
    pthread_cond_broadcast(&pipeline->turn_changed);
    pthread_mutex_unlock(&pipeline->mutex);
    return GPUFFT_OK;
}

/* A slot's queue runs in order, so its buffers can be given to the next chunk without a wait. */
static gpufft_status run_chunk(const run *run, gpufft_slot *slot, size_t index)
{
    const gpufft_job *job = run->job;
    gpufft_chunk chunk = {.backend = slot->device->backend,
                          .queue = slot->queue,
                          .first = index * run->chunk_frames,
                          .work = slot->work};
    chunk.frames = min_size(run->chunk_frames, job->frames - chunk.first);
    const size_t first_item = items_before(job, chunk.first);
    chunk.items = items_before(job, chunk.first + chunk.frames) - first_item;
    for (size_t i = 0; i < GPUFFT_SCRATCHES; i++)
        chunk.scratch[i] = slot->scratch[i];
    for (size_t port = 0; port < run->outputs; port++) {
        char *direct = in_place(&run->output[port], first_item * job->item_bytes[port],
                                chunk.items * job->item_bytes[port]);
        chunk.output[port] = direct ? direct : slot->output[port];
    }

    slot->busy = true;
    for (size_t port = 0; port < run->inputs; port++)
        TRY(load(run, slot, port, &chunk));
    if (job->compute)
        TRY(job->compute(job->context, &chunk));
    if (job->finish)
        TRY(finish_in_turn(run, index, &chunk));
    for (size_t port = 0; port < run->outputs && chunk.items > 0; port++)
        TRY(gpufft_slot_deliver(slot, chunk.output[port], &run->output[port],
                                first_item * job->item_bytes[port],
                                chunk.items * job->item_bytes[port]));
    return GPUFFT_OK;
}

/** Takes chunks until none is left, on `count` slots in rotation. */
static void drive(run *run, gpufft_slot *slots, size_t count)
{
    while (run->pipeline->fault == GPUFFT_OK) {
        const size_t index = run->next_chunk++;
        if (index >= run->chunks)
            return;
        gpufft_pipeline_note(
            run->pipeline,
            run_chunk(run, &slots[(run->pipeline->next_slot + index) % count], index));
    }
}

static void drive_lane(void *context, size_t lane)
{
    run *run = context;
    drive(run, &run->pipeline->slots[lane], 1);
}

static gpufft_status keep(const run *run, gpufft_slot *slot)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_job *job = run->job;
    const size_t bytes = pipeline->kept_bytes + job->input_bytes - job->drop_bytes;
    /* With nothing dropped, the input is added to what is there. */
    const size_t unmoved = job->drop_bytes == 0 ? pipeline->kept_bytes : 0;
    char *const target = job->drop_bytes == 0 ? pipeline->kept : pipeline->kept_spare;
    if (bytes > unmoved) {
        slot->busy = true;
        TRY(begin_kept_use(run, slot));
        TRY(fetch(run, slot, target + unmoved, job->drop_bytes + unmoved, bytes - unmoved));
        TRY(end_kept_use(run, slot));
    }
    if (target != pipeline->kept)
        pipeline->kept_spare = pipeline->kept;
    pipeline->kept = target;
    pipeline->kept_bytes = bytes;
    return GPUFFT_OK;
}

/*
 * CUDA's queues share eight channels to the GPU, and many queues finish their calls late and out of
 * order. So a job in a chain takes slots only for the directions in which it crosses the bus.
 */
static size_t slots_wanted(const run *run)
{
    bool uploads = false, downloads = false;
    for (size_t port = 0; port < run->inputs; port++)
        uploads |= !run->input[port].mirror;
    for (size_t port = 0; port < run->outputs; port++)
        downloads |= !run->output[port].mirror || run->output[port].host;
    return max_size(1, (uploads ? SLOTS_EACH_WAY : 0) + (downloads ? SLOTS_EACH_WAY : 0));
}

static void run_on_slots(run *run)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const size_t bus_slots = min_size(slots_wanted(run), pipeline->slot_count);
    const size_t used_slots = min_size(run->chunks + 1, bus_slots);
    const bool threaded = run->staged || pipeline->device->backend->host_memory;
    if (run->job->may_return_early && !threaded)
        run->flight = gpufft_flight_enter(pipeline->device, used_slots);
    gpufft_pipeline_wait_for_caller(pipeline);
    if (!run->flight)
        gpufft_pipeline_wait_for_slots(pipeline);

    if (threaded)
        gpufft_workers_run(pipeline->workers, min_size(pipeline->slot_count, run->chunks),
                           drive_lane, run);
    else
        drive(run, pipeline->slots, bus_slots);
    const size_t first_slot = pipeline->next_slot;
    pipeline->next_slot = (first_slot + run->chunks) % bus_slots;
    if (pipeline->fault == GPUFFT_OK)
        gpufft_pipeline_note(pipeline, keep(run, &pipeline->slots[pipeline->next_slot]));

    for (size_t i = 0; i < used_slots && run->flight; i++)
        gpufft_pipeline_note(
            pipeline,
            gpufft_flight_add(run->flight, pipeline->slots[(first_slot + i) % bus_slots].queue));
    gpufft_flight_leave(run->flight);
    if (!run->flight || pipeline->fault != GPUFFT_OK)
        gpufft_pipeline_wait_for_slots(pipeline);
}

static void run_on_callers_queue(run *run)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_backend *backend = pipeline->device->backend;
    gpufft_pipeline_wait_for_slots(pipeline);
    gpufft_slot slot = pipeline->slots[0];
    slot.queue = *run->job->callers_queue;
    if (pipeline->callers_busy)
        gpufft_pipeline_note(pipeline, backend->follow(slot.queue, pipeline->callers_done));
    drive(run, &slot, 1);
    gpufft_pipeline_note(pipeline, backend->mark(slot.queue, pipeline->callers_done));
    if (pipeline->fault == GPUFFT_OK)
        pipeline->callers_busy = true;
    else
        gpufft_pipeline_note(pipeline, backend->wait(slot.queue));
}

static gpufft_status find_routes(run *run)
{
    const gpufft_job *job = run->job;
    gpufft_device *device = run->pipeline->device;
    const size_t *hop_bytes = run->pipeline->config.hop_bytes;
    for (; run->inputs < GPUFFT_INPUTS && hop_bytes[run->inputs] && job->input_bytes > 0;
         run->inputs++) {
        gpufft_route *route = &run->input[run->inputs];
        TRY(gpufft_route_find(route, device, job->input[run->inputs],
                              input_bytes(run, run->inputs)));
        run->staged |= route->staged && !route->device;
    }
    const size_t items = items_before(job, job->frames);
    for (; run->outputs < GPUFFT_PORTS && job->output[run->outputs]; run->outputs++) {
        gpufft_route *route = &run->output[run->outputs];
        if (items > 0)
            TRY(gpufft_route_find(route, device, job->output[run->outputs],
                                  items * job->item_bytes[run->outputs]));
        run->staged |= route->staged && route->host;
    }
    REQUIRE(!job->callers_queue || !run->staged,
            "input and output must be device or pinned memory, to be queued on a stream");
    return GPUFFT_OK;
}

static bool wholly_in_place(const run *run)
{
    const size_t items = items_before(run->job, run->job->frames);
    bool whole = run->job->frames > 0;
    for (size_t port = 0; port < run->inputs; port++)
        whole &= in_place(&run->input[port], 0, input_bytes(run, port)) != NULL;
    for (size_t port = 0; port < run->outputs; port++)
        whole &= in_place(&run->output[port], 0, items * run->job->item_bytes[port]) &&
                 !run->output[port].host;
    return whole;
}

gpufft_status gpufft_pipeline_run(gpufft_pipeline *pipeline, const gpufft_job *job)
{
    TRY(gpufft_pipeline_fault(pipeline));
    const bool on_host = pipeline->device->backend->host_memory;
    run run = {.pipeline = pipeline, .job = job, .chunk_frames = pipeline->config.chunk_frames};
    const gpufft_status routed = find_routes(&run);
    if (routed == GPUFFT_ERROR_ARGUMENT)
        return routed;
    gpufft_pipeline_note(pipeline, routed);

    if (job->chunk_frames > 0)
        run.chunk_frames = min_size(run.chunk_frames, job->chunk_frames);
    if (job->unlimited && !on_host && wholly_in_place(&run))
        run.chunk_frames = job->frames;
    run.chunks = divide_up(job->frames, run.chunk_frames);
    pipeline->turn = 0;
    if (job->callers_queue && !on_host)
        run_on_callers_queue(&run);
    else
        run_on_slots(&run);
    return gpufft_pipeline_fault(pipeline);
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
    gpufft_pipeline_wait_for_slots(source);
    TRY(gpufft_pipeline_fault(source));
    const size_t shared = min_size(bytes, source->kept_bytes);
    return gpufft_pipeline_copy(pipeline, pipeline->kept + bytes - shared,
                                source->kept + source->kept_bytes - shared, shared);
}
