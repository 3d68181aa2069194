/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/row_tags.h"

#include "blocks/support.h"

#include <algorithm>
#include <cmath>

namespace gr::gpufft
{
namespace
{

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

} // namespace

bool follows(const gpufft_row &row, const gpufft_row &previous)
{
    return !row.after_break && row.frames == previous.frames &&
           row.sample_step == previous.sample_step &&
           row.sample_start == previous.sample_start + previous.sample_step;
}

std::vector<tag_t> row_tags(const gpufft_row &row, gpufft_trace trace, uint64_t offset)
{
    pmt::pmt_t description = pmt::make_dict();
    const auto describe = [&](const char *name, const pmt::pmt_t &value) {
        description = pmt::dict_add(description, pmt::intern(name), value);
    };
    each_field(row, [&](const char *name, auto value) { describe(name, to_pmt(value)); });
    describe("unit", pmt::intern(gpufft_unit_name(row.unit)));
    describe("trace", pmt::intern(gpufft_trace_name(trace)));

    std::vector<tag_t> tags;
    const auto add = [&](const char *key, const pmt::pmt_t &value) {
        tag_t &tag = tags.emplace_back();
        tag.offset = offset;
        tag.key = pmt::intern(key);
        tag.value = value;
    };
    add("gpufft_row", description);
    add("rx_freq", to_pmt(row.center_freq_hz));
    add("rx_rate", to_pmt(row.sample_rate_hz));
    if (row.time_known)
        add("rx_time", pmt::make_tuple(to_pmt(row.time.seconds), to_pmt(row.time.fraction)));
    add("sample_start", to_pmt(row.sample_start));
    add("frames", to_pmt(row.frames));
    return tags;
}

void row_reader::take(const std::vector<tag_t> &tags)
{
    d_tags = tags;
    d_next_tag = 0;
    std::stable_sort(d_tags.begin(), d_tags.end(),
                     [](const tag_t &a, const tag_t &b) { return a.offset < b.offset; });
}

gpufft_row row_reader::at(uint64_t offset)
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
            d_tagged = row;
            d_tagged_offset = tag.offset;
        } else if (d_tagged && tag.offset == d_tagged_offset &&
                   pmt::eq(tag.key, pmt::intern("rx_time"))) {
            d_tagged->time = to_time(tag.value);
            d_tagged->time_known = true;
        }
    }
    if (!d_tagged || offset < d_tagged_offset)
        throw std::runtime_error(
            "the input has no gpufft_row tag: connect it to an output of a spectrum_monitor");

    gpufft_row row = *d_tagged;
    const uint64_t samples = (offset - d_tagged_offset) * row.sample_step;
    row.sample_start += samples;
    row.time = gpufft_time_add(row.time, static_cast<double>(samples) / row.sample_rate_hz);
    row.after_break = row.after_break && samples == 0;
    return row;
}

double to_number(const pmt::pmt_t &value)
{
    return pmt::is_uint64(value) ? static_cast<double>(pmt::to_uint64(value))
                                 : pmt::to_double(value);
}

std::vector<float> to_floats(const pmt::pmt_t &value)
{
    if (pmt::is_f32vector(value))
        return pmt::f32vector_elements(value);
    std::vector<float> values(pmt::is_number(value) ? 1 : pmt::length(value));
    for (size_t i = 0; i < values.size(); i++)
        values[i] = static_cast<float>(
            pmt::is_f64vector(value)
                ? pmt::f64vector_ref(value, i)
                : to_number(pmt::is_number(value) ? value : pmt::vector_ref(value, i)));
    return values;
}

gpufft_time to_time(const pmt::pmt_t &value)
{
    const bool split = pmt::is_tuple(value) && pmt::length(value) == 2;
    const double seconds = to_number(split ? pmt::tuple_ref(value, 1) : value);
    if (!std::isfinite(seconds) || seconds < 0)
        throw std::invalid_argument("a time must be finite and not negative");
    return gpufft_time_add({split ? pmt::to_uint64(pmt::tuple_ref(value, 0)) : 0, 0.0}, seconds);
}

} // namespace gr::gpufft
