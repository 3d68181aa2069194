/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/selection.h>

#include "blocks/compute/copying_block.h"
#include "blocks/scheduler/ring_size.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

namespace gr::gpufft
{
namespace
{

/*
 * It takes whole periods, as stock does, so that both drop the same remainder at the end. A period
 * that its rings cannot hold is taken in parts.
 */
class keep_m_in_n_impl final : public keep_m_in_n, public copying_block
{
public:
    keep_m_in_n_impl(const char *name, size_t item_bytes, int m, int n, int offset,
                     const device_options &options)
        : gr::block(name, any_item(), any_item()), copying_block(item_bytes, options),
          d_m(at_least(1, m, "m")), d_n(at_least(1, n, "n")),
          d_offset(at_least(0, offset, "offset"))
    {
        if (d_m > d_n || d_offset >= d_n)
            throw std::invalid_argument("m must be at most n, and offset must be below n");
        set_item_bytes(item_bytes, item_bytes);
        set_tag_propagation_policy(TPP_CUSTOM);
    }

    /* Companion sets them one by one, so they need not suit each other yet. */
    void set_m(int m) override { change(d_m, raised_to(1, m, "m")); }
    void set_n(int n) override { change(d_n, raised_to(1, n, "n")); }
    void set_offset(int offset) override { change(d_offset, raised_to(0, offset, "offset")); }

    bool check_topology(int ninputs, int noutputs) override
    {
        d_longest_period = largest_default_ring_bytes / d_item_bytes;
        change(d_position, 0);
        return copying_block::check_topology(ninputs, noutputs);
    }

private:
    void change(size_t &setting, size_t value)
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        if (std::exchange(setting, value) != value)
            d_position = 0;
    }

    bool takes_whole_periods() const { return d_position == 0 && d_n <= d_longest_period; }

    cadence current_cadence() const override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        cadence stream;
        if (takes_whole_periods()) {
            stream.items_per_output = stream.multiple = d_n;
            stream.outputs_per_item = std::min(d_m, d_n);
        }
        stream.drops_remainder = true;
        stream.does = cadence::role::copies;
        return stream;
    }

    size_t least_items() const override { return current_cadence().multiple; }

    void begin_stream(bool fresh) override
    {
        copying_block::begin_stream(fresh);
        const std::lock_guard<std::mutex> guard(neighbours_mutex());
        d_longest_period = stock_ring_items(detail()->input(0)->buffer()) - 1;
    }

    /** Of `count` items from here, as many as give no more than `room`. */
    size_t fitting_items(gpufft_selection selection, size_t count, size_t room) const
    {
        const size_t m = selection.kept;
        if (takes_whole_periods() && (count < d_n || room >= m))
            return std::min(count / d_n, room / m) * d_n;
        const size_t end = std::min(selection.phase, m) + room;
        const size_t items = end / m * d_n + end % m;
        return std::min({count, d_n - d_position, items - std::min(items, selection.phase)});
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        std::unique_lock<std::mutex> guard(d_mutex);
        const size_t n = d_n, m = std::min(d_m, n), position = d_position;
        const gpufft_selection of_period{m, n, (n - d_offset % n) % n};
        const gpufft_selection selection{m, n, (of_period.phase + position) % n};
        count = fitting_items(selection, count, room);
        d_position = (position + count) % n;
        guard.unlock();
        if (relative_rate_i() * n != relative_rate_d() * m)
            set_relative_rate(uint64_t{m}, uint64_t{n});

        check(gpufft_selector_keep(d_selector.get(), inputs[0], count, selection, outputs[0]));
        const size_t given = gpufft_selection_count(of_period, position);
        forward_tags(count, [&](std::vector<tag_t> &tags) {
            for (tag_t &tag : tags) {
                const size_t scaled = ((position + tag.offset - input_offset()) * m + n / 2) / n;
                tag.offset = output_offset() + scaled - std::min(scaled, given);
            }
        });
        return {count, gpufft_selection_count(selection, count)};
    }

    size_t d_m, d_n, d_offset;
    size_t d_position = 0; /**< Within a period. */
    size_t d_longest_period = SIZE_MAX;
};

class repeat_impl final : public repeat, public copying_block
{
public:
    repeat_impl(const char *name, size_t item_bytes, int repeats, const device_options &options)
        : gr::block(name, any_item(), any_item()), copying_block(item_bytes, options),
          d_repeats(at_least(1, repeats, "repeat"))
    {
        set_item_bytes(item_bytes, item_bytes);
        set_tag_propagation_policy(TPP_CUSTOM);
        message_port_register_in(pmt::intern("interpolation"));
        set_msg_handler(pmt::intern("interpolation"),
                        [this](const pmt::pmt_t &message) { obey(message); });
    }

    int interpolation() const override { return static_cast<int>(d_repeats); }
    void set_interpolation(int repeats) override { d_repeats = raised_to(1, repeats, "interp"); }

private:
    void obey(const pmt::pmt_t &message)
    {
        try_to_set("interpolation", [&] { set_interpolation(to_count(message)); });
    }

    cadence current_cadence() const override
    {
        cadence stream;
        stream.outputs_per_item =
            std::clamp<size_t>(largest_default_ring_bytes / 2 / d_item_bytes, 1, d_repeats);
        stream.does = cadence::role::copies;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        copying_block::begin_stream(fresh);
        d_given = 0;
    }

    /* An item whose copies do not fit is given in parts, and is consumed with the last. */
    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        if (count == 0 || room == 0)
            return {};
        const size_t repeats = d_repeats, owed = repeats - std::min(repeats, d_given);
        const size_t copies = std::min(owed, room);
        count = copies == repeats && d_given == 0 ? std::min(count, room / repeats) : 1;
        if (relative_rate_i() != repeats)
            set_relative_rate(uint64_t{repeats}, uint64_t{1});

        if (copies > 0)
            check(gpufft_selector_repeat(d_selector.get(), inputs[0], count, copies, outputs[0]));
        forward_tags(d_given == 0 ? count : 0, [&](std::vector<tag_t> &tags) {
            for (tag_t &tag : tags)
                tag.offset = output_offset() + (tag.offset - input_offset()) * repeats;
        });
        d_given = copies < owed ? d_given + copies : 0;
        return {d_given == 0 ? count : 0, count * copies};
    }

    std::atomic<size_t> d_repeats;
    size_t d_given = 0; /**< Copies of the next item. */
};

} // namespace
} // namespace gr::gpufft

#include "twins/selection.inc"
