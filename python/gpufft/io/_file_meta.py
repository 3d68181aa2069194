# SPDX-License-Identifier: GPL-3.0-or-later
"""The recordings of GNU Radio's File Meta Sink, with their headers inline or detached."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from .._base import MAX_HZ, MIN_RATE_HZ, InputError, OptionError, option
from ._file_names import NameFacts
from ._layout import Extents, Layout
from ._meta_headers import Header, is_header, read_header
from ._options import MAX_CHANNELS, Overrides
from ._recording import Capture, Contents, note_rate_change
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

DETACHED = ".hdr"
MAX_SEGMENTS = 1_000_000
# GNU Radio's own reader takes a long for 32 bits. Code 4 has 64, which no encoding has.
_TYPES = {0: "s8", 1: "s16", 2: "s32", 3: "s32", 5: "f32", 6: "f64"}
# As in gpufft_time_is_date(). An earlier time counts from when a radio or the sink started.
_START_OF_1980_S = 315532800


def _segments(headers: int, samples: int) -> Iterator[tuple[Header, int, int]]:
    """Each with its offset and its bytes in the samples' file. Damage ends them, with a warning."""
    inline = headers == samples
    headers_end, end = os.fstat(headers).st_size, os.fstat(samples).st_size
    header, at, start = read_header(headers, 0), 0, 0
    for _ in range(MAX_SEGMENTS):
        start += header.header_bytes * inline
        size = min(header.segment_bytes, end - start)
        at = start + size if inline else at + header.header_bytes
        cause, following = None, None
        if size < header.segment_bytes:
            log.warning("the file is cut short at byte %d, before its headers say it ends", end)
        elif at < headers_end and (size or is_header(headers, at) or not inline):
            try:
                following = read_header(headers, at)
            except InputError as error:
                cause = str(error)
        if following is None and start + size < end:
            if inline and size:
                log.warning("%s; reading up to there", cause)
            else:
                cause = cause or "the last header was not finished, or other headers are missing"
                log.warning("%s; reading on to the end, %d bytes", cause, end - start - size)
                size = end - start
        if size:
            yield header, start, size
        if following is None:
            return
        header, start = following, start + size
    raise InputError(f"the file has more than {MAX_SEGMENTS} segments: record it with fewer tags")


def _encoding(item: tuple[int, int, bool], given: Overrides, named: NameFacts) -> Encoding:
    """The header does not say whether a vector holds channels, I and Q, or a run of samples."""
    item_bytes, code, is_complex = item
    told = given.format
    if not told and code not in _TYPES:
        raise InputError(
            f"File Meta Sink's type {code} is not an integer of 8 to 32 bits or a float"
        )
    stored = told or SampleType.parse("c" * is_complex + _TYPES[code])
    # An extension can add what the header lacks: that integers are unsigned, or are I and Q.
    if not told and named.format and named.format.components >= stored.components:
        is_alike = (named.format.bits, named.format.kind == "f") == (
            stored.bits,
            stored.kind == "f",
        )
        told = named.format if is_alike else None
        stored = told or stored
    length, spare_bytes = divmod(item_bytes, stored.bytes)
    if told and (given.channel is None or spare_bytes):
        return Encoding(stored, 1, given.choose_channel(1))
    if spare_bytes:
        raise InputError(f"the header's items of {item_bytes} bytes do not hold {stored.name}")
    if given.channel is None and length == 2 and not is_complex and stored.kind == "i":
        log.info("reading each pair of integers as I and Q; for one, give %s", option("channel"))
        return Encoding(replace(stored, is_complex=True))
    if length > MAX_CHANNELS or (given.channel is None and length > 1):
        raise OptionError(
            f"the file holds vectors of {length} samples: give {option('format', stored.name)} and "
            f"{option('sample_rate')} if those follow one another"
            + f", or {option('channel')} if they are channels"
            * (length <= MAX_CHANNELS)
        )
    return Encoding(stored, length, given.choose_channel(length))


def _seconds(start: tuple[int, float], end: tuple[int, float]) -> float:
    return (end[0] - start[0]) + (end[1] - start[1])


