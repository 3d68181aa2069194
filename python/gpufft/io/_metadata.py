# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF metadata for any recording: its own, with all that has been settled about it."""

from __future__ import annotations

import json
import logging
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from .. import _core
from .._base import format_time
from ._compressed import CompressedSource
from ._layout import Layout
from ._recording import Recording
from ._sdriq import TYPES as SDRANGEL_TYPES
from ._sigmf import ARCHIVE, DATA, Fields, objects, sample_start
from ._sources import FileSource

log = logging.getLogger(__name__)

_SIGMF_VERSION = "1.2.0"


def _obstacle(source: FileSource, path: Path, is_sigmf: bool) -> str | None:
    """Why metadata at `path` cannot name the file that holds the samples."""
    layout = source.layout
    if isinstance(source, CompressedSource):
        return "they are compressed"
    if layout.is_copy:
        return "the samples lie in packets"
    if layout.encoding.stored.bits == 24:
        return "SigMF has no 24-bit samples"
    if len(layout.extents.offsets) > 1 and not is_sigmf:
        return "the samples lie in several chunks"
    if not Path(layout.file.name).parent.samefile(path.parent):
        return "they are in another folder"
    return None


def _point_at(layout: Layout, metadata: Fields, first_sample: int, path: Path) -> None:
    """Names the samples' file, and steps over what else it holds."""
    top, captures, data = metadata["global"], metadata["captures"], Path(layout.file.name)
    top.pop("core:dataset", None)
    if data.name != path.with_suffix(DATA).name:
        top["core:dataset"] = data.name
    if data.suffix.lower() == ARCHIVE:
        # It is that of the data alone, so it would fail.
        top.pop("core:sha512", None)
    offsets, starts = layout.extents.offsets, layout.extents.starts
    if offsets[0]:
        if sample_start(captures[0]) > first_sample:
            captures.insert(0, {"core:sample_start": first_sample})
        captures[0]["core:header_bytes"] = offsets[0]
    if trailing_bytes := data.stat().st_size - (offsets[-1] + starts[-1] - starts[-2]):
        top["core:trailing_bytes"] = trailing_bytes


def _global(recording: Recording) -> Fields:
    contents = recording._contents
    encoding = contents.source.encoding
    stored = encoding.unpacked.stored if encoding.stored.bits == 24 else encoding.stored
    top: Fields = {"core:datatype": stored.sigmf_name, "core:version": _SIGMF_VERSION}
    if encoding.channels > 1:
        top["core:num_channels"] = encoding.channels
    if stored == SDRANGEL_TYPES[24] and not contents.sigmf:
        # Its full scale is not that of its datatype.
        top["sdrangel:rx_bits"] = 24
        top["core:extensions"] = [{"name": "sdrangel", "version": "1.0.0", "optional": True}]
    top |= contents.sigmf.get("global", {})
    top["core:sample_rate"] = recording.sample_rate
    if given := recording._overrides.format:
        top["core:datatype"] = given.sigmf_name
    ours, extensions = json.loads(_core.sigmf_extension()), objects(top, "core:extensions")
    if not any(each.get("name") == ours["name"] for each in extensions):
        top["core:extensions"] = [*extensions, ours]
    return top


def _bare_captures(recording: Recording) -> Iterator[Fields]:
    """For a recording with no SigMF captures of its own."""
    lost_samples = 0
    for capture in recording.captures:
        start = recording._contents.sigmf_offset + capture.sample_start
        segment: Fields = {"core:sample_start": start}
        if lost_samples := lost_samples + capture.lost_samples:
            segment["core:global_index"] = start + lost_samples
        if capture.sample_start and capture.time is not None:
            segment["core:datetime"] = format_time(capture.time)
        yield segment


def _captures(recording: Recording) -> Iterator[Fields]:
    """Each keeps its own fields, but for those that options or the file's name supplied."""
    contents, given = recording._contents, recording._overrides
    starts = [each.sample_start for each in recording.captures]
    for segment in contents.sigmf.get("captures") or _bare_captures(recording):
        start = sample_start(segment) - contents.sigmf_offset
        capture = recording.captures[bisect_right(starts, start) - 1]
        settled: Fields = {}
        if capture.center_freq is not None and (
            given.center_freq is not None or "core:frequency" not in segment
        ):
            settled["core:frequency"] = capture.center_freq
        wanted = given.time is not None or (start == 0 and "core:datetime" not in segment)
        if wanted and capture.time is not None and start == capture.sample_start:
            settled["core:datetime"] = format_time(capture.time)
        yield segment | settled


def metadata_of(recording: Recording, path: Path) -> tuple[Fields, int]:
    """For a file that will lie at `path`, with the number that it gives to the first sample."""
    contents = recording._contents
    metadata = {"annotations": []} | contents.sigmf
    metadata |= {"global": _global(recording), "captures": list(_captures(recording))}
    if isinstance(contents.source, FileSource) and recording.path:
        obstacle = _obstacle(contents.source, path, bool(contents.sigmf))
        if not obstacle:
            _point_at(contents.source.layout, metadata, contents.sigmf_offset, path)
            return metadata, contents.sigmf_offset
        log.info("the annotations cannot point at the samples, because %s", obstacle)
    # A SigMF recording's metadata stays fit to be copied over the original.
    if not contents.sigmf:
        metadata["global"]["core:metadata_only"] = True
    return metadata, contents.sigmf_offset
