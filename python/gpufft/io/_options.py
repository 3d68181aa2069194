# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that describe an input, and their limits. Each takes a value or its text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .._base import (
    MAX_HZ,
    MAX_TIME_S,
    MIN_RATE_HZ,
    Check,
    OptionError,
    frequency,
    number,
    option,
    parse_hz,
    parse_seconds,
    parse_time,
    whole,
    within,
)
from ._sample_types import SampleType

MAX_CHANNELS = 65536


Gains = tuple[tuple[str, float], ...]
"""A radio's gain elements, by name. The overall gain has the name "", and comes first."""


def _time(given: Any) -> Any:
    text_or_seconds = given.isoformat() if isinstance(given, datetime) else given
    return number(parse_time, 0, MAX_TIME_S)(text_or_seconds)


def _bits(given: Any) -> int:
    bits = int(whole(-(2**63), 2**63)(given))
    if bits not in (*range(4, 17), 32):
        raise ValueError(f"must be from 4 to 16, or 32 for floats, not {given}")
    return bits


def _byte_order(given: Any) -> str:
    if str(given).lower() not in ("big", "little"):
        raise ValueError(f"must be big or little, not {given}")
    return str(given).lower()


def _gains(given: Any) -> Gains:
    """A number, a mapping of names to numbers, or text such as "30,AMP=0"."""
    if isinstance(given, str):
        parts = [each.rpartition("=")[::2] for each in given.split(",")]
    else:
        parts = list(given.items()) if isinstance(given, Mapping) else [("", given)]
    try:
        gains = [(str(name).strip(), float(db)) for name, db in parts]
    except ValueError:
        raise ValueError(f"must be DB, or NAME=DB with commas between, not {given}") from None
    if len({name.upper() for name, _ in gains}) < len(gains):
        raise ValueError(f"must give each gain once, with a point before decimals, not {given}")
    for _, db in gains:
        within(db, -1000, 1000, given)
    return tuple(sorted(gains, key=lambda each: bool(each[0])))


INPUT_CHECKS: dict[str, Check] = {
    "format": lambda given: SampleType.parse(str(given)),
    "sample_rate": number(parse_hz, MIN_RATE_HZ, MAX_HZ),
    "center_freq": number(parse_hz, -MAX_HZ, MAX_HZ),
    "time": _time,
    "channel": whole(0, MAX_CHANNELS - 1),
    "bits": _bits,
    "byte_order": _byte_order,
    "gain": _gains,
    "settle": number(parse_seconds, 0, 5),
    "freq_offset": frequency,
}


@dataclass(frozen=True)
class Overrides:
    """What the user said about the input. It wins over what the input says."""

    format: SampleType | None = None
    sample_rate: float | None = None
    center_freq: float | None = None
    time: float | None = None
    channel: int | None = None
    gain: Gains | None = None
    settle: float | None = None
    bits: int | None = None
    byte_order: str | None = None
    freq_offset: float | None = None

    def choose_channel(self, channels: int) -> int:
        if self.channel is None and channels > 1:
            raise OptionError(
                f"the input has {channels} channels: "
                f"choose one with {option('channel')} 0 to {channels - 1}"
            )
        if (self.channel or 0) >= channels:
            raise OptionError(
                f"{option('channel')} must be below {channels}, the input's number of channels"
            )
        return self.channel or 0
