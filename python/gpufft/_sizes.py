# SPDX-License-Identifier: GPL-3.0-or-later
"""Which transform lengths are fast."""

from __future__ import annotations

import operator

from . import _core


def whole_number(argument: str, value: int, least: int) -> int:
    """`value` as an int that the C layer can take, or a ValueError that names the argument."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{argument} must be a whole number, not {value!r}") from None
    if not least <= number < 2**64:
        raise ValueError(f"{argument} must be at least {least} and fit in 64 bits, not {number}")
    return number


def optimal_size(n: int) -> int:
    """The least 2^a 3^b 5^c 7^d that is at least n. ValueError if that is beyond 64 bits."""
    return _core.optimal_size(whole_number("n", n, 0))


def size_class(n: int) -> str:
    """How hard a length is: "small_primes" (up to 7), "other_primes" (up to 127) or "bluestein"."""
    return ("small_primes", "other_primes", "bluestein")[_core.size_class(whole_number("n", n, 1))]
