/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/row_tags.h"

#include "blocks/support.h"
#include "internal/monitor.h"

#include <algorithm>

namespace gr::gpufft
{
namespace
{

using steady_clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds repeat_interval{250}, longest_wait{2000};

/** Without `whole`, only the tags that row_reader needs. */
std::vector<tag_t> row_tags(const gpufft_row &row, gpufft_trace trace, uint64_t offset, bool whole)
{
    dictionary description;
    description.add_fields(gpufft_row_fields, &row);
    description.add("trace", pmt::intern(gpufft_trace_name(trace)));
    if (row.time_from_host)
        description.add("host_time", from_time(row.time));

    std::vector<tag_t> tags;
    const auto add = [&](const char *key, const pmt::pmt_t &value) {
        tag_t &tag = tags.emplace_back();
        tag.offset = offset;
        tag.key = pmt::intern(key);
        tag.value = value;
    };
    add("gpufft_row", description.entries);
    if (row.time_known || row.stamp_known)
        add("rx_time", from_time(row.time_known ? row.time : row.stamp));
    if (whole) {
        add("rx_freq", pmt::from_double(row.center_freq_hz));
        add("rx_rate", pmt::from_double(row.sample_rate_hz));
        add("sample_start", pmt::from_uint64(row.sample_start));
        add("frames", pmt::from_uint64(row.frames));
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
        const gpufft_row assumed =
            d_tagged ? gpufft_row_infer(*d_tagged, offset - d_tagged_offset) : *row;
        const bool whole = !d_tagged || !gpufft_row_has_shape_of(row, &assumed);
        if (!whole && gpufft_row_has_time_of(row, &assumed) && now - d_tagged_at < repeat_interval)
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
            const dictionary description{tag.value};
            gpufft_row row{};
            description.read_fields(gpufft_row_fields, &row);
            check(gpufft_trace_parse(description.word("trace").c_str(), &d_trace));
            if (const pmt::pmt_t host_time = description["host_time"]) {
                row.time = to_time(host_time);
                row.time_from_host = true;
            }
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
        return gpufft_row_infer(*d_tagged, offset - d_tagged_offset);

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

} // namespace gr::gpufft
