/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_ROW_SINK_H
#define GPUFFT_BLOCKS_SCHEDULER_ROW_SINK_H

#include "blocks/row_tags.h"
#include "blocks/scheduler/followed_sink.h"
#include "blocks/scheduler/neighbours.h"
#include "blocks/support.h"

#include <gnuradio/io_signature.h>
#include <gpufft/ring.h>

#include <limits>

namespace gr::gpufft
{

/** A sink for a monitor's rows. */
class row_sink : public fallible_block, public follows_writer, public followed_sink
{
public:
    void forecast(int noutput_items, gr_vector_int &required) override;
    int general_work(int noutput_items, gr_vector_int &available, gr_vector_const_void_star &inputs,
                     gr_vector_void_star &outputs) override;
    bool start() override;
    bool stop() override;

    /** It is set before it starts. If not, a fault drops its rows, and the flowgraph goes on. */
    bool ends_at_fault = true;

protected:
    struct further_input {
        const float *levels;
        gpufft_trace trace;
    };

    /** Inputs after the first are other traces of the same rows. */
    static io_signature::sptr input_signature(int bins, int most_inputs = 1);

    /** For take(): its rows on the inputs after the first. */
    const std::vector<further_input> &further_inputs() const { return d_further; }

    /** At each start, if reads_on_device: its C object must work there, as the rows may be
     * nowhere else. */
    virtual void use_device(const std::string &name) {}

    /** At least one row. Only the first may follow a break. */
    virtual void take(const float *levels, const std::vector<gpufft_row> &rows,
                      gpufft_trace trace) = 0;

    /** At the stream's end and at each stop, after which more rows may follow. */
    virtual void flush() = 0;

private:
    /** Takes what is in the ring. True if that is the end of the stream. */
    bool drain();

    void read_further_inputs(size_t skipped_rows);

    std::vector<row_reader> d_rows; /**< For each input. */
    std::vector<further_input> d_further;
    std::vector<gpufft_row> d_batch;
    handle<gpufft_ring, gpufft_ring_close> d_ring; /**< Keeps the mirror after its writer ends. */
};

/** For a C config, which would read 0 as its default. */
inline double keep_zero(double value)
{
    return value == 0 ? std::numeric_limits<double>::min() : value;
}

} // namespace gr::gpufft

#endif
