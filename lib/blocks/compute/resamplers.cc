/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The filters that resample by any ratio. */

#include <gnuradio/gpufft/resampler.h>

#include "blocks/compute/filter_base.h"
#include "blocks/values.h"

#include <gnuradio/filter/mmse_fir_interpolator_ff.h>
#include <gnuradio/filter/pfb_arb_resampler.h>

#include <cmath>
#include <iostream>

namespace gr::gpufft
{
namespace
{

/** Exactly. */
rate_ratio ratio_of(float value, const char *argument)
{
    if (!(value >= 0x1p-24F && value <= 0x1p24F))
        throw std::invalid_argument(
            fmt::format("{:s} must be from 2^-24 to 2^24, not {:g}", argument, value));
    rate_ratio ratio;
    while (value != std::floor(value)) {
        value *= 2;
        ratio.inputs *= 2;
    }
    ratio.outputs = static_cast<uint64_t>(value);
    return ratio;
}

template <class Sample, class Tap>
class arb_resampler_impl final : public pfb_arb_resampler<Sample, Tap>, public filter_base
{
public:
    arb_resampler_impl(const char *name, float rate, const std::vector<Tap> &taps,
                       unsigned filter_size, const device_options &options)
        : gr::block(name, any_item(), any_item()), filter_base(options, 1),
          d_phases(at_least(1, filter_size, "filter_size")), d_first_rate(rate),
          d_first_taps(taps.size()), d_stride(stride_for(rate)), d_taps(taps)
    {
        const rate_ratio ratio = ratio_of(rate, "rate");
        gpufft_filter_config config{};
        config.interpolation = d_phases;
        config.stride = d_stride;
        config.between = GPUFFT_FILTER_LINEAR;
        config.start = static_cast<double>(taps.size() / 2 % d_phases);
        /* Stock gives an output only once it has the samples up to the next. */
        config.lag = std::max<uint64_t>(ratio.inputs / ratio.outputs, 1) - 1;
        open<Sample>(config, taps, ratio);
    }

    void set_taps(const std::vector<Tap> &taps) override { replace_taps(d_taps, taps); }

    std::vector<std::vector<Tap>> taps() const override
    {
        const std::lock_guard guard(d_taps_mutex);
        std::vector<std::vector<Tap>> rows(d_phases, std::vector<Tap>(row_taps()));
        for (size_t i = 0; i < d_taps.size(); i++)
            rows[i % d_phases][i / d_phases] = d_taps[i];
        return rows;
    }

    void print_taps() override
    {
        size_t phase = 0;
        for (const std::vector<Tap> &row : taps()) {
            std::cout << "phase " << phase++ << ":";
            for (const Tap &tap : row)
                std::cout << " " << tap;
            std::cout << "\n";
        }
        std::cout.flush();
    }

    void set_rate(float rate) override
    {
        try_to_set("rate", [&] {
            change_stride(stride_for(rate), ratio_of(rate, "rate"));
            d_stride = stride_for(rate);
        });
    }

    /** It chooses a whole phase, and keeps the position between that and the next. */
    void set_phase(float ph) override
    {
        try_to_set("phase", [&] {
            if (!(ph >= 0 && ph < 2 * M_PI))
                throw std::invalid_argument("ph must be from 0 to just under 2 pi");
            const double fraction = std::fmod(gpufft_filter_phase(filter()), 1);
            change_phase(std::floor(ph / phase_radians()) + fraction);
        });
    }

    float phase() const override
    {
        return static_cast<float>(std::floor(gpufft_filter_phase(filter()))) * phase_radians();
    }

    unsigned taps_per_filter() const override
    {
        const std::lock_guard guard(d_taps_mutex);
        return static_cast<unsigned>(row_taps());
    }

    unsigned interpolation_rate() const override { return static_cast<unsigned>(d_phases); }
    unsigned decimation_rate() const override { return static_cast<unsigned>(d_stride); }
    float fractional_rate() const override { return std::fmod(d_stride.load(), 1.0F); }
    int group_delay() const override { return estimator().group_delay(); }

    float phase_offset(float freq, float fs) override { return estimator().phase_offset(freq, fs); }

private:
    /** In single precision, as stock's is, so that the two stay in step. */
    float stride_for(float rate) const { return static_cast<float>(d_phases) / rate; }

    float phase_radians() const
    {
        return static_cast<float>(2 * M_PI / static_cast<double>(d_phases));
    }

