/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/event_messages.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gr::gpufft
{
namespace
{

dictionary describe_span(const gpufft_span &span)
{
    dictionary message;
    message.add("sample_start", pmt::from_uint64(span.sample_start));
    message.add("sample_count", pmt::from_uint64(span.sample_count));
    message.add("duration_s", gpufft_span_seconds(&span));
    message.add("time", from_time(span.time));
    message.add("time_known", pmt::from_bool(span.time_known));
    message.add("center_freq_hz", span.center_freq_hz);
    message.add("sample_rate_hz", span.sample_rate_hz);
    message.add("unit", pmt::intern(gpufft_unit_name(span.unit)));
    return message;
}

template <class Item>
dictionary describe_table(const gpufft_span &span, const gpufft_table &table, const Item *items,
                          size_t count)
{
    dictionary message = describe_span(span);
    for (const gpufft_field &field : table) {
        const bool real = gpufft_field_is_real(&field);
        const pmt::pmt_t column =
            real ? pmt::make_f64vector(count, 0) : pmt::make_s32vector(count, 0);
        for (size_t i = 0; i < count; i++) {
            const gpufft_cell value = gpufft_field_get(&field, &items[i]);
            real ? pmt::f64vector_set(column, i, value.real)
                 : pmt::s32vector_set(column, i, static_cast<int32_t>(value.whole));
        }
        message.add(field.name, column);
    }
    return message;
}

} // namespace

gpufft_span to_span(const dictionary &message)
{
    gpufft_span span{};
    span.sample_start = message.count("sample_start");
    span.sample_count = message.count("sample_count");
    span.center_freq_hz = message.number("center_freq_hz");
    span.sample_rate_hz = message.number("sample_rate_hz");
    /* A time from the host's clock is written too. */
    if (const pmt::pmt_t time = message["time"]; time && !pmt::is_null(time)) {
        span.time = to_time(time);
        span.time_known = true;
    }
    return span;
}

gpufft_event to_event(const pmt::pmt_t &message)
{
    gpufft_event event{};
    event.span = to_span({message});
    dictionary{message}.read_fields(gpufft_event_fields, &event);
    return event;
}

pmt::pmt_t describe_event(const gpufft_event &event)
{
    dictionary message = describe_span(event.span);
    message.add_fields(gpufft_event_fields, &event);
    return message.entries;
}

std::string unit_of(const pmt::pmt_t &message)
{
    return dictionary{message}.word("unit");
}

pmt::pmt_t describe_peaks(const gpufft_report &report)
{
    dictionary message =
        describe_table(report.span, gpufft_peak_fields, report.peaks, report.peak_count);
    message.add("noise_floor", report.noise_floor);
    return message.entries;
}

pmt::pmt_t describe_readings(const gpufft_report &report)
{
    return describe_table(report.span, gpufft_reading_fields, report.channels, report.channel_count)
        .entries;
}

std::vector<gpufft_channel_reading> to_readings(const dictionary &message)
{
    std::vector<gpufft_channel_reading> readings;
    for (const gpufft_field &field : gpufft_reading_fields) {
        if (!gpufft_field_is_real(&field))
            continue;
        const pmt::pmt_t given = message[field.name];
        const std::vector<double> column = given ? to_numbers(given) : std::vector<double>();
        if (readings.empty())
            readings.resize(column.size());
        if (column.empty() || column.size() != readings.size() ||
            !std::all_of(column.begin(), column.end(), [](double x) { return std::isfinite(x); }))
            throw std::invalid_argument(std::string("each channel needs a number in ") +
                                        field.name);
        for (size_t i = 0; i < column.size(); i++)
            gpufft_field_set(&field, &readings[i], {column[i]});
    }
    return readings;
}

pmt::pmt_t describe_burst(dictionary message, const gpufft_event &event, const gpufft_burst &burst)
{
    message.set("center_freq_hz", pmt::from_double(burst.center_freq_hz));
    message.set("sample_rate_hz", pmt::from_double(burst.sample_rate_hz));
    message.set("input_center_freq_hz", pmt::from_double(event.span.center_freq_hz));
    message.set("first_sample", pmt::from_uint64(burst.first_sample));
    message.set("decimation", pmt::from_uint64(burst.decimation));
    return message.entries;
}

gpufft_burst to_burst(const pmt::pmt_t &pdu)
{
    if (!pmt::is_pair(pdu) || !pmt::is_c32vector(pmt::cdr(pdu)))
        throw std::invalid_argument("it must be a PDU of complex samples");
    const dictionary message{pmt::car(pdu)};
    gpufft_burst burst{};
    burst.first_sample = message.count("first_sample");
    burst.sample_count = pmt::length(pmt::cdr(pdu));
    burst.decimation = message.count("decimation");
    burst.center_freq_hz = message.number("center_freq_hz");
    burst.sample_rate_hz = message.number("sample_rate_hz");
    return burst;
}

} // namespace gr::gpufft
