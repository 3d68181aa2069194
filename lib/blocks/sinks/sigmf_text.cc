/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/sinks/sigmf_text.h"

#include "blocks/row_tags.h"
#include "blocks/support.h"

#include <gpufft/stream.h>

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <map>

namespace gr::gpufft
{
namespace
{

std::string json_string(const std::string &text)
{
    std::string json = "\"";
    for (const char c : text) {
        std::array<char, 8> escape{c};
        if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
            (void)std::snprintf(escape.data(), escape.size(), "\\u%04x", c);
        json += escape.data();
    }
    return json + '"';
}

std::string member(const std::string &name, const std::string &json)
{
    return ", " + json_string(name) + ": " + json;
}

pmt::pmt_t value_of(const pmt::pmt_t &event, const char *key)
{
    return pmt::dict_ref(event, pmt::intern(key), pmt::PMT_NIL);
}

/** Nothing if the event lacks the number. to_chars does not follow the locale. */
std::string number_member(const char *name, const pmt::pmt_t &event, const char *key)
{
    const pmt::pmt_t value = value_of(event, key);
    if (pmt::is_null(value) || !std::isfinite(to_number(value)))
        return "";
    std::array<char, 32> text{};
    std::to_chars(text.data(), text.data() + text.size() - 1, to_number(value));
    return member(name, text.data());
}

std::string datetime_member(const char *name, gpufft_time time)
{
    const auto seconds = static_cast<std::time_t>(time.seconds);
    std::tm utc{};
    (void)gmtime_r(&seconds, &utc);
    std::array<char, 64> text{};
    const size_t length = std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", &utc);
    (void)std::snprintf(text.data() + length, text.size() - length, ".%09ldZ",
                        std::min(std::lround(time.fraction * 1e9), 999999999L));
    return member(name, json_string(text.data()));
}

uint64_t count_of(const pmt::pmt_t &event, const char *key)
{
    const pmt::pmt_t value = pmt::is_dict(event) ? value_of(event, key) : pmt::PMT_NIL;
    const bool whole =
        pmt::is_uint64(value) || (pmt::is_integer(value) && pmt::to_long(value) >= 0);
    if (!whole || pmt::to_uint64(value) > INT64_MAX)
        throw std::invalid_argument(std::string("it needs a whole number as ") + key);
    return pmt::to_uint64(value);
}

std::string datatype(const std::string &format)
{
    const std::map<std::string, std::string> datatypes = {{"cf32", "cf32_le"}, {"f32", "rf32_le"},
                                                          {"cs16", "ci16_le"}, {"s16", "ri16_le"},
                                                          {"cs8", "ci8"},      {"cu8", "cu8"}};
    gpufft_format parsed{};
    check(gpufft_format_parse(format.c_str(), &parsed));
    return datatypes.at(format);
}

} // namespace

sigmf_text::sigmf_text(const annotation_sink_options &options)
    : d_global(member("core:datatype", json_string(datatype(options.format))) +
               member("core:recorder", json_string(std::string("gr-gpufft ") + gpufft_version())) +
               member("core:extensions",
                      R"([{"name": "gpufft", "version": "1.0.0", "optional": true}])"))
{
    if (!options.description.empty())
        d_global += member("core:description", json_string(options.description));
}

void sigmf_text::agreed::note(const std::string &next)
{
    disputed = disputed || (!member.empty() && next != member);
    member = disputed ? "" : next;
}

annotation sigmf_text::annotate(const pmt::pmt_t &event)
{
    annotation result{count_of(event, "sample_start"),
                      member("core:sample_count", std::to_string(count_of(event, "sample_count")))};
    const std::string lower = number_member("core:freq_lower_edge", event, "freq_lower_hz");
    const std::string upper = number_member("core:freq_upper_edge", event, "freq_upper_hz");
    /* SigMF takes both edges or neither. */
    if (!lower.empty() && !upper.empty())
        result.members += lower + upper;
    result.members += member("core:label", json_string("burst")) +
                      number_member("gpufft:peak_freq_hz", event, "peak_freq_hz") +
                      number_member("gpufft:level", event, "level") +
                      number_member("gpufft:snr_db", event, "snr_db");
    if (const pmt::pmt_t unit = value_of(event, "unit"); pmt::is_symbol(unit))
        result.members += member("gpufft:unit", json_string(pmt::symbol_to_string(unit)));
    if (pmt::eq(value_of(event, "unfinished"), pmt::PMT_T))
        result.members += member("gpufft:unfinished", "true");
    if (const pmt::pmt_t time = value_of(event, "time"); !pmt::is_null(time))
        result.members += datetime_member("gpufft:datetime", to_time(time));

    d_sample_rate.note(number_member("core:sample_rate", event, "sample_rate_hz"));
    d_frequency.note(number_member("core:frequency", event, "center_freq_hz"));
    return result;
}

std::string sigmf_text::sections() const
{
    return R"(  "captures": [{"core:sample_start": 0)" + d_frequency.member + "}],\n" +
           R"(  "global": {"core:version": "1.2.0")" + d_sample_rate.member + d_global + "}";
}

} // namespace gr::gpufft
