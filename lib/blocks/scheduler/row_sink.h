/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_ROW_SINK_H
#define GPUFFT_BLOCKS_SCHEDULER_ROW_SINK_H

#include "blocks/row_tags.h"
#include "blocks/support.h"

#include <gnuradio/io_signature.h>

#include <limits>

namespace gr::gpufft
{

/**
 * A sink for a monitor's rows that hears of the stream's end while its neighbours still listen.
 *
 * The scheduler ends a sink with an empty ring, and its message neighbours, without calling it. So
 * the last row taken stays in the ring until the next one arrives or the writer is done.
 */
class row_sink : public fallible_block
{
public:
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &available, gr_vector_const_void_star &inputs,
                     gr_vector_void_star &outputs) override;
    bool stop() override;

protected:
    static io_signature::sptr input_signature(int bins);

    virtual void take(const float *levels, const gpufft_row &row, gpufft_trace trace) = 0;

    /** At the stream's end and at each stop, after which more rows may follow. */
    virtual void flush() = 0;

private:
    /** Takes what is in the ring. True if that is the end of the stream. */
    bool drain();

    row_reader d_rows;
    int d_taken = 0; /**< Rows still in the ring that have been taken: 0 or 1. */
};

/** For a C config, which would read 0 as its default. */
inline double keep_zero(double value)
{
    return value == 0 ? std::numeric_limits<double>::min() : value;
}

} // namespace gr::gpufft

#endif
