# SPDX-License-Identifier: GPL-3.0-or-later
"""The time and the frequencies that a query asks for, and the stored spectra that answer it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import datetime
from sqlite3 import Connection
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import Band, Check, OptionError, checked, frequency_range, option
from .._blocks import _GAP_S
from ..io import INPUT_CHECKS
from .schema import column, unpack

Time = Union[float, str, datetime, None]
Range = Union[Sequence[float], str, None]

AXIS_LOW, AXIS_HIGH = "first_bin_hz - bin_hz / 2", "first_bin_hz + bin_hz * (bins - 0.5)"
_EVERY_BIN = slice(None)
_TOUCHING = f"""FROM spectra s JOIN axes a ON a.id = axis WHERE end_time > :since AND time < :until
    AND {AXIS_LOW} < :high_hz AND {AXIS_HIGH} > :low_hz"""


_CHECKS: dict[str, Check] = {
    "since": INPUT_CHECKS["time"],
    "until": INPUT_CHECKS["time"],
    "range": frequency_range,
}


class Window(NamedTuple):
    """An end that is open is infinite. The fields' names are those of the queries' parameters."""

    since: float
    until: float
    low_hz: float
    high_hz: float

    @classmethod
    def of(cls, since: Time, until: Time, range: Range = None) -> Window:
        given = checked(_CHECKS, since=since, until=until, range=range)
        window = cls(
            given.get("since", -math.inf),
            given.get("until", math.inf),
            *given.get("range", (-math.inf, math.inf)),
        )
        if window.since >= window.until:
            raise OptionError(f"{option('since')} must be before {option('until')}")
        return window


class Axis(NamedTuple):
    first_bin_hz: float
    bin_hz: float
    rbw_hz: float
    bins: int

    @property
    def band(self) -> Band:
        return Band.of_bins(self.first_bin_hz, self.bin_hz, self.bins)


class Stored(NamedTuple):
    """A spectrum, without its levels."""

    id: int
    axis: int
    time: float
    end_time: float
    observed_s: float


def read_axes(db: Connection) -> dict[int, Axis]:
    rows = db.execute("SELECT id, first_bin_hz, bin_hz, rbw_hz, bins FROM axes")
    return {key: Axis(*rest) for key, *rest in rows}


def read_clipped(db: Connection, window: Window) -> int | None:
    """Each moment once, at the shortest step that is left of it."""
    clipped_samples: int | None = db.execute(
        f"""SELECT sum({column(db, "clipped_samples")}) {_TOUCHING}
            AND NOT EXISTS (SELECT 1 FROM spectra WHERE parent = s.id)""",
        window._asdict(),
    ).fetchone()[0]
    return clipped_samples


def read_spectra(db: Connection, window: Window, step_s: float) -> list[Stored]:
    """Each moment once: at the longest step up to `step_s`, or else the shortest that is left."""
    rows = db.execute(
        f"""SELECT s.id, axis, time, end_time, observed_s {_TOUCHING}
            AND CASE WHEN step_s <= :step_s
                THEN coalesce((SELECT step_s FROM spectra WHERE id = s.parent) > :step_s, 1)
                ELSE NOT EXISTS (SELECT 1 FROM spectra WHERE parent = s.id) END""",
        window._asdict() | {"step_s": step_s},
    )
    return list(map(Stored._make, rows))


def read_merged(
    db: Connection, trace: str, spectra: Sequence[Stored], bins: slice = _EVERY_BIN
) -> Any:
    """Of spectra on one axis. The mean is linear power, and the max is in dBFS."""
    merger = None
    for each in spectra:
        found = db.execute(f"SELECT {trace} FROM levels WHERE spectrum = ?", (each.id,)).fetchone()
        levels = unpack(trace, found[0], bins)
        merger = merger or _core.Merger(trace, len(levels))
        merger.add(levels, each.observed_s, trace == "mean")
    return merger and merger.cells[0]


def read_coverage(db: Connection, window: Window) -> NDArray[np.float64]:
    rows = db.execute(
        """SELECT max(time, :since), min(end_time, :until) FROM coverage
        WHERE end_time > :since AND time < :until ORDER BY 1""",
        window._asdict(),
    ).fetchall()
    if not rows:
        return np.empty((0, 2))
    starts, ends = np.array(rows, np.float64).T
    ends = np.maximum.accumulate(ends)
    apart = starts[1:] > ends[:-1] + _GAP_S
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])


def observed_between(coverage: NDArray[np.float64], edges_s: NDArray[Any]) -> NDArray[np.float64]:
    """The seconds of the coverage that lie between each edge and the next."""
    if not len(coverage):
        return np.zeros(len(edges_s) - 1)
    after = np.cumsum(coverage[:, 1] - coverage[:, 0])
    so_far = np.column_stack([np.r_[0, after[:-1]], after])
    return np.diff(np.interp(edges_s, coverage.ravel(), so_far.ravel()))
