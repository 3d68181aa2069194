/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/commands.h"

#include "blocks/row_tags.h"

#include <cmath>
#include <map>
#include <stdexcept>
#include <string>

namespace gr::gpufft
{
namespace
{

/** The keys and values of a dictionary, one pair, or UHD's tuple of key, value and channel. */
class fields
{
public:
    explicit fields(const pmt::pmt_t &message)
    {
        if (pmt::is_tuple(message)) {
            add(pmt::tuple_ref(message, 0), pmt::tuple_ref(message, 1));
            if (pmt::length(message) > 2)
                d_values["chan"] = pmt::tuple_ref(message, 2);
        } else if (pmt::is_pair(message) && pmt::is_symbol(pmt::car(message))) {
            add(pmt::car(message), pmt::cdr(message));
        } else {
            for (pmt::pmt_t rest = message; !pmt::is_null(rest); rest = pmt::cdr(rest))
                add(pmt::caar(rest), pmt::cdar(rest));
        }
    }

    /** Null if the key is not there. */
    pmt::pmt_t operator[](const char *key) const
    {
        const auto found = d_values.find(key);
        return found == d_values.end() ? nullptr : found->second;
    }

    size_t count(std::initializer_list<const char *> keys) const
    {
        size_t found = 0;
        for (const char *key : keys)
            found += d_values.count(key);
        return found;
    }

    size_t size() const { return d_values.size(); }

private:
    void add(const pmt::pmt_t &key, const pmt::pmt_t &value)
    {
        d_values[pmt::symbol_to_string(key)] = value;
    }

    std::map<std::string, pmt::pmt_t> d_values;
};

/** Of a pair of target and LO offset, or a dictionary with the fields of UHD's tune request. */
std::optional<double> center_of(const pmt::pmt_t &request)
{
    if (pmt::is_pair(request) && pmt::is_number(pmt::car(request)))
        return to_number(pmt::car(request));
    /* Only a DSP stage that is left to itself lands on the target, wherever the LO is. */
    const fields given(request);
    const pmt::pmt_t policy = given["dsp_freq_policy"];
    if (given["target_freq"] && (!policy || pmt::eq(policy, pmt::intern("A"))))
        return to_number(given["target_freq"]);
    return std::nullopt;
}

bool is_for(int channel, const fields &given)
{
    if (given["direction"] && pmt::eq(given["direction"], pmt::intern("TX")))
        return false;
    return !given["chan"] || to_number(given["chan"]) == -1 || to_number(given["chan"]) == channel;
}

bool is_past_date(gpufft_time time)
{
    return gpufft_time_is_date(time) && gpufft_time_between(time, gpufft_time_now()) >= 0;
}

} // namespace

command command_reader::read(const pmt::pmt_t &message)
{
    const fields given(message);
    const bool tunes = given.count({"freq", "tune", "mtune", "lo_freq", "dsp_freq"}) > 0;
    const size_t own_keys = given.count({"time", "average", "threshold"});
    if (!tunes && own_keys + given.count({"rate", "lo_offset"}) == 0)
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

    stream_break change;
    if (given["freq"])
        change.center_freq_hz = to_number(given["freq"]);
    else if (const pmt::pmt_t request = given["tune"] ? given["tune"] : given["mtune"])
        change.center_freq_hz = center_of(request);
    if (given["rate"])
        change.sample_rate_hz = to_number(given["rate"]);
    order.center_unknown = tunes && !change.center_freq_hz;

    if (tunes || change.sample_rate_hz) {
        change.when = own_time ? own_time : d_command_time;
        change.when_may_date = own_time && is_past_date(*own_time);
        order.change = change;
    } else if (own_time && own_keys == given.size()) {
        change.time = own_time;
        order.change = change;
    }
    if (given["average"])
        order.average = std::llround(to_number(given["average"]));
    if (given["threshold"])
        order.threshold = to_floats(given["threshold"]);
    return order;
}

} // namespace gr::gpufft
