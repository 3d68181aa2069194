/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/radio_source.h>

#include "blocks/scheduler/row_sink.h"
#include "blocks/scheduler/source_base.h"

#include <gpufft/radio.h>

#include <algorithm>

namespace gr::gpufft
{
namespace
{

class radio_source_impl final : public radio_source, public source_base
{
public:
    radio_source_impl(const std::string &args, double sample_rate,
                      const radio_source_options &options)
        : gr::block("gpufft_radio_source", io_signature::make(0, 0, 0), any_item()),
          source_base(options, 0)
    {
        if (options.center_freq.has_value() == options.sweep.has_value())
            throw std::invalid_argument("give either center_freq or sweep");
        const gpufft_radio_config config{args.c_str(),
                                         sample_rate,
                                         options.format.c_str(),
                                         options.channel,
                                         keep_zero(options.settle_s),
                                         options.freq_offset};
        d_radio = create<decltype(d_radio)>(gpufft_radio_create, &config);
        if (options.gain)
            check(gpufft_radio_set_gain(d_radio.get(), *options.gain));
        for (const auto &[name, db] : options.gains)
            check(gpufft_radio_set_gain_element(d_radio.get(), name.c_str(), db));
        if (const auto &range = options.sweep) {
            if (options.dwell_s == 0)
                throw std::invalid_argument("dwell_s must be above 0");
            d_sweep = {range->first, range->second, options.dwell_s, keep_zero(options.usable),
                       options.sweeps};
            check(gpufft_radio_sweep(d_radio.get(), &d_sweep));
        } else {
            check(gpufft_radio_tune(d_radio.get(), options.center_freq.value_or(0)));
        }
        d_rate_hz = info().sample_rate_hz;
        d_sample_bytes = gpufft_format_bytes(info().format);
        set_ports({}, {1, 1, {d_sample_bytes}});
    }

    std::string label() const override { return info().name; }
    std::string format() const override { return gpufft_format_name(info().format); }
    double sample_rate() const override { return d_rate_hz; }
    double center_freq() const override { return info().center_freq_hz; }
    double gain() const override { return info().gain_db; }
    double bandwidth() const override { return info().bandwidth_hz; }
    size_t tunings() const override { return info().tunings; }
    uint64_t overflows() const override { return info().overflows; }
    uint64_t lost_samples() const override { return info().lost_samples; }

    gain_elements gains() const override
    {
        gain_elements all;
        for (size_t index = 0; index < info().gain_elements; index++) {
            gpufft_gain_element element{};
            check(gpufft_radio_read_gain_element(d_radio.get(), index, &element));
            all[element.name] = element.db;
        }
        return all;
    }

    void set_center_freq(double hz) override
    {
        try_to_set("center_freq", [&] { check(gpufft_radio_tune(d_radio.get(), hz)); });
    }

    void set_gain(double db, const gain_elements &gains) override
    {
        try_to_set("gain", [&] { check(gpufft_radio_set_gain(d_radio.get(), db)); });
        for (const auto &[name, each_db] : gains)
            set_gain(name, each_db);
    }

    void set_gain(const std::string &name, double db) override
    {
        try_to_set("gain",
                   [&] { check(gpufft_radio_set_gain_element(d_radio.get(), name.c_str(), db)); });
    }

    bool stop() override
    {
        gpufft_radio_stop(d_radio.get());
        return source_base::stop();
    }

private:
    gpufft_radio_info info() const { return gpufft_radio_read_info(d_radio.get()); }

    void begin_stream(bool fresh) override
    {
        if (fresh && tunings() > 0)
            check(gpufft_radio_sweep(d_radio.get(), &d_sweep));
    }

    std::optional<size_t> deliver(const gpufft_room &room) override
    {
        gpufft_radio_delivery got{};
        check(gpufft_radio_read(d_radio.get(),
                                static_cast<char *>(room.ring) + room.first * d_sample_bytes,
                                std::min(room.count, room.ring_items - room.first), &got));
        if (got.ended && got.samples == 0)
            return std::nullopt;
        if (got.after_break) {
            const uint64_t lost_before = std::exchange(d_lost_samples, lost_samples());
            tag(0, {d_rate_hz, got.center_freq_hz, got.time, d_lost_samples - lost_before});
            if (overflows() > 0 && !std::exchange(d_told_of_overflow, true))
                d_logger->warn("the radio overflowed, so samples are lost: overflows() counts this "
                               "and later ones. Lower the sample rate if it goes on");
        }
        return got.samples;
    }

    void rest() override {}

    handle<gpufft_radio, gpufft_radio_destroy> d_radio;
    gpufft_sweep d_sweep{};
    double d_rate_hz = 0;
    size_t d_sample_bytes = 0;
    uint64_t d_lost_samples = 0; /**< Before the last break. */
    bool d_told_of_overflow = false;
};

} // namespace

radio_source::sptr radio_source::make(const std::string &args, double sample_rate,
                                      const radio_source_options &options)
{
    return gnuradio::make_block_sptr<radio_source_impl>(args, sample_rate, options);
}

} // namespace gr::gpufft
