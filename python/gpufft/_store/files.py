# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a store's file, and opens it only if it is one."""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..io._errors import InputError
from .schema import APPLICATION_ID, TABLES, VERSION

_BUSY_S = 10.0
_LOG_BYTES = 8 << 20
_INDEX_BYTES = 1 << 16


def _connect(path: Path, query: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.as_uri()}?{query}", _BUSY_S, isolation_level=None, check_same_thread=False, uri=True
    )


def _has_log(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return Path(f"{path}-wal").stat().st_size > 0
    return False


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _disk_is_full(path: Path) -> bool:
    """Whether the index of the log, which even a reader makes, would not fit."""
    return shutil.disk_usage(path.parent).free < _INDEX_BYTES


@contextmanager
def faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        full = "I/O" in str(error) and _disk_is_full(path)
        raise OSError(f"{path}: {'the disk is full' if full else error}") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is no gpufft store, or is damaged: {error}") from error


# Closing any descriptor of a file drops the process's locks on it, so only SQLite opens a store.
def _identify(path: Path) -> None:
    path.stat()
    if not path.is_file():
        raise InputError(f"{path} is no gpufft store: it is not a file")
    # Any other way to open it could change a file that is not ours, or make others beside it.
    with closing(_connect(path, "mode=ro" if _has_log(path) else "immutable=1")) as db:
        (application,) = db.execute("PRAGMA application_id").fetchone()
        (version,) = db.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID or version < 1:
        kind = "another program's database" if path.stat().st_size else "empty"
        raise InputError(f"{path} is no gpufft store: it is {kind}")
    if version > VERSION:
        raise InputError(
            f"{path} is a store of version {version}, and this gpufft knows only version "
            f"{VERSION}: install a newer one"
        )


def _create(path: Path) -> None:
    """It appears whole or not at all."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {path.parent}")
    draft = path.with_name(f".gpufft-{os.urandom(6).hex()}.part")
    try:
        with closing(_connect(draft, "mode=rwc")) as db:
            db.executescript(
                "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; "
                f"PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = {APPLICATION_ID}; "
                f"PRAGMA user_version = {VERSION}; {TABLES} COMMIT; PRAGMA journal_mode = WAL;"
            )
        if _is_vacant(path):
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_vacant(path: Path) -> bool:
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def open_to_write(path: Path) -> sqlite3.Connection:
    """`path` is absolute, with no links."""
    with faults_named(path):
        if _is_vacant(path):
            _create(path)
        _identify(path)
        if not _is_writable(path):
            raise PermissionError(f"{path}: no permission to write it, or in its folder")
        db = _connect(path, "mode=rw")
        # In this mode a commit outlasts the process at once, and a power cut spoils nothing.
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; "
            f"PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = {_LOG_BYTES};"
        )
        return db


def open_to_read(path: Path) -> sqlite3.Connection:
    """`path` is absolute, with no links."""
    with faults_named(path):
        _identify(path)
        # SQLite keeps its log beside the file. Whoever may write there removes it when done.
        if _is_writable(path) and not _disk_is_full(path):
            db = _connect(path, "mode=rw")
        else:
            db = _connect(path, "mode=ro" if _has_log(path) else "immutable=1")
        db.executescript("PRAGMA query_only = ON; PRAGMA trusted_schema = OFF;")
        return db


@contextmanager
def transaction(db: sqlite3.Connection, kind: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {kind}")
    try:
        yield
        db.execute("COMMIT")
    finally:
        db.rollback()
