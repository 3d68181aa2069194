/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/device_base.h"

#include "blocks/scheduler/ring_size.h"
#include "internal/ring.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <thread>

namespace gr::gpufft
{
namespace
{

/* The second keeps the bus busy while the thread wakes from the first. A third only slows it. */
constexpr size_t calls_in_flight = 2;

constexpr std::chrono::microseconds branch_wait{100};

/** The one block of the process that may wait for its large calls awake. */
std::atomic<const device_base *> awake_block = nullptr;

void leave_flight(gpufft_flight *flight)
{
    gpufft_flight_board(nullptr);
}

} // namespace

device_base::device_base(const device_options &options, int nthreads)
    : ring_block(options, nthreads), d_intake(options.max_wait_s)
{
    for (const bool sleeps : {true, false})
        for (size_t i = 0; i < calls_in_flight; i++)
            d_flights.push_back(create<flight_handle>(gpufft_flight_create, c_device(), sleeps));
}

bool device_base::stop()
{
    /* The rings must outlast the work on them, whose output is dropped with the rest. */
    for (const flight_handle &flight : d_flights)
        gpufft_flight_wait(flight.get());
    d_calls.clear();
    stay_awake(false);
    d_in_flight = {};
    d_flushing = false;
    return ring_block::stop();
}

bool device_base::all_ended() const
{
    for (int port = 0; port < detail()->ninputs(); port++)
        if (!has_ended(*detail()->input(port)))
            return false;
    return true;
}

void device_base::forecast(int noutput_items, gr_vector_int &required)
{
    const size_t ring_items = detail()->input(0)->max_possible_items_available();
    size_t items =
        std::min(std::max(d_calls.empty() ? least_items() : 1, plan.fixed_call_items), ring_items);
    if (!plan.stream.drops_remainder && all_ended())
        items = holds_output() ? 0 : 1;
    /* A source that has fallen silent must not keep it from ending. */
    if (has_finished())
        items = 0;
    std::fill(required.begin(), required.end(), static_cast<int>(items));
}

void device_base::forward_tags(size_t count,
                               const std::function<void(std::vector<tag_t> &)> &restate)
{
    if (tag_propagation_policy() != TPP_CUSTOM)
        return;
    for (int input = 0; input < detail()->ninputs(); input++) {
        get_tags_in_range(d_forwarded, input, input_offset(), input_offset() + count);
        restate(d_forwarded);
        for (const tag_t &tag : d_forwarded)
            for (int output = 0; output < detail()->noutputs(); output++)
                add_item_tag(output, tag);
    }
}

/**
 * The input items that the smallest of its rings has room for, or for the output of. Within a chain
 * a mirror counts twice, as it need not hold calls in flight.
 */
size_t device_base::capacity(const cadence &stream) const
{
    const size_t mirror_weight = d_in_chain && stream.returns_early ? calls_in_flight : 1;
    size_t items = SIZE_MAX;
    for (int port = 0; port < detail()->ninputs(); port++) {
        const buffer_sptr ring = detail()->input(port)->buffer();
        const inlet &input = d_inlets[port];
        const size_t held =
            std::min<size_t>(ring->bufsize(), bytes_of(input.from.ring) / ring->get_sizeof_item());
        items = std::min(items, held * (input.mirrored ? mirror_weight : 1));
    }
    for (int port = 0; port < detail()->noutputs(); port++) {
        const size_t outputs =
            detail()->output(port)->bufsize() / stream.outputs_per_item * mirror_weight;
        if (outputs < items / stream.items_per_output)
            items = outputs * stream.items_per_output;
    }
    return items;
}

/** The scheduler offers half of a ring at most, which would cut the second call short. */
size_t device_base::room_past_flights(size_t offered) const
{
    size_t room = SIZE_MAX;
    for (int port = 0; port < detail()->noutputs(); port++) {
        const buffer_sptr ring = detail()->output(port);
        const gr::thread::scoped_lock guard(*ring->mutex());
        room = std::min(room, is_double_mapped(ring) ? ring->space_available() : offered);
    }
    return room - std::min(room, d_in_flight.produced);
}

size_t device_base::call_items(const cadence &stream, size_t available, size_t room) const
{
    if (const size_t fixed = plan.fixed_call_items; fixed > 0) {
        const bool is_last =
            all_ended() && d_in_flight.consumed + available == available_at(*detail()->input(0));
        const bool fits = room >= static_cast<size_t>(min_noutput_items());
        return fits && (available >= fixed || is_last) ? std::min(available, fixed) : 0;
    }
    /* Half of a ring is left to the writer, and the other half holds the calls in flight. */
    const size_t shares = 2 * (plan.on_gpu && stream.returns_early ? calls_in_flight : 1);
    size_t count = std::min(available, std::max(capacity(stream) / shares, stream.multiple));
    if (count == available && !stream.drops_remainder && all_ended())
        return count;
    if (stream.pads_frames) {
        count = std::min(count, room * stream.items_per_output);
        if (const size_t whole = count - count % stream.frame_items; whole >= stream.multiple)
            count = whole;
    }
    return count < stream.multiple && !stream.drops_remainder ? count
                                                              : count - count % stream.multiple;
}

/** False if it does not want to, or another block does already. */
bool device_base::stay_awake(bool wanted) const
{
    const device_base *holder = wanted ? nullptr : this;
    awake_block.compare_exchange_strong(holder, wanted ? this : nullptr);
    return awake_block == this;
}

/*
 * Waking late leaves the bus idle, which costs a tenth of the rate where both directions are full.
 * That shows as a backlog, and several readers of one upload fill each other's gaps.
 */
gpufft_flight *device_base::next_flight(const cadence &stream, bool has_backlog)
{
    const bool awake = stay_awake(has_backlog && stream.items_per_output == 1 && !d_in_chain &&
                                  !d_inlets[0].shared);
    return d_flights[(awake ? calls_in_flight : 0) + d_next_flight++ % calls_in_flight].get();
}

/** For the head of a chain: waits for about `count` items to arrive, and returns those that have.
 */
size_t device_base::await_uploads(const cadence &stream, size_t count, size_t available)
{
    const size_t least =
        std::min(count, std::max({count / 2, stream.multiple, stream.frame_items}));
    size_t items = available;
    for (size_t port = 0; port < d_inlets.size(); port++) {
        const inlet &input = d_inlets[port];
        if (input.mirrored)
            continue;
        const size_t item_bytes = input_signature()->sizeof_stream_item(static_cast<int>(port));
        const gpufft_wanted_bytes wanted{input.from.skipped_bytes + input_offset() * item_bytes,
                                         least * item_bytes, count * item_bytes,
                                         available * item_bytes};
        size_t bytes = 0;
        check(gpufft_ring_await_upload(input.shared, &wanted, &bytes));
        items = std::min(items, bytes / item_bytes);
    }
    return items;
}

/** True if it slept, for a batch that the writer does not make, or for the rest of a frame. */
bool device_base::gather(const cadence &stream, paced_reader &input, size_t available)
{
    if (stream.awaits_frames && available < stream.frame_items && d_intake.patience() > 1 &&
        d_intake.gather(input, stream.frame_items, d_intake.patience()))
        return true;
    return !d_writers_batch && d_intake.gather(input, capacity(stream) / 4);
}

/** Whether an input lacks the batch that another has, as a chain's branches do for a moment. */
bool device_base::awaits_a_branch(const gr_vector_int &available)
{
    const auto [least, most] = std::minmax_element(available.begin(), available.end());
    d_awaited_branch = !d_awaited_branch && d_in_chain && *least < *most / 16 &&
                       size_t{1} * *most * input_signature()->sizeof_stream_item(0) >= mebibyte;
    return d_awaited_branch;
}

/** Calls process() on what follows the calls in flight. With no flight, it waits by spinning. */
gpufft_progress device_base::start_call(gpufft_flight *flight,
                                        const gr_vector_const_void_star &inputs, size_t count,
                                        const gr_vector_void_star &outputs, size_t room)
{
    d_inputs = inputs;
    for (size_t port = 0; port < inputs.size(); port++) {
        const inlet &input = d_inlets[port];
        const size_t item_bytes = input_signature()->sizeof_stream_item(static_cast<int>(port));
        const uint64_t first_byte = input.from.skipped_bytes + input_offset() * item_bytes;
        d_inputs[port] =
            input.from.first_view
                ? input.from.ring->base() + first_byte % bytes_of(input.from.ring)
                : static_cast<const char *>(inputs[port]) + d_in_flight.consumed * item_bytes;
        if (input.lent)
            d_inputs[port] = input.lent + first_byte;
        if (input.shared)
            gpufft_ring_note_written(input.shared, first_byte + count * item_bytes);
    }
    d_outputs = outputs;
    for (size_t port = 0; port < outputs.size() && d_in_flight.produced > 0; port++) {
        const buffer_sptr ring = detail()->output(port);
        char *next =
            static_cast<char *>(outputs[port]) + d_in_flight.produced * ring->get_sizeof_item();
        /* Where the ring's own pointer will stand by then. */
        const bool wraps = is_double_mapped(ring) && next >= ring->base() + bytes_of(ring);
        d_outputs[port] = wraps ? next - bytes_of(ring) : next;
    }
    const handle<gpufft_flight, leave_flight> current_flight(flight);
    gpufft_flight_board(flight);
    return process(d_inputs, count, d_outputs, room);
}

/*
 * Starts a call on the input that is not in flight, and returns what has become ready. A large call
 * is left in flight while there is more to do, and is then waited for, usually asleep. A small one
 * is waited for at once, which is quickest, and one within a chain leaves nothing to wait for.
 */
gpufft_progress device_base::advance(const cadence &stream, const gr_vector_const_void_star &inputs,
                                     size_t available, const gr_vector_void_star &outputs,
                                     size_t room)
{
    const size_t item_bytes = input_signature()->sizeof_stream_item(0);
    const size_t large_items =
        std::max(std::min(mebibyte / item_bytes, capacity(stream) / 8), stream.multiple);
    available -= d_in_flight.consumed;
    if (!d_calls.empty())
        room = std::min(room, room_past_flights(room));
    size_t count = call_items(stream, available, room);
    const bool uploads = std::any_of(d_inlets.begin(), d_inlets.end(),
                                     [](const inlet &input) { return !input.mirrored; });
    const bool flies =
        d_uses_gpu && stream.returns_early && ((d_in_chain && !uploads) || count >= large_items);
    if (flies && d_in_chain && uploads)
        count = call_items(stream, await_uploads(stream, count, available), room);
    if (d_calls.empty() && !flies)
        return start_call(nullptr, inputs, count, outputs, room);

    /* Behind a call that moved nothing, as a finished block's do, the flights would never drain. */
    const gpufft_progress last = d_calls.empty() ? gpufft_progress{} : d_calls.back().done;
    if (d_calls.empty() || (flies && last.consumed + last.produced > 0 &&
                            room >= last.produced / 2 + stream.outputs_per_item)) {
        gpufft_flight *flight =
            next_flight(stream, !d_calls.empty() || available - count >= large_items);
        const gpufft_progress done = start_call(flight, inputs, count, outputs, room);
        d_calls.push_back({flight, done});
        d_in_flight.consumed += done.consumed;
        d_in_flight.produced += done.produced;
        if (!d_in_chain && d_calls.size() < calls_in_flight &&
            available - done.consumed >= large_items)
            return {};
    }
    const call oldest = d_calls.front();
    check(gpufft_flight_wait(oldest.flight));
    d_calls.pop_front();
    d_in_flight.consumed -= oldest.done.consumed;
    d_in_flight.produced -= oldest.done.produced;
    return oldest.done;
}

int device_base::general_work(int noutput_items, gr_vector_int &ninput_items,
                              gr_vector_const_void_star &input_items,
                              gr_vector_void_star &output_items)
{
    if (!error().empty() || (d_calls.empty() && has_finished()) || (d_flushing && !holds_output()))
        return WORK_DONE;
    /*
     * This relies on GNU Radio's judging a call by d_produce_or. After one that gave nothing, it
     * waits until no reader is inside work(), which a busy one hardly ever leaves. Ours often give
     * nothing, so each counts as having produced.
     */
    detail()->d_produce_or = 1;
    const cadence stream = current_cadence();
    const auto emptiest = std::min_element(ninput_items.begin(), ninput_items.end());
    const size_t available = *emptiest, room = noutput_items;
    paced_reader *reader = d_inlets[emptiest - ninput_items.begin()].reader;
    if (reader && d_intake.may_wait() && gather(stream, *reader, available))
        return 0;
    /* A scrap would cost each block behind this one as much as a batch does. */
    if (awaits_a_branch(ninput_items)) {
        std::this_thread::sleep_for(branch_wait);
        return 0;
    }

    gpufft_progress done{};
    d_intake.begin_work();
    const bool worked = guarded([&] {
        d_flushing |= available == 0 && d_calls.empty() &&
                      available_at(*detail()->input(emptiest - ninput_items.begin())) == 0;
        if (d_flushing)
            done.produced = flush(output_items, room);
        else if (available > 0 || !d_calls.empty())
            done = advance(stream, input_items, available, output_items, room);
    });
    if (!worked)
        return WORK_DONE;
    d_intake.end_work(done.consumed, done.produced < room && d_calls.empty());
    if (d_intake.was_slow(plan.horizon_s / 4))
        allow_batch(4 * d_threads * stream.frame_items);
    consume_each(static_cast<int>(done.consumed));
    wake_origins();
    return static_cast<int>(done.produced);
}

} // namespace gr::gpufft
