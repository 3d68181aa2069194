/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/shape.h>

#include "blocks/compute/copying_block.h"
#include "blocks/scheduler/generator_base.h"

#include <gnuradio/block_detail.h>

namespace gr::gpufft
{
namespace
{

/** Gives each `taken` items of its input as `given` items. One of the two is 1. */
class regrouping_block : public copying_block
{
protected:
    regrouping_block(size_t item_bytes, size_t taken, size_t given, const device_options &options)
        : copying_block(item_bytes, options), d_taken(taken), d_given(given)
    {
        set_item_bytes(checked_bytes(item_bytes, given, "nitems_per_block"),
                       checked_bytes(item_bytes, taken, "nitems_per_block"));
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
        copy_items(inputs[0], outputs, 0, vectors * d_taken * d_given);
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

class head_impl final : public head, public passing_block
{
public:
    head_impl(const char *name, size_t item_bytes, uint64_t length, const device_options &options)
        : gr::block(name, any_item(), any_item()), passing_block(item_bytes, options),
          d_length(length)
    {
        set_ports({1, 1, {item_bytes}}, {0, 1, {item_bytes}});
    }

    void reset() override { d_passed = 0; }
    void set_length(uint64_t items) override { d_length = items; }

private:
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
        d_passed += count;
        return pass(inputs, outputs, count);
    }

    std::atomic<uint64_t> d_length, d_passed = 0;
};

class skiphead_impl final : public skiphead, public passing_block
{
public:
    skiphead_impl(const char *name, size_t item_bytes, uint64_t items,
                  const device_options &options)
        : gr::block(name, any_item(), any_item()), passing_block(item_bytes, options), d_left(items)
    {
        set_item_bytes(item_bytes, item_bytes);
        set_tag_propagation_policy(TPP_CUSTOM);
    }

private:
    cadence current_cadence() const override
    {
        cadence stream = passing_block::current_cadence();
        /* No stream is so long that the limit matters. */
        stream.skipped_bytes = std::min(d_left, (uint64_t{1} << 56) / d_item_bytes) * d_item_bytes;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        if (const size_t skipped = std::min<uint64_t>(count, d_left)) {
            d_left -= skipped;
            return {skipped, 0};
        }
        count = std::min(count, room);
        forward_tags(count, [&](std::vector<tag_t> &tags) {
            for (tag_t &tag : tags)
                tag.offset += output_offset() - input_offset();
        });
        return pass(inputs, outputs, count);
    }

    uint64_t d_left; /**< Items still to skip. */
};

class null_sink_impl final : public null_sink, public passing_block
{
public:
    null_sink_impl(const char *name, size_t item_bytes, const device_options &options)
        : gr::block(name, any_item(), any_item()), passing_block(item_bytes, options)
    {
        set_ports({1, io_signature::IO_INFINITE, {item_bytes}}, {});
    }

private:
    cadence current_cadence() const override
    {
        cadence stream = passing_block::current_cadence();
        stream.gpu_ring_bytes = 0;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star & /*inputs*/, size_t count,
                            gr_vector_void_star & /*outputs*/, size_t /*room*/) override
    {
        return {count, 0};
    }
};

/** No reader writes a ring, so one lap of zeros lasts. */
class null_source_impl final : public null_source, public generator_base
{
public:
    null_source_impl(const char *name, size_t item_bytes, const device_options &options)
        : gr::block(name, any_item(), any_item()),
          generator_base(checked_bytes(item_bytes), options), d_config{item_bytes}
    {
        set_ports({}, {1, io_signature::IO_INFINITE, {item_bytes}});
    }

private:
    void settle_on(gpufft_device *device) override
    {
        d_selector = create<decltype(d_selector)>(gpufft_selector_create, device, &d_config);
        d_given = 0;
    }

    void generate(const gr_vector_void_star &outputs, size_t count) override
    {
        for (size_t port = 0; port < outputs.size(); port++)
            if (d_given < detail()->output(port)->bufsize())
                check(gpufft_selector_process(d_selector.get(), nullptr, 1, outputs[port], count));
        d_given += count;
    }

    const gpufft_selector_config d_config;
    handle<gpufft_selector, gpufft_selector_destroy> d_selector;
    uint64_t d_given = 0;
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
        try_to_set("delay", [&] { set_dly(to_count(message)); });
    }

    cadence current_cadence() const override
    {
        cadence stream;
        stream.held_items = std::min<size_t>(dly(), GPUFFT_MAX_ITEM_BYTES / d_item_bytes);
        stream.does = cadence::role::copies;
        /* It heads one of several branches, whose launches all wait for one driver. */
        stream.gpu_ring_bytes *= 2;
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
            copy_items(nullptr, outputs, port, zeros);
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
            copy_items(inputs[port], outputs, port, copied);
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
            copy_items(static_cast<const char *>(inputs[0]) + skip * d_item_bytes, outputs, 0, kept,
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
