/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/compute/arguments.h"

#include "blocks/support.h"

#include <gpufft/sizes.h>

namespace gr::gpufft
{

gpufft_window to_window(const window_spec &window)
{
    if (const auto *name = std::get_if<std::string>(&window))
        return {name->c_str(), nullptr, 0};
    const auto &taps = std::get<std::vector<float>>(window);
    return {nullptr, taps.data(), taps.size()};
}

gpufft_format to_format(const std::string &format)
{
    gpufft_format parsed{};
    check(gpufft_format_parse(format.c_str(), &parsed));
    return parsed;
}

void warn_of_bluestein(gr::logger &logger, const char *argument, size_t size)
{
    gpufft_size_class size_class{};
    uint64_t good = 0;
    check(gpufft_size_class_of(size, &size_class));
    check(gpufft_optimal_size(size, &good));
    if (size_class == GPUFFT_SIZE_BLUESTEIN)
        logger.warn(
            "{:s} {:d} has a prime factor above 127, so it needs Bluestein's method: several times "
            "the work and memory, and more rounding error. The next good size is {:d}",
            argument, size, good);
}

} // namespace gr::gpufft
