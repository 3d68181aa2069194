/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A SoapySDR driver for a radio that does not exist. docs/reference/radios.md lists its habits.
 *
 * It has no thread. The clock says which samples have been taken, and a record of the changes says
 * how the radio was set for each, so a busy host never changes what they hold.
 */

#include "air.h"

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Registry.hpp>

#include <algorithm>
#include <chrono>
#include <deque>
#include <sstream>
#include <thread>

namespace
{

using SoapySDR::Kwargs;
using seconds = std::chrono::duration<double>;

constexpr const char *usual_carriers =
    "88.6e6:-25/91.3e6:-12/94.9e6:-30/97.75e6:-18/100.1e6:-8/103.3e6:-22:4:1.5/106.4e6:-35";
constexpr double usual_gain_db = 20, crystal_hz = 28.8e6 * (1 << 22);

double now_s()
{
    return seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class radio final : public SoapySDR::Device
{
public:
    explicit radio(Kwargs args) : d_args(std::move(args)), d_air(text("carriers", usual_carriers))
    {
        if (d_block < 1 || d_queue < 1 || d_step_hz <= 0)
            throw std::invalid_argument("block, queue and step_hz must be above 0");
    }

    size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }

    std::string getNativeStreamFormat(int, size_t, double &full_scale) const override
    {
        full_scale = number("full_scale", 128);
        return full_scale == 128 ? SOAPY_SDR_CS8 : SOAPY_SDR_CS16;
    }

    SoapySDR::Range getGainRange(int, size_t) const override { return {0, 2 * usual_gain_db}; }
    double getGain(int, size_t) const override { return d_changes.back().gain_db; }

    void setGain(int, size_t, double db) override
    {
        change(d_changes.back().center_hz, std::round(db));
    }

    void setAntenna(int, size_t, const std::string &name) override
    {
        if (name != "RX" && name != "LOAD")
            throw std::invalid_argument("its antennas are RX and LOAD");
        d_antenna_db = name == "RX" ? 0 : -300;
    }

    void setBandwidth(int, size_t, double hz) override
    {
        if (hz < d_rate_hz)
            throw std::invalid_argument("its filter is no narrower than its rate");
    }

    SoapySDR::ArgInfoList getSettingInfo() const override
    {
        SoapySDR::ArgInfo preamp;
        preamp.key = "preamp";
        return {preamp};
    }

    void writeSetting(const std::string &, const std::string &value) override
    {
        d_preamp_db = value == "true" ? 10 : 0;
    }

    SoapySDR::RangeList getFrequencyRange(int, size_t) const override { return {{24e6, 6e9}}; }
    double getFrequency(int, size_t) const override { return d_changes.back().center_hz; }

    void setFrequency(int, size_t, double hz, const Kwargs &) override
    {
        if (is_unplugged())
            throw std::runtime_error("setFrequency failed");
        std::this_thread::sleep_for(seconds(d_tune_s));
        change(d_step_hz * std::round(hz / d_step_hz), d_changes.back().gain_db);
    }

    SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return {{1e5, 20e6}}; }
    double getSampleRate(int, size_t) const override { return d_rate_hz; }

    void setSampleRate(int, size_t, double hz) override
    {
        d_rate_hz = crystal_hz / (4 * std::floor(crystal_hz / hz / 4));
    }

    bool hasHardwareTime(const std::string &) const override { return d_stamps != "none"; }

    long long getHardwareTime(const std::string &) const override
    {
        return stamp_ns(d_stamps == "counted" ? arrived() : taken_by(now_s()));
    }

    SoapySDR::Stream *setupStream(int, const std::string &format, const std::vector<size_t> &,
                                  const Kwargs &) override
    {
        if (format != SOAPY_SDR_CS8 && format != SOAPY_SDR_CS16 && format != SOAPY_SDR_CF32)
            throw std::runtime_error("its formats are CS8, CS16 and CF32");
        d_format = format;
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }

    size_t getStreamMTU(SoapySDR::Stream *) const override
    {
        return static_cast<size_t>(number("mtu", static_cast<double>(d_block)));
    }

    int activateStream(SoapySDR::Stream *, int, long long, size_t) override
    {
        d_began_s = now_s();
        d_next = 0;
        d_changes = {{0, d_changes.back().center_hz, d_changes.back().gain_db}};
        return 0;
    }

    int readStream(SoapySDR::Stream *, void *const *buffers, size_t capacity, int &flags,
                   long long &time_ns, long timeout_us) override
    {
        flags = 0;
        const double until_s = now_s() + (d_waits ? 1e3 : 1e-6 * static_cast<double>(timeout_us));
        while (arrived() <= d_next && now_s() < until_s && !is_unplugged())
            std::this_thread::sleep_for(seconds(2e-4));
        if (is_unplugged())
            return static_cast<int>(number("unplug_code", SOAPY_SDR_TIMEOUT));
        const uint64_t end = arrived();
        if (end <= d_next)
            return SOAPY_SDR_TIMEOUT;
        if (end - d_next > d_queue * d_block) {
            d_next = end;
            return SOAPY_SDR_OVERFLOW;
        }
        if (static_cast<double>(d_next) >= d_overflow_s * d_rate_hz) {
            d_overflow_s = INFINITY;
            d_next += 3 * d_block - d_next % d_block;
            return SOAPY_SDR_OVERFLOW;
        }
        if (d_stamps != "none") {
            flags = SOAPY_SDR_HAS_TIME;
            time_ns = stamp_ns(d_next);
        }
        const size_t count = std::min<uint64_t>(capacity, d_block - d_next % d_block);
        take(count);
        store(buffers[0]);
        return static_cast<int>(count);
    }

private:
    struct setting {
        uint64_t from;
        double center_hz, gain_db;
    };

