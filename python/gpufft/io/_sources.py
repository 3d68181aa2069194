# SPDX-License-Identifier: GPL-3.0-or-later
"""Where samples come from: a file, an array or a pipe."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Union

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ._layout import Layout
from ._radio import Radio
from ._sample_types import Bytes, Encoding

log = logging.getLogger(__name__)

# Stored samples go through a buffer this small, so that it stays in the cache.
_SCRATCH_BYTES = 1 << 20


def warn_of_cut_sample(spare_bytes: int) -> None:
    if spare_bytes:
        log.warning("the last sample is cut short; leaving out its %d byte(s)", spare_bytes)


class Reader(Protocol):
    """As _core.Reader."""

    def read(
        self, first: int, most: int, ring: Bytes, place: int, count: int
    ) -> tuple[int, bool, int]: ...

    def rest(self) -> None: ...

    def read_at(self, first: int, out: Bytes) -> None: ...


class _Opened:
    """Samples behind a descriptor."""

    name = "standard input"
    """Unless it has a path."""
    lost_samples = 0
    """While it was read, apart from those of its captures."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.encoding = layout.encoding

    def new_reader(self) -> Reader:
        layout = self.layout
        return _core.Reader(layout.file.fileno(), self.encoding.bytes, list(layout.extents))

    @cached_property
    def reader(self) -> Reader:
        return self.new_reader()

    def close(self) -> None:
        vars(self).pop("reader", None)
        if self.layout.is_copy:
            self.layout.file.close()


class FileSource(_Opened):
    """Samples that can be read in any order, from any thread."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.samples, spare_bytes = divmod(layout.extents.size_bytes, self.encoding.bytes)
        warn_of_cut_sample(spare_bytes)

    def read(self, first: int, out: NDArray[np.float32]) -> None:
        """Fills `out` with the components of the samples from number `first` on."""
        reader, encoding = self.reader, self.encoding
        if encoding == encoding.unpacked:
            reader.read_at(first, out.view(np.uint8))
            return
        unpacker, components = _core.Unpacker(encoding.fields), encoding.stored.components
        count, step = len(out) // components, max(1, _SCRATCH_BYTES // encoding.bytes)
        scratch = np.empty(min(step, count) * encoding.bytes, np.uint8)
        for done in range(0, count, step):
            stored = scratch[: (count - done) * encoding.bytes]
            reader.read_at(first + done, stored)
            unpacker.process(stored, out[done * components :])


class Pipe(_Opened):
    """Samples that come once, when they come. Its layout has no extents."""

    samples = None


@dataclass(frozen=True)
class ArraySource:
    """An array with one sample in each row. It is never copied whole."""

    rows: NDArray[Any]
    encoding: Encoding
    name = "array"
    lost_samples = 0

    @property
    def samples(self) -> int:
        return len(self.rows)

    def stored(self, first: int, end: int) -> Bytes:
        part: NDArray[Any] = np.require(self.rows[first:end], requirements=["C", "A"])
        return part.reshape(-1).view(np.uint8)

    def close(self) -> None:
        pass


Source = Union[FileSource, Pipe, ArraySource, Radio]
