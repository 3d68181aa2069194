/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/run.h"

#include "base/arithmetic.h"

/* An output that is so many times smaller than its input costs a kernel less than a copy would. */
enum { SMALL_OUTPUT = 16 };

/** Where a chunk can work on a route's own memory, or NULL. */
static char *in_place(const gpufft_route *route, size_t offset, size_t bytes, size_t alignment)
{
    size_t unbroken = bytes;
    char *memory = route->device ? gpufft_route_piece(route, offset, &unbroken) : NULL;
    return unbroken == bytes && (uintptr_t)memory % (alignment ? alignment : GPUFFT_ALIGNMENT) == 0
               ? memory
               : NULL;
}

static size_t items_before(const gpufft_job *job, size_t frame)
{
    return job->items_before ? job->items_before(job->context, frame) : frame;
}

/* With no wait between jobs in a flight, their uses of what is kept must take turns. */
static gpufft_status begin_kept_use(const gpufft_run *run, const gpufft_slot *slot)
{
    return run->in_flight ? slot->device->backend->follow(slot->queue, run->pipeline->kept_used)
                          : GPUFFT_OK;
}

static gpufft_status end_kept_use(const gpufft_run *run, const gpufft_slot *slot)
{
    return run->in_flight ? slot->device->backend->mark(slot->queue, run->pipeline->kept_used)
                          : GPUFFT_OK;
}

