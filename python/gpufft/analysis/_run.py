# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a recording through the monitor.

Three stages overlap: threads read ahead, this one drives the device, and another takes the rows.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from .. import _core
from ..io._errors import InputError, OptionError, option
from ..io._reading import Reader, cpu_count
from ..io._recording import Capture, Recording
from ..io._sample_types import Bytes
from ._findings import Collector
from ._plan import Plan, too_short
from ._result import Analysis

_MAX_THREADS = 32
_BATCHES = 3
_BATCH_CELLS = 1 << 18
# Bounds one call of the monitor, so that Ctrl-C is seen soon at any overlap.
_CALL_POINTS = 1 << 25


def make_monitor(recording: Recording, plan: Plan) -> _core.Monitor:
    options = plan.options
    try:
        return _core.Monitor(
            plan.fft_size,
            recording.sample_rate,
            format=recording._contents.source.delivered.name,
            window=options.window,
            overlap=options.overlap,
            average=plan.average,
            unit=options.unit.replace("dBFS", "power"),
            detect_stalls=recording.samples is None,
            nthreads=min(cpu_count(), _MAX_THREADS),
            device=options.device,
        )
    except ValueError as error:
        raise OptionError(str(error)) from error


class _Feeder:
    """Feeds the monitor, breaks it at each capture, and passes its rows to the collector."""

    def __init__(
        self, monitor: _core.Monitor, plan: Plan, sample_bytes: int, collector: Collector
    ) -> None:
        self._monitor = monitor
        self._sample_bytes = sample_bytes
        self._collector = collector
        self._call_samples = max(1, _CALL_POINTS // plan.fft_size) * monitor.hop
        self._captures = deque(plan.captures)
        self._center_hz = 0.0
        capacity = min(max(_BATCH_CELLS // monitor.bins, 1), 1024)
        self._free = [_core.Rows(monitor.bins, capacity) for _ in range(_BATCHES)]
        self._busy: deque[tuple[Future[None], _core.Rows]] = deque()
        self._worker = ThreadPoolExecutor(1)
        self.samples = 0

    def close(self) -> None:
        self._worker.shutdown()

    def feed(self, run: Bytes) -> Bytes:
        """Takes some of the run, and returns the rest."""
        if self._captures and self._captures[0].sample_start == self.samples:
            self._begin(self._captures.popleft())
        count = self._call_samples
        if self._captures:
            count = min(count, self._captures[0].sample_start - self.samples)
        consumed = self._monitor.process(run[: count * self._sample_bytes], self._free[-1])
        self._hand_over()
        self.samples += consumed
        return run[consumed * self._sample_bytes :]

    def finish(self) -> None:
        self._flush()
        for job, _ in self._busy:
            job.result()

    def _begin(self, capture: Capture) -> None:
        # Flushing first keeps each batch of rows to one tuning.
        self._flush()
        self._center_hz = capture.center_freq or 0.0
        self._monitor.retune(self._center_hz, capture.time)

    def _flush(self) -> None:
        while self._monitor.row_open:
            self._monitor.flush(self._free[-1])
            self._hand_over()

    def _hand_over(self) -> None:
        if len(self._free[-1]):
            rows = self._free.pop()
            job = self._worker.submit(self._collector.add, rows, self._center_hz)
            self._busy.append((job, rows))
        while self._busy and (not self._free or self._busy[0][0].done()):
            job, rows = self._busy.popleft()
            job.result()
            self._free.append(rows)


def run(
    recording: Recording,
    plan: Plan,
    monitor: _core.Monitor,
    collector: Collector,
    go_on: Callable[[int], bool],
) -> Analysis:
    """`go_on` is told the samples done so far, several times a second."""
    source = recording._contents.source
    reader = Reader(source, plan.first_sample, plan.samples, monitor.device)
    started_s = time.perf_counter()
    with (
        closing(_Feeder(monitor, plan, source.delivered.bytes, collector)) as feeder,
        closing(iter(reader)) as runs,
    ):
        for run in runs:
            rest = run
            while len(rest) and go_on(feeder.samples):
                rest = feeder.feed(rest)
            if not go_on(feeder.samples):
                break
        feeder.finish()
    findings = collector.finish()

    spoiled = monitor.spoiled_frames
    if findings is None and spoiled:
        raise InputError(f"every frame holds NaN or Inf: is {option('format')} right?")
    if findings is None:
        raise too_short(feeder.samples, plan.fft_size)
    first = plan.captures[0]
    return Analysis(
        name=recording.name,
        samples=feeder.samples,
        sample_start=plan.first_sample,
        sample_rate=recording.sample_rate,
        center_freq=float(first.center_freq or 0),
        center_known=first.center_freq is not None,
        one_sided=not source.delivered.is_complex,
        time=first.time,
        fft_size=plan.fft_size,
        overlap=plan.options.overlap,
        window=plan.options.window,
        average=plan.average,
        unit=plan.options.unit,
        bin_hz=monitor.bin_hz,
        rbw_hz=monitor.rbw_hz,
        spoiled_frames=spoiled,
        device=monitor.device,
        elapsed_s=time.perf_counter() - started_s,
        # Being stopped is how a live stream ends, but it leaves a file half read.
        interrupted=recording.samples is not None and feeder.samples != plan.samples,
        **findings,
    )
