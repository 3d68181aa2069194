# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks that take a radio's raw stream: spectrum_monitor and stream_fft."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from gnuradio import blocks, gpufft, gr

from .. import jobs, stock
from ..graph import Figure, Graph
from ..report import Row
from ..setting import Case, Setting

# The monitor sizes its rings, and spaces its histograms, by the rate that it is told.
SAMPLE_RATE = 20e9


@dataclass(frozen=True)
class Monitor:
    format: str = "cs8"
    size: int = 4096
    overlap: float = 0.5
    average: int = 64
    traces: tuple[str, ...] = ("mean",)
    persistence_rate_hz: float = 0

    def graph(self, setting: Setting, tap_count: int = 0) -> Graph:
        """The monitor is its last block, after a filter if there are taps."""
        size = setting.size(self.size)
        options = setting.options(
            format=self.format,
            overlap=self.overlap,
            average=self.average,
            traces=list(self.traces),
            persistence_rate_hz=self.persistence_rate_hz,
        )
        monitor = gpufft.spectrum_monitor(size, SAMPLE_RATE, **options)
        job = jobs.welch(size, self.format, options["overlap"], options["average"])
        path: list[Any] = [monitor]
        if tap_count:
            job = jobs.after_filter(job, tap_count)
            taps = jobs.taps(tap_count).tolist()
            path.insert(0, gpufft.fft_filter_ccc(1, taps, **setting.options()))
        graph = Graph(job).through(*path)
        for port in range(1, len(self.traces)):
            graph.connect((monitor, port), blocks.null_sink(size * gr.sizeof_float))
        return graph

    def stock(self, setting: Setting) -> list[Figure]:
        return stock.welch(setting.seconds, setting.size(self.size), self.format, self.overlap)


def _measure(monitor: Monitor, setting: Setting) -> Figure:
    return monitor.graph(setting).measure(setting.seconds)


def _beside_upload(monitor: Monitor, of_bus: float | None, setting: Setting) -> Row:
    row = setting.rate_row(_measure(monitor, setting))
    setting.beside_bus(row, jobs.sample_bytes(monitor.format), of_bus, down=False)
    return row


def throughput(monitor: Monitor, of_bus: float, setting: Setting) -> Row:
    row = _beside_upload(monitor, of_bus, setting)
    setting.beside_peer(row, "stock Welch chain", lambda: stock.best_rate(monitor.stock(setting)))
    size = setting.size(monitor.size)
    setting.beside_cupy(
        row,
        "CuPy's welch",
        None,
        peer="welch",
        size=size,
        hop=jobs.hop(size, monitor.overlap),
        component=np.dtype(jobs.FORMATS[monitor.format][0]).name,
        samples=setting.size(1 << 25, 1 << 16),
    )
    return row


def persistence(setting: Setting) -> Row:
    row = _beside_upload(Monitor(persistence_rate_hz=30), None, setting)
    row.compare("ours, no histogram", _measure(Monitor(), setting).samples_per_s / 1e9, None)
    return row


def stream_fft(setting: Setting) -> Row:
    size = setting.size(4096)
    block = gpufft.stream_fft(size, **setting.options(window="hann"))
    graph = Graph(replace(jobs.spectra(size), input_length=1)).through(block)
    row = setting.rate_row(graph.measure(setting.seconds))
    setting.beside_bus(row, 8, 0.9, down=True)
    peer = partial(stock.stream_spectra, setting.seconds, size)
    setting.beside_peer(row, "stock, large rings", lambda: stock.best_rate(peer()))
    return row


def cpu_efficiency(setting: Setting) -> Row:
    def efficiency(figure: Figure) -> float:
        return figure.samples_per_s / figure.cores / 1e9

    ours = _measure(Monitor(), setting.on_cpu())
    row = Row(efficiency(ours), "GS/CPU-s", ours.error, device="cpu")
    setting.beside_peer(
        row, "stock Welch chain", lambda: max(map(efficiency, Monitor().stock(setting))), 1.5
    )
    return row


CASES: dict[str, Case] = {
    "cs8": partial(throughput, Monitor(), 0.8),
    "cs16": partial(throughput, Monitor("cs16"), 0.9),
    "cf32": partial(throughput, Monitor("cf32"), 0.9),
    "cs8-75-max": partial(throughput, Monitor(overlap=0.75, traces=("mean", "max")), 0.65),
    "cs16-1048576": partial(throughput, Monitor("cs16", 1 << 20, average=16), 0.7),
    "cs8-average-1024": partial(_beside_upload, Monitor(average=1024), None),
    "cs8-persistence": persistence,
    "stream_fft": stream_fft,
    "cpu/efficiency": cpu_efficiency,
}
