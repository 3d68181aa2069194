# SPDX-License-Identifier: GPL-3.0-or-later
"""Wires a source to the monitor and the finder or the detector, and whatever lies behind them."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import _blocks, _core
from .._base import (
    format_si,
    making_blocks,
    option,
    sample_warnings,
    thread_count,
    warn_of_channels,
)
from .._blocks import _control
from ..io import Part, Player, Radio, Recording
from .batching import fix_calls, ring_bytes
from .detector import make_detector, make_finder
from .options import PIECE_S, PIECE_SAMPLES, Extraction, Options
from .plan import Plan, log_interval_s, no_rows
from .running import Block, Flowgraph

log = logging.getLogger(__name__)

_MOST_HISTORY_BYTES = 1 << 30


class Graph(Flowgraph):
    """It runs once. Samples keep the recording's numbers."""

    def __init__(
        self,
        recording: Recording,
        plan: Plan,
        traces: Sequence[str] = ("mean",),
        *,
        linear: bool = False,
        extraction: Extraction | None = None,
        is_sensor: bool = False,
    ) -> None:
        """Rows are `linear`, or else in the options' unit.

        A sensor follows a sender that changes its rate, and tells of bursts while they go on.
        """
        super().__init__()
        self._recording, self._input, self.plan = recording, recording._source, plan
        self._rate_hz, options = recording.sample_rate, plan.options
        self._is_sensor, self._optional = is_sensor, list[Any]()
        self.sweep = self._input.sweep if isinstance(self._input, Radio) else None
        self.counters = self._input.counters()
        """Its troubles so far, by what they count."""
        self.elapsed_s = 0.0
        """After the run: from the first read to its end."""

        with making_blocks():
            self.device = _core.device_name(options.device)
        self._placing: dict[str, Any] = {"device": self.device}
        if recording.samples:
            size_bytes = ring_bytes(plan, self._input, self.device)
            self._placing |= {"ring_bytes": size_bytes, "max_wait_s": 0}
        part = Part(
            recording.name,
            self._rate_hz,
            plan.stamps,
            plan.first_sample,
            plan.samples,
            keeps_rate=not is_sensor,
        )
        # The monitor unpacks as it goes, but the extractor takes only the usual formats.
        fits = self._input.encoding.bytes <= _control.MAX_MONITOR_SAMPLE_BYTES
        self._as_stored = fits and not extraction
        output_format = "stored" if self._as_stored else ""
        # A radio's overflows are told at the end, in the command's own words.
        self.source = self.add(
            lambda: self._input.play(part, output_format=output_format, **self._placing),
            is_heard=not isinstance(self._input, Radio),
        )
        self._unit = options.unit.replace("dBFS", "power") if linear else options.unit
        self._add_rows(traces)

        if not options.max_duration and (is_sensor or extraction):
            fitting_s = PIECE_SAMPLES / self._rate_hz if extraction else math.inf
            options = replace(options, max_duration=min(PIECE_S, fitting_s))
        self._add_detector(options, linear)
        self.recorder: _blocks.burst_sigmf_sink | None = None
        if extraction:
            self._add_recorder(extraction, options.max_duration or PIECE_S)

    def __enter__(self) -> Graph:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _add_reader(self, make: Callable[..., Any], is_heard: bool = True) -> Any:
        """The monitor or the finder, which number and date the samples alike."""
        stream = {
            "format": "cf32" if self._as_stored else self.source.format(),
            "_encoding": self._input.encoding.fields if self._as_stored else None,
            "unit": self._unit,
            "nthreads": thread_count(),
            # For a file, the source sizes the ring of samples, and fix_calls() those of rows.
            **self._placing | ({"ring_bytes": 1} if self._recording.samples else {}),
        }
        reader = self.add(lambda: make(**stream), self.source, is_heard=is_heard)
        _control.number_from(reader, self.plan.first_sample)
        if self.plan.captures[0].time is not None and not self._input.dates_itself:
            # It takes a tag from before 1980 for a radio's clock, and not for a date.
            reader.set_time(self.plan.captures[0].time)
        return reader

    def _add_rows(self, traces: Sequence[str]) -> None:
        plan, sweep = self.plan, self.sweep
        make = partial(
            _blocks.spectrum_monitor,
            plan.fft_size,
            self._rate_hz,
            window=plan.options.window,
            overlap=plan.options.overlap,
            average=plan.average,
            traces=list(traces),
        )
        self.monitor: _blocks.spectrum_monitor = self._add_reader(make)
        if self._recording.samples:
            fix_calls(self.monitor, plan, self._input, self._placing["ring_bytes"])
        self.rows: list[Any] = [(self.monitor, port) for port in range(len(traces))]
        """The output of each trace. A sweep has one row for the whole range."""
        self.bins, self.bin_hz = self.monitor.bins(), self._rate_hz / plan.fft_size
        self.first_bin_hz = float(self.monitor.frequencies()[0])
        """From a row's centre."""
        if sweep:
            stitch = partial(
                _blocks.spectrum_stitcher,
                *(self.bins, sweep.low_hz, sweep.high_hz),
                usable=sweep.usable,
                output_bins=sweep.bins,
            )
            self.rows = [self.add(stitch, each, is_heard=not each[1]) for each in self.rows]
            self.bins, self.bin_hz = sweep.bins, (sweep.high_hz - sweep.low_hz) / sweep.bins
            self.first_bin_hz = (1 - self.bins) * self.bin_hz / 2

    def _add_detector(self, options: Options, linear: bool) -> None:
        # But for a sensor, whose tunings are not known ahead, check_channels() says it sooner.
        is_heard = self._is_sensor
        self.finder: _blocks.signal_finder | None = None
        if not self.plan.by_rows:
            band = self._rate_hz, self._input.bandwidth_hz
            make = partial(make_finder, *band, options, rbw_hz=self.monitor.rbw_hz())
            self.finder = finder = self._add_reader(make, is_heard)
            self.counters |= {
                "sample(s) that were clipped": finder.clipped_samples,
                "sample(s) with too many signals for an event each": finder.crowded_samples,
            }
        self.detector: _blocks.burst_detector | _blocks.signal_finder = self.finder or self.add(
            lambda: make_detector(self.bins, options, linear), self.rows[0], is_heard=is_heard
        )
        """Whichever sends the events."""
        if not self._is_sensor or self._recording.samples:
            _control.ignore_pauses(self.detector)
        if not self._is_sensor and not self.finder:
            # Its rows come down anyway, and a detector's buffers on a GPU take 20 ms to make.
            _control.keep_on_host(self.detector)

    def _add_recorder(self, wanted: Extraction, piece_s: float) -> None:
        plan, rate_hz = self.plan, self._rate_hz
        pad_s = wanted.pad_samples(rate_hz) / rate_hz
        # A piece may lie for as long again under another signal. The detector holds its first
        # second and a train's pulses, and the monitor a second or two after a stall.
        row_s = (plan.average * plan.hop + plan.fft_size) / rate_hz
        held_s = self.finder.delay_s() if self.finder else 256 * row_s
        late_s = 2 * piece_s + (plan.options.max_gap or 0) + 3 + held_s
        sample_bytes = self.source.output_signature().sizeof_stream_item(0)
        most_s = max(_MOST_HISTORY_BYTES / sample_bytes / rate_hz, 1.25 * piece_s)
        make = partial(
            _blocks.burst_extractor,
            rate_hz,
            format=self.source.format(),
            # It stores an eighth of its history ahead of the detector.
            history_s=min(late_s * 8 / 7, most_s) + 2 * pad_s,
            pad_s=wanted.pad,
            min_width_hz=wanted.min_width,
            nthreads=thread_count(),
            **self._placing,
        )
        extractor = self.add(make, self.source)
        recorder = self.recorder = self.add(
            lambda: _blocks.burst_sigmf_sink(wanted.out, max_bytes=math.ceil(wanted.max_bytes))
        )
        self.send(self.detector, "events", extractor)
        self.send(extractor, "bursts", recorder)
        self.missed_bursts = {
            "burst(s) that had left the history": extractor.lost_bursts,
            "burst(s) that were not recorded": recorder.skipped_bursts,
        }
        self.counters |= self.missed_bursts

    def drop_rows(self) -> None:
        """For a run that wants only events. The monitor still tells of an input with no frame."""
        if self.finder:
            self.add(lambda: _blocks.null_sink(4 * self.bins, device=self.device), self.rows[0])

    def add_store(self, make: Callable[[], Block]) -> Block:
        """A store's block, which takes every trace and every message."""
        store: Any = self.add(make, *self.rows)
        if not self._is_sensor:
            _control.ignore_pauses(store)
        self.send(self.detector, "events", store)
        self.send(self.detector, "channels", store)
        if self.recorder:
            self.send(self.recorder, "recordings", store)
        return store  # type: ignore[no-any-return]

    def add_csv_log(self, path: Path, append: bool) -> _blocks.spectrum_csv_sink:
        """Its fault ends a live stream, which would run on for good, but nothing else."""
        interval_s, is_new = log_interval_s(self.plan, self._rate_hz), not path.exists()
        make = partial(
            _blocks.spectrum_csv_sink,
            *(self.bins, path),
            overwrite=not append,
            append=append,
            interval_s=interval_s,
        )
        try:
            sink = self.add(make, self.rows[0])
        except RuntimeError as error:
            raise OSError(str(error)) from error
        if is_new:
            # The log makes it again for its first line, so a run with no row leaves no file.
            path.resolve().unlink()
        _control.make_optional(sink)
        self._optional.append(sink)
        return sink

    def check_channels(self) -> None:
        """Warns at once, as a live input may run for days."""
        if not self.plan.options.channels:
            return
        channels = np.unique(np.reshape(self.plan.options.channels, (-1, 2)), axis=0)
        lowers_hz = np.add(self.plan.centers_hz, self.first_bin_hz - self.bin_hz / 2)
        span_hz = self.bins * self.bin_hz
        low_hz, high_hz = channels @ [1, -0.5], channels @ [1, 0.5]
        # As for the detector, a channel may end a bin past the last.
        nearest = np.searchsorted(lowers_hz, low_hz, "right") - 1
        end_hz = lowers_hz[nearest] + span_hz
        held = (nearest >= 0) & (low_hz < end_hz) & (high_hz <= end_hz + self.bin_hz)
        low, high = (format_si(each, "Hz", 7) for each in (lowers_hz[0], lowers_hz[-1] + span_hz))
        band = "one of the tunings" if len(lowers_hz) > 1 else "the band"
        why = f"cannot be measured, since they do not lie within {band} from {low} to {high}"
        warn_of_channels(channels[~held].tolist(), why)

    def run(self, go_on: Callable[[int], bool] = lambda _: True) -> bool:
        """Until the input ends, or `go_on` says no: then this gives False.

        `go_on` is told the samples done, many times a second. All that was read is worked off. A
        block's fault is raised, but for that of a radio, which `radio_fault` then holds.
        """
        is_wanted = True

        def ask() -> bool:
            nonlocal is_wanted
            is_wanted = go_on(self.samples)
            faulty = self.faults.keys() - (self._optional if self._recording.samples else ())
            return is_wanted and not faulty

        self._run(ask, partial(_control.finish, self.source))
        self.elapsed_s = _control.seconds_reading(self.source)
        if isinstance(self.source, Player) and (fault := self.source._let_go()):
            raise fault
        spared = [*self._optional, *[self.source] * isinstance(self._input, Radio)]
        for block, fault in self.faults.items():
            if block not in spared:
                raise fault
        return is_wanted

    @property
    def samples(self) -> int:
        """How many the monitor has taken."""
        return int(self.monitor.nitems_read(0)) if self.has_started else 0

    @property
    def radio_fault(self) -> Exception | None:
        return self.faults.get(self.source)

    @property
    def lost_samples(self) -> int:
        """Known to be missing between those that were taken."""
        first, end = self.plan.first_sample, self.plan.first_sample + self.samples
        within = (each for each in self._recording.captures if first < each.sample_start < end)
        return _control.lost_samples(self.source) + sum(each.lost_samples for each in within)

    @property
    def clipped_samples(self) -> int | None:
        """Only the finder counts them."""
        return self.finder.clipped_samples() if self.finder else None

    @property
    def crowded_samples(self) -> int:
        return self.finder.crowded_samples() if self.finder else 0

    def require_rows(self) -> None:
        if not self.monitor.rows():
            spoiled_frames = self.monitor.spoiled_frames()
            raise self.radio_fault or no_rows(spoiled_frames, self.samples, self.plan.fft_size)

    def conclude(self) -> bool:
        """After the run, tells of its troubles. False if the input was cut short."""
        self.require_rows()
        if self.radio_fault:
            # What has come is still worth its outputs.
            log.error("%s", self.radio_fault)
        if isinstance(self._input, Radio) and self.lost_samples:
            log.warning(
                "the radio overflowed %d time(s), which lost about %d samples: lower %s",
                *(self.source.overflows(), self.lost_samples, option("sample_rate")),
            )
        for text in sample_warnings(self.clipped_samples, self.crowded_samples):
            log.warning("%s", text)
        # Being stopped is how a live stream ends, but it leaves a file half read.
        is_half_read = self._recording.samples is not None and self.samples != self.plan.samples
        return not (self.radio_fault or is_half_read)

    def close(self) -> None:
        if isinstance(self.source, Player):
            self.source._let_go()
        super().close()
