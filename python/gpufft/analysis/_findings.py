# SPDX-License-Identifier: GPL-3.0-or-later
"""Gathers the monitor's rows into spectra, peaks, bursts, waterfalls and the log."""

from __future__ import annotations

import logging
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ._plan import Plan

log = logging.getLogger(__name__)

MAX_PEAKS = 10
# The figure gives each cell at least a pixel, so that no burst is lost in drawing.
WATERFALL_LINES = 640
WATERFALL_COLUMNS = 1024
_MAX_BANDS = 4
_LEAST_SWEEPS = 8

BURST = np.dtype(
    [(name, np.int64) for name in ("sample_start", "sample_count")]
    + [
        (name, np.float64)
        for name in ("freq_lower_hz", "freq_upper_hz", "peak_freq_hz", "level", "snr_db")
    ]
)


@dataclass(frozen=True)
class Tuning:
    """The whole input's traces at one centre."""

    center_hz: float
    freq_hz: NDArray[np.float64]
    mean: NDArray[np.float32]
    max: NDArray[np.float32]
    min: NDArray[np.float32]


@dataclass(frozen=True)
class Peak:
    freq_hz: float
    level: float


@dataclass(frozen=True)
class Band:
    """Tunings that share a frequency axis in the figure."""

    lower_hz: float
    upper_hz: float
    waterfall: _core.Waterfall


@dataclass(frozen=True)
class Findings:
    """Levels are linear. Samples count from the recording's first."""

    tunings: list[Tuning]
    noise_floor: float
    peaks: list[Peak]
    bursts: NDArray[Any]
    """Of BURST, in the order of their starts."""
    bands: list[Band]

    def strongest_bursts(self, count: int) -> NDArray[Any]:
        """In the order of their starts."""
        return self.bursts[np.sort(np.argsort(self.bursts["level"])[-count:])]


def to_db(levels: Any) -> Any:
    return 10 * np.log10(np.maximum(np.asarray(levels, np.float64), 1e-30))


def in_unit(levels: Any, unit: str) -> Any:
    return to_db(levels) if unit.startswith("dB") else np.asarray(levels, np.float64)


def _make_bands(plan: Plan, monitor: _core.Monitor) -> list[Band]:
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
        bands.append(Band(lower_hz, upper_hz, waterfall))
    return bands


def _strongest(peaks: list[Peak], rbw_hz: float) -> list[Peak]:
    """Tunings that overlap see the same signal, which counts once."""
    kept: list[Peak] = []
    for peak in sorted(peaks, key=lambda each: -each.level):
        if len(kept) < MAX_PEAKS and all(abs(peak.freq_hz - k.freq_hz) > rbw_hz for k in kept):
            kept.append(peak)
    return kept


class Collector:
    """Its memory does not grow with the input: bursts wait in a temporary file."""

    def __init__(
        self, plan: Plan, monitor: _core.Monitor, csv: _core.CsvLog | None, waterfalls: bool
    ) -> None:
        """`monitor` is still tuned to 0 Hz."""
        self._offsets_hz = monitor.first_bin_hz + monitor.bin_hz * np.arange(monitor.bins)
        self._plan = plan
        self._monitor = monitor
        self._csv = csv
        self.log_failed = False
        self._bands = _make_bands(plan, monitor) if waterfalls else []
        self._totals: dict[float, _core.Totals] = defaultdict(lambda: _core.Totals(monitor.bins))
        self._detector = _core.Detector(monitor.bins, MAX_PEAKS)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def add(self, rows: _core.Rows, center_hz: float) -> None:
        self._totals[center_hz].process(rows)
        self._detector.process(rows)
        self._spool_bursts()
        for band in self._bands:
            band.waterfall.process(rows)
        self._log(lambda csv: csv.process(rows))

    def _log(self, write: Callable[[_core.CsvLog], None]) -> None:
        """A log that fails is given up, so that the other outputs are not lost with it."""
        if self._csv:
            try:
                write(self._csv)
            except OSError as error:
                log.error("%s", error)
                self._csv, self.log_failed = None, True

    def _spool_bursts(self) -> None:
        if events := self._detector.take_events():
            bursts = np.array(events, BURST)
            bursts["sample_start"] += self._plan.first_sample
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

    def finish(self) -> Findings | None:
        """None if no row came."""
        self._log(_core.CsvLog.flush)
        if not self._totals:
            return None
        bursts = self._sorted_bursts()
        tunings, peaks = [], []
        for center_hz in sorted(self._totals):
            whole = self._totals.pop(center_hz).read()
            tunings.append(Tuning(center_hz, center_hz + self._offsets_hz, *whole.traces()[:, 0]))
            detector = _core.Detector(self._monitor.bins, MAX_PEAKS)
            detector.process(whole)
            detector.flush()
            peaks += [Peak(*peak) for peak in detector.peaks]
        peaks = _strongest(peaks, self._monitor.rbw_hz)
        # The detector keeps its floor above 0, even for silence.
        noise_floor = min(self._detector.noise_floor, max(float(t.max.max()) for t in tunings))
        return Findings(tunings, noise_floor, peaks, bursts, self._bands)
