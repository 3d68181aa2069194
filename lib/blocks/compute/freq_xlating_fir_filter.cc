/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/freq_xlating_fir_filter.h>

#include "blocks/compute/decimated_tags.h"
#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"

#include <gpufft/downconverter.h>

#include <cmath>

namespace gr::gpufft
{
namespace
{

/* Stock's phase is that of a receiver which was retuned from 0 Hz before its first sample. */
constexpr double at_rest_hz = 0;

double checked_center(double hz)
{
    if (!(std::abs(hz) <= 1e15))
        throw std::invalid_argument("center_freq must be within 1e15 of 0, not " +
                                    std::to_string(hz));
    return hz;
}

template <class Sample, class Tap>
class xlating_impl final : public freq_xlating_fir_filter<Sample, Tap>, public device_base
{
public:
    xlating_impl(const char *name, int decimation, const std::vector<Tap> &taps, double center_hz,
                 double rate_hz, const device_options &options)
        : gr::block(name, any_item(), any_item()), device_base(options, 1),
          d_decimation(at_least(1, decimation, "decimation")), d_rate_hz(rate_hz),
          d_center_hz(checked_center(center_hz)), d_taps(taps)
    {
        if (!(rate_hz >= 1e-9 && rate_hz <= 1e15))
            throw std::invalid_argument("sampling_freq must be from 1e-9 to 1e15, not " +
                                        std::to_string(rate_hz));
        gpufft_downconverter_config config{};
        config.sample_rate_hz = rate_hz;
        config.frequencies_hz = &at_rest_hz;
        config.channels = 1;
        config.decimation = d_decimation;
        config.taps = reinterpret_cast<const float *>(taps.data());
        config.tap_count = at_least(1, static_cast<int64_t>(taps.size()), "the number of taps");
        config.complex_taps = std::is_same_v<Tap, gr_complex>;
        config.format = std::is_same_v<Sample, float> ? GPUFFT_FORMAT_F32 : GPUFFT_FORMAT_CF32;
        config.full_band = true;
        d_receiver = create<decltype(d_receiver)>(gpufft_downconverter_create, c_device(), &config);
        d_hop = gpufft_downconverter_read_info(d_receiver.get()).hop;
        set_item_bytes(sizeof(Sample), sizeof(gr_complex));
        set_tag_propagation_policy(TPP_CUSTOM);
        message_port_register_in(d_freq_key);
        set_msg_handler(d_freq_key, [this](const pmt::pmt_t &message) { obey(message); });
    }

    void set_center_freq(double hz) override
    {
        try_to_set("center_freq", [&] {
            d_center_hz = checked_center(hz);
            d_updated = true;
        });
    }

    double center_freq() const override { return d_center_hz; }

    void set_taps(const std::vector<Tap> &taps) override
    {
        const std::lock_guard<std::mutex> guard(d_taps_mutex);
        try_to_set("taps", [&] {
            check(gpufft_downconverter_set_taps(
                d_receiver.get(), reinterpret_cast<const float *>(taps.data()), taps.size()));
            d_taps = taps;
            d_hop = gpufft_downconverter_read_info(d_receiver.get()).hop;
            d_updated = true;
        });
    }

    std::vector<Tap> taps() const override
    {
        const std::lock_guard<std::mutex> guard(d_taps_mutex);
        return d_taps;
    }

    unsigned decimation() const override { return static_cast<unsigned>(d_decimation); }

private:
    /** A dictionary with the key "freq", or any pair. */
    void obey(const pmt::pmt_t &message)
    {
        try_to_set("center_freq", [&] {
            const bool single = pmt::is_pair(message) && is_quantity(pmt::cdr(message));
            set_center_freq(to_number(single ? pmt::cdr(message)
                                             : pmt::dict_ref(message, d_freq_key, pmt::PMT_NIL)));
        });
    }

    cadence current_cadence() const override
    {
        cadence stream{d_decimation, d_hop, d_decimation, true};
        stream.drops_remainder = true;
        return stream;
    }

    void tune(double hz)
    {
        check(gpufft_downconverter_set_frequencies(d_receiver.get(), &hz));
        d_tags.set_shift(hz / d_rate_hz);
    }

    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        if (!fresh)
            return;
        tune(at_rest_hz);
        check(gpufft_downconverter_reset(d_receiver.get()));
        tune(d_center_hz);
        d_tags.assume_rate(d_rate_hz);
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        if (d_updated.exchange(false)) {
            const double hz = d_center_hz;
            tune(hz);
            add_item_tag(0, output_offset(), d_freq_key, pmt::from_double(hz), alias_pmt());
            if (const std::optional<double> true_hz = d_tags.output_center_hz())
                add_item_tag(0, output_offset(), pmt::intern("rx_freq"),
                             pmt::from_double(*true_hz));
        }
        gpufft_progress done{};
        check(gpufft_downconverter_process(d_receiver.get(), inputs[0], count, outputs.data(), room,
                                           &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { d_tags.restate(tags); });
        return done;
    }

    const size_t d_decimation;
    const double d_rate_hz;
    const pmt::pmt_t d_freq_key = pmt::intern("freq");
    std::atomic<double> d_center_hz;
    std::atomic<bool> d_updated = false;
    std::atomic<size_t> d_hop{};
    mutable std::mutex d_taps_mutex;
    std::vector<Tap> d_taps;
    decimated_tags d_tags{d_decimation, true};
    handle<gpufft_downconverter, gpufft_downconverter_destroy> d_receiver;
};

} // namespace
} // namespace gr::gpufft

#include "twins/freq_xlating_fir_filter.inc"
