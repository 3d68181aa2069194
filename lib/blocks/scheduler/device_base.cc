/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/device_base.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/fft/fft.h>
#include <gpufft/sizes.h>

#include <algorithm>
#include <cstdlib>

namespace gr::gpufft
{
namespace
{

constexpr size_t mebibyte = size_t{1} << 20;
constexpr size_t largest_ring_bytes = 1024 * mebibyte; /* GNU Radio counts items in an int. */
constexpr size_t largest_default_ring_bytes = 256 * mebibyte;

/* An odd vector length can make GNU Radio round a ring up to gigabytes. Those are staged. */
constexpr size_t largest_pinned_bytes = 576 * mebibyte;

device_base *as_ours(const block_sptr &block)
{
    return dynamic_cast<device_base *>(block.get());
}

/** The items that a ring would hold if none of our blocks had enlarged it. */
size_t stock_ring_items(const buffer_sptr &buffer)
{
    constexpr double default_bytes = 65536;
    double items = std::max(4.0, default_bytes / static_cast<double>(buffer->get_sizeof_item()));
    const block_sptr writer = buffer->link();
    if (!as_ours(writer))
        items =
            std::max({items, 2.0 * writer->output_multiple(), 2.0 * writer->min_noutput_items()});
    for (int port = 0; port < writer->detail()->noutputs(); port++)
        if (writer->detail()->output(port) == buffer)
            items = std::max(items, static_cast<double>(writer->min_output_buffer(port)));

    const gr::thread::scoped_lock guard(*buffer->mutex());
    for (size_t i = 0; i < buffer->nreaders(); i++)
        if (const block_sptr reader = buffer->reader(i)->link(); !as_ours(reader))
            items = std::max(items, 2 * (reader->output_multiple() / reader->relative_rate() +
                                         reader->history()));
    return static_cast<size_t>(items);
}

void leave_flight(gpufft_flight *flight)
{
    gpufft_flight_board(nullptr);
}

bool is_empty(const gpufft_progress &progress)
{
    return progress.consumed == 0 && progress.produced == 0;
}

double checked_wait(double max_wait_s)
{
    if (!(max_wait_s >= 0.0 && max_wait_s <= 1.0))
        throw std::invalid_argument("max_wait_s must be from 0 to 1, not " +
                                    std::to_string(max_wait_s));
    return max_wait_s;
}

/* At load, so that it also guards what plans through the C API in the same process. */
const bool shares_planner_lock =
    (gpufft_set_planner_lock([] { gr::fft::planner::mutex().lock(); },
                             [] { gr::fft::planner::mutex().unlock(); }),
     true);

} // namespace

gpufft_window to_window(const window_spec &window)
{
    if (const auto *name = std::get_if<std::string>(&window))
        return {name->c_str(), nullptr, 0};
    const auto &taps = std::get<std::vector<float>>(window);
    return {nullptr, taps.data(), taps.size()};
}

gpufft_format to_format(const std::string &format)
{
    gpufft_format parsed{};
    check(gpufft_format_parse(format.c_str(), &parsed));
    return parsed;
}

device_base::device_base(const device_options &options, int nthreads)
    : d_threads(at_least(1, nthreads, "nthreads")), d_asked_ring_bytes(options.ring_bytes),
      d_intake(checked_wait(options.max_wait_s))
{
    if (options.ring_bytes > largest_ring_bytes)
        throw std::invalid_argument("ring_bytes must be at most " +
                                    std::to_string(largest_ring_bytes) + ", not " +
                                    std::to_string(options.ring_bytes));
    d_device = create<decltype(d_device)>(gpufft_device_open, options.device.c_str());

    d_last_flight = create<flight_handle>(gpufft_flight_create, c_device(), false);
    d_next_flight = create<flight_handle>(gpufft_flight_create, c_device(), false);
    d_lone_flight = create<flight_handle>(gpufft_flight_create, c_device(), true);

    static std::atomic_flag told = ATOMIC_FLAG_INIT;
    if (options.device == "auto" && !told.test_and_set()) {
        /* Asking why would start a GPU that the user has turned down. */
        const char *chosen = std::getenv("GPUFFT_DEVICE");
        const char *reason =
            chosen && device() == chosen ? "GPUFFT_DEVICE says so" : gpufft_no_gpu_reason();
        d_logger->info("gpufft runs on {:s}{:s}{:s}", gpufft_device_name(c_device()),
                       *reason ? ": " : "", reason);
    }
}

std::string device_base::device() const
{
    return gpufft_device_name(c_device());
}

uint64_t device_base::bytes_uploaded() const
{
    return gpufft_device_read_counters(c_device()).bytes_uploaded;
}

uint64_t device_base::bytes_downloaded() const
{
    return gpufft_device_read_counters(c_device()).bytes_downloaded;
}

void device_base::set_item_bytes(size_t input_bytes, size_t output_bytes, int outputs)
{
    set_input_signature(io_signature::make(1, 1, static_cast<int>(input_bytes)));
    set_output_signature(io_signature::make(outputs, outputs, static_cast<int>(output_bytes)));
}

void device_base::warn_of_bluestein(const char *argument, size_t size)
{
    gpufft_size_class size_class{};
    uint64_t good = 0;
    check(gpufft_size_class_of(size, &size_class));
    check(gpufft_optimal_size(size, &good));
    if (size_class == GPUFFT_SIZE_BLUESTEIN)
        d_logger->warn(
            "{:s} {:d} has a prime factor above 127, so it needs Bluestein's method: several times "
            "the work and memory, and more rounding error. The next good size is {:d}",
            argument, size, good);
}

bool device_base::batches() const
{
    return gpufft_device_is_gpu(c_device()) || d_threads > 1;
}

bool device_base::shares_device_with(const block_sptr &neighbour) const
{
    return as_ours(neighbour) && as_ours(neighbour)->device() == device();
}

/* Half a ring is in flight, and should hold enough frames to keep the pipeline full. */
size_t device_base::ring_bytes(const cadence &stream) const
{
    if (d_asked_ring_bytes > 0)
        return d_asked_ring_bytes;
    const size_t frame_bytes = stream.frame_items * input_signature()->sizeof_stream_item(0);
    const size_t bytes =
        gpufft_device_is_gpu(c_device())
            ? std::max(stream.gpu_ring_bytes, 16 * frame_bytes)
            : d_threads * std::max((d_threads > 1 ? 4 : 1) * mebibyte, 4 * frame_bytes);
    return std::min(bytes, largest_default_ring_bytes);
}

/*
 * GNU Radio makes the rings on both sides twice as large as one output multiple needs. So the
 * multiple and the rate are what gives the right rings until start() sets the true ones.
 */
bool device_base::check_topology(int ninputs, int noutputs)
{
    d_intake.prepare();
    const cadence stream = current_cadence();
    const size_t half_bytes = ring_bytes(stream) / 2;
    const size_t input_bytes = input_signature()->sizeof_stream_item(0),
                 output_bytes = output_signature()->sizeof_stream_item(0);
    const size_t fitting_inputs = half_bytes / input_bytes,
                 fitting_outputs = half_bytes / output_bytes;
    const size_t roomy_outputs =
        std::min(fitting_outputs, std::max<size_t>(4, mebibyte / 4 / output_bytes));

    size_t outputs = std::clamp<size_t>(fitting_inputs / stream.items_per_output, roomy_outputs,
                                        fitting_outputs);
    const size_t inputs = outputs < fitting_inputs / stream.items_per_output
                              ? outputs * stream.items_per_output
                              : fitting_inputs;
    for (int port = 0; port < noutputs; port++)
        if (max_output_buffer(port) > 0)
            outputs = std::min<size_t>(outputs, max_output_buffer(port) / 2);
    outputs = std::max<size_t>(outputs, 1);
    set_output_multiple(static_cast<int>(outputs));
    set_relative_rate(uint64_t{outputs}, uint64_t{std::max(inputs, stream.multiple)});
    return true;
}

/** Holds the ring, which keeps a mirror alive. Returns it if it is small enough to pin. */
gpufft_ring *device_base::open_ring(const buffer_sptr &buffer)
{
    const size_t bytes = buffer->bufsize() * buffer->get_sizeof_item();
    if (!gpufft_device_is_gpu(c_device()) ||
        buffer->get_mapping_type() != buffer_mapping_type::double_mapped)
        return nullptr;
    auto ring = create<ring_handle>(gpufft_ring_open, c_device(),
                                    const_cast<char *>(buffer->base()), bytes);
    gpufft_ring *held = d_rings.emplace_back(buffer, std::move(ring)).second.get();
    return bytes <= std::max(largest_pinned_bytes, 2 * d_asked_ring_bytes) ? held : nullptr;
}

void device_base::pin(gpufft_ring *ring)
{
    if (ring && gpufft_ring_pin(ring) != GPUFFT_OK && !std::exchange(d_told_of_staging, true))
        d_logger->warn("a ring cannot be pinned ({:s}), so it is staged, which is slower",
                       gpufft_last_error());
}

void device_base::open_output(const buffer_sptr &buffer, bool may_mirror)
{
    gpufft_ring *ring = open_ring(buffer);
    size_t readers = 0, beside = 0;
    {
        const gr::thread::scoped_lock guard(*buffer->mutex());
        readers = buffer->nreaders();
        for (size_t i = 0; i < readers; i++)
            beside += shares_device_with(buffer->reader(i)->link());
    }
    /* Without room for a mirror, the samples go through the host. */
    const bool mirrored =
        ring && may_mirror && beside > 0 && gpufft_ring_mirror(ring, beside < readers) == GPUFFT_OK;
    if (!mirrored || beside < readers)
        pin(ring);
}

/* Every block has started before any works, so a reader finds the mirror that its writer made. */
bool device_base::start()
{
    const cadence stream = current_cadence();
    set_output_multiple(1);
    set_relative_rate(uint64_t{1}, stream.items_per_output);

    const buffer_sptr input = detail()->input(0)->buffer();
    d_writer_batches = as_ours(input->link()) && as_ours(input->link())->batches();
    const bool narrow =
        !as_ours(input->link()) && input->get_mapping_type() == buffer_mapping_type::double_mapped;
    d_intake.start(shared_from_base<gr::block>(),
                   std::max(stock_ring_items(input), 2 * stream.multiple), narrow);

    guarded([&] {
        gpufft_ring *ring = open_ring(input);
        if (!shares_device_with(input->link()))
            pin(ring);
        for (int port = 0; port < detail()->noutputs(); port++)
            open_output(detail()->output(port), stream.writes_mirror);
        begin_stream(std::exchange(d_last_detail, detail()).lock() != detail());
    });
    return true;
}

bool device_base::stop()
{
    /* The rings must outlast the work on them, whose output is dropped with the rest. */
    for (const auto *flight : {&d_last_flight, &d_next_flight, &d_lone_flight})
        gpufft_flight_wait(flight->get());
    d_in_flight = {};
    d_rings.clear();
    d_intake.stop();
    return true;
}

void device_base::forecast(int noutput_items, gr_vector_int &required)
{
    if (d_intake.ended())
        required[0] = holds_output() ? 0 : 1;
    else
        required[0] = static_cast<int>(std::min(current_cadence().multiple, d_intake.capacity()));
}

/* The scheduler ends a writer when such a ring is full, which for ours could take very long. */
bool device_base::readers_are_done() const
{
    for (int port = 0; port < detail()->noutputs(); port++) {
        const buffer_sptr buffer = detail()->output(port);
        if (!buffer->done())
            continue;
        const size_t full = stock_ring_items(buffer);
        const gr::thread::scoped_lock guard(*buffer->mutex());
        size_t done = 0;
        for (size_t i = 0; i < buffer->nreaders(); i++) {
            const buffer_reader *reader = buffer->reader(i);
            if (reader->link()->detail()->done() &&
                (++done == buffer->nreaders() ||
                 static_cast<size_t>(reader->items_available()) >= full))
                return true;
        }
    }
    return false;
}

size_t device_base::call_items(const cadence &stream, size_t available, size_t room) const
{
    /* Half of the ring is left to the writer, and the other half holds one call or two. */
    const size_t shares = gpufft_device_is_gpu(c_device()) && stream.lingers ? 4 : 2;
    size_t count =
        std::min(available, std::max((d_intake.capacity() + 1) / shares, stream.multiple));
    if (count == available && d_intake.ended())
        return count;
    if (stream.pads_frames) {
        count = std::min(count, room * stream.items_per_output);
        if (const size_t whole = count - count % stream.frame_items; whole >= stream.multiple)
            count = whole;
    }
    return count < stream.multiple ? count : count - count % stream.multiple;
}

/*
 * Starts a call on the input that is not in flight, and returns what has become ready. A large call
 * is left in flight while there is more to do, and is otherwise waited for asleep. A small one is
 * waited for at once, which is quickest.
 */
gpufft_progress device_base::advance(const cadence &stream, const void *input, size_t available,
                                     gr_vector_void_star &outputs, size_t room)
{
    const size_t item_bytes = input_signature()->sizeof_stream_item(0);
    const size_t large_items =
        std::max(std::min(mebibyte / item_bytes, d_intake.capacity() / 8), stream.multiple);
    const gpufft_progress last = d_in_flight;
    available -= last.consumed;
    room -= last.produced;
    const size_t count = call_items(stream, available, room);
    const bool large = gpufft_device_is_gpu(c_device()) && stream.lingers && count >= large_items;
    const bool alone = is_empty(last) && (!large || available - count < large_items);

    gpufft_progress next{};
    if (is_empty(last) || (large && room >= last.produced / 2 + 1)) {
        d_outputs = outputs;
        for (void *&output : d_outputs)
            output = static_cast<char *>(output) +
                     last.produced * output_signature()->sizeof_stream_item(0);
        const handle<gpufft_flight, leave_flight> boarded(
            large ? (alone ? d_lone_flight : d_next_flight).get() : nullptr);
        gpufft_flight_board(boarded.get());
        next = process(static_cast<const char *>(input) + last.consumed * item_bytes, count,
                       d_outputs, room);
    }
    if (alone) {
        check(gpufft_flight_wait(d_lone_flight.get()));
        return next;
    }
    check(gpufft_flight_wait(d_last_flight.get()));
    std::swap(d_last_flight, d_next_flight);
    d_in_flight = next;
    return last;
}

int device_base::general_work(int noutput_items, gr_vector_int &ninput_items,
                              gr_vector_const_void_star &input_items,
                              gr_vector_void_star &output_items)
{
    if (readers_are_done())
        return WORK_DONE;
    /*
     * After a call that gave nothing, the scheduler waits until no reader is inside work(), which a
     * busy one hardly ever leaves. Ours often give nothing, so each counts as having produced.
     */
    detail()->d_produce_or = 1;
    const cadence stream = current_cadence();
    const size_t batch = batches()            ? d_intake.capacity() / 4
                         : stream.pads_frames ? stream.frame_items
                                              : 0;
    if (!d_writer_batches && d_intake.gather(batch))
        return 0;

    const size_t available = ninput_items[0], room = noutput_items;
    gpufft_progress done{};
    d_intake.begin_work();
    const bool worked = guarded([&] {
        if (available > 0)
            done = advance(stream, input_items[0], available, output_items, room);
        else if (d_intake.available() == 0)
            done.produced = flush(output_items);
    });
    if (!worked)
        return WORK_DONE;
    consume_each(static_cast<int>(done.consumed));
    d_intake.end_work(done.consumed, done.produced < room && is_empty(d_in_flight));
    return static_cast<int>(done.produced);
}

} // namespace gr::gpufft
