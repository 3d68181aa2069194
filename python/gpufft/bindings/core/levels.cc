/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Spectra that Python holds as arrays. _core.pyi says what each function gives. */

#include "internal/levels.h"
#include "core.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

namespace
{

template <class T>
using dense = py::array_t<T, py::array::c_style | py::array::forcecast>;
using levels_in = dense<float>;
using hz_pair = std::pair<double, double>;

gpufft_axis axis_over(hz_pair band, size_t bins)
{
    return {band.first, (band.second - band.first) / static_cast<double>(bins), bins};
}

std::vector<double> as_power(const levels_in &levels, bool db)
{
    std::vector<float> power(levels.size());
    gpufft_to_power(power.data(), levels.data(), power.size(),
                    db ? GPUFFT_UNIT_DBFS : GPUFFT_UNIT_POWER);
    return {power.begin(), power.end()};
}

/** Taking the GIL back from a busy thread takes milliseconds, so short work keeps it. */
std::optional<released_gil> release_for(size_t levels)
{
    return levels > 65536 ? std::optional<released_gil>(std::in_place) : std::nullopt;
}

/** All bits set are a NaN. Bindings are built with no vectorizing, so a loop would be slow. */
dense<float> unobserved(const std::vector<size_t> &shape)
{
    dense<float> cells(shape);
    std::memset(cells.mutable_data(), 0xff, cells.nbytes());
    return cells;
}

struct merger {
    merger(const std::string &name, size_t bins, size_t lines) : cells(unobserved({lines, bins}))
    {
        check(gpufft_trace_parse(name.c_str(), &trace));
        if (trace != GPUFFT_TRACE_MAX && trace != GPUFFT_TRACE_MIN)
            std::memset(weights.emplace(cells.size()).mutable_data(), 0, cells.nbytes());
    }

    void add(const levels_in &rows, float weight, bool db, std::pair<size_t, size_t> lines,
             size_t first_bin)
    {
        const size_t bins = rows.shape(rows.ndim() - 1), width = cells.shape(1);
        const size_t end = std::min<size_t>(lines.second, cells.shape(0));
        if (first_bin + bins > width)
            throw py::value_error("the rows reach beyond the cells");
        const auto released = release_for(rows.size());
        for (size_t cell = lines.first * width + first_bin; cell < end * width; cell += width)
            for (const float *row = rows.data(); row < rows.data() + rows.size(); row += bins)
                gpufft_merge_levels(trace, cells.mutable_data() + cell,
                                    weights ? weights->mutable_data() + cell : nullptr, row, bins,
                                    weight, db);
    }

    gpufft_trace trace{};
    dense<float> cells;
    std::optional<dense<float>> weights;
};

levels_in regrid(const levels_in &rows, hz_pair band, hz_pair onto, size_t columns, bool lowest)
{
    std::vector<size_t> shape(rows.shape(), rows.shape() + rows.ndim());
    const size_t bins = std::exchange(shape.at(shape.size() - 1), columns), count = rows.size();
    dense<float> cells = unobserved(shape);
    float *cell = cells.mutable_data();
    const auto released = release_for(count);
    for (size_t at = 0; at < count; at += bins, cell += columns)
        gpufft_regrid(cell, axis_over(onto, columns), rows.data() + at, axis_over(band, bins),
                      lowest);
    return cells;
}

py::slice bins_in(hz_pair band, size_t bins, hz_pair part)
{
    const gpufft_bins held = gpufft_bins_in(axis_over(band, bins), {part.first, part.second});
    return {static_cast<py::ssize_t>(held.first), static_cast<py::ssize_t>(held.end), 1};
}

std::vector<size_t> find_peaks(const levels_in &levels_db, double prominence_db)
{
    const std::vector<double> power = as_power(levels_db, true);
    const double prominence = std::pow(10, prominence_db / 10);
    std::vector<size_t> found;
    for (size_t top = 0;
         (top = gpufft_next_peak(power.data(), power.size(), prominence, top)) < power.size();)
        found.push_back(top++);
    return found;
}

std::tuple<double, hz_pair> measure_band(const levels_in &levels, hz_pair band, hz_pair part,
                                         double share)
{
    const std::vector<double> power = as_power(levels, false);
    const gpufft_axis axis = axis_over(band, power.size());
    const gpufft_range range{part.first, part.second};
    const gpufft_range held = gpufft_occupied(power.data(), axis, range, share);
    return {gpufft_band_sum(power.data(), axis, range), {held.lower_hz, held.upper_hz}};
}

py::array_t<double> read_channels(const levels_in &mean, const levels_in &occupancy, hz_pair band,
                                  const py::array_t<double> &channels)
{
    const std::vector<double> power = as_power(mean, false);
    const gpufft_axis axis = axis_over(band, power.size());
    py::array_t<double> readings({channels.shape(0), py::ssize_t{2}});
    for (py::ssize_t i = 0; i < channels.shape(0); i++) {
        const gpufft_channel channel{channels.at(i, 0), channels.at(i, 1)};
        const gpufft_bins held = gpufft_bins_in(axis, gpufft_range_of(channel));
        const bool known = gpufft_axis_holds(axis, channel);
        readings.mutable_at(i, 0) =
            known ? gpufft_band_sum(power.data(), axis, gpufft_range_of(channel)) : NAN;
        readings.mutable_at(i, 1) =
            known ? *std::max_element(occupancy.data(held.first), occupancy.data(held.end - 1) + 1)
                  : NAN;
    }
    return readings;
}

dense<double> join_channel_means(const dense<double> &rows, bool db)
{
    constexpr size_t fields = sizeof(gpufft_channel_mean) / sizeof(double);
    const auto *given = reinterpret_cast<const gpufft_channel_mean *>(rows.data());
    std::vector<gpufft_channel_mean> means(given, given + (rows.size() / fields));
    const size_t count = gpufft_join_channel_means(means.data(), means.size(), db);
    return dense<double>({count, fields}, reinterpret_cast<const double *>(means.data()));
}

std::vector<hz_pair> strongest_peaks(std::vector<hz_pair> given, double apart_hz, size_t most)
{
    std::vector<gpufft_peak> peaks(given.size());
    for (size_t i = 0; i < given.size(); i++)
        peaks[i] = {given[i].first, given[i].second, 0};
    given.resize(gpufft_strongest_peaks(peaks.data(), peaks.size(), apart_hz, most));
    for (size_t i = 0; i < given.size(); i++)
        given[i] = {peaks[i].freq_hz, peaks[i].level};
    return given;
}

} // namespace

void bind_levels(py::module_ &module)
{
    using namespace py::literals;
    py::class_<merger>(module, "Merger")
        .def(py::init<const std::string &, size_t, size_t>(), "trace"_a, "bins"_a, "lines"_a = 1)
        .def("add", &merger::add, "rows"_a, "weight"_a = 1.0, "db"_a = false,
             "lines"_a = std::pair(0, 1), "first_bin"_a = 0)
        .def_readonly("cells", &merger::cells);
    module.def("regrid", regrid, "rows"_a, "band"_a, "onto"_a, "columns"_a, "lowest"_a = false)
        .def("bins_in", bins_in)
        .def("find_peaks", find_peaks)
        .def("strongest_peaks", strongest_peaks)
        .def("measure_band", measure_band)
        .def("read_channels", read_channels)
        .def("join_channel_means", join_channel_means);
}
