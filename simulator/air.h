/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SIMULATOR_AIR_H
#define GPUFFT_SIMULATOR_AIR_H

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

/** Carriers and noise, as a cheap front end passes them on. */
class air
{
public:
    /** Each carrier is HZ:DBFS, or HZ:DBFS:PERIOD_S:ON_S if it is keyed. Slashes part them. */
    explicit air(const std::string &carriers);

    /** Writes the samples from number `first` on. The same tuning always gives the same phases. */
    void receive(double center_hz, double rate_hz, double filter_hz, double gain_db, uint64_t first,
                 size_t count, std::complex<float> *samples);

private:
    struct carrier {
        double hz, dbfs, period_s, on_s;
    };

    std::vector<carrier> d_carriers;
    uint64_t d_random = 1;
    std::complex<float> d_white, d_noise;
};

#endif
