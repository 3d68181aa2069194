/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/source_base.h"

#include "blocks/scheduler/ring_size.h"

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
    const buffer_sptr ring = detail()->output(0);
    const size_t count = noutput_items;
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
    return ready ? static_cast<int>(*ready) : WORK_DONE;
}

} // namespace gr::gpufft
