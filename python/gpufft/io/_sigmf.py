# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF recordings: their metadata, and pairs of files."""

from __future__ import annotations

import json
import logging
import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from .._base import MAX_HZ, MIN_RATE_HZ, InputError, OptionError, option, parse_time
from . import _sdriq
from ._layout import Extents, Layout
from ._options import MAX_CHANNELS, Overrides
from ._recording import Capture, Contents, note_rate_change
from ._sample_types import Encoding, SampleType
from ._sources import FileSource

log = logging.getLogger(__name__)

META = ".sigmf-meta"
DATA = ".sigmf-data"
ARCHIVE = ".sigmf"
MAX_METADATA_BYTES = 1 << 28
_MAX_INDEX = 2**63 - 1

Fields = dict[str, Any]


def _number(fields: Fields, key: str, low: float, high: float) -> Any:
    """None if absent. Some writers quote their numbers."""
    given = value = fields.get(key)
    if given is None:
        return None
    try:
        value = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        value = math.nan
    if type(value) not in (int, float) or not low <= value <= high:
        raise InputError(
            f"SigMF metadata: {key} must be a number from {low:g} to {high:g}, not {given!r:.40}"
        )
    return value


def _count(fields: Fields, key: str, low: int = 0, high: int = _MAX_INDEX) -> int:
    """`low` if absent."""
    value = _number(fields, key, low, high)
    if value is not None and value != int(value):
        raise InputError(f"SigMF metadata: {key} must be a whole number, not {value}")
    return low if value is None else int(value)


def objects(metadata: Fields, key: str) -> list[Fields]:
    """MATLAB and PowerShell write a list of one as its element."""
    value = metadata.get(key) or []
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, dict) for each in values):
        raise InputError(f"SigMF metadata: {key} must be a list of objects")
    return values


def load_metadata(descriptor: int, offset: int, size_bytes: int) -> Fields:
    return parse_metadata(lambda: os.pread(descriptor, size_bytes, offset), size_bytes)


def parse_metadata(
    read: Callable[[], bytes], size_bytes: int, most_bytes: int = MAX_METADATA_BYTES
) -> Fields:
    if not 0 <= size_bytes <= most_bytes:
        raise InputError(f"SigMF metadata: larger than {most_bytes >> 20} MiB")
    text = read()
    try:
        metadata = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"SigMF metadata: not JSON in UTF-8: {error}") from error
    if not isinstance(metadata, dict) or not isinstance(metadata.get("global"), dict):
        raise InputError('SigMF metadata: there is no "global" object at the top')
    for key in ("captures", "annotations"):
        metadata[key] = objects(metadata, key)
        metadata[key].sort(key=sample_start)
    return metadata


def sample_start(fields: Fields) -> int:
    return _count(fields, "core:sample_start")


def _sample_type(top: Fields) -> SampleType:
    datatype = top.get("core:datatype")
    if datatype is None:
        raise OptionError(f"the SigMF metadata has no core:datatype: give {option('format')}")
    try:
        stored = SampleType.parse(str(datatype))
    except ValueError as error:
        raise InputError(
            f"SigMF metadata: core:datatype {datatype!r:.40} is unknown: give {option('format')}"
        ) from error
    if stored.bits > 8 and "_" not in datatype:
        log.warning("core:datatype has no byte order; reading it as %s", stored.sigmf_name)
    if (stored.kind, stored.bits, top.get("sdrangel:rx_bits")) == ("i", 32, 24):
        return replace(stored, full_scale=_sdriq.TYPES[24].full_scale)
    return stored


def _rate(top: Fields, segments: list[Fields], given: Overrides) -> float | None:
    """SigMF has one rate, but SDRangel may give each capture its own."""
    rates = [_number(each, "sdrangel:sample_rate", 0, MAX_HZ) for each in segments]
    if not (given.sample_rate or (rates and all(rates))):
        usual = _number(top, "core:sample_rate", MIN_RATE_HZ, MAX_HZ)
        rates = [each or usual for each in rates or [None]]
    known = [(rate, segment) for rate, segment in zip(rates, segments or [{}]) if rate]
    for rate, segment in known:
        if rate != known[0][0]:
            note_rate_change(known[0][0], rate, sample_start(segment), given)
            break
    return given.sample_rate or (max(float(known[0][0]), MIN_RATE_HZ) if known else None)


