/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_BREAKS_H
#define GPUFFT_BLOCKS_COMPUTE_BREAKS_H

/* A monitor's breaks, as they come from stream tags and from setters. */

#include <gnuradio/buffer.h>
#include <gnuradio/tags.h>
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

    /** Points into this object. */
    gpufft_retune retune() const;
};

/** Whether a tag is rx_freq, rx_rate or rx_time. */
bool is_break(const tag_t &tag);

/** Throws if the tag's value is of the wrong type. */
stream_break to_break(const tag_t &tag);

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

    /** The latest centre and rate that are still waiting. */
    stream_break latest() const;

private:
    mutable std::mutex d_mutex;
    std::weak_ptr<buffer> d_input;
    std::vector<stream_break> d_waiting;
};

} // namespace gr::gpufft

#endif
