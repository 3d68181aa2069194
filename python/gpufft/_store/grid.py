# SPDX-License-Identifier: GPL-3.0-or-later
"""Lays stored spectra, of any steps and axes, on one even grid."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import OptionError, option
from .schema import MAX_BINS, ROUNDING_S, STEPS_S, step_of, to_db
from .window import Axis, Stored, Window, read_axes, read_coverage, read_merged, read_spectra

MAX_CELLS = 1 << 27
_ROUND_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 10800, 21600, 43200)
# One line over a span is made of at least this many steps, so that its ends are about right.
_LEAST_STEPS = 50
_EDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Spectra:
    """Levels by line and bin, in dBFS. A cell that was not observed is NaN."""

    time: NDArray[np.float64] = field(repr=False)
    """The start of each line, in seconds since 1970."""
    line_s: float
    """The length of a line."""
    observed_s: NDArray[np.float64] = field(repr=False)
    """How much of each line was observed, at the frequency that was observed most."""
    freq_hz: NDArray[np.float64] = field(repr=False)
    """The centre of each bin."""
    bin_hz: float
    """The width of a bin. One that holds several stored bins has the highest of them."""
    mean: NDArray[np.float32] | None = field(default=None, repr=False)
    """The mean of linear power. Like the next two, it is None unless it was asked for."""
    max: NDArray[np.float32] | None = field(default=None, repr=False)
    """The highest level."""
    occupancy: NDArray[np.float32] | None = field(default=None, repr=False)
    """The share of the observed time in which a signal was there, from 0 to 1."""


def _line_lengths(finest_s: float) -> Iterator[float]:
    parts = round(1 / finest_s)
    yield from (each / parts for each in range(1, parts) if parts % each == 0)
    yield from _ROUND_S
    yield from (86400 * 2**each for each in count())


def _last_step(end_s: float, step_s: float) -> int:
    return int(step_of(end_s - 3 * ROUNDING_S, step_s))


def _time_grid(window: Window, lines: int, finest_s: float) -> tuple[float, float, int, float]:
    """Its start, the length and the number of its lines, and the stored step that suits them."""
    span_s = window.until - window.since
    if lines == 1:
        return window.since, span_s, 1, max(span_s / _LEAST_STEPS, min(span_s, finest_s))
    for line_s in _line_lengths(finest_s):
        first = int(step_of(window.since, line_s))
        needed = max(_last_step(window.until, line_s) + 1 - first, 1)
        if needed <= lines:
            break
    step_s = max((each for each in STEPS_S if line_s % each == 0), default=line_s)
    return first * line_s, line_s, needed, step_s


def _frequency_grid(window: Window, axes: Sequence[Axis], bins: int) -> tuple[float, float, int]:
    """Its lower edge, and the width and the number of its bins. They follow the finest axis."""
    finest = min(axes, key=lambda each: each.bin_hz)
    low_hz = max(window.low_hz, min(each.low_hz for each in axes))
    high_hz = min(window.high_hz, max(each.high_hz for each in axes))
    first = math.floor((low_hz - finest.low_hz) / finest.bin_hz + _EDGE)
    held = max(math.ceil((high_hz - finest.low_hz) / finest.bin_hz - _EDGE) - first, 1)
    group = -(-held // bins)
    return finest.low_hz + first * finest.bin_hz, group * finest.bin_hz, -(-held // group)


def _placing(axis: Axis, low_hz: float, bin_hz: float, bins: int) -> tuple[slice, slice, Any]:
    """The columns that an axis reaches, its bins in them, and the first of those in each."""
    edges = (low_hz - axis.low_hz + bin_hz * np.arange(bins + 1)) / axis.bin_hz
    first = int(np.searchsorted(edges[1:], _EDGE, "right"))
    end = max(int(np.searchsorted(edges[:-1], axis.bins - _EDGE)), first)
    starts = np.floor(edges[first:end] + _EDGE).clip(0, axis.bins - 1).astype(np.intp)
    if not len(starts):
        return slice(0), slice(0), starts
    stop = min(max(math.ceil(edges[end] - _EDGE), starts[-1] + 1), axis.bins)
    return slice(first, end), slice(starts[0], stop), starts - starts[0]


def _groups(
    stored: Sequence[Stored], start_s: float, line_s: float, lines: int
) -> dict[tuple[int, int, int], list[Stored]]:
    """By axis, first line and end line. A spectrum ends before the line where the next starts."""
    groups, tails = defaultdict(list), []
    for each in stored:
        first = int(step_of(each.time - start_s, line_s))
        end = max(int(step_of(each.end_time - start_s, line_s)), first + 1)
        if lines == 1:
            first, end = 0, 1
        if end > 0 and first < lines:
            groups[each.axis, first, end].append(each)
        if 0 <= end < lines and end == _last_step(each.end_time - start_s, line_s):
            tails.append((end, each))
    # Where no next one starts, as before a gap, its tail is all that the line has.
    started = {(axis, first) for axis, first, _ in groups}
    for line, each in tails:
        if (each.axis, line) not in started:
            groups[each.axis, line, line + 1].append(each)
    return groups


def _covered_s(db: Connection, start_s: float, line_s: float, lines: int) -> NDArray[np.float64]:
    spans = read_coverage(db, Window(start_s, start_s + lines * line_s, 0, 0)) - start_s
    if not len(spans):
        return np.zeros(lines)
    after = np.cumsum(spans[:, 1] - spans[:, 0])
    so_far = np.column_stack([np.r_[0, after[:-1]], after])
    return np.diff(np.interp(line_s * np.arange(lines + 1), spans.ravel(), so_far.ravel()))


def no_spectra(traces: Sequence[str]) -> Spectra:
    cells = {trace: np.empty((0, 0), np.float32) for trace in traces}
    return Spectra(np.empty(0), 0.0, np.empty(0), np.empty(0), 0.0, **cells)


def read_grid(
    db: Connection, window: Window, lines: int, bins: int | None, traces: Sequence[str]
) -> Spectra:
    """The window's times are finite."""
    (finest_s,) = db.execute("SELECT coalesce(min(step_s), 1) FROM runs").fetchone()
    start_s, line_s, lines, step_s = _time_grid(window, lines, finest_s)
    whole = window._replace(since=start_s + ROUNDING_S, until=start_s + lines * line_s)
    groups, axes = _groups(read_spectra(db, whole, step_s), start_s, line_s, lines), read_axes(db)
    reached = [
        each
        for each in axes.values()
        if window.low_hz < each.high_hz and each.low_hz < window.high_hz
    ]
    if not reached:
        return no_spectra(traces)
    used = [axes[key] for key in {key for key, _, _ in groups}]
    low_hz, bin_hz, bins = _frequency_grid(window, used or reached, bins or MAX_BINS)
    if lines * bins > MAX_CELLS:
        raise OptionError(
            f"{lines} lines of {bins} bins exceed {MAX_CELLS} cells: "
            f"give fewer {option('lines')} or {option('bins')}"
        )

    weights = np.zeros((lines, bins), np.float32)
    cells = {each: np.full_like(weights, np.nan if each == "max" else 0) for each in traces}
    placings = {axis: _placing(axis, low_hz, bin_hz, bins) for axis in used}
    for (key, first, end), spectra in groups.items():
        columns, own_bins, starts = placings[axes[key]]
        if not len(starts):
            continue
        place = (slice(max(first, 0), end), columns)
        weight = np.float32(sum(each.observed_s for each in spectra) / (end - first))
        weights[place] += weight
        for trace in traces:
            values = read_merged(db, trace, spectra, own_bins)
            if (bin_hz, len(starts)) != (axes[key].bin_hz, len(values)):
                values = np.maximum.reduceat(values, starts)
            if trace == "max":
                np.fmax(cells[trace][place], values, out=cells[trace][place])
            else:
                cells[trace][place] += values * weight

    # An old spectrum is long, and may reach across a gap.
    covered_s = _covered_s(db, start_s, line_s, lines)
    weights[covered_s < ROUNDING_S / 10] = 0
    observed_s = np.minimum(weights.max(axis=1), covered_s)
    weights[weights == 0] = np.nan
    for trace, values in cells.items():
        if trace == "max":
            values[np.isnan(weights)] = np.nan
        else:
            values /= weights
    if "mean" in cells:
        cells["mean"] = to_db(cells["mean"])
    time = start_s + line_s * np.arange(lines, dtype=np.float64)
    freq_hz = low_hz + bin_hz * (np.arange(bins) + 0.5)
    return Spectra(time, float(line_s), observed_s, freq_hz, bin_hz, **cells)
