/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/neighbours.h"

#include "blocks/scheduler/ring_size.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>

namespace gr::gpufft
{
namespace
{

/* To keep one item in this many, or fewer, the host copies faster than it could upload them all. */
constexpr uint64_t sparse = 4;

bool is_on(const block_sptr &block, const std::string &device)
{
    return plan_of(block) && plan_of(block)->device_name == device;
}

bool reshapes(const block_sptr &block)
{
    return plan_of(block) && plan_of(block)->stream.does == cadence::role::reshapes;
}

/** Whether what one of our blocks takes is computed on, or is copied on to a block that does so. */
bool leads_to_work(const block_sptr &block)
{
    const block_plan &plan = *plan_of(block);
    if (plan.stream.does == cadence::role::computes)
        return true;
    const block_detail_sptr ports = block->detail();
    if (!reshapes(block) &&
        plan.stream.items_per_output >= sparse * plan.stream.outputs_per_item * ports->noutputs())
        return false;
    for (int port = 0; port < ports->noutputs(); port++)
        for (const input_port &reader : readers_of(ports->output(port)))
            if (is_on(reader.block, plan.device_name) && leads_to_work(reader.block))
                return true;
    return false;
}

double reader_needs(const block_sptr &reader)
{
    if (const block_plan *plan = plan_of(reader))
        return static_cast<double>(std::max(plan->stream.multiple, plan->stream.held_items) + 1);
    return reader->output_multiple() / reader->relative_rate() + reader->history();
}

double writer_needs(const block_sptr &writer)
{
    if (const block_plan *plan = plan_of(writer)) {
        const cadence &stream = plan->stream;
        const size_t frame =
            stream.awaits_frames ? stream.frame_items / stream.items_per_output : 0;
        return static_cast<double>(std::max(stream.outputs_per_item, frame));
    }
    return std::max(writer->output_multiple(), writer->min_noutput_items());
}

} // namespace

std::mutex &neighbours_mutex()
{
    static std::mutex mutex;
    return mutex;
}

const block_plan *plan_of(const block_sptr &block)
{
    const auto *ours = dynamic_cast<const planned *>(block.get());
    return ours ? &ours->plan : nullptr;
}

/* A lagging reader is at no port. */
std::vector<input_port> readers_of(const buffer_sptr &ring)
{
    std::vector<input_port> found;
    for (size_t i = 0; i < ring->nreaders(); i++) {
        const block_sptr block = ring->reader(i)->link();
        for (int port = 0; port < block->detail()->ninputs(); port++)
            if (block->detail()->input(port).get() == ring->reader(i))
                found.push_back({block, port});
    }
    return found;
}

bool is_double_mapped(const buffer_sptr &ring)
{
    return ring->get_mapping_type() == buffer_mapping_type::double_mapped;
}

size_t bytes_of(const buffer_sptr &ring)
{
    return ring->bufsize() * ring->get_sizeof_item();
}

size_t stock_ring_items(const buffer_sptr &ring)
{
    const block_sptr writer = ring->link();
    const size_t usual_items = usual_ring_bytes() / ring->get_sizeof_item();
    double items = std::max(static_cast<double>(usual_items), 2 * writer_needs(writer));
    for (int port = 0; port < writer->detail()->noutputs(); port++)
        if (writer->detail()->output(port) == ring)
            items = std::max(items, static_cast<double>(writer->min_output_buffer(port)));
    for (const input_port &reader : readers_of(ring))
        items = std::max(items, 2 * reader_needs(reader.block));
    return std::min<size_t>(ring->bufsize(),
                            whole_pages(static_cast<size_t>(items), ring->get_sizeof_item()));
}

bool is_view(const block_sptr &block)
{
    return reshapes(block) &&
           (block->detail()->noutputs() == 0 || origin_of(block->detail()->output(0)).first_view);
}

origin origin_of(const buffer_sptr &ring)
{
    const block_sptr writer = ring->link();
    const size_t stock_bytes = stock_ring_items(ring) * ring->get_sizeof_item();
    if (reshapes(writer) && is_double_mapped(ring) &&
        !read_outside(ring, plan_of(writer)->device_name)) {
        const origin above = origin_of(writer->detail()->input(0)->buffer());
        /* The origin stands in for every ring down to here, so it must hold what they all would. */
        if (is_double_mapped(above.ring) && above.stock_bytes + stock_bytes <= bytes_of(above.ring))
            return {above.ring, above.first_view ? above.first_view : writer,
                    above.stock_bytes + stock_bytes,
                    above.skipped_bytes + plan_of(writer)->stream.skipped_bytes};
    }
    return {ring, nullptr, stock_bytes};
}

bool uses_gpu(const block_sptr &block)
{
    const block_plan *plan = plan_of(block);
    if (!plan || !plan->on_gpu || plan->stream.does == cadence::role::reads || is_view(block))
        return false;
    if (plan->stream.does == cadence::role::computes)
        return true;
    const block_detail_sptr ports = block->detail();
    for (int port = 0; port < ports->ninputs(); port++)
        if (written_on(origin_of(ports->input(port)->buffer()).ring, plan->device_name))
            return true;
    return leads_to_work(block);
}

bool written_on(const buffer_sptr &ring, const std::string &device)
{
    const block_sptr writer = ring->link();
    return is_on(writer, device) && plan_of(writer)->stream.writes_mirror && uses_gpu(writer);
}

std::string followed_device(const block_sptr &reader, const buffer_sptr &ring)
{
    const auto *follower = dynamic_cast<const follows_writer *>(reader.get());
    const block_plan *writer = plan_of(ring->link());
    const bool follows = follower && follower->reads_on_device && writer && writer->on_gpu &&
                         writer->stream.does == cadence::role::computes &&
                         writer->stream.writes_mirror && is_double_mapped(ring);
    return follows ? writer->device_name : "";
}

size_t takers_on(const buffer_sptr &ring, const std::string &device)
{
    size_t takers = 0;
    for (const input_port &reader : readers_of(ring))
        if (!is_view(reader.block))
            takers += (is_on(reader.block, device) && uses_gpu(reader.block)) ||
                      followed_device(reader.block, ring) == device;
        else if (reader.block->detail()->noutputs() > 0)
            takers += takers_on(reader.block->detail()->output(0), device);
    return takers;
}

bool read_outside(const buffer_sptr &ring, const std::string &device)
{
    const std::vector<input_port> readers = readers_of(ring);
    return std::any_of(readers.begin(), readers.end(), [&](const input_port &reader) {
        return !is_on(reader.block, device) && followed_device(reader.block, ring) != device;
    });
}

} // namespace gr::gpufft
