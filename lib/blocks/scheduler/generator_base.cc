/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/scheduler/generator_base.h"

namespace gr::gpufft
{

generator_base::generator_base(size_t item_bytes, const device_options &options)
    : ring_block(options, 1),
      d_flight(create<flight_handle>(gpufft_flight_create, c_device(), true))
{
    set_ports({}, {1, 1, {item_bytes}});
}

/* Like a copy, it is cheap enough anywhere to go where its neighbours are. */
cadence generator_base::current_cadence() const
{
    cadence stream;
    stream.does = cadence::role::copies;
    return stream;
}

/* It fills all the room that there is, so its readers gain nothing by waiting for more. */
bool generator_base::check_topology(int ninputs, int noutputs)
{
    const bool fits = ring_block::check_topology(ninputs, noutputs);
    plan.batches = true;
    return fits;
}

void generator_base::begin_stream(bool fresh)
{
    const auto host = create<handle<gpufft_device, gpufft_device_close>>(gpufft_device_open, "cpu");
    settle_on(d_uses_gpu ? c_device() : host.get());
}

int generator_base::general_work(int noutput_items, gr_vector_int &ninput_items,
                                 gr_vector_const_void_star &input_items,
                                 gr_vector_void_star &output_items)
{
    /* Within a chain, the flight is left with nothing to wait for. */
    gpufft_flight_board(d_flight.get());
    const bool worked = guarded([&] {
        generate(output_items, noutput_items);
        check(gpufft_flight_wait(d_flight.get()));
    });
    gpufft_flight_board(nullptr);
    return worked ? noutput_items : WORK_DONE;
}

} // namespace gr::gpufft
