# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole flowgraphs, from a file in the page cache to the result, beside stock's."""

from __future__ import annotations

import functools
import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from gnuradio import blocks

from .. import flowgraphs, jobs, stock
from ..files import FileGraph, noise_file
from ..flowgraphs import Flowgraph, Kit
from ..graph import Figure, Graph
from ..report import Row
from ..setting import CORES, Case, Setting, on_cpu

SIZE = 4096
FILE_BYTES = 2 << 30
LONG_FILE_BYTES = 16 << 30
TINY_FILE_BYTES = 16 << 20
PACED_RATE = 20e6
ADDED_DELAY_MS = 50


def _file(setting: Setting, sample_format: str, size_bytes: int = FILE_BYTES) -> Path:
    return noise_file(sample_format, setting.size(size_bytes, TINY_FILE_BYTES))


def _graph(
    flowgraph: Flowgraph,
    setting: Setting,
    kit: Kit,
    ring_bytes: int = 0,
    file_bytes: int = FILE_BYTES,
) -> FileGraph:
    size = setting.size(SIZE)
    job = flowgraph.job(size)
    path = _file(setting, job.format, file_bytes)
    graph = FileGraph(job, path, ring_bytes=ring_bytes, samples_per_s=kit.samples_per_s)
    flowgraph.connect(kit, graph, size)
    return graph


def _ours(flowgraph: Flowgraph, setting: Setting, file_bytes: int = FILE_BYTES) -> Figure:
    return _graph(flowgraph, setting, Kit(setting), 0, file_bytes).measure(setting.seconds)


@functools.cache
def _stock_rate(flowgraph: Flowgraph, seconds: float, tiny: bool, ring_bytes: int) -> float:
    graph = _graph(flowgraph, Setting("cpu", seconds, tiny=tiny), Kit(), ring_bytes)
    return graph.measure(seconds).samples_per_s / 1e9


def _beside_stock(
    row: Row, flowgraph: Flowgraph, setting: Setting, times: float | None, cpu_times: float = 1
) -> Row:
    rate = partial(_stock_rate, flowgraph, setting.seconds, setting.tiny)
    setting.beside_peer(
        row, "stock, as saved", partial(rate, 0), times if setting.on_gpu else cpu_times
    )
    setting.beside_peer(row, "stock, large rings", lambda: max(map(rate, stock.RING_BYTES)))
    return row


def whole(
    flowgraph: Flowgraph,
    up_bytes: int,
    of_bus: float | None,
    times: float | None,
    setting: Setting,
    cpu_times: float = 1,
) -> Row:
    row = setting.rate_row(_ours(flowgraph, setting))
    setting.beside_bus(row, up_bytes, of_bus, down=False)
    path = _file(setting, flowgraph.job(setting.size(SIZE)).format)
    _beside_copying(row, setting, path, up_bytes, None)
    return _beside_stock(row, flowgraph, setting, times, cpu_times)


def _long_file_bytes(setting: Setting) -> int:
    return LONG_FILE_BYTES if setting.on_gpu else FILE_BYTES


