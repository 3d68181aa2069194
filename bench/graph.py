# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a flowgraph on noise, times its steady state and checks its output."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import gr

from . import _native, jobs

PATIENCE_S = 60.0
MIN_TIMED_ITEMS = 8
MIN_RING_ITEMS = 4


@dataclass(frozen=True)
class Figure:
    samples_per_s: float
    cores: float
    """The whole process's CPU time over the time that passed."""
    error: float


class Graph:
    """A job's source and sink, and the blocks that are connected between them."""

    def __init__(
        self,
        job: jobs.Job,
        *,
        ring_bytes: int = 0,
        samples_per_s: float = 0,
        pattern: jobs.Array | None = None,
    ) -> None:
        """A `pattern` of `job.period` samples takes the place of the noise."""
        self.job = job
        self.top = gr.top_block()
        self.blocks: list[Any] = []
        self._ring_bytes = ring_bytes
        self._noise = jobs.noise(job.format, job.period) if pattern is None else pattern
        self.source: Any = _native.Source(
            job.input_length * jobs.sample_bytes(job.format),
            self._noise.tobytes(),
            samples_per_s / job.input_length,
        )
        self.sink = _native.Sink(job.output_length * np.dtype(job.output_type).itemsize)

    def read(self, make_source: Any, first: int = 0) -> Any:
        """The block that gives the samples. Here it costs nothing, and stands for any file's."""
        return self.source

    def connect(self, *path: Any) -> None:
        """Like top_block.connect, with `ring_bytes` asked for on each output."""
        self.top.connect(*path)
        for end in path[:-1]:
            block, port = end if isinstance(end, tuple) else (end, 0)
            self.blocks.append(block)
            if self._ring_bytes:
                item_bytes = block.output_signature().sizeof_stream_item(port)
                items = max(MIN_RING_ITEMS, self._ring_bytes // item_bytes)
                block.set_min_output_buffer(port, items)

    def through(self, *blocks: Any) -> Graph:
        self.connect(self.source, *blocks, self.sink)
        return self

    @contextmanager
    def running(self) -> Iterator[None]:
        self.top.start()
        try:
            yield
        finally:
            self.top.stop()
            self.top.wait()
        self.raise_fault()

    def raise_fault(self) -> None:
        for block in self.blocks:
            if hasattr(block, "error") and block.error():
                raise RuntimeError(block.error())

    def wait_until(self, condition: Callable[[], object], patience_s: float = PATIENCE_S) -> None:
        deadline = time.monotonic() + patience_s
        while not condition():
            self.raise_fault()
            if time.monotonic() > deadline:
                raise RuntimeError(f"the flowgraph stalled for {patience_s:.0f} s")
            time.sleep(0.001)

    def arrival_after(self, items: int) -> tuple[int, float]:
        self.wait_until(lambda: self.sink.arrival()[0] > items)
        return self.sink.arrival()

    def warm_up(self) -> None:
        """Waits until both mappings of the input ring have been touched."""
        self.arrival_after(0)
        self.arrival_after(2 * self._ring_samples() // self.job.step)

    def _ring_samples(self) -> int:
        return int(self.source.ring_items()) * self.job.input_length

    def samples(self, first: int, count: int) -> jobs.Array:
        index = np.arange(first, first + count)
        stored = self._noise.take(index % self._ring_samples() % self.job.period, axis=0)
        kind = complex if jobs.parts(self.job.format) == 2 else float
        values = stored.astype(np.float64).view(kind).ravel() / jobs.FORMATS[self.job.format][1]
        values[: max(0, -first)] = 0
        return values

    def keep_output(self, first: int = 0) -> None:
        """Has the sink keep enough for `check`, from now or from item `first` on."""
        self.sink.keep(self.job.checked_items, first)

    def await_output(self) -> None:
        self.keep_output()
        self.wait_until(self.sink.kept)

    def check(self) -> float:
        """The relative error of what the sink kept."""
        kept = self.sink.kept()
        if kept is None:
            raise RuntimeError("items are missing from the output")
        first, data = kept
        actual: jobs.Array = np.frombuffer(data, self.job.output_type)
        if self.job.checked_values:
            actual = actual.reshape(-1, self.job.output_length)[:, self.job.checked_values]
        if self.job.in_db:
            actual = 10 ** (actual.astype(np.float64) / 10)
        expected = self.job.expected(self.samples, first)
        return jobs.checked_error(actual, expected, self.job.tolerance)

    def measure(self, seconds: float) -> Figure:
        return measure_together([self], seconds)[0]


def measure_together(
    graphs: Sequence[Graph], seconds: float, wait: Callable[[float], None] = time.sleep
) -> list[Figure]:
    """Runs the graphs at once. `wait` passes the time that is measured."""
    with ExitStack() as stack:
        for graph in graphs:
            stack.enter_context(graph.running())
        for graph in graphs:
            graph.warm_up()
        time.sleep(seconds / 4)

        # Rates are taken from arrival to arrival, so that large batches do not blur them.
        firsts = [graph.sink.arrival() for graph in graphs]
        cpu_s, wall_s = time.process_time(), time.perf_counter()
        wait(seconds)
        cores = (time.process_time() - cpu_s) / (time.perf_counter() - wall_s)
        lasts = [
            graph.arrival_after(first[0] + MIN_TIMED_ITEMS) for graph, first in zip(graphs, firsts)
        ]
        for graph in graphs:
            graph.await_output()
    return [
        Figure(graph.job.step * (last[0] - first[0]) / (last[1] - first[1]), cores, graph.check())
        for graph, first, last in zip(graphs, firsts, lasts)
    ]
