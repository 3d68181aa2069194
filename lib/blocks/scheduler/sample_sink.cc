/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/sample_sink.h"

#include <gnuradio/block_detail.h>

#include <utility>

namespace gr::gpufft
{

const counts_samples *sample_sink::monitor_beside()
{
    const std::lock_guard<std::mutex> guard(neighbours_mutex());
    for (const input_port &reader : readers_of(detail()->input(0)->buffer()))
        if (const auto *monitor = dynamic_cast<const counts_samples *>(reader.block.get());
            monitor && reader.block->detail()->noutputs() > 0)
            return monitor;
    return nullptr;
}

void sample_sink::forecast(int /*noutput_items*/, gr_vector_int &required)
{
    required[0] = items_required(*detail()->input(0));
}

gpufft_progress sample_sink::process(const gr_vector_const_void_star &inputs, size_t count,
                                     gr_vector_void_star & /*outputs*/, size_t /*room*/)
{
    const size_t item_bytes = input_signature()->sizeof_stream_item(0), taken = d_taken;
    take(static_cast<const char *>(inputs[0]) + taken * item_bytes, input_offset() + taken,
         count - taken);
    d_taken = 1;
    expect_more(0);
    return {count - 1, 0};
}

bool sample_sink::end_once()
{
    return guarded([this] {
        if (!std::exchange(d_ended, true))
            end_stream();
    });
}

int sample_sink::general_work(int noutput_items, gr_vector_int & /*available*/,
                              gr_vector_const_void_star &inputs, gr_vector_void_star &outputs)
{
    /* A ring that another of its readers has ended may still get the writer's last call. */
    const bool input_ended = has_ended(*detail()->input(0));
    gr_vector_int available{static_cast<int>(available_at(*detail()->input(0)))};
    if (available[0] > d_taken && !d_ended)
        return device_base::general_work(noutput_items, available, inputs, outputs);
    if (input_ended)
        return end_once() ? end_after_followers() : WORK_DONE;
    return guarded([this] { heed_pause(); }) ? 0 : WORK_DONE;
}

bool sample_sink::stop()
{
    end_once();
    d_ended = false;
    consume_each(d_taken);
    let_go();
    return device_base::stop();
}

} // namespace gr::gpufft
