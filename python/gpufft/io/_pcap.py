# SPDX-License-Identifier: GPL-3.0-or-later
"""Captures and files of bare packets. Their samples may be packed, so they are copied out once."""

from __future__ import annotations

import logging
import struct
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from .. import _core
from .._base import InputError, OptionError, format_si, option
from ._layout import Extents, Layout
from ._options import Overrides
from ._packets import VITA_49, stated, sum_up
from ._recording import Capture, Contents
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

_START_OF_1980_S = 315532800
_STEP_BYTES = 1 << 20
# A file is bare VITA 49 if so many of its first packets each have the count after an earlier one.
_FIRST_PACKETS, _FOLLOWERS = 200, 4
_COUNT_BITS = 15 << 16


def is_bare(read_at: Callable[[int, int], bytes], size_bytes: int) -> bool:
    """VITA 49 has no signature. But each header gives the place of the next, and the counts run."""
    at, followers, has_class = 0, 0, False
    counts: dict[tuple[int, int], int] = {}
    for _ in range(_FIRST_PACKETS):
        if at + 8 > size_bytes:
            return at == size_bytes and (has_class or followers > 0)
        header, stream_id = struct.unpack(">II", read_at(8, at))
        kind, count, words = header >> 28, header >> 16 & 15, header & 0xFFFF
        if kind > 7 or words < 2:
            return False
        stream = (header & ~_COUNT_BITS, stream_id if kind else 0)
        followers += counts.get(stream) == (count - 1) % 16
        if followers == _FOLLOWERS:
            return True
        counts[stream], at = count, at + 4 * words
        has_class |= header >> 27 == 0b00011
    return False


def _choose_stream(descriptor: int, given: Overrides) -> _core.PacketStream:
    streams = _core.packet_streams(descriptor)
    if not streams:
        raise InputError("the capture holds no VITA 49 packets with samples")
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
        count, marks, warnings = packets.read(step)
        for warning in warnings:
            log.warning("%s", warning)
        for offset, is_break, lost_samples, time, marked_hz, center_hz in marks:
            start = copy.tell() // sample_bytes + offset
            if rate_hz and marked_hz != rate_hz:
                raise InputError(
                    f"the rate changes to {format_si(marked_hz, 'S/s', 10)} at sample {start}: "
                    f"to read one part, give its {option('sample_rate')}"
                )
            if is_break:
                captures.append(Capture(start, center_hz or None, lost_samples=lost_samples))
                # Bare packets have no clock but their stamps, and count from 0 without one.
                if time[0] >= _START_OF_1980_S:
                    captures[-1]._set_time(*time)
        if not count:
            return captures
        try:
            copy.write(step[: count * sample_bytes].data)
            copy.flush()
        except OSError as error:
            cause = f"{error.strerror}: set TMPDIR to a folder with room for the capture's samples"
            raise OSError(error.errno, cause, tempfile.gettempdir()) from error


def read_capture(file: BinaryIO, given: Overrides) -> Contents:
    # Its centres are moved as those of any recording are.
    said = stated(replace(given, center_freq=None))
    stream = _choose_stream(file.fileno(), given)
    bits = most_bits = said["bits"]
    if stream.bits and "bits" not in said["overrides"]:
        bits, most_bits = stream.bits, stream.most_bits
    if not bits and not stream.refusal:
        raise OptionError(
            "the capture has no context packet that gives the bits of its samples"
            + (
                f", and they look like floats: give {option('format', 'cf32')}"
                if stream.seems_floats
                else f": give {option('format', 'cs16')}, cs8 or cf32, or {option('bits')}"
            )
        )
    stored = SampleType.parse("cs8" if most_bits <= 8 else "cs16" if most_bits <= 16 else "cf32")
    packets = _core.PacketFile(file.fileno(), stream, stored.name, said)
    with ExitStack() as on_failure:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        only_hz = None if given.sample_rate else stream.sample_rate
        captures = _copy(packets, copy, stored.bytes, only_hz)
        on_failure.pop_all()
    sum_up(*packets.counts())
    extents = Extents()
    extents.append(0, copy.tell())
    source = FileSource(Layout(copy, extents, Encoding(stored), is_copy=True))
    source.bandwidth_hz = stream.bandwidth
    return Contents(
        source,
        f"{VITA_49} stream {stream.stream_id}, {bits} bits",
        stream.sample_rate or None,
        captures,
    )
