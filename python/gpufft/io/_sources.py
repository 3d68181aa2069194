# SPDX-License-Identifier: GPL-3.0-or-later
"""Where samples come from: what every source has, and a file, an array and a pipe."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._blocks import _control
from ._layout import Layout
from ._player import Part, Place, Player, Runs
from ._sample_types import Bytes, Encoding

log = logging.getLogger(__name__)

# Stored samples go through a buffer this small, so that it stays in the cache.
_SCRATCH_BYTES = 1 << 20


class Source:
    name = "standard input"
    """Unless it has a path."""
    encoding: Encoding
    samples: int | None = None
    """None if it is live: its samples come once, when they come."""
    lends = False
    """Whether a monitor and a finder read any part of it in place."""
    dates_itself = False
    """Whether only its tags tell the time, as it may have run on since it was opened."""
    seeks_quickly = False
    """Whether whoever opens it gets to any part without going through all before."""
    bandwidth_hz = 0.0
    """What it says is usable of its band, or 0."""

    def play(self, part: Part, **options: Any) -> Any:
        """A block that gives the part, with options as for recording_source where they apply."""
        return Player(self, part, **options)

    def _lend(self, stored: Bytes, part: Part, ring_bytes: int) -> Any:
        """A block whose samples a monitor reads where they lie, as they are stored."""
        size = self.encoding.bytes
        return _control.make_array_source(stored, size, part.rate_hz, part.stamps[0], ring_bytes)

    def locate(self, part: Part) -> Place | Runs:
        raise NotImplementedError

    def counters(self) -> dict[str, Callable[[], int]]:
        """Its troubles so far, by what they count."""
        return {}

    def close(self) -> None:
        pass


class FileSource(Source):
    """Samples that can be read in any order, from any thread."""

    samples: int

    def __init__(self, layout: Layout) -> None:
        self.layout, self.encoding = layout, layout.encoding
        self.seeks_quickly = not layout.is_copy
        self.samples, spare_bytes = divmod(layout.extents.size_bytes, self.encoding.bytes)
        if spare_bytes:
            log.warning("the last sample is cut short; leaving out its %d byte(s)", spare_bytes)

    def play(self, part: Part, **options: Any) -> Any:
        size_bytes = (part.samples or 0) * self.encoding.bytes
        is_plain = options.get("output_format") == "stored" and len(part.stamps) == 1
        if not is_plain or size_bytes > options["ring_bytes"]:
            return super().play(part, **options)
        # To read it whole is quicker than to touch a new ring's pages, let alone to pin them.
        self.read_stored(part.first, stored := np.empty(size_bytes, np.uint8))
        return self._lend(stored, part, options["ring_bytes"])

    def extents(self, first: int, count: int) -> Iterator[tuple[int, int]]:
        size = self.encoding.bytes
        return self.layout.extents.between(first * size, (first + count) * size)

    def locate(self, part: Part) -> Place | Runs:
        return Place(list(self.extents(part.first, part.samples or 0)), self.layout.file.fileno())

    @cached_property
    def _reader(self) -> _core.Reader:
        layout = self.layout
        return _core.Reader(layout.file.fileno(), self.encoding.bytes, list(layout.extents))

    def read_stored(self, first: int, out: Bytes) -> None:
        self._reader.read_at(first, out)

    def read(self, first: int, out: NDArray[np.float32]) -> None:
        """Fills `out` with the components of the samples from number `first` on."""
        encoding = self.encoding
        if encoding == encoding.unpacked:
            self.read_stored(first, out.view(np.uint8))
            return
        unpacker, components = _core.Unpacker(encoding.fields), encoding.stored.components
        count, step = len(out) // components, max(1, _SCRATCH_BYTES // encoding.bytes)
        scratch = np.empty(min(step, count) * encoding.bytes, np.uint8)
        for done in range(0, count, step):
            stored = scratch[: (count - done) * encoding.bytes]
            self.read_stored(first + done, stored)
            unpacker.process(stored, out[done * components :])

    def close(self) -> None:
        vars(self).pop("_reader", None)
        if self.layout.is_copy:
            self.layout.file.close()


class ArraySource(Source):
    """An array with one sample in each row. It is never copied whole."""

    name = "array"

    def __init__(self, rows: NDArray[Any], encoding: Encoding) -> None:
        self._rows, self.encoding, self.samples = rows, encoding, len(rows)
        self.lends = rows.flags.c_contiguous and rows.flags.aligned

    def play(self, part: Part, **options: Any) -> Any:
        if not self.lends:
            return super().play(part, **options)
        rows = self._rows[part.first :][: part.samples]
        return self._lend(rows.reshape(-1).view(np.uint8), part, options["ring_bytes"])

    def locate(self, part: Part) -> Runs:
        return partial(self._gathered, self._rows[part.first :][: part.samples])

    def _gathered(self, rows: NDArray[Any]) -> Iterator[Bytes]:
        step = _SCRATCH_BYTES // self.encoding.bytes
        for first in range(0, len(rows), step):
            yield np.ascontiguousarray(rows[first : first + step]).reshape(-1).view(np.uint8)


class Pipe(Source):
    def __init__(self, layout: Layout) -> None:
        self._file, self.encoding = layout.file, layout.encoding
        # It may hold the start of a sample, which the next analysis needs.
        self._block: Player | None = None

    def locate(self, part: Part) -> Place:
        return Place([], self._file.fileno())

    def play(self, part: Part, **options: Any) -> Any:
        self._block = block = self._block or super().play(part, **options | {"device": "cpu"})
        _control.take_only(block, part.first, part.samples, math.inf, None, False)
        return block

    def close(self) -> None:
        self._block = None
