/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "habits.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace
{

const SoapySDR::Kwargs real_radios = {
    {"airspy", "key=Airspy, rates=2.5e6/10e6, own_rate=3e6, centers=24e6:1.8e9, block=65536,"
               "queue=8, flushes=1, full_scale=32767, gains=LNA:0:15/MIX:0:15/VGA:0:15,"
               "unity_db=22.5"},
    {"airspyhf", "key=AirspyHF, rates=192e3/256e3/384e3/768e3, own_rate=768e3, step_hz=1,"
                 "centers=9e3:31e6/60e6:260e6, block=2048, mtu=65536, queue=8, flushes=1,"
                 "full_scale=1, gains=LNA:0:6:6/RF:-48:0:6, unity_db=24"},
    {"b200", "key=b200, clock_hz=16e6, own_rate=1e6, centers=42e6:6e9, block=2040, queue=1024,"
             "stamps=true, full_scale=32768, gains=PGA:0:76:1, unity_db=38"},
    {"bladerf", "key=bladeRF, rates=80e3:40e6, own_rate=4e6, centers=237.5e6:3.8e9, block=4096,"
                "queue=32, stamps=true, impatient=1, full_scale=2048, filters=1.5e6:28e6,"
                "filter_hz=28e6, gains=lna:0:6:3/rxvga1:5:30:1/rxvga2:0:30:3, unity_db=30.5"},
    {"hackrf", "key=HackRF, rates=1e6:20e6:1e6, own_rate=0, centers=0:7.25e9,"
               "gains=LNA:0:40:8/AMP:0:14:14/VGA:0:62:2, unity_db=40, filter_follows=0.75,"
               "filters=1.75e6/2.5e6/3.5e6/5e6:10e6:1e6/12e6/14e6/15e6/20e6"},
    {"lime", "key=FT601, rates=1e5:65e6, own_rate=30.72e6, centers=0:3.8e9, block=4080,"
             "queue=1024, stamps=counted, start_s=0.3, filter_hz=-1, full_scale=32767,"
             "gains=TIA:0:12/LNA:0:30/PGA:-12:19, unity_db=36.5"},
    {"pluto", "key=PlutoSDR, rates=65105:61.44e6, own_rate=30.72e6, centers=70e6:6e9, block=0,"
              "queue=4, waits=1, silent=1, link_hz=7.68e6, full_scale=2048, gains=PGA:0:73,"
              "unity_db=36.5, filters=0.2e6/1e6:10e6:1e6, filter_hz=18e6"},
    {"remote", "key=RTLSDR, datagram=714, link_hz=6e6"},
    {"rtlsdr", "key=RTLSDR, rates=225001:300e3/900001:3.2e6, own_rate=2.048e6,"
               "centers=24e6:1.764e9, stamps=counted, gains=TUNER:0:49.6, unity_db=24.8"},
    {"sdrplay", "key=SDRplay, rates=250e3/500e3/1e6/2e6:10.66e6, own_rate=2e6, centers=1e3:2e9,"
                "block=65536, queue=8, full_scale=32767, gains=IFGR:20:59/RFGR:0:9, unity_db=24,"
                "filters=200e3/300e3/600e3/1.536e6/5e6:8e6:1e6, filter_follows=1"},
};

SoapySDR::Range read_range(std::string text, const std::string &key)
{
    std::replace(text.begin(), text.end(), ':', ' ');
    std::istringstream fields(text);
    std::vector<double> values;
    for (double value = 0; fields >> value;)
        values.push_back(value);
    if (!fields.eof() || values.empty() || values.size() > 3)
        throw std::invalid_argument("each range of " + key + " must be VALUE or LOW:HIGH[:STEP]");
    return {values[0], values[values.size() > 1], values.size() > 2 ? values[2] : 0};
}

} // namespace

habits::habits(SoapySDR::Kwargs args) : d_args(std::move(args))
{
    if (!d_args.count("like"))
        return;
    const auto real = real_radios.find(d_args.at("like"));
    if (real == real_radios.end()) {
        std::string names;
        for (const auto &each : real_radios)
            names += " " + each.first;
        throw std::invalid_argument("like must be one of" + names);
    }
    d_args.merge(SoapySDR::KwargsFromString(real->second));
}

std::string habits::text(const std::string &key, const std::string &otherwise) const
{
    return d_args.count(key) ? d_args.at(key) : otherwise;
}

double habits::number(const std::string &key, double otherwise) const
{
    if (d_args.count(key) && !(std::istringstream(d_args.at(key)) >> otherwise))
        throw std::invalid_argument(key + " must be a number");
    return otherwise;
}

uint64_t habits::count(const std::string &key, double otherwise) const
{
    return static_cast<uint64_t>(std::clamp(number(key, otherwise), 0.0, 0x1p24));
}

SoapySDR::RangeList habits::ranges(const std::string &key, const std::string &otherwise) const
{
    SoapySDR::RangeList all;
    std::istringstream list(text(key, otherwise));
    for (std::string each; std::getline(list, each, '/');) {
        const SoapySDR::Range range = read_range(each, key);
        const double steps = (range.maximum() - range.minimum()) / range.step();
        if (!(steps >= 0 && steps <= 1000))
            all.push_back(range);
        else
            for (int step = 0; step <= static_cast<int>(steps); step++)
                all.emplace_back(range.minimum() + step * range.step(),
                                 range.minimum() + step * range.step());
    }
    return all;
}

std::vector<std::pair<std::string, SoapySDR::Range>>
habits::named_ranges(const std::string &key, const std::string &otherwise) const
{
    std::vector<std::pair<std::string, SoapySDR::Range>> all;
    std::istringstream list(text(key, otherwise));
    for (std::string name, each; std::getline(list, name, ':') && std::getline(list, each, '/');)
        all.emplace_back(name, read_range(each, key));
    return all;
}
