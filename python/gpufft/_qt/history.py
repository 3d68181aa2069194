# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges any number of rows into a picture of bounded size, and keeps their peaks."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float32]
# np.fmax or np.fmin, whose methods have no types before NumPy 2.
Merge = Any

WATERFALL_LINES = 512
WATERFALL_COLUMNS = 8192
TOTAL_PIECE_BINS = 1 << 16


@dataclass(frozen=True)
class Band:
    """Equal bins, from the lower edge of the first to the upper edge of the last."""

    low_hz: float
    high_hz: float

    @classmethod
    def of_bins(cls, first_bin_hz: float, bin_hz: float, bins: int) -> Band:
        return cls(first_bin_hz - bin_hz / 2, first_bin_hz + (bins - 0.5) * bin_hz)

    @property
    def width_hz(self) -> float:
        return self.high_hz - self.low_hz

    def centers_hz(self, bins: int) -> NDArray[np.float64]:
        return self.low_hz + (np.arange(bins, dtype=np.float64) + 0.5) * (self.width_hz / bins)

    def bin_at(self, freq_hz: float, bins: int) -> int | None:
        index = math.floor((freq_hz - self.low_hz) / self.width_hz * bins)
        return index if 0 <= index < bins else None

    def center_hz(self, index: int, bins: int) -> float:
        return self.low_hz + (index + 0.5) * (self.width_hz / bins)

    def bins_in(self, part: Band, bins: int) -> slice:
        """Those whose centres lie in `part`, or else the nearest."""
        bin_hz = self.width_hz / bins
        first = min(max(round((part.low_hz - self.low_hz) / bin_hz), 0), bins - 1)
        return slice(first, max(round((part.high_hz - self.low_hz) / bin_hz), first + 1))

    def resample(self, levels: Levels, onto: Band, columns: int, merge: Merge = np.fmax) -> Levels:
        """Lays the last axis on other bins so that none is skipped. NaN stands outside the band."""
        bins = levels.shape[-1]
        offsets_hz = np.linspace(0, onto.width_hz, columns + 1) + (onto.low_hz - self.low_hz)
        edges = offsets_hz * (bins / self.width_hz)
        inside = np.flatnonzero((edges[1:] > 0) & (edges[:-1] < bins))
        result = np.full((*levels.shape[:-1], columns), np.nan, np.float32)
        if inside.size:
            starts = np.maximum(edges[inside], 0).astype(np.intp)
            stop = max(round(edges[inside[-1] + 1]), starts[-1] + 1)
            result[..., inside] = merge.reduceat(levels[..., :stop], starts, axis=-1)
        return result


@dataclass(frozen=True)
class Row:
    """What the monitor's tags say of a row."""

    band: Band
    unit: str
    center_freq_hz: float
    rbw_hz: float
    sample_rate_hz: float
    sample_start: int
    sample_step: int
    time_s: float | None
    """By the rx_time tag."""
    host_time_s: float | None = None
    """On a stream that nobody has dated."""
    frames: int = 1
    regrouped: bool = False
    """Each bin is the highest of the transform's bins within it, so their sum is no power."""

    @property
    def step_s(self) -> float:
        return self.sample_step / self.sample_rate_hz

    def after(self, rows: int) -> Row:
        time_s, host_time_s = (
            None if start_s is None else start_s + rows * self.step_s
            for start_s in (self.time_s, self.host_time_s)
        )
        sample_start = self.sample_start + rows * self.sample_step
        return replace(self, sample_start=sample_start, time_s=time_s, host_time_s=host_time_s)

    def seconds_until(self, later: Row) -> float:
        """Times come first, because only they show what an overflow or a stall lost."""
        for from_s, to_s in ((self.time_s, later.time_s), (self.host_time_s, later.host_time_s)):
            if from_s is not None and to_s is not None:
                return max(to_s - from_s, 0.0)
        return (later.sample_start - self.sample_start) / self.sample_rate_hz


@dataclass(frozen=True, eq=False)
class Line:
    """One line of the waterfall. It keeps its own band, so it stays true after a retune."""

    band: Band
    levels: Levels
    start_s: float
    end_s: float
    sample_start: int
    sample_end: int


