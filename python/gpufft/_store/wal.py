# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a store's log, SQLite's NAME-wal, with the file that it continues.

SQLite pairs the two by name alone, and so lays an old log over any file that has taken the name.
Each log therefore starts with a new random `stamp` in the table `store`, and with the file's own
as `stamp_before`. A file that has neither of them is another one.
"""

from __future__ import annotations

import logging
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from .schema import VERSION

log = logging.getLogger(__name__)

_BUSY_S = 10.0
_LEAVING_MS = 1000


def connect(path: Path, query: str, kind: type[Any] = sqlite3.Connection) -> Any:
    address = f"{path.as_uri()}?{query}"
    options: dict[str, Any] = {"isolation_level": None, "check_same_thread": False, "uri": True}
    return sqlite3.connect(address, _BUSY_S, factory=kind, **options)


def pragma(db: sqlite3.Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.rollback()


def log_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def index_of(path: Path) -> Path:
    return Path(f"{path}-shm")


def state_of(path: Path) -> tuple[int, ...]:
    """Its device and inode, its size, and when it was written. Empty if it is not there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        status = path.stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def identity_of(path: Path) -> tuple[int, ...]:
    return state_of(path)[:2]


def size_of(path: Path) -> int:
    return sum(state_of(path)[2:3])


def has_log(path: Path) -> bool:
    return size_of(log_of(path)) > 0


def open_without_log(path: Path) -> sqlite3.Connection:
    """For its header and its stamp, which can be read even while a log is being copied in."""
    db: sqlite3.Connection = connect(path, "immutable=1")
    # The header may count pages that are yet to come.
    db.execute(f"PRAGMA writable_schema = {has_log(path)}")
    return db


def _stamps(db: sqlite3.Connection) -> tuple[int, Any, Any] | None:
    """After the count of changes to the schema. None if it is no store."""
    try:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'store'").fetchone():
            return None
        columns = "stamp, stamp_before" if pragma(db, "user_version") > 1 else "NULL, NULL"
        return pragma(db, "schema_version"), *db.execute(f"SELECT {columns} FROM store").fetchone()
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError) and "no such" not in str(error):
            raise
        return None


def owns_log(path: Path, db: sqlite3.Connection) -> bool:
    """Whether the log through which `db` reads continues the file."""
    # No checkpoint can take the file past the snapshot.
    with snapshot(db), closing(open_without_log(path)) as alone:
        logged, own = _stamps(db), _stamps(alone)
    # A copy by VACUUM INTO has the stamp, but its pages lie elsewhere, and it counts one more.
    return bool(logged and own and own[0] <= logged[0] and own[1] in logged[1:])


def set_log_aside(path: Path) -> None:
    """For the log of a file that no longer has this name."""
    if has_log(path):
        kept = log_of(path).replace(f"{path}-wal.old")
        log.warning("%s is the log of an earlier store of that name, and was set aside", kept)
    for each in (log_of(path), index_of(path)):
        each.unlink(missing_ok=True)


class Writing(sqlite3.Connection):
    """A connection that writes, and that leaves its file whole wherever that has been moved."""

    def attach(self, path: Path) -> None:
        """Once the log is open. `path` is absolute, with no links."""
        self.path = path
        self.unsettled: list[Any] = []
        """For the caller's account of what is only in the log. It is emptied when nothing is."""
        # Unlike any other kind of descriptor, this one drops no lock when it is closed.
        self._descriptor = os.open(path, os.O_PATH)
        self._release = weakref.finalize(self, os.close, self._descriptor)
        self._files = {each: identity_of(each) for each in (path, log_of(path), index_of(path))}
        self._checked: tuple[int, ...] = ()
        self._stamped: tuple[int, ...] = ()

    def _is_in_place(self, file: Path) -> bool:
        return identity_of(file) == self._files[file]

    def is_overwritten(self) -> bool:
        state = state_of(self.path)
        if state != self._checked and state[:2] == self._files[self.path]:
            if not (state[2] and owns_log(self.path, self)):
                return True
            self._checked = state
        return False

    def is_at(self, name: Path) -> bool:
        """Whether that name leads to all that it writes."""
        return (
            identity_of(name) == self._files[self.path]
            and all(map(self._is_in_place, self._files))
            and not self.is_overwritten()
        )

    def checkpoint(self, mode: str = "PASSIVE") -> bool:
        """Copies the log into the file. False if a reader, or a full disk, is in the way."""
        with suppress(sqlite3.OperationalError):
            busy, frames, copied = self.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
            if not busy and frames == copied:
                self.unsettled.clear()
                return True
        return False

    def settle(self) -> None:
        """Makes the file whole by itself, if it can, and starts a new log."""
        (stamp,) = self.execute("SELECT stamp FROM store").fetchone()
        if self.checkpoint():
            # Another writer may have been first. The pragma puts the header into the log too.
            with self:
                self.execute("BEGIN IMMEDIATE")
                self.execute(f"PRAGMA user_version = {VERSION}")
                self.execute(
                    "UPDATE store SET stamp_before = stamp, stamp = random() WHERE stamp = ?",
                    (stamp,),
                )
        self._stamped = state_of(self.path)

    def prepare(self) -> None:
        """Before each transaction, since SQLite starts new logs by itself."""
        if self.is_overwritten():
            raise OSError(f"{self.path}: it was overwritten while it was being written")
        if state_of(self.path) != self._stamped and self._is_in_place(self.path):
            self.settle()

    def _follow_file(self) -> None:
        """The file has been moved or removed, and SQLite would leave its log behind."""
        if os.fstat(self._descriptor).st_nlink:
            self.execute(f"PRAGMA busy_timeout = {_LEAVING_MS}")
            if not self.checkpoint("TRUNCATE") and self._is_in_place(log_of(self.path)):
                moved = Path(os.readlink(f"/proc/self/fd/{self._descriptor}"))
                log_of(self.path).replace(log_of(moved))
            self.unsettled.clear()

    def close(self) -> None:
        """What `unsettled` then holds has gone with a file that was removed or overwritten."""
        try:
            with suppress(sqlite3.Error, OSError):
                if not self._is_in_place(self.path):
                    self._follow_file()
                elif not self.is_overwritten():
                    self.checkpoint("PASSIVE" if self.is_at(self.path) else "TRUNCATE")
                    self.unsettled.clear()
                    return
                elif self._is_in_place(log_of(self.path)):
                    # SQLite would copy it into the new contents.
                    os.truncate(log_of(self.path), 0)
                for each in filter(self._is_in_place, (log_of(self.path), index_of(self.path))):
                    each.unlink()
        finally:
            super().close()
            self._release()
