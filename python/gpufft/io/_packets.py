# SPDX-License-Identifier: GPL-3.0-or-later
"""What captures and the network share: what a user says of packets, and their troubles."""

from __future__ import annotations

import logging
from typing import TypedDict

from .._base import OptionError, option
from ._options import Overrides

log = logging.getLogger(__name__)

VITA_49 = "VITA 49"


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


def sum_up(lost: int, late: int, repeated: int, malformed: int, lost_samples: int) -> None:
    if any(counts := (lost, late, repeated, malformed, lost_samples)):
        text = "packets: %d lost, %d late, %d repeated, %d malformed; %d samples are missing"
        log.warning(text, *counts)
