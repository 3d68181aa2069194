# SPDX-License-Identifier: GPL-3.0-or-later
"""The auxi chunk, in which radios' programs note how a WAV file was recorded."""

from __future__ import annotations

import logging
import re
import struct

from .._base import MAX_HZ, MAX_TIME_S, format_si
from ._recording import Capture

log = logging.getLogger(__name__)

_WRAP_HZ = 1 << 32
# What a conversion to 32 bits may leave of a number that does not fit.
_OVERFLOWS = (_WRAP_HZ - 1, _WRAP_HZ // 2, _WRAP_HZ // 2 - 1)
# People tune to round numbers. By chance, one centre in a thousand is round only once unwrapped.
_ROUND_HZ = 5000
_MOST_WRAPS = 5


def _from_xml(text: bytes) -> Capture:
    """SDR Console's. In the later files of a series, the time may be that of the first."""

    def attribute(name: bytes, most: float) -> float | None:
        found = re.search(rb"""\s%b\s*=\s*["'](\d{1,15}(?:\.\d+)?)["']""" % name, text)
        return float(found[1]) if found and 0 < float(found[1]) <= most else None

    is_later = attribute(b"Sequence", 1e15)
    time = None if is_later else attribute(b"UTCSeconds", MAX_TIME_S)
    return Capture(0, attribute(b"RadioCenterFreq", MAX_HZ), time)


def _from_binary(chunk: bytes, named_hz: float | None) -> Capture:
    """SpectraVue, SDR#, HDSDR, SDRuno and SDRangel write two times, and the centre in 32 bits."""
    year, center_hz = struct.unpack_from("<H30xI", chunk.ljust(36, b"\0"))
    if not (1970 <= year < 3000 and center_hz) or (named_hz or 0) >= _WRAP_HZ:
        return Capture()
    unwrapped = (center_hz + wraps * _WRAP_HZ for wraps in range(1, _MOST_WRAPS + 1))
    likelier_hz = next((each for each in unwrapped if each % _ROUND_HZ == 0), None)
    if center_hz != named_hz and (likelier_hz or center_hz in _OVERFLOWS):
        log.warning(
            "leaving out the WAV header's centre, %s: it seems to be what 32 bits kept of %s",
            format_si(center_hz, "Hz", 12),
            format_si(likelier_hz, "Hz", 12) if likelier_hz else "a higher one",
        )
        return Capture()
    return Capture(0, float(center_hz))


def read_auxi(chunk: bytes, named_hz: float | None) -> Capture:
    """`named_hz` is the centre in the file's name, which may be one that the chunk cannot hold."""
    # The XML is in UTF-16 or UTF-8, and what is wanted of it is ASCII.
    text = chunk.replace(b"\0", b"")
    return _from_xml(text) if b"<SDR-XML-Root" in text else _from_binary(chunk, named_hz)
