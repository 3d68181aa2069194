# SPDX-License-Identifier: GPL-3.0-or-later
"""Every spectrum of the FFT twin into a file, in the folder for temporary files."""

from __future__ import annotations

import itertools
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from gnuradio import blocks, gpufft

from .. import jobs
from ..graph import Graph
from ..report import Row
from ..setting import Case, Setting
from . import fft

# The files grow by gigabytes a second.
LONGEST_S = 0.5
PIECE_BYTES, PIECES = 4 << 20, 12


class WrittenFile:
    """Answers a graph's questions to its sink, from a file sink and its file."""

    def __init__(self, block: Any, file: Any) -> None:
        self._block, self._file = block, file
        self._first = self._count = 0

    def arrival(self) -> tuple[int, float]:
        return self._block.nitems_read(0), time.perf_counter()

    def keep(self, count: int, first: int) -> None:
        self._first, self._count = max(first, self.arrival()[0]), count

    def kept(self) -> tuple[int, bytes] | None:
        item_bytes = self._block.input_signature().sizeof_stream_item(0)
        data = os.pread(self._file.fileno(), self._count * item_bytes, self._first * item_bytes)
        return (self._first, data) if len(data) == self._count * item_bytes else None


def spectra_into(make_sink: Any, setting: Setting, seconds: float) -> Row:
    size = setting.size(fft.SIZE)
    with tempfile.NamedTemporaryFile(prefix="gpufft-bench-") as file:
        graph, sink = Graph(jobs.spectra(size)), make_sink(8 * size, file.name)
        graph.connect(graph.source, fft.block(setting, size), sink)
        graph.blocks.append(sink)
        graph.sink = WrittenFile(sink, file)  # type: ignore[assignment]
        return setting.rate_row(graph.measure(seconds))


def threads_rate(threads: int, seconds: float) -> float:
    """In GS/s, into one file."""
    data, numbers = memoryview(bytes([1]) * (PIECE_BYTES * PIECES)), itertools.count()

    def write(descriptor: int) -> int:
        written = 0
        while written == 0 or time.perf_counter() < began_s + seconds:
            at = next(numbers) * PIECE_BYTES
            written += os.pwrite(descriptor, data[at % len(data) :][:PIECE_BYTES], at)
        return written

    with tempfile.TemporaryFile() as file, ThreadPoolExecutor(threads) as pool:
        began_s = time.perf_counter()
        written = sum(pool.map(write, [file.fileno()] * threads))
        return written / 8e9 / (time.perf_counter() - began_s)


def every_spectrum(setting: Setting) -> Row:
    seconds = min(setting.seconds, LONGEST_S)
    row = spectra_into(partial(gpufft.file_sink, **setting.options()), setting, seconds)
    limit = max(threads_rate(threads, seconds) for threads in (1, 4, 8))
    row.compare("threads, into one file", limit, setting.gpu_target(0.8))
    setting.beside_peer(
        row, "stock's sink", lambda: spectra_into(blocks.file_sink, setting, seconds).value or 0
    )
    return row


CASES: dict[str, Case] = {"every-spectrum": every_spectrum}
