/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_PYTHON_GPUFFT_BINDINGS_RECORDINGS_H
#define GPUFFT_PYTHON_GPUFFT_BINDINGS_RECORDINGS_H

/* A recording as Python describes it to both modules of bindings. _core.pyi names the fields. */

#include <gpufft/reader.h>
#include <gpufft/row.h>
#include <gpufft/unpacker.h>

#include <pybind11/stl.h>

#include <optional>
#include <tuple>
#include <vector>

using encoding_fields = std::tuple<int, size_t, bool, bool, double, double, size_t, size_t>;
using extent_fields = std::pair<uint64_t, uint64_t>;
using time_fields = std::optional<std::pair<uint64_t, double>>;
using stamp_fields = std::tuple<uint64_t, std::optional<double>, time_fields>;

inline gpufft_encoding to_encoding(const encoding_fields &fields)
{
    const auto [number, bits, is_complex, big_endian, zero, full_scale, channels, channel] = fields;
    return {static_cast<gpufft_number>(number),
            is_complex,
            big_endian,
            bits,
            zero,
            full_scale,
            channels,
            channel};
}

inline std::vector<gpufft_extent> to_extents(const std::vector<extent_fields> &fields)
{
    std::vector<gpufft_extent> extents;
    extents.reserve(fields.size());
    for (const auto &[offset_bytes, size_bytes] : fields)
        extents.push_back({offset_bytes, size_bytes});
    return extents;
}

inline std::optional<gpufft_time> to_time(const time_fields &fields)
{
    if (!fields)
        return std::nullopt;
    return gpufft_time_add({fields->first, 0}, fields->second);
}

#endif
