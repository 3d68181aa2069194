# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks of ours in a row, whose samples stay on the GPU."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from gnuradio import blocks, gpufft

from .. import flowgraphs, fresh, jobs, stock
from ..flowgraphs import Flowgraph, Kit
from ..graph import Figure, Graph
from ..report import Row
from ..setting import Case, NoGpu, Setting
from . import fft, monitor

FFT_BLOCKS = 4
# A GPU of 2 GiB, less a quarter for its driver.
LONG_GRAPH_MIB = 1536


def _measure(graph: Graph, setting: Setting) -> Row:
    figure = graph.measure(setting.seconds)
    row = setting.rate_row(figure)
    if setting.on_gpu:
        ours = set(graph.blocks) - {graph.source}
        samples = graph.sink.arrival()[0] * graph.job.step
        up = sum(block.bytes_uploaded() for block in ours) / samples
        down = sum(block.bytes_downloaded() for block in ours) / samples
        row.note = f"for each sample, {up:.1f} bytes went up and {down:.1f} came down"
        row.note += f"; {figure.cores:.1f} cores were busy"
    return row


def fft_graph(setting: Setting, size: int, count: int) -> Graph:
    blocks = [fft.block(setting, size) for _ in range(count)]
    return Graph(jobs.spectra(size, count)).through(*blocks)


def four_ffts(setting: Setting) -> Row:
    size = setting.size(fft.SIZE)
    row = _measure(fft_graph(setting, size, FFT_BLOCKS), setting)
    one_block = fft.alone(setting, size).samples_per_s / 1e9
    row.compare("ours, one block", one_block, setting.gpu_target(0.9))
    setting.beside_bus(row, 8, None, down=True)
    setting.beside_peer(
        row,
        "stock, large rings",
        lambda: stock.best_rate(stock.spectra_in_a_row(setting.seconds, size, FFT_BLOCKS)),
    )
    return row


def filter_into_monitor(setting: Setting) -> Row:
    tap_count = setting.size(4095, 255)
    last = monitor.Monitor("cf32")
    row = _measure(last.graph(setting, tap_count), setting)
    setting.beside_bus(row, 8, 0.8, down=False)
    chain = (setting.size(last.size), last.format, last.overlap, tap_count)
    setting.beside_peer(
        row, "stock, large rings", lambda: stock.best_rate(stock.welch(setting.seconds, *chain))
    )
    return row


def eight_filters(setting: Setting) -> Row:
    """On one source, each decimating by 100. They share one upload, and wait asleep."""
    tap_count, decimation = setting.size(4095, 255), 100
    full = jobs.convolution(tap_count)
    job = replace(
        full,
        expected=lambda samples, first: full.expected(samples, first * decimation)[::decimation],
        step=decimation,
        checked_items=-(-full.checked_items // decimation),
    )

    def measure(samples_per_s: float) -> Figure:
        graph, taps = Graph(job, samples_per_s=samples_per_s), jobs.taps(tap_count).tolist()
        for sink in [graph.sink, *(blocks.null_sink(8) for _ in range(7))]:
            block = gpufft.fft_filter_ccc(decimation, taps, **setting.options())
            graph.connect(graph.source, block, sink)
        return graph.measure(setting.seconds)

    figure = measure(0)
    paced = measure(figure.samples_per_s / 4)
    row = setting.rate_row(figure)
    row.note = f"{figure.cores:.2f} cores were busy, and {paced.cores:.2f} at a quarter of the rate"
    setting.beside_bus(row, 8, None, down=False)
    return row


def of_twins(flowgraph: Flowgraph, of_bus: float | None, setting: Setting) -> Row:
    def graph(kit: Kit) -> Graph:
        size = setting.size(fft.SIZE)
        made = Graph(flowgraph.job(size))
        flowgraph.connect(kit, made, size)
        return made

    ours = graph(Kit(setting))
    row = _measure(ours, setting)
    setting.beside_bus(row, jobs.sample_bytes(ours.job.format), of_bus, down=False)
    setting.beside_peer(
        row, "stock, as saved", lambda: graph(Kit()).measure(setting.seconds).samples_per_s / 1e9
    )
    return row


def long_graph_memory(setting: Setting) -> Row:
    if not setting.cuda_device:
        raise NoGpu
    added = fresh.measure(fresh.thirty_blocks, setting, setting.size(fft.SIZE))
    row = Row(added, "MiB", device=setting.device)
    row.compare("budget", LONG_GRAPH_MIB, 1)
    return row


CASES: dict[str, Case] = {
    "spectrometer": partial(of_twins, flowgraphs.SPECTROMETER, 0.8),
    "floats": partial(of_twins, flowgraphs.FLOATS, 0.7),
    "ten-gains": partial(of_twins, flowgraphs.TEN_GAINS, 0.8),
    "polyphase": partial(of_twins, flowgraphs.LONG_POLYPHASE, 0.8),
    "smoothed-power": partial(of_twins, flowgraphs.SMOOTHED_POWER, 0.8),
    "thirty-blocks": partial(of_twins, flowgraphs.THIRTY_BLOCKS, None),
    "device-memory": long_graph_memory,
    "eight-filters": eight_filters,
    "four-ffts": four_ffts,
    "filter-monitor": filter_into_monitor,
}
