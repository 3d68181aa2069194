/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/paced_reader.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cmath>

namespace gr::gpufft
{
namespace
{

/*
 * The mean is over this many horizons. At the start every reader is fast, until the rings after it
 * are full, and only this part of that burst counts. Nor does a pause of the host count for much.
 */
constexpr double remembered_horizons = 8;

/*
 * Only a reader that takes gigabytes a second, and so does next to nothing, gets larger calls than
 * from stock: this part of what it takes within the horizon, up to a limit.
 */
constexpr double calls_in_a_horizon = 128;
constexpr size_t largest_call_bytes = size_t{1} << 20;

/** buffer_add_reader() makes only GNU Radio's own kinds, and the list of readers is protected. */
struct reader_list : gr::buffer {
    static std::vector<buffer_reader *> &of(gr::buffer &ring)
    {
        return ring.*&reader_list::d_readers;
    }

    static void add(gr::buffer &ring, buffer_reader *reader)
    {
        const gr::thread::scoped_lock guard(*ring.mutex());
        of(ring).push_back(reader);
    }

    static void remove(gr::buffer &ring, buffer_reader *reader)
    {
        const gr::thread::scoped_lock guard(*ring.mutex());
        std::vector<buffer_reader *> &readers = of(ring);
        readers.erase(std::remove(readers.begin(), readers.end(), reader), readers.end());
    }
};

} // namespace

lagging_reader::lagging_reader(const buffer_sptr &ring, const block_sptr &woken,
                               std::function<size_t()> lag)
    : buffer_reader(ring, 0, woken), d_lag(std::move(lag))
{
    /* Tags are dropped behind the reader that has read the least, which must not be this one. */
    d_abs_read_offset = UINT64_MAX;
    reader_list::add(*ring, this);
}

paced_reader::paced_reader(buffer_reader_sptr replaced, const block_sptr &block)
    : buffer_reader(replaced->buffer(), replaced->get_read_index(), block),
      d_replaced(std::move(replaced)), d_lagging(d_buffer, block, [this] { return lag(); })
{
    d_abs_read_offset = d_replaced->nitems_read();
    declare_sample_delay(d_replaced->sample_delay());
    reader_list::add(*d_buffer, this);
    reader_list::remove(*d_buffer, d_replaced.get());
}

/* A reader that is destroyed throws unless it finds itself on the list. No block runs by then. */
paced_reader::~paced_reader()
{
    reader_list::of(*d_buffer).push_back(d_replaced.get());
}

paced_reader &paced_reader::at(const block_sptr &block, int port, const limits &limits)
{
    const buffer_reader_sptr present = block->detail()->input(port);
    auto paced = std::dynamic_pointer_cast<paced_reader>(present);
    if (!paced)
        block->detail()->set_input(port, paced = std::make_shared<paced_reader>(present, block));

    const gr::thread::scoped_lock guard(*paced->mutex());
    paced->d_limits = limits;
    paced->d_measured_at = clock::now();
    paced->d_measured_items = paced->nitems_read();
    paced->d_recent_items = 0;
    paced->measure();
    return *paced;
}

int paced_reader::items_available() const
{
    return static_cast<int>(std::min(backlog(), d_call_items));
}

void paced_reader::measure()
{
    const clock::time_point now = clock::now();
    const double horizons = seconds(now - d_measured_at).count() / d_limits.horizon_s;
    /* unlock() restarts the count. */
    const uint64_t taken = nitems_read() - std::min(nitems_read(), d_measured_items);
    const double items = d_recent_items =
        d_recent_items * std::exp(-horizons / remembered_horizons) +
        static_cast<double>(taken) / remembered_horizons;
    d_measured_at = now;
    d_measured_items = nitems_read();

    d_window = std::min({capacity(), d_limits.most_items,
                         std::max(d_limits.least_items, static_cast<size_t>(items))});
    const size_t large_call = std::min(static_cast<size_t>(items / calls_in_a_horizon),
                                       largest_call_bytes / get_sizeof_item());
    d_call_items = d_limits.small_calls ? std::max(d_limits.least_items - 1, large_call) : SIZE_MAX;
}

/* As in a real ring of the window's size, one item stays empty. */
size_t paced_reader::lag()
{
    measure();
    size_t room = d_window - 1 - std::min(backlog(), d_window - 1);
    if (d_limits.half_calls)
        room = std::min(room, d_window / 2);
    /* Scraps of room would cut a fast writer's batches to the size of its reader's calls. */
    if (d_window > 2 * d_limits.least_items && room < d_window / 8)
        room = 0;
    return capacity() - 1 - room;
}

size_t paced_reader::window()
{
    const gr::thread::scoped_lock guard(*mutex());
    return d_window;
}

void paced_reader::allow(size_t items)
{
    const gr::thread::scoped_lock guard(*mutex());
    measure();
    d_recent_items = std::max(d_recent_items, static_cast<double>(items));
}

void paced_reader::guard(const buffer_sptr &origin, const block_sptr &woken, size_t parts,
                         uint64_t skipped_bytes)
{
    follow_in_origin();
    const size_t unused = origin->bufsize() - origin->bufsize() / parts;
    const auto lag = [this, unused, skipped_bytes, ring = origin.get()]() -> size_t {
        const uint64_t first = d_guarded_items, written = ring->nitems_written();
        if (first == UINT64_MAX)
            return 0;
        const uint64_t needed =
            (skipped_bytes + first * get_sizeof_item()) / ring->get_sizeof_item();
        return unused + written - std::min(written, needed);
    };
    d_origin_guard = std::make_unique<lagging_reader>(origin, woken, lag);
}

} // namespace gr::gpufft
