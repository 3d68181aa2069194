/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/shape.h>

#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/elementwise.h>
#include <gpufft/selector.h>

#include <cmath>

namespace gr::gpufft
{
namespace
{

size_t checked_bytes(size_t item_bytes, size_t items = 1)
{
    if (item_bytes == 0 || items == 0 || items > GPUFFT_MAX_ITEM_BYTES / item_bytes)
        throw std::invalid_argument(
            std::string(items == 1 ? "itemsize" : "itemsize times nitems_per_block") +
            " must be from 1 to " + std::to_string(GPUFFT_MAX_ITEM_BYTES));
    return item_bytes * items;
}

/** Copies items where its neighbours have them: on the GPU, on the host or, as a view, not at all.
 */
class copying_block : public device_base
{
protected:
    copying_block(size_t item_bytes, const device_options &options)
        : device_base(options, 1), d_item_bytes(checked_bytes(item_bytes))
    {
    }

    void begin_stream(bool /*fresh*/) override
    {
        d_selector.reset();
        if (d_is_view)
            return;
        const auto host =
            create<handle<gpufft_device, gpufft_device_close>>(gpufft_device_open, "cpu");
        const gpufft_selector_config config{d_item_bytes};
        d_selector = create<decltype(d_selector)>(gpufft_selector_create,
                                                  d_uses_gpu ? c_device() : host.get(), &config);
    }

    /** NULL items give zeros. */
    void copy(const void *items, const gr_vector_void_star &outputs, size_t port, size_t count,
              size_t step = 1)
    {
        if (!d_is_view)
            check(gpufft_selector_process(d_selector.get(), items, step, outputs[port], count));
    }

    const size_t d_item_bytes;
    mutable std::mutex d_mutex; /**< Guards what setters change. */

private:
    handle<gpufft_selector, gpufft_selector_destroy> d_selector;
};

/** Gives each `taken` items of its input as `given` items. One of the two is 1. */
class regrouping_block : public copying_block
{
protected:
    regrouping_block(size_t item_bytes, size_t taken, size_t given, const device_options &options)
        : copying_block(item_bytes, options), d_taken(taken), d_given(given)
    {
        set_item_bytes(checked_bytes(item_bytes, given), checked_bytes(item_bytes, taken));
    }

    const size_t d_taken, d_given;

private:
    cadence current_cadence() const final
    {
        cadence stream{d_taken, d_taken, d_taken};
        stream.drops_remainder = true;
        stream.outputs_per_item = d_given;
        stream.does = cadence::role::reshapes;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const size_t vectors = std::min(count / d_taken, room / d_given);
        copy(inputs[0], outputs, 0, vectors * d_taken * d_given);
        return {vectors * d_taken, vectors * d_given};
    }
};

struct stream_to_vector_impl final : stream_to_vector, regrouping_block {
    stream_to_vector_impl(const char *name, size_t item_bytes, size_t items,
                          const device_options &options)
        : gr::block(name, any_item(), any_item()), regrouping_block(item_bytes, items, 1, options)
    {
    }

    unsigned decimation() const override { return static_cast<unsigned>(d_taken); }
};

struct vector_to_stream_impl final : vector_to_stream, regrouping_block {
    vector_to_stream_impl(const char *name, size_t item_bytes, size_t items,
                          const device_options &options)
        : gr::block(name, any_item(), any_item()), regrouping_block(item_bytes, 1, items, options)
    {
    }

    unsigned interpolation() const override { return static_cast<unsigned>(d_given); }
};

class head_impl final : public head, public copying_block
{
public:
    head_impl(const char *name, size_t item_bytes, uint64_t length, const device_options &options)
        : gr::block(name, any_item(), any_item()), copying_block(item_bytes, options),
          d_length(length)
    {
        set_ports({1, 1, {item_bytes}}, {0, 1, {item_bytes}});
    }

    void reset() override { d_passed = 0; }
    void set_length(uint64_t items) override { d_length = items; }

private:
    cadence current_cadence() const override
    {
        cadence stream;
        stream.does = cadence::role::reshapes;
        return stream;
    }

    uint64_t remaining() const
    {
        const uint64_t length = d_length;
        return length - std::min<uint64_t>(length, d_passed);
    }

    bool has_finished() const override { return remaining() == 0; }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        count = std::min<uint64_t>(std::min(count, room), remaining());
        copy(inputs[0], outputs, 0, count);
        d_passed += count;
        return {count, count};
    }

