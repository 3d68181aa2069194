/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/event_senders.h"

#include "blocks/scheduler/neighbours.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>
#include <set>

namespace gr::gpufft
{
namespace
{

buffer_sptr input_ring(const gr::block &block)
{
    return block.detail()->input(0)->buffer();
}

/** Adds `block`, and all that streams join to it in either direction. */
void gather(const block_sptr &block, std::set<block_sptr> &joined)
{
    if (!joined.insert(block).second)
        return;
    for (int port = 0; port < block->detail()->ninputs(); port++)
        gather(block->detail()->input(port)->buffer()->link(), joined);
    for (int port = 0; port < block->detail()->noutputs(); port++)
        for (const input_port &reader : readers_of(block->detail()->output(port)))
            gather(reader.block, joined);
}

bool counts(const block_sptr &block)
{
    return dynamic_cast<counts_samples *>(block.get()) != nullptr;
}

bool counts_ring(const block_sptr &block, const buffer_sptr &ring)
{
    return counts(block) && input_ring(*block) == ring;
}

std::shared_ptr<const counts_samples> monitor_above(block_sptr block)
{
    while (!counts(block) && block->detail()->ninputs() > 0)
        block = input_ring(*block)->link();
    return std::dynamic_pointer_cast<counts_samples>(block);
}

uint64_t items_read(const gr::block &block)
{
    const buffer_reader_sptr input = block.detail()->input(0);
    const gr::thread::scoped_lock guard(*input->mutex());
    return input->nitems_read();
}

uint64_t items_written(const buffer_sptr &ring)
{
    const gr::thread::scoped_lock guard(*ring->mutex());
    return ring->nitems_written();
}

} // namespace

bool event_senders::reaches(const block_sptr &block, const listener &own_port,
                            std::map<block_sptr, bool> &known)
{
    if (!known.emplace(block, false).second)
        return known[block];
    for (const listener &next : listeners_of(*block)) {
        if (next.block == own_port.block && pmt::eq(next.port, own_port.port))
            d_direct.push_back(block);
        else if (reaches(next.block, own_port, known))
            d_relays.push_back(next);
        else
            continue;
        known[block] = true;
    }
    return known[block];
}

void event_senders::find(const listener &own_port, const std::shared_ptr<row_follower> &follower)
{
    const std::scoped_lock guard(neighbours_mutex(), d_mutex);
    d_ended_threads.clear();
    const buffer_sptr own_ring = input_ring(*own_port.block);
    std::set<block_sptr> joined;
    gather(own_port.block, joined);
    std::map<block_sptr, bool> known{{own_port.block, false}};
    for (const block_sptr &block : joined) {
        auto *sink = dynamic_cast<followed_sink *>(block.get());
        if (!reaches(block, own_port, known) || !sink)
            continue;
        sink->add_follower(follower);
        const bool is_finder = counts(block);
        const block_sptr reader = is_finder ? block : input_ring(*block)->link();
        d_detectors.push_back({block, sink, is_finder, counts_ring(reader, own_ring)});
        if (is_finder && counts_ring(own_ring->link(), input_ring(*block)))
            d_finder_of_rows = sink;
        if (const auto monitor = monitor_above(reader))
            d_monitors.push_back(monitor);
    }
    if (!d_monitors.empty())
        return;
    /* Events may come back from a detector in another process. */
    for (const input_port &reader : readers_of(own_ring))
        if (const auto monitor = std::dynamic_pointer_cast<counts_samples>(reader.block))
            d_monitors.push_back(monitor);
}

void event_senders::forget()
{
    d_direct.clear();
    d_relays.clear();
    d_detectors.clear();
    d_monitors.clear();
    d_finder_of_rows = nullptr;
}

void event_senders::note_end()
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    d_ended_threads.push_back(gr::thread::get_current_thread_id());
}

bool event_senders::have_ended()
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    return std::all_of(d_direct.begin(), d_direct.end(), [this](const block_sptr &sender) {
        return std::count(d_ended_threads.begin(), d_ended_threads.end(), sender->detail()->thread);
    });
}

bool event_senders::have_flushed() const
{
    return std::all_of(d_detectors.begin(), d_detectors.end(),
                       [](const detector &each) { return each.sink->has_flushed(); });
}

size_t event_senders::unread_by_relays() const
{
    size_t count = 0;
    for (const listener &relay : d_relays)
        count += relay.unread();
    return count;
}

std::optional<uint64_t> event_senders::first_sample() const
{
    const uint64_t first = d_monitors.empty() ? 0 : d_monitors.front()->first_number();
    for (const auto &monitor : d_monitors)
        if (monitor->first_number() != first)
            return std::nullopt;
    return first;
}

/*
 * What the monitor had read is judged once the detector has taken the rows that it had written by
 * then. That always comes, however long a row is, so whoever waits for it cannot stall the ring.
 * A finder needs more samples than a ring holds to judge any, so there it is what it has taken.
 */
uint64_t event_senders::judged_items()
{
    uint64_t least = INT64_MAX;
    for (detector &each : d_detectors) {
        if (!each.beside || each.sink->has_flushed())
            continue;
        /* The last item that it has taken stays in its ring. */
        const uint64_t taken = items_read(*each.block) + 1;
        if (each.is_finder) {
            each.judged = relays_catch_up() ? each.judged : taken;
        } else if (taken >= each.rows && !relays_catch_up()) {
            const buffer_sptr rows = input_ring(*each.block);
            each.judged = each.items;
            each.items = items_read(*rows->link());
            each.rows = items_written(rows);
        }
        least = std::min(least, each.judged);
    }
    return least;
}

} // namespace gr::gpufft
