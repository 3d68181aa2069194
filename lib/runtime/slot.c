/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/slot.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <string.h>

enum { STAGE_BYTES = 2 << 20 };

size_t gpufft_slot_bytes(const gpufft_slot_sizes *sizes)
{
    size_t bytes = sizes->work_bytes;
    for (size_t i = 0; i < GPUFFT_MAX_INPUTS; i++)
        bytes += sizes->input_bytes[i];
    for (size_t i = 0; i < GPUFFT_MAX_OUTPUTS; i++)
        bytes += sizes->output_bytes[i];
    for (size_t i = 0; i < GPUFFT_SCRATCHES; i++)
        bytes += sizes->scratch_bytes[i];
    return bytes;
}

gpufft_status gpufft_slot_alloc(gpufft_device *device, char **memory, size_t bytes)
{
    /* Past the limit, device memory is refused with the reason, where pinned memory is not. */
    if (device->capabilities.integrated && bytes > 0 && bytes <= device->capabilities.buffer_bytes)
        return gpufft_pinned_alloc((void **)memory, device, bytes);
    return gpufft_device_alloc(device, memory, bytes);
}

void gpufft_slot_free(gpufft_device *device, char *memory)
{
    if (memory && device->capabilities.integrated)
        gpufft_pinned_free(memory, device);
    else
        gpufft_device_free(device, memory);
}

gpufft_status gpufft_slot_need_input(gpufft_slot *slot, size_t port)
{
    return slot->input[port] ? GPUFFT_OK
                             : gpufft_slot_alloc(slot->device, &slot->input[port],
                                                 slot->sizes->input_bytes[port]);
}

gpufft_status gpufft_slot_need_output(gpufft_slot *slot, size_t port)
{
    return slot->output[port] ? GPUFFT_OK
                              : gpufft_slot_alloc(slot->device, &slot->output[port],
                                                  slot->sizes->output_bytes[port]);
}

size_t gpufft_slot_stage_bytes(const gpufft_slot *slot)
{
    const gpufft_capabilities *capabilities = &slot->device->capabilities;
    return capabilities->shares_memory || capabilities->integrated
               ? 0
               : min_size(capabilities->chunk_bytes, STAGE_BYTES);
}

gpufft_status gpufft_slot_need_stage(gpufft_slot *slot)
{
    return slot->stage || gpufft_slot_stage_bytes(slot) == 0
               ? GPUFFT_OK
               : gpufft_pinned_alloc(&slot->stage, slot->device, gpufft_slot_stage_bytes(slot));
}

/* Each buffer is an allocation of its own, so that memory checkers see an overrun. */
static gpufft_status equip(gpufft_slot *slot)
{
    gpufft_device *device = slot->device;
    TRY(device->backend->queue_create(&slot->queue));
    slot->has_queue = true;
    TRY(device->backend->event_create(device->ordinal, false, &slot->event));
    TRY(gpufft_device_alloc(device, &slot->work, slot->sizes->work_bytes));
    for (size_t i = 0; i < GPUFFT_SCRATCHES; i++)
        TRY(gpufft_device_alloc(device, &slot->scratch[i], slot->sizes->scratch_bytes[i]));
    if (device->on_demand)
        return GPUFFT_OK;
    for (size_t i = 0; i < GPUFFT_MAX_INPUTS; i++)
        TRY(gpufft_slot_need_input(slot, i));
    for (size_t i = 0; i < GPUFFT_MAX_OUTPUTS; i++)
        TRY(gpufft_slot_need_output(slot, i));
    return gpufft_slot_need_stage(slot);
}

gpufft_status gpufft_slot_open(gpufft_slot *slot, gpufft_device *device,
                               const gpufft_slot_sizes *sizes)
{
    *slot = (gpufft_slot){.device = device, .sizes = sizes, .queue.ordinal = device->ordinal};
    const gpufft_status status = equip(slot);
    if (status != GPUFFT_OK)
        gpufft_slot_close(slot);
    return status;
}

void gpufft_slot_close(gpufft_slot *slot)
{
    gpufft_pinned_free(slot->stage, slot->device);
    for (size_t i = 0; i < GPUFFT_SCRATCHES; i++)
        gpufft_device_free(slot->device, slot->scratch[i]);
    for (size_t i = 0; i < GPUFFT_MAX_OUTPUTS; i++)
        gpufft_slot_free(slot->device, slot->output[i]);
    gpufft_device_free(slot->device, slot->work);
    for (size_t i = 0; i < GPUFFT_MAX_INPUTS; i++)
        gpufft_slot_free(slot->device, slot->input[i]);
    if (slot->event)
        slot->device->backend->event_destroy(slot->device->ordinal, slot->event);
    if (slot->has_queue)
        slot->device->backend->queue_destroy(slot->queue);
    *slot = (gpufft_slot){0};
}

gpufft_status gpufft_slot_follow(const gpufft_slot *slot, gpufft_queue queue)
{
    TRY(slot->device->backend->mark(queue, slot->event));
    return slot->device->backend->follow(slot->queue, slot->event);
}

gpufft_status gpufft_slot_fetch(gpufft_slot *slot, char *to, const gpufft_route *route,
                                size_t offset, size_t bytes)
{
    const gpufft_backend *backend = slot->device->backend;
    if (route->device) {
        for (size_t done = 0, piece = 0; done < bytes; done += piece) {
            piece = bytes - done;
            const char *from = gpufft_route_piece(route, offset + done, &piece);
            TRY(backend->copy(slot->queue, to + done, from, piece));
        }
        return GPUFFT_OK;
    }
    slot->device->bytes_uploaded += bytes;
    if (!route->staged)
        return backend->copy(slot->queue, to, route->host + offset, bytes);
    TRY(gpufft_slot_need_stage(slot));
    if (!slot->stage) {
        /* The slot's last chunk may still be reading there. */
        TRY(backend->wait(slot->queue));
        memcpy(to, route->host + offset, bytes);
        return GPUFFT_OK;
    }
    for (size_t done = 0; done < bytes; done += gpufft_slot_stage_bytes(slot)) {
        const size_t piece = min_size(bytes - done, gpufft_slot_stage_bytes(slot));
        memcpy(slot->stage, route->host + offset + done, piece);
        TRY(backend->copy(slot->queue, to + done, slot->stage, piece));
        TRY(backend->wait(slot->queue));
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_slot_deliver(gpufft_slot *slot, const char *from, const gpufft_route *route,
                                  size_t offset, size_t bytes)
{
    const gpufft_backend *backend = slot->device->backend;
    for (size_t done = 0, piece = 0; route->device && done < bytes; done += piece) {
        piece = bytes - done;
        char *to = gpufft_route_piece(route, offset + done, &piece);
        if (to != from + done)
            TRY(backend->copy(slot->queue, to, from + done, piece));
    }
    if (!route->host)
        return GPUFFT_OK;
    slot->device->bytes_downloaded += bytes;
    if (!route->staged)
        return backend->copy(slot->queue, route->host + offset, from, bytes);
    TRY(gpufft_slot_need_stage(slot));
    if (!slot->stage) {
        TRY(backend->wait(slot->queue));
        memcpy(route->host + offset, from, bytes);
        return GPUFFT_OK;
    }
    for (size_t done = 0; done < bytes; done += gpufft_slot_stage_bytes(slot)) {
        const size_t piece = min_size(bytes - done, gpufft_slot_stage_bytes(slot));
        TRY(backend->copy(slot->queue, slot->stage, from + done, piece));
        TRY(backend->wait(slot->queue));
        memcpy(route->host + offset + done, slot->stage, piece);
    }
    return GPUFFT_OK;
}
