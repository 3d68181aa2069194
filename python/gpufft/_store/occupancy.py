# SPDX-License-Identifier: GPL-3.0-or-later
"""How busy each channel was: as the detector measured it, or else from the spectra."""

from __future__ import annotations

import math
from collections import defaultdict
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import OptionError, option
from .schema import READING_STEPS_S, STEPS_S, step_of, to_db
from .window import Axis, Window, read_axes, read_merged, read_spectra

OCCUPANCY = np.dtype(
    [
        (name, np.float64)
        for name in ("time", "center_hz", "width_hz", "observed_s", "power", "occupancy")
    ]
)
MAX_READINGS = 1 << 24

Sums = NDArray[np.float64]
"""Rows of a time, a centre and a width, and then seconds, energy and busy seconds."""


def _measured(db: Connection, window: Window, interval_s: float) -> Sums:
    db.create_function("linear", 1, lambda level: 10 ** (min(level, 300) / 10))
    rows = db.execute(
        f"""SELECT CAST(time / :interval_s AS INTEGER) * :interval_s, center_hz, width_hz,
            sum(observed_s), sum(linear(power) * observed_s), sum(occupancy * observed_s)
        FROM channels WHERE step_s IN {READING_STEPS_S}
            AND time > :since - {READING_STEPS_S[-1]} AND time + step_s > :since AND time < :until
            AND center_hz + width_hz / 2 > :low_hz AND center_hz - width_hz / 2 < :high_hz
        GROUP BY 1, 2, 3""",
        window._asdict() | {"interval_s": interval_s},
    ).fetchall()
    return np.array(rows, np.float64).reshape(-1, 6)


def _estimate(axis: Axis, channels: NDArray[np.float64], mean: Any, occupancy: Any) -> Any:
    """Which channels the axis holds, and their power and occupancy."""
    low, high = (
        (channels[:, 0] + side * channels[:, 1] / 2 - axis.low_hz) / axis.bin_hz for side in (-1, 1)
    )
    # As for the detector, a channel may end half a bin past the last.
    held = (low > -1e-6) & (low < axis.bins) & (high <= axis.bins + 1)
    low, high = low[held].clip(0), high[held].clip(None, axis.bins)
    below = np.r_[0, np.cumsum(mean, dtype=np.float64)]
    sums = np.diff(np.interp([low, high], np.arange(len(below)), below), axis=0)[0]
    # The bins whose centres it holds, or else the one that holds it.
    first, end = np.ceil(low - 0.5), np.ceil(high - 0.5)
    first = np.where(end > first, first, np.floor((low + high) / 2))
    bounds = np.column_stack([first, np.maximum(end, first + 1)]).astype(np.intp).ravel()
    busiest = np.maximum.reduceat(np.r_[occupancy, 0], bounds)[::2] if len(bounds) else low
    # A bin that is wider than the resolution holds a peak, and not a mean.
    return held, sums * min(axis.bin_hz / axis.rbw_hz, 1), busiest


def _from_spectra(db: Connection, window: Window, interval_s: float, channels: Any) -> Sums:
    step_s = max(each for each in STEPS_S if interval_s % each == 0)
    groups, axes = defaultdict(list), read_axes(db)
    for each in read_spectra(db, window, step_s):
        # The last row of a step may reach a little into the next.
        if each.time >= window.since - 1e-6 or each.end_time > window.since + step_s / 2:
            groups[step_of(each.time, interval_s) * interval_s, each.axis].append(each)
    if len(groups) * len(channels) > MAX_READINGS:
        raise OptionError(
            f"that makes more than {MAX_READINGS} readings: give fewer {option('channels')}, "
            "or a shorter span"
        )
    sums: dict[float, Any] = defaultdict(lambda: np.zeros((len(channels), 3)))
    for (time_s, key), spectra in groups.items():
        traces = (read_merged(db, trace, spectra) for trace in ("mean", "occupancy"))
        held, power, occupancy = _estimate(axes[key], channels, *traces)
        seconds = sum(each.observed_s for each in spectra)
        sums[time_s][held] += seconds * np.column_stack([np.ones_like(power), power, occupancy])
    parts = [np.column_stack([np.full(len(each), at), channels, each]) for at, each in sums.items()]
    return np.concatenate([np.empty((0, 6)), *parts])


def read_occupancy(db: Connection, window: Window, channels: Any, interval_s: float) -> Any:
    since_s, until_s = window.since, window.until
    window = window._replace(
        since=since_s // interval_s * interval_s if math.isfinite(since_s) else since_s,
        until=-(-until_s // interval_s) * interval_s if math.isfinite(until_s) else until_s,
    )
    sums, estimates = _measured(db, window, interval_s), np.empty((0, 6))
    if channels is not None:
        wanted = np.unique(np.array(channels, np.float64).reshape(-1, 2), axis=0)
        wanted = wanted[(wanted @ [1, 0.5] > window.low_hz) & (wanted @ [1, -0.5] < window.high_hz)]
        sums = sums[np.isin(sums[:, 1] + 1j * sums[:, 2], wanted @ [1, 1j])]
        estimates = _from_spectra(db, window, interval_s, wanted)
        estimates = estimates[estimates[:, 3] > 0]
    # Where there are both, the detector's reading stands, unless it saw far less of the interval.
    trust = np.r_[1.25 * sums[:, 3], estimates[:, 3]]
    sums = np.concatenate([sums, estimates])
    sums = sums[np.lexsort([-trust, *sums[:, 2::-1].T])]
    sums = sums[np.diff(sums[:, :3], axis=0, prepend=np.nan).any(axis=1)]
    columns = [*sums[:, :4].T, to_db(sums[:, 4] / sums[:, 3]), sums[:, 5] / sums[:, 3]]
    return np.rec.fromarrays(columns, OCCUPANCY)
