# SPDX-License-Identifier: GPL-3.0-or-later
"""What the markers and the band measure in a row. None of it needs Qt."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .history import Band, Levels, Row, Total

# How far a peak must stand over the dip between it and any higher one.
EXCURSION_DB = 6.0
OCCUPIED_SHARE = 0.99


def highest(levels: Levels, bins: slice) -> int:
    return int(bins.start + np.argmax(levels[bins]))


def next_peak(levels_db: Levels, bins: slice, start: int | None, side: int) -> int | None:
    """The nearest peak among `bins` to the left (-1) or right (1), or the next lower one (0)."""
    # SciPy takes long to import, and most windows never search.
    from scipy.signal import find_peaks

    peaks = find_peaks(levels_db, prominence=EXCURSION_DB)[0]
    peaks = peaks[(peaks >= bins.start) & (peaks < bins.stop)]
    heights = levels_db[peaks]
    if start is None:
        ahead, distances = np.ones(len(peaks), bool), -heights
    elif side:
        distances = (peaks - start) * side
        ahead = distances > 0
    else:
        distances = levels_db[start] - heights
        ahead = (distances > 0) | ((distances == 0) & (peaks > start))
    return int(peaks[ahead][np.argmin(distances[ahead])]) if ahead.any() else None


class BandPower(NamedTuple):
    band: Band
    """The part of the band that the row covers."""
    power: float
    """Linear, and not per hertz."""
    occupied: Band | None
    """It leaves out equal shares of the power on each side. None if there is no power."""


def band_power(total: Total, row: Row, band: Band) -> BandPower | None:
    """Each bin's power is spread evenly over it. None if the band is outside the row."""
    band = Band(max(band.low_hz, row.band.low_hz), min(band.high_hz, row.band.high_hz))
    if band.width_hz <= 0:
        return None
    bins = len(total.power)
    bin_hz = row.band.width_hz / bins
    first = min(math.floor((band.low_hz - row.band.low_hz) / bin_hz), bins - 1)
    stop = min(math.ceil((band.high_hz - row.band.low_hz) / bin_hz), bins)
    edges_hz = np.clip(
        row.band.low_hz + np.arange(first, stop + 1) * bin_hz, band.low_hz, band.high_hz
    )
    noise_hz = 1.0 if row.unit.endswith("/Hz") else row.rbw_hz
    powers = total.power[first:stop] * np.diff(edges_hz) / (noise_hz * total.frames)
    below = np.concatenate([[0.0], np.cumsum(powers)])
    power = float(below[-1])
    if not 0 < power < math.inf:
        return BandPower(band, power, None)
    shares = np.array([1 - OCCUPIED_SHARE, 1 + OCCUPIED_SHARE]) / 2
    return BandPower(band, power, Band(*np.interp(shares * power, below, edges_hz).tolist()))
