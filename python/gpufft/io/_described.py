# SPDX-License-Identifier: GPL-3.0-or-later
"""Containers with one header and one run of samples: NumPy's, Rohde & Schwarz's and SatDump's."""

from __future__ import annotations

import logging
import os
import re
import struct
import tokenize
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import numpy as np

from .._base import MAX_HZ, MIN_RATE_HZ, InputError, OptionError, option
from ._containers import NPY, WV, ZIQ
from ._layout import Extents, Layout
from ._options import MAX_CHANNELS, Overrides
from ._recording import Capture, Contents
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

_MAX_TAGS = 4096
_TAG_BYTES = 1 << 16
# A tag of text, or the start of one whose length counts from its "#".
_WV_TAG = re.compile(rb"\s*\{([^:{}]+?)(?:-(\d{1,15}): *#|:([^}]*)\})")
# The signature, whether it is compressed, the bits, the rate, and the length of a note.
_ZIQ_HEADER = struct.Struct("<4s?BQQ")
_ZIQ_TYPES = {8: "cs8", 16: "cs16", 32: "cf32"}


class Header(NamedTuple):
    name: str
    stored: SampleType
    offset: int
    size_bytes: int
    rate_hz: float | None = None
    center_hz: float | None = None
    channels: int = 1


def hertz(text: str | bytes | float | None, what: str, least_hz: float) -> float | None:
    """None if it is missing or 0."""
    try:
        hz = float(text or 0)
    except ValueError:
        hz = np.nan
    if hz and not least_hz <= hz <= MAX_HZ:
        raise InputError(
            f"the header's {what}, {text!r:.40}, is not from {least_hz:g} to {MAX_HZ:g}"
        )
    return hz or None


def contents_of(
    header: Header,
    file: BinaryIO,
    given: Overrides,
    make_source: Callable[[Layout], FileSource] = FileSource,
) -> Contents:
    if given.format and given.format != header.stored:
        unused = option("format", given.format.name)
        log.warning("the file says that it holds %s, so %s is not used", header.stored.name, unused)
    extents = Extents()
    extents.append(header.offset, header.size_bytes)
    encoding = Encoding(header.stored, header.channels, given.choose_channel(header.channels))
    return Contents(
        make_source(Layout(file, extents, encoding)),
        f"{header.name} {header.stored.name}",
        header.rate_hz,
        [Capture(0, header.center_hz)],
    )


def read_npy(file: BinaryIO, given: Overrides) -> Contents:
    """Time runs along the longer axis. Two real columns are I and Q, unless one is chosen."""
    try:
        array = np.load(f"/dev/fd/{file.fileno()}", mmap_mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"NumPy cannot map this .npy file: {error!s:.160}") from error
    part, shape, offset = array.real.dtype, array.shape, array.offset
    # With the axis that changes fastest last.
    rows = (array if array.flags.c_contiguous else array.T).squeeze()
    channels = max(1, min(rows.shape)) if rows.ndim == 2 else 1
    known = part.kind + str(part.itemsize) in ("f4", "f8", "i1", "i2", "i4", "u1", "u2", "u4")
    if not known or rows.ndim > 2 or channels > MAX_CHANNELS:
        raise InputError(
            f"the input is {NPY.name} of {array.dtype!s:.80} and shape {shape}: "
            "save one row of complex64"
        )
    is_complex, size_bytes = array.dtype.kind == "c", array.nbytes
    in_rows = rows.ndim == 2 and len(rows) < rows.shape[1]
    if not is_complex and channels == 2 and given.channel is None:
        if in_rows:
            raise OptionError(
                f"the input is {NPY.name} with two real rows: if they are I and Q, save them as "
                f"one row of complex64, or else choose one with {option('channel')}"
            )
        is_complex, channels = True, 1
    elif not is_complex and channels == 1:
        if part.kind != "f" and not given.format:
            name = SampleType.usual(part.kind, 8 * part.itemsize, False).name
            raise OptionError(
                f"the input is {NPY.name} with one row of integers: give "
                f"{option('format', f'c{name}')} if I and Q take turns in it, or else {name}"
            )
        named = given.format
        is_complex = bool(named and named.is_complex and named.bits == 8 * part.itemsize)
    stored = SampleType.usual(part.kind, 8 * part.itemsize, is_complex, part.str[0] == ">")
    if in_rows:
        size_bytes //= channels
        offset += size_bytes * given.choose_channel(channels)
        given, channels = Overrides(given.format), 1
    return contents_of(Header("NumPy", stored, offset, size_bytes, channels=channels), file, given)


def read_wv(file: BinaryIO, given: Overrides) -> Contents:
    """Tags in braces, one of which holds the samples."""
    end, at, rate, found = os.fstat(file.fileno()).st_size, 0, None, None
    for _ in range(_MAX_TAGS):
        tag = _WV_TAG.match(os.pread(file.fileno(), _TAG_BYTES, min(at, end)))
        if not tag:
            break
        at += tag.end()
        if tag[1] == b"CLOCK":
            rate = tag[3]
        elif tag[1] == b"WAVEFORM" and tag[2]:
            found = (at, int(tag[2]) - 1)
        at += int(tag[2] or 0)
    if not found:
        raise InputError(f"the input is {WV.name} that is encrypted or damaged: it has no WAVEFORM")
    offset, size_bytes = found
    if offset + size_bytes > end:
        log.warning("the .wv file is cut short; reading up to there")
    stored, rate_hz = SampleType.parse("cs16"), hertz(rate, "CLOCK", MIN_RATE_HZ)
    header = Header("Rohde & Schwarz", stored, offset, min(size_bytes, end - offset), rate_hz)
    return contents_of(header, file, given)


def read_ziq(file: BinaryIO, given: Overrides) -> Contents:
    end = os.fstat(file.fileno()).st_size
    head = os.pread(file.fileno(), _ZIQ_HEADER.size, 0).ljust(_ZIQ_HEADER.size, b"\0")
    _, is_compressed, bits, rate, note_bytes = _ZIQ_HEADER.unpack(head)
    offset = _ZIQ_HEADER.size + note_bytes
    if bits not in _ZIQ_TYPES or offset > end:
        raise InputError(f"the input is {ZIQ.name} whose header is damaged")
    if is_compressed:
        raise InputError(
            f"the input is {ZIQ.name} that is compressed: pipe it in through "
            f"`tail -c +{offset + 1} FILE | zstd -dc`, with {option('format', _ZIQ_TYPES[bits])} "
            f"and {option('sample_rate', rate)}"
        )
    stored, rate_hz = SampleType.parse(_ZIQ_TYPES[bits]), hertz(rate, "rate", MIN_RATE_HZ)
    return contents_of(Header("SatDump", stored, offset, end - offset, rate_hz), file, given)


READERS = {NPY: read_npy, WV: read_wv, ZIQ: read_ziq}
