/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/array_block.h>

#include "blocks/scheduler/device_base.h"

#include <gpufft/custom_step.h>

#include <algorithm>

namespace gr::gpufft
{
namespace
{

template <size_t most>
void list_ports(size_t (&list)[most], const std::vector<size_t> &item_bytes,
                const std::string &side)
{
    if (item_bytes.size() > most)
        throw std::invalid_argument("there must be at most " + std::to_string(most) + " " + side +
                                    "s, not " + std::to_string(item_bytes.size()));
    if (std::count(item_bytes.begin(), item_bytes.end(), 0) > 0)
        throw std::invalid_argument("an " + side + "'s items must not be empty");
    std::copy(item_bytes.begin(), item_bytes.end(), list);
}

class array_block_impl final : public array_block, public device_base
{
public:
    array_block_impl(step function, const std::vector<size_t> &input_bytes,
                     const std::vector<size_t> &output_bytes, const device_options &options)
        : gr::block("gpufft_array_block", any_item(), any_item(GPUFFT_MAX_OUTPUTS)),
          device_base(options, 1), d_function(std::move(function)),
          d_chunk_inputs(input_bytes.size()), d_chunk_outputs(output_bytes.size())
    {
        gpufft_custom_step_config config{};
        list_ports(config.input_bytes, input_bytes, "input");
        list_ports(config.output_bytes, output_bytes, "output");
        config.function = d_function ? relay : nullptr;
        config.context = this;
        d_step = create<decltype(d_step)>(gpufft_custom_step_create, c_device(), &config);
        const auto inputs = static_cast<int>(input_bytes.size()),
                   outputs = static_cast<int>(output_bytes.size());
        set_ports({inputs, inputs, input_bytes}, {outputs, outputs, output_bytes});
    }

private:
    /** No exception may pass through the C layer. */
    static bool relay(void *context, const void *const *inputs, void *const *outputs, size_t items)
    {
        auto *self = static_cast<array_block_impl *>(context);
        std::copy_n(inputs, self->d_chunk_inputs.size(), self->d_chunk_inputs.begin());
        std::copy_n(outputs, self->d_chunk_outputs.size(), self->d_chunk_outputs.begin());
        try {
            self->d_function(self->d_chunk_inputs, self->d_chunk_outputs, items);
            return true;
        } catch (const std::exception &fault) {
            self->d_fault = fault.what();
            return false;
        }
    }

    cadence current_cadence() const override
    {
        cadence stream;
        stream.returns_early = false;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const size_t items = std::min(count, room);
        const gpufft_status status =
            gpufft_custom_step_process(d_step.get(), inputs.data(), outputs.data(), items);
        if (!d_fault.empty())
            throw std::runtime_error("the function failed: " + d_fault);
        check(status);
        return {items, items};
    }

    step d_function;
    gr_vector_const_void_star d_chunk_inputs;
    gr_vector_void_star d_chunk_outputs;
    std::string d_fault;
    handle<gpufft_custom_step, gpufft_custom_step_destroy> d_step;
};

} // namespace

array_block::sptr array_block::make(step function, const std::vector<size_t> &input_bytes,
                                    const std::vector<size_t> &output_bytes,
                                    const device_options &options)
{
    return gnuradio::make_block_sptr<array_block_impl>(std::move(function), input_bytes,
                                                       output_bytes, options);
}

} // namespace gr::gpufft
