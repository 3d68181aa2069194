# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples that are decompressed as they are read."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from .._base import InputError
from ._inflated import BLOCK_BYTES, Inflated
from ._layout import Layout
from ._player import Part, Runs
from ._sample_types import Bytes
from ._sources import FileSource

# A far start is approached by this many at a time, so that its reader can stop soon.
_STEP_BLOCKS = 4


class CompressedSource(FileSource):
    """Its layout's extents lie in `stream`, and not in the file."""

    def __init__(self, layout: Layout, stream: Inflated) -> None:
        super().__init__(layout)
        self._stream, self.seeks_quickly = stream, False

    def locate(self, part: Part) -> Runs:
        return partial(self._runs, part.first, part.samples or 0)

    def _runs(self, first: int, count: int) -> Iterator[Bytes]:
        for offset, size_bytes in self.extents(first, count):
            while not self._stream.approach(offset, _STEP_BLOCKS):
                yield np.empty(0, np.uint8)
            for done in range(0, size_bytes, BLOCK_BYTES):
                wanted = min(size_bytes - done, BLOCK_BYTES)
                run = self._stream.read_at(wanted, offset + done)
                if len(run) < wanted:
                    raise InputError("the archive became shorter while it was being read")
                yield np.frombuffer(run, np.uint8)

    def read_stored(self, first: int, out: Bytes) -> None:
        for run in self._runs(first, len(out) // self.encoding.bytes):
            out[: len(run)], out = run, out[len(run) :]

    def close(self) -> None:
        super().close()
        self._stream.close()
