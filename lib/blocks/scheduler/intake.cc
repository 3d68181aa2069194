/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/intake.h"

#include <gnuradio/block_detail.h>

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

namespace gr::gpufft
{

void intake::prepare()
{
    if (const auto plugged = d_plugged.lock())
        plugged->lagging.reset();
}

void intake::start(const block_sptr &block, size_t least_items, bool narrow)
{
    const buffer_reader_sptr input = block->detail()->input(0);
    d_readers = d_plugged.lock();
    if (!d_readers || d_readers->own.get() != input.get()) {
        d_plugged = d_readers = std::make_shared<readers>(readers{input, nullptr});
        block->detail()->set_input(0, buffer_reader_sptr(d_readers, input.get()));
    }
    d_capacity = static_cast<size_t>(input->max_possible_items_available());
    d_window = d_least = narrow ? std::min(least_items, d_capacity) : d_capacity;
    if (d_window < d_capacity) {
        const gr::thread::scoped_lock guard(*input->mutex());
        d_readers->lagging =
            buffer_add_reader(input->buffer(), static_cast<int>(d_capacity - d_window), block);
    }
    d_recent_items = 0;
    d_work_ended = clock::now();
    d_may_wait = false;
}

void intake::stop()
{
    d_readers.reset();
}

size_t intake::available() const
{
    const gr::thread::scoped_lock guard(*d_readers->own->mutex());
    return static_cast<size_t>(d_readers->own->items_available());
}

bool intake::ended() const
{
    const gr::thread::scoped_lock guard(*d_readers->own->mutex());
    return d_readers->own->done();
}

/* A block whose calls are long adds little to its delay by taking as long a stretch of input. */
intake::seconds intake::horizon() const
{
    return std::max({1.5 * d_max_wait, seconds(0.006), d_work});
}

bool intake::gather(size_t batch_items)
{
    if (!std::exchange(d_may_wait, false))
        return false;
    const size_t wanted = std::min(batch_items, d_window / 3 * 2), at_first = available();
    if (at_first >= wanted || ended())
        return false;
    /* Counted from the last work, so input that comes seldom is never held. */
    const seconds allowed = d_max_wait - seconds(clock::now() - d_work_began);
    const seconds expected =
        horizon() * (static_cast<double>(wanted - at_first) / std::max(d_recent_items, 1.0));
    const seconds half = std::min(allowed, expected) / 2;
    if (half < seconds(25e-6))
        return false;
    if (d_waits_to_skip > 0) {
        d_waits_to_skip--;
        return false;
    }

    std::this_thread::sleep_for(half);
    const size_t halfway = available();
    if (halfway < wanted)
        std::this_thread::sleep_for(half);
    /* In a graph with feedback the input stops until we answer. Then wait ever more rarely. */
    constexpr unsigned largest_penalty = 4096;
    if (halfway >= wanted || available() > halfway) {
        d_penalty = std::max(1U, d_penalty / 8);
    } else {
        d_waits_to_skip = d_penalty - 1;
        d_penalty = std::min(d_penalty * 8, largest_penalty);
    }
    return true;
}

void intake::begin_work()
{
    d_work_began = clock::now();
    d_idle = d_work_began - d_work_ended;
}

void intake::end_work(size_t consumed_items, bool drained)
{
    d_work_ended = clock::now();
    d_work = d_work_ended - d_work_began;
    d_may_wait = drained;

    /* Only idle time counts, or a block slowed by small batches would keep them small. */
    const double elapsed = std::max(d_idle / horizon(), 1e-6);
    const double weight = -std::expm1(-elapsed);
    d_recent_items += weight * (static_cast<double>(consumed_items) / elapsed - d_recent_items);
    if (!d_readers->lagging)
        return;
    d_recent_items = std::min(d_recent_items, 16.0 * static_cast<double>(d_capacity));

    /* The lagging reader never moves back, so space that the writer has been given stays its. */
    const size_t target = std::clamp(static_cast<size_t>(d_recent_items), d_least, d_capacity);
    const size_t window = std::max(target, d_window - std::min(d_window, consumed_items));
    d_readers->lagging->update_read_pointer(static_cast<int>(consumed_items + window - d_window));
    d_window = window;
}

} // namespace gr::gpufft
