# SPDX-License-Identifier: GPL-3.0-or-later
"""What captures and the network share: samples in packets, with the marks between them."""

from __future__ import annotations

import logging
from typing import NamedTuple, TypedDict

from .. import _core
from .._base import OptionError, option
from ._options import Overrides
from ._recording import Capture
from ._sample_types import Bytes

log = logging.getLogger(__name__)

VITA_49 = "VITA 49"
_START_OF_1980_S = 315532800


class Mark(NamedTuple):
    """As gpufft_packet_mark. A rate or a centre of 0 is not known."""

    offset: int
    is_break: bool
    lost_samples: int
    time: tuple[int, float]
    rate_hz: float
    center_hz: float

    def capture(self, sample_start: int) -> Capture:
        capture = Capture(sample_start, self.center_hz or None, lost_samples=self.lost_samples)
        # A file of bare packets has no clock but their stamps, and counts from 0 without one.
        if self.time[0] >= _START_OF_1980_S:
            capture._set_time(*self.time)
        return capture


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        log.warning("%s", warning)


def read_packets(
    packets: _core.PacketReceiver | _core.PacketFile, out: Bytes
) -> tuple[int, list[Mark]]:
    count, marks, warnings = packets.read(out)
    warn(warnings)
    return count, list(map(Mark._make, marks))


class Stated(TypedDict):
    """What the user says of a stream, as packet_source takes it."""

    bits: int
    byte_order: str
    sample_rate: float
    center_freq: float
    overrides: list[str]


def stated(given: Overrides, is_vita49: bool = True) -> Stated:
    """A format stands in for a missing context. It wins only if it names a byte order."""
    bits, byte_order, named = given.bits, given.byte_order, given.format if is_vita49 else None
    if named and named.name.removesuffix("_be") not in ("cs8", "cs16", "cf32"):
        raise OptionError(
            f"VITA 49 is read as cs8, cs16 or cf32: leave out {option('format', named.name)}"
        )
    if named and named.names_order:
        bits = bits or named.bits
        byte_order = byte_order or ("big" if named.big_endian else "little")
    wins = {"bits": bits, "sample_rate": given.sample_rate, "center_freq": given.center_freq}
    return Stated(
        bits=bits or (named.bits if named else 0),
        byte_order=byte_order or "auto",
        sample_rate=given.sample_rate or 0,
        center_freq=given.center_freq or 0,
        overrides=[name for name, value in wins.items() if value is not None],
    )


def refuse_their_options(given: Overrides) -> None:
    """For an input that is no packets."""
    if given.bits or given.byte_order:
        raise OptionError(
            f"{option('bits')} and {option('byte_order')} describe VITA 49 packets: "
            f"describe raw samples as {option('format', 'cs16_be')} does"
        )


def sum_up(counts: _core.PacketCounts) -> None:
    kinds = {kind: getattr(counts, kind) for kind in ("lost", "late", "repeated", "malformed")}
    if counts.lost_samples or any(kinds.values()):
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        log.warning("packets: %s; %d samples are missing", listed, counts.lost_samples)
