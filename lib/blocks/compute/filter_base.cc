/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/filter_base.h"

namespace gr::gpufft
{
namespace
{

/* A sample's outputs may be spread over calls, so no ring need hold more of them than this. */
constexpr uint64_t most_outputs_per_item = 4096;

} // namespace

void filter_base::open_filter(gpufft_filter_config config, rate_ratio ratio, size_t sample_bytes,
                              size_t output_bytes)
{
    config.threads = d_threads;
    d_filter = create<decltype(d_filter)>(gpufft_filter_create, c_device(), &config);
    d_hop = gpufft_filter_hop(filter());
    d_ratio = ratio;
    d_cadence.items_per_output = std::max<uint64_t>(ratio.inputs / ratio.outputs, 1);
    d_cadence.outputs_per_item =
        std::min((ratio.outputs - 1) / ratio.inputs + 1, most_outputs_per_item);
    /* An output comes with the first of its `decimation` samples, but their tags may go on it. */
    if (ratio.outputs == 1 && config.stride == 0 && config.lag == 0)
        d_cadence.multiple = ratio.inputs;
    d_cadence.drops_remainder = d_end == ragged_end::nothing;
    if (ratio.outputs != ratio.inputs || config.stride != 0)
        set_tag_propagation_policy(TPP_CUSTOM);
    set_item_bytes(sample_bytes, output_bytes);
    state_ratio(ratio);
}

/** A cadence holds only whole ratios. */
void filter_base::state_ratio(rate_ratio ratio)
{
    set_relative_rate(ratio.outputs, ratio.inputs);
}

bool filter_base::start()
{
    const bool started = device_base::start();
    const std::lock_guard guard(d_stride_mutex);
    state_ratio(d_ratio);
    return started;
}

void filter_base::change_stride(double stride, rate_ratio ratio)
{
    const std::lock_guard guard(d_stride_mutex);
    check(gpufft_filter_set_stride(filter(), stride));
    d_ratio_is_new |= ratio.outputs != d_ratio.outputs || ratio.inputs != d_ratio.inputs;
    d_ratio = ratio;
}

void filter_base::change_phase(double phase)
{
    const std::lock_guard guard(d_stride_mutex);
    check(gpufft_filter_set_phase(filter(), phase));
    d_new_phase = phase;
}

cadence filter_base::current_cadence() const
{
    cadence stream = d_cadence;
    stream.convolve(d_hop, gpufft_device_is_gpu(c_device()), d_stock_holds_frames);
    return stream;
}

void filter_base::begin_stream(bool fresh)
{
    d_tags.begin(*this);
    if (!fresh)
        return;
    const std::lock_guard guard(d_stride_mutex);
    check(gpufft_filter_reset(filter()));
    if (d_new_phase)
        check(gpufft_filter_set_phase(filter(), *d_new_phase));
    d_tags.set_ratio(d_ratio, 0, 0);
    d_ratio_is_new = false;
    d_tagged_ahead = 0;
}

gpufft_progress filter_base::process(const gr_vector_const_void_star &inputs, size_t count,
                                     gr_vector_void_star &outputs, size_t room)
{
    const std::lock_guard guard(d_stride_mutex);
    if (std::exchange(d_ratio_is_new, false)) {
        state_ratio(d_ratio);
        d_tags.set_ratio(d_ratio, input_offset(), output_offset());
        if (const std::optional<double> hz = d_tags.output_rate_hz())
            add_item_tag(0, output_offset(), pmt::intern("rx_rate"), pmt::from_double(*hz));
    }
    d_new_phase.reset();
    gpufft_progress done{};
    check(gpufft_filter_process(filter(), inputs[0], count, outputs[0], room, &done));
    /* A sample is consumed with the last of its outputs, but its tags belong on the first. */
    const bool has_begun_next = done.consumed < count && d_ratio.outputs > d_ratio.inputs;
    const size_t tagged = std::max(done.consumed + has_begun_next, d_tagged_ahead);
    forward_tags(tagged, [this](std::vector<tag_t> &tags) {
        const auto is_sent = [this](const tag_t &tag) {
            return tag.offset < input_offset() + d_tagged_ahead;
        };
        tags.erase(std::remove_if(tags.begin(), tags.end(), is_sent), tags.end());
        d_tags.restate(tags, output_offset());
    });
    d_tagged_ahead = tagged - done.consumed;
    return done;
}

} // namespace gr::gpufft
