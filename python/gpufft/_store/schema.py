# SPDX-License-Identifier: GPL-3.0-or-later
"""The store's tables, and how its levels are packed."""

from __future__ import annotations

from itertools import chain
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

APPLICATION_ID = int.from_bytes(b"GFFT", "big")
VERSION = 3

TRACES = ("mean", "max", "occupancy")
STEPS_S = (1.0, 10.0, 60.0, 600.0, 3600.0)
"""Each merges into the next. A run may also have a shorter step, before these."""
READING_STEPS_S = (60.0, 3600.0)
MAX_BINS = 1 << 22
ROUNDING_S = 1e-6
"""A time that is meant to start a step may be rounded to just before it."""

TABLES = """
CREATE TABLE store (
    max_bytes INTEGER,
    dropped_before REAL,
    longest_event_s REAL NOT NULL
);
INSERT INTO store VALUES (NULL, NULL, 0);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    settings TEXT NOT NULL,
    started REAL NOT NULL,
    alive REAL NOT NULL,
    ended REAL,
    step_s REAL NOT NULL
);

CREATE TABLE notes (
    time REAL NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE coverage (
    run INTEGER NOT NULL REFERENCES runs,
    time REAL NOT NULL,
    end_time REAL NOT NULL
);
CREATE INDEX coverage_by_end ON coverage (end_time);

CREATE TABLE axes (
    id INTEGER PRIMARY KEY,
    first_bin_hz REAL NOT NULL,
    bin_hz REAL NOT NULL,
    rbw_hz REAL NOT NULL,
    bins INTEGER NOT NULL,
    UNIQUE (first_bin_hz, bin_hz, rbw_hz, bins)
);

CREATE TABLE spectra (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    axis INTEGER NOT NULL REFERENCES axes,
    step_s REAL NOT NULL,
    time REAL NOT NULL,
    end_time REAL NOT NULL,
    observed_s REAL NOT NULL,
    parent INTEGER REFERENCES spectra ON DELETE CASCADE
);
CREATE INDEX spectra_by_end ON spectra (end_time);
CREATE INDEX spectra_by_parent ON spectra (parent, step_s);

CREATE TABLE levels (
    spectrum INTEGER PRIMARY KEY REFERENCES spectra ON DELETE CASCADE,
    max BLOB NOT NULL,
    mean BLOB NOT NULL,
    occupancy BLOB NOT NULL
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    time REAL NOT NULL,
    duration_s REAL NOT NULL,
    sample_start INTEGER NOT NULL,
    sample_count INTEGER NOT NULL,
    freq_lower_hz REAL,
    freq_upper_hz REAL,
    peak_freq_hz REAL,
    level REAL,
    snr_db REAL,
    occupied_bandwidth_hz REAL,
    power REAL,
    unfinished INTEGER NOT NULL
);
CREATE INDEX events_by_time ON events (time);

CREATE TABLE recordings (
    time REAL NOT NULL,
    freq_lower_hz REAL NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    path TEXT NOT NULL,
    PRIMARY KEY (time, freq_lower_hz, run)
) WITHOUT ROWID;

CREATE TABLE channels (
    step_s REAL NOT NULL,
    time REAL NOT NULL,
    center_hz REAL NOT NULL,
    width_hz REAL NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    observed_s REAL NOT NULL,
    power REAL NOT NULL,
    occupancy REAL NOT NULL,
    PRIMARY KEY (step_s, time, center_hz, width_hz, run)
) WITHOUT ROWID;

CREATE TABLE surveyed (
    run INTEGER PRIMARY KEY REFERENCES runs,
    digest TEXT NOT NULL UNIQUE,
    settings TEXT
);

CREATE TABLE surveyed_files (
    path TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    stamps TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX surveyed_files_by_digest ON surveyed_files (digest);
"""
"""Those of version 1. A new store goes through the upgrades too."""

UPGRADES = {
    2: (
        "ALTER TABLE store ADD COLUMN stamp INTEGER",
        "ALTER TABLE store ADD COLUMN stamp_before INTEGER",
        "UPDATE store SET stamp = random()",
    ),
    3: (
        "ALTER TABLE events ADD COLUMN center_hz REAL",
        "ALTER TABLE events ADD COLUMN kind TEXT NOT NULL DEFAULT 'burst'",
        "ALTER TABLE events ADD COLUMN overloaded INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE spectra ADD COLUMN clipped_samples INTEGER",
    ),
}
"""What brings a store to each version. Only writers run them, so readers know every version."""


def column(db: Connection, name: str) -> str:
    """For a reader: the column, or its default in a store that has not been upgraded to it."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for statement in chain(*(UPGRADES[each] for each in UPGRADES if each > version)):
        if f"ADD COLUMN {name} " in statement:
            return statement.partition(" DEFAULT ")[2] or "NULL"
    return name


def step_of(time_s: Any, step_s: float) -> Any:
    """The number of the step in which a time falls, counted from 1970."""
    return (time_s + ROUNDING_S) // step_s


def _coding(trace: str) -> tuple[int, str]:
    return (65535, "<u2") if trace == "occupancy" else (100, "<i2")


def pack(trace: str, values: NDArray[Any]) -> bytes:
    """From dBFS, or from a share."""
    scale, kind = _coding(trace)
    packed: bytes = np.rint(values * scale).astype(kind).tobytes()
    return packed


def unpack(trace: str, packed: bytes, bins: slice) -> NDArray[np.float32]:
    scale, kind = _coding(trace)
    return np.frombuffer(packed, kind)[bins] / np.float32(scale)
