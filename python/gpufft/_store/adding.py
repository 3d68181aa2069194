# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts a batch into the tables. Nothing is remembered outside them, so a rollback is whole."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from .._base import shown_events
from .._blocks import _GAP_S
from .batch import EVENT, Batch
from .schema import READING_STEPS_S, TRACES, pack, step_of

Reading = tuple[float, float, float, float, float, float, int]
"""The _READING_NAMES of a record, and its run."""

_EVENT_NAMES = EVENT.names or ()
_READING_NAMES = ["time", "duration_s", "center_hz", "width_hz", "power", "occupancy"]


def add_run(db: Connection, name: str, settings: str, step_s: float) -> int:
    run = db.execute(
        "INSERT INTO runs VALUES (NULL, ?1, ?2, ?3, ?3, NULL, ?4)",
        (name, settings, time.time(), step_s),
    ).lastrowid
    assert run
    return run


def add_spectrum(db: Connection, facts: tuple[Any, ...], packed: list[bytes]) -> int:
    """`facts` are its run, axis, step_s, time, end_time, observed_s and clipped_samples."""
    spectrum = db.execute(
        "INSERT INTO spectra (run, axis, step_s, time, end_time, observed_s, clipped_samples) "
        "VALUES (?,?,?,?,?,?,?)",
        facts,
    ).lastrowid
    db.execute(
        f"INSERT INTO levels (spectrum, {', '.join(TRACES)}) VALUES (?,?,?,?)", (spectrum, *packed)
    )
    assert spectrum
    return spectrum


def _axis(db: Connection, *axis: float) -> Any:
    found = db.execute(
        "SELECT id FROM axes WHERE (first_bin_hz, bin_hz, rbw_hz, bins) = (?,?,?,?)", axis
    ).fetchone()
    if found:
        return found[0]
    return db.execute("INSERT INTO axes VALUES (NULL,?,?,?,?)", axis).lastrowid


def _cover(db: Connection, run: int, time_s: float, end_s: float) -> None:
    if not db.execute(
        "UPDATE coverage SET end_time = max(end_time, ?) WHERE rowid = "
        "(SELECT rowid FROM coverage WHERE run = ? AND end_time BETWEEN ? AND ?)",
        (end_s, run, time_s - _GAP_S, time_s + _GAP_S),
    ).rowcount:
        db.execute("INSERT INTO coverage VALUES (?,?,?)", (run, time_s, end_s))


def _mean_db(level_a: float, seconds_a: float, level_b: float, seconds_b: float) -> float:
    top = max(level_a, level_b)
    energy = 10 ** ((level_a - top) / 10) * seconds_a + 10 ** ((level_b - top) / 10) * seconds_b
    return top + 10 * math.log10(energy / (seconds_a + seconds_b))


def add_functions(db: Connection) -> None:
    db.create_function("mean_db", 4, _mean_db)


def add_readings(db: Connection, step_s: float, readings: Iterable[Reading]) -> None:
    db.executemany(
        """INSERT INTO channels VALUES (?1, ?2, ?4, ?5, ?8, ?3, ?6, ?7)
        ON CONFLICT (step_s, time, center_hz, width_hz, run) DO UPDATE SET
            observed_s = observed_s + ?3,
            power = mean_db(power, observed_s, ?6, ?3),
            occupancy = (occupancy * observed_s + ?7 * ?3) / (observed_s + ?3)""",
        ((step_s, step_s * step_of(time_s, step_s), *rest) for time_s, *rest in readings),
    )


def _stored_path(path: Path, folder: Path) -> bytes:
    """Relative where that lets the store move together with its recordings."""
    path = path.resolve()
    return os.fsencode(path.relative_to(folder) if path.is_relative_to(folder) else path)


def add_batch(db: Connection, batch: Batch, run: int, step_s: float, folder: Path) -> None:
    if len(batch.spectra):
        levels = batch.levels.reshape(len(batch.spectra), len(TRACES), -1)
        for spectrum, traces in zip(batch.spectra.tolist(), levels):
            time_s, end_s, observed_s, *axis, clipped_samples = spectrum
            facts = (run, _axis(db, *axis, levels.shape[2]), step_s, time_s, end_s, observed_s)
            add_spectrum(db, (*facts, clipped_samples), list(map(pack, TRACES, traces)))
            _cover(db, run, time_s, end_s)
    if len(batch.events):
        db.executemany(
            f"INSERT INTO events (run, {', '.join(_EVENT_NAMES)}) "
            f"VALUES ({run}{', ?' * len(_EVENT_NAMES)})",
            shown_events(batch.events, _EVENT_NAMES).tolist(),
        )
        db.execute(
            "UPDATE store SET longest_event_s = ?1 WHERE longest_event_s < ?1",
            (float(batch.events["duration_s"].max()),),
        )
    readings = batch.readings[_READING_NAMES].tolist()
    add_readings(db, READING_STEPS_S[0], ((*each, run) for each in readings))
    # A new run may have begun since the event.
    db.executemany(
        """INSERT OR REPLACE INTO recordings VALUES (?1, ?2, coalesce(
            (SELECT max(run) FROM events WHERE (time, freq_lower_hz) = (?1, ?2) AND run <= ?3), ?3
        ), CAST(?4 AS TEXT))""",
        [(*event, run, _stored_path(Path(path), folder)) for *event, path in batch.recordings],
    )
    db.executemany("INSERT INTO notes VALUES (?, ?)", batch.notes)
