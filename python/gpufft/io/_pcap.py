# SPDX-License-Identifier: GPL-3.0-or-later
"""Packet captures. Their samples may be packed or in fragments, so they are copied out once."""

from __future__ import annotations

import os
import tempfile
from contextlib import ExitStack
from typing import BinaryIO

import numpy as np

from .. import _core
from ._errors import InputError, OptionError, option
from ._layout import Extents, Layout
from ._options import Overrides
from ._packets import read_packets, sum_up, vita49_format
from ._quantities import format_si
from ._recording import Capture, Contents
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

_STEP_BYTES = 1 << 20


def is_capture(descriptor: int) -> bool:
    head = os.pread(descriptor, 12, 0)
    is_pcapng = head[:4] == b"\n\r\r\n"
    magic = head[8:] if is_pcapng else head[:4]
    known = {"1a2b3c4d"} if is_pcapng else {"a1b2c3d4", "a1b23c4d"}
    return magic.hex() in known or magic[::-1].hex() in known


def _choose_stream(descriptor: int, given: Overrides) -> _core.PacketStream:
    streams = _core.survey_packets(descriptor)
    if not streams:
        raise InputError("the capture holds no VITA 49 packets with samples, over UDP")
    streams.sort(key=lambda each: (each.stream_id, each.port, each.address))
    try:
        return streams[given.choose_channel(len(streams))]
    except OptionError as error:
        listed = "; ".join(
            f"{channel} is stream {each.stream_id} to {each.address}, port {each.port}"
            for channel, each in enumerate(streams)
        )
        raise OptionError(f"{error} ({listed})") from None


def _copy(
    packets: _core.PacketFile, copy: BinaryIO, sample_bytes: int, rate_hz: float | None
) -> list[Capture]:
    """With a `rate_hz`, it refuses any other."""
    captures: list[Capture] = []
    step = np.empty(_STEP_BYTES, np.uint8)
    while True:
        count, marks = read_packets(packets, step)
        for mark in marks:
            start = copy.tell() // sample_bytes + mark.offset
            if rate_hz and mark.rate_hz != rate_hz:
                raise InputError(
                    f"the rate changes to {format_si(mark.rate_hz, 'S/s', 10)} at sample {start}: "
                    f"to read one part, give its {option('sample_rate')}"
                )
            if mark.is_break:
                captures.append(mark.capture(start))
        if not count:
            return captures
        try:
            copy.write(step[: count * sample_bytes].data)
            copy.flush()
        except OSError as error:
            cause = f"{error.strerror}: set TMPDIR to a folder with room for the capture's samples"
            raise OSError(error.errno, cause, tempfile.gettempdir()) from error


def read_capture(file: BinaryIO, given: Overrides) -> Contents:
    assumed = vita49_format(given)
    stream = _choose_stream(file.fileno(), given)
    bits = stream.bits or (SampleType.parse(assumed).bits if assumed else 0)
    if not bits and not stream.refusal:
        raise OptionError(
            "the capture has no context packet that gives the bits of its samples: "
            f"give {option('format', 'cs16')} or cs8"
        )
    stored = SampleType.parse("cs8" if max(bits, stream.most_bits) <= 8 else "cs16")
    packets = _core.PacketFile(file.fileno(), stream, stored.name, bits, given.sample_rate or 0)
    with ExitStack() as on_failure:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        only_hz = None if given.sample_rate else stream.sample_rate
        captures = _copy(packets, copy, stored.bytes, only_hz)
        on_failure.pop_all()
    sum_up(packets.counts)
    extents = Extents()
    extents.append(0, copy.tell())
    return Contents(
        FileSource(Layout(copy, extents, Encoding(stored), is_copy=True)),
        f"VITA 49 stream {stream.stream_id}, {bits} bits",
        stream.sample_rate or None,
        captures,
    )
