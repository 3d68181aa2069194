# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads any part of what a compressed stream holds, in bounded memory and with no file."""

from __future__ import annotations

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

Read = Callable[[int], bytes]
"""Gives a stream's next bytes, which are fewer than were asked for only at its end."""

BLOCK_BYTES = 1 << 20
# Holds the stretches that an analysis looks at twice before it starts.
_KEPT_BLOCKS = 152
# An archive's metadata is wanted just after its list of files has stepped over it.
_LEAD_BLOCKS = 4
# Bursts that overlap are read in turn, and each would otherwise go back to the stream's start.
_CURSORS = 3


@dataclass
class _Cursor:
    read: Read
    next_block: int = 0


class Inflated:
    """A stream can only go forward. So this keeps the latest blocks, and its place in several."""

    def __init__(self, start: Callable[[], Read]) -> None:
        self._start = start
        self._lock = threading.Lock()
        # In both, the least recently used comes first.
        self._cursors: list[_Cursor] = []
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self._size_bytes = sys.maxsize

    def _block(self, number: int, most_blocks: int = sys.maxsize) -> bytes | None:
        """None if it lies more than `most_blocks` ahead, which are then gone through."""
        with self._lock:
            if number in self._blocks:
                self._blocks.move_to_end(number)
                return self._blocks[number]
            if number * BLOCK_BYTES >= self._size_bytes:
                return b""
            behind = (each for each in self._cursors if each.next_block <= number)
            cursor = max(behind, key=lambda each: each.next_block, default=None)
            cursor = cursor or _Cursor(self._start())
            # One that fails or is interrupted has lost its place, and is not put back.
            others = self._cursors = [each for each in self._cursors if each is not cursor]
            for at in range(cursor.next_block, min(number + 1, cursor.next_block + most_blocks)):
                block, cursor.next_block = cursor.read(BLOCK_BYTES), at + 1
                if number - at <= _LEAD_BLOCKS or len(self._blocks) < _KEPT_BLOCKS:
                    self._blocks[at] = block
                if len(self._blocks) > _KEPT_BLOCKS:
                    self._blocks.popitem(last=False)
                if len(block) < BLOCK_BYTES:
                    self._size_bytes = at * BLOCK_BYTES + len(block)
                    return block if at == number else b""
            self._cursors = [*others, cursor][-_CURSORS:]
            return self._blocks.get(number)

    def approach(self, offset: int, most_blocks: int) -> bool:
        """Goes some of the way to a byte, and says whether it is there."""
        return self._block(offset // BLOCK_BYTES, most_blocks) is not None

    def read_at(self, size_bytes: int, offset: int) -> bytes:
        """As os.pread()."""
        parts = []
        while size_bytes > 0:
            number, at = divmod(offset, BLOCK_BYTES)
            parts.append((self._block(number) or b"")[at : at + size_bytes])
            if not parts[-1]:
                break
            size_bytes, offset = size_bytes - len(parts[-1]), offset + len(parts[-1])
        return b"".join(parts)

    def size_bytes(self) -> int:
        """The first call reads to the end, where the stream's checksum is tested."""
        self._block(sys.maxsize // BLOCK_BYTES)
        return self._size_bytes

    def close(self) -> None:
        with self._lock:
            self._cursors.clear()
            self._blocks.clear()
