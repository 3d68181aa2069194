# SPDX-License-Identifier: GPL-3.0-or-later
"""A source block for any recording that open_recording opens."""

from __future__ import annotations

import os
from datetime import datetime
from typing import Any

from . import _blocks
from .io import _radio, _udp, open_recording
from .io._sources import ArraySource
from .io._stamps import make_stamps


class recording_source(_blocks._recording_source):
    """Plays a SigMF, WAV, raw or pcap recording, with the tags `rx_rate`, `rx_freq` and `rx_time`.

    `path`, `format`, `sample_rate`, `center_freq`, `time` and `channel` are as for
    `open_recording`. `repeat` starts again at the end, and `pace` gives the samples at their own
    rate.

    The output has the recording's own format if a monitor takes that, and is otherwise "cf32" or
    "f32": `format()` says which. An `output_format` of "cf32" or "f32" asks for floats in any case.
    `nthreads`, `ring_bytes` and `max_wait_s` are taken as by `file_source`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        repeat: bool = False,
        pace: bool = False,
        output_format: str | None = None,
        format: str | None = None,
        sample_rate: float | str | None = None,
        center_freq: float | str | None = None,
        time: float | str | datetime | None = None,
        channel: int | None = None,
        device: str = "auto",
        **options: Any,
    ) -> None:
        for scheme, block in ((_udp.SCHEME, "packet_source"), (_radio.SCHEME, "radio_source")):
            if str(path).startswith(scheme):
                raise ValueError(f"{path} is no recording: receive it with {block}")
        with open_recording(
            path,
            format=format,
            sample_rate=sample_rate,
            center_freq=center_freq,
            time=time,
            channel=channel,
        ) as recording:
            source, rate_hz = recording._contents.source, recording.sample_rate
            assert not isinstance(source, (ArraySource, _radio.Radio))
            timeless = recording.samples is None and recording.captures[0].time is None
            super().__init__(
                source.layout.file.fileno(),
                recording.name,
                list(source.layout.extents),
                source.encoding.fields,
                rate_hz,
                make_stamps(recording.captures, rate_hz, timeless),
                repeat=repeat,
                pace=pace,
                output_format=output_format or "",
                device=device,
                **options,
            )
