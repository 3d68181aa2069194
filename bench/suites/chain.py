# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks of ours in a row, whose samples stay on the GPU."""

from .. import jobs, stock
from ..graph import Graph
from ..report import Row
from ..setting import Case, Setting
from . import fft, monitor

FFT_BLOCKS = 4


def _measure(graph: Graph, setting: Setting) -> Row:
    row = setting.rate_row(graph.measure(setting.seconds))
    if setting.on_gpu:
        ours = graph.blocks[1:]
        samples = graph.sink.arrival()[0] * graph.job.step
        up = sum(block.bytes_uploaded() for block in ours) / samples
        down = sum(block.bytes_downloaded() for block in ours) / samples
        row.note = f"for each sample, {up:.1f} bytes went up and {down:.1f} came down"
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


CASES: dict[str, Case] = {"four-ffts": four_ffts, "filter-monitor": filter_into_monitor}
