/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/mirror_size.h"

#include "blocks/scheduler/ring_size.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>
#include <set>

namespace gr::gpufft
{
namespace
{

/* With the driver and the blocks' own buffers, a flowgraph then fits a GPU of 2 GiB. */
constexpr size_t all_mirrors_bytes = 1024 * mebibyte;

/** The blocks that streams join to this one. */
std::set<block_sptr> flowgraph_of(const block_sptr &block)
{
    std::set<block_sptr> found{block};
    std::vector<block_sptr> waiting{block};
    const auto add = [&](const block_sptr &next) {
        if (found.insert(next).second)
            waiting.push_back(next);
    };
    while (!waiting.empty()) {
        const block_detail_sptr ports = waiting.back()->detail();
        waiting.pop_back();
        for (int port = 0; port < ports->ninputs(); port++)
            add(ports->input(port)->buffer()->link());
        for (int port = 0; port < ports->noutputs(); port++)
            for (const input_port &reader : readers_of(ports->output(port)))
                add(reader.block);
    }
    return found;
}

/** The most that each may take, if those that are smaller leave the rest to the others. */
size_t fair_share(size_t budget, const std::multiset<size_t> &sizes)
{
    size_t left = sizes.size();
    for (const size_t bytes : sizes) {
        if (bytes > budget / left)
            return budget / left;
        budget -= bytes;
        left--;
    }
    return SIZE_MAX;
}

void share_out(const block_sptr &writer)
{
    size_t budget = all_mirrors_bytes;
    std::multiset<size_t> sizes;
    std::vector<const block_plan *> plans;
    for (const block_sptr &block : flowgraph_of(writer)) {
        const block_plan *plan = plan_of(block);
        if (!plan || plan->device_name != plan_of(writer)->device_name)
            continue;
        plans.push_back(plan);
        budget = std::min(budget, plan->spare_bytes / 2);
        for (int port = 0; port < block->detail()->noutputs(); port++)
            if (gets_mirror(block->detail()->output(port)))
                sizes.insert(bytes_of(block->detail()->output(port)));
    }
    const size_t share = fair_share(budget, sizes);
    for (const block_plan *plan : plans)
        plan->mirror_bytes = share;
}

/** What stock's rings would hold, from this one down through the views that it stands in for. */
size_t needed_bytes(const buffer_sptr &ring)
{
    const auto has_fixed_calls = [](const block_sptr &block) {
        return plan_of(block) && plan_of(block)->fixed_call_items > 0;
    };
    size_t below = has_fixed_calls(ring->link()) ? bytes_of(ring) : 0;
    for (const input_port &reader : readers_of(ring))
        if (has_fixed_calls(reader.block))
            below = std::max(below, bytes_of(ring));
        else if (is_view(reader.block) && reader.block->detail()->noutputs() > 0)
            below = std::max(below, needed_bytes(reader.block->detail()->output(0)));
    return stock_ring_items(ring) * ring->get_sizeof_item() + below;
}

} // namespace

bool gets_mirror(const buffer_sptr &ring)
{
    const block_plan *writer = plan_of(ring->link());
    return writer && written_on(ring, writer->device_name) &&
           (takers_on(ring, writer->device_name) > 0 || !read_outside(ring, writer->device_name));
}

size_t mirror_parts(const buffer_sptr &ring)
{
    if (!is_double_mapped(ring) || !gets_mirror(ring))
        return 1;
    const std::optional<size_t> &fair = plan_of(ring->link())->mirror_bytes;
    if (!fair)
        share_out(ring->link());
    const size_t bytes = bytes_of(ring), least = 2 * needed_bytes(ring);
    size_t parts = 1;
    while (bytes / parts > fair && ring->bufsize() % (2 * parts) == 0 &&
           bytes / (2 * parts) >= least)
        parts *= 2;
    return parts;
}

} // namespace gr::gpufft
