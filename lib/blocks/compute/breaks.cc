/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/breaks.h"

namespace gr::gpufft
{

gpufft_retune stream_break::retune() const
{
    return {center_freq_hz ? &*center_freq_hz : nullptr,
            sample_rate_hz ? &*sample_rate_hz : nullptr, time ? &*time : nullptr};
}

void requested_breaks::follow(const buffer_sptr &input)
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    d_input = input;
    for (stream_break &change : d_waiting)
        change.offset = 0;
}

void requested_breaks::add(stream_break change)
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    if (const buffer_sptr input = d_input.lock()) {
        const gr::thread::scoped_lock ring_guard(*input->mutex());
        change.offset = input->nitems_written();
    }
    d_waiting.push_back(change);
}

std::optional<stream_break> requested_breaks::first_before(uint64_t end) const
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    if (d_waiting.empty() || d_waiting.front().offset >= end)
        return std::nullopt;
    return d_waiting.front();
}

void requested_breaks::remove_first()
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    d_waiting.erase(d_waiting.begin());
}

stream_break requested_breaks::latest() const
{
    const std::lock_guard<std::mutex> guard(d_mutex);
    stream_break merged;
    for (const stream_break &change : d_waiting) {
        if (change.center_freq_hz && !change.when)
            merged.center_freq_hz = change.center_freq_hz;
        if (change.sample_rate_hz && !change.when)
            merged.sample_rate_hz = change.sample_rate_hz;
    }
    return merged;
}

} // namespace gr::gpufft
