/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_SIMULATOR_HABITS_H
#define GPUFFT_SIMULATOR_HABITS_H

#include <SoapySDR/Types.hpp>

#include <cstdint>

/** The radio's arguments, over those of the real radio that `like` names. */
class habits
{
public:
    explicit habits(SoapySDR::Kwargs args);

    std::string text(const std::string &key, const std::string &otherwise) const;
    double number(const std::string &key, double otherwise) const;
    uint64_t count(const std::string &key, double otherwise) const;
    bool has(const std::string &key) const { return number(key, 0) != 0; }

    /** Each is VALUE or LOW:HIGH[:STEP]. Slashes part them. */
    SoapySDR::RangeList ranges(const std::string &key, const std::string &otherwise) const;

    /** The same, with NAME: before each. */
    std::vector<std::pair<std::string, SoapySDR::Range>>
    named_ranges(const std::string &key, const std::string &otherwise) const;

private:
    SoapySDR::Kwargs d_args;
};

#endif