/** Copies a stretch of the job's stream into device memory. */
static gpufft_status fetch(const gpufft_run *run, gpufft_slot *slot, char *to, size_t start,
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

static size_t input_bytes(const gpufft_run *run, size_t port)
{
    const gpufft_pipeline_config *config = &run->pipeline->config;
    return port == 0 ? run->job->input_bytes
                     : run->job->frames * config->hop_bytes[port] + config->overlap_bytes;
}

/** What these frames take of an input. The first's stream may end short of that. */
static size_t span_bytes(const gpufft_run *run, size_t port, size_t first, size_t frames)
{
    const gpufft_pipeline_config *config = &run->pipeline->config;
    const size_t bytes = frames * config->hop_bytes[port] + config->overlap_bytes;
    return port > 0 ? bytes
                    : min_size(bytes, run->pipeline->kept_bytes + run->job->input_bytes -
                                          first * config->hop_bytes[0]);
}

/** What a chunk of a job in two parts reads where it is kept. */
static size_t past_bytes(const gpufft_run *run, size_t port, size_t first)
{
    const size_t kept = port == 0 && run->job->in_two_parts ? run->pipeline->kept_bytes : 0;
    return kept - min_size(kept, first * run->pipeline->config.hop_bytes[0]);
}

static size_t first_frame(const gpufft_run *run, size_t index)
{
    if (index <= run->cuts)
        return index ? run->ends[index - 1] : 0;
    return min_size(run->ends[run->cuts - 1] + (index - run->cuts) * run->chunk_frames,
                    run->job->frames);
}

static gpufft_status get_behind_chain(gpufft_run *run, const gpufft_slot *slot)
{
    if (!run->chain)
        return GPUFFT_OK;
    bool *behind = &run->behind_chain[slot - run->pipeline->slots];
    if (!*behind)
        TRY(gpufft_slot_follow(slot, *run->chain));
    *behind = true;
    return GPUFFT_OK;
}

/** Holds a slot back until an input's mirror, if it has one, holds the first `bytes`. */
static gpufft_status await_mirror(gpufft_run *run, const gpufft_slot *slot, size_t port,
                                  size_t bytes)
{
    const gpufft_route *route = &run->input[port];
    if (!route->unfilled)
        return route->mirror ? get_behind_chain(run, slot) : GPUFFT_OK;
    TRY(gpufft_upload_queue(route->unfilled, slot->device, route->host + bytes));
    return gpufft_slot_follow(slot, route->queues->upload);
}

static gpufft_status load(gpufft_run *run, gpufft_slot *slot, size_t port, gpufft_chunk *chunk)
{
    const gpufft_pipeline_config *config = &run->pipeline->config;
    const size_t kept = port == 0 ? run->pipeline->kept_bytes : 0;
    const size_t past = past_bytes(run, port, chunk->first);
    const size_t start = chunk->first * config->hop_bytes[port] + past;
    const size_t bytes = span_bytes(run, port, chunk->first, chunk->frames) - past;
    if (past > 0) {
        chunk->past = run->pipeline->kept + kept - past;
        chunk->past_bytes = past;
    }
    if (port == 0)
        chunk->input_bytes = bytes;
    if (start + bytes > kept)
        TRY(await_mirror(run, slot, port, start + bytes - kept));
    chunk->input[port] =
        start >= kept ? in_place(&run->input[port], start - kept, bytes, config->input_alignment)
                      : NULL;
    if (chunk->input[port])
        return GPUFFT_OK;
    TRY(gpufft_slot_need_input(slot, port));
    chunk->input[port] = slot->input[port];
    return port == 0 ? fetch(run, slot, slot->input[0], start, bytes)
                     : gpufft_slot_fetch(slot, slot->input[port], &run->input[port], start, bytes);
}

static gpufft_status finish_in_turn(const gpufft_run *run, size_t index, const gpufft_chunk *chunk)
{
    gpufft_pipeline *pipeline = run->pipeline;
    pthread_mutex_lock(&pipeline->mutex);
    while (pipeline->turn != index && pipeline->fault == GPUFFT_OK)
        pthread_cond_wait(&pipeline->turn_changed, &pipeline->mutex);
    pthread_mutex_unlock(&pipeline->mutex);
    TRY(gpufft_pipeline_fault(pipeline));

    if (!run->on_one_queue && (index > 0 || run->in_flight))
        TRY(chunk->backend->follow(chunk->queue, pipeline->finished));
    TRY(run->job->finish(run->job->context, chunk));
    if (!run->on_one_queue && (index + 1 < run->chunks || run->in_flight))
        TRY(chunk->backend->mark(chunk->queue, pipeline->finished));

    pthread_mutex_lock(&pipeline->mutex);
    pipeline->turn++;
    pthread_cond_broadcast(&pipeline->turn_changed);
    pthread_mutex_unlock(&pipeline->mutex);
    return GPUFFT_OK;
}

/* A slot's queue runs in order, so its buffers can be given to the next chunk without a wait. */
static gpufft_status run_chunk(gpufft_run *run, gpufft_slot *slot, size_t index)
{
    const gpufft_job *job = run->job;
    gpufft_chunk chunk = {.device = slot->device,
                          .backend = slot->device->backend,
                          .queue = slot->queue,
                          .first = first_frame(run, index),
                          .work = slot->work};
    chunk.frames = first_frame(run, index + 1) - chunk.first;
    const size_t first_item = items_before(job, chunk.first);
    chunk.items = items_before(job, chunk.first + chunk.frames) - first_item;
    for (size_t i = 0; i < GPUFFT_SCRATCHES; i++)
        chunk.scratch[i] = slot->scratch[i];
    for (size_t port = 0; port < run->outputs; port++) {
        char *direct =
            in_place(&run->output[port], first_item * job->item_bytes[port],
                     chunk.items * job->item_bytes[port], run->pipeline->config.output_alignment);
        if (!direct)
            TRY(gpufft_slot_need_output(slot, port));
        chunk.output[port] = direct ? direct : slot->output[port];
    }
    if (job->ports && job->compute) {
        TRY(gpufft_slot_need_output(slot, 0));
        chunk.output[0] = slot->output[0];
    }

    slot->busy = true;
    for (size_t port = 0; port < run->inputs; port++)
        TRY(load(run, slot, port, &chunk));
    /* Work on the chain may still be reading what an output replaces. An upload need not wait. */
    TRY(get_behind_chain(run, slot));
    if (job->in_two_parts && job->drop_bytes > 0 && index + 1 == run->chunks)
        chunk.keep = run->pipeline->kept_spare;
    if (chunk.past || chunk.keep)
        TRY(begin_kept_use(run, slot));
    if (job->compute)
        TRY(job->compute(job->context, &chunk));
    if (chunk.past || chunk.keep)
        TRY(end_kept_use(run, slot));
    if (job->finish)
        TRY(finish_in_turn(run, index, &chunk));
    if (job->ports && chunk.items > 0)
        return gpufft_ports_deal(&run->ports, slot, job->compute ? chunk.output[0] : chunk.input[0],
                                 first_item, chunk.items);
    for (size_t port = 0; port < run->outputs && chunk.items > 0; port++)
        TRY(gpufft_slot_deliver(slot, chunk.output[port], &run->output[port],
                                first_item * job->item_bytes[port],
                                chunk.items * job->item_bytes[port]));
    return GPUFFT_OK;
}

void gpufft_run_chunks(gpufft_run *run, gpufft_slot *slots, size_t count)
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

gpufft_status gpufft_run_keep(gpufft_run *run, gpufft_slot *slot)
{
    gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_job *job = run->job;
    const size_t bytes =
        pipeline->kept_bytes + job->input_bytes - job->repeat_bytes - job->drop_bytes;
    /* With nothing dropped, the input is added to what is there. */
    const size_t unmoved = job->drop_bytes == 0 ? pipeline->kept_bytes : 0;
    char *const target = job->drop_bytes == 0 ? pipeline->kept : pipeline->kept_spare;
    if (bytes > unmoved && !job->in_two_parts) {
        slot->busy = true;
        if (job->input_bytes > 0)
            TRY(await_mirror(run, slot, 0, job->input_bytes));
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

static gpufft_status find_routes(gpufft_run *run)
{
    const gpufft_job *job = run->job;
    gpufft_device *device = run->pipeline->device;
    const bool has_stream = job->input_bytes > 0 || job->drop_bytes > 0;
    const size_t *hop_bytes = run->pipeline->config.hop_bytes;
    for (; run->inputs < GPUFFT_MAX_INPUTS && hop_bytes[run->inputs] && has_stream; run->inputs++) {
        gpufft_route *route = &run->input[run->inputs];
        if (job->input_bytes > 0)
            TRY(gpufft_route_find(route, device, job->input[run->inputs],
                                  input_bytes(run, run->inputs)));
        run->staged |= route->staged && !route->device;
    }
    const size_t items = items_before(job, job->frames);
    for (; run->outputs < GPUFFT_MAX_OUTPUTS && job->output[run->outputs]; run->outputs++) {
        gpufft_route *route = &run->output[run->outputs];
        const size_t bytes = items * job->item_bytes[run->outputs];
        if (items > 0)
            TRY(gpufft_route_find(route, device, job->output[run->outputs], bytes));
        if (items > 0 && job->only_writes && bytes <= job->input_bytes / SMALL_OUTPUT)
            TRY(gpufft_route_write_pinned(route, device, bytes));
        run->staged |= route->staged && route->host;
    }
    if (job->ports && items > 0)
        TRY(gpufft_ports_find(&run->ports, device, job, items));
    for (size_t port = 0; port < run->ports.count; port++)
        run->staged |= run->ports.routes[port].staged && run->ports.routes[port].host;
    REQUIRE(!job->callers_queue || !run->staged,
            "input and output must be device or pinned memory, to be queued on a stream");
    return GPUFFT_OK;
}

/** Whether these frames need no copy but their download, which a slot has the room for. */
static bool are_direct(const gpufft_run *run, size_t first, size_t frames)
{
    const gpufft_job *job = run->job;
    const gpufft_pipeline_config *config = &run->pipeline->config;
    for (size_t port = 0; port < run->inputs; port++) {
        const size_t kept = port == 0 ? run->pipeline->kept_bytes : 0;
        const size_t past = past_bytes(run, port, first);
        const size_t start = first * config->hop_bytes[port] + past;
        if (start < kept ||
            !in_place(&run->input[port], start - kept, span_bytes(run, port, first, frames) - past,
                      config->input_alignment))
            return false;
    }
    const size_t first_item = items_before(job, first);
    const size_t items = items_before(job, first + frames) - first_item;
    for (size_t port = 0; port < run->outputs && items > 0; port++) {
        const gpufft_route *route = &run->output[port];
        const size_t bytes = items * job->item_bytes[port];
        if (route->host ? bytes > config->sizes.output_bytes[port]
                        : !in_place(route, first_item * job->item_bytes[port], bytes,
                                    config->output_alignment))
            return false;
    }
    return true;
}

/** The most frames from `first` on that are direct, which may be none. */
static size_t direct_frames(const gpufft_run *run, size_t first)
{
    size_t least = 0, most = run->job->frames - first;
    for (size_t tried = most; least < most; tried = most - (most - least) / 2)
        if (are_direct(run, first, tried))
            least = tried;
        else
            most = tried - 1;
    return least;
}

/*
 * A chunk that begins in what is kept is copied whole. Where the rest is used in place, that chunk
 * ends early, if this saves more than one more chunk costs.
 */
static size_t first_chunk_frames(const gpufft_run *run, bool unlimited)
{
    const gpufft_pipeline *pipeline = run->pipeline;
    const gpufft_capabilities *capabilities = &pipeline->device->capabilities;
    if (!(capabilities->integrated || unlimited) || pipeline->kept_bytes == 0 ||
        !run->input[0].device || run->job->in_two_parts)
        return run->chunk_frames;
    /* Whatever floats a frame gives, the next chunk's output then lies on the boundary. */
    const size_t multiple = GPUFFT_ALIGNMENT / sizeof(float);
    const size_t hop_bytes = pipeline->config.hop_bytes[0];
    const size_t frames = divide_up(pipeline->kept_bytes, multiple * hop_bytes) * multiple;
    const size_t saved = divide_up(capabilities->chunk_bytes / 4, hop_bytes);
    return frames + saved <= min_size(run->chunk_frames, run->job->frames) ? frames
                                                                           : run->chunk_frames;
}

/* A launch is costly on a GPU, so a job that allows it is cut only where a mirror ends. */
static void cut_chunks(gpufft_run *run)
{
    const size_t frames = run->job->frames;
    const bool unlimited = run->job->unlimited && !run->job->ports && !run->staged &&
                           run->pipeline->device->capabilities.many_threads;
    size_t end = 0;
    while (end < frames && run->cuts < (unlimited ? GPUFFT_MAX_CUTS : 1)) {
        const size_t direct = unlimited ? direct_frames(run, end) : 0;
        end += direct ? direct : end ? run->chunk_frames : first_chunk_frames(run, unlimited);
        run->ends[run->cuts++] = end = min_size(end, frames);
    }
    run->chunks = run->cuts + divide_up(frames - end, run->chunk_frames);
}

/* A job that is staged, or that brings down about as much as it takes up, needs many chunks. */
static void cut_for_bus(gpufft_run *run)
{
    const gpufft_job *job = run->job;
    const gpufft_pipeline_config *config = &run->pipeline->config;
    const size_t bus_bytes =
        run->pipeline->device->capabilities.bus_bytes * max_size(config->stretch, 1);
    const bool both_ways =
        !run->input[0].device && run->output[0].host &&
        2 * items_before(job, job->frames) * job->item_bytes[0] >= job->input_bytes;
    if (bus_bytes == 0 || !(run->staged || both_ways))
        return;
    const size_t least_bytes = max_size(bus_bytes, GPUFFT_REPEATED_SHARE * config->overlap_bytes);
    while (run->chunk_frames > 1 && run->chunk_frames * config->hop_bytes[0] > least_bytes)
        run->chunk_frames /= 2;
}

gpufft_status gpufft_run_plan(gpufft_run *run)
{
    const gpufft_job *job = run->job;
    TRY(find_routes(run));
    run->chunk_frames = run->pipeline->config.chunk_frames;
    if (job->chunk_frames > 0)
        run->chunk_frames = min_size(run->chunk_frames, job->chunk_frames);
    cut_for_bus(run);
    cut_chunks(run);
    return GPUFFT_OK;
}
