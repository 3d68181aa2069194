# SPDX-License-Identifier: GPL-3.0-or-later
"""Packets from the network as an input: udp://HOST:PORT."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .. import _blocks
from .._base import Check, OptionError, making_blocks, option, relay_log, whole
from ._options import INPUT_CHECKS, Overrides
from ._packets import VITA_49, stated, sum_up
from ._player import Part
from ._recording import Capture, Contents
from ._sample_types import Encoding, SampleType
from ._sources import Source

log = logging.getLogger(__name__)

SCHEME = "udp://"
# Before any packet has come, floats hold whatever will be sent. Above this rate they cost too
# much, and nobody sends them.
_MOST_FLOAT_RATE_HZ = 25e6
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


class Packets(Source):
    def __init__(self, name: str, block: _blocks.packet_source, time_s: float | None) -> None:
        self.name, self.encoding = name, Encoding(SampleType.parse(block.format()))
        self._block: _blocks.packet_source | None = block
        self._time_s, self.dates_itself = time_s, time_s is None
        self.bandwidth_hz = block.bandwidth()

    @property
    def block(self) -> _blocks.packet_source:
        if self._block is None:
            raise ValueError("the socket is closed")
        return self._block

    def play(self, part: Part, **options: Any) -> Any:
        _blocks._control.take_only(
            self.block, part.first, part.samples, math.inf, self._time_s, part.keeps_rate
        )
        return self.block

    def counters(self) -> dict[str, Callable[[], int]]:
        return {
            "lost packet(s)": self.block.lost_packets,
            "packet(s) that could not be read": self.block.malformed_packets,
        }

    def close(self) -> None:
        block, self._block = self._block, None
        if block:
            sum_up(
                block.lost_packets(),
                block.late_packets(),
                block.repeated_packets(),
                block.malformed_packets(),
                block.lost_samples(),
            )


def _format(protocol: str, given: Overrides, bits: int, waits: bool) -> str:
    if protocol in ("raw", "sequence"):
        if not (given.format and given.sample_rate):
            needed = f"{option('format')} and {option('sample_rate')}"
            raise OptionError(f"{protocol} packets need {needed}")
        return given.format.name
    if waits:
        return "auto" if protocol == "vita49" else "cs16"
    if bits > 16 or (given.sample_rate or 0) <= _MOST_FLOAT_RATE_HZ:
        return "cf32"
    return "cs8" if given.format and given.format.bits == 8 else "cs16"


def listen(address: str, given: Overrides, waits: bool) -> Contents:
    """It `waits` for the first samples, and always does if only they can give the rate."""
    host, port, settings = _split(address)
    if given.channel:
        raise OptionError(f"leave out {option('channel')}, and add ?stream_id=N to the address")
    given = replace(
        given, **{name: settings.pop(name) for name in ("bits", "byte_order") if name in settings}
    )
    protocol, waits = settings.setdefault("protocol", "vita49"), waits or not given.sample_rate
    said = stated(given, protocol == "vita49")
    settings["format"] = _format(protocol, given, said["bits"], waits)
    settings["stream_ids"] = settings.pop("stream_id", None)
    try:
        with making_blocks():
            block = _blocks.packet_source(
                host, port, always_dated=True, device="cpu", **said, **settings
            )
    except OptionError as error:
        raise OptionError(f"{address}: {error}") from None
    log.info("listening on %s, port %d", host, block.port())
    # Each call sleeps for a moment.
    while waits and not block.await_stream(0):
        relay_log(block)
    relay_log(block)
    if not (rate_hz := given.sample_rate or block.sample_rate()):
        raise OptionError(f"no context packet gives the sample rate: give {option('sample_rate')}")
    encoding = VITA_49 if protocol == "vita49" else f"{protocol} {block.format()}"
    first = Capture(0, block.center_freq() or None, block.time() or None)
    return Contents(Packets(address, block, given.time), encoding, rate_hz, [first])
