/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "air.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace
{

constexpr float noise_rms = 0.02F; /* Of each component. */
constexpr std::complex<float> spike{0.04F, -0.03F};

/* Flat for three quarters of the band. What lies up to an eighth beyond it folds into the rest. */
double response(double share_of_band)
{
    const double into_skirt = std::clamp(4 * std::abs(share_of_band) - 1.5, 0.0, 1.0);
    return into_skirt == 1 ? 0 : (1 + std::cos(M_PI * into_skirt)) / 2;
}

/* Four bytes add up to something near enough to a normal distribution. */
float normal(uint32_t bits)
{
    const uint32_t pairs = (bits & 0x00ff00ff) + (bits >> 8 & 0x00ff00ff);
    return (static_cast<float>((pairs & 0xffff) + (pairs >> 16)) - 510) / 147.8F;
}

} // namespace

air::air(const std::string &carriers)
{
    std::istringstream list(carriers);
    for (std::string text; std::getline(list, text, '/');) {
        std::replace(text.begin(), text.end(), ':', ' ');
        std::istringstream fields(text);
        carrier each{0, 0, 0, 0};
        if (!(fields >> each.hz >> each.dbfs) ||
            (!fields.eof() && !(fields >> each.period_s >> each.on_s)))
            throw std::invalid_argument("each of carriers must be HZ:DBFS[:PERIOD_S:ON_S]");
        d_carriers.push_back(each);
    }
}

void air::receive(double center_hz, double rate_hz, double filter_hz, double gain_db,
                  uint64_t first, size_t count, std::complex<float> *samples)
{
    for (size_t i = 0; i < count; i++) {
        d_random = d_random * 6364136223846793005U + 1442695040888963407U;
        const uint64_t bits = (d_random ^ d_random >> 32) * 0xd6e8feb86659fd93U;
        const std::complex<float> white(normal(bits >> 32), normal(bits ^ bits >> 29));
        /* A notch at the band's edges rolls the noise off too. */
        d_noise = 0.9F * (white + d_white) - 0.8F * d_noise;
        d_white = white;
        samples[i] = noise_rms * d_noise + spike;
    }
    for (const carrier &each : d_carriers) {
        const double turns = (each.hz - center_hz) / rate_hz;
        const double amplitude =
            response((each.hz - center_hz) / filter_hz) * std::pow(10, (each.dbfs + gain_db) / 20);
        if (amplitude == 0)
            continue;
        const std::complex<double> step = std::polar(1.0, 2 * M_PI * turns);
        std::complex<double> value =
            std::polar(amplitude, 2 * M_PI * std::fmod(turns * static_cast<double>(first), 1));
        const auto period = static_cast<uint64_t>(each.period_s * rate_hz);
        const auto on = static_cast<uint64_t>(each.on_s * rate_hz);
        for (size_t i = 0; i < count; i++, value *= step)
            if (period == 0 || (first + i) % period >= period - on)
                samples[i] += std::complex<float>(value);
    }
}
