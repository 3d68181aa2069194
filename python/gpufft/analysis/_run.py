# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a recording through the monitor.

Three stages overlap: threads read ahead, this one drives the device, and others take the rows.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial

from .. import _core
from .._base import InputError, OptionError, option, thread_count
from ..io import Bytes, PacketPipe, Radio, Recording, Source, delivered, read_runs
from ._findings import Collector
from ._plan import Plan, too_short
from ._result import Analysis
from ._sweep import SweepMonitor

_BATCHES = 4
_BATCH_CELLS = 1 << 19
# Handing a batch over wakes several threads, so rows gather until it is full or this old.
_BATCH_S = 0.01
# Bounds one call of the monitor, so that Ctrl-C is seen soon at any overlap.
_CALL_POINTS = 1 << 25


Takers = list[Callable[[_core.Rows], None]]


def make_monitor(recording: Recording, plan: Plan) -> _core.Monitor:
    options, source = plan.options, recording._contents.source
    make: Callable[..., _core.Monitor] = _core.Monitor
    if isinstance(source, Radio) and source.sweep:
        make = partial(SweepMonitor, source)
    try:
        return make(
            plan.fft_size,
            recording.sample_rate,
            encoding=delivered(source).fields,
            window=options.window,
            overlap=options.overlap,
            average=plan.average,
            unit=options.unit.replace("dBFS", "power"),
            detect_stalls=recording.samples is None,
            nthreads=thread_count(),
            device=options.device,
        )
    except ValueError as error:
        raise OptionError(str(error)) from error


def has_failed(source: Source) -> bool:
    return isinstance(source, Radio) and source.failed


def no_rows(spoiled_frames: int, samples: int, fft_size: int) -> InputError:
    if spoiled_frames:
        return InputError(f"every frame holds NaN or Inf: is {option('format')} right?")
    return too_short(samples, fft_size)


class _Feeder:
    """Feeds the monitor, and passes its rows in batches to a thread for each of their takers."""

    def __init__(
        self, monitor: _core.Monitor, plan: Plan, sample_bytes: int, takers: Takers
    ) -> None:
        self._monitor = monitor
        self._sample_bytes = sample_bytes
        self._call_bytes = max(1, _CALL_POINTS // plan.fft_size) * monitor.hop * sample_bytes
        self._capacity = min(max(_BATCH_CELLS // monitor.bins, 1), 1024)
        self._takers = [(ThreadPoolExecutor(1), take) for take in takers]
        # The first is being filled. The last is the latest to be closed, with its takers' jobs.
        self._batches: deque[tuple[_core.Rows, list[Future[None]]]] = deque(
            (_core.Rows(monitor.bins, self._capacity, monitor.device), []) for _ in range(_BATCHES)
        )
        self._opened_s = time.perf_counter()
        self.samples = 0
        monitor.begin(plan.captures[0].time, plan.stamps)

    def close(self) -> None:
        for thread, _ in self._takers:
            thread.shutdown()
        self._monitor.wait()

    def feed(self, run: Bytes) -> Bytes:
        """Takes some of the run, and returns the rest."""
        rows = self._batches[0][0]
        consumed = self._monitor.process(run[: self._call_bytes], rows)
        self._hand_over()
        if len(rows) == self._capacity or time.perf_counter() > self._opened_s + _BATCH_S:
            self._close_batch()
        self.samples += consumed
        return run[consumed * self._sample_bytes :]

    def catch_up(self) -> None:
        """Hands over every row that has been made."""
        self._monitor.wait()
        self._hand_over()
        self._close_batch()
        self._hand_over()

    def finish(self) -> None:
        self.catch_up()
        while self._monitor.row_open:
            self._monitor.flush(self._batches[0][0])
            self.catch_up()
        for _, jobs in self._batches:
            for job in jobs:
                job.result()

    def _close_batch(self) -> None:
        if not len(self._batches[0][0]):
            return
        self._batches.rotate(-1)
        rows, jobs = self._batches[0]
        while jobs:
            jobs.pop().result()
        rows.clear()
        self._opened_s = time.perf_counter()

    def _hand_over(self) -> None:
        """For when the device is done with the batch that was closed last."""
        rows, jobs = self._batches[-1]
        if len(rows) and not jobs:
            jobs += [thread.submit(take, rows) for thread, take in self._takers]


def feed(
    recording: Recording,
    plan: Plan,
    monitor: _core.Monitor,
    takers: Takers,
    go_on: Callable[[int], bool],
) -> tuple[int, float]:
    """Gives every row to the takers. Returns the samples read, and when the reading began."""
    source = recording._contents.source
    runs = read_runs(source, plan.first_sample, plan.samples, monitor.device, monitor.add_stamps)
    with (
        closing(runs),
        closing(_Feeder(monitor, plan, delivered(source).bytes, takers)) as feeder,
    ):
        started_s = time.perf_counter()
        for run in runs:
            rest = run
            while len(rest) and go_on(feeder.samples):
                rest = feeder.feed(rest)
            # The input may be silent for long.
            if recording.samples is None or not len(run):
                feeder.catch_up()
            if not go_on(feeder.samples):
                break
        feeder.finish()
    return feeder.samples, started_s


def run(
    recording: Recording,
    plan: Plan,
    monitor: _core.Monitor,
    collector: Collector,
    go_on: Callable[[int], bool],
) -> Analysis:
    """`go_on` is told the samples done so far, several times a second."""
    source = recording._contents.source
    samples, started_s = feed(recording, plan, monitor, collector.takers(), go_on)
    findings = collector.finish()

    if findings is None:
        raise no_rows(monitor.spoiled_frames, samples, plan.fft_size)
    first = plan.captures[0]
    result = Analysis(
        name=recording.name,
        samples=samples,
        sample_start=plan.first_sample,
        sample_rate=recording.sample_rate,
        center_freq=float(first.center_freq or 0),
        center_known=first.center_freq is not None,
        one_sided=not source.encoding.stored.is_complex,
        time=source.time if isinstance(source, (PacketPipe, Radio)) else first.time,
        fft_size=plan.fft_size,
        overlap=plan.options.overlap,
        window=plan.options.window,
        average=plan.average,
        unit=plan.options.unit,
        bin_hz=monitor.bin_hz,
        rbw_hz=monitor.rbw_hz,
        spoiled_frames=monitor.spoiled_frames,
        device=monitor.device,
        elapsed_s=time.perf_counter() - started_s,
        # Being stopped is how a live stream ends, but it leaves a file half read.
        interrupted=has_failed(source)
        or (recording.samples is not None and samples != plan.samples),
        lost_samples=recording._lost_samples(plan.first_sample, samples),
        **findings,
    )
    return monitor.as_scan(result) if isinstance(monitor, SweepMonitor) else result
