/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/radio_tags.h"

#include "blocks/support.h"
#include "blocks/values.h"
#include "internal/monitor.h"

#include <algorithm>
#include <map>

namespace gr::gpufft
{

radio_tags::radio_tags(const std::vector<std::string> &ignored, logger_ptr logger)
    : d_logger(std::move(logger))
{
    const std::map<std::string, gpufft_tag_kind> kinds = {{"rx_freq", GPUFFT_TAG_CENTER_FREQ},
                                                          {"rx_rate", GPUFFT_TAG_SAMPLE_RATE},
                                                          {"rx_time", GPUFFT_TAG_TIME}};
    for (const std::string &name : ignored)
        if (kinds.count(name) == 0)
            throw std::invalid_argument(
                "each of ignore_tags must be rx_freq, rx_rate or rx_time, not \"" +
                name.substr(0, 64) + "\"");
    for (const auto &[name, kind] : kinds)
        if (std::count(ignored.begin(), ignored.end(), name) == 0)
            d_keys.push_back({pmt::intern(name), kind});
}

void radio_tags::restart()
{
    for (key &known : d_keys)
        known.seen = known.refused = false;
    d_has_clock = false;
}

/** A tag whose value cannot be used is still a break. */
gpufft_tag radio_tags::convert(const tag_t &tag, uint64_t sample, key &known,
                               const gpufft_monitor_info &told)
{
    gpufft_tag converted{sample, known.kind, 0, {}};
    try {
        if (known.kind == GPUFFT_TAG_TIME)
            converted.time = to_time(tag.value);
        else
            converted.hz = to_number(tag.value);
        check(gpufft_tag_check(&converted));
    } catch (const std::logic_error &refusal) {
        if (!std::exchange(known.refused, true))
            d_logger->warn("the value of the tag {:s} on sample {:d} was refused: {:s}",
                           pmt::symbol_to_string(tag.key), converted.sample, refusal.what());
        converted.kind = GPUFFT_TAG_BREAK;
        return converted;
    }
    if (const double told_hz = gpufft_tag_overrides(&converted, &told);
        !std::exchange(known.seen, true) && told_hz != 0)
        d_logger->warn("the tag {0:s} says {1:.12g} and overrides {2:s} {3:.12g}. If the tag is "
                       "false, set ignore_tags=[\"{0:s}\"]",
                       pmt::symbol_to_string(tag.key), converted.hz,
                       known.kind == GPUFFT_TAG_SAMPLE_RATE ? "sample_rate" : "center_freq",
                       told_hz);
    d_has_clock |= known.kind == GPUFFT_TAG_TIME;
    return converted;
}

const std::vector<gpufft_tag> &radio_tags::take(std::vector<tag_t> &tags, uint64_t offset,
                                                const gpufft_monitor_info &told)
{
    d_tags.clear();
    above.correct_rates(tags, told.sample_rate_hz);
    above.correct_centers(tags);
    for (const tag_t &tag : tags)
        for (key &known : d_keys)
            if (pmt::eq(tag.key, known.name)) {
                d_tags.push_back(convert(tag, told.samples + (tag.offset - offset), known, told));
                if (known.kind == GPUFFT_TAG_SAMPLE_RATE && above.tags_rate_only_at_breaks() &&
                    !d_has_clock)
                    d_tags.push_back({d_tags.back().sample, GPUFFT_TAG_BREAK, 0, {}});
            }
    return d_tags;
}

} // namespace gr::gpufft
