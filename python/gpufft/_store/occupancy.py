# SPDX-License-Identifier: GPL-3.0-or-later
"""How busy each channel was: as the detector measured it, or else from the spectra."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import chain, islice
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import OptionError, option, to_db
from .schema import READING_STEPS_S, STEPS_S, step_of
from .window import Window, read_axes, read_merged, read_spectra

OCCUPANCY = np.dtype(
    [
        (name, np.float64)
        for name in ("time", "center_hz", "width_hz", "observed_s", "power", "occupancy")
    ]
)
MAX_READINGS = 1 << 24
_FETCHED = 6 << 11

Means = NDArray[np.float64]
"""Rows of the fields of OCCUPANCY."""


def _table(means: Means) -> np.recarray[Any, Any]:
    return means.view(OCCUPANCY)[:, 0].view(np.recarray)


def channel_means(table: NDArray[Any], interval_s: float = math.inf) -> np.recarray[Any, Any]:
    """Joins records of OCCUPANCY over longer intervals, in the order of time and frequency."""
    means = np.column_stack([table[name] for name in OCCUPANCY.names or ()])
    means[:, 0] -= means[:, 0] % interval_s
    return _table(_core.join_channel_means(means, True))


def _measured(db: Connection, window: Window, interval_s: float) -> Means:
    rows = db.execute(
        f"""SELECT CAST(time / :interval_s AS INTEGER) * :interval_s, center_hz, width_hz,
            observed_s, power, occupancy
        FROM channels WHERE step_s IN {READING_STEPS_S}
            AND time > :since - {READING_STEPS_S[-1]} AND time + step_s > :since AND time < :until
            AND center_hz + width_hz / 2 > :low_hz AND center_hz - width_hz / 2 < :high_hz""",
        window._asdict() | {"interval_s": interval_s},
    )
    parts, values = [np.empty((0, 6))], chain.from_iterable(rows)
    while len(part := np.fromiter(islice(values, _FETCHED), np.float64)):
        parts.append(_core.join_channel_means(part, True))
    return _core.join_channel_means(np.concatenate(parts), True)


def _from_spectra(db: Connection, window: Window, interval_s: float, channels: Any) -> Means:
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
    parts = [np.empty((0, 6))]
    for (time_s, key), spectra in groups.items():
        axis, observed_s = axes[key], sum(each.observed_s for each in spectra)
        mean, occupancy = (read_merged(db, trace, spectra) for trace in ("mean", "occupancy"))
        sums, busiest = _core.read_channels(mean, occupancy, axis.band, channels).T
        # A bin that is wider than the resolution holds a peak, and not a mean.
        power = to_db(sums * min(axis.bin_hz / axis.rbw_hz, 1))
        columns = np.broadcast_arrays(time_s, *channels.T, observed_s, power, busiest)
        parts.append(np.column_stack(columns)[~np.isnan(sums)])
    return _core.join_channel_means(np.concatenate(parts), True)


def read_occupancy(db: Connection, window: Window, channels: Any, interval_s: float) -> Any:
    since_s, until_s = window.since, window.until
    window = window._replace(
        since=since_s // interval_s * interval_s if math.isfinite(since_s) else since_s,
        until=-(-until_s // interval_s) * interval_s if math.isfinite(until_s) else until_s,
    )
    means, estimates = _measured(db, window, interval_s), np.empty((0, 6))
    if channels is not None:
        wanted = np.unique(np.array(channels, np.float64).reshape(-1, 2), axis=0)
        wanted = wanted[(wanted @ [1, 0.5] > window.low_hz) & (wanted @ [1, -0.5] < window.high_hz)]
        means = means[np.isin(means[:, 1] + 1j * means[:, 2], wanted @ [1, 1j])]
        estimates = _from_spectra(db, window, interval_s, wanted)
    # Where there are both, the detector's reading stands, unless it saw far less of the interval.
    trust = np.r_[1.25 * means[:, 3], estimates[:, 3]]
    means = np.concatenate([means, estimates])
    means = means[np.lexsort([-trust, *means[:, 2::-1].T])]
    return _table(means[np.diff(means[:, :3], axis=0, prepend=np.nan).any(axis=1)])
