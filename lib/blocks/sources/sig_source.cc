/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <gnuradio/gpufft/sig_source.h>

#include "blocks/scheduler/generator_base.h"
#include "blocks/values.h"

#include <gpufft/synthesizer.h>

#include <cmath>

namespace gr::gpufft
{
namespace
{

constexpr int first_waveform = 100; /* Stock's GR_CONST_WAVE. The rest follow in our order. */

/* A phase comes as a float, whose nearest value to pi must mean just half a turn. */
constexpr auto turn_radians = static_cast<float>(2 * M_PI);

gpufft_waveform waveform_of(int waveform)
{
    if (waveform < first_waveform || waveform > first_waveform + GPUFFT_WAVEFORM_SAWTOOTH)
        throw std::invalid_argument(
            "waveform must be one of gr-analog's, such as GR_COS_WAVE, not " +
            std::to_string(waveform));
    return static_cast<gpufft_waveform>(waveform - first_waveform);
}

uint64_t phase_of(float radians)
{
    return gpufft_synthesizer_turns(finite_number(radians, "phase"), turn_radians);
}

template <class T>
class sig_source_impl final : public sig_source<T>, public generator_base
{
public:
    sig_source_impl(const char *name, double rate_hz, int waveform, double hz, double amplitude,
                    T offset, float phase, const device_options &options)
        : gr::block(name, io_signature::make(0, 0, 0), any_item()),
          generator_base(sizeof(T), options), d_rate_hz(finite_number(rate_hz, "sampling_freq")),
          d_hz(finite_number(hz, "wave_freq")), d_amplitude(amplitude), d_offset(offset),
          d_waveform(waveform_of(waveform)), d_phase(phase_of(phase))
    {
        message_port_register_in(pmt::intern("cmd"));
        set_msg_handler(pmt::intern("cmd"), [this](const pmt::pmt_t &message) { obey(message); });
    }

    double sampling_freq() const override { return d_rate_hz; }
    int waveform() const override { return first_waveform + d_waveform; }
    double frequency() const override { return d_hz; }
    double amplitude() const override { return d_amplitude; }
    T offset() const override { return d_offset; }
    float phase() const override
    {
        return static_cast<float>(static_cast<int64_t>(d_phase)) * 0x1p-64F * turn_radians;
    }

    void set_sampling_freq(double hz) override
    {
        try_to_set("sampling_freq", [&] { d_rate_hz = finite_number(hz, "sampling_freq"); });
    }
    void set_waveform(int waveform) override
    {
        try_to_set("waveform", [&] { d_waveform = waveform_of(waveform); });
    }
    void set_frequency(double hz) override
    {
        try_to_set("frequency", [&] { d_hz = finite_number(hz, "frequency"); });
    }
    void set_amplitude(double amplitude) override { d_amplitude = amplitude; }
    void set_offset(T offset) override { d_offset = offset; }
    void set_phase(float radians) override
    {
        try_to_set("phase", [&] { d_phase = phase_of(radians); });
    }

private:
    void obey(const pmt::pmt_t &message)
    {
        try_to_set("a command", [&] {
            for (pmt::pmt_t rest = dictionary::of_command(message).entries; !pmt::is_null(rest);
                 rest = pmt::cdr(rest)) {
                const std::string key = pmt::write_string(pmt::caar(rest));
                try_to_set(key.c_str(), [&] { set_by_key(key, pmt::cdar(rest)); });
            }
        });
    }

    void set_by_key(const std::string &key, const pmt::pmt_t &value)
    {
        if (key == "freq")
            set_frequency(to_number(value));
        else if (key == "ampl")
            set_amplitude(to_number(value));
        else if (key == "phase")
            set_phase(static_cast<float>(to_number(value)));
        else if (key == "offset")
            set_offset(static_cast<float>(to_number(value)));
        else
            throw std::invalid_argument("the keys are freq, ampl, phase and offset");
    }

    void settle_on(gpufft_device *device) override
    {
        const gpufft_synthesizer_config config{std::is_same_v<T, float>};
        d_synthesizer = create<decltype(d_synthesizer)>(gpufft_synthesizer_create, device, &config);
    }

    void generate(const gr_vector_void_star &outputs, size_t count) override
    {
        const uint64_t step = gpufft_synthesizer_turns(d_hz, d_rate_hz);
        const gr_complex level = offset();
        const gpufft_oscillation wave{d_phase.fetch_add(count * step),
                                      step,
                                      d_waveform,
                                      static_cast<float>(d_amplitude),
                                      {level.real(), level.imag()}};
        check(gpufft_synthesizer_generate(d_synthesizer.get(), &wave, outputs[0], count));
    }

    std::atomic<double> d_rate_hz, d_hz, d_amplitude;
    std::atomic<T> d_offset;
    std::atomic<gpufft_waveform> d_waveform;
    std::atomic<uint64_t> d_phase; /**< Of the next item. */
    handle<gpufft_synthesizer, gpufft_synthesizer_destroy> d_synthesizer;
};

} // namespace
} // namespace gr::gpufft

#include "twins/sig_source.inc"
