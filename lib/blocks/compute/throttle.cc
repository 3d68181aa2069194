/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/throttle.h>

#include "blocks/compute/copying_block.h"
#include "blocks/scheduler/ring_size.h"
#include "blocks/values.h"

#include <boost/thread/thread.hpp>

#include <condition_variable>

namespace gr::gpufft
{
namespace
{

/** Lets each batch go when its last item is due, by a count from one moment, so it never drifts. */
class throttle_impl final : public throttle, public passing_block
{
public:
    throttle_impl(const char *name, size_t item_bytes, double rate_hz, bool ignores_tags,
                  unsigned most_items, const device_options &options)
        : gr::block(name, any_item(), any_item()), passing_block(item_bytes, options),
          d_ignores_tags(ignores_tags), d_most_items(most_items)
    {
        restart_at(rate_hz);
        set_ports({1, 1, {item_bytes}}, {0, 1, {item_bytes}});
    }

    void set_sample_rate(double rate_hz) override
    {
        try_to_set("sample_rate", [&] { restart_at(rate_hz); });
    }

    double sample_rate() const override
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        return d_rate_hz;
    }

    void set_maximum_items_per_chunk(unsigned items) override { d_most_items = items; }
    unsigned maximum_items_per_chunk() const override { return d_most_items; }

    /* Behind small chunks, its readers must gather their own batches. */
    bool check_topology(int ninputs, int noutputs) override
    {
        const bool fits = passing_block::check_topology(ninputs, noutputs);
        plan.batches &= d_most_items == 0;
        return fits;
    }

private:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    static constexpr double longest_batch_s = 0.25;
    static constexpr seconds longest_sleep{0.1}; /**< A stop is noticed after it. */

    void restart_at(double rate_hz)
    {
        if (!(rate_hz > 0))
            throw std::invalid_argument("samples_per_sec must be above 0");
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_rate_hz = rate_hz;
        d_began.reset();
        d_restarted.notify_all();
    }

    /* The count begins with the first item, or the time that the start takes would be a burst. */
    void begin_stream(bool fresh) override
    {
        passing_block::begin_stream(fresh);
        d_gathers = !d_writers_batch;
        restart_at(sample_rate());
    }

    /** Takes a rate that the first item bears, and counts the items before the next one. */
    size_t obey_tags(size_t count)
    {
        static const pmt::pmt_t key = pmt::intern("rx_rate");
        std::vector<tag_t> tags;
        get_tags_in_range(tags, 0, input_offset(), input_offset() + count, key);
        for (const tag_t &tag : tags) {
            if (!is_quantity(tag.value) || to_number(tag.value) == sample_rate())
                continue;
            if (tag.offset > input_offset())
                return tag.offset - input_offset();
            set_sample_rate(to_number(tag.value));
        }
        return count;
    }

    /** Stock's half ring, or at a high rate half of what the rings may hold. */
    size_t batch_items(size_t most) const
    {
        const size_t stock_items = usual_ring_bytes() / 2 / d_item_bytes;
        const double items = std::clamp(static_cast<double>(stock_items),
                                        d_rate_hz * std::min(plan.horizon_s / 2, longest_batch_s),
                                        d_rate_hz * longest_batch_s);
        if (const size_t asked = d_most_items)
            most = std::min(most, asked);
        return static_cast<size_t>(std::min(std::max(items, 1.0), static_cast<double>(most)));
    }

    /** Waits until a batch is due, and gives its length. 0 if the flowgraph is stopped first. */
    size_t await_batch(size_t most)
    {
        std::unique_lock<std::mutex> lock(d_mutex);
        /* A wait here gathers the input too. */
        for (d_writers_batch = !d_gathers;; d_writers_batch = true) {
            const clock::time_point now = clock::now();
            if (!d_began) {
                d_began = now;
                d_passed = 0;
            }
            const size_t count = batch_items(most);
            const seconds early =
                seconds(static_cast<double>(d_passed + count) / d_rate_hz) - (now - *d_began);
            if (early <= seconds(0)) {
                d_passed += count;
                return count;
            }
            if (boost::this_thread::interruption_requested())
                return 0;
            d_restarted.wait_for(lock, std::min(early, longest_sleep));
        }
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        count = std::min(count, room);
        return pass(inputs, outputs, await_batch(d_ignores_tags ? count : obey_tags(count)));
    }

    const bool d_ignores_tags;
    std::atomic<unsigned> d_most_items;
    bool d_gathers = false;

    std::condition_variable d_restarted;
    double d_rate_hz = 0;
    std::optional<clock::time_point> d_began;
    uint64_t d_passed = 0; /**< Since it began. */
};

} // namespace
} // namespace gr::gpufft

#include "twins/throttle.inc"
