# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that describe an input, and their limits. Each takes a value or its text."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from ._errors import OptionError, option
from ._quantities import MAX_HZ, MAX_TIME_S, MIN_RATE_HZ, parse_hz, parse_seconds, parse_time
from ._sample_types import SampleType

MAX_CHANNELS = 65536
MAX_PAIRS = 1 << 20

Pairs = tuple[tuple[float, float], ...]

Gains = tuple[tuple[str, float], ...]
"""A radio's gain elements, by name. The overall gain has the name "", and comes first."""

Check = Callable[[Any], Any]
"""Gives an option's value, or raises ValueError or TypeError."""


def _within(value: float, low: float, high: float, given: object) -> float:
    if not low <= value <= high:
        raise ValueError(f"must be from {low:.12g} to {high:.12g}, not {given}")
    return value


def number(parse: Callable[[str], float], low: float, high: float) -> Check:
    return lambda given: _within(
        parse(given) if isinstance(given, str) else float(given), low, high, given
    )


def whole(low: int, high: int) -> Check:
    def check(given: Any) -> float:
        try:
            value = int(given) if isinstance(given, str) else operator.index(given)
        except (TypeError, ValueError):
            raise ValueError(f"{given!r} is not a whole number") from None
        return _within(value, low, high, given)

    return check


frequency = number(parse_hz, -MAX_HZ, MAX_HZ)


def pairs(form: str, second: Check, is_sound: Callable[[Any, Any], bool], rule: str) -> Check:
    """A list of a frequency and a number, or its text, with commas between the pairs."""

    def check(given: Any) -> Pairs:
        parts = [each.split(":") for each in given.split(",")] if isinstance(given, str) else given
        if any(np.ndim(each) != 1 or len(each) != 2 for each in parts):
            raise ValueError(f"must be a list of {form}")
        found = tuple((frequency(a), second(b)) for a, b in parts)
        if len(found) > MAX_PAIRS:
            raise ValueError(f"must have at most {MAX_PAIRS} of {form}")
        for before, pair in zip((*found[:1], *found), found):
            if not is_sound(before, pair):
                raise ValueError(f"{rule}, unlike {pair[0]:.12g}:{pair[1]:.12g}")
        return found

    return check


channel_list = pairs(
    "CENTER:WIDTH", number(parse_hz, 0, MAX_HZ), lambda _, b: b[1] > 0, "a width must be over 0"
)


def frequency_range(
    given: Any, least_hz: float = -MAX_HZ, hint_for_three: str = ""
) -> tuple[float, float]:
    ends = given.split(":") if isinstance(given, str) else list(given)
    if len(ends) != 2:
        hint = hint_for_three * (len(ends) == 3)
        raise ValueError(f"must be LOW:HIGH, such as 88M:108M, not {given}{hint}")
    low_hz, high_hz = map(number(parse_hz, least_hz, MAX_HZ), ends)
    if low_hz >= high_hz:
        raise ValueError(f"must have its lower frequency first, not {given}")
    return low_hz, high_hz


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
        _within(db, -1000, 1000, given)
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


def checked(checks: Mapping[str, Check], **given: Any) -> dict[str, Any]:
    """The values of the options that are not None."""
    values = {}
    for keyword, value in given.items():
        try:
            if value is not None:
                values[keyword] = checks[keyword](value)
        except (TypeError, ValueError, OverflowError) as error:
            raise OptionError(f"{option(keyword)}: {error}") from None
    return values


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
