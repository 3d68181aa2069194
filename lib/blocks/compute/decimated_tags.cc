/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/decimated_tags.h"

#include "blocks/values.h"

namespace gr::gpufft
{
namespace
{

bool is_key(const tag_t &tag, const char *key)
{
    return pmt::eq(tag.key, pmt::intern(key));
}

/** In the form that the tag had. A time before 0 stays as it is. */
pmt::pmt_t moved_time(const pmt::pmt_t &value, double seconds)
{
    if (is_quantity(value))
        return pmt::from_double(to_number(value) + seconds);
    const gpufft_time time = to_time(value);
    if (gpufft_time_seconds(time) + seconds < 0)
        return value;
    const pmt::pmt_t moved = from_time(gpufft_time_add(time, seconds));
    return pmt::is_pair(value) ? pmt::cons(pmt::tuple_ref(moved, 0), pmt::tuple_ref(moved, 1))
                               : moved;
}

} // namespace

void decimated_tags::set_ratio(rate_ratio ratio, uint64_t input, uint64_t output)
{
    d_ratio = ratio;
    d_first_input = input;
    d_first_output = output;
}

double decimated_tags::converted_rate(double hz) const
{
    return hz * static_cast<double>(d_ratio.outputs) / static_cast<double>(d_ratio.inputs);
}

std::optional<double> decimated_tags::output_rate_hz() const
{
    return d_input_rate_hz ? std::optional(converted_rate(*d_input_rate_hz)) : std::nullopt;
}

void decimated_tags::restate(std::vector<tag_t> &tags, uint64_t earliest)
{
    above.correct_rates(tags, d_input_rate_hz);
    std::vector<tag_t> kept;
    size_t seen = 0;
    for (tag_t tag : tags) {
        /* The rate may stand after the tags on its item that need it. */
        for (; seen < tags.size() && tags[seen].offset <= tag.offset; seen++)
            if (is_key(tags[seen], "rx_rate") && is_quantity(tags[seen].value) &&
                to_number(tags[seen].value) > 0)
                d_input_rate_hz = to_number(tags[seen].value);
        if (restate(tag, earliest))
            kept.push_back(tag);
    }
    tags = std::move(kept);
}

std::optional<double> decimated_tags::output_center_hz() const
{
    if (!d_input_center_hz || (d_shift != 0 && !d_input_rate_hz))
        return std::nullopt;
    return *d_input_center_hz + d_shift * d_input_rate_hz.value_or(0);
}

bool decimated_tags::restate(tag_t &tag, uint64_t earliest)
{
    /* Whole periods of the ratio are counted apart, so that the rest is small enough to be exact.
     */
    const uint64_t inputs = tag.offset - std::min(tag.offset, d_first_input);
    const uint64_t period = d_first_output + inputs / d_ratio.inputs * d_ratio.outputs;
    const long double rest = static_cast<long double>(inputs % d_ratio.inputs) * d_ratio.outputs;
    tag.offset = std::max(period + static_cast<uint64_t>(rest / d_ratio.inputs + 0.5L), earliest);
    const auto moved = static_cast<double>(
        (static_cast<long double>(tag.offset - period) * d_ratio.inputs - rest) / d_ratio.outputs);
    if (d_gives_samples && is_key(tag, "rx_rate") && is_quantity(tag.value))
        tag.value = pmt::from_double(converted_rate(to_number(tag.value)));
    if (is_key(tag, "rx_freq") && is_quantity(tag.value)) {
        d_input_center_hz = to_number(tag.value);
        const std::optional<double> center_hz = output_center_hz();
        if (!center_hz)
            return false;
        tag.value = d_shift == 0 ? tag.value : pmt::from_double(*center_hz);
    }
    if (moved != 0 && d_input_rate_hz && is_key(tag, "rx_time")) {
        try {
            tag.value = moved_time(tag.value, moved / *d_input_rate_hz);
        } catch (const std::logic_error &) {
            return true; /* It is no time, which is for its reader to say. */
        }
    }
    return true;
}

} // namespace gr::gpufft
