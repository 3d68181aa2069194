/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/source_base.h"

#include "blocks/scheduler/ring_size.h"
#include "blocks/values.h"

#include <gnuradio/block_detail.h>

#include <algorithm>

namespace gr::gpufft
{

source_base::source_base(const device_options &options, int nthreads)
    : ring_block(options, std::max(nthreads, 1)),
      d_reading_threads(at_least(0, nthreads, "nthreads"))
{
}

/*
 * One half of the ring feeds a GPU's calls in flight, and the other keeps every thread reading. A
 * larger ring falls out of the processor's cache.
 */
cadence source_base::current_cadence() const
{
    cadence stream;
    stream.gpu_ring_bytes = 64 * mebibyte;
    stream.does = cadence::role::reads;
    stream.writes_mirror = false;
    return stream;
}

bool source_base::readers_are_done() const
{
    for (int port = 0; port < detail()->noutputs(); port++)
        for (const input_port &reader : readers_of(detail()->output(port)))
            if (!reader.block->detail()->done())
                return false;
    return true;
}

void source_base::take_only(const internal::stream_part &part)
{
    d_part = part;
    d_position = d_lost_in_part = 0;
    d_end = part.skipped_samples + part.samples;
    d_shift_s.reset();
    d_began.reset();
    d_skipped_mark = d_first_mark = std::nullopt;
    d_is_finished = d_is_draining = false;
}

double source_base::seconds_in_part() const
{
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(now - d_began.value_or(now)).count();
}

void source_base::add_tags(size_t offset, const mark &said, unsigned port)
{
    const auto add = [&](const char *key, const pmt::pmt_t &value) {
        add_item_tag(port, nitems_written(port) + offset, pmt::intern(key), value, alias_pmt());
    };
    if (said.rate_hz != 0)
        add("rx_rate", pmt::from_double(said.rate_hz));
    if (said.center_hz)
        add("rx_freq", pmt::from_double(*said.center_hz));
    if (said.time)
        add("rx_time", from_time(*said.time));
    d_first_mark = d_first_mark.value_or(said);
}

bool source_base::ends_part(const mark &said)
{
    if (!d_first_mark)
        return false;
    if (d_part.keeps_rate && said.rate_hz != d_first_mark->rate_hz) {
        d_logger->warn("the sender's rate has changed to {:.10g} MS/s, so the input ends here",
                       said.rate_hz / 1e6);
        return true;
    }
    return said.time && d_first_mark->time &&
           gpufft_time_between(*d_first_mark->time, *said.time) >= d_part.seconds;
}

void source_base::tag(size_t offset, mark said, unsigned port)
{
    if (said.time && d_part.time_s) {
        d_shift_s = d_shift_s.value_or(*d_part.time_s - gpufft_time_between({}, *said.time));
        said.time = gpufft_time_add(*said.time, *d_shift_s);
    }
    const uint64_t sample = d_position + offset;
    if (sample < d_part.skipped_samples) {
        d_skipped_mark = said;
        d_skipped_mark_at = sample;
    } else if (sample >= d_end || ends_part(said)) {
        d_end = std::min(d_end, sample);
    } else {
        add_tags(offset, said, port);
        d_lost_in_part += sample > d_part.skipped_samples ? said.lost_samples : 0;
    }
}

/** How many of the delivered items are within the part. No delivery spans its start. */
size_t source_base::count_off(size_t delivered)
{
    const uint64_t first = std::exchange(d_position, std::min(d_position + delivered, d_end));
    if (first >= d_part.skipped_samples)
        return d_position - first;
    if (d_position == d_part.skipped_samples && d_skipped_mark) {
        mark said = *d_skipped_mark;
        if (said.time)
            said.time = gpufft_time_add(
                *said.time, static_cast<double>(d_position - d_skipped_mark_at) / said.rate_hz);
        add_tags(0, said, 0);
    }
    return 0;
}

bool source_base::stop()
{
    rest();
    return ring_block::stop();
}

int source_base::general_work(int noutput_items, gr_vector_int &ninput_items,
                              gr_vector_const_void_star &input_items,
                              gr_vector_void_star &output_items)
{
    /* After a call that it takes for fruitless, GNU Radio leaves a source alone for 250 ms. */
    detail()->d_produce_or = 1;
    d_began = d_began.value_or(std::chrono::steady_clock::now());
    const buffer_sptr ring = detail()->output(0);
    if (d_is_finished && !std::exchange(d_is_draining, true))
        d_end = std::min(d_end, d_position + most_waiting());
    if (d_position == d_end)
        return WORK_DONE;
    const uint64_t limit = d_position < d_part.skipped_samples ? d_part.skipped_samples : d_end;
    const size_t count = std::min<uint64_t>(noutput_items, std::min(limit, d_end) - d_position);
    std::optional<size_t> ready;
    guarded([&] {
        if (is_double_mapped(ring)) {
            char *base = const_cast<char *>(ring->base());
            const size_t place = static_cast<char *>(output_items[0]) - base;
            ready = deliver({base, ring->bufsize(), place / ring->get_sizeof_item(), count});
        } else {
            /* A custom kind of ring moves its contents between calls. */
            ready = deliver({output_items[0], count, 0, count});
            rest();
        }
    });
    const bool has_ended = !ready || (d_is_draining && *ready == 0);
    return has_ended ? WORK_DONE : static_cast<int>(count_off(*ready));
}

} // namespace gr::gpufft