class _Timeline:
    """Makes captures of the segments.

    The sink's time moves on only when a segment is full. After any other tag, it is early until an
    rx_time tag sets it. So a time is news only if the sink would not have come to it by itself.
    """

    def __init__(self, first: Header, sample_bytes: int, rate_hz: float) -> None:
        self._sample_bytes, self._rate_hz = sample_bytes, rate_hz
        self.captures = [Capture(0, first.center_hz)]
        self._last, self._last_byte = first, 0
        self._stamp(self.captures[0], first.time)

    def _stamp(self, capture: Capture, time: tuple[int, float]) -> None:
        self._time, self._stamped_sample = time, capture.sample_start
        if time[0] >= _START_OF_1980_S:
            capture._set_time(*time)

    def _is_news(self, time: tuple[int, float], size_bytes: int) -> bool:
        last = self._last
        step_s = _seconds(last.time, time)
        # With a relative rate, the sink counts at the true rate, but may write another.
        counts = (
            (size_bytes / last.item[0], last.rate_hz),
            (size_bytes / self._sample_bytes, self._rate_hz),
        )
        return bool(step_s) and not any(abs(step_s * hz - count) < 1e-3 for count, hz in counts)

    def add(self, header: Header, first_byte: int) -> None:
        before = self.captures[-1]
        center_hz = before.center_freq if header.center_hz is None else header.center_hz
        capture = Capture(-(-first_byte // self._sample_bytes), center_hz)
        if self._is_news(header.time, first_byte - self._last_byte):
            elapsed = _seconds(self._time, header.time) * self._rate_hz
            late = round(elapsed) - (capture.sample_start - self._stamped_sample)
            same_clock = (self._time[0] < _START_OF_1980_S) == (header.time[0] < _START_OF_1980_S)
            capture.lost_samples = late if same_clock and late > 2 else 0
            self._stamp(capture, header.time)
        self._last, self._last_byte = header, first_byte
        if before.center_freq is None and center_hz is not None:
            for each in self.captures:
                each.center_freq = center_hz
        if capture != Capture(capture.sample_start, before.center_freq):
            self.captures.append(capture)


def _rate_hz(first: Header, encoding: Encoding, given: Overrides, named: NameFacts) -> float:
    is_sample = first.item[0] == encoding.bytes
    if given.sample_rate:
        return given.sample_rate
    if is_sample and MIN_RATE_HZ <= first.rate_hz <= MAX_HZ:
        return first.rate_hz
    if named.rate_hz and MIN_RATE_HZ <= named.rate_hz <= MAX_HZ:
        return named.rate_hz
    fault = "is no rate" if is_sample else f"may count items of {first.item[0]} bytes or samples"
    raise OptionError(
        f"the header's rx_rate, {first.rate_hz:.10g}, {fault}: give {option('sample_rate')}"
    )


def _doubt_rate(captures: list[Capture], segments: int, rate_hz: float) -> None:
    """Until an rx_rate tag comes, the sink's rate lacks its relative rate, and its times do not."""
    if not 2 < len(captures) == segments:
        return
    ratios = [
        b.lost_samples / (b.sample_start - a.sample_start or 1)
        for a, b in zip(captures, captures[1:])
    ]
    if min(ratios) > 0 and math.isclose(min(ratios), max(ratios), rel_tol=1e-3):
        log.warning(
            "every segment ends in a like gap; if the sink had a relative rate, give %s",
            option("sample_rate", f"{rate_hz / (1 + ratios[0]):.6g}"),
        )


def read_file_meta(
    headers: BinaryIO, samples: BinaryIO, given: Overrides, named: NameFacts
) -> Contents:
    """The two files are one, unless the headers are detached."""
    segments = _segments(headers.fileno(), samples.fileno())
    leading = next(segments, None)
    if leading is None:
        raise InputError("the input is empty: it holds no samples")
    first = leading[0]
    encoding = _encoding(first.item, given, named)
    rate_hz = _rate_hz(first, encoding, given, named)
    timeline, extents = _Timeline(first, encoding.bytes, rate_hz), Extents()
    changed, count = False, 0
    for count, (header, start, size) in enumerate(chain([leading], segments), 1):
        sample = extents.size_bytes // encoding.bytes
        if header.item != first.item:
            raise InputError(f"the headers change the items' size or type at sample {sample}")
        if not changed and count > 1 and header.rate_hz != first.rate_hz:
            changed = True
            note_rate_change(first.rate_hz, header.rate_hz, sample, given)
        timeline.add(header, extents.size_bytes)
        extents.append(start, size)
    if headers is not samples:
        extents, size_bytes = Extents(), extents.size_bytes
        extents.append(0, size_bytes)
    source = FileSource(Layout(samples, extents, encoding))
    captures = [each for each in timeline.captures if each.sample_start < max(source.samples, 1)]
    _doubt_rate(captures, count, rate_hz)
    return Contents(source, f"File Meta Sink {encoding.stored.name}", rate_hz, captures)
