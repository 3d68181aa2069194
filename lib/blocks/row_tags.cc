/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/row_tags.h"

#include "blocks/support.h"

#include <algorithm>
#include <cmath>

namespace gr::gpufft
{
namespace
{

using steady_clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds repeat_interval{250}, longest_wait{2000};

/** Calls `visit` with the name and the value of each plain field in the gpufft_row tag. */
template <class Row, class Visit>
void each_field(Row &row, Visit visit)
{
    visit("sample_start", row.sample_start);
    visit("sample_count", row.sample_count);
    visit("sample_step", row.sample_step);
    visit("frames", row.frames);
    visit("independent_frames", row.independent_frames);
    visit("center_freq_hz", row.center_freq_hz);
    visit("sample_rate_hz", row.sample_rate_hz);
    visit("first_bin_hz", row.first_bin_hz);
    visit("bin_hz", row.bin_hz);
    visit("rbw_hz", row.rbw_hz);
    visit("fft_size", row.fft_size);
    visit("one_sided", row.one_sided);
    visit("after_break", row.after_break);
}

template <class T>
pmt::pmt_t to_pmt(T value)
{
    if constexpr (std::is_same_v<T, bool>)
        return pmt::from_bool(value);
    else if constexpr (std::is_same_v<T, double>)
        return pmt::from_double(value);
    else
        return pmt::from_uint64(value);
}

template <class T>
T from_pmt(const pmt::pmt_t &value)
{
    if constexpr (std::is_same_v<T, bool>)
        return pmt::to_bool(value);
    else if constexpr (std::is_same_v<T, double>)
        return pmt::to_double(value);
    else
        return pmt::to_uint64(value);
}

pmt::pmt_t field(const pmt::pmt_t &dictionary, const char *name)
{
    return pmt::dict_ref(dictionary, pmt::intern(name), pmt::PMT_NIL);
}

pmt::pmt_t to_pmt(gpufft_time time)
{
    return pmt::make_tuple(to_pmt(time.seconds), to_pmt(time.fraction));
}

/** What a reader assumes of the row that is `rows` after a tagged one. */
gpufft_row inferred(gpufft_row row, uint64_t rows)
{
    const uint64_t samples = rows * row.sample_step;
    const double seconds = static_cast<double>(samples) / row.sample_rate_hz;
    row.sample_start += samples;
    row.time = gpufft_time_add(row.time, seconds);
    row.stamp = gpufft_time_add(row.stamp, seconds);
    row.after_break = row.after_break && rows == 0;
    return row;
}

bool has_shape_of(const gpufft_row &row, const gpufft_row &assumed)
{
    return !row.after_break && row.frames == assumed.frames &&
           row.sample_step == assumed.sample_step && row.sample_start == assumed.sample_start;
}

bool has_time_of(const gpufft_row &row, const gpufft_row &assumed)
{
    constexpr double rounding_s = 1e-8;
    return std::abs(gpufft_time_between(assumed.time, row.time)) <
           1 / row.sample_rate_hz + rounding_s;
}

/** Without `whole`, only the tags that row_reader needs. */
std::vector<tag_t> row_tags(const gpufft_row &row, gpufft_trace trace, uint64_t offset, bool whole)
{
    pmt::pmt_t description = pmt::make_dict();
    const auto describe = [&](const char *name, const pmt::pmt_t &value) {
        description = pmt::dict_add(description, pmt::intern(name), value);
    };
    each_field(row, [&](const char *name, auto value) { describe(name, to_pmt(value)); });
    describe("unit", pmt::intern(gpufft_unit_name(row.unit)));
    describe("trace", pmt::intern(gpufft_trace_name(trace)));
    if (row.time_from_host)
        describe("host_time", to_pmt(row.time));

    std::vector<tag_t> tags;
    const auto add = [&](const char *key, const pmt::pmt_t &value) {
        tag_t &tag = tags.emplace_back();
        tag.offset = offset;
        tag.key = pmt::intern(key);
        tag.value = value;
    };
    add("gpufft_row", description);
    if (row.time_known || row.stamp_known)
        add("rx_time", to_pmt(row.time_known ? row.time : row.stamp));
    if (whole) {
        add("rx_freq", to_pmt(row.center_freq_hz));
        add("rx_rate", to_pmt(row.sample_rate_hz));
        add("sample_start", to_pmt(row.sample_start));
        add("frames", to_pmt(row.frames));
    }
    return tags;
}

} // namespace

void row_tagger::describe(const gpufft_row *rows, size_t count, uint64_t offset,
                          const std::vector<gpufft_trace> &traces,
                          const std::function<void(unsigned, const tag_t &)> &add)
{
    const steady_clock::time_point now = steady_clock::now();
    for (const gpufft_row *row = rows; row < rows + count; row++, offset++) {
        const gpufft_row assumed = d_tagged ? inferred(*d_tagged, offset - d_tagged_offset) : *row;
        const bool whole = !d_tagged || !has_shape_of(*row, assumed);
        if (!whole && has_time_of(*row, assumed) && now - d_tagged_at < repeat_interval)
            continue;
        for (unsigned port = 0; port < traces.size(); port++)
            for (const tag_t &tag : row_tags(*row, traces[port], offset, whole))
                add(port, tag);
        d_tagged = *row;
        d_tagged_offset = offset;
        d_tagged_at = now;
    }
}

void row_reader::take(const std::vector<tag_t> &tags)
{
    d_tags = tags;
    d_next_tag = 0;
    std::stable_sort(d_tags.begin(), d_tags.end(),
                     [](const tag_t &a, const tag_t &b) { return a.offset < b.offset; });
}

std::optional<gpufft_row> row_reader::at(uint64_t offset)
{
    for (; d_next_tag < d_tags.size() && d_tags[d_next_tag].offset <= offset; d_next_tag++) {
        const tag_t &tag = d_tags[d_next_tag];
        if (pmt::eq(tag.key, pmt::intern("gpufft_row"))) {
            gpufft_row row{};
            each_field(row, [&](const char *name, auto &value) {
                value = from_pmt<std::remove_reference_t<decltype(value)>>(field(tag.value, name));
            });
            check(gpufft_unit_parse(pmt::symbol_to_string(field(tag.value, "unit")).c_str(),
                                    &row.unit));
            check(gpufft_trace_parse(pmt::symbol_to_string(field(tag.value, "trace")).c_str(),
                                     &d_trace));
            const pmt::pmt_t host_time = field(tag.value, "host_time");
            row.time_from_host = !pmt::is_null(host_time);
            if (row.time_from_host)
                row.time = to_time(host_time);
            d_tagged = row;
            d_tagged_offset = tag.offset;
            d_waiting_since.reset();
        } else if (d_tagged && tag.offset == d_tagged_offset &&
                   pmt::eq(tag.key, pmt::intern("rx_time"))) {
            gpufft_row &row = *d_tagged;
            (row.time_from_host ? row.stamp : row.time) = to_time(tag.value);
            (row.time_from_host ? row.stamp_known : row.time_known) = true;
        }
    }
    if (d_tagged && offset >= d_tagged_offset)
        return inferred(*d_tagged, offset - d_tagged_offset);

    /* A new run counts its rows from 0 again. */
    d_tagged.reset();
    if (!d_waiting_since)
        d_waiting_since = steady_clock::now();
    if (steady_clock::now() - *d_waiting_since > longest_wait)
        finish();
    return std::nullopt;
}

void row_reader::finish() const
{
    if (d_waiting_since)
        throw std::runtime_error(
            "the input has no gpufft_row tag: connect it to an output of a spectrum_monitor, and "
            "turn on Pass Tags in any ZeroMQ block between them");
}

bool is_quantity(const pmt::pmt_t &value)
{
    return pmt::is_real(value) || pmt::is_integer(value) || pmt::is_uint64(value);
}

double to_number(const pmt::pmt_t &value)
{
    return pmt::is_uint64(value) ? static_cast<double>(pmt::to_uint64(value))
                                 : pmt::to_double(value);
}

std::vector<double> to_numbers(const pmt::pmt_t &value)
{
    if (pmt::is_f64vector(value))
        return pmt::f64vector_elements(value);
    std::vector<double> values(pmt::is_number(value) ? 1 : pmt::length(value));
    for (size_t i = 0; i < values.size(); i++)
        values[i] = pmt::is_f32vector(value)
                        ? pmt::f32vector_ref(value, i)
                        : to_number(pmt::is_number(value) ? value : pmt::vector_ref(value, i));
    return values;
}

std::vector<float> to_floats(const pmt::pmt_t &value)
{
    const std::vector<double> values = to_numbers(value);
    return {values.begin(), values.end()};
}

gpufft_time to_time(const pmt::pmt_t &value)
{
    const pmt::pmt_t parts =
        pmt::is_pair(value) ? pmt::make_tuple(pmt::car(value), pmt::cdr(value)) : value;
    const bool split = pmt::is_tuple(parts) && pmt::length(parts) == 2;
    const double seconds = to_number(split ? pmt::tuple_ref(parts, 1) : parts);
    if (!std::isfinite(seconds) || seconds < 0)
        throw std::invalid_argument("a time must be finite and not negative");
    return gpufft_time_add({split ? pmt::to_uint64(pmt::tuple_ref(parts, 0)) : 0, 0.0}, seconds);
}

} // namespace gr::gpufft
