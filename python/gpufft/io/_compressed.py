# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples that are decompressed as they are read."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from .._base import InputError
from ._inflated import BLOCK_BYTES, Inflated
from ._layout import Layout
from ._sample_types import Bytes
from ._sources import FileSource

# One call decompresses about this many, so that its caller can stop soon.
_STEP_BLOCKS = 4


class _Reader:
    """As _core.Reader."""

    def __init__(self, layout: Layout, stream: Inflated) -> None:
        self._extents, self._sample_bytes = layout.extents, layout.encoding.bytes
        self._stream = stream

    def _locate(self, byte: int) -> tuple[int, int]:
        """Where one of the samples' bytes lies in the stream, and how many lie together there."""
        offsets, starts = self._extents.offsets, self._extents.starts
        run = bisect_right(starts, byte) - 1
        return offsets[run] + byte - starts[run], starts[run + 1] - byte

    def read_at(self, first: int, out: Bytes) -> None:
        done = 0
        while done < len(out):
            offset, size_bytes = self._locate(first * self._sample_bytes + done)
            part = self._stream.read_at(min(size_bytes, len(out) - done, BLOCK_BYTES), offset)
            if not part:
                raise InputError("the archive became shorter while it was being read")
            out[done : done + len(part)] = np.frombuffer(part, np.uint8)
            done += len(part)

    def read(
        self, first: int, most: int, ring: Bytes, place: int, count: int
    ) -> tuple[int, bool, int]:
        size = self._sample_bytes
        left = self._extents.size_bytes // size - first
        count = min(
            most, count, left, len(ring) // size - place, _STEP_BLOCKS * BLOCK_BYTES // size
        )
        if count <= 0 or not self._stream.approach(self._locate(first * size)[0], _STEP_BLOCKS):
            return 0, left <= 0, 0
        self.read_at(first, ring[place * size : (place + count) * size])
        return count, count == left, 0

    def rest(self) -> None:
        pass


class CompressedSource(FileSource):
    """Its layout's extents lie in `stream`, and not in the file."""

    def __init__(self, layout: Layout, stream: Inflated) -> None:
        super().__init__(layout)
        self._stream = stream

    def new_reader(self) -> _Reader:
        return _Reader(self.layout, self._stream)

    def stored_runs(self) -> Iterator[Bytes]:
        """All of its samples, as they are stored."""
        step = BLOCK_BYTES // self.encoding.bytes
        for first in range(0, self.samples, step):
            run = np.empty(min(step, self.samples - first) * self.encoding.bytes, np.uint8)
            self.reader.read_at(first, run)
            yield run

    def close(self) -> None:
        super().close()
        self._stream.close()
