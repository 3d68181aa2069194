# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with spectra on the host, against NumPy and SciPy."""

import numpy as np
import pytest
from gnuradio.gpufft import _core
from gnuradio.gpufft._base import Band
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

seeded = pytest.mark.parametrize("seed", range(12))


def noise_db(rng, *shape):
    return rng.normal(-90, 5, shape).astype(np.float32)


@seeded
@pytest.mark.parametrize("lowest", [False, True])
def test_a_cell_keeps_the_bins_whose_centres_it_holds_or_else_the_one_under_it(seed, lowest):
    rng = np.random.default_rng(seed)
    bins, columns = map(int, rng.integers(1, 900, 2))
    band, levels = Band.of_bins(2.4e9, 250, bins), noise_db(rng, bins)
    low_hz = band.low_hz + rng.uniform(-0.5, 0.5) * band.width_hz
    onto = Band(low_hz, low_hz + columns * (250 if seed % 3 == 0 else rng.uniform(20, 900)))

    centers_hz = band.center_hz(np.arange(bins), bins)
    how = "min" if lowest else "max"
    held = stats.binned_statistic(centers_hz, levels, how, columns, [onto]).statistic
    edges_hz = np.linspace(*band, bins + 1)
    under = np.digitize(onto.center_hz(np.arange(columns), columns), edges_hz)
    expected = np.where(np.isnan(held), np.r_[np.nan, levels, np.nan][under], held)
    assert_array_equal(_core.regrid(levels, band, onto, columns, lowest), expected)


def test_a_centre_on_an_edge_goes_to_the_cell_above_and_a_gap_hides_nothing():
    rows = [[1, 2, 3, 4], [np.nan, 2, np.nan, np.nan]]
    found = _core.regrid(rows, (0, 0.4), (0.05, 0.65), 3)
    assert_array_equal(found, [[2, 4, np.nan], [2, np.nan, np.nan]])
    assert _core.bins_in((0, 0.4), 4, (0.05, 0.25)) == slice(0, 2, 1)
    assert _core.bins_in((0, 0.4), 4, (0.26, 0.27)) == slice(2, 3, 1)
    assert _core.bins_in((0, 0.4), 4, (7, 8)) == slice(3, 4, 1)


@pytest.mark.parametrize("trace", ["mean", "max", "min", "occupancy"])
def test_rows_merge_by_their_weights_and_around_their_gaps(trace):
    rng = np.random.default_rng(0)
    rows, weights = noise_db(rng, 300, 1031), rng.uniform(0.1, 9, 300)
    rows[rng.random(rows.shape) < 0.3] = rows[:, 5] = np.nan
    merger = _core.Merger(trace, 1031, lines=3)
    for row, weight in zip(rows, weights):
        merger.add(row, weight, trace == "mean", (1, 9))

    known = np.ma.masked_invalid(10 ** (rows.astype(float) / 10) if trace == "mean" else rows)
    expected = {"max": known.max(0), "min": known.min(0)}.get(
        trace, np.ma.average(known, 0, weights)
    )
    assert_allclose(merger.cells[1:], [expected.filled(np.nan)] * 2, rtol=1e-5)
    assert np.isnan(merger.cells[0]).all()


@seeded
def test_peaks_are_scipys_with_a_dip_beyond_each_end(seed):
    rng = np.random.default_rng(seed)
    levels, prominence_db = noise_db(rng, 1 + 40 * seed), rng.uniform(1, 15)
    padded = np.pad(levels, 1, constant_values=-400)
    expected = signal.find_peaks(padded, prominence=prominence_db)[0] - 1
    assert _core.find_peaks(levels, prominence_db) == list(expected)


def test_of_equal_peaks_the_first_counts_and_a_gap_is_a_dip():
    assert _core.find_peaks([-50, -9, -9, -10, -9, -50, -9, np.nan, -9], 6) == [1, 6, 8]
    assert _core.find_peaks([-300] * 4, 6) == _core.find_peaks([], 6) == []


def test_peaks_that_lie_close_count_once():
    peaks = [(10, -5), (30, -1), (12, -3), (20, -3), (40, -9)]
    assert _core.strongest_peaks(peaks, 2, 9) == [(30, -1), (12, -3), (20, -3), (40, -9)]
    assert _core.strongest_peaks(peaks, 0, 4) == [(30, -1), (12, -3), (20, -3), (10, -5)]


@seeded
def test_a_bands_power_is_spread_evenly_over_each_bin(seed):
    rng = np.random.default_rng(seed)
    power, band = rng.exponential(1, 50).astype(np.float32), Band(1e8, 1e8 + 5e4)
    part = Band(*np.sort(rng.uniform(band.low_hz - 5e3, band.high_hz + 5e3, 2)))
    edges_hz, below = np.linspace(*band, 51), np.r_[0, np.cumsum(power, dtype=float)]
    first, last = np.interp(part, edges_hz, below)

    summed, occupied = _core.measure_band(power, band, part, 0.9)
    assert summed == pytest.approx(last - first)
    expected = np.interp(first + (last - first) * np.array([0.05, 0.95]), below, edges_hz)
    assert occupied == pytest.approx(tuple(expected), abs=1e-3)


def test_a_channel_is_read_only_if_the_band_holds_it():
    channels = [(1.25, 1.5), (2.2, 0.1), (2.25, 4.5), (0, 1), (4, 3), (4.5, 1)]
    found = _core.read_channels([1, 2, 4, 8], [0.1, 0.2, 0.9, 0.3], (0, 4), channels)
    assert_allclose(found, [(2.5, 0.2), (0.4, 0.9), (15, 0.9), *[(np.nan, np.nan)] * 3])


@pytest.mark.parametrize("db", [False, True])
def test_channel_means_are_of_linear_power_by_the_time_observed(db):
    rng = np.random.default_rng(0)
    keys, (weight, power, busy) = rng.integers(3, size=(200, 3)), rng.uniform(0.01, 1, (3, 200))
    found = _core.join_channel_means(
        np.c_[keys, weight, 10 * np.log10(power) if db else power, busy], db
    )

    groups, index = np.unique(keys, axis=0, return_inverse=True)
    total, power, busy = (np.bincount(index.ravel(), weight * each) for each in (1, power, busy))
    power = 10 * np.log10(power / total) if db else power / total
    assert_allclose(found, np.c_[groups, total, power, busy / total])
