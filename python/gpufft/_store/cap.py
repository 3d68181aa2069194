# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps a store under its cap, by dropping what is oldest."""

from __future__ import annotations

from sqlite3 import Connection

from .files import transaction
from .schema import READING_STEPS_S

_MOST_SLICE_BYTES = 4e6
# The time by which each table's rows are old, and roughly the bytes of one.
_TABLES = {
    "events": ("time", 128),
    "recordings": ("time", 128),
    "spectra": ("end_time", 0),
    "coverage": ("end_time", 64),
    "notes": ("time", 128),
}


def least_cap_bytes(bins: int) -> int:
    """It holds the spectra that wait to be merged, twice over."""
    return max(1_000_000, 64 * 6 * bins)


def _pragma(db: Connection, name: str) -> int:
    return int(db.execute(f"PRAGMA {name}").fetchone()[0])


def file_bytes(db: Connection) -> int:
    return _pragma(db, "page_count") * _pragma(db, "page_size")


def _used_bytes(db: Connection) -> int:
    return file_bytes(db) - _pragma(db, "freelist_count") * _pragma(db, "page_size")


def _cutoff(db: Connection, slice_bytes: float) -> float | None:
    """The time up to which no table holds more than a slice."""
    (bins,) = db.execute("SELECT coalesce(max(bins), 1) FROM axes").fetchone()
    lists = [
        (f"SELECT {age} AS age FROM {table} ORDER BY {age}", row_bytes or 6 * bins + 128)
        for table, (age, row_bytes) in _TABLES.items()
    ] + [
        (f"SELECT time + step_s AS age FROM channels WHERE step_s = {each} ORDER BY time", 48)
        for each in READING_STEPS_S
    ]
    full: list[float] = []
    partial: list[float] = []
    for query, row_bytes in lists:
        most = int(slice_bytes / row_bytes) + 1
        age, count = db.execute(f"SELECT max(age), count(*) FROM ({query} LIMIT {most})").fetchone()
        if count:
            (full if count == most else partial).append(age)
    return min(full or partial, default=None)


def _drop(db: Connection, cutoff_s: float) -> None:
    for table, (age, _) in _TABLES.items():
        db.execute(f"DELETE FROM {table} WHERE {age} <= ?", (cutoff_s,))
    for step_s in READING_STEPS_S:
        db.execute(
            "DELETE FROM channels WHERE step_s = ? AND time + step_s <= ?", (step_s, cutoff_s)
        )
    db.execute("UPDATE coverage SET time = ?1 WHERE time < ?1", (cutoff_s,))
    db.execute("DELETE FROM axes WHERE id NOT IN (SELECT axis FROM spectra)")
    db.execute("UPDATE store SET dropped_before = max(coalesce(dropped_before, 0), ?)", (cutoff_s,))


def keep_under(db: Connection, max_bytes: int) -> float | None:
    """Gives the time up to which it dropped, if it did. Each slice is a transaction."""
    slice_bytes = min(max_bytes / 50, _MOST_SLICE_BYTES)
    dropped_s = None
    while _used_bytes(db) > max_bytes - slice_bytes:
        with transaction(db):
            cutoff_s = _cutoff(db, slice_bytes)
            if cutoff_s is None:
                break
            _drop(db, cutoff_s)
        dropped_s = cutoff_s
    # Free pages at the file's end go back to the disk, a slice at a time.
    while file_bytes(db) > max_bytes and _pragma(db, "freelist_count"):
        before = file_bytes(db)
        db.executescript(f"PRAGMA incremental_vacuum({int(slice_bytes) // 4096})")
        if file_bytes(db) == before:
            break
    return dropped_s
