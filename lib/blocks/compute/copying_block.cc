/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/copying_block.h"

#include "blocks/values.h"

#include <cmath>

namespace gr::gpufft
{

size_t checked_bytes(size_t item_bytes, size_t items, const char *argument)
{
    if (item_bytes == 0 || items == 0 || items > GPUFFT_MAX_ITEM_BYTES / item_bytes)
        throw std::invalid_argument(
            (items == 1 ? "itemsize" : "itemsize times " + std::string(argument)) +
            " must be from 1 to " + std::to_string(GPUFFT_MAX_ITEM_BYTES));
    return item_bytes * items;
}

int to_count(const pmt::pmt_t &message)
{
    const double count = to_number(pmt::is_pair(message) ? pmt::cdr(message) : message);
    if (!(std::abs(count) <= INT32_MAX))
        throw std::invalid_argument("it is out of range");
    return static_cast<int>(count);
}

copying_block::copying_block(size_t item_bytes, const device_options &options)
    : device_base(options, 1), d_item_bytes(checked_bytes(item_bytes))
{
}

void copying_block::begin_stream(bool /*fresh*/)
{
    d_selector.reset();
    if (d_is_view)
        return;
    const auto host = create<handle<gpufft_device, gpufft_device_close>>(gpufft_device_open, "cpu");
    work_on(d_uses_gpu ? c_device() : host.get());
}

void copying_block::work_on(gpufft_device *device)
{
    const gpufft_selector_config config{d_item_bytes};
    d_selector = create<decltype(d_selector)>(gpufft_selector_create, device, &config);
}

void copying_block::copy_items(const void *items, const gr_vector_void_star &outputs, size_t port,
                               size_t count, size_t step)
{
    if (!d_is_view)
        check(gpufft_selector_process(d_selector.get(), items, step, outputs[port], count));
}

gpufft_progress copying_block::pass(const gr_vector_const_void_star &inputs,
                                    const gr_vector_void_star &outputs, size_t count)
{
    for (size_t port = 0; port < outputs.size(); port++)
        copy_items(inputs[port], outputs, port, count);
    return {count, count};
}

cadence passing_block::current_cadence() const
{
    cadence stream;
    stream.does = cadence::role::reshapes;
    return stream;
}

gating_block::gating_block(size_t item_bytes, bool crosses_tags, const device_options &options)
    : copying_block(item_bytes, options), d_crosses_tags(crosses_tags),
      d_waiting_tags(GPUFFT_MAX_INPUTS)
{
    set_tag_propagation_policy(TPP_CUSTOM);
}

bool gating_block::check_topology(int ninputs, int noutputs)
{
    return ninputs == noutputs && copying_block::check_topology(ninputs, noutputs);
}

const std::vector<tag_t> &gating_block::tags_at(size_t port, size_t count)
{
    d_tags.clear();
    if (tag_propagation_policy() == TPP_CUSTOM)
        get_tags_in_range(d_tags, port, input_offset(), input_offset() + count);
    return d_tags;
}

gpufft_progress gating_block::pass_with_tags(const gr_vector_const_void_star &inputs,
                                             const gr_vector_void_star &outputs, size_t count)
{
    for (size_t input = 0; input < inputs.size() && count > 0; input++) {
        const auto give = [&](tag_t tag, uint64_t item) {
            tag.offset = output_offset() + item;
            for (size_t output = 0; output < outputs.size(); output++)
                if (d_crosses_tags || output == input)
                    add_item_tag(output, tag);
        };
        for (const tag_t &tag : std::exchange(d_waiting_tags[input], {}))
            give(tag, 0);
        for (const tag_t &tag : tags_at(input, count))
            give(tag, tag.offset - input_offset());
    }
    return pass(inputs, outputs, count);
}

gpufft_progress gating_block::drop(size_t count)
{
    static const pmt::pmt_t rate = pmt::intern("rx_rate"), frequency = pmt::intern("rx_freq");
    for (size_t input = 0; input < d_inlets.size(); input++)
        for (const tag_t &tag : tags_at(input, count)) {
            std::vector<tag_t> &waiting = d_waiting_tags[input];
            const auto older = std::find_if(waiting.begin(), waiting.end(),
                                            [&](const tag_t &each) { return each.key == tag.key; });
            if (older != waiting.end())
                *older = tag;
            else if (tag.key == rate || tag.key == frequency)
                waiting.push_back(tag);
        }
    return {count, 0};
}

} // namespace gr::gpufft
