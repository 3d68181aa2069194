/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/intake.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace gr::gpufft
{

size_t available_at(buffer_reader &input)
{
    const gr::thread::scoped_lock guard(*input.mutex());
    return static_cast<size_t>(input.items_available());
}

bool has_ended(buffer_reader &input)
{
    const gr::thread::scoped_lock guard(*input.mutex());
    return input.done();
}

bool intake::gather(paced_reader &input, size_t batch_items, double patience)
{
    d_may_wait = false;
    const size_t wanted = std::min(batch_items, input.window() / 3 * 2),
                 at_first = available_at(input);
    if (at_first >= wanted || has_ended(input))
        return false;
    /* Counted from the last work, so input that comes seldom is never held. */
    const seconds allowed = patience * d_max_wait - seconds(clock::now() - d_work_began);
    const seconds expected = (d_idle + d_work) * static_cast<double>(wanted - at_first) /
                             static_cast<double>(std::max<size_t>(d_consumed, 1));
    const seconds half = std::min(allowed, expected) / 2;
    if (half < seconds(25e-6))
        return false;
    if (d_waits_to_skip > 0) {
        d_waits_to_skip--;
        return false;
    }

    /* Waking costs as much as a short call, so a steady stream is seldom looked at halfway. */
    if (d_unchecked_waits > 0) {
        std::this_thread::sleep_for(2 * half);
        d_unchecked_waits = available_at(input) > at_first ? d_unchecked_waits - 1 : 0;
        return true;
    }
    std::this_thread::sleep_for(half);
    const size_t halfway = available_at(input);
    if (halfway < wanted)
        std::this_thread::sleep_for(half);
    /* In a graph with feedback the input stops until we answer. Then wait ever more rarely. */
    constexpr unsigned largest_penalty = 4096;
    if (halfway >= wanted || available_at(input) > halfway) {
        d_unchecked_waits = d_penalty == 1 && halfway < wanted ? 7 : 0;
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
    d_consumed = consumed_items;
    d_may_wait = drained;
}

} // namespace gr::gpufft
