/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/glance.h>

#include "blocks/compute/copying_block.h"

#include <cmath>

namespace gr::gpufft
{
namespace
{

/*
 * Whether a stream is slow is judged by a credit of time. It grows with the clock, and each item
 * spends what it would last at the highest slow rate. So batches count only by their mean.
 */
class glance_impl final : public glance, public gating_block
{
public:
    glance_impl(size_t item_bytes, size_t stretch_items, double period_s,
                const glance_options &options)
        : gr::block("gpufft_glance", any_item(GPUFFT_MAX_INPUTS), any_item(GPUFFT_MAX_INPUTS)),
          gating_block(item_bytes, false, options),
          d_slow_items_per_s(not_negative(options.slow_bytes_per_s, "slow_bytes_per_s") /
                             static_cast<double>(item_bytes)),
          d_asked_items(checked_stretch(stretch_items)),
          d_period_s(not_negative(period_s, "period_s"))
    {
        const ports streams{1, GPUFFT_MAX_INPUTS, {item_bytes}};
        set_ports(streams, streams);
    }

    void set_stretch_items(size_t items) override
    {
        try_to_set("stretch_items", [&] { d_asked_items = checked_stretch(items); });
    }

    void set_period_s(double period_s) override
    {
        try_to_set("period_s", [&] { d_period_s = not_negative(period_s, "period_s"); });
    }

    /* A block whose output is full is not called, so a stretch must always leave room behind it. */
    bool check_topology(int ninputs, int noutputs) override
    {
        d_roomy_items = 2 * d_asked_items;
        for (int port = 0; port < noutputs; port++)
            set_min_output_buffer(port, static_cast<long>(2 * d_roomy_items));
        return gating_block::check_topology(ninputs, noutputs);
    }

private:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    static constexpr double full_credit_s = 0.25, slow_again_credit_s = 0.1;
    static constexpr double patience_s = 1; /**< With a reader that holds a slow stream back. */
    static constexpr double stretches_in_a_period = 4, least_gap_s = 0.002;

    static double not_negative(double value, const char *argument)
    {
        if (!(value >= 0))
            throw std::invalid_argument(std::string(argument) + " must be at least 0");
        return value;
    }

    size_t checked_stretch(size_t items) const
    {
        return checked_bytes(d_item_bytes, items, "stretch_items") / d_item_bytes;
    }

    /* The ratio makes its output's ring small, and keeps it from uploading what it will drop. */
    cadence current_cadence() const override
    {
        cadence stream{64};
        stream.does = cadence::role::copies;
        stream.returns_early = false;
        return stream;
    }

    void begin_stream(bool fresh) override
    {
        gating_block::begin_stream(fresh);
        /* The samples within a stretch keep their rate. */
        set_relative_rate(uint64_t{1}, uint64_t{1});
        d_is_slow = d_slow_items_per_s > 0;
        d_was_held = false;
        d_credit_s = full_credit_s;
        d_stretch_items = d_asked_items;
        d_phase = 0;
        d_called_at = d_passed_at = {};
    }

    void judge_speed(clock::time_point now, size_t room)
    {
        const double waited_s = seconds(now - std::exchange(d_called_at, now)).count();
        const double gain_s = d_was_held ? -waited_s * full_credit_s / patience_s : waited_s;
        d_credit_s = std::clamp(d_credit_s + gain_s, 0.0, full_credit_s);
        d_is_slow = d_is_slow ? d_credit_s > 0
                              : d_slow_items_per_s > 0 && d_credit_s >= slow_again_credit_s &&
                                    has_room(room);
    }

    size_t credited_items(size_t most) const
    {
        const double items = std::ceil(d_credit_s * d_slow_items_per_s);
        return static_cast<size_t>(std::min(items, static_cast<double>(most)));
    }

    bool has_room(size_t room) const
    {
        return room >= std::min(2 * d_stretch_items, d_roomy_items);
    }

    /** How many items to pass or to drop now. At a stretch's start it settles which. */
    size_t next_items(clock::time_point now, size_t count, size_t room)
    {
        const seconds gap(std::max(d_period_s / stretches_in_a_period, least_gap_s));
        const bool is_due = d_passed_at == clock::time_point() || now - d_passed_at >= gap;
        const bool passes_next = d_is_slow || (is_due && has_room(room));
        if (d_phase > 0 && (d_passes != passes_next || d_stretch_items != d_asked_items))
            return std::min(count, d_stretch_items - d_phase);
        d_stretch_items = d_asked_items;
        d_passes = passes_next;
        if (!d_passes)
            return count;
        d_passed_at = now;
        return d_is_slow ? credited_items(count) : std::min(count, d_stretch_items - d_phase);
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        const clock::time_point now = clock::now();
        judge_speed(now, room);
        count = next_items(now, count, room);
        d_was_held = d_passes && d_is_slow && count > room;
        count = d_passes ? std::min(count, room) : count;
        d_phase = (d_phase + count) % d_stretch_items;
        if (d_slow_items_per_s > 0)
            d_credit_s -= static_cast<double>(count) / d_slow_items_per_s;
        d_is_slow &= d_credit_s > 0;
        return d_passes ? pass_with_tags(inputs, outputs, count) : drop(count);
    }

    const double d_slow_items_per_s;
    std::atomic<size_t> d_asked_items;
    std::atomic<double> d_period_s;

    size_t d_stretch_items = 1, d_roomy_items = 0;
    size_t d_phase = 0;    /**< Items since the present stretch began. */
    bool d_passes = false; /**< That stretch. */
    bool d_is_slow = true, d_was_held = false;
    double d_credit_s = 0;
    clock::time_point d_called_at, d_passed_at;
};

} // namespace

glance::sptr glance::make(size_t itemsize, size_t stretch_items, double period_s,
                          const glance_options &options)
{
    return gnuradio::make_block_sptr<glance_impl>(itemsize, stretch_items, period_s, options);
}

} // namespace gr::gpufft
