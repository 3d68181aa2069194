# SPDX-License-Identifier: GPL-3.0-or-later
"""MIDAS Blue files: a header of 512 bytes, the samples, and an extended header of keywords."""

from __future__ import annotations

import logging
import math
import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from .._base import MAX_HZ, MAX_TIME_S, MIN_RATE_HZ, InputError
from ._layout import Extents, Layout
from ._options import Overrides
from ._recording import Capture, Contents
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

DETACHED = ".det"
HEADERS = (".tmp", ".prm", ".blue", ".cdif")
"""The usual extensions, by which the header of a detached file is sought."""

_BLOCK_BYTES = 512
_MAX_KEYWORD_BYTES = 1 << 24
_ORDERS = {b"IEEE": ">", b"EEEI": "<"}
# Each type's letter, with its name here and its code in the module struct.
_COMPONENTS = {
    "B": ("s8", "b"),
    "O": ("u8", "B"),
    "I": ("s16", "h"),
    "U": ("u16", "H"),
    "L": ("s32", "i"),
    "V": ("u32", "I"),
    "F": ("f32", "f"),
    "D": ("f64", "d"),
}
_NO_UNIT, _SECONDS, _HERTZ, _TIME_CODE = 0, 1, 3, 4
_FROM_1950_TO_1970_S = 631152000
# A channel's own centre comes before that of the receiver from which it was cut.
_CENTER_KEYWORDS = (b"CHAN_RF", b"RF_FREQ", b"COL_RF")


class _Header(NamedTuple):
    head_rep: bytes
    data_rep: bytes
    detached: int
    ext_start: int
    ext_size: int
    data_start: float
    data_size: float
    type: int
    format: bytes
    timecode: float
    keylength: int
    keywords: bytes
    xstart: float
    xdelta: float
    xunits: int
    # Only a file of frames has these.
    subsize: int
    ystart: float
    ydelta: float


_FIELDS = "4x 4s 4s i 8x i i d d i 2s 2x d 96x i 92s d d i i d d"


def is_blue(descriptor: int) -> bool:
    magic = os.pread(descriptor, 8, 0)
    return magic[:4] == b"BLUE" and magic[4:] in _ORDERS


def _read_header(descriptor: int) -> _Header:
    block = os.pread(descriptor, _BLOCK_BYTES, 0)
    if len(block) < _BLOCK_BYTES:
        raise InputError(f"the Blue file is cut short within its header of {_BLOCK_BYTES} bytes")
    return _Header._make(struct.unpack_from(_ORDERS[block[4:8]] + _FIELDS, block))


def is_detached(descriptor: int) -> bool:
    return is_blue(descriptor) and any(os.pread(descriptor, 4, 12))


def _sample_type(header: _Header) -> SampleType:
    code = header.format.upper().decode("latin-1")
    mode, letter = code[0], code[1]
    if mode not in "SC" or letter not in _COMPONENTS:
        raise InputError(
            f"the Blue file has the format {code!a}, "
            f"not S or C and one of {', '.join(_COMPONENTS)}"
        )
    if header.data_rep not in _ORDERS:
        order = header.data_rep.decode("latin-1")
        raise InputError(f"the Blue file's samples are stored as {order!a}, not IEEE or EEEI")
    stored = SampleType.parse(
        "c" * (mode == "C") + _COMPONENTS[letter][0] + "_be" * (header.data_rep == b"IEEE")
    )
    return replace(stored, zero=stored.full_scale) if stored.kind == "u" else stored


def _check_time_series(header: _Header) -> None:
    if header.type not in (1000, 1001, 2000):
        raise InputError(f"the Blue file has type {header.type}; only 1000, 1001 and 2000 are read")
    if header.xunits not in (_NO_UNIT, _SECONDS, _TIME_CODE):
        unit = "frequency" if header.xunits == _HERTZ else f"the unit of code {header.xunits}"
        raise InputError(f"the Blue file holds values over {unit}, not samples over time")
    frame_s = header.subsize * header.xdelta
    if header.type == 2000 and not math.isclose(header.ydelta, frame_s, rel_tol=1e-9):
        raise InputError(
            f"the Blue file's frames do not join: they are {frame_s:g} long (subsize * xdelta), "
            f"and {header.ydelta:g} apart (ydelta)"
        )


