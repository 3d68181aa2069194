# SPDX-License-Identifier: GPL-3.0-or-later
"""Gathers the rows of one part into a batch for the store."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import InputError, option
from .._store import EVENT, READING, READING_STEPS_S, SPECTRUM, Batch, step_of, to_db
from ..analysis import BURST, Plan, make_detector
from .cutting import Cutting, Part

_MOST_BYTES = 1 << 29


class Gatherer:
    """Spectra and channels are those of the part's own samples. Events are all that it reads."""

    def __init__(self, plan: Plan, monitor: _core.Monitor, cutting: Cutting, part: Part) -> None:
        self._plan, self._rate_hz = plan, cutting.rate_hz
        self._own = part.first - plan.first_sample, part.end - plan.first_sample
        self._starts = [each.sample_start for each in plan.captures]
        self._level_scale = monitor.rbw_hz if plan.options.unit.endswith("/Hz") else 1
        self._detector = make_detector(monitor.bins, plan.options)
        self._summary = _core.Summary(monitor.bins, cutting.step_s, *self._own)
        self._events = [np.empty(0, EVENT)]
        self._spectra: list[tuple[NDArray[np.float64], NDArray[np.float32]]] = []
        # By minute and channel: seconds, and power and occupancy weighed by them.
        self._sums: dict[tuple[float, int], Any] = defaultdict(lambda: np.zeros(3))
        self._events_bytes = self._spectra_bytes = 0

    def takers(self) -> list[Callable[[_core.Rows], None]]:
        return [self._detect, self._summarise]

    def _detect(self, rows: _core.Rows) -> None:
        self._detector.process(rows)
        self._take_findings()

    def _summarise(self, rows: _core.Rows) -> None:
        self._summary.process(rows)
        spectra, levels = self._summary.take()
        if len(spectra):
            self._spectra.append((spectra, levels))
            self._spectra_bytes += levels.nbytes
        if self._events_bytes + self._spectra_bytes > _MOST_BYTES:
            raise InputError(
                f"one part of it gives over {_MOST_BYTES >> 20} MiB of spectra and events: "
                f"unpack it if it is compressed, or give a smaller {option('fft_size')}"
            )

    def _take_findings(self) -> None:
        for reading in self._detector.take_readings():
            self._add_reading(*reading)
        if found := self._detector.take_events():
            bursts = np.array([event for event, _ in found], BURST)
            events = np.empty(len(bursts), EVENT)
            for name in BURST.names or ():
                events[name] = bursts[name]
            events["sample_start"] += self._plan.first_sample
            events["duration_s"] = bursts["sample_count"] / self._rate_hz
            events["level"] = to_db(bursts["level"] * self._level_scale)
            events["power"] = to_db(bursts["power"])
            events["unfinished"] = [unfinished for _, unfinished in found]
            self._events.append(events)
            self._events_bytes += events.nbytes

    def _add_reading(self, start: int, count: int, index: int, power: float, busy: float) -> None:
        first, end = max(start, self._own[0]), min(start + count, self._own[1])
        if first < end:
            capture = self._plan.captures[bisect_right(self._starts, first) - 1]
            time_s = (capture.time or 0) + (first - capture.sample_start) / self._rate_hz
            minute_s = READING_STEPS_S[0] * step_of(time_s, READING_STEPS_S[0])
            self._sums[minute_s, index] += (
                (end - first) / self._rate_hz * np.array([1, power, busy])
            )

    def finish(self) -> Batch:
        self._detector.flush()
        self._take_findings()
        self._summary.flush()
        spectra, levels = map(np.concatenate, zip(*self._spectra, self._summary.take()))
        channels = self._plan.options.channels
        readings = [
            (at, seconds, 0, 0, index, *channels[index], to_db(energy / seconds), busy_s / seconds)
            for (at, index), (seconds, energy, busy_s) in self._sums.items()
        ]
        events = np.concatenate(self._events)
        return Batch(spectra.view(SPECTRUM), levels, events, np.array(readings, READING))
