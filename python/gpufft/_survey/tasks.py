# SPDX-License-Identifier: GPL-3.0-or-later
"""What a worker does. A task changes nothing, so another worker can do it again."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .. import _core
from .._base import InputError, Spelling, options_spelled, threads_limited
from .._engine import Options, make_plan
from ..io import Found, Recording, digest_of, open_recording, set_date
from . import cutting
from .cutting import Cutting, cut
from .gathering import Outcome, gather


@dataclass(frozen=True)
class Request:
    inputs: dict[str, Any]
    """Keywords of open_recording()."""
    options: Options
    spelling: Spelling
    part_samples: int = field(default_factory=lambda: cutting.PART_SAMPLES)
    shares_time: bool = False
    """Several recordings are given one time, which then is no date of their own."""


class Start(NamedTuple):
    cutting: Cutting
    is_dated: bool
    stands_apart: bool
    warnings: list[str]
    outcome: Outcome | None
    """If it has only one part."""


Task = Callable[..., Any]
"""Takes the request and what was found, and then its own arguments."""


def version() -> str:
    return _core.version()


def perform(task: Task, request: Request, found: Found, *more: Any) -> Any:
    # Dask runs a task for each core that it has.
    with options_spelled(request.spelling), threads_limited(1):
        result = task(request, found, *more)
    # Another machine's view of a file may have a coarser time.
    if any(os.stat(path).st_size != size_bytes for path, size_bytes, _ in found.stamps):
        raise InputError("it changed while it was being read: survey it again when it is whole")
    return result


def identify(_request: Request, found: Found) -> str:
    return digest_of(found)


class _Warnings(logging.Handler):
    """Those of the thread that made it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread = threading.get_ident()
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.texts.append(record.getMessage())


@contextmanager
def _opened(request: Request, found: Found) -> Iterator[tuple[Recording, bool, list[str]]]:
    """With whether it has a date of its own, and the warnings about it."""
    log, warnings = logging.getLogger("gnuradio.gpufft"), _Warnings()
    log.addHandler(warnings)
    try:
        with open_recording(found.path, **request.inputs) as recording:
            is_dated = recording.captures[0].time is not None
            if not is_dated:
                length_s = (recording.samples or 0) / recording.sample_rate
                set_date(recording, max(found.stamps[0][2] // 10**9 - length_s, 0) // 1)
            yield recording, is_dated, warnings.texts
    finally:
        log.removeHandler(warnings)


def start(request: Request, found: Found) -> Start:
    with _opened(request, found) as (recording, is_dated, warnings):
        plan = make_plan(recording, request.options)
        # Otherwise each part would decompress the file, or unpack its packets, from the start.
        stays_whole = not recording._source.seeks_quickly
        cutting = cut(plan, recording.sample_rate, None if stays_whole else request.part_samples)
        only, *others = cutting.parts
        outcome = None if others else gather(recording, plan, cutting.step_s, only)
        is_placed = is_dated and not request.shares_time and recording.center_freq is not None
        return Start(cutting, is_dated, not is_placed, warnings, outcome)


def analyse(request: Request, found: Found, cutting: Cutting) -> Outcome:
    """`cutting` holds only the part to analyse."""
    (part,) = cutting.parts
    options = replace(
        cutting.options,
        start=part.read_first / cutting.rate_hz,
        duration=(part.read_end - part.read_first) / cutting.rate_hz,
        device=request.options.device,
    )
    with _opened(request, found) as (recording, _, _):
        try:
            plan = make_plan(recording, options, cutting.resolution)
        except InputError:
            # No capture of this part fills a frame.
            return Outcome()
        return gather(recording, plan, cutting.step_s, part)
