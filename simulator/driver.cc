/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A SoapySDR driver for a radio that does not exist. docs/internals/radios.md lists its habits.
 *
 * It has no thread. The clock says which samples have been taken, and a record of the changes says
 * how the radio was set for each, so a busy host never changes what they hold.
 */

#include "air.h"
#include "link.h"

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Registry.hpp>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

namespace
{

using SoapySDR::Kwargs;
using SoapySDR::Range;
using SoapySDR::RangeList;
using seconds = std::chrono::duration<double>;

constexpr const char *usual_carriers =
    "88.6e6:-25/91.3e6:-12/94.9e6:-30/97.75e6:-18/100.1e6:-8/103.3e6:-22:4:1.5/106.4e6:-35";
constexpr double crystal_hz = 28.8e6 * (1 << 22), most_clock_hz = 61.44e6, deaf_db = -300;
/* A HackRF's driver switches its amplifier on for any more overall gain. */
constexpr double amplified_db = 51;

class radio final : public SoapySDR::Device
{
public:
    explicit radio(Kwargs args)
        : d_habits(std::move(args)), d_air(d_habits.text("carriers", usual_carriers)),
          d_link(d_habits)
    {
        if (d_step_hz <= 0)
            throw std::invalid_argument("step_hz must be above 0");
        for (const auto &[name, range] : d_elements)
            d_gains[name] = range.minimum();
        d_link.set_rate(d_rate_hz);
    }

    std::string getDriverKey() const override { return d_habits.text("key", "simulated"); }
    size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }

    std::string getNativeStreamFormat(int, size_t, double &full_scale) const override
    {
        full_scale = d_full_scale;
        if (full_scale == 1)
            return SOAPY_SDR_CF32;
        return full_scale == 128 ? SOAPY_SDR_CS8 : SOAPY_SDR_CS16;
    }

    std::vector<std::string> listGains(int, size_t) const override
    {
        std::vector<std::string> names(d_elements.size());
        std::transform(d_elements.begin(), d_elements.end(), names.begin(),
                       [](const auto &each) { return each.first; });
        return names;
    }

    Range getGainRange(int, size_t, const std::string &name) const override
    {
        for (const auto &each : d_elements)
            if (each.first == name)
                return each.second;
        throw std::invalid_argument("it has no such gain");
    }

    double getGain(int, size_t, const std::string &name) const override { return d_gains.at(name); }

    void setGain(int direction, size_t channel, double db) override
    {
        if (d_gains.count("AMP"))
            setGain(direction, channel, "AMP", db > amplified_db ? INFINITY : 0);
        for (const auto &[name, range] : d_elements) {
            if (name != "AMP")
                setGain(direction, channel, name, range.minimum() + db);
            db -= d_gains[name] - range.minimum();
        }
    }

    void setGain(int direction, size_t channel, const std::string &name, double db) override
    {
        const Range range = getGainRange(direction, channel, name);
        db = std::clamp(db, range.minimum(), range.maximum());
        d_gains[name] = range.step() > 0 ? range.step() * std::round(db / range.step()) : db;
        d_burnt |= name == "AMP" && db > 0 && d_habits.has("burns");
        change();
    }

    void setAntenna(int, size_t, const std::string &name) override
    {
        if (name != "RX" && name != "LOAD")
            throw std::invalid_argument("its antennas are RX and LOAD");
        d_antenna_db = name == "RX" ? 0 : deaf_db;
    }

    RangeList getBandwidthRange(int, size_t) const override { return d_filters; }
    double getBandwidth(int, size_t) const override { return d_filter_hidden ? 0 : d_filter_hz; }

    void setBandwidth(int, size_t, double hz) override
    {
        d_filter_hidden = false;
        if (!d_filters.empty())
            choose_filter(hz);
        else if (hz < d_rate_hz)
            throw std::invalid_argument("its filter is no narrower than its rate");
    }

    SoapySDR::ArgInfoList getSettingInfo() const override
    {
        SoapySDR::ArgInfoList settings(2);
        settings[0].key = "preamp";
        settings[1].key = "direct_samp";
        return settings;
    }

    void writeSetting(const std::string &key, const std::string &value) override
    {
        if (key == "preamp")
            d_preamp_db = value == "true" ? 10 : 0;
        else if (value != "0")
            d_reach = {{0, 28.8e6}};
    }

    RangeList getFrequencyRange(int, size_t) const override { return d_centers; }
    double getFrequency(int, size_t) const override { return d_center_hz; }

