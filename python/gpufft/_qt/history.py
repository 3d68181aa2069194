# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges any number of rows into a picture of bounded size, and keeps their peaks."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .. import _core
from .._base import Band, Levels, is_db

WATERFALL_LINES = 512
WATERFALL_COLUMNS = 8192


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
    """The mean trace as linear power, over so many frames."""

    power: Levels
    frames: int

    @classmethod
    def of_rows(cls, first: Row, rows: Levels, earlier: Total | None) -> Total:
        mean = _core.Merger("mean", rows.shape[1])
        mean.add(rows, first.frames, is_db(first.unit))
        if earlier:
            mean.add(earlier.power, earlier.frames)
        return cls(mean.cells[0], len(rows) * first.frames + (earlier.frames if earlier else 0))


@dataclass(frozen=True, eq=False)
class Picture:
    """All that there is to draw. Nothing in it changes once it is made."""

    next_row: Row
    elapsed_s: float
    live: Mapping[str, Levels]
    holds: Mapping[str, Levels]
    lines: tuple[Line, ...]
    total: Total | None


def is_lowest(trace: str) -> bool:
    """Whether dips are what matters of a trace or a hold."""
    return trace.startswith("min")


def _kept(trace: str, rows: Levels, earlier: Levels | None = None) -> Levels:
    merger = _core.Merger("min" if is_lowest(trace) else "max", rows.shape[-1])
    merger.add(rows)
    if earlier is not None:
        merger.add(earlier)
    return cast(Levels, merger.cells[0])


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
        live = {name: _kept(name, rows) for name, rows in traces.items()}
        holds: dict[str, Levels] = {}
        levels = [name for name in ("max", "mean", "min") if name in traces]
        if levels:
            # A pass over the rows is the whole cost at high rates, so none is made twice.
            top, bottom = levels[0], levels[-1]
            peaks = _kept("max", traces[top]) if top == "min" else live[top]
            dips = live[bottom] if bottom == "min" else _kept("min", traces[bottom])
            holds = {"max hold": peaks, "min hold": dips}

        start_s, earlier = 0.0, None
        last, clears = self._latest, self._clears_asked
        if last is None or first.sample_start < last.next_row.sample_start:
            self._lines.clear()
        else:
            start_s = last.elapsed_s + last.next_row.seconds_until(first)
            if first.band == last.next_row.band:
                if last is not self._taken:
                    live = {name: _kept(name, live[name], last.live.get(name)) for name in live}
                    earlier = last.total if self.totals_every_row else None
                if clears == self._clears_done:
                    holds = {name: _kept(name, holds[name], last.holds.get(name)) for name in holds}
        self._clears_done = clears

        total = None
        if "mean" in traces:
            rows = traces["mean"][0 if self.totals_every_row else -1 :]
            total = Total.of_rows(first, rows, earlier)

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
            levels = peaks if end - begin == len(rows) else _kept("max", rows[begin:end])
            if len(levels) > WATERFALL_COLUMNS:
                levels = _core.regrid(levels, first.band, first.band, WATERFALL_COLUMNS)
            samples = [first.sample_start + row * first.sample_step for row in (begin, end)]
            line = Line(first.band, levels, times_s[begin], times_s[end], samples[0], samples[1])
            last = self._lines[-1] if self._lines else None
            if last and last.band == line.band and last.start_s // self._line_s == slots[begin]:
                levels = _kept("max", levels, last.levels)
                self._lines[-1] = replace(
                    last, levels=levels, end_s=line.end_s, sample_end=line.sample_end
                )
            else:
                self._lines.append(line)
