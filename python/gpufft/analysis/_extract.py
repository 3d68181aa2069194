# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes each burst of an input as a recording of its own.

A file is analysed first, and each burst is then read again, so that none can be lost. A pipe cannot
be read again, so its bursts are cut from the extractor's history as they are found.
"""

from __future__ import annotations

import bisect
import logging
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from .._base import OptionError, format_seconds, option, thread_count
from ..io import Bytes, Encoding, Recording, SampleType, delivered, read_runs
from ._analyze import analyze
from ._detector import as_bursts, check_channels, make_detector
from ._options import Extraction, Options
from ._plan import Plan, make_plan
from ._resolution import suit_signals
from ._result import each_burst
from ._run import has_failed, make_monitor, no_rows

log = logging.getLogger(__name__)

Event = tuple[Any, ...]
"""As _core.Detector gives it: its first sample and its length lead, and the rest is as in BURST."""
Progress = Callable[[int, "int | None"], bool]

# A longer burst comes in pieces, which bounds the memory.
_PIECE_SAMPLES = 1 << 25
_PIPE_PIECE_S = 5.0
_MAX_PAD_SAMPLES = 1 << 24
_MAX_PIPE_HISTORY_SAMPLES = 1 << 27
# What is stored at once. A history has this to spare, which also holds the filters' reach.
_STEP_SAMPLES = 1 << 20
_ROW_CELLS = 1 << 18
_RETRY_S = 1.0
_OWN_FORMATS = {
    Encoding(SampleType.parse(name)): name for name in ("cf32", "cs16", "cs8", "cu8", "f32", "s16")
}


@dataclass
class Outcome:
    recordings: int = 0
    missing: Counter[str] = field(default_factory=Counter)
    """The bursts that gave no recording, by the reason."""
    interrupted: bool = False


class _Cutter:
    """An extractor and a writer, with what has come of each burst."""

    def __init__(
        self, recording: Recording, plan: Plan, wanted: Extraction, on_saved: Callable[[Path], None]
    ) -> None:
        self.recording, self.plan, self.outcome = recording, plan, Outcome()
        self._wanted, self._on_saved = wanted, on_saved
        # By a burst's first sample and lower edge: when to try its write again, and why.
        self._failed: dict[tuple[int, float], tuple[float, str]] = {}
        self.pad_samples = math.ceil(wanted.pad * recording.sample_rate)
        if self.pad_samples > _MAX_PAD_SAMPLES:
            most = format_seconds(_MAX_PAD_SAMPLES / recording.sample_rate)
            raise OptionError(f"{option('pad')} must be at most {most} at this rate")
        self._writer = _core.BurstWriter(
            os.fsencode(wanted.out), math.ceil(wanted.max_bytes), plan.options.unit
        )

    def make_extractor(self, encoding: Encoding, samples: float) -> _core.Extractor:
        """With room for `samples` and their padding."""
        rate_hz = self.recording.sample_rate
        return _core.Extractor(
            rate_hz,
            format=_OWN_FORMATS[encoding],
            history_s=(samples + 2 * self.pad_samples + _STEP_SAMPLES) / rate_hz,
            pad_s=self._wanted.pad,
            min_width_hz=self._wanted.min_width,
            nthreads=thread_count(),
            device=self.plan.options.device,
        )

    def save(
        self,
        extractor: _core.Extractor,
        event: Event,
        center_hz: float,
        unfinished: bool,
        may_wait: bool = False,
    ) -> bool:
        """False while the burst waits for its last samples or, if it `may_wait`, for the disk."""
        key = event[0], event[2]
        due_s, failure = self._failed.get(key, (0.0, None))
        if may_wait and time.monotonic() < due_s:
            return False
        try:
            saved = extractor.save(event, center_hz, unfinished, self._writer)
        except OSError as error:
            if may_wait:
                if not self._failed:
                    log.warning("%s; it is tried again", error)
                self._failed[key] = time.monotonic() + _RETRY_S, str(error)
                return False
            saved = None, str(error)
        if saved is None:
            return False
        self._failed.pop(key, None)
        name, loss = saved
        if name:
            self.outcome.recordings += 1
            self._on_saved(self._wanted.out / f"{name}.sigmf-data")
            return True
        reason = failure or loss or f"it does not fit under {option('max_bytes')}"
        if reason not in self.outcome.missing:
            log.warning("the burst at sample %d is left out: %s", event[0], reason)
        self.outcome.missing[reason] += 1
        return True


def _pieces(event: Event, rate_hz: float) -> Iterator[tuple[Event, bool]]:
    """Each with whether another follows."""
    start, count, *rest, time_s, width_hz, power = event
    step = math.ceil(count / math.ceil(count / _PIECE_SAMPLES))
    for done in range(0, count, step):
        piece = (
            start + done,
            min(step, count - done),
            *rest,
            time_s + done / rate_hz,
            width_hz,
            power,
        )
        yield piece, done + step < count


def _from_file(cutter: _Cutter, progress: Progress) -> None:
    recording, plan = cutter.recording, cutter.plan
    assert plan.samples is not None
    total = 2 * plan.samples
    found = analyze(
        recording,
        **asdict(plan.options),
        waterfall=False,
        progress=lambda done, _: progress(done, total),
    )
    cutter.outcome.interrupted = found.interrupted
    longest = min(int(found.bursts.sample_count.max(initial=0)), _PIECE_SAMPLES)
    extractor = cutter.make_extractor(recording._contents.source.encoding.unpacked, longest)
    breaks = [plan.first_sample + each.sample_start for each in plan.captures]
    breaks.append(plan.first_sample + plan.samples)
    for burst in each_burst(found):
        capture = bisect.bisect_right(breaks, burst[0]) - 1
        center_hz = plan.captures[capture].center_freq or 0.0
        for piece, unfinished in _pieces(burst, recording.sample_rate):
            # After a stop in the analysis, what it had found is still written.
            done = plan.samples + burst[0] - plan.first_sample
            if not progress(done, total) and not found.interrupted:
                cutter.outcome.interrupted = True
                log.warning("interrupted: bursts from sample %d on are not written", piece[0])
                return
            margin = cutter.pad_samples + extractor.reach(piece, center_hz)
            first = max(piece[0] - margin, breaks[capture])
            end = min(piece[0] + piece[1] + margin, breaks[capture + 1])
            extractor.reset(first)
            for at in range(first, end, _STEP_SAMPLES):
                extractor.process(recording.read(at, min(_STEP_SAMPLES, end - at)).view(np.uint8))
            extractor.end()
            cutter.save(extractor, piece, center_hz, unfinished)
    progress(total, total)


class _Live:
    """Runs the monitor, the detector and the extractor in step."""

    def __init__(self, cutter: _Cutter) -> None:
        self._cutter, self._plan = cutter, cutter.plan
        rate_hz, options = cutter.recording.sample_rate, cutter.plan.options
        self.monitor = make_monitor(cutter.recording, cutter.plan)
        bins = self.monitor.bins
        self._rows = _core.Rows(bins, max(_ROW_CELLS // bins, 1), self.monitor.device)
        piece_s = min(_PIPE_PIECE_S, _PIECE_SAMPLES / rate_hz)
        self._detector = make_detector(bins, options, piece_s)
        check_channels(cutter.plan, self.monitor)

        self._encoding = kept = delivered(cutter.recording._contents.source)
        self._unpacker = None
        if kept not in _OWN_FORMATS:
            self._unpacker, kept = _core.Unpacker(kept.fields), kept.unpacked
        # A piece may lie for as long again under another signal. The detector holds its first
        # second and a train's pulses, and the monitor a second or two after a stall.
        row_samples = self._plan.average * self.monitor.hop + self._plan.fft_size
        late = (2 * piece_s + (options.max_gap or 0) + 3) * rate_hz + 256 * row_samples
        self._extractor = cutter.make_extractor(kept, min(late, _MAX_PIPE_HISTORY_SAMPLES))
        self._extractor.reset(self._plan.first_sample)
        self._waiting: list[tuple[Event, bool]] = []
        self.samples = self.rows = 0

    def feed(self, run: Bytes) -> None:
        if len(run) and not self.samples:
            dated_s = self._plan.captures[0].time
            self.monitor.begin(time.time() if dated_s is None else dated_s, self._plan.stamps)
        while len(run):
            count = self.monitor.process(run[: _STEP_SAMPLES * self._encoding.bytes], self._rows)
            taken, run = np.split(run, [count * self._encoding.bytes])
            if self._unpacker:
                floats = np.empty(count * self._encoding.stored.components, np.float32)
                self._unpacker.process(taken, floats)
                taken = floats.view(np.uint8)
            self._extractor.process(taken)
            self.samples += count
            self._detect()

    def finish(self) -> None:
        while self.monitor.row_open:
            self.monitor.flush(self._rows)
            self._detect()
        self._detector.flush()
        self._extractor.end()
        self._detect(may_wait=False)

    def _detect(self, may_wait: bool = True) -> None:
        self.monitor.wait()
        self._extractor.follow(self._rows)
        self._detector.process(self._rows)
        self.rows += len(self._rows)
        self._rows.clear()
        self._detector.take_readings()
        for event, unfinished in self._detector.take_events():
            self._waiting.append((as_bursts([event], self._plan)[0].tolist(), unfinished))
        self._waiting = [
            (event, unfinished)
            for event, unfinished in self._waiting
            if not self._cutter.save(
                self._extractor, event, self._center_hz(event), unfinished, may_wait
            )
        ]

    def _center_hz(self, event: Event) -> float:
        captures = reversed(self._cutter.recording.captures)
        return next(each for each in captures if each.sample_start <= event[0]).center_freq or 0.0


def _from_pipe(cutter: _Cutter, progress: Progress) -> None:
    live, plan, source = _Live(cutter), cutter.plan, cutter.recording._contents.source
    monitor = live.monitor
    runs = read_runs(source, plan.first_sample, plan.samples, monitor.device, monitor.add_stamps)
    with closing(runs):
        for run in runs:
            live.feed(run)
            if not progress(live.samples, plan.samples):
                break
    live.finish()
    cutter.outcome.interrupted = has_failed(source)
    progress(live.samples, live.samples)
    if not live.rows:
        raise no_rows(live.monitor.spoiled_frames, live.samples, plan.fft_size)


def extract(
    recording: Recording,
    options: Options,
    wanted: Extraction,
    on_saved: Callable[[Path], None],
    progress: Progress,
) -> Outcome:
    """`progress` is as for analyze(), but counts a file's samples twice."""
    cutter = _Cutter(
        recording, make_plan(recording, suit_signals(recording, options)), wanted, on_saved
    )
    (_from_pipe if recording.samples is None else _from_file)(cutter, progress)
    return cutter.outcome
