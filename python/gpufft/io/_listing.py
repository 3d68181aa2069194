# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the recordings among files and folders, each once."""

from __future__ import annotations

import hashlib
import os
import pickle
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._base import InputError
from . import _blue, _file_meta, _portapack, _sdriq
from ._file_names import read_name
from ._files import find, has_header
from ._sigmf import ARCHIVE, DATA, META, beside, dataset_name, load_metadata

# Recordings, or what may well be one, so that a fault in it is worth an error.
_ENDINGS = (
    *(META, DATA, ARCHIVE, *(ARCHIVE + each for each in (".gz", ".xz", ".zip", ".tgz"))),
    *(".wav", ".pcap", ".pcapng", _sdriq.EXTENSION, _blue.DETACHED, ".ziq", ".ziq2", ".coco"),
    *(".iq.tar", ".wv"),
    *(".raw", ".bin", ".dat", ".iq"),
)

_BLOCK_BYTES = 1 << 16
_BLOCKS = 1024
WHOLLY_HASHED_BYTES = _BLOCKS * _BLOCK_BYTES

FileStamp = tuple[str, int, int]
"""A file's path, its size, and when it was modified, in nanoseconds."""


def stamp_of(path: str | Path) -> FileStamp:
    status = os.stat(path)
    return str(path), status.st_size, status.st_mtime_ns


def are_intact(stamps: list[FileStamp]) -> bool:
    try:
        return all(stamp_of(each[0]) == each for each in stamps)
    except OSError:
        return False


class Found(NamedTuple):
    path: Path
    """What to open."""
    stamps: list[FileStamp]
    """Of the file with its samples, and then of its sidecars."""

    @property
    def samples_path(self) -> str:
        return self.stamps[0][0]

    @property
    def size_bytes(self) -> int:
        return self.stamps[0][1]


def _first(stem: Path, *extensions: str) -> Path | None:
    return next(filter(None, (beside(stem, each) for each in extensions)), None)


def _dataset(meta: Path) -> Path | None:
    name = None
    # Whoever opens it will say what is wrong with it.
    with suppress(InputError, OSError), meta.open("rb") as file:
        name = dataset_name(load_metadata(file.fileno(), 0, meta.stat().st_size))
    data = meta.parent / name if name else beside(meta.with_suffix(""), DATA)
    return data if data and data.is_file() else None


def _samples_file(path: Path) -> Path:
    """The file itself, unless it is a sidecar."""
    stem, extension = path.with_suffix(""), path.suffix.lower()
    if extension == META:
        return _dataset(path) or path
    if extension == _portapack.NOTES:
        return _first(stem, *_portapack.EXTENSIONS) or path
    if extension == _file_meta.DETACHED:
        return _first(stem, "") or path
    if extension in _blue.HEADERS:
        return _first(stem, _blue.DETACHED) or path
    return path


def _sidecars(samples: Path) -> list[Path]:
    """Those that open_recording() finds by itself."""
    stem, extension = samples.with_suffix(""), samples.suffix.lower()
    meta = beside(stem, META)
    if meta and _dataset(meta) == samples:
        return [meta]
    found = [
        beside(samples, _file_meta.DETACHED),
        beside(stem, _portapack.NOTES) if extension in _portapack.EXTENSIONS else None,
        _first(stem, *_blue.HEADERS) if extension == _blue.DETACHED else None,
    ]
    return list(filter(None, found))


def find_recording(path: Path) -> Found:
    named = find(path)
    # A link keeps its own name, beside which its sidecars lie.
    path = named.parent.resolve() / named.name
    if not path.is_file():
        raise InputError("it is not a file, and a pipe or a device cannot be surveyed")
    samples = _samples_file(path)
    sidecars = _sidecars(samples)
    if samples != path and not sidecars:
        return Found(path, [stamp_of(samples), stamp_of(path)])
    return Found(samples, list(map(stamp_of, [samples, *sidecars])))


def digest_of(found: Found) -> str:
    """A digest of what its name says, and of its files, or of blocks spread over a large one."""
    digest = hashlib.sha256(repr(read_name(found.path.name)).encode())
    for path, size_bytes, _ in found.stamps:
        digest.update(size_bytes.to_bytes(8, "little"))
        last = max(size_bytes, WHOLLY_HASHED_BYTES) - _BLOCK_BYTES
        with open(path, "rb", 0) as file:
            for offset in (index * last // (_BLOCKS - 1) for index in range(_BLOCKS)):
                if offset < size_bytes:
                    digest.update(os.pread(file.fileno(), _BLOCK_BYTES, offset))
    return digest.hexdigest()


def _is_recording(path: Path) -> bool:
    if path.name.lower().endswith(_ENDINGS) or read_name(path.name).format:
        return path.is_file() or not path.exists()
    if not path.is_file():
        return False
    if _samples_file(path) != path or _sidecars(path):
        return True
    with path.open("rb") as file:
        return has_header(file.fileno())


class Listing:
    """It lies in a temporary database, so that an archive of any size fits."""

    def __init__(self, store: Path, on_fault: Callable[[Path, Exception], None]) -> None:
        # Closing a descriptor of the store would drop SQLite's locks on it.
        self._own = {f"{store}{suffix}" for suffix in ("", "-wal", "-shm")}
        self._on_fault = on_fault
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE found (samples BLOB PRIMARY KEY, files, pickled)")
        self.passed_over = 0
        """The files in folders that are no recordings."""

    def close(self) -> None:
        self._db.close()

    def add(self, path: Path) -> None:
        if not path.is_dir():
            self._add_file(path, in_folder=False)
            return
        for folder, folders, names in os.walk(
            path, onerror=lambda error: self._on_fault(Path(error.filename), error)
        ):
            folders[:] = [each for each in folders if not each.startswith(".")]
            for name in names:
                if (
                    not name.startswith(".")
                    and os.path.realpath(f"{folder}/{name}") not in self._own
                ):
                    self._add_file(Path(folder, name), in_folder=True)

    def _add_file(self, path: Path, in_folder: bool) -> None:
        try:
            if in_folder and not _is_recording(path):
                self.passed_over += 1
                return
            found = find_recording(path)
        except (OSError, InputError) as error:
            self._on_fault(path, error)
            return
        # Samples that some metadata describes are read through it.
        self._db.execute(
            "INSERT INTO found VALUES (?1, ?2, ?3) ON CONFLICT (samples) DO UPDATE "
            "SET files = ?2, pickled = ?3 WHERE (?2, ?3) > (files, pickled)",
            (os.fsencode(found.samples_path), len(found.stamps), pickle.dumps(found)),
        )

    def leave_out(self, is_done: Callable[[Found], bool]) -> int:
        """Gives how many that were."""
        self._db.create_function("is_done", 1, lambda each: is_done(pickle.loads(each)))
        return self._db.execute("DELETE FROM found WHERE is_done(pickled)").rowcount

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM found").fetchone()[0])

    def __iter__(self) -> Iterator[Found]:
        rows = self._db.execute("SELECT pickled FROM found ORDER BY samples")
        return (pickle.loads(each) for (each,) in rows)