    void setFrequency(int, size_t, double hz, const Kwargs &) override
    {
        const bool reaches = std::any_of(d_reach.begin(), d_reach.end(), [hz](const Range &each) {
            return hz >= 0.999 * each.minimum() && hz <= 1.001 * each.maximum();
        });
        if (is_unplugged() || (!reaches && !d_silent))
            throw std::runtime_error("setFrequency failed");
        std::this_thread::sleep_for(seconds(d_tune_s));
        if (reaches) {
            d_center_hz = d_step_hz * std::round(hz / d_step_hz);
            change();
        }
    }

    RangeList getSampleRateRange(int, size_t) const override
    {
        RangeList rates = d_clock_hz > 0 ? RangeList{} : d_habits.ranges("rates", "1e5:20e6");
        for (int divisor = 512; d_clock_hz > 0 && divisor > 0; divisor--)
            rates.emplace_back(d_clock_hz / divisor, d_clock_hz / divisor);
        return rates;
    }

    double getSampleRate(int, size_t) const override { return d_rate_hz; }

    void setSampleRate(int, size_t, double hz) override
    {
        d_rate_hz = crystal_hz / (4 * std::floor(crystal_hz / hz / 4));
        if (d_clock_hz > 0) {
            d_rate_hz = std::min(hz, most_clock_hz);
            d_clock_hz = d_rate_hz * std::exp2(std::floor(std::log2(most_clock_hz / d_rate_hz)));
        }
        d_link.set_rate(d_rate_hz);
        if (const double share = d_habits.number("filter_follows", 0); share > 0) {
            choose_filter(share * hz);
            d_filter_hidden = share < 1;
        }
    }

    bool hasHardwareTime(const std::string &) const override { return d_stamps != "none"; }

    long long getHardwareTime(const std::string &) const override
    {
        return stamp_ns(d_stamps == "counted" ? d_link.arrived() : d_link.taken_by(now_s()));
    }

    SoapySDR::Stream *setupStream(int, const std::string &format, const std::vector<size_t> &,
                                  const Kwargs &) override
    {
        if (format != SOAPY_SDR_CS8 && format != SOAPY_SDR_CS16 && format != SOAPY_SDR_CF32)
            throw std::runtime_error("its formats are CS8, CS16 and CF32");
        d_format = format;
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }

    size_t getStreamMTU(SoapySDR::Stream *) const override { return d_link.mtu(); }

    int activateStream(SoapySDR::Stream *, int, long long, size_t) override
    {
        std::this_thread::sleep_for(seconds(d_habits.number("start_s", 0)));
        const std::lock_guard<std::mutex> guard(d_mutex);
        if (d_link.start())
            d_changes = {{0, d_center_hz, loudness_db()}};
        return 0;
    }

    int readStream(SoapySDR::Stream *, void *const *buffers, size_t capacity, int &flags,
                   long long &time_ns, long timeout_us) override
    {
        flags = 0;
        const double until_s = now_s() + (d_waits ? 1e3 : 1e-6 * static_cast<double>(timeout_us));
        int ready = 0;
        std::unique_lock<std::mutex> lock(d_mutex);
        while (!is_unplugged() && (ready = d_link.look()) == 0 && now_s() < until_s) {
            lock.unlock();
            std::this_thread::sleep_for(seconds(2e-4));
            lock.lock();
        }
        if (is_unplugged())
            return static_cast<int>(d_habits.number("unplug_code", SOAPY_SDR_TIMEOUT));
        if (ready == 0)
            d_link.time_out();
        if (ready <= 0)
            return ready == 0 ? SOAPY_SDR_TIMEOUT : ready;
        if (d_stamps != "none") {
            flags = SOAPY_SDR_HAS_TIME;
            time_ns = stamp_ns(d_link.next());
        }
        const size_t count = std::min<size_t>(capacity, ready);
        take(count);
        store(buffers[0]);
        return static_cast<int>(count);
    }

private:
    struct setting {
        uint64_t from;
        double center_hz, gain_db;
    };

    bool is_unplugged() const { return d_link.running_s() > d_unplug_s; }

    long long stamp_ns(uint64_t sample) const
    {
        return std::llround(1e9 * static_cast<double>(sample) / d_rate_hz);
    }

