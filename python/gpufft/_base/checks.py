# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks of options, and their limits. Each takes a value or its text."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .errors import OptionError, option
from .quantities import MAX_HZ, parse_hz

MAX_PAIRS = 1 << 20
Pairs = tuple[tuple[float, float], ...]
Check = Callable[[Any], Any]
"""Gives an option's value, or raises ValueError or TypeError."""


def within(value: float, low: float, high: float, given: object) -> float:
    if not low <= value <= high:
        raise ValueError(f"must be from {low:.12g} to {high:.12g}, not {given}")
    return value


def number(parse: Callable[[str], float], low: float, high: float) -> Check:
    return lambda given: within(
        parse(given) if isinstance(given, str) else float(given), low, high, given
    )


def whole(low: int, high: int) -> Check:
    def check(given: Any) -> float:
        try:
            value = int(given) if isinstance(given, str) else operator.index(given)
        except (TypeError, ValueError):
            raise ValueError(f"{given!r} is not a whole number") from None
        return within(value, low, high, given)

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
