/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/followed_sink.h"

#include "blocks/scheduler/intake.h"

#include <gnuradio/block.h>

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

namespace gr::gpufft
{

void followed_sink::add_follower(std::shared_ptr<row_follower> follower)
{
    d_followers.push_back(std::move(follower));
    d_flushed = false;
}

int followed_sink::items_required(buffer_reader &input) const
{
    return has_ended(input) || has_paused() ? 1 : d_taken + 1;
}

void followed_sink::expect_more(double step_s)
{
    const double patience_s = std::fmin(1 + 2 * step_s, 1e6);
    d_overdue_at = clock::now() + std::chrono::milliseconds(std::llround(1000 * patience_s));
    d_is_overdue = false;
}

void followed_sink::heed_pause()
{
    constexpr std::chrono::milliseconds further_patience{1500};
    if (!d_overdue_at || !has_paused())
        return;
    const bool is_long = std::exchange(d_is_overdue, true);
    d_overdue_at = is_long ? std::nullopt : std::optional(*d_overdue_at + further_patience);
    pause(is_long);
}

int followed_sink::end_after_followers()
{
    d_flushed = true;
    for (const std::shared_ptr<row_follower> &follower : d_followers)
        if (!follower->caught_up) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            return 0;
        }
    return gr::block::WORK_DONE;
}

void followed_sink::let_go()
{
    d_taken = 0;
    d_overdue_at.reset();
    d_followers.clear();
    d_flushed = true;
}

double followed_sink::followers_reach_samples() const
{
    double least = std::numeric_limits<double>::infinity();
    for (const std::shared_ptr<row_follower> &follower : d_followers)
        least = std::min(least, follower->reach_samples);
    return least;
}

} // namespace gr::gpufft
