/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/burst_extractor.h>

#include "blocks/compute/arguments.h"
#include "blocks/compute/radio_tags.h"
#include "blocks/event_messages.h"
#include "blocks/scheduler/event_base.h"
#include "blocks/tally.h"

#include <cmath>

namespace gr::gpufft
{
namespace
{

constexpr size_t most_waiting = 65536;
constexpr size_t strides_in_history = 8;

class burst_extractor_impl final : public burst_extractor, public event_base
{
public:
    burst_extractor_impl(double sample_rate, const burst_extractor_options &options)
        : gr::block("gpufft_burst_extractor", any_item(), io_signature::make(0, 0, 0)),
          event_base(options, options.nthreads, "events", "bursts"), d_radio({}, d_logger)
    {
        gpufft_extractor_config config{};
        config.sample_rate_hz = sample_rate;
        config.format = to_format(options.format);
        config.history_s = options.history_s;
        config.pad_s = options.pad_s;
        config.min_width_hz = options.min_width_hz;
        config.threads = d_threads;
        d_extractor = create<decltype(d_extractor)>(gpufft_extractor_create, c_device(), &config);
        set_ports({1, 1, {gpufft_format_bytes(config.format)}}, {});

        const uint64_t samples = gpufft_extractor_read_info(d_extractor.get()).history_samples;
        d_stride = samples / strides_in_history;
        d_history_s = static_cast<double>(samples) / sample_rate;
        if (options.history_s == 0)
            reach_samples = static_cast<double>(samples);
    }

    double history_s() const override { return d_history_s; }
    uint64_t bursts() const override { return d_bursts; }
    uint64_t lost_bursts() const override { return d_lost.count(); }

    bool stop() override
    {
        event_base::stop();
        d_lost.sum_up(*d_logger);
        return true;
    }

private:
    struct request {
        gpufft_event event;
        pmt::pmt_t message;
    };

    void number_from(uint64_t first_sample) override
    {
        check(gpufft_extractor_reset(d_extractor.get(), first_sample));
        d_radio.restart();
    }

    void store(const void *items, uint64_t offset, size_t count) override
    {
        if (!has_rows())
            take_tags(offset, count);
        check(gpufft_extractor_process(d_extractor.get(), items, count));
    }

    void take_tags(uint64_t offset, size_t count)
    {
        get_tags_in_range(d_tags, 0, offset, offset + count);
        gpufft_monitor_info told{};
        told.samples = gpufft_extractor_read_info(d_extractor.get()).next_sample;
        told.sample_rate_hz = NAN; /* Events give the rate, so no tag can contradict it. */
        for (const gpufft_tag &tag : d_radio.take(d_tags, offset, told))
            check(gpufft_extractor_tag(d_extractor.get(), &tag));
    }

    void take_row(const gpufft_row &row) override
    {
        check(gpufft_extractor_follow(d_extractor.get(), &row));
    }

    void take_event(const pmt::pmt_t &message) override
    {
        if (d_waiting.size() >= most_waiting)
            return lose("too many events were waiting");
        try {
            gpufft_event event = to_event(message);
            if (!gpufft_event_is_signal(event.kind))
                return;
            for (double *hz : {&event.span.center_freq_hz, &event.span.sample_rate_hz})
                *hz = std::isnan(*hz) ? 0 : *hz;
            burst_of(event);
            d_waiting.insert({event.span.sample_start + event.span.sample_count, {event, message}});
        } catch (const std::logic_error &refusal) {
            d_lost.add(*d_logger, std::string("its message was refused: ") + refusal.what());
        }
    }

    gpufft_burst burst_of(const gpufft_event &event)
    {
        gpufft_burst burst{};
        check(gpufft_extractor_plan(d_extractor.get(), &event, &burst));
        return burst;
    }

    void end_stream() override { check(gpufft_extractor_end(d_extractor.get())); }

    bool has_events() const override { return !d_waiting.empty(); }

    bool answer_next() override
    {
        if (d_waiting.empty())
            return false;
        const request &next = d_waiting.begin()->second;
        const gpufft_burst burst = burst_of(next.event);
        if (burst.state == GPUFFT_BURST_WAITING)
            return false;
        if (burst.state == GPUFFT_BURST_LOST)
            lose(burst.loss);
        else if (publish(cut(next, burst), burst.sample_count * sizeof(gr_complex)))
            d_bursts++;
        else
            lose("a block on the port bursts has stopped taking messages");
        d_waiting.erase(d_waiting.begin());
        return true;
    }

    pmt::pmt_t cut(const request &next, const gpufft_burst &burst)
    {
        const pmt::pmt_t vector = pmt::make_c32vector(burst.sample_count, 0);
        size_t count = 0;
        gr_complex *samples = pmt::c32vector_writable_elements(vector, count);
        check(gpufft_extractor_cut(d_extractor.get(), &next.event,
                                   reinterpret_cast<float *>(samples), count));
        return pmt::cons(describe_burst({next.message}, next.event, burst), vector);
    }

    void lose(const char *why) override { d_lost.add(*d_logger, why); }

    void lose_all(const char *why) override
    {
        for (; !d_waiting.empty(); d_waiting.erase(d_waiting.begin()))
            lose(why);
    }

    handle<gpufft_extractor, gpufft_extractor_destroy> d_extractor;
    double d_history_s = 0;
    std::multimap<uint64_t, request> d_waiting; /**< By their ends. */
    radio_tags d_radio;
    std::vector<tag_t> d_tags;
    std::atomic<uint64_t> d_bursts = 0;
    tally d_lost{"lost"};
};

} // namespace

burst_extractor::sptr burst_extractor::make(double sample_rate,
                                            const burst_extractor_options &options)
{
    return gnuradio::make_block_sptr<burst_extractor_impl>(sample_rate, options);
}

} // namespace gr::gpufft