def _rate_hz(header: _Header) -> float | None:
    if (header.xdelta, header.xunits) == (1, _NO_UNIT):
        return None
    if not 1 / MAX_HZ <= header.xdelta <= 1 / MIN_RATE_HZ:
        log.warning("leaving out the Blue header's xdelta, %g, which gives no rate", header.xdelta)
        return None
    # Taking the inverse twice may spoil the last digit.
    return float(f"{1 / header.xdelta:.15g}")


def _value(letter: str, stored: bytes, order: str) -> float:
    """NaN unless it is one number, which may be written as text."""
    try:
        if letter == "A":
            return float(stored.rstrip(b"\0"))
        code = "q" if letter == "X" else _COMPONENTS[letter][1]
        return float(struct.unpack(order + code, stored)[0])
    except (KeyError, ValueError, struct.error):
        return math.nan


def _keywords(header: _Header, descriptor: int) -> Iterator[tuple[bytes, str, bytes]]:
    """The name, the type's letter and the value of each, in the main header and the extended."""
    for keyword in header.keywords[: header.keylength].split(b"\0"):
        name, _, value = keyword.partition(b"=")
        yield name, "A", value
    if header.ext_size <= 0:
        return
    start, size_bytes = max(header.ext_start, 0) * _BLOCK_BYTES, header.ext_size
    stored = os.pread(descriptor, min(size_bytes, _MAX_KEYWORD_BYTES), start)
    lead, at = struct.Struct(_ORDERS[header.head_rep] + "ihBc"), 0
    while at + lead.size <= len(stored):
        # The bytes of the whole keyword, of all but its value, and of its name.
        whole, other, name_bytes, letter = lead.unpack_from(stored, at)
        if not lead.size + name_bytes <= other <= whole <= len(stored) - at:
            break
        end = at + lead.size + whole - other
        yield stored[end : end + name_bytes], letter.decode("latin-1"), stored[at + lead.size : end]
        at += whole
    if at < size_bytes and (len(stored) < size_bytes or any(stored[at:])):
        log.warning(
            "the Blue file's keywords are cut, damaged or too long: leaving out those from byte %d",
            start + at,
        )


def _capture(header: _Header, descriptor: int) -> Capture:
    found: dict[bytes, float] = {}
    for name, letter, stored in _keywords(header, descriptor):
        if name in (*_CENTER_KEYWORDS, b"TC_PREC") and name not in found:
            value = _value(letter, stored, _ORDERS[header.head_rep])
            if abs(value) <= MAX_HZ:
                found[name] = value
            else:
                log.warning("leaving out the Blue keyword %s: no number in range", name.decode())
    capture = Capture(0, next((found[each] for each in _CENTER_KEYWORDS if each in found), None))
    start_s = header.xstart + (header.ystart if header.type == 2000 else 0)
    whole_s, rest_s = header.timecode - _FROM_1950_TO_1970_S, start_s + found.get(b"TC_PREC", 0)
    if 0 < whole_s + rest_s <= MAX_TIME_S:
        capture._set_time(whole_s, rest_s)
    return capture


def _extents(header: _Header, file_bytes: int) -> Extents:
    start, size = header.data_start, header.data_size
    least = 0 if header.detached else _BLOCK_BYTES
    if not (start.is_integer() and size.is_integer() and start >= least and size >= 0):
        raise InputError(f"the Blue header is damaged: it puts {size:g} bytes at byte {start:g}")
    if start > file_bytes:
        raise InputError(f"the Blue file is cut short before its samples, at byte {start:.15g}")
    keywords_at = header.ext_start * _BLOCK_BYTES
    are_behind = header.ext_size > 0 and not header.detached and start <= keywords_at < file_bytes
    room = (keywords_at if are_behind else file_bytes) - int(start)
    if size > room or (room and not size):
        log.warning(
            "the Blue header gives %.15g bytes of samples, but the file is cut or unfinished; "
            "reading the %d that it has",
            size,
            room,
        )
    extents = Extents()
    extents.append(int(start), min(int(size) or room, room))
    return extents


def read_blue(headers: BinaryIO, samples: BinaryIO, given: Overrides) -> Contents:
    """The two files are one, unless the samples are detached."""
    header = _read_header(headers.fileno())
    _check_time_series(header)
    stored = given.format or _sample_type(header)
    given.choose_channel(1)
    extents = _extents(header, os.fstat(samples.fileno()).st_size)
    return Contents(
        FileSource(Layout(samples, extents, Encoding(stored))),
        f"MIDAS Blue {stored.name}",
        given.sample_rate or _rate_hz(header),
        [_capture(header, headers.fileno())],
    )