    size_t row_taps() const { return (d_taps.size() + d_phases - 1) / d_phases; }

    /** Stock estimates the delay from the sizes that the block was made with. */
    filter::kernel::pfb_arb_resampler_fff estimator() const
    {
        return {d_first_rate, std::vector<float>(d_first_taps), interpolation_rate()};
    }

    size_t d_phases;
    float d_first_rate;
    size_t d_first_taps;
    std::atomic<float> d_stride;
    std::vector<Tap> d_taps;
};

/** Stock's table of taps, found from its interpolator's answers to impulses. */
struct mmse_table {
    mmse_table()
    {
        const filter::mmse_fir_interpolator_ff stock;
        phases = stock.nsteps();
        const size_t reach = stock.ntaps() - 1;
        /* VOLK's dot product starts at the boundary before its input. */
        constexpr size_t margin = 64;
        for (size_t age = 0; age <= reach; age++) {
            std::vector<float> impulse(2 * margin + reach);
            impulse[margin + reach - age] = 1;
            for (size_t phase = 0; phase < phases; phase++)
                taps.push_back(stock.interpolate(&impulse[margin], static_cast<float>(phase) /
                                                                       static_cast<float>(phases)));
        }
    }

    size_t phases;
    std::vector<float> taps;
};

template <class Sample>
class mmse_resampler_impl final : public mmse_resampler<Sample>, public filter_base
{
public:
    mmse_resampler_impl(const char *name, float phase_shift, float resamp_ratio,
                        const device_options &options)
        : gr::block(name, any_item(), any_item()), filter_base(options, 1),
          d_resamp_ratio(resamp_ratio)
    {
        const rate_ratio ratio = inverse_ratio(resamp_ratio);
        const mmse_table table;
        d_phases = static_cast<double>(table.phases);
        gpufft_filter_config config{};
        config.interpolation = table.phases;
        config.stride = d_phases * resamp_ratio;
        config.between = GPUFFT_FILTER_NEAREST;
        /* Stock keeps no history, and waits for one step more than an output needs. */
        config.skips_run_in = true;
        config.start = to_phase(phase_shift, "phase_shift");
        config.lag = static_cast<size_t>(std::ceil(resamp_ratio));
        open<Sample>(config, table.taps, ratio);

        message_port_register_in(pmt::intern("msg_in"));
        set_msg_handler(pmt::intern("msg_in"), [this](const pmt::pmt_t &message) {
            try_to_set("a message's settings", [&] { obey(message); });
        });
    }

    float mu() const override
    {
        return static_cast<float>(gpufft_filter_phase(filter()) / d_phases);
    }

    float resamp_ratio() const override { return d_resamp_ratio; }

    void set_mu(float mu) override
    {
        try_to_set("mu", [&] { change_phase(to_phase(mu, "mu")); });
    }

    void set_resamp_ratio(float resamp_ratio) override
    {
        try_to_set("resamp_ratio", [&] {
            change_stride(d_phases * resamp_ratio, inverse_ratio(resamp_ratio));
            d_resamp_ratio = resamp_ratio;
        });
    }

private:
    static rate_ratio inverse_ratio(float resamp_ratio)
    {
        const rate_ratio ratio = ratio_of(resamp_ratio, "resamp_ratio");
        return {ratio.inputs, ratio.outputs};
    }

    double to_phase(float mu, const char *argument) const
    {
        if (!(mu >= 0 && mu <= 1))
            throw std::invalid_argument(
                fmt::format("{:s} must be from 0 to 1, not {:g}", argument, mu));
        return d_phases * mu;
    }

    void obey(const pmt::pmt_t &message)
    {
        const auto find = [&](const char *key) {
            return pmt::is_dict(message) ? pmt::dict_ref(message, pmt::intern(key), pmt::PMT_NIL)
                                         : pmt::PMT_NIL;
        };
        if (const pmt::pmt_t value = find("resamp_ratio"); !pmt::is_null(value))
            set_resamp_ratio(static_cast<float>(to_number(value)));
        if (const pmt::pmt_t value = find("mu"); !pmt::is_null(value))
            set_mu(static_cast<float>(to_number(value)));
    }

    double d_phases = 0;
    std::atomic<float> d_resamp_ratio;
};

} // namespace
} // namespace gr::gpufft

#include "twins/resampler.inc"
