# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts as SigMF annotations, in the recording's own metadata."""

from __future__ import annotations

import heapq
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

from .. import _core
from ..io import Fields, Recording, metadata_of, sample_start
from ._notes import guard_notes, seal
from ._result import Analysis, each_burst


def _write(metadata: Fields, first_sample: int, result: Analysis, path: Path) -> None:
    head = {key: value for key, value in metadata.items() if key != "annotations"}
    annotations = _core.AnnotationLog(bytes(path), json.dumps(head, indent=2)[1:-1].rstrip())
    own = ((sample_start(each), each) for each in metadata["annotations"])
    found = ((first_sample + burst[0], burst) for burst in each_burst(result))
    merged: Iterator[tuple[int, Any]] = iter(heapq.merge(own, found, key=itemgetter(0)))
    names = result.bursts.dtype.names or ()
    for start, each in merged:
        if isinstance(each, dict):
            members = {key: value for key, value in each.items() if key != "core:sample_start"}
            annotations.add_json(start, json.dumps(members)[1:-1])
        else:
            annotations.add(dict(zip(names, each), sample_start=start), result.unit)
    annotations.flush()


def annotation_writer(recording: Recording, path: Path) -> Callable[[Analysis, BinaryIO], None]:
    """For a file that will lie at `path`. It refuses at once to replace a user's notes."""
    metadata, first_sample = metadata_of(recording, path)
    guard_notes(path, metadata)

    def write(result: Analysis, file: BinaryIO) -> None:
        seal(metadata, ((first_sample + each[0], *each[1:4]) for each in each_burst(result)))
        # The log needs a regular file of its own, and `file` may be a pipe.
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, "annotations")
            _write(metadata, first_sample, result, draft)
            with draft.open("rb") as written:
                shutil.copyfileobj(written, file)

    return write
