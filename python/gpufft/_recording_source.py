# SPDX-License-Identifier: GPL-3.0-or-later
"""A source block for any recording that open_recording opens."""

from __future__ import annotations

import logging
import os
import socket
import threading
from contextlib import ExitStack, suppress
from datetime import datetime
from typing import Any

from . import _blocks
from .io import ArraySource, CompressedSource, make_stamps, open_recording, radio_input, udp_input

log = logging.getLogger(__name__)


def _pour(
    source: CompressedSource, into: socket.socket, repeat: bool, faults: list[str], held: ExitStack
) -> None:
    """Decompresses for a block, until the end or until the block is gone. Then closes `held`."""
    with held, suppress(ConnectionError):
        try:
            while True:
                for run in source.stored_runs():
                    into.sendall(run.data, socket.MSG_NOSIGNAL)
                if not repeat:
                    break
        except ConnectionError:
            raise
        except (OSError, ValueError) as error:
            faults.append(str(error))
            log.error("%s: %s", source.layout.file.name, error)
        # Closing would not end the stream while a forked process still holds the socket.
        into.shutdown(socket.SHUT_WR)


class recording_source(_blocks._recording_source):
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
        for scheme, block in (
            (udp_input.SCHEME, "packet_source"),
            (radio_input.SCHEME, "radio_source"),
        ):
            if str(path).startswith(scheme):
                raise ValueError(f"{path} is no recording: receive it with {block}")
        with ExitStack() as held:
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
            source, rate_hz = recording._contents.source, recording.sample_rate
            assert not isinstance(source, (ArraySource, radio_input.Radio))
            timeless = recording.samples is None and recording.captures[0].time is None
            descriptor = source.layout.file.fileno()
            if isinstance(source, CompressedSource):
                # The block reads this as a pipe, and takes the extents for the length of a pass.
                reading, writing = map(held.enter_context, socket.socketpair())
                writing.setblocking(True)
                descriptor = reading.fileno()
            super().__init__(
                descriptor,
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
            self._first_capture = recording.captures[0]
            self._faults: list[str] = []
            if isinstance(source, CompressedSource):
                reading.close()
                pouring = (source, writing, repeat, self._faults, held.pop_all())
                threading.Thread(target=_pour, args=pouring, daemon=True).start()

    def error(self) -> str:
        """Why the stream ended early, or "" if it has not."""
        return super().error() or "".join(self._faults)
