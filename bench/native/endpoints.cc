/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "endpoints.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/io_signature.h>

#include <algorithm>
#include <thread>

namespace bench
{
namespace
{

using seconds = std::chrono::duration<double>;

constexpr std::chrono::microseconds packet_period{1000};

gr::io_signature::sptr ports(int count, size_t item_bytes)
{
    return gr::io_signature::make(count, count, static_cast<int>(item_bytes));
}

} // namespace

source::source(size_t item_bytes, std::string pattern, double items_per_s)
    : gr::sync_block("bench_source", ports(0, 0), ports(1, item_bytes)), d_item_bytes(item_bytes),
      d_pattern(std::move(pattern)), d_items_per_s(items_per_s)
{
}

bool source::start()
{
    d_items = 0;
    d_ring_items = detail()->output(0)->bufsize();
    return true;
}

uint64_t source::await_packet(uint64_t written)
{
    if (written == 0)
        d_began = clock::now();
    const auto due = [this] {
        return static_cast<uint64_t>(seconds(clock::now() - d_began).count() * d_items_per_s);
    };
    const auto packet = static_cast<uint64_t>(seconds(packet_period).count() * d_items_per_s);
    while (due() <= written + packet)
        std::this_thread::sleep_for(packet_period);
    return due() - written;
}

void source::fill(char *output, uint64_t first, uint64_t count) const
{
    const size_t bytes = count * d_item_bytes;
    for (size_t done = 0; done < bytes;) {
        const size_t phase = (first * d_item_bytes + done) % d_pattern.size();
        done += d_pattern.copy(output + done, bytes - done, phase);
    }
}

int source::work(int room, gr_vector_const_void_star & /*inputs*/, gr_vector_void_star &outputs)
{
    const uint64_t written = nitems_written(0);
    const uint64_t end = d_end;
    if (written >= end)
        return WORK_DONE;
    uint64_t count = std::min<uint64_t>(room, end - written);
    if (d_items_per_s > 0)
        count = std::min(count, await_packet(written));
    /* Not all at once in start(): a reader's history lies at the ring's end, and must stay zero. */
    if (written < d_ring_items)
        fill(static_cast<char *>(outputs[0]), written, std::min(count, d_ring_items - written));
    d_items = written + count;
    return static_cast<int>(count);
}

sink::sink(size_t item_bytes)
    : gr::sync_block("bench_sink", ports(1, item_bytes), ports(0, 0)), d_item_bytes(item_bytes)
{
}

std::pair<uint64_t, double> sink::arrival() const
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    return d_arrival;
}

void sink::keep(uint64_t count, uint64_t first)
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    d_first = first;
    d_missing = count;
    d_kept.clear();
}

std::optional<std::pair<uint64_t, std::string>> sink::kept() const
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    if (d_missing > 0)
        return std::nullopt;
    return std::make_pair(d_first, d_kept);
}

bool sink::start()
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    d_arrival = {};
    return true;
}

int sink::work(int count, gr_vector_const_void_star &inputs, gr_vector_void_star & /*outputs*/)
{
    const uint64_t offset = nitems_read(0);
    const uint64_t end = offset + count;
    const std::lock_guard<std::mutex> guard(d_mutex);
    d_arrival = {end, seconds(clock::now().time_since_epoch()).count()};
    if (d_missing > 0 && end > d_first) {
        const uint64_t from = std::max(d_first, offset);
        const uint64_t taken = std::min(d_missing, end - from);
        if (d_kept.empty())
            d_first = from;
        d_kept.append(static_cast<const char *>(inputs[0]) + (from - offset) * d_item_bytes,
                      taken * d_item_bytes);
        d_missing -= taken;
    }
    return count;
}

} // namespace bench