def _time(fields: Fields) -> float | None:
    if fields.get("core:datetime") is None:
        return None
    try:
        return parse_time(str(fields["core:datetime"]))
    except ValueError as error:
        log.warning("leaving out core:datetime: %.120s", error)
        return None


def _captures(segments: list[Fields], offset: int, samples: int) -> list[Capture]:
    """One for each break. A segment that only steps over a header is none."""
    captures = [Capture()]
    skew: int | None = None
    for segment in segments:
        start = sample_start(segment) - offset
        if start >= samples > 0:
            log.warning("the data ends at sample %d, before a capture at %d", samples, start)
            break
        capture = Capture(
            start, _number(segment, "core:frequency", -MAX_HZ, MAX_HZ), _time(segment)
        )
        # An omitted index is the sample_start, unless samples would then come twice.
        index = sample_start(segment)
        if segment.get("core:global_index") is not None:
            index = _count(segment, "core:global_index")
        elif skew is not None:
            index = max(index, start + skew)
        if skew is None:
            # What comes before the first capture is taken to be tuned as it is.
            captures[0].center_freq = capture.center_freq
        else:
            capture.lost_samples = max(0, index - start - skew)
        skew = index - start
        if start == captures[-1].sample_start:
            capture.lost_samples += captures[-1].lost_samples
            captures[-1] = capture
        elif capture != Capture(start, captures[-1].center_freq):
            captures.append(capture)
    return captures


def read_dataset(
    make_source: Callable[[Layout], FileSource],
    file: BinaryIO,
    metadata: Fields,
    begin: int,
    size: int,
    given: Overrides,
) -> Contents:
    """The data is `size` bytes at `begin`."""
    top, segments = metadata["global"], metadata["captures"]
    stored = given.format or _sample_type(top)
    channels = _count(top, "core:num_channels", 1, MAX_CHANNELS)
    for extension in objects(top, "core:extensions"):
        if extension.get("optional") is False:
            log.warning("ignoring the required SigMF extension %.40r", extension.get("name"))

    # Indices should count from core:offset, but many writers count from the file's start.
    offset = _count(top, "core:offset")
    if segments and sample_start(segments[0]) < offset:
        offset = 0

    extents = Extents()
    stride = channels * stored.bytes
    position, end = begin, begin + size - _count(top, "core:trailing_bytes")
    for segment in segments:
        if header_bytes := _count(segment, "core:header_bytes"):
            before = (sample_start(segment) - offset) * stride - extents.size_bytes
            extents.append(position, min(before, end - position))
            position += before + header_bytes
    extents.append(position, end - position)

    encoding = Encoding(stored, channels, given.choose_channel(channels))
    source = make_source(Layout(file, extents, encoding))
    return Contents(
        source,
        f"SigMF {stored.sigmf_name}",
        _rate(top, segments, given),
        _captures(segments, offset, source.samples),
        metadata,
        offset,
    )


def dataset_name(metadata: Fields) -> str | None:
    name = metadata["global"].get("core:dataset")
    if name is None:
        if metadata["global"].get("core:metadata_only") is True:
            raise InputError("the SigMF metadata says core:metadata_only: it has no samples")
        return None
    if not isinstance(name, str) or not name or "/" in name or "\0" in name:
        raise InputError(f"SigMF metadata: core:dataset {name!r:.80} is not a plain file name")
    return name


def beside(stem: Path, extension: str) -> Path | None:
    """The file with this extension added, as written or in capitals."""
    paths = (Path(f"{stem}{spelling}") for spelling in (extension, extension.upper()))
    return next((path for path in paths if os.path.isfile(path)), None)


def describes(meta: Path, data: Path) -> bool:
    """Whether `data`, which is no .sigmf-data file, is the dataset of `meta`."""
    with meta.open("rb") as file:
        try:
            return dataset_name(load_metadata(file.fileno(), 0, meta.stat().st_size)) == data.name
        except InputError as error:
            log.warning("not using %s: %s", meta.name, error)
            return False


def read_pair(meta: Path, given: Overrides, open_input: Callable[[Path], BinaryIO]) -> Contents:
    metadata = load_metadata(open_input(meta).fileno(), 0, meta.stat().st_size)
    name = dataset_name(metadata)
    data = meta.parent / name if name else beside(meta.with_suffix(""), DATA)
    if data is None or not data.is_file():
        raise FileNotFoundError(f"the samples are missing: no {data or meta.with_suffix(DATA)}")
    return read_dataset(FileSource, open_input(data), metadata, 0, data.stat().st_size, given)
