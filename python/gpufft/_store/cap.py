# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a store under its cap, by dropping what was written first.

Dates say little of that, since clocks are set. So the spectra's ids choose a run, and dates count
only within it, where they rise.
"""

from __future__ import annotations

import math
from pathlib import Path
from sqlite3 import Connection

from .files import free_bytes, transaction
from .schema import READING_STEPS_S
from .wal import Writing, log_of, pragma, size_of

_MOST_SLICE_BYTES = 4e6
_LEAST_SLICE_BYTES = 16e3
# Dropping is writing too. This is the room that it needs, as a multiple of the slice.
_ROOM_SLICES = 16
_TIGHT_BYTES = 16e6
_ROW_BYTES = 128
# The rows that a run has: their table, a condition, and the time by which they are old.
_ROWS = (
    ("events", "1", "time"),
    ("recordings", "1", "time"),
    ("coverage", "1", "end_time"),
    *(("channels", f"step_s = {each}", f"time + {each}") for each in READING_STEPS_S),
)


def least_cap_bytes(bins: int) -> int:
    """It holds the spectra that wait to be merged, twice over."""
    return max(1_000_000, 64 * 6 * bins)


def file_bytes(db: Connection) -> int:
    return pragma(db, "page_count") * pragma(db, "page_size")


def _used_bytes(db: Connection) -> int:
    return file_bytes(db) - pragma(db, "freelist_count") * pragma(db, "page_size")


def _until(age: str) -> str:
    """The condition that an age is at most :cutoff, in a form that an index serves."""
    column, _, step_s = age.partition(" + ")
    return f"{column} <= :cutoff - {step_s or 0}"


def _first_written(db: Connection, slice_bytes: float) -> tuple[int, float] | None:
    """A run, and the time up to which none of its tables holds more than a slice."""
    (bins,) = db.execute("SELECT coalesce(max(bins), 1) FROM axes").fetchone()
    first = db.execute(
        "SELECT run, end_time FROM spectra ORDER BY id LIMIT ?",
        (int(slice_bytes / (6 * bins + _ROW_BYTES)) + 1,),
    ).fetchall()
    # An earlier run that has no spectra goes before them.
    (run,) = db.execute(
        "SELECT min(id) FROM runs WHERE id = ?1 OR id NOT IN (SELECT run FROM spectra)",
        (first[0][0] if first else None,),
    ).fetchone()
    if run is None:
        return None
    cutoff_s = max((end_s for each, end_s in first if each == run), default=math.inf)
    for table, condition, age in _ROWS:
        found = db.execute(
            f"SELECT {age} FROM {table} WHERE {condition} AND {_until(age)} AND run = :run "
            f"ORDER BY {age.split()[0]} LIMIT 1 OFFSET {int(slice_bytes / _ROW_BYTES)}",
            {"run": run, "cutoff": cutoff_s},
        ).fetchone()
        cutoff_s = found[0] if found else cutoff_s
    return run, cutoff_s


def drop_run(db: Connection, run: int, cutoff_s: float = math.inf) -> bool:
    """What it holds up to a time, or else the run itself. False if there was nothing."""
    values, before = {"run": run, "cutoff": cutoff_s}, db.total_changes
    for table, condition, age in (*_ROWS, ("spectra", "1", "end_time")):
        db.execute(
            f"DELETE FROM {table} WHERE {condition} AND {_until(age)} AND run = :run", values
        )
    db.execute("UPDATE coverage SET time = :cutoff WHERE run = :run AND time < :cutoff", values)
    db.execute("DELETE FROM axes WHERE id NOT IN (SELECT axis FROM spectra)")
    if cutoff_s == math.inf:
        db.execute("DELETE FROM surveyed WHERE run = :run", values)
        db.execute("DELETE FROM runs WHERE id = :run", values)
    return db.total_changes > before


def _drop_slice(db: Connection, slice_bytes: float) -> bool:
    """False if nothing is left to drop."""
    with transaction(db):
        first = _first_written(db, slice_bytes)
        if not first or not drop_run(db, *first):
            return False
        db.execute(
            """UPDATE store SET dropped_before =
                coalesce((SELECT min(time) FROM coverage), nullif(?, 9e999), dropped_before)""",
            first[1:],
        )
    return True


def _give_back(db: Writing, slice_bytes: float) -> bool:
    """Takes free pages off the file's end. False if there are none."""
    before = file_bytes(db)
    db.prepare()
    db.executescript(f"PRAGMA incremental_vacuum({int(slice_bytes) // 4096})")
    return file_bytes(db) < before


def keep_under(db: Writing, max_bytes: int) -> bool:
    """True if it dropped something. Each slice is a transaction."""
    usual_bytes = min(max_bytes / 50, _MOST_SLICE_BYTES)
    if _used_bytes(db) > max_bytes - usual_bytes:
        # Notes belong to no run, so they have a share of their own.
        with transaction(db):
            kept = int(usual_bytes / _ROW_BYTES)
            db.execute(
                "DELETE FROM notes WHERE rowid <= (SELECT max(rowid) FROM notes) - ?", [kept]
            )
    dropped = False
    while True:
        is_full, is_long = _used_bytes(db) > max_bytes - usual_bytes, file_bytes(db) > max_bytes
        if not (is_full or is_long):
            return dropped
        # On a full disk the slices start small, and grow with the room that they have made.
        if is_long and free_bytes(db.path) < _ROOM_SLICES * usual_bytes:
            db.checkpoint("TRUNCATE")
        slice_bytes = min(max(free_bytes(db.path) / _ROOM_SLICES, _LEAST_SLICE_BYTES), usual_bytes)
        if not (is_long and _give_back(db, slice_bytes)):
            if not (is_full and _drop_slice(db, slice_bytes)):
                return dropped
            dropped = True


def require_room(db: Writing) -> None:
    """On a disk that is nearly full the log stays short, and its spare room is for shrinking."""
    is_stuck = free_bytes(db.path) < _TIGHT_BYTES and not db.checkpoint()
    if is_stuck and file_bytes(db) - size_of(db.path) > free_bytes(db.path):
        raise OSError(f"{db.path}: the disk is full")


def room_to_shrink(path: Path) -> int:
    """Enough free bytes for keep_under(), before which the file may have to take in its log."""
    return 1_000_000 * (1 + math.ceil(size_of(log_of(path)) / 1e6))
