# SPDX-License-Identifier: GPL-3.0-or-later
"""The headers that GNU Radio's File Meta Sink writes, one for each segment of its stream."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Any, NamedTuple

from .._base import MAX_HZ, MAX_TIME_S, InputError
from ._pmt import read_dictionary

_FIXED_BYTES = 149
_MAX_EXTRA_BYTES = 1 << 20
# The key that was set last comes first.
_MAGIC = re.compile(
    rb"[\x07\x09]\x07\x02\x00(\x04(strt|size|type|cplx)|\x05bytes|\x07(rx_rate|rx_time|version))"
)
_KEYS = (b"strt", b"bytes", b"size", b"type", b"cplx", b"rx_rate", b"rx_time")


class Header(NamedTuple):
    header_bytes: int
    segment_bytes: int
    """0 until the sink has finished the segment."""
    item: tuple[int, int, bool]
    """Its bytes, the code of its type, and whether it is complex."""
    rate_hz: float
    """In items a second."""
    time: tuple[int, float]
    center_hz: float | None


def is_header(descriptor: int, offset: int = 0) -> bool:
    return bool(_MAGIC.match(os.pread(descriptor, 12, offset)))


@lru_cache(1)
def _center_hz(extra: bytes) -> float | None:
    """The extra dictionary holds the latest tag of each key, and rarely changes."""
    tags = read_dictionary(extra) if extra else {}
    if tags is None:
        raise InputError("its extra dictionary is damaged")
    center_hz: Any = tags.get(b"rx_freq")
    is_center = type(center_hz) in (int, float) and abs(center_hz) <= MAX_HZ
    return float(center_hz) if is_center else None


def _parse(descriptor: int, offset: int) -> Header:
    fixed = os.pread(descriptor, _FIXED_BYTES, offset)
    if len(fixed) < _FIXED_BYTES:
        raise InputError("it is cut short")
    fields = read_dictionary(fixed)
    if not fields:
        raise InputError("it is damaged")
    if fields.get(b"version") != 0:
        raise InputError(f"it has version {fields.get(b'version')!r:.20}, not 0")
    values: list[Any] = [fields.get(key) for key in _KEYS]
    for key, value, kind in zip(_KEYS, values, (int, int, int, int, bool, float, tuple)):
        if type(value) is not kind:
            raise InputError(f"its {key.decode()} is missing or has the wrong type")
    header_bytes, segment_bytes, item_bytes, code, is_complex, rate_hz, time = values
    if tuple(map(type, time)) != (int, float) or not 0 <= time[0] + time[1] <= MAX_TIME_S:
        raise InputError(f"its rx_time, {time!r:.60}, is no time")
    if item_bytes < 1 or segment_bytes < 0 or segment_bytes % item_bytes:
        raise InputError(f"its {segment_bytes} bytes are not whole items of {item_bytes} bytes")
    extra_bytes = header_bytes - _FIXED_BYTES
    if not 0 <= extra_bytes <= _MAX_EXTRA_BYTES:
        most = _FIXED_BYTES + _MAX_EXTRA_BYTES
        raise InputError(f"its length, {header_bytes} bytes, is not from {_FIXED_BYTES} to {most}")
    extra = os.pread(descriptor, extra_bytes, offset + _FIXED_BYTES)
    if len(extra) < extra_bytes:
        raise InputError("it is cut short")
    item = (item_bytes, code, is_complex)
    return Header(header_bytes, segment_bytes, item, rate_hz, time, _center_hz(extra))


def read_header(descriptor: int, offset: int) -> Header:
    try:
        return _parse(descriptor, offset)
    except InputError as error:
        cause = f"File Meta Sink's header at byte {offset} cannot be read: {error}"
        raise InputError(cause) from None
