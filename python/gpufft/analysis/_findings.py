# SPDX-License-Identifier: GPL-3.0-or-later
"""Gathers the monitor's rows into spectra, peaks, bursts and waterfalls, and feeds the log."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import in_unit
from ._detector import Channels, as_bursts, make_detector
from ._outputs import CsvLog
from ._plan import Plan
from ._result import BURST, PEAK, Waterfall

# The figure gives each cell at least a pixel, so that no burst is lost in drawing.
WATERFALL_LINES = 640
WATERFALL_COLUMNS = 1024
_MAX_BANDS = 4
_LEAST_SWEEPS = 8


class _Band(NamedTuple):
    """Tunings that share a frequency axis in the figure."""

    lower_hz: float
    upper_hz: float
    waterfall: _core.Waterfall

    def read(self, unit: str) -> Waterfall:
        cells, line_samples = self.waterfall.read()
        levels = np.where(cells < 0, np.nan, in_unit(cells, unit))
        return Waterfall(levels, self.lower_hz, self.upper_hz, line_samples)


def _make_bands(plan: Plan, monitor: _core.Monitor) -> list[_Band]:
    """Splits the tunings at the widest gaps between them."""
    width_hz = monitor.bins * monitor.bin_hz
    lowers = [c + monitor.first_bin_hz - monitor.bin_hz / 2 for c in plan.centers_hz]
    gaps = sorted((b - a, index + 1) for index, (a, b) in enumerate(zip(lowers, lowers[1:])))
    cuts = sorted(index for gap_hz, index in gaps[1 - _MAX_BANDS :] if gap_hz > 1.5 * width_hz)
    line_samples = max(-(-(plan.samples or 0) // WATERFALL_LINES), monitor.hop)
    if len(lowers) > 1 and len(plan.captures) >= _LEAST_SWEEPS * len(lowers):
        # A sweep reads best as one line, not as a thin diagonal.
        line_samples = max(line_samples, (plan.samples or 0) * len(lowers) // len(plan.captures))
    bands = []
    for first, end in zip([0, *cuts], [*cuts, len(lowers)]):
        lower_hz, upper_hz = lowers[first], lowers[end - 1] + width_hz
        bins = math.floor((upper_hz - lower_hz) / monitor.bin_hz + 1e-3)
        columns = min(bins, WATERFALL_COLUMNS // (len(cuts) + 1))
        waterfall = _core.Waterfall(WATERFALL_LINES, columns, lower_hz, upper_hz, line_samples)
        bands.append(_Band(lower_hz, upper_hz, waterfall))
    return bands


def _strongest(
    peaks: list[tuple[float, float]], rbw_hz: float, most: int
) -> list[tuple[float, float]]:
    """Tunings that overlap see the same signal, which counts once."""
    kept: list[tuple[float, float]] = []
    for freq_hz, level in sorted(peaks, key=lambda each: -each[1]):
        if len(kept) < most and all(abs(freq_hz - other) > rbw_hz for other, _ in kept):
            kept.append((freq_hz, level))
    return kept


class Collector:
    """Its memory does not grow with the input: bursts wait in a temporary file."""

    def __init__(
        self, plan: Plan, monitor: _core.Monitor, csv: CsvLog | None, waterfalls: bool
    ) -> None:
        """`monitor` is still tuned to 0 Hz."""
        self._offsets_hz = monitor.first_bin_hz + monitor.bin_hz * np.arange(monitor.bins)
        self._plan = plan
        self._monitor = monitor
        self._csv = csv
        self._unit = plan.options.unit
        self._bands = _make_bands(plan, monitor) if waterfalls else []
        self._totals = _core.Totals(monitor.bins)
        self._detector = make_detector(monitor.bins, plan.options)
        self._channels = Channels(plan)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def takers(self) -> list[Callable[[_core.Rows], None]]:
        """Each must get every batch in order. They may run at the same time."""
        takers: list[Callable[[_core.Rows], None]] = [self._detect, self._totals.process]
        takers += [self._draw] if self._bands else []
        return takers + ([self._csv.add] if self._csv else [])

    def _detect(self, rows: _core.Rows) -> None:
        self._detector.process(rows)
        self._spool_bursts()

    def _draw(self, rows: _core.Rows) -> None:
        for band in self._bands:
            band.waterfall.process(rows)

    def _spool_bursts(self) -> None:
        self._channels.add(self._detector.take_readings())
        if events := self._detector.take_events():
            bursts = as_bursts([event for event, _ in events], self._plan)
            self._spool.write(bursts.tobytes())

    def _sorted_bursts(self) -> NDArray[Any]:
        self._detector.flush()
        self._spool_bursts()
        self._spool.flush()
        if not self._spool.tell():
            return np.empty(0, BURST)
        bursts = np.memmap(self._spool, BURST, "r+")
        bursts.sort(order=["sample_start", "freq_lower_hz"])
        return bursts

    def finish(self) -> dict[str, Any] | None:
        """The fields of an Analysis that come from the rows, or None if no row came."""
        centers_hz = self._totals.centers_hz()
        if not centers_hz:
            return None
        bursts = self._sorted_bursts()
        traces = np.empty((3, len(centers_hz), self._monitor.bins))
        peaks = []
        for index, center_hz in enumerate(centers_hz):
            whole = self._totals.take(center_hz)
            traces[:, index] = in_unit(whole.traces()[:, 0], self._unit)
            detector = make_detector(self._monitor.bins, self._plan.options)
            detector.process(whole)
            detector.flush()
            peaks += detector.peaks
        most = self._plan.options.max_peaks
        strongest = np.array(_strongest(peaks, self._monitor.rbw_hz, most), PEAK)
        strongest["level"] = in_unit(strongest["level"], self._unit)
        found = dict(zip(("mean", "max", "min"), traces.reshape(3, -1)))
        # The detector keeps its floor above 0, even for silence.
        noise_floor = min(in_unit(self._detector.noise_floor, self._unit), found["max"].max())
        return found | {
            "center_freqs": np.array(centers_hz),
            "freq_hz": np.add.outer(centers_hz, self._offsets_hz).ravel(),
            "noise_floor": float(noise_floor),
            "peaks": strongest.view(np.recarray),
            "bursts": bursts.view(np.recarray),
            "channels": self._channels.table().view(np.recarray),
            "waterfalls": [band.read(self._unit) for band in self._bands],
        }
