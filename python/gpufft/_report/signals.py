# SPDX-License-Identifier: GPL-3.0-or-later
"""Sums a store's span up as signals: stretches of frequency that were busy, or had events."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._store import Spectra, Window, band_of

SIGNAL = np.dtype(
    [(name, np.float64) for name in ("freq_lower_hz", "freq_upper_hz", "peak_freq_hz", "level")]
    + [("occupancy", np.float64), ("events", np.int64)]
    + [(name, np.float64) for name in ("first_heard", "last_heard")]
)
# Under this, the splatter of strong bursts would join all that lies between them.
_BUSY = 1e-3
# In a short span, a few cells of noise reach that. So with no event, a stretch needs this.
_SURELY_BUSY = 1e-2
# At least this share of the bins under a rise of the noise hold nothing else.
_QUIET_SHARE = 0.1


def _stretches(marked: NDArray[np.bool_]) -> list[Any]:
    return list(np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2))


def find_signals(
    spectra: Spectra, overall: dict[str, Any], events: NDArray[np.float64], bounds: Window
) -> np.recarray[Any, Any]:
    """From the lowest. `events` are as Store._events_by_peak() gives them."""
    assert spectra.occupancy is not None
    bins, occupancy = len(spectra.freq_hz), np.nan_to_num(overall["occupancy"])
    if not bins:
        return np.recarray(0, SIGNAL)
    low_hz = band_of(spectra).low_hz
    places = (events[:, :3] - low_hz) / spectra.bin_hz
    peaks = places[:, 0].clip(0, bins - 1).astype(int)
    edges = np.rint(places[:, 1:]).clip(0, bins).astype(int)
    is_rise = events[:, 6] > 0
    risen = np.zeros(bins, bool)
    for lower, upper in edges[is_rise]:
        risen[lower:upper] = True
    # A rise of the noise is one signal, and must not join all those that lie over it.
    of_rises = np.zeros(bins)
    for first, end in _stretches(risen):
        of_rises[first:end] = np.quantile(occupancy[first:end], _QUIET_SHARE)
    busy = occupancy - of_rises >= _BUSY
    # What is too rare to be busy has the width of its events.
    rare = np.zeros(bins, bool)
    for peak, (lower, upper) in zip(peaks[~is_rise], edges[~is_rise]):
        if not busy[peak]:
            rare[min(lower, peak) : max(upper, peak + 1)] = True

    found = []
    stretches = [(each, False) for each in _stretches(busy) + _stretches(rare & ~busy)]
    for (first, end), rises in stretches + [(each, True) for each in _stretches(risen)]:
        own = events[(peaks >= first) & (peaks < end) & (is_rise == rises)]
        # The bin that tells of a rise is one with nothing else in it.
        there = occupancy[first:end]
        telling = first + np.argmax(-abs(there - of_rises[first]) if rises else there)
        span = slice(telling, telling + 1) if rises else slice(first, end)
        if np.isnan(overall["mean"][span]).all() or not (
            len(own) or occupancy[telling] >= _SURELY_BUSY
        ):
            continue
        heard = spectra.time[spectra.occupancy[:, telling] >= _BUSY]
        # Events are timed exactly, but one that goes on is not yet stored.
        first_s = np.r_[own[:, 4], heard + spectra.line_s * bool(len(own))].min()
        last_s = np.r_[own[:, 5], heard + spectra.line_s * (not len(own))].max()
        found.append(
            (
                low_hz + first * spectra.bin_hz,
                low_hz + end * spectra.bin_hz,
                spectra.freq_hz[span.start + np.nanargmax(overall["mean"][span])],
                np.nanmax(overall["max"][span]),
                occupancy[telling],
                own[:, 3].sum(),
                max(first_s, bounds.since),
                min(last_s, bounds.until),
            )
        )
    return np.sort(np.array(found, SIGNAL), order="freq_lower_hz").view(np.recarray)
