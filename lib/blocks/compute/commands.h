/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_COMPUTE_COMMANDS_H
#define GPUFFT_BLOCKS_COMPUTE_COMMANDS_H

/* Reads a cmd message as a UHD or SoapySDR source would, so that one message can go to both. */

#include "blocks/values.h"

#include <optional>

namespace gr::gpufft
{

/** What a message or a setter asks of a monitor. */
struct command {
    std::optional<double> center_hz{}, rate_hz{};
    std::optional<gpufft_time> time{}, when{};
    bool has_own_time = false;   /**< `when` is not the time that UHD keeps for later commands. */
    bool center_unknown = false; /**< The radio is retuned, and only it knows where to. */
    std::optional<int64_t> average{};
    std::optional<std::vector<float>> threshold{};
};

class command_reader
{
public:
    /** Throws if the message is malformed, or has no key that means anything here. */
    command read(const pmt::pmt_t &message);

    int channel = 0; /**< The radio's channel that the monitor watches. */

private:
    std::optional<gpufft_time> d_command_time; /**< UHD keeps it for the commands that follow. */
};

} // namespace gr::gpufft

#endif
