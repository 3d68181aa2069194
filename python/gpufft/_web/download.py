# SPDX-License-Identifier: GPL-3.0-or-later
"""An event's IQ as one SigMF archive, made while it is sent."""

from __future__ import annotations

import os
import stat
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from .._store import open_store
from ..io import ARCHIVE, DATA, META

_PIECE_BYTES = 1 << 18


class Download:
    """Making one, and each step of `pieces`, blocks. Raises LookupError if there is no IQ."""

    def __init__(self, store_path: Path, event_id: int) -> None:
        with open_store(store_path) as store:
            meta = store.recording(event_id)
        # A store may come from anyone, so the files that it names are not trusted.
        if meta is None or meta.suffix != META:
            raise LookupError("This event has no recording.")
        stem = f"event-{event_id}"
        self.name = stem + ARCHIVE
        self.size_bytes = 2 * tarfile.BLOCKSIZE
        self._members: list[tuple[bytes, int, int]] = []
        with ExitStack() as files:
            for suffix in (META, DATA):
                descriptor = _open_regular(meta.with_suffix(suffix), files)
                status = os.fstat(descriptor)
                member = tarfile.TarInfo(f"{stem}/{stem}{suffix}")
                member.size, member.mtime = status.st_size, int(status.st_mtime)
                header = member.tobuf()
                self._members.append((header, descriptor, member.size))
                self.size_bytes += len(header) + member.size + -member.size % tarfile.BLOCKSIZE
            self.close = files.pop_all().close

    def pieces(self) -> Iterator[bytes]:
        for header, descriptor, size_bytes in self._members:
            yield header
            for start in range(0, size_bytes, _PIECE_BYTES):
                wanted = min(_PIECE_BYTES, size_bytes - start)
                piece = os.pread(descriptor, wanted, start)
                if len(piece) < wanted:
                    raise OSError("the recording shrank while it was sent")
                yield piece
            yield bytes(-size_bytes % tarfile.BLOCKSIZE)
        yield bytes(2 * tarfile.BLOCKSIZE)


def _open_regular(path: Path, files: ExitStack) -> int:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise LookupError("This event's recording is not a regular file.")
        # The flags hold if it is replaced by a link or a pipe after that look.
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise LookupError(f"This event's recording cannot be read: {error.strerror}.") from error
    files.callback(os.close, descriptor)
    return descriptor
