# SPDX-License-Identifier: GPL-3.0-or-later
"""A source block for any recording that open_recording opens."""

from __future__ import annotations

import logging
import os
from contextlib import ExitStack
from datetime import datetime
from typing import Any

from .io import RADIO_SCHEME, UDP_SCHEME, Part, Player, make_stamps, open_recording

log = logging.getLogger(__name__)


class recording_source(Player):
    """Plays any file that `open_recording` opens, with tags.

    The tags are `rx_rate`, `rx_freq` and `rx_time`.

    `path`, `format`, `sample_rate`, `center_freq`, `time`, `channel`, `bits` and `byte_order` are
    as for `open_recording`. `repeat` starts again at the end, and `pace` gives the samples at their
    own rate.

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
        bits: int | None = None,
        byte_order: str | None = None,
        device: str = "auto",
        **options: Any,
    ) -> None:
        for scheme, block in ((UDP_SCHEME, "packet_source"), (RADIO_SCHEME, "radio_source")):
            if str(path).startswith(scheme):
                raise ValueError(f"{path} is no recording: receive it with {block}")
        held = ExitStack()
        recording = held.enter_context(
            open_recording(
                path,
                format=format,
                sample_rate=sample_rate,
                center_freq=center_freq,
                time=time,
                channel=channel,
                bits=bits,
                byte_order=byte_order,
            )
        )
        timeless = recording.samples is None and recording.captures[0].time is None
        stamps = make_stamps(recording.captures, recording.sample_rate, timeless)
        super().__init__(
            recording._source,
            Part(recording.name, recording.sample_rate, stamps, 0, recording.samples),
            held,
            lambda error: log.error("%s: %s", path, error),
            repeat=repeat,
            pace=pace,
            output_format=output_format or "",
            device=device,
            **options,
        )
