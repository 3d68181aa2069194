/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/gates.h>

#include "blocks/compute/copying_block.h"

namespace gr::gpufft
{
namespace
{

/* It is no view, since a view's readers must know at the start where each item lies. */
class copy_impl final : public copy, public gating_block
{
public:
    copy_impl(const char *name, size_t item_bytes, const device_options &options)
        : gr::block(name, any_item(GPUFFT_MAX_INPUTS), any_item(GPUFFT_MAX_INPUTS)),
          gating_block(item_bytes, true, options)
    {
        const ports streams{1, GPUFFT_MAX_INPUTS, {item_bytes}};
        set_ports(streams, streams);
        message_port_register_in(pmt::intern("en"));
        set_msg_handler(pmt::intern("en"), [this](const pmt::pmt_t &message) {
            if (pmt::is_bool(message))
                set_enabled(pmt::to_bool(message));
        });
    }

    void set_enabled(bool enable) override { d_enabled = enable; }
    bool enabled() const override { return d_enabled; }

private:
    cadence current_cadence() const override
    {
        cadence stream;
        stream.does = cadence::role::copies;
        return stream;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        return d_enabled ? pass_with_tags(inputs, outputs, std::min(count, room)) : drop(count);
    }

    std::atomic<bool> d_enabled = true;
};

class tag_gate_impl final : public tag_gate, public passing_block
{
public:
    tag_gate_impl(const char *name, size_t item_bytes, bool propagates,
                  const device_options &options)
        : gr::block(name, any_item(), any_item()), passing_block(item_bytes, options),
          d_propagates(propagates)
    {
        set_item_bytes(item_bytes, item_bytes);
        set_tag_propagation_policy(TPP_CUSTOM);
    }

    void set_propagation(bool propagates) override { d_propagates = propagates; }

    void set_single_key(const std::string &key) override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_key = key;
    }

    std::string single_key() const override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        return d_key;
    }

private:
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        count = std::min(count, room);
        forward_tags(count, [&](std::vector<tag_t> &tags) {
            if (d_propagates || tags.empty())
                return;
            const std::string name = single_key();
            const pmt::pmt_t key = pmt::intern(name);
            const auto is_held = [&](const tag_t &tag) { return name.empty() || tag.key == key; };
            tags.erase(std::remove_if(tags.begin(), tags.end(), is_held), tags.end());
        });
        return pass(inputs, outputs, count);
    }

    std::atomic<bool> d_propagates;
    std::string d_key;
};

class stream_to_tagged_stream_impl final : public stream_to_tagged_stream, public passing_block
{
public:
    stream_to_tagged_stream_impl(const char *name, size_t item_bytes, unsigned vlen,
                                 unsigned packet_items, const std::string &key,
                                 const device_options &options)
        : gr::block(name, any_item(), any_item()),
          passing_block(checked_bytes(item_bytes, vlen, "vlen"), options), d_key(pmt::intern(key)),
          d_packet_items(at_least(1, packet_items, "packet_len")), d_stated_items(packet_items)
    {
        set_item_bytes(d_item_bytes, d_item_bytes);
    }

    void set_packet_len(unsigned items) override
    {
        try_to_set("packet_len", [&] { d_packet_items = at_least(1, items, "packet_len"); });
    }

    void set_packet_len_pmt(unsigned items) override { d_stated_items = items; }

private:
    void begin_stream(bool fresh) override
    {
        passing_block::begin_stream(fresh);
        d_next_packet = 0;
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        count = std::min(count, room);
        const pmt::pmt_t length = pmt::from_long(d_stated_items);
        for (; d_next_packet < output_offset() + count; d_next_packet += d_packet_items)
            add_item_tag(0, d_next_packet, d_key, length);
        return pass(inputs, outputs, count);
    }

    const pmt::pmt_t d_key;
    std::atomic<size_t> d_packet_items;
    std::atomic<unsigned> d_stated_items;
    uint64_t d_next_packet = 0;
};

} // namespace
} // namespace gr::gpufft

#include "twins/gates.inc"
