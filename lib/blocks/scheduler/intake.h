/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_INTAKE_H
#define GPUFFT_BLOCKS_SCHEDULER_INTAKE_H

/* How long a block lets its input gather into a batch. */

#include "blocks/scheduler/paced_reader.h"

#include <algorithm>
#include <chrono>

namespace gr::gpufft
{

class intake
{
public:
    explicit intake(double max_wait_s) : d_max_wait(max_wait_s) {}

    /** Whether only the input limited the last spell of work, and it has not waited since. */
    bool may_wait() const { return d_may_wait; }

    /** Sleeps if a larger batch, up to `batch_items`, is worth waiting for. True if it slept. */
    bool gather(paced_reader &input, size_t batch_items, double patience = 1);

    /** How many times `max_wait_s` keeps work like the last to a hundredth of a core, up to 50. */
    double patience() const { return std::min(d_work / seconds(50e-6), 50.0); }

    /** Around each spell of work. `drained` says that only the input limited it. */
    void begin_work();
    void end_work(size_t consumed_items, bool drained);

    /** Whether the last spell was longer than `work_s`, and than the idle time before it. */
    bool was_slow(double work_s) const { return d_work > seconds(work_s) && d_work > d_idle; }

private:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    seconds d_max_wait;
    clock::time_point d_work_began, d_work_ended;
    seconds d_idle{}, d_work{};
    size_t d_consumed = 0;
    bool d_may_wait = false;
    unsigned d_waits_to_skip = 0, d_penalty = 1, d_unchecked_waits = 0;
};

/** A reader's items, and whether its ring is done, from under the ring's lock. */
size_t available_at(buffer_reader &input);
bool has_ended(buffer_reader &input);

} // namespace gr::gpufft

#endif