def _beside_copying(
    row: Row, setting: Setting, path: Path, sample_bytes: int, target: float | None
) -> None:
    if setting.cuda_device:
        counts = {max(1, CORES // 2), max(1, CORES - 2)}
        best = max(setting.cuda.file_rate(path, threads) for threads in counts)
        row.compare("threads, cache to GPU", best / sample_bytes / 1e9, target)


def monitor(setting: Setting) -> Row:
    row = setting.rate_row(_ours(flowgraphs.MONITOR, setting, _long_file_bytes(setting)))
    _beside_copying(row, setting, _file(setting, "cs8", _long_file_bytes(setting)), 2, 0.8)
    return _beside_stock(row, flowgraphs.MONITOR, setting, None)


def command(setting: Setting) -> Row:
    """`gpufft spectrum`, from its first read to its last row. Its floor must be the noise's."""
    path, size = _file(setting, "cs8", _long_file_bytes(setting)), setting.size(SIZE)
    flags = ["--rate", "100M", "--center", "0", "--fft-size", str(size), "--device", setting.device]
    began = time.perf_counter()
    result = json.loads(
        subprocess.check_output(
            [sys.executable, "-m", "gnuradio.gpufft", "spectrum", str(path), "--json", *flags]
        )
    )
    whole_s = time.perf_counter() - began
    power = 2 * np.mean((jobs.noise("cs8") / 128) ** 2)
    found = np.array([10 ** (result["noise_floor"] / 10), result["samples"]])
    shares = found / [1.5 * power / size, path.stat().st_size // 2]
    jobs.checked_error(shares, np.ones(2), 0.03)
    row = Row(result["samples"] / result["elapsed_s"] / 1e9, "GS/s", device=setting.device)
    row.note = f"{path.stat().st_size / 2**30:.3g} GiB in {whole_s:.2f} s, with its start"
    _beside_copying(row, setting, path, 2, 0.8)
    return _beside_stock(row, flowgraphs.MONITOR, setting, None)


def shaping(setting: Setting) -> Row:
    row = setting.rate_row(_ours(flowgraphs.SHAPING, setting))
    one = _ours(flowgraphs.ONE_FFT, setting).samples_per_s / 1e9
    row.compare("ours, one FFT block", one, setting.gpu_target(0.9))
    return _beside_stock(row, flowgraphs.SHAPING, setting, None)


def two_monitors(setting: Setting) -> Row:
    """On a stock source that costs nothing, since a stock File Source would be the limit."""

    def measure(count: int) -> Figure:
        size = setting.size(SIZE)
        graph = Graph(flowgraphs.MONITOR.job(size))
        for sink in [graph.sink, blocks.null_sink(4 * size)][:count]:
            Kit(setting).monitor(graph, sink)
        return graph.measure(setting.seconds)

    if not setting.on_gpu:
        return whole(flowgraphs.TWO_MONITORS, 2, None, None, setting)
    row = setting.rate_row(measure(2))
    row.compare("ours, one monitor", measure(1).samples_per_s / 1e9, 0.85)
    return row


def _delay_ms(graph: FileGraph, seconds: float) -> float:
    """The most that the throttle has passed beyond an output's last sample, when that arrives."""
    lags = [0]
    with graph.running():
        graph.warm_up()
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            items, _ = graph.arrival_after(graph.sink.arrival()[0])
            lags.append(graph.source.nitems_written(0) - items * graph.job.step)
    return 1e3 * max(lags) / PACED_RATE


def paced(flowgraph: Flowgraph, setting: Setting) -> Row:
    """The cores that it keeps busy behind a stock Throttle, and the delay that it adds."""
    ours = _graph(flowgraph, setting, Kit(setting, PACED_RATE))
    figure = ours.measure(2 * setting.seconds)
    row = Row(figure.cores, "cores", figure.error, device=setting.device)
    delay_ms = _delay_ms(ours, setting.seconds)
    row.note = f"at {figure.samples_per_s / 1e6:.1f} MS/s, with up to {delay_ms:.1f} ms of delay"
    if setting.peers:
        theirs = _graph(flowgraph, setting, Kit(None, PACED_RATE))
        row.compare(
            "stock, as saved", theirs.measure(2 * setting.seconds).cores, setting.gpu_target(1)
        )
        added_ms = delay_ms - _delay_ms(theirs, setting.seconds)
        verdict = "within" if added_ms < ADDED_DELAY_MS else "MISSED"
        row.note += f", or {added_ms:.1f} more than stock: {verdict} {ADDED_DELAY_MS}"
    return row


_FULL_SPEED: dict[str, Case] = {
    "monitor": monitor,
    "command": command,
    "spectrometer": partial(whole, flowgraphs.SPECTROMETER, 8, 0.6, 15),
    "shorts": partial(whole, flowgraphs.SHORTS, 4, None, 30),
    "polyphase": partial(whole, flowgraphs.POLYPHASE, 8, None, 30),
    "antennas": partial(whole, flowgraphs.ANTENNAS, 16, 0.6, None),
    "long-chain": partial(whole, flowgraphs.LONG_CHAIN, 8, 0.6, 100, cpu_times=2),
    "fm-receiver": partial(whole, flowgraphs.FM_RECEIVER, 8, 0.6, None, cpu_times=2),
    "shaping": shaping,
    "two-monitors": two_monitors,
}
_PACED = {
    "monitor": flowgraphs.MONITOR,
    "spectrometer": flowgraphs.SPECTROMETER,
    "shorts": flowgraphs.SHORTS,
    "polyphase": flowgraphs.POLYPHASE,
    "antennas": flowgraphs.ANTENNAS,
    "shaping": flowgraphs.SHAPING,
    "two-monitors": flowgraphs.TWO_MONITORS,
}
CASES: dict[str, Case] = {
    **_FULL_SPEED,
    **{f"paced/{name}": partial(paced, flowgraph) for name, flowgraph in _PACED.items()},
    **{f"cpu/{name}": on_cpu(case) for name, case in _FULL_SPEED.items()},
}
