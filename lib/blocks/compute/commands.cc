/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/commands.h"

#include <cmath>
#include <stdexcept>

namespace gr::gpufft
{
namespace
{

/** UHD also takes a tuple of a key, a value and a channel. */
dictionary entries_of(const pmt::pmt_t &message)
{
    if (!pmt::is_tuple(message))
        return dictionary::of_command(message);
    dictionary given;
    given.add(pmt::symbol_to_string(pmt::tuple_ref(message, 0)).c_str(),
              pmt::tuple_ref(message, 1));
    if (pmt::length(message) > 2)
        given.set("chan", pmt::tuple_ref(message, 2));
    return given;
}

/** Of a pair of target and LO offset, or a dictionary with the fields of UHD's tune request. */
std::optional<double> center_of(const pmt::pmt_t &request)
{
    if (pmt::is_pair(request) && pmt::is_number(pmt::car(request)))
        return to_number(pmt::car(request));
    /* Only a DSP stage that is left to itself lands on the target, wherever the LO is. */
    const dictionary given = entries_of(request);
    const pmt::pmt_t policy = given["dsp_freq_policy"];
    if (given["target_freq"] && (!policy || pmt::eq(policy, pmt::intern("A"))))
        return to_number(given["target_freq"]);
    return std::nullopt;
}

bool is_for(int channel, const dictionary &given)
{
    if (given["direction"] && pmt::eq(given["direction"], pmt::intern("TX")))
        return false;
    return !given["chan"] || to_number(given["chan"]) == -1 || to_number(given["chan"]) == channel;
}

} // namespace

command command_reader::read(const pmt::pmt_t &message)
{
    const dictionary given = entries_of(message);
    const bool tunes = given.has({"freq", "tune", "mtune", "lo_freq", "dsp_freq"}) > 0;
    const size_t own_keys = given.has({"time", "average", "threshold"});
    if (!tunes && own_keys + given.has({"rate", "lo_offset"}) == 0)
        throw std::invalid_argument("it has none of freq, tune, rate, time, average and threshold");

    /* UHD takes a time only as a pair, and nil to clear it. */
    std::optional<gpufft_time> own_time;
    if (const pmt::pmt_t time = given["time"]) {
        if (pmt::is_null(time))
            d_command_time.reset();
        else
            (pmt::is_pair(time) ? d_command_time : own_time) = to_time(time);
    }
    command order;
    if (!is_for(channel, given))
        return order;

    if (given["freq"])
        order.center_hz = to_number(given["freq"]);
    else if (const pmt::pmt_t request = given["tune"] ? given["tune"] : given["mtune"])
        order.center_hz = center_of(request);
    if (given["rate"])
        order.rate_hz = to_number(given["rate"]);
    order.center_unknown = tunes && !order.center_hz;
    order.has_own_time = own_time.has_value();
    if (tunes || order.rate_hz)
        order.when = own_time ? own_time : d_command_time;
    else if (own_keys == pmt::length(given.entries))
        order.time = own_time;
    if (given["average"])
        order.average = std::llround(to_number(given["average"]));
    if (given["threshold"])
        order.threshold = to_floats(given["threshold"]);
    return order;
}

} // namespace gr::gpufft
