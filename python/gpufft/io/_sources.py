# SPDX-License-Identifier: GPL-3.0-or-later
"""Where samples come from: runs of bytes in a file, or a pipe."""

import logging
import os
import select
from array import array
from bisect import bisect_right
from typing import Protocol

import numpy as np

from ._errors import CommandError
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


def warn_of_cut_sample(spare_bytes: int) -> None:
    if spare_bytes:
        log.warning("the last sample is cut short; leaving out its %d byte(s)", spare_bytes)


class Extents:
    """Runs of bytes in one open file, read as if they were joined."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._offsets = array("q")
        self._starts = array("q", [0])

    @property
    def size_bytes(self) -> int:
        return self._starts[-1]

    def __len__(self) -> int:
        return len(self._offsets)

    def append(self, offset: int, size_bytes: int) -> None:
        if size_bytes > 0:
            self._offsets.append(offset)
            self._starts.append(self.size_bytes + size_bytes)

    def read(self, position: int, out: memoryview) -> None:
        while len(out):
            index = bisect_right(self._starts, position) - 1
            offset = self._offsets[index] + position - self._starts[index]
            got = os.preadv(self._descriptor, [out[: self._starts[index + 1] - position]], offset)
            if not got:
                raise CommandError("the input became shorter while it was being read")
            position += got
            out = out[got:]


class FileSource:
    """One channel of interleaved samples."""

    def __init__(
        self, extents: Extents, stored: SampleType, channels: int = 1, channel: int = 0
    ) -> None:
        self._extents = extents
        self._stored = stored
        self._channels = channels
        self._channel = channel
        self._stride = channels * stored.bytes
        self.delivered = stored.delivered
        self.samples, spare_bytes = divmod(extents.size_bytes, self._stride)
        warn_of_cut_sample(spare_bytes)

    def read(self, first: int, out: Bytes) -> None:
        if self._channels == 1 and self._stored == self.delivered:
            self._extents.read(first * self._stride, out.data)
            return
        count = len(out) // self.delivered.bytes
        step = max(1, _SCRATCH_BYTES // self._stride)
        scratch = np.empty(min(step, count) * self._stride, np.uint8)
        for done in range(0, count, step):
            stored = scratch[: (count - done) * self._stride]
            self._extents.read((first + done) * self._stride, stored.data)
            target = out[done * self.delivered.bytes :]
            self._stored.deliver(stored, self._channels, self._channel, target)


class Pipe:
    """Samples that come once, when they come."""

    def __init__(self, descriptor: int, stored: SampleType) -> None:
        self._descriptor = descriptor
        self._stored = stored
        self._scratch = np.empty(_SCRATCH_BYTES, np.uint8)
        self._held = 0
        self.delivered = stored.delivered
        self.ended = False

    def read(self, out: Bytes) -> int:
        """Writes what has arrived, and counts it. It waits only briefly, so that may be 0."""
        room = min(len(out) // self.delivered.bytes * self._stored.bytes, len(self._scratch))
        wait_s = _PIPE_WAIT_S
        while self._held < room and select.select([self._descriptor], [], [], wait_s)[0]:
            got = os.readv(self._descriptor, [self._scratch[self._held : room].data])
            if not got:
                self.ended = True
                warn_of_cut_sample(self._held % self._stored.bytes)
                break
            self._held += got
            wait_s = 0
        count, self._held = divmod(self._held, self._stored.bytes)
        whole = count * self._stored.bytes
        self._stored.deliver(self._scratch[:whole], 1, 0, out)
        self._scratch[: self._held] = self._scratch[whole : whole + self._held]
        return count