    std::string text(const std::string &key, const std::string &otherwise) const
    {
        return d_args.count(key) ? d_args.at(key) : otherwise;
    }

    double number(const std::string &key, double value) const
    {
        if (d_args.count(key) && !(std::istringstream(d_args.at(key)) >> value))
            throw std::invalid_argument(key + " must be a number");
        return value;
    }

    uint64_t count_of(const std::string &key, double otherwise) const
    {
        return static_cast<uint64_t>(std::clamp(number(key, otherwise), 0.0, 0x1p24));
    }

    bool is_unplugged() const { return now_s() - d_began_s > d_unplug_s; }

    uint64_t taken_by(double time_s) const
    {
        return static_cast<uint64_t>(std::max(time_s - d_began_s, 0.0) * d_rate_hz);
    }

    /** The samples in the whole blocks that have reached the host. */
    uint64_t arrived() const { return taken_by(now_s() - d_latency_s) / d_block * d_block; }

    long long stamp_ns(uint64_t sample) const
    {
        return std::llround(1e9 * static_cast<double>(sample) / d_rate_hz);
    }

    void change(double center_hz, double gain_db)
    {
        d_changes.push_back({taken_by(now_s() + d_lock_s), center_hz, gain_db});
        if (d_flushes)
            d_next = std::max(d_next, arrived());
    }

    void take(size_t count)
    {
        d_samples.resize(count);
        for (size_t done = 0; done < count;) {
            while (d_changes.size() > 1 && d_changes[1].from <= d_next)
                d_changes.pop_front();
            const size_t part = std::min<uint64_t>(
                count - done, d_changes.size() > 1 ? d_changes[1].from - d_next : count);
            d_air.receive(d_changes[0].center_hz * d_crystal, d_rate_hz,
                          d_changes[0].gain_db - usual_gain_db + d_antenna_db + d_preamp_db, d_next,
                          part, &d_samples[done]);
            d_next += part;
            done += part;
        }
    }

    template <class Integer>
    void quantize(void *buffer, float full_scale) const
    {
        const auto *parts = reinterpret_cast<const float *>(d_samples.data());
        for (size_t i = 0; i < 2 * d_samples.size(); i++) {
            const float above_zero =
                std::clamp((parts[i] + 1) * full_scale + 0.5F, 0.0F, 2 * full_scale - 1);
            static_cast<Integer *>(buffer)[i] =
                static_cast<Integer>(static_cast<int>(above_zero) - static_cast<int>(full_scale));
        }
    }

    void store(void *buffer) const
    {
        if (d_format == SOAPY_SDR_CS8)
            quantize<int8_t>(buffer, 128);
        else if (d_format == SOAPY_SDR_CS16)
            quantize<int16_t>(buffer, d_full_scale == 128 ? 32768 : d_full_scale);
        else
            std::copy(d_samples.begin(), d_samples.end(),
                      static_cast<std::complex<float> *>(buffer));
    }

    const Kwargs d_args;
    air d_air;
    const uint64_t d_block = count_of("block", 131072), d_queue = count_of("queue", 15);
    const double d_step_hz = number("step_hz", 3333), d_tune_s = number("tune_s", 0.002),
                 d_lock_s = number("lock_s", 0.004), d_latency_s = number("latency_s", 0.001),
                 d_unplug_s = number("unplug_s", INFINITY),
                 d_crystal = 1 + 1e-6 * number("crystal_ppm", 0);
    const float d_full_scale = static_cast<float>(number("full_scale", 128));
    const bool d_waits = number("waits", 0) != 0, d_flushes = number("flushes", 0) != 0;
    const std::string d_stamps = text("stamps", "none");
    double d_overflow_s = number("overflow_s", INFINITY);

    double d_rate_hz = number("own_rate", 2.4e6), d_began_s = INFINITY, d_antenna_db = 0,
           d_preamp_db = 0;
    std::string d_format;
    std::deque<setting> d_changes{{0, 100e6, usual_gain_db}};
    uint64_t d_next = 0;
    std::vector<std::complex<float>> d_samples;
};

/* SoapySDR shares a device among all who find the same arguments, so the habits are among them. */
SoapySDR::KwargsList find(const Kwargs &args)
{
    Kwargs found = args;
    found["label"] = "Simulated radio";
    found["serial"] = "1";
    return args.count("serial") && args.at("serial") != "1" ? SoapySDR::KwargsList{}
                                                            : SoapySDR::KwargsList{found};
}

SoapySDR::Device *make(const Kwargs &args)
{
    if (find(args).empty())
        throw std::runtime_error("no simulated radio has that serial");
    return new radio(args);
}

const SoapySDR::Registry registry("gpufft_sim", find, make, SOAPY_SDR_ABI_VERSION);

} // namespace
