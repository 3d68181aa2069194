# SPDX-License-Identifier: GPL-3.0-or-later
"""The flowgraph, from a source that is open to the store."""

from __future__ import annotations

import math
from typing import Any

from gnuradio import gr

from .. import _blocks
from .._base import thread_count
from .._store import store_sink
from ..analysis import detector_keywords
from .alarm import Alarm, alarm_sink
from .settings import Settings
from .sources import Source, is_radio

TRACES = ("mean", "max")
MAX_DURATION_S = 5.0


class SensorGraph(gr.top_block):
    def __init__(self, settings: Settings, source: Source, alarm: Alarm | None) -> None:
        super().__init__("gpufft watch")
        self.source, self.counters = source, dict(source.counters)
        options, sweep = source.options, source.sweep
        assert options.fft_size and options.average
        self.fft_size = options.fft_size
        self.parts: list[Any] = [source.block]
        """Those whose fault ends the sensor, from the source on."""
        # A radio's duration is by the clock, as it may sweep or be away.
        if options.duration and not is_radio(settings):
            item_bytes = source.block.output_signature().sizeof_stream_item(0)
            count = max(1, round(options.duration * source.rate_hz))
            self._append(_blocks.head(item_bytes, count, device=options.device))
        samples = self.parts[-1]

        self.monitor = _blocks.spectrum_monitor(
            options.fft_size,
            source.rate_hz,
            format=source.block.format(),
            center_freq=source.center_hz,
            window=options.window,
            overlap=options.overlap,
            average=options.average,
            traces=TRACES,
            unit=options.unit,
            nthreads=thread_count(),
            device=options.device,
        )
        if source.first and source.first.time is not None:
            # The monitor takes a tag from before 1980 for a radio's clock, and not for a date.
            self.monitor.set_time(source.first.time)
        self._append(self.monitor)
        bins = self.monitor.bins()
        traces: list[Any] = [(self.monitor, port) for port in range(len(TRACES))]
        if sweep:
            for index, trace in enumerate(traces):
                traces[index] = _blocks.spectrum_stitcher(
                    bins, sweep.low_hz, sweep.high_hz, usable=sweep.usable, output_bins=sweep.bins
                )
                self.connect(trace, traces[index])
            self.parts += traces
            bins = sweep.bins

        keywords = detector_keywords(bins, options, options.max_duration or MAX_DURATION_S)
        detector = _blocks.burst_detector(bins, **keywords)
        self.parts.append(detector)
        self.counters["channel(s) that lie outside the band"] = detector.unobserved_channels
        self.connect(traces[0], detector)
        self.recorder: _blocks.burst_sigmf_sink | None = None
        if settings.extraction:
            self._record(settings, samples, detector, keywords["max_duration_s"])

        chosen = {name: getattr(options, name) for name in ("fft_size", "average", "window")}
        self.store = store_sink(
            bins,
            settings.store,
            step_s=settings.step_s,
            max_bytes=settings.store_bytes,
            name=settings.name,
            settings={
                **settings.shown,
                **chosen,
                "rate": source.rate_hz,
                "device": self.monitor.device(),
            },
            gain_db=source.block.gain() if is_radio(settings) else None,
        )
        for port, trace in enumerate(traces):
            self.connect(trace, (self.store, port))
        for name in ("events", "channels"):
            self.msg_connect(detector, name, self.store, name)
        if self.recorder:
            self.msg_connect(self.recorder, "recordings", self.store, "recordings")
        self.alarm = alarm and alarm_sink(alarm)
        if self.alarm:
            self.msg_connect(detector, "onsets", self.alarm, "onsets")

    def _append(self, block: Any) -> None:
        self.connect(self.parts[-1], block)
        self.parts.append(block)

    def _record(self, settings: Settings, samples: Any, detector: Any, piece_s: float) -> None:
        wanted, source = settings.extraction, self.source
        assert wanted
        extractor = _blocks.burst_extractor(
            source.rate_hz,
            format=source.block.format(),
            history_s=0 if piece_s <= MAX_DURATION_S else 1.25 * piece_s + 2 * wanted.pad + 2,
            pad_s=wanted.pad,
            min_width_hz=wanted.min_width,
            device=source.options.device,
        )
        self.recorder = _blocks.burst_sigmf_sink(wanted.out, max_bytes=math.ceil(wanted.max_bytes))
        self.connect(samples, extractor)
        self.msg_connect(detector, "events", extractor, "events")
        self.msg_connect(extractor, "bursts", self.recorder, "bursts")
        self.parts.append(extractor)
        self.counters |= {
            "burst(s) that had left the history": extractor.lost_bursts,
            "burst(s) that were not recorded": self.recorder.skipped_bursts,
        }
