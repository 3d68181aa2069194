/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/event_messages.h"

#include "blocks/row_tags.h"

#include <cmath>
#include <stdexcept>

namespace gr::gpufft
{
namespace
{

pmt::pmt_t value_of(const pmt::pmt_t &message, const char *key)
{
    return pmt::dict_ref(message, pmt::intern(key), pmt::PMT_NIL);
}

double number_of(const pmt::pmt_t &message, const char *key)
{
    const pmt::pmt_t value = value_of(message, key);
    return pmt::is_null(value) ? NAN : to_number(value);
}

uint64_t count_of(const pmt::pmt_t &message, const char *key)
{
    const pmt::pmt_t value = pmt::is_dict(message) ? value_of(message, key) : pmt::PMT_NIL;
    const bool whole =
        pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0);
    if (!whole || pmt::to_uint64(value) > INT64_MAX)
        throw std::invalid_argument(std::string("it needs a whole number as ") + key);
    return pmt::to_uint64(value);
}

} // namespace

gpufft_span to_span(const pmt::pmt_t &message)
{
    gpufft_span span{};
    span.sample_start = count_of(message, "sample_start");
    span.sample_count = count_of(message, "sample_count");
    span.center_freq_hz = number_of(message, "center_freq_hz");
    span.sample_rate_hz = number_of(message, "sample_rate_hz");
    /* A time from the host's clock is written too. */
    if (const pmt::pmt_t time = value_of(message, "time"); !pmt::is_null(time)) {
        span.time = to_time(time);
        span.time_known = true;
    }
    return span;
}

gpufft_event to_event(const pmt::pmt_t &message)
{
    gpufft_event event{};
    event.span = to_span(message);
    event.freq_lower_hz = number_of(message, "freq_lower_hz");
    event.freq_upper_hz = number_of(message, "freq_upper_hz");
    event.peak_freq_hz = number_of(message, "peak_freq_hz");
    event.level = number_of(message, "level");
    event.snr_db = number_of(message, "snr_db");
    event.occupied_bandwidth_hz = number_of(message, "occupied_bandwidth_hz");
    event.power = number_of(message, "power");
    event.unfinished = pmt::eq(value_of(message, "unfinished"), pmt::PMT_T);
    return event;
}

std::string unit_of(const pmt::pmt_t &message)
{
    const pmt::pmt_t symbol = value_of(message, "unit");
    return pmt::is_symbol(symbol) ? pmt::symbol_to_string(symbol) : "";
}

pmt::pmt_t describe_burst(pmt::pmt_t message, const gpufft_event &event, const gpufft_burst &burst)
{
    const auto add = [&](const char *key, const pmt::pmt_t &value) {
        message = pmt::dict_add(message, pmt::intern(key), value);
    };
    add("center_freq_hz", pmt::from_double(burst.center_freq_hz));
    add("sample_rate_hz", pmt::from_double(burst.sample_rate_hz));
    add("input_center_freq_hz", pmt::from_double(event.span.center_freq_hz));
    add("first_sample", pmt::from_uint64(burst.first_sample));
    add("decimation", pmt::from_uint64(burst.decimation));
    return message;
}

gpufft_burst to_burst(const pmt::pmt_t &pdu)
{
    if (!pmt::is_pair(pdu) || !pmt::is_c32vector(pmt::cdr(pdu)))
        throw std::invalid_argument("it must be a PDU of complex samples");
    const pmt::pmt_t message = pmt::car(pdu);
    gpufft_burst burst{};
    burst.first_sample = count_of(message, "first_sample");
    burst.sample_count = pmt::length(pmt::cdr(pdu));
    burst.decimation = count_of(message, "decimation");
    burst.center_freq_hz = number_of(message, "center_freq_hz");
    burst.sample_rate_hz = number_of(message, "sample_rate_hz");
    return burst;
}

} // namespace gr::gpufft
