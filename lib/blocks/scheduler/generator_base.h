/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SCHEDULER_GENERATOR_BASE_H
#define GPUFFT_BLOCKS_SCHEDULER_GENERATOR_BASE_H

#include "blocks/scheduler/ring_block.h"

#include <gpufft/flight.h>

namespace gr::gpufft
{

/** A source that computes its items: on its GPU if a reader is there, and else on the host. */
class generator_base : public ring_block
{
public:
    bool check_topology(int ninputs, int noutputs) override;
    int general_work(int noutput_items, gr_vector_int &ninput_items,
                     gr_vector_const_void_star &input_items,
                     gr_vector_void_star &output_items) override;

protected:
    generator_base(size_t item_bytes, const device_options &options);

    /** At each start: the device that generate() is to work on. */
    virtual void settle_on(gpufft_device *device) = 0;
    virtual void generate(const gr_vector_void_star &outputs, size_t count) = 0;

private:
    using flight_handle = handle<gpufft_flight, gpufft_flight_destroy>;

    cadence current_cadence() const final;
    void begin_stream(bool fresh) final;

    flight_handle d_flight;
};

} // namespace gr::gpufft

#endif
