# SPDX-License-Identifier: GPL-3.0-or-later
"""SDRangel's .sdriq files: a header with a checksum, and then IQ samples."""

from __future__ import annotations

import logging
import os
import struct
import zlib
from dataclasses import replace
from typing import BinaryIO

from .._base import MAX_HZ, MAX_TIME_S, InputError
from ._layout import Extents, Layout
from ._options import Overrides
from ._recording import Capture, Contents
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

EXTENSION = ".sdriq"
TYPES = {16: SampleType.parse("cs16"), 24: replace(SampleType.parse("cs32"), full_scale=2.0**23)}
"""By SDRangel's number of bits."""

# The rate, the centre, the time, the bits, and the CRC-32 of all that comes before it.
_HEADER = struct.Struct("<IqQI4xI")


def _time_s(stamp: int) -> float | None:
    """Before 6.16.2 it counted seconds. As milliseconds, any of those would lie before 1972."""
    time_s = stamp if stamp <= MAX_TIME_S else stamp / 1000
    if time_s > MAX_TIME_S:
        log.warning("leaving out the .sdriq header's time, %d, which is no date", stamp)
    return float(time_s) if 0 < time_s <= MAX_TIME_S else None


def _is_header(header: bytes) -> bool:
    return len(header) == _HEADER.size and zlib.crc32(header[:-4]) == _HEADER.unpack(header)[-1]


def is_sdriq(head: bytes) -> bool:
    header = head[: _HEADER.size]
    return _is_header(header) and _HEADER.unpack(header)[3] in TYPES


def read_sdriq(file: BinaryIO, given: Overrides) -> Contents:
    header = os.pread(file.fileno(), _HEADER.size, 0)
    if len(header) < _HEADER.size:
        raise InputError(f"the .sdriq file is cut short within its header of {_HEADER.size} bytes")
    if not _is_header(header):
        raise InputError(
            "the .sdriq header fails its checksum, so it is damaged or older than SDRangel 4.2.1: "
            "repair it with SDRangel's rescuesdriq"
        )
    # A header may have been written again before any sample was. The last is the one that holds.
    start = _HEADER.size
    while _is_header(again := os.pread(file.fileno(), _HEADER.size, start)):
        header, start = again, start + _HEADER.size
    rate_hz, center_hz, stamp, bits, _ = _HEADER.unpack(header)
    if bits not in TYPES:
        raise InputError(f"the .sdriq header gives samples of {bits} bits, not 16 or 24")
    if abs(center_hz) > MAX_HZ:
        raise InputError(f"the .sdriq header's centre, {center_hz} Hz, is above {MAX_HZ:g} Hz")
    given.choose_channel(1)
    extents = Extents()
    extents.append(start, os.fstat(file.fileno()).st_size - start)
    return Contents(
        FileSource(Layout(file, extents, Encoding(given.format or TYPES[bits]))),
        f"SDRangel {given.format.name if given.format else f'{bits} bits'}",
        float(rate_hz) or None,
        [Capture(0, float(center_hz), _time_s(stamp))],
    )
