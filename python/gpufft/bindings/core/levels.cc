/* SPDX-License-Identifier: GPL-3.0-or-later */

/* Spectra that Python holds as arrays. _core.pyi says what each function gives. */

#include "internal/levels.h"
#include "core.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace
{

using levels_in = py::array_t<float, py::array::c_style | py::array::forcecast>;
using levels_out = py::array_t<float, 0>;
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

void merge_levels(const std::string &name, levels_out cells, levels_out weights,
                  const levels_in &rows, float weight, bool db)
{
    gpufft_trace trace{};
    check(gpufft_trace_parse(name.c_str(), &trace));
    auto cell = cells.mutable_unchecked<2>(), so_far = weights.mutable_unchecked<2>();
    const py::ssize_t bins = cell.shape(1);
    if (rows.shape(rows.ndim() - 1) != bins || weights.size() != cells.size())
        throw py::value_error("rows, cells and weights must have the same bins");
    const released_gil released;
    for (py::ssize_t line = 0; line < cell.shape(0); line++)
        for (py::ssize_t at = 0; at < rows.size(); at += bins)
            gpufft_merge_levels(trace, &cell(line, 0), &so_far(line, 0), rows.data() + at, bins,
                                weight, db);
}

levels_in regrid(const levels_in &rows, hz_pair band, hz_pair onto, py::ssize_t columns,
                 bool lowest)
{
    std::vector<py::ssize_t> shape(rows.shape(), rows.shape() + rows.ndim());
    const py::ssize_t bins = std::exchange(shape.at(shape.size() - 1), columns);
    levels_in cells(shape);
    float *cell = cells.mutable_data();
    const released_gil released;
    std::fill_n(cell, cells.size(), NAN);
    for (py::ssize_t at = 0; at < rows.size(); at += bins, cell += columns)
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

py::array_t<double>
join_channel_means(const py::array_t<double, py::array::c_style | py::array::forcecast> &rows,
                   bool db)
{
    constexpr size_t fields = sizeof(gpufft_channel_mean) / sizeof(double);
    const auto *given = reinterpret_cast<const gpufft_channel_mean *>(rows.data());
    std::vector<gpufft_channel_mean> means(given, given + (rows.size() / fields));
    const size_t count = gpufft_join_channel_means(means.data(), means.size(), db);
    return py::array_t<double>({count, fields}, reinterpret_cast<const double *>(means.data()));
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
    module.def("merge_levels", merge_levels)
        .def("regrid", regrid, py::arg(), py::arg(), py::arg(), py::arg(),
             py::arg("lowest") = false)
        .def("bins_in", bins_in)
        .def("find_peaks", find_peaks)
        .def("strongest_peaks", strongest_peaks)
        .def("measure_band", measure_band)
        .def("read_channels", read_channels)
        .def("join_channel_means", join_channel_means);
}
