/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/translators.h"

#include "blocks/compute/decimated_tags.h"
#include "blocks/row_tags.h"
#include "blocks/scheduler/device_base.h"
#include "blocks/setter_mutex.h"
#include "internal/translation.h"

#include <gpufft/filter.h>

#include <algorithm>
#include <cmath>

namespace gr::gpufft
{
namespace
{

/** The stock block whose phase, counts and tags it has. */
enum class stock_translator { fir, fft, polyphase };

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
                 double rate_hz, const device_options &options,
                 stock_translator stock = stock_translator::fir)
        : gr::block(name, any_item(), any_item()), device_base(options, 1), d_stock(stock),
          d_decimation(at_least(1, decimation, "decimation")), d_rate_hz(rate_hz),
          d_center_hz(checked_center(center_hz)), d_taps(taps)
    {
        if (!(rate_hz >= 1e-9 && rate_hz <= 1e15))
            throw std::invalid_argument("sampling_freq must be from 1e-9 to 1e15, not " +
                                        std::to_string(rate_hz));
        const std::vector<float> shifted = shift(taps, 0);
        gpufft_filter_config config{};
        config.kind = std::is_same_v<Sample, float> ? GPUFFT_FILTER_FCC : GPUFFT_FILTER_CCC;
        config.taps = shifted.data();
        config.tap_count = taps.size();
        config.decimation = d_decimation;
        config.start = stock == stock_translator::polyphase ? decimation - 1 : 0;
        d_filter = create<decltype(d_filter)>(gpufft_filter_create, c_device(), &config);
        d_hop = gpufft_filter_hop(d_filter.get());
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
        const std::lock_guard guard(d_taps_mutex);
        try_to_set("taps", [&] {
            load(taps, d_tuned_hz, 0);
            d_taps = taps;
            d_hop = gpufft_filter_hop(d_filter.get());
            d_updated = true;
        });
    }

    std::vector<Tap> taps() const override
    {
        const std::lock_guard guard(d_taps_mutex);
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
        cadence stream{d_decimation, d_hop, d_decimation};
        stream.convolve(d_hop, gpufft_device_is_gpu(c_device()), d_stock == stock_translator::fft);
        stream.drops_remainder = d_stock != stock_translator::fft;
        /* Many may read one stream, and each call of each takes the driver's one lock. */
        stream.gpu_ring_bytes *= std::clamp<size_t>(d_decimation / 4, 1, 4);
        return stream;
    }

    static std::vector<float> shift(const std::vector<Tap> &taps, uint64_t step)
    {
        std::vector<float> shifted(2 * taps.size());
        gpufft_shift_taps(shifted.data(), reinterpret_cast<const float *>(taps.data()), taps.size(),
                          std::is_same_v<Tap, gr_complex>, step);
        return shifted;
    }

    /** A polyphase channel turns a whole number of times from one output to the next. */
    void load(const std::vector<Tap> &taps, double hz, uint64_t turn)
    {
        const uint64_t step = gpufft_to_turns(hz, d_rate_hz);
        check(gpufft_filter_retune(d_filter.get(), shift(taps, step).data(), taps.size(), turn,
                                   d_stock == stock_translator::polyphase ? 0
                                                                          : -step * d_decimation));
    }

    /** The FIR filter's old and new mixers meet at the middle of the taps, and it starts at 0 Hz.
     */
    void tune(double hz, bool from_rest)
    {
        const std::lock_guard guard(d_taps_mutex);
        const double delay =
            d_stock == stock_translator::fir ? static_cast<double>(d_taps.size() - 1) / 2 : 0;
        const double before_hz = from_rest ? 0 : d_tuned_hz;
        if (from_rest || hz != d_tuned_hz)
            load(d_taps, hz, gpufft_to_turns((before_hz - hz) * delay, d_rate_hz));
        d_tuned_hz = hz;
        d_tags.set_shift(d_stock == stock_translator::polyphase
                             ? std::remainder(hz / d_rate_hz, 1.0)
                             : hz / d_rate_hz);
    }

    void begin_stream(bool fresh) override
    {
        d_tags.begin(*this);
        if (!fresh)
            return;
        check(gpufft_filter_reset(d_filter.get()));
        tune(d_center_hz, true);
        if (d_stock != stock_translator::polyphase)
            d_tags.assume_rate(d_rate_hz);
    }

    gpufft_progress process(const gr_vector_const_void_star &inputs, size_t count,
                            gr_vector_void_star &outputs, size_t room) override
    {
        if (d_updated.exchange(false)) {
            const double hz = d_center_hz;
            tune(hz, false);
            if (d_stock == stock_translator::fir)
                add_item_tag(0, output_offset(), d_freq_key, pmt::from_double(hz), alias_pmt());
            if (const std::optional<double> true_hz = d_tags.output_center_hz())
                add_item_tag(0, output_offset(), pmt::intern("rx_freq"),
                             pmt::from_double(*true_hz));
        }
        gpufft_progress done{};
        check(gpufft_filter_process(d_filter.get(), inputs[0], count, outputs[0], room, &done));
        forward_tags(done.consumed, [this](std::vector<tag_t> &tags) { d_tags.restate(tags); });
        return done;
    }

    const stock_translator d_stock;
    const size_t d_decimation;
    const double d_rate_hz;
    const pmt::pmt_t d_freq_key = pmt::intern("freq");
    std::atomic<double> d_center_hz;
    std::atomic<bool> d_updated = false;
    std::atomic<size_t> d_hop{};
    mutable setter_mutex d_taps_mutex; /**< Guards the next two, which the filter has now. */
    std::vector<Tap> d_taps;
    double d_tuned_hz = 0;
    decimated_tags d_tags{d_decimation, true};
    handle<gpufft_filter, gpufft_filter_destroy> d_filter;
};

} // namespace

freq_xlating_fir_filter_ccc::sptr internal::make_fft_translator(int decimation,
                                                                const std::vector<gr_complex> &taps,
                                                                double center_hz, double rate_hz,
                                                                const device_options &options)
{
    return gnuradio::make_block_sptr<xlating_impl<gr_complex, gr_complex>>(
        "gpufft_freq_xlating_fft_filter_ccc", decimation, taps, center_hz, rate_hz, options,
        stock_translator::fft);
}

freq_xlating_fir_filter_ccf::sptr
internal::make_polyphase_translator(int decimation, const std::vector<float> &taps, double channel,
                                    const device_options &options)
{
    return gnuradio::make_block_sptr<xlating_impl<gr_complex, float>>(
        "gpufft_decimator_ccf", decimation, taps, channel, decimation, options,
        stock_translator::polyphase);
}

} // namespace gr::gpufft

#include "twins/freq_xlating_fir_filter.inc"
