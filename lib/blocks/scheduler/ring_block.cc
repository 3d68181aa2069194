/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/ring_block.h"

#include "blocks/scheduler/mirror_size.h"
#include "blocks/scheduler/ring_size.h"
#include "internal/device.h"
#include "internal/ring.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cstdlib>

namespace gr::gpufft
{
namespace
{

constexpr size_t largest_ring_bytes = 1024 * mebibyte; /* GNU Radio counts items in an int. */

/* An odd vector length can make a stock block's ring gigabytes long. Those are staged. */
constexpr size_t largest_pinned_bytes = 576 * mebibyte;

/* A ring holds what gathers during the longest wait, and half as much again for the work on it. */
double horizon_for(double max_wait_s)
{
    if (!(max_wait_s >= 0.0 && max_wait_s <= 1.0))
        throw std::invalid_argument("max_wait_s must be from 0 to 1, not " +
                                    std::to_string(max_wait_s));
    return std::max(1.5 * max_wait_s, 0.006);
}

io_signature::sptr to_signature(int least, int most, const std::vector<size_t> &item_bytes,
                                buffer_type type)
{
    if (most == 0)
        return io_signature::make(0, 0, 0);
    const std::vector<int> sizes(item_bytes.begin(), item_bytes.end());
    return io_signature::makev(least, most, sizes, gr_vector_buffer_type(sizes.size(), type));
}

} // namespace

ring_block::ring_block(const device_options &options, int nthreads)
    : d_threads(at_least(1, nthreads, "nthreads")), d_asked_ring_bytes(options.ring_bytes),
      d_horizon_s(horizon_for(options.max_wait_s))
{
    if (options.ring_bytes > largest_ring_bytes)
        throw std::invalid_argument("ring_bytes must be at most " +
                                    std::to_string(largest_ring_bytes) + ", not " +
                                    std::to_string(options.ring_bytes));
    if (const char *delay = gpufft_device_delay(options.device.c_str()); *delay)
        d_logger->info("{:s}", delay);
    d_device = create<decltype(d_device)>(gpufft_device_open, options.device.c_str());
    gpufft_device_expect(c_device(), options.ring_bytes);

    static std::atomic_flag told = ATOMIC_FLAG_INIT;
    if (options.device == "auto" && !told.test_and_set()) {
        /* Asking why would start a GPU that the user has turned down. */
        const char *chosen = std::getenv("GPUFFT_DEVICE");
        const bool named = chosen && *chosen && chosen != options.device;
        const char *reason = named ? "GPUFFT_DEVICE says so" : gpufft_no_gpu_reason();
        d_logger->info("gpufft runs on {:s}{:s}{:s}", gpufft_device_name(c_device()),
                       *reason ? ": " : "", reason);
    }
}

std::string ring_block::device() const
{
    return gpufft_device_name(c_device());
}

uint64_t ring_block::bytes_uploaded() const
{
    return gpufft_device_read_counters(c_device()).bytes_uploaded;
}

uint64_t ring_block::bytes_downloaded() const
{
    return gpufft_device_read_counters(c_device()).bytes_downloaded;
}

void ring_block::set_ports(const ports &inputs, const ports &outputs)
{
    set_input_signature(
        to_signature(inputs.least, inputs.most, inputs.item_bytes, buffer_double_mapped::type));
    set_output_signature(
        to_signature(outputs.least, outputs.most, outputs.item_bytes, bounded_ring_type()));
    set_true_rate(*this, current_cadence());
}

void ring_block::set_item_bytes(size_t input_bytes, size_t output_bytes, int outputs)
{
    set_ports({1, 1, {input_bytes}}, {outputs, outputs, {output_bytes}});
}

/* Half a ring is in flight, and should hold enough frames to keep the pipeline full. */
size_t ring_block::ring_bytes(const cadence &stream) const
{
    if (d_asked_ring_bytes > 0)
        return d_asked_ring_bytes;
    const size_t frame_bytes = input_signature()->max_streams() == 0
                                   ? output_signature()->sizeof_stream_item(0)
                                   : stream.frame_items * input_signature()->sizeof_stream_item(0);
    const size_t bytes =
        gpufft_device_is_gpu(c_device())
            ? std::max(stream.gpu_ring_bytes, 16 * frame_bytes)
            : d_threads * std::max((d_threads > 1 ? 4 : 1) * mebibyte, 4 * frame_bytes);
    /* A ring is pinned with its second mapping. */
    return std::min(
        {bytes, largest_default_ring_bytes, gpufft_device_buffer_bytes(c_device()) / 2});
}

bool ring_block::check_topology(int ninputs, int noutputs)
{
    for (int port = 0; detail() && port < detail()->ninputs(); port++)
        if (auto *reader = dynamic_cast<paced_reader *>(detail()->input(port).get()))
            reader->forget_origin();
    plan.stream = current_cadence();
    plan.device_name = plan.stream.on_host ? "cpu" : device();
    plan.on_gpu = !plan.stream.on_host && gpufft_device_is_gpu(c_device());
    plan.batches = ninputs > 0;
    plan.horizon_s = d_horizon_s;
    plan.mirror_bytes.reset();
    plan.spare_bytes = gpufft_device_spare_bytes(c_device());
    ask_for_rings(*this, ninputs, noutputs, plan.stream, ring_bytes(plan.stream));
    return true;
}

std::vector<paced_reader *> ring_block::pace(const buffer_sptr &ring)
{
    if (!is_double_mapped(ring))
        return {};
    const std::vector<input_port> readers = readers_of(ring);
    paced_reader::limits limits{stock_ring_items(ring), ring->bufsize() / mirror_parts(ring),
                                d_horizon_s};
    limits.half_calls = !plan_of(ring->link());
    const auto suit = [&](const block_plan *ours) {
        limits.horizon_s = std::max(limits.horizon_s, ours ? ours->horizon_s : 0);
        if (ours && ours->fixed_call_items > 0)
            limits.least_items = ring->bufsize();
    };
    suit(plan_of(ring->link()));
    for (const input_port &reader : readers)
        suit(plan_of(reader.block));

    std::vector<paced_reader *> paced;
    for (const input_port &reader : readers) {
        limits.small_calls = !dynamic_cast<fallible_block *>(reader.block.get());
        paced.push_back(&paced_reader::at(reader.block, reader.port, limits));
    }
    return paced;
}

/** Paces the rings, and gives the needs of each input and then of each output. */
std::vector<ring_block::ring_needs> ring_block::assess_rings()
{
    const std::lock_guard<std::mutex> guard(neighbours_mutex());
    const block_sptr self = shared_from_base<gr::block>();
    d_is_view = is_view(self);
    d_in_chain = d_uses_gpu = uses_gpu(self);
    d_writers_batch = true;
    d_inlets.clear();
    d_output_readers.clear();

    std::vector<ring_needs> needs;
    bool is_followed = false;
    for (int port = 0; port < detail()->ninputs(); port++) {
        const buffer_sptr ring = detail()->input(port)->buffer();
        pace(ring);
        inlet &input = d_inlets.emplace_back(
            inlet{origin_of(ring), dynamic_cast<paced_reader *>(detail()->input(port).get())});
        input.lent = plan_of(ring->link()) ? plan_of(ring->link())->lent : nullptr;
        if (input.from.first_view)
            input.reader->guard(input.from.ring, input.from.first_view,
                                mirror_parts(input.from.ring), input.from.skipped_bytes);
        const bool mirrored = written_on(input.from.ring, plan.device_name);
        input.mirrored = mirrored;
        d_writers_batch &= plan_of(ring->link()) && plan_of(ring->link())->batches;
        needs.push_back({input.from.ring, !mirrored && !input.lent,
                         !input.lent && !uses_gpu(input.from.ring->link()) &&
                             takers_on(input.from.ring, plan.device_name) > 1});
    }
    for (int port = 0; port < detail()->noutputs(); port++) {
        const buffer_sptr ring = detail()->output(port);
        for (paced_reader *reader : pace(ring))
            d_output_readers.push_back(reader);
        const bool mirror = gets_mirror(ring);
        const bool host_readers = read_outside(ring, plan.device_name);
        d_in_chain &= mirror && !host_readers;
        for (const input_port &reader : readers_of(ring))
            is_followed |= !plan_of(reader.block);
        set_host_readers(*ring, !d_is_view);
        if (!plan.stream.writes_by_host)
            needs.push_back({ring, true, false, mirror, host_readers, mirror_parts(ring)});
    }
    /*
     * The head of a chain uploads each call whole, which is quicker than in a slot's chunks.
     * A monitor is as quick with those, and its ring is large.
     */
    for (size_t port = 0; port < d_inlets.size() && d_in_chain && !is_followed; port++)
        needs[port].share |= needs[port].pin && !uses_gpu(needs[port].ring->link());
    return needs;
}

/** Holds the ring, which keeps a mirror alive. Returns it if its upload is shared. */
gpufft_ring *ring_block::set_up(const ring_needs &needs)
{
    if (!is_double_mapped(needs.ring))
        return nullptr;
    const size_t bytes = bytes_of(needs.ring);
    auto opened = create<ring_handle>(gpufft_ring_open, c_device(),
                                      const_cast<char *>(needs.ring->base()), bytes);
    gpufft_ring *ring = d_rings.emplace_back(needs.ring, std::move(opened)).second.get();
    const size_t most_bytes =
        std::min(largest_pinned_bytes, gpufft_device_buffer_bytes(c_device()));
    if (bytes <= std::max(most_bytes, 2 * d_asked_ring_bytes)) {
        /* Without room for a mirror, the samples go through the host, or go up more than once. */
        if (needs.mirror &&
            gpufft_ring_mirror_part(ring, needs.mirror_parts, needs.host_readers) == GPUFFT_OK &&
            !needs.host_readers) {
            set_host_readers(*needs.ring, false);
            return nullptr;
        }
        const bool pinned = !needs.pin || gpufft_ring_pin(ring) == GPUFFT_OK;
        if (!pinned && !std::exchange(d_told_of_staging, true))
            d_logger->warn("a ring cannot be pinned ({:s}), so it is staged, which is slower",
                           gpufft_last_error());
        if (needs.share && pinned)
            gpufft_ring_share_upload(ring);
    }
    /* Another reader may have shared it, where this one could not. */
    return needs.share ? ring : nullptr;
}

/* Every block has started before any works, so a reader finds the mirror that its writer made. */
bool ring_block::start()
{
    set_true_rate(*this, plan.stream);
    guarded([&] {
        const std::vector<ring_needs> needs = assess_rings();
        for (size_t i = 0; i < needs.size() && d_uses_gpu; i++)
            if (gpufft_ring *shared = set_up(needs[i]))
                d_inlets[i].shared = shared;
        for (const inlet &input : d_inlets)
            d_in_chain &=
                input.mirrored || (input.shared && gpufft_ring_shares_upload(input.shared));
        begin_stream(std::exchange(d_last_detail, detail()).lock() != detail());
    });

    static std::atomic_flag told = ATOMIC_FLAG_INIT;
    if (usual_ring_bytes() < 65536 && !told.test_and_set())
        d_logger->info(
            "buffer_size is honoured, but a ring may also hold {:g} ms of a fast stream. "
            "For the least delay, set max_wait_s to 0 and ring_bytes to {:d}",
            1e3 * d_horizon_s, usual_ring_bytes());
    return true;
}

bool ring_block::stop()
{
    d_rings.clear();
    for (const inlet &input : d_inlets)
        if (input.from.first_view) {
            input.reader->release_origin();
            detail()->d_tpb.notify_upstream(input.from.first_view->detail().get());
        }
    d_inlets.clear();
    return true;
}

void ring_block::allow_batch(size_t items)
{
    for (const inlet &input : d_inlets)
        if (input.reader)
            input.reader->allow(items);
    for (paced_reader *reader : d_output_readers)
        reader->allow(items / plan.stream.items_per_output);
}

void ring_block::wake_origins()
{
    for (const inlet &input : d_inlets)
        if (input.from.first_view) {
            input.reader->follow_in_origin();
            detail()->d_tpb.notify_upstream(input.from.first_view->detail().get());
        }
}

} // namespace gr::gpufft
