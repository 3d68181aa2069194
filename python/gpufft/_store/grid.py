# SPDX-License-Identifier: GPL-3.0-or-later
"""Lays stored spectra, of any steps and axes, on one even grid."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import Band, Levels, OptionError, option, to_db
from .schema import MAX_BINS, ROUNDING_S, STEPS_S, TRACES, step_of
from .window import (
    Axis,
    Stored,
    Window,
    observed_between,
    read_axes,
    read_coverage,
    read_merged,
    read_spectra,
)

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


def band_of(spectra: Spectra) -> Band:
    first_hz = spectra.freq_hz[0] if len(spectra.freq_hz) else 0.0
    return Band.of_bins(first_hz, spectra.bin_hz, len(spectra.freq_hz))


def overall(spectra: Spectra) -> dict[str, Levels]:
    """Each trace that it has, over all of its lines."""
    found = {}
    for trace in TRACES:
        if (lines := getattr(spectra, trace)) is not None:
            merger, db = _core.Merger(trace, lines.shape[1]), trace == "mean"
            for line, seconds in zip(lines, spectra.observed_s.tolist()):
                merger.add(line, seconds, db)
            found[trace] = to_db(merger.cells[0]) if db else merger.cells[0]
    return found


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
    low_hz = max(window.low_hz, min(each.band.low_hz for each in axes))
    high_hz = min(window.high_hz, max(each.band.high_hz for each in axes))
    origin_hz = finest.band.low_hz
    first = math.floor((low_hz - origin_hz) / finest.bin_hz + _EDGE)
    held = max(math.ceil((high_hz - origin_hz) / finest.bin_hz - _EDGE) - first, 1)
    group = -(-held // bins)
    return origin_hz + first * finest.bin_hz, group * finest.bin_hz, -(-held // group)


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
        if window.low_hz < each.band.high_hz and each.band.low_hz < window.high_hz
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

    grid, weights = Band(low_hz, low_hz + bins * bin_hz), np.zeros((lines, bins), np.float32)
    mergers = {trace: _core.Merger(trace, bins, lines) for trace in traces}
    cuts = {axis: (*axis.band.cut(grid, axis.bins), *grid.cut(axis.band, bins)) for axis in used}
    for (key, first, end), spectra in groups.items():
        own_bins, band, columns, onto = cuts[axes[key]]
        if not (band.width_hz and onto.width_hz):
            continue
        weight = sum(each.observed_s for each in spectra) / (end - first)
        weights[max(first, 0) : end, columns] += weight
        for trace, merger in mergers.items():
            levels = read_merged(db, trace, spectra, own_bins)
            levels = _core.regrid(levels, band, onto, columns.stop - columns.start)
            merger.add(levels, weight, False, (max(first, 0), end), columns.start)

    # An old spectrum is long, and may reach across a gap.
    edges_s = line_s * np.arange(lines + 1, dtype=np.float64)
    coverage = read_coverage(db, Window(start_s, start_s + edges_s[-1], 0, 0))
    covered_s = observed_between(coverage - start_s, edges_s)
    covered_s[covered_s < ROUNDING_S / 10] = 0
    observed_s = np.minimum(weights.max(axis=1), covered_s)
    cells = {trace: merger.cells for trace, merger in mergers.items()}
    for values in cells.values():
        values[observed_s == 0] = np.nan
    if "mean" in cells:
        cells["mean"] = to_db(cells["mean"])
    freq_hz = low_hz + bin_hz * (np.arange(bins) + 0.5)
    return Spectra(start_s + edges_s[:-1], float(line_s), observed_s, freq_hz, bin_hz, **cells)
