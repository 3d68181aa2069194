# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts as SigMF annotations, in the recording's own metadata."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from .. import __version__
from ..io._quantities import format_time
from ..io._recording import Overrides, Recording
from ..io._sigmf import DATA, sample_start
from ._report import bursts, json_with_list
from ._run import Result

_SIGMF_VERSION = "1.2.0"
_GENERATOR = "gpufft"

Fields = dict[str, Any]


def _global(recording: Recording, flags: Overrides, path: Path) -> Fields:
    contents = recording.contents
    top = {"core:datatype": contents.source.delivered.sigmf_name, "core:version": _SIGMF_VERSION}
    top |= contents.sigmf.get("global", {})
    fields: Fields = top | {"core:sample_rate": recording.sample_rate_hz}
    if flags.format:
        fields["core:datatype"] = flags.format.sigmf_name
    if "annotations" not in contents.sigmf:
        # The input is no SigMF recording. SigMF can point at it only within one folder.
        data = recording.path
        if not (data and contents.sigmf and data.is_file() and data.parent.samefile(path.parent)):
            fields.pop("core:trailing_bytes", None)
            fields["core:metadata_only"] = True
        elif data != path.with_suffix(DATA):
            fields["core:dataset"] = data.name
    return fields


def _captures(recording: Recording, flags: Overrides, has_data: bool) -> Iterator[Fields]:
    """Each keeps its own fields, but for those that flags or the file's name supplied."""
    contents = recording.contents
    starts = [each.sample_start for each in contents.captures]
    own = contents.sigmf.get("captures") if has_data else None
    for segment in own or [{"core:sample_start": contents.sigmf_offset}]:
        start = sample_start(segment) - contents.sigmf_offset
        capture = contents.captures[bisect_right(starts, start) - 1]
        settled: Fields = {}
        if capture.center_hz is not None and (
            flags.center is not None or "core:frequency" not in segment
        ):
            settled["core:frequency"] = capture.center_hz
        wanted = flags.time is not None or (start == 0 and "core:datetime" not in segment)
        if wanted and capture.time_s is not None and start == capture.sample_start:
            settled["core:datetime"] = format_time(capture.time_s)
        yield segment | settled


def _annotations(result: Result) -> Iterator[Fields]:
    unit = result.plan.unit
    for burst in bursts(result):
        yield {
            "core:sample_start": burst["sample_start"] + result.recording.contents.sigmf_offset,
            "core:sample_count": burst["sample_count"],
            "core:freq_lower_edge": burst["freq_lower_hz"],
            "core:freq_upper_edge": burst["freq_upper_hz"],
            "core:label": "burst",
            "core:comment": f"{burst['level']:.4g} {unit}, SNR {burst['snr_db']:.1f} dB",
            "core:generator": f"{_GENERATOR} {__version__}",
        }


def write_annotations(result: Result, file: BinaryIO, flags: Overrides, path: Path) -> None:
    """`path` is where `file` will lie."""
    recording = result.recording
    metadata = dict(recording.contents.sigmf)
    own = metadata.pop("annotations", [])
    metadata["global"] = _global(recording, flags, path)
    has_data = metadata["global"].get("core:metadata_only") is not True
    metadata["captures"] = list(_captures(recording, flags, has_data))
    merged = heapq.merge(own, _annotations(result), key=sample_start)
    file.writelines(text.encode() for text in json_with_list(metadata, "annotations", merged))
