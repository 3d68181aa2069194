/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_BREAKS_H
#define GPUFFT_BLOCKS_COMPUTE_BREAKS_H

/* The breaks that a monitor's setters and commands ask for. */

#include <gnuradio/buffer.h>
#include <gpufft/monitor.h>

#include <mutex>
#include <optional>
#include <vector>

namespace gr::gpufft
{

struct stream_break {
    uint64_t offset = 0;
    std::optional<double> center_freq_hz, sample_rate_hz;
    std::optional<gpufft_time> time;
    std::optional<gpufft_time> when; /**< It waits for the sample with this time. */
    bool when_may_date = false;      /**< On a stream with no clock, `when` stands for `time`. */

    /** Points into this object. */
    gpufft_retune retune() const;
};

/** Breaks asked for from any thread. Each falls after the samples that are queued by then. */
class requested_breaks
{
public:
    /** For a ring that starts empty. Breaks that are still waiting move to its start. */
    void follow(const buffer_sptr &input);

    void add(stream_break change);

    /** The earliest break, if it falls before `end`. */
    std::optional<stream_break> first_before(uint64_t end) const;
    void remove_first();

    /** The latest centre and rate that wait only for the stream to reach them. */
    stream_break latest() const;

private:
    mutable std::mutex d_mutex;
    std::weak_ptr<buffer> d_input;
    std::vector<stream_break> d_waiting;
};

} // namespace gr::gpufft

#endif
