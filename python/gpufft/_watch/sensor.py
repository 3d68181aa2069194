# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the flowgraph, notes its troubles in the store, and opens a radio again that went away."""

from __future__ import annotations

import gc
import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from .._base import OptionError, format_seconds, option
from .._engine import Graph, Options, Plan, make_plan, open_input
from .._store import store_sink
from ..io import RADIO_SCHEME, Recording
from .alarm import Alarm
from .known_file import KnownFile
from .settings import Settings

log = logging.getLogger(__name__)

_TRACES = ("mean", "max")
_POLL_S = 0.05
_NOTE_INTERVAL_S = 60.0
_RETRY_S = (1.0, 30.0)
_LAST_ALARMS_S = 2.0
_LEAST_CLOCK_STEP_S = 2.0


def _open(settings: Settings) -> tuple[Recording, Options]:
    """A sensor that is told its sender's rate starts before any packet has come."""
    return open_input(
        settings.input, settings.described, settings.options, settings.sweep, waits=False
    )


def _plan(source: Recording, options: Options) -> Plan:
    """A stream's rows do not depend on the duration, so that all runs of a store are alike."""
    if source.samples is not None:
        return make_plan(source, options)
    return make_plan(source, options, make_plan(source, replace(options, duration=None)).resolution)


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
        self._began_s = time.monotonic()
        self._retry_s = _RETRY_S[0]
        self._samples = 0
        self._is_radio = settings.input.startswith(RADIO_SCHEME)
        self._held = ExitStack()
        self._file = None
        with ExitStack() as on_failure:
            on_failure.enter_context(self._held)
            source, options = _open(settings)
            plan = _plan(self._held.enter_context(source), options)
            self.samples = source.samples and plan.samples
            """How many a file will give."""
            if self.samples:
                self._file = KnownFile(settings, plan, source.captures[0], source.sample_rate)
                self._settings = replace(settings, shown=settings.shown | self._file.facts)
            if self.samples and source.captures[0].time is None:
                text = "the recording's time is not known, so it is stored from now: give %s"
                log.info(text, option("time"))
            self._build(source, plan)
            on_failure.pop_all()

    def _build(self, source: Recording, plan: Plan) -> None:
        settings = self._settings
        graph = self._held.enter_context(
            Graph(source, plan, _TRACES, extraction=settings.extraction, is_sensor=True)
        )
        chosen = {"fft_size": plan.fft_size, "average": plan.average, "window": plan.options.window}
        make_store = partial(
            store_sink,
            *(graph.bins, settings.store),
            step_s=settings.step_s,
            max_bytes=settings.store_bytes,
            name=settings.name,
            settings=settings.shown | chosen | {"rate": source.sample_rate, "device": graph.device},
            gain_db=graph.source.gain() if self._is_radio else None,
        )
        self._store = graph.add_store(make_store)
        graph.counters["channel(s) that lie outside the band"] = graph.detector.unobserved_channels
        self._noted = {
            key: count for key, count in self._noted.items() if key not in graph.counters
        }
        if alarm := self._alarm:
            graph.listen(graph.detector, "onsets", alarm.take)
            graph.counters |= {
                "alarm(s) that failed": lambda: alarm.failures,
                "alarm(s) left out, as too many were waiting": lambda: alarm.dropped,
            }
        self._graph: Graph | None = graph
        self._clock_s = _clock_s()

    def _note(self, text: str) -> None:
        log.warning("%s", text)
        self._store.note(text)

    def _note_troubles(self, graph: Graph) -> None:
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

    def _is_misdated(self, graph: Graph) -> bool:
        """A radio that is not retuned goes on by the clock as it was at the start."""
        stays = self._is_radio and not graph.sweep
        return stays and abs(_clock_s() - self._clock_s) > _LEAST_CLOCK_STEP_S

    def _run_graph(self, graph: Graph) -> bool:
        """False if it had to be stopped."""

        def go_on(samples: int) -> bool:
            if time.monotonic() > self._noted_s + _NOTE_INTERVAL_S:
                self._note_troubles(graph)
            return self._is_wanted(samples) and not self._is_misdated(graph)

        try:
            ended = graph.run(go_on)
        except (OSError, RuntimeError, ValueError) as fault:
            self._note_troubles(graph)
            self._store.note(f"the sensor failed: {fault}")
            raise
        self._samples += graph.samples
        return ended

    def _reopen(self, at_once: bool = False) -> None:
        """Leaves no flowgraph if the sensor is stopped first."""
        # From here on a duration counts by the clock, as the radio is away for some of it.
        self._end_s = self._began_s + (self._settings.options.duration or math.inf)
        # SoapySDR gives the same dead device back for as long as any block holds it.
        self._graph = None
        self._held.close()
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
                source, options = _open(self._settings)
                break
            except (RuntimeError, OptionError) as error:
                if str(error) != last:
                    self._note(f"the radio does not open: {error}")
                last, at_once = str(error), False
        self._build(source, _plan(self._held.enter_context(source), options))
        if not at_once:
            self._note("the radio is back")

    def _run_graphs(self) -> bool:
        """Whether the input has ended."""
        while self._graph:
            started_s = time.monotonic()
            ended = self._run_graph(self._graph)
            fault = self._graph.radio_fault
            if not (fault or ended) and self._is_misdated(self._graph) and self._is_wanted():
                step_s = _clock_s() - self._clock_s
                way = "forward" if step_s > 0 else "back"
                self._note_troubles(self._graph)
                self._note(f"the clock went {way} by {format_seconds(abs(step_s))}")
                self._reopen(at_once=True)
                continue
            if not fault:
                return ended
            self._note_troubles(self._graph)
            self._note(f"the radio went away: {fault}")
            if time.monotonic() > started_s + _RETRY_S[1]:
                self._retry_s = _RETRY_S[0]
            self._reopen()
        return False

    def _await_alarms(self, ended: bool) -> None:
        last_s = math.inf if ended else time.monotonic() + _LAST_ALARMS_S
        while self._alarm and self._alarm.busy and time.monotonic() < last_s:
            time.sleep(_POLL_S)
            if not self._go_on(self._samples, None):
                last_s = min(last_s, time.monotonic() + _LAST_ALARMS_S)

    def run(self) -> bool:
        """Until the input ends or `go_on` says no. False if that left a file half read."""
        self._began_s = time.monotonic()
        with self._held:
            try:
                if self._file and not self._file.make_way():
                    return True
                ended = self._run_graphs()
                self._await_alarms(ended)
            finally:
                if self._alarm:
                    self._alarm.close()
            if self._graph:
                self._note_troubles(self._graph)
            if self._store.error():
                raise RuntimeError(self._store.error())
            if self._graph and ended:
                self._graph.require_rows()
        return self._samples == self.samples or self.samples is None
