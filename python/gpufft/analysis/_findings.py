# SPDX-License-Identifier: GPL-3.0-or-later
"""Gathers a flowgraph's rows and events into an analysis."""

from __future__ import annotations

import math
import tempfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import in_unit, shown_events
from .._blocks import _control, _Findings, _peaks_in
from .._engine import Graph
from ..io import Recording
from ._result import BURST, CHANNEL, PEAK, Analysis, Scan, Waterfall

TRACES = ("mean", "max", "min")
# The figure gives each cell at least a pixel, so that no burst is lost in drawing.
WATERFALL_LINES = 640
WATERFALL_COLUMNS = 1024
_MAX_BANDS = 4
_LEAST_SWEEPS = 8


def _bands(graph: Graph) -> list[tuple[int, float, float]]:
    """The columns and the edges of tunings that share an axis. The widest gaps part them."""
    width_hz = graph.bins * graph.bin_hz
    lowers = [c + graph.first_bin_hz - graph.bin_hz / 2 for c in graph.plan.centers_hz]
    gaps = sorted((b - a, index + 1) for index, (a, b) in enumerate(zip(lowers, lowers[1:])))
    cuts = sorted(index for gap_hz, index in gaps[1 - _MAX_BANDS :] if gap_hz > 1.5 * width_hz)
    bands = []
    for first, end in zip([0, *cuts], [*cuts, len(lowers)]):
        lower_hz, upper_hz = lowers[first], lowers[end - 1] + width_hz
        bins = math.floor((upper_hz - lower_hz) / graph.bin_hz + 1e-3)
        bands.append((min(bins, WATERFALL_COLUMNS // (len(cuts) + 1)), lower_hz, upper_hz))
    return bands


def _line_samples(graph: Graph) -> int:
    plan, tunings = graph.plan, len(graph.plan.centers_hz)
    line_samples = max(-(-(plan.samples or 0) // WATERFALL_LINES), plan.hop)
    if tunings > 1 and len(plan.captures) >= _LEAST_SWEEPS * tunings:
        # A sweep reads best as one line, not as a thin diagonal.
        return max(line_samples, (plan.samples or 0) * tunings // len(plan.captures))
    return line_samples


class Collector:
    """For linear rows of the TRACES. Its memory does not grow with the input."""

    def __init__(self, graph: Graph, waterfalls: bool) -> None:
        self._graph, self._options, bins = graph, graph.plan.options, graph.bins
        self._found, self._totals = _Findings(graph.detector), _control.Totals(bins)
        graph.add(lambda: self._totals.sink(bins), *graph.rows)
        self._bands = _bands(graph) if waterfalls else []
        self._waterfalls = _control.Waterfalls(
            bins, self._bands, WATERFALL_LINES, _line_samples(graph), graph.plan.first_sample
        )
        if waterfalls:
            graph.add(lambda: self._waterfalls.sink(bins), graph.rows[TRACES.index("max")])
        # As _core.join_channel_means() takes them, with each channel's number for its centre.
        self._readings = [np.empty((0, 6))]
        self._first_readings = np.full(len(self._options.channels), np.inf)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def gather(self) -> None:
        """Takes what the detector has found so far. Bursts wait in a temporary file."""
        if len(events := self._found.take_events()):
            bursts = shown_events(events, BURST.names or ())
            for name in ("level", "power"):
                bursts[name] = in_unit(bursts[name], self._options.unit)
            self._spool.write(bursts.tobytes())
        if len(readings := self._found.take_readings()):
            names = ("sample_start", "index", "width_hz", "sample_count", "power", "occupancy")
            table = np.column_stack([readings[name] for name in names])
            if not self._options.report_interval:
                np.minimum.at(self._first_readings, readings["index"], table[:, 0])
                table[:, 0] = 0
                table = _core.join_channel_means(np.r_[self._readings.pop(), table], False)
            self._readings.append(table)

    def _channels(self) -> NDArray[Any]:
        table = _core.join_channel_means(np.concatenate(self._readings), False)
        starts, index, _, samples, power, occupancy = table.T
        index = index.astype(int)
        if not self._options.report_interval:
            starts = self._first_readings[index]
        listed = np.reshape(self._options.channels, (-1, 2))[index]
        columns = (starts, samples, *listed.T, in_unit(power, self._options.unit), occupancy)
        return np.rec.fromarrays(columns, CHANNEL)

    def _bursts(self) -> NDArray[Any]:
        self._spool.flush()
        if not self._spool.tell():
            return np.empty(0, BURST)
        bursts = np.memmap(self._spool, BURST, "r+")
        bursts.sort(order=["sample_start", "freq_lower_hz"])
        return bursts

    def _waterfall(self, index: int) -> Waterfall:
        (cells, line_samples), (_, *edges_hz) = self._waterfalls.read(index), self._bands[index]
        levels = np.where(cells < 0, np.nan, in_unit(cells, self._options.unit))
        return Waterfall(levels, edges_hz[0], edges_hz[1], line_samples)

    def _spectra(self) -> dict[str, Any]:
        graph, unit = self._graph, self._options.unit
        traces = np.empty((len(TRACES), len(self._totals), graph.bins))
        centers_hz, peaks = [], []
        for index, (row, levels) in enumerate(iter(self._totals.take, None)):
            centers_hz.append(row.center_hz)
            traces[:, index] = in_unit(levels, unit)
            peaks += _peaks_in(graph.detector, levels[0], row)[["freq_hz", "level"]].tolist()
        # Tunings that overlap see the same signal, which counts once.
        kept = _core.strongest_peaks(peaks, graph.monitor.rbw_hz(), self._options.max_peaks)
        strongest = np.array(kept, PEAK)
        strongest["level"] = in_unit(strongest["level"], unit)
        found = dict(zip(TRACES, traces.reshape(len(TRACES), -1)))
        offsets_hz = graph.first_bin_hz + graph.bin_hz * np.arange(graph.bins)
        return found | {
            "center_freqs": np.array(centers_hz),
            "freq_hz": np.add.outer(centers_hz, offsets_hz).ravel(),
            # The detector keeps its floor above 0, even for silence.
            "noise_floor": float(min(in_unit(self._found.noise_floor(), unit), found["max"].max())),
            "peaks": strongest.view(np.recarray),
        }

    def result(self, recording: Recording, interrupted: bool) -> Analysis:
        """Once the flowgraph has ended, and has made a row."""
        self.gather()
        graph, plan, options, totals = self._graph, self._graph.plan, self._options, self._totals
        rate_hz, first, time_s = recording.sample_rate, plan.captures[0], plan.captures[0].time
        if recording.samples is None and totals.time_at_0 is not None:
            time_s = totals.time_at_0 + plan.first_sample / rate_hz
        result = Analysis(
            name=recording.name,
            samples=totals.sample_end if graph.sweep else graph.samples,
            sample_start=plan.first_sample,
            sample_rate=rate_hz,
            center_freq=float(first.center_freq or 0),
            center_known=first.center_freq is not None,
            one_sided=recording.dtype.kind != "c",
            time=time_s,
            fft_size=plan.fft_size,
            overlap=options.overlap,
            window=options.window,
            average=plan.average,
            unit=options.unit,
            bin_hz=graph.bin_hz,
            rbw_hz=graph.monitor.rbw_hz(),
            spoiled_frames=graph.monitor.spoiled_frames(),
            device=graph.device,
            elapsed_s=graph.elapsed_s,
            interrupted=interrupted,
            lost_samples=graph.lost_samples,
            clipped_samples=graph.clipped_samples,
            crowded_samples=graph.crowded_samples,
            bursts=self._bursts().view(np.recarray),
            channels=self._channels().view(np.recarray),
            waterfalls=[self._waterfall(index) for index in range(len(self._bands))],
            **self._spectra(),
        )
        if not graph.sweep:
            return result
        sweeps = graph.rows[0].sweeps()
        return Scan(
            **vars(result),
            low_hz=graph.sweep.low_hz,
            high_hz=graph.sweep.high_hz,
            sweeps=sweeps,
            sweep_s=totals.stepped_samples / sweeps / rate_hz,
            tunings=graph.source.tunings(),
            dwell_s=graph.sweep.dwell_s,
        )
