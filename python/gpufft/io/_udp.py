# SPDX-License-Identifier: GPL-3.0-or-later
"""Packets from the network as an input: udp://HOST:PORT."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from .. import _core
from .._base import Check, OptionError, format_si, option, whole
from ._options import INPUT_CHECKS, Overrides
from ._packets import VITA_49, Mark, Stated, read_packets, stated, sum_up, warn
from ._recording import Capture, Contents
from ._sample_types import Bytes, Encoding, SampleType
from ._sources import Pipe
from ._stamps import Stamp

log = logging.getLogger(__name__)

SCHEME = "udp://"
_SETTINGS: dict[str, Check] = {
    "protocol": str,
    "stream_id": lambda text: whole(0, 2**32 - 1)(int(text, 16) if text[:2] == "0x" else text),
    "bits": INPUT_CHECKS["bits"],
    "byte_order": INPUT_CHECKS["byte_order"],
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


def no_rate() -> OptionError:
    return OptionError(f"no context packet gives the sample rate: give {option('sample_rate')}")


class PacketPipe(Pipe):
    """A pipe whose stamps come with its samples. It is made once the first of them are here."""

    def __init__(
        self, name: str, receiver: _core.PacketReceiver, stored: SampleType, given: Overrides
    ) -> None:
        self.name = name
        self.lost_samples = 0
        """Among those whose stamps have been taken."""
        self._receiver, self._given = receiver, given
        while not (first := receiver.info).has_begun:
            warn(receiver.await_stream())
        if not first.sample_rate:
            raise no_rate()
        if first.bits > 16 or (first.bits > 8 and stored.bits == 8):
            stored = SampleType.parse("cf32" if first.bits > 16 else "cs16")
            receiver.set_format(stored.name)
        self.encoding, self.rate_hz = Encoding(stored), first.sample_rate
        # A mark comes only with a sample.
        self._held = np.empty(stored.bytes, np.uint8)
        _, self._held_marks = read_packets(receiver, self._held)
        self.captures = [self._held_marks[0].capture(0)]
        """One for each tuning so far."""
        self.time: float | None = None
        """Of the sample from which the stamps are counted."""
        self._shift_s = 0.0
        self._marks: list[tuple[int, Mark]] = []

    def read(
        self, first: int, most: int, ring: Bytes, place: int, count: int
    ) -> tuple[int, bool, int]:
        """As a pipe's reader. The stream ends where its rate changes."""
        sample_bytes = self.encoding.bytes
        room = ring[place * sample_bytes :][: min(most, count) * sample_bytes]
        # A fast stream overflows the queue while the device is being made ready.
        if self._held_marks and self._receiver.skip_backlog():
            self._held_marks = []
        if self._held_marks:
            room[:sample_bytes] = self._held
            count, marks, self._held_marks = 1, self._held_marks, []
        else:
            count, marks = read_packets(self._receiver, room)
        for mark in marks:
            if mark.rate_hz != self.rate_hz:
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
            is_given = self._given.center_freq is not None
            center_hz = mark.center_hz if is_given else mark.center_hz or head.center_freq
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
        sum_up(self._receiver.info.counts)
        self._receiver.close()


def parse_address(
    address: str, given: Overrides
) -> tuple[str, int, SampleType, Stated, dict[str, Any]]:
    """The host, the port, the type to ask for, what is said of the stream, and other settings."""
    host, port, settings = _split(address)
    if given.channel:
        raise OptionError(f"leave out {option('channel')}, and add ?stream_id=N to the address")
    given = replace(
        given, **{name: settings.pop(name) for name in ("bits", "byte_order") if name in settings}
    )
    protocol = settings.setdefault("protocol", "vita49")
    is_vita49 = protocol not in ("raw", "sequence")
    if is_vita49:
        stored = SampleType.parse("cs8" if given.format and given.format.bits == 8 else "cs16")
    elif given.format and given.sample_rate:
        stored = given.format
    else:
        raise OptionError(f"{protocol} packets need {option('format')} and {option('sample_rate')}")
    return host, port, stored, stated(given, is_vita49), settings


def listen(address: str, given: Overrides) -> Contents:
    """Waits for the first samples."""
    host, port, stored, said, settings = parse_address(address, given)
    protocol = settings["protocol"]
    try:
        receiver = _core.PacketReceiver(host, port, stored.name, said, **settings)
    except ValueError as error:
        raise OptionError(f"{address}: {error}") from None
    with ExitStack() as on_failure:
        on_failure.callback(receiver.close)
        log.info("listening on %s, port %d", host, receiver.info.port)
        source = PacketPipe(address, receiver, stored, given)
        on_failure.pop_all()
    encoding = VITA_49 if protocol == "vita49" else f"{protocol} {stored.name}"
    return Contents(source, encoding, source.rate_hz, source.captures)
