# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the flowgraph, notes its troubles in the store, and opens a radio again that went away."""

from __future__ import annotations

import gc
import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from .._base import InputError, OptionError, format_seconds
from ..analysis import no_rows
from .alarm import Alarm
from .graph import SensorGraph
from .recording import Recording
from .settings import Settings
from .sources import Source, is_radio, open_source

log = logging.getLogger(__name__)

_POLL_S = 0.05
_NOTE_INTERVAL_S = 60.0
_RETRY_S = (1.0, 30.0)
_LAST_ALARMS_S = 2.0
_LEAST_CLOCK_STEP_S = 2.0


def _clock_s() -> float:
    """It changes only when the host's clock is set, or the host has slept."""
    return time.time() - time.monotonic()


class Sensor:
    """It is made with its input and its store open, so that a wrong setting shows at once."""

    def __init__(self, settings: Settings, go_on: Callable[[int, int | None], bool]) -> None:
        """`go_on` is told the samples done, and their total if that is known."""
        self._settings, self._go_on = settings, go_on
        self._alarm = None
        if settings.alarm:
            self._alarm = Alarm(settings.alarm, settings.alarm_interval_s, settings.name)
        self._noted: dict[str, int] = {}
        self._noted_s, self._end_s = -math.inf, math.inf
        self._retry_s = _RETRY_S[0]
        self._samples = 0
        source = open_source(settings)
        self._recording = Recording(settings, source) if source.samples else None
        if self._recording:
            self._settings = replace(settings, shown=settings.shown | self._recording.facts)
        self._build(source)
        self.samples = source.samples
        """How many a file will give."""

    def _build(self, source: Source) -> None:
        try:
            graph = SensorGraph(self._settings, source, self._alarm)
        except InputError:
            raise
        except ValueError as error:
            raise OptionError(str(error)) from error
        self._noted = {
            key: count for key, count in self._noted.items() if key not in graph.counters
        }
        if alarm := self._alarm:
            graph.counters |= {
                "alarm(s) that failed": lambda: alarm.failures,
                "alarm(s) left out, as too many were waiting": lambda: alarm.dropped,
            }
        self._graph: SensorGraph | None = graph
        self._store = graph.store
        self._clock_s = _clock_s()

    def _note(self, text: str) -> None:
        log.warning("%s", text)
        self._store.note(text)

    def _note_troubles(self, graph: SensorGraph) -> None:
        counts = {kind: count() for kind, count in graph.counters.items()}
        news = [
            f"{count - self._noted.get(kind, 0)} {kind}"
            for kind, count in counts.items()
            if count > self._noted.get(kind, 0)
        ]
        if news:
            recorder = graph.recorder
            self._note("; ".join(filter(None, [*news, recorder and recorder.error()])))
            self._noted, self._noted_s = counts, time.monotonic()

    def _is_wanted(self, samples: int = 0) -> bool:
        going = self._go_on(self._samples + samples, self.samples)
        return going and time.monotonic() < self._end_s

    def _is_misdated(self, graph: SensorGraph) -> bool:
        """A radio that is not retuned goes on by the clock as it was at the start."""
        stays = is_radio(self._settings) and not graph.source.sweep
        return stays and abs(_clock_s() - self._clock_s) > _LEAST_CLOCK_STEP_S

    def _run_graph(self, graph: SensorGraph) -> bool:
        """False if it had to be stopped."""
        graph.start()
        waiter = threading.Thread(target=graph.wait)
        waiter.start()
        try:
            while waiter.is_alive():
                if not self._is_wanted(graph.monitor.nitems_read(0)) or self._is_misdated(graph):
                    return False
                if time.monotonic() > self._noted_s + _NOTE_INTERVAL_S:
                    self._note_troubles(graph)
                waiter.join(_POLL_S)
            return True
        finally:
            graph.stop()
            waiter.join()
            self._samples += graph.monitor.nitems_read(0)
            if graph.alarm:
                graph.alarm.drain()

    def _reopen(self, at_once: bool = False) -> None:
        """Leaves no flowgraph if the sensor is stopped first."""
        # SoapySDR gives the same dead device back for as long as any block holds it.
        self._graph = None
        gc.collect()
        last = ""
        while True:
            due_s = time.monotonic() + (0 if at_once else self._retry_s)
            self._retry_s = min(2 * self._retry_s, _RETRY_S[1])
            while time.monotonic() < due_s:
                if not self._is_wanted():
                    return
                time.sleep(_POLL_S)
            try:
                source = open_source(self._settings)
                break
            except (RuntimeError, OptionError) as error:
                if str(error) != last:
                    self._note(f"the radio does not open: {error}")
                last, at_once = str(error), False
        self._build(source)
        if not at_once:
            self._note("the radio is back")

    def _run_graphs(self) -> bool:
        """Whether the input has ended."""
        while self._graph:
            started_s = time.monotonic()
            ended = self._run_graph(self._graph)
            fault = self._graph.source.block.error()
            if not (fault or ended) and self._is_misdated(self._graph) and self._is_wanted():
                step_s = _clock_s() - self._clock_s
                way = "forward" if step_s > 0 else "back"
                self._note_troubles(self._graph)
                self._note(f"the clock went {way} by {format_seconds(abs(step_s))}")
                self._reopen(at_once=True)
                continue
            if not (fault and is_radio(self._settings)):
                return ended
            self._note_troubles(self._graph)
            self._note(f"the radio went away: {fault}")
            if time.monotonic() > started_s + _RETRY_S[1]:
                self._retry_s = _RETRY_S[0]
            self._reopen()
        return False

    def _check(self, graph: SensorGraph, ended: bool) -> None:
        self._note_troubles(graph)
        for part in graph.parts:
            if part.error():
                self._store.note(f"the sensor failed: {part.error()}")
                raise RuntimeError(part.error())
        if ended and not self._store.error() and not graph.monitor.rows():
            raise no_rows(graph.monitor.spoiled_frames(), self._samples, graph.fft_size)

    def _await_alarms(self, ended: bool) -> None:
        last_s = math.inf if ended else time.monotonic() + _LAST_ALARMS_S
        while self._alarm and self._alarm.busy and time.monotonic() < last_s:
            time.sleep(_POLL_S)
            if not self._go_on(self._samples, None):
                last_s = min(last_s, time.monotonic() + _LAST_ALARMS_S)

    def run(self) -> bool:
        """Until the input ends or `go_on` says no. False if that left a file half read."""
        duration_s = self._settings.options.duration
        if duration_s and is_radio(self._settings):
            self._end_s = time.monotonic() + duration_s
        try:
            if self._recording and not self._recording.make_way():
                return True
            ended = self._run_graphs()
            self._await_alarms(ended)
        finally:
            if self._alarm:
                self._alarm.close()
        if self._graph:
            self._check(self._graph, ended)
        if self._store.error():
            raise RuntimeError(self._store.error())
        return ended or self.samples is None
