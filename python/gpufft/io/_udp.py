# SPDX-License-Identifier: GPL-3.0-or-later
"""Packets from the network as an input: udp://HOST:PORT."""

from __future__ import annotations

import logging
import math
import time
from contextlib import ExitStack
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from .. import _core
from ._errors import OptionError, option
from ._options import Check, Overrides, whole
from ._packets import Mark, read_packets, sum_up, vita49_format
from ._quantities import format_si
from ._recording import Capture, Contents
from ._sample_types import Bytes, Encoding, SampleType
from ._sources import Pipe
from ._stamps import Stamp

log = logging.getLogger(__name__)

SCHEME = "udp://"
_RATE_WAIT_S = 10.0
_FIRST_READ_BYTES = 1 << 16
_SETTINGS: dict[str, Check] = {
    "protocol": str,
    "stream_id": lambda text: whole(0, 2**32 - 1)(int(text, 16) if text[:2] == "0x" else text),
    "bits": whole(4, 16),
    "interface": str,
    "buffer_bytes": whole(1, 2**32),
}


def _split(address: str) -> tuple[str, int, dict[str, Any]]:
    try:
        parts = urlsplit(address)
        if not parts.hostname or parts.port is None or parts.path.strip("/") or parts.fragment:
            raise ValueError("it needs this machine's address and a port, as in udp://0.0.0.0:4991")
        settings = {}
        for name, text in parse_qsl(parts.query, keep_blank_values=True):
            if name not in _SETTINGS:
                raise ValueError(f"{name} is none of {', '.join(_SETTINGS)}")
            settings[name] = _SETTINGS[name](text)
        return parts.hostname, parts.port, settings
    except ValueError as error:
        raise OptionError(f"{address}: {error}") from None


class PacketPipe(Pipe):
    """A pipe whose stamps come with its samples. It is made once the first of them are here."""

    def __init__(
        self, name: str, receiver: _core.PacketReceiver, stored: SampleType, given: Overrides
    ) -> None:
        self.name = name
        self.encoding = Encoding(stored)
        self.lost_samples = 0
        """Among those whose stamps have been taken."""
        self._receiver, self._given = receiver, given
        self._held, self._held_marks = self._await_rate()
        first = self._held_marks[0]
        self._first_center_hz = first.center_hz
        self.rate_hz = given.sample_rate or first.rate_hz
        self.captures = [first.capture(0)]
        """One for each tuning so far."""
        self.time: float | None = None
        """Of the sample from which the stamps are counted."""
        self._shift_s = 0.0
        self._marks: list[tuple[int, Mark]] = []

    def _await_rate(self) -> tuple[Bytes, list[Mark]]:
        """The first samples whose rate is known."""
        samples, sample_bytes = np.empty(_FIRST_READ_BYTES, np.uint8), self.encoding.bytes
        deadline_s = math.inf
        while time.monotonic() < deadline_s:
            count, marks = read_packets(self._receiver, samples)
            if marks := [each for each in marks if each.rate_hz]:
                first = marks[0].offset
                marks = [each._replace(offset=each.offset - first) for each in marks]
                return samples[first * sample_bytes : count * sample_bytes], marks
            if count:
                deadline_s = min(deadline_s, time.monotonic() + _RATE_WAIT_S)
        raise OptionError(f"no context packet gives the sample rate: give {option('sample_rate')}")

    def read(
        self, first: int, most: int, ring: Bytes, place: int, count: int
    ) -> tuple[int, bool, int]:
        """As a pipe's reader. The stream ends where its rate changes."""
        sample_bytes = self.encoding.bytes
        room = ring[place * sample_bytes :][: min(most, count) * sample_bytes]
        # A fast stream overflows the queue while the device is being made ready.
        if self._held_marks and self._receiver.skip_backlog():
            self._held, self._held_marks = self._held[:0], []
        if len(self._held):
            size_bytes = min(len(room), len(self._held))
            room[:size_bytes], self._held = np.split(self._held, [size_bytes])
            count, marks, self._held_marks = size_bytes // sample_bytes, self._held_marks, []
        else:
            count, marks = read_packets(self._receiver, room)
        for mark in marks:
            if mark.rate_hz != self.rate_hz and not self._given.sample_rate:
                changed = format_si(mark.rate_hz, "S/s", 10)
                log.warning("the sender's rate has changed to %s, so the input ends here", changed)
                return min(mark.offset, count), True, 0
            self._marks.append((first + mark.offset, mark))
        return count, False, 0

    def rest(self) -> None:
        pass

    def take_stamps(self, first: int) -> list[Stamp]:
        """Those that have come since the last call, counted from sample number `first`."""
        head, stamps = self.captures[0], []
        for sample, mark in self._marks:
            if sample == 0 and self._given.time is not None:
                self._shift_s = self._given.time - sum(mark.time)
            center_hz = mark.center_hz or head.center_freq
            if mark.center_hz and self._given.center_freq is not None:
                moved_hz = mark.center_hz - (self._first_center_hz or mark.center_hz)
                center_hz = self._given.center_freq + moved_hz
            if center_hz != self.captures[-1].center_freq:
                self.captures.append(Capture(sample, center_hz))
            self.lost_samples += mark.lost_samples if sample > first else 0
            since_s = mark.time[1] + self._shift_s + max(0, first - sample) / self.rate_hz
            if sample <= first:
                self.time = mark.time[0] + since_s
            stamps.append(Stamp(max(0, sample - first), center_hz, (mark.time[0], since_s)))
        self._marks.clear()
        return stamps

    def close(self) -> None:
        sum_up(self._receiver.counts)
        self._receiver.close()


def parse_address(address: str, given: Overrides) -> tuple[str, int, SampleType, dict[str, Any]]:
    """The host, the port, the type that the samples are given in, and the address's settings."""
    host, port, settings = _split(address)
    if given.channel:
        raise OptionError(f"leave out {option('channel')}, and add ?stream_id=N to the address")
    protocol = settings.get("protocol", "vita49")
    if protocol not in ("raw", "sequence"):
        stored = SampleType.parse(vita49_format(given) or "cs16")
    elif given.format and given.sample_rate:
        stored = given.format
    else:
        raise OptionError(f"{protocol} packets need {option('format')} and {option('sample_rate')}")
    return host, port, stored, settings | {"protocol": protocol}


def listen(address: str, given: Overrides) -> Contents:
    """Waits for the first samples."""
    host, port, stored, settings = parse_address(address, given)
    protocol = settings["protocol"]
    try:
        receiver = _core.PacketReceiver(host, port, stored.name, given.sample_rate or 0, **settings)
    except ValueError as error:
        raise OptionError(f"{address}: {error}") from None
    with ExitStack() as on_failure:
        on_failure.callback(receiver.close)
        log.info("listening on %s, port %d", host, receiver.port)
        source = PacketPipe(address, receiver, stored, given)
        on_failure.pop_all()
    encoding = "VITA 49" if protocol == "vita49" else f"{protocol} {stored.name}"
    return Contents(source, encoding, source.rate_hz, source.captures)