@dataclass(frozen=True, eq=False)
class Total:
    """The mean trace as linear power, summed over frames."""

    power: NDArray[np.float64]
    frames: int

    @classmethod
    def of_rows(cls, first: Row, rows: Levels) -> Total:
        power = np.zeros(rows.shape[1])
        # In pieces that stay in the cache.
        step = max(TOTAL_PIECE_BINS // rows.shape[1], 1)
        for start in range(0, len(rows), step):
            piece = rows[start : start + step]
            if first.unit.startswith("dB"):
                piece = np.exp(piece * np.float32(math.log(10) / 10))
            power += piece.sum(axis=0)
        return cls(power * first.frames, len(rows) * first.frames)


@dataclass(frozen=True, eq=False)
class Picture:
    """All that there is to draw. Nothing in it changes once it is made."""

    next_row: Row
    elapsed_s: float
    live: Mapping[str, Levels]
    holds: Mapping[str, Levels]
    lines: tuple[Line, ...]
    total: Total | None


def merger(trace: str) -> Merge:
    """The function that keeps what matters of a trace or a hold."""
    return np.fmin if trace.startswith("min") else np.fmax


def _merged(new: dict[str, Levels], old: Mapping[str, Levels]) -> dict[str, Levels]:
    return {name: merger(name)(new[name], old[name]) if name in old else new[name] for name in new}


class History:
    """The stream's thread adds rows, and the window's thread takes pictures.

    There is no lock. A signal handler may interrupt the window's thread anywhere and wait there
    for the flowgraph to stop, which it never would if that thread held a lock that `add` needs.
    """

    def __init__(self, waterfall_s: float) -> None:
        self.waterfall_s = waterfall_s
        # A total of every row costs an exponential for each level, so it is made on demand.
        self.totals_every_row = False
        self._line_s = waterfall_s / WATERFALL_LINES
        # A retune starts a line early, so there is room for more than the span needs.
        self._lines: deque[Line] = deque(maxlen=4 * WATERFALL_LINES)
        self._latest: Picture | None = None
        self._taken: Picture | None = None
        self._clears_asked = 0
        self._clears_done = 0

    def take(self) -> Picture | None:
        """The latest picture. Its live traces merge all rows since the one taken before it."""
        self._taken = self._latest
        return self._taken

    def clear_holds(self) -> None:
        self._clears_asked += 1

    def add(self, first: Row, traces: Mapping[str, Levels]) -> None:
        """Takes consecutive rows, one matrix for each trace. It keeps no reference to them."""
        count = len(next(iter(traces.values())))
        live = {name: merger(name).reduce(rows) for name, rows in traces.items()}
        holds: dict[str, Levels] = {}
        levels = [name for name in ("max", "mean", "min") if name in traces]
        if levels:
            # A pass over the rows is the whole cost at high rates, so none is made twice.
            top, bottom = levels[0], levels[-1]
            peaks = np.fmax.reduce(traces[top]) if top == "min" else live[top]
            dips = live[bottom] if bottom == "min" else np.fmin.reduce(traces[bottom])
            holds = {"max hold": peaks, "min hold": dips}

        total = None
        if "mean" in traces:
            total = Total.of_rows(first, traces["mean"][0 if self.totals_every_row else -1 :])

        start_s = 0.0
        last, clears = self._latest, self._clears_asked
        if last is None or first.sample_start < last.next_row.sample_start:
            self._lines.clear()
        else:
            start_s = last.elapsed_s + last.next_row.seconds_until(first)
            if first.band == last.next_row.band:
                if last is not self._taken:
                    live = _merged(live, last.live)
                    if self.totals_every_row and total and last.total:
                        total = Total(
                            total.power + last.total.power, total.frames + last.total.frames
                        )
                if clears == self._clears_done:
                    holds = _merged(holds, last.holds)
        self._clears_done = clears

        end_s = start_s + count * first.step_s
        if levels:
            self._add_lines(first, start_s, traces[top], peaks)
        while self._lines and self._lines[0].end_s < end_s - self.waterfall_s:
            self._lines.popleft()
        self._latest = Picture(first.after(count), end_s, live, holds, tuple(self._lines), total)

    def _add_lines(self, first: Row, start_s: float, rows: Levels, peaks: Levels) -> None:
        times_s = start_s + np.arange(len(rows) + 1) * first.step_s
        slots = times_s[:-1] // self._line_s
        bounds = [0, *(np.flatnonzero(np.diff(slots)) + 1).tolist(), len(rows)]
        bounds = bounds[-(WATERFALL_LINES + 2) :]
        for begin, end in zip(bounds, bounds[1:]):
            if times_s[end] < times_s[-1] - self.waterfall_s:
                continue
            levels = peaks if end - begin == len(rows) else np.fmax.reduce(rows[begin:end])
            if len(levels) > WATERFALL_COLUMNS:
                levels = first.band.resample(levels, first.band, WATERFALL_COLUMNS)
            samples = [first.sample_start + row * first.sample_step for row in (begin, end)]
            line = Line(first.band, levels, times_s[begin], times_s[end], samples[0], samples[1])
            last = self._lines[-1] if self._lines else None
            if last and last.band == line.band and last.start_s // self._line_s == slots[begin]:
                levels = np.fmax(levels, last.levels)
                self._lines[-1] = replace(
                    last, levels=levels, end_s=line.end_s, sample_end=line.sample_end
                )
            else:
                self._lines.append(line)
