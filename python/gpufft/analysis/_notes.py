# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells what people wrote in SigMF metadata from what an analysis can write again."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from .._base import NOISE, SPUR, InputError, OptionError, is_stream, option
from ..io import DATA, META, Fields, load_metadata, sample_start

_SEAL = "gpufft:metadata_sha256"
_BURSTS_SEAL = "gpufft:bursts_checksum"
_BOX = ("sample_start", "sample_count", "freq_lower_edge", "freq_upper_edge")
# These say how the samples are stored.
_PLUMBING = {_SEAL, _BURSTS_SEAL} | {
    f"core:{key}"
    for key in "dataset datatype extensions header_bytes metadata_only num_channels "
    "sample_start sha512 trailing_bytes version".split()
}
# An option may correct these.
_SETTINGS = {"core:sample_rate", "core:frequency", "core:datetime"}
_BURST_KEYS = re.compile(
    r"gpufft:.*|core:(sample_(start|count)|freq_(lower|upper)_edge|label|comment|generator)"
)
_BURST_COMMENT = re.compile(r"\S+ \S+, SNR \S+ dB")


def _is_untouched_burst(annotation: Fields) -> bool:
    kind = annotation.get("gpufft:kind")
    return (
        annotation.get("core:label") == (kind if kind in (NOISE, SPUR) else "burst")
        and (
            "gpufft:level" in annotation
            or str(annotation.get("core:generator")).startswith("gpufft ")
        )
        and all(map(_BURST_KEYS.fullmatch, annotation))
        and (
            "core:comment" not in annotation
            or bool(_BURST_COMMENT.fullmatch(str(annotation["core:comment"])))
        )
    )


def _notes(metadata: Fields, settings: bool = False) -> Iterator[tuple[str, str]]:
    """The name and the text of each. Unless `settings`, a setting's text is only its place."""
    for annotation in metadata["annotations"]:
        if not _is_untouched_burst(annotation):
            rest = {key: value for key, value in annotation.items() if key != "core:sample_start"}
            name = f"an annotation at sample {sample_start(annotation)}"
            yield name, json.dumps(rest, sort_keys=True)
    others = {k: v for k, v in metadata.items() if k not in ("global", "captures", "annotations")}
    for fields in (metadata["global"], *metadata["captures"], others):
        for key, value in fields.items():
            if key in _SETTINGS and not settings:
                yield key, str(sample_start(fields))
            elif key not in _PLUMBING and not (key == "core:recorder" and "gpufft" in str(value)):
                yield key, json.dumps(value, sort_keys=True)


def _digest(metadata: Fields) -> str:
    return hashlib.sha256(json.dumps(sorted(_notes(metadata, settings=True))).encode()).hexdigest()


def _checksum(metadata: Fields, found: Iterable[Sequence[Any]] = ()) -> str:
    """Of the bursts' boxes, in any order, and however a program spells whole numbers."""
    own = filter(_is_untouched_burst, metadata["annotations"])
    total = 0
    for box in chain(([each.get(f"core:{key}") for key in _BOX] for each in own), found):
        plain = [int(each) if isinstance(each, float) and each % 1 == 0 else each for each in box]
        total += int.from_bytes(hashlib.sha256(repr(plain).encode()).digest()[:8], "big")
    return f"{total % 2**64:016x}"


def seal(metadata: Fields, boxes: Iterable[Sequence[Any]]) -> None:
    """Marks the notes, and the bursts that will be added, as ours until somebody changes them.

    A box is a burst's first sample, its length and its two edges.
    """
    metadata["global"] |= {_SEAL: _digest(metadata), _BURSTS_SEAL: _checksum(metadata, boxes)}


def _loss(path: Path, metadata: Fields) -> str | None:
    """What the file holds that `metadata` would not."""
    with path.open("rb") as file:
        try:
            old = load_metadata(file.fileno(), 0, path.stat().st_size)
        except InputError as error:
            is_sigmf = b"core:" in file.read(1 << 20).replace(b"\0", b"")
            return f"metadata that cannot be read ({error})" if is_sigmf else None
    is_copy = old["global"].get(_SEAL) == _digest(old)
    if not is_copy and (lost := set(_notes(old)) - set(_notes(metadata))):
        return min(lost)[0] + f" and {len(lost) - 1} more note(s)" * (len(lost) > 1)
    if old["global"].get(_BURSTS_SEAL) not in (None, _checksum(old)):
        return "bursts that were moved, resized, added or removed since they were found"
    if is_copy:
        return None
    data = path.with_suffix(DATA)
    if path.suffix == META and data.exists() and "core:dataset" in metadata["global"]:
        return None if "core:dataset" in old["global"] else f"the metadata of {data.name}"
    return None


def guard_notes(path: Path, metadata: Fields) -> None:
    """Refuses to put `metadata` in the place of a file that says more."""
    if path.exists() and not is_stream(path) and (loss := _loss(path, metadata)):
        raise OptionError(
            f"{option('annotations', path)} would replace {loss}: "
            "give another name, or move that file away"
        )
