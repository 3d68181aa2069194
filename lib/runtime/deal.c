/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtime/deal.h"

#include "base/arithmetic.h"
#include "runtime/launch.h"

#include <stdlib.h>

gpufft_status gpufft_ports_find(gpufft_ports *ports, gpufft_device *device, const gpufft_job *job,
                                size_t items)
{
    const size_t bytes = items * job->item_bytes[0];
    uintptr_t boundaries = sizeof(uint64_t) | job->item_bytes[0];
    boundaries |= job->compute ? 0 : (uintptr_t)job->input[0];
    CALLOC(ports->routes, job->port_count);
    ports->count = job->port_count;
    ports->item_bytes = job->item_bytes[0];
    for (size_t port = 0; port < ports->count; port++) {
        gpufft_route *route = &ports->routes[port];
        REQUIRE(job->ports[port], "each output must not be NULL");
        boundaries |= (uintptr_t)job->ports[port];
        TRY(gpufft_route_find(route, device, job->ports[port], bytes));
        ports->staged += route->staged && !route->device;
        /* A copy for each port would cost more than the chunk's work. */
        TRY(gpufft_route_write_pinned(route, device, bytes));
    }
    ports->word_bytes = boundaries & -boundaries;
    return GPUFFT_OK;
}

/** For the ports that one launch takes, from `port` on. */
static gpufft_deal_params params_from(const gpufft_ports *ports, size_t port, size_t items)
{
    return (gpufft_deal_params){.count = items,
                                .ports = min_size(GPUFFT_DEALT_PORTS, ports->count - port),
                                .step = ports->count,
                                .words = ports->item_bytes / ports->word_bytes,
                                .word_bytes = ports->word_bytes};
}

/** Ordinary memory takes a copy by the host in any case, so that copy deals. */
static gpufft_status deal_on_host(const gpufft_ports *ports, gpufft_slot *slot, const char *vectors,
                                  size_t first, size_t items)
{
    const size_t vector_bytes = ports->count * ports->item_bytes;
    TRY(gpufft_slot_need_stage(slot));
    const gpufft_route stage = {.host = slot->stage};
    for (size_t done = 0, count = 0; done < items; done += count) {
        count = min_size(items - done, gpufft_slot_stage_bytes(slot) / vector_bytes);
        TRY(gpufft_slot_deliver(slot, vectors + done * vector_bytes, &stage, 0,
                                count * vector_bytes));
        TRY(slot->device->backend->wait(slot->queue));
        for (size_t port = 0; port < ports->count; port += GPUFFT_DEALT_PORTS) {
            const gpufft_deal_params params = params_from(ports, port, count);
            gpufft_deal_buffers buffers = {.input = stage.host + port * ports->item_bytes};
            for (size_t i = 0; i < params.ports; i++)
                buffers.output[i] =
                    ports->routes[port + i].host + (first + done) * ports->item_bytes;
            gpufft_cpu_run_body(&LAUNCH_OF(gpufft_deal, params, buffers));
        }
    }
    return GPUFFT_OK;
}

gpufft_status gpufft_ports_deal(const gpufft_ports *ports, gpufft_slot *slot, const char *vectors,
                                size_t first, size_t items)
{
    if (ports->staged == ports->count &&
        ports->count * ports->item_bytes <= gpufft_slot_stage_bytes(slot))
        return deal_on_host(ports, slot, vectors, first, items);
    const size_t offset = first * ports->item_bytes, bytes = items * ports->item_bytes;
    for (size_t port = 0; port < ports->count; port += GPUFFT_DEALT_PORTS) {
        const gpufft_route *routes = ports->routes + port;
        const gpufft_deal_params params = params_from(ports, port, items);
        gpufft_deal_buffers buffers = {.input = vectors + port * ports->item_bytes};
        for (size_t i = 0; i < params.ports; i++) {
            size_t unbroken = bytes;
            char *own = routes[i].device ? gpufft_route_piece(&routes[i], offset, &unbroken) : NULL;
            const bool direct = own && unbroken == bytes;
            if (!direct)
                TRY(gpufft_slot_need_output(slot, 1));
            buffers.output[i] = direct ? own : slot->output[1] + (port + i) * bytes;
        }
        TRY(gpufft_device_launch(slot->device, slot->queue,
                                 &LAUNCH_OF(gpufft_deal, params, buffers)));
        for (size_t i = 0; i < params.ports; i++)
            TRY(gpufft_slot_deliver(slot, buffers.output[i], &routes[i], offset, bytes));
    }
    return GPUFFT_OK;
}
