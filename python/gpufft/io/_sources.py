# SPDX-License-Identifier: GPL-3.0-or-later
"""Where samples come from: a file, an array or a pipe."""

import logging
import os
import select
from bisect import bisect_right
from typing import Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._layout import Layout
from ._sample_types import Bytes, SampleType

log = logging.getLogger(__name__)

# Conversions go through a buffer this small, so that it stays in the cache.
_SCRATCH_BYTES = 1 << 20
_PIPE_WAIT_S = 0.05


class Source(Protocol):
    """Samples that can be read in any order, from any thread."""

    delivered: SampleType
    samples: int

    def read(self, first: int, out: Bytes) -> None:
        """Fills `out` with the samples from number `first` on."""


def _warn_of_cut_sample(spare_bytes: int) -> None:
    if spare_bytes:
        log.warning("the last sample is cut short; leaving out its %d byte(s)", spare_bytes)


class FileSource:
    """Reads what a layout describes."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.delivered = layout.stored.delivered
        self.samples, spare_bytes = divmod(layout.extents.size_bytes, layout.stride_bytes)
        _warn_of_cut_sample(spare_bytes)

    def read(self, first: int, out: Bytes) -> None:
        layout, stride = self.layout, self.layout.stride_bytes
        if layout.channels == 1 and layout.stored == self.delivered:
            self._read_bytes(first * stride, out.data)
            return
        count = len(out) // self.delivered.bytes
        step = max(1, _SCRATCH_BYTES // stride)
        scratch = np.empty(min(step, count) * stride, np.uint8)
        for done in range(0, count, step):
            stored = scratch[: (count - done) * stride]
            self._read_bytes((first + done) * stride, stored.data)
            target = out[done * self.delivered.bytes :]
            layout.stored.deliver(stored, layout.channels, layout.channel, target)

    def _read_bytes(self, position: int, out: memoryview) -> None:
        offsets, starts = self.layout.extents.offsets, self.layout.extents.starts
        while len(out):
            index = bisect_right(starts, position) - 1
            offset = offsets[index] + position - starts[index]
            room = out[: starts[index + 1] - position]
            if not (got := os.preadv(self.layout.file.fileno(), [room], offset)):
                raise InputError("the input became shorter while it was being read")
            position += got
            out = out[got:]


class ArraySource:
    """An array with one sample in each row. It is never copied whole."""

    def __init__(self, rows: NDArray[Any], stored: SampleType) -> None:
        self._rows = rows
        self._stored = stored
        self.delivered = stored.delivered
        self.samples = len(rows)

    def read(self, first: int, out: Bytes) -> None:
        rows = np.ascontiguousarray(self._rows[first : first + len(out) // self.delivered.bytes])
        self._stored.deliver(rows.reshape(-1).view(np.uint8), 1, 0, out)


class Pipe:
    """Samples that come once, when they come."""

    def __init__(self, file: BinaryIO, stored: SampleType) -> None:
        self._file = file
        self.stored = stored
        self._scratch = np.empty(_SCRATCH_BYTES, np.uint8)
        self._held = 0
        self.delivered = stored.delivered
        self.ended = False

    def read(self, out: Bytes) -> int:
        """Writes what has arrived, and counts it. It waits only briefly, so that may be 0."""
        room = min(len(out) // self.delivered.bytes * self.stored.bytes, len(self._scratch))
        wait_s = _PIPE_WAIT_S
        while self._held < room and select.select([self._file], [], [], wait_s)[0]:
            got = os.readv(self._file.fileno(), [self._scratch[self._held : room].data])
            if not got:
                self.ended = True
                _warn_of_cut_sample(self._held % self.stored.bytes)
                break
            self._held += got
            wait_s = 0
        count, self._held = divmod(self._held, self.stored.bytes)
        whole = count * self.stored.bytes
        self.stored.deliver(self._scratch[:whole], 1, 0, out)
        self._scratch[: self._held] = self._scratch[whole : whole + self._held]
        return count