    std::atomic<uint64_t> d_length, d_passed = 0;
};

class delay_impl final : public delay, public copying_block
{
public:
    delay_impl(const char *name, size_t item_bytes, int items, const device_options &options)
        : gr::block(name, any_item(GPUFFT_MAX_INPUTS), any_item(GPUFFT_MAX_INPUTS)),
          copying_block(item_bytes, options)
    {
        d_delay = static_cast<int>(at_least(0, items, "delay"));
        const ports streams{1, GPUFFT_MAX_INPUTS, {item_bytes}};
        set_ports(streams, streams);
        set_tag_propagation_policy(TPP_CUSTOM);
        message_port_register_in(pmt::intern("dly"));
        set_msg_handler(pmt::intern("dly"), [this](const pmt::pmt_t &message) { obey(message); });
    }

    int dly() const override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        return d_delay;
    }

    void set_dly(int items) override
    {
        items = raised_to(0, items, "delay");
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_owed += items - std::exchange(d_delay, items);
    }

    bool check_topology(int ninputs, int noutputs) override
    {
        return ninputs == noutputs && copying_block::check_topology(ninputs, noutputs);
    }

private:
    void obey(const pmt::pmt_t &message)
    {
        try_to_set("delay", [&] {
            const double items = to_number(pmt::is_pair(message) ? pmt::cdr(message) : message);
            if (!(std::abs(items) <= INT32_MAX))
                throw std::invalid_argument("it is out of range");
            set_dly(static_cast<int>(items));
        });
    }

    cadence current_cadence() const override
    {
        cadence stream;
        stream.held_items = std::min<size_t>(dly(), GPUFFT_MAX_ITEM_BYTES / d_item_bytes);
        stream.does = cadence::role::copies;
        return stream;
    }

    /* unlock() empties every ring, so the branch must be delayed anew. */
    void begin_stream(bool fresh) override
    {
        copying_block::begin_stream(fresh);
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_owed = d_delay;
    }

    /** Takes up to `most` from what is owed, if that has its sign. */
    size_t pay(int64_t most)
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        const int64_t paid =
            std::clamp(d_owed, std::min<int64_t>(most, 0), std::max<int64_t>(most, 0));
        d_owed -= paid;
        return static_cast<size_t>(std::abs(paid));
    }

    bool holds_output() const override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        return d_owed > 0;
    }

    size_t flush(gr_vector_void_star &outputs, size_t room) override
    {
        const size_t zeros = pay(static_cast<int64_t>(room));
        for (size_t port = 0; port < outputs.size(); port++)
            copy(nullptr, outputs, port, zeros);
        return zeros;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        if (const size_t zeros = flush(outputs, room))
            return {0, zeros};
        const size_t dropped = pay(-static_cast<int64_t>(count));
        const size_t copied = dropped ? 0 : std::min(count, room);
        for (size_t port = 0; port < outputs.size(); port++)
            copy(inputs[port], outputs, port, copied);
        forward_tags(dropped + copied, [&](std::vector<tag_t> &tags) {
            for (tag_t &tag : tags)
                tag.offset = output_offset() + (dropped ? 0 : tag.offset - input_offset());
        });
        return {dropped + copied, copied};
    }

    int d_delay = 0;
    int64_t d_owed = 0; /**< Zeros still to give or, below 0, items still to drop. */
};

class keep_one_in_n_impl final : public keep_one_in_n, public copying_block
{
public:
    keep_one_in_n_impl(const char *name, size_t item_bytes, int n, const device_options &options)
        : gr::block(name, any_item(), any_item()), copying_block(item_bytes, options)
    {
        set_n(static_cast<int>(at_least(1, n, "n")));
        set_item_bytes(item_bytes, item_bytes);
        set_tag_propagation_policy(TPP_CUSTOM);
    }

    void set_n(int n) override
    {
        const size_t step = raised_to(1, n, "n");
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_step = step;
        d_skip = step - 1;
    }

private:
    cadence current_cadence() const override
    {
        cadence stream{d_step};
        stream.does = cadence::role::copies;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        const size_t step = d_step, skip = d_skip;
        const auto kept_before = [&](size_t item) { return (item + step - 1 - skip) / step; };
        count = std::min(count, skip + room * step);
        const size_t kept = kept_before(count);
        d_skip = skip + kept * step - count;
        guard.unlock();
        if (relative_rate_d() != step)
            set_relative_rate(uint64_t{1}, step);

        if (kept > 0)
            copy(static_cast<const char *>(inputs[0]) + skip * d_item_bytes, outputs, 0, kept,
                 step);
        forward_tags(count, [&](std::vector<tag_t> &tags) {
            for (tag_t &tag : tags)
                tag.offset = output_offset() + kept_before(tag.offset - input_offset());
        });
        return {count, kept};
    }

    std::atomic<size_t> d_step = 1;
    size_t d_skip = 0; /**< Items before the next one that is kept. */
};

} // namespace
} // namespace gr::gpufft

#include "twins/shape.inc"