    /** The widest that is no wider. */
    void choose_filter(double hz)
    {
        for (const Range &each : d_filters)
            if (&each == d_filters.data() || each.minimum() <= hz)
                d_filter_hz = std::clamp(hz, each.minimum(), each.maximum());
    }

    double loudness_db() const
    {
        double db = d_burnt ? deaf_db : -d_habits.number("unity_db", 20);
        for (const auto &[name, range] : d_elements)
            db += name.find("GR") == std::string::npos ? d_gains.at(name) - range.minimum()
                                                       : range.maximum() - d_gains.at(name);
        return db;
    }

    void change()
    {
        const std::lock_guard<std::mutex> guard(d_mutex);
        d_changes.push_back({d_link.taken_by(now_s() + d_lock_s), d_center_hz, loudness_db()});
        if (d_flushes)
            d_link.flush();
    }

    void take(size_t count)
    {
        d_samples.resize(count);
        for (size_t done = 0; done < count;) {
            const uint64_t next = d_link.next() + done;
            while (d_changes.size() > 1 && d_changes[1].from <= next)
                d_changes.pop_front();
            const size_t part = std::min<uint64_t>(
                count - done, d_changes.size() > 1 ? d_changes[1].from - next : count);
            d_air.receive(d_changes[0].center_hz * d_crystal - d_converter_hz, d_rate_hz,
                          d_filter_hz > 0 ? d_filter_hz : d_rate_hz,
                          d_changes[0].gain_db + d_antenna_db + d_preamp_db, next, part,
                          &d_samples[done]);
            done += part;
        }
        d_link.advance(count);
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
            quantize<int16_t>(buffer, d_full_scale <= 128 ? 32768 : d_full_scale);
        else
            std::copy(d_samples.begin(), d_samples.end(),
                      static_cast<std::complex<float> *>(buffer));
    }

    const habits d_habits;
    air d_air;
    sample_link d_link;
    const double d_step_hz = d_habits.number("step_hz", 3333),
                 d_tune_s = d_habits.number("tune_s", 0.002),
                 d_lock_s = d_habits.number("lock_s", 0.004),
                 d_unplug_s = d_habits.number("unplug_s", INFINITY),
                 d_converter_hz = d_habits.number("converter_hz", 0),
                 d_crystal = 1 + 1e-6 * d_habits.number("crystal_ppm", 0);
    const float d_full_scale = static_cast<float>(d_habits.number("full_scale", 128));
    const bool d_waits = d_habits.has("waits"), d_flushes = d_habits.has("flushes"),
               d_silent = d_habits.has("silent");
    const std::string d_stamps = d_habits.text("stamps", "none");
    const RangeList d_centers = d_habits.ranges("centers", "24e6:6e9"),
                    d_filters = d_habits.ranges("filters", "");
    const std::vector<std::pair<std::string, Range>> d_elements =
        d_habits.named_ranges("gains", "TUNER:0:40:1");

    RangeList d_reach = d_habits.ranges("reach", d_habits.text("centers", "24e6:6e9"));
    double d_rate_hz = d_habits.number("own_rate", 2.4e6),
           d_clock_hz = d_habits.number("clock_hz", 0),
           d_filter_hz = d_habits.number("filter_hz", 0), d_antenna_db = 0, d_preamp_db = 0;
    double d_center_hz = 100e6;
    std::map<std::string, double> d_gains;
    bool d_burnt = false, d_filter_hidden = false;
    std::string d_format;
    /* A server, such as SoapyRemote's, reads on one thread and tunes on another. */
    std::mutex d_mutex;
    std::deque<setting> d_changes{{0, 100e6, 0}};
    std::vector<std::complex<float>> d_samples;
};

/* SoapySDR shares a device among all who find the same arguments, so the habits are among them. */
SoapySDR::KwargsList find(const Kwargs &args)
{
    Kwargs found = args;
    found["label"] = "Simulated radio";
    found["serial"] = "1";
    if (args.count("serial"))
        return args.at("serial") == "1" ? SoapySDR::KwargsList{found} : SoapySDR::KwargsList{};
    if (!args.count("sound_card"))
        return {found};
    return {{{"label", "Simulated sound card"}, {"default_input", "True"}, {"carriers", ""}},
            found};
}

SoapySDR::Device *make(const Kwargs &args)
{
    if (find(args).empty())
        throw std::runtime_error("no simulated radio has that serial");
    return new radio(args);
}

const SoapySDR::Registry registry("gpufft_sim", find, make, SOAPY_SDR_ABI_VERSION);

} // namespace
