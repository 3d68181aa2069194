# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a recording's samples lie in its file, and how they are stored. Nothing here reads."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from ._sample_types import Encoding


class Extents:
    """Runs of bytes in a file, which hold the samples when they are joined."""

    def __init__(self) -> None:
        self.offsets = array("q")
        """Where each run starts in the file."""
        self.starts = array("q", [0])
        """Where each run starts among the joined bytes, and then where the last one ends."""

    @property
    def size_bytes(self) -> int:
        return self.starts[-1]

    def append(self, offset: int, size_bytes: int) -> None:
        if size_bytes > 0:
            self.offsets.append(offset)
            self.starts.append(self.size_bytes + size_bytes)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """The offset and the size of each run."""
        return zip(self.offsets, (b - a for a, b in zip(self.starts, self.starts[1:])))

    def between(self, first: int, end: int) -> Iterator[tuple[int, int]]:
        """The same, for only these of the joined bytes."""
        run = bisect_right(self.starts, first) - 1
        while first < end:
            size_bytes = min(self.starts[run + 1], end) - first
            yield self.offsets[run] + first - self.starts[run], size_bytes
            first, run = first + size_bytes, run + 1


@dataclass(frozen=True)
class Layout:
    file: BinaryIO
    extents: Extents
    encoding: Encoding
    is_copy: bool = False
    """The file is a temporary one, which its source closes."""
