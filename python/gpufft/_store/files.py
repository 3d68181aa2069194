# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a store's file, and opens it only if it is one."""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from .._base import InputError
from . import wal
from .schema import APPLICATION_ID, TABLES, UPGRADES, VERSION
from .wal import Writing, connect, pragma

_LOG_BYTES = 8 << 20
_INDEX_BYTES = 1 << 16


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(path.parent).free


def _disk_is_full(path: Path) -> bool:
    """Whether the index of the log, which even a reader makes, would not fit."""
    return free_bytes(path) < _INDEX_BYTES


@contextmanager
def faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        full = "I/O" in str(error) and _disk_is_full(path)
        raise OSError(f"{path}: {'the disk is full' if full else error}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is no gpufft store, or is damaged: {error}") from error


def _check_header(path: Path, db: sqlite3.Connection) -> None:
    version = pragma(db, "user_version")
    if pragma(db, "application_id") != APPLICATION_ID or version < 1:
        kind = "another program's database" if path.stat().st_size else "empty"
        raise InputError(f"{path} is no gpufft store: it is {kind}")
    if version > VERSION:
        raise InputError(
            f"{path} is a store of version {version}, and this gpufft knows only version "
            f"{VERSION}: install a newer one"
        )


class Reading:
    """A connection that cannot write, and that knows when its name leads to something else."""

    # Closing any descriptor of a file drops the process's locks on it, so only SQLite opens one.
    def __init__(self, name: Path) -> None:
        name.stat()
        if not name.is_file():
            raise InputError(f"{name} is no gpufft store: it is not a file")
        self._name, self.path = name, name.resolve()
        self._opened_state = self._state()
        with faults_named(self.path):
            # Any other way to open it could change a file that is not ours, or make others.
            with closing(wal.open_without_log(self.path)) as alone:
                _check_header(self.path, alone)
            self._connect()
            try:
                _check_header(self.path, self.db)
            except BaseException:
                self.db.close()
                raise
        self.db.execute("PRAGMA trusted_schema = OFF")

    def _connect(self) -> None:
        path, logged = self.path, wal.has_log(self.path)
        self.is_locked = (logged and wal.index_of(path).exists()) or (
            _is_writable(path) and not _disk_is_full(path)
        )
        """Locks need the log's index. Without them, a writer may change what is being read."""
        self.has_foreign_log = False
        if self.is_locked or logged:
            self.db: sqlite3.Connection = connect(
                path, "mode=ro" if self.is_locked else "mode=ro&vfs=unix-none"
            )
            try:
                if not self.is_locked:
                    self.db.execute("PRAGMA locking_mode = EXCLUSIVE")  # An index in memory.
                if not logged or wal.owns_log(path, self.db):
                    return
            except BaseException:
                self.db.close()
                raise
            self.db.close()
            self.is_locked, self.has_foreign_log = False, True
        self.db = connect(path, "immutable=1")

    def _state(self) -> tuple[tuple[int, ...], ...]:
        return wal.state_of(self._name), wal.state_of(wal.log_of(self.path))

    def is_stale(self) -> bool:
        """While no file has the name, it keeps the one that it has."""
        (file, log), (old_file, old_log) = self._state(), self._opened_state
        if self.is_locked:
            log, old_log = log[: 2 * bool(old_log)], old_log[:2]
        return bool(file) and (file, log) != (old_file, old_log)

    def _has_its_file(self) -> bool:
        file, old_file = wal.state_of(self.path), self._opened_state[0]
        return file == old_file or (file[:2] == old_file[:2] and wal.owns_log(self.path, self.db))

    def close(self) -> None:
        """The last connection takes the log in and removes it, but only one that may write."""
        with closing(self.db), suppress(sqlite3.Error, OSError):
            if self.is_locked and _is_writable(self.path) and self._has_its_file():
                self.db.close()
                with closing(connect(self.path, "mode=rw")) as last:
                    pragma(last, "user_version")


def _upgrade(db: sqlite3.Connection) -> None:
    if pragma(db, "user_version") < VERSION:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for version in range(pragma(db, "user_version") + 1, VERSION + 1):
                for statement in UPGRADES[version]:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")


def _create(path: Path) -> None:
    """It appears whole or not at all."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {path.parent}")
    draft = path.with_name(f".gpufft-{os.urandom(6).hex()}.part")
    try:
        with closing(connect(draft, "mode=rwc")) as db:
            db.executescript(
                "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; "
                f"PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = {APPLICATION_ID}; "
                f"PRAGMA user_version = 1; {TABLES} COMMIT;"
            )
            _upgrade(db)
            db.execute("PRAGMA journal_mode = WAL")
        if _is_vacant(path):
            wal.set_log_aside(path)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_vacant(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def open_to_write(path: Path) -> Writing:
    """`path` is absolute, with no links. An older store is upgraded."""
    with faults_named(path):
        if _is_vacant(path):
            _create(path)
        with closing(Reading(path)) as first:
            if not _is_writable(path):
                raise PermissionError(f"{path}: no permission to write it, or in its folder")
        if first.has_foreign_log:
            wal.set_log_aside(path)
        db: Writing = connect(path, "mode=rw", Writing)
        try:
            # In this mode a commit outlasts the process at once, and a power cut spoils nothing.
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; "
                f"PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = {_LOG_BYTES};"
            )
            _upgrade(db)
            db.attach(path)
        except BaseException:
            sqlite3.Connection.close(db)
            raise
        return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Of a connection that open_to_write() gave."""
    assert isinstance(db, Writing)
    db.prepare()
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()
