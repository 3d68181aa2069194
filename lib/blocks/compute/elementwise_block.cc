/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/elementwise_block.h"

#include "internal/operations.h"

namespace gr::gpufft
{
namespace
{

/** What is left of an operation whose second port, of input or of output, is not connected. */
gpufft_operation with_one_port(gpufft_operation operation)
{
    switch (operation) {
    case GPUFFT_OPERATION_TO_PARTS:
        return GPUFFT_OPERATION_REAL_PART;
    case GPUFFT_OPERATION_TO_POLAR:
        return GPUFFT_OPERATION_MAGNITUDE;
    case GPUFFT_OPERATION_FROM_PARTS:
    case GPUFFT_OPERATION_FROM_POLAR:
        return GPUFFT_OPERATION_FROM_REAL;
    default:
        return operation;
    }
}

} // namespace

elementwise_block::elementwise_block(const gpufft_elementwise_config &config,
                                     const device_options &options, size_t taken, size_t given)
    : device_base(options, 1), d_taken(taken), d_given(given), d_operation(config.operation),
      d_config(config)
{
    const int needed = static_cast<int>(gpufft_operation_inputs(d_operation));
    d_config.inputs = needed ? needed : 2;
    d_step = create<decltype(d_step)>(gpufft_elementwise_create, c_device(), &d_config);
    d_config.constants = nullptr;
    const bool has_option = with_one_port(d_operation) != d_operation;
    set_ports({needed && !has_option ? needed : 1,
               needed ? needed : GPUFFT_MAX_INPUTS,
               {gpufft_elementwise_input_bytes(d_step.get()) / taken}},
              {1,
               has_option && needed == 1 ? 2 : 1,
               {gpufft_elementwise_output_bytes(d_step.get()) / given}});
}

/* Only now is it known which ports are in use. No operation that has a choice has constants. */
bool elementwise_block::check_topology(int ninputs, int noutputs)
{
    gpufft_elementwise_config config = d_config;
    config.inputs = ninputs;
    config.operation = ninputs + noutputs == 2 ? with_one_port(d_operation) : d_operation;
    if (config.inputs != d_config.inputs || config.operation != d_config.operation) {
        d_step = create<decltype(d_step)>(gpufft_elementwise_create, c_device(), &config);
        d_config = config;
    }
    return device_base::check_topology(ninputs, noutputs);
}

void elementwise_block::set_constants(const void *constants, size_t count)
{
    check(gpufft_elementwise_set_constants(d_step.get(), static_cast<const float *>(constants),
                                           count));
}

cadence elementwise_block::current_cadence() const
{
    cadence stream{d_taken, d_taken, d_taken};
    stream.drops_remainder = true;
    stream.outputs_per_item = d_given;
    return stream;
}

void elementwise_block::begin_stream(bool fresh)
{
    if (fresh)
        check(gpufft_elementwise_reset(d_step.get()));
}

gpufft_progress elementwise_block::process(const gr_vector_const_void_star &inputs, size_t count,
                                           gr_vector_void_star &outputs, size_t room)
{
    const size_t items = std::min(count / d_taken, room / d_given);
    check(gpufft_elementwise_process_outputs(d_step.get(), inputs.data(), outputs.data(), items));
    return {items * d_taken, items * d_given};
}

} // namespace gr::gpufft
