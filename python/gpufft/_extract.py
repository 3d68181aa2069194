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
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pmt

from . import _core
from ._base import NOISE, SPUR, option, thread_count
from ._engine import PIECE_SAMPLES, Extraction, Graph, Options, Plan, make_plan
from .analysis import analyze, each_burst
from .io import Recording

log = logging.getLogger(__name__)

Event = dict[str, Any]
"""A burst's fields by name."""
Progress = Callable[[int, "int | None"], bool]
OnSaved = Callable[[Path], None]

# What is read at once. A history has this to spare, which also holds the filters' reach.
_STEP_SAMPLES = 1 << 20


@dataclass
class Outcome:
    missed_bursts: int = 0
    interrupted: bool = False


def _pieces(event: Event, rate_hz: float) -> Iterator[Event]:
    count = event["sample_count"]
    step = math.ceil(count / math.ceil(count / PIECE_SAMPLES))
    for done in range(0, count, step):
        yield event | {
            "sample_start": event["sample_start"] + done,
            "sample_count": min(step, count - done),
            "time": event["time"] + done / rate_hz,
            "unfinished": done + step < count,
        }


class _Cutter:
    """Reads a file's bursts by their positions, to which a flowgraph cannot seek."""

    def __init__(self, recording: Recording, plan: Plan, wanted: Extraction) -> None:
        self._recording, self._plan, self._wanted = recording, plan, wanted
        self._pad_samples = wanted.pad_samples(recording.sample_rate)
        starts = [each.sample_start for each in plan.captures]
        self._breaks = [plan.first_sample + each for each in (*starts, plan.samples or 0)]
        self._writer = _core.BurstWriter(
            os.fsencode(wanted.out), math.ceil(wanted.max_bytes), plan.options.unit
        )
        self._reasons: set[str] = set()

    def make_room(self, longest_samples: int) -> None:
        rate_hz, wanted = self._recording.sample_rate, self._wanted
        self._extractor = _core.Extractor(
            rate_hz,
            format="cf32" if self._recording.dtype.kind == "c" else "f32",
            history_s=(longest_samples + 2 * self._pad_samples + _STEP_SAMPLES) / rate_hz,
            pad_s=wanted.pad,
            min_width_hz=wanted.min_width,
            nthreads=thread_count(),
            device=self._plan.options.device,
        )

    def save(self, piece: Event) -> str | None:
        """Gives the recording's name, or else warns once of each reason why there is none."""
        start = piece["sample_start"]
        extractor, capture = self._extractor, bisect.bisect_right(self._breaks, start) - 1
        center_hz = self._plan.captures[capture].center_freq or 0.0
        margin = self._pad_samples + extractor.reach(piece, center_hz)
        first = max(start - margin, self._breaks[capture])
        end = min(start + piece["sample_count"] + margin, self._breaks[capture + 1])
        extractor.reset(first)
        for at in range(first, end, _STEP_SAMPLES):
            extractor.process(self._recording.read(at, min(_STEP_SAMPLES, end - at)).view(np.uint8))
        extractor.end()
        try:
            name, loss = extractor.save(piece, center_hz, self._writer)
        except OSError as error:
            name, loss = None, str(error)
        reason = loss or f"it does not fit under {option('max_bytes')}"
        if not name and reason not in self._reasons:
            log.warning("the burst at sample %d is left out: %s", start, reason)
            self._reasons.add(reason)
        return name


def _from_file(
    recording: Recording, plan: Plan, wanted: Extraction, on_saved: OnSaved, progress: Progress
) -> Outcome:
    assert plan.samples is not None
    cutter, total = _Cutter(recording, plan, wanted), 2 * plan.samples
    found = analyze(
        recording,
        **vars(plan.options),
        waterfall=False,
        progress=lambda done, _: progress(done, total),
    )
    is_signal = ~np.isin(found.bursts.kind, (NOISE, SPUR))
    longest = found.bursts.sample_count.max(initial=0, where=is_signal)
    cutter.make_room(min(int(longest), PIECE_SAMPLES))
    missed, names = 0, found.bursts.dtype.names or ()
    for burst in compress(each_burst(found), is_signal):
        for piece in _pieces(dict(zip(names, burst)), recording.sample_rate):
            # After a stop in the analysis, what it had found is still written.
            done = plan.samples + burst[0] - plan.first_sample
            if not progress(done, total) and not found.interrupted:
                start = piece["sample_start"]
                log.warning("interrupted: bursts from sample %d on are not written", start)
                return Outcome(missed, interrupted=True)
            if name := cutter.save(piece):
                on_saved(wanted.out / f"{name}.sigmf-data")
            else:
                missed += 1
    progress(total, total)
    return Outcome(missed, found.interrupted)


def _from_stream(
    recording: Recording, plan: Plan, wanted: Extraction, on_saved: OnSaved, progress: Progress
) -> Outcome:
    def tell(message: Any) -> None:
        meta = Path(os.fsdecode(bytes(pmt.u8vector_elements(pmt.cdr(message)))))
        on_saved(wanted.out / meta.with_suffix(".sigmf-data").name)

    with Graph(recording, plan, extraction=wanted) as graph:
        graph.drop_rows()
        graph.check_channels()
        graph.listen(graph.recorder, "recordings", tell)
        graph.run(lambda done: progress(done, plan.samples))
        progress(graph.samples, graph.samples)
        return Outcome(sum(each() for each in graph.missed_bursts.values()), not graph.conclude())


def extract(
    recording: Recording,
    options: Options,
    wanted: Extraction,
    on_saved: OnSaved,
    progress: Progress,
) -> Outcome:
    """`progress` is as for analyze(), but counts a file's samples twice."""
    cut = _from_stream if recording.samples is None else _from_file
    return cut(recording, make_plan(recording, options), wanted, on_saved, progress)
