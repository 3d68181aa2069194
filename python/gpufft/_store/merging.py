# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges spectra and channels into coarser steps, and lets the finer ones go when they are old."""

from __future__ import annotations

import math
from itertools import groupby
from sqlite3 import Connection
from typing import Any

from .._base import to_db
from .adding import add_readings, add_spectrum
from .schema import READING_STEPS_S, STEPS_S, TRACES, pack, step_of
from .window import Stored, read_merged

# What is kept of the spectra that merge into each step. By bytes, a wrong clock can do no harm.
_KEPT_BYTES = dict(zip(STEPS_S, (35e6, 105e6, 65e6, 125e6, 130e6)))
_KEPT_READINGS = 500_000
# Under a smaller cap than this, all of those shrink in proportion.
_ROOMY_BYTES = 1e9
# Counted for each spectrum beside its levels, which also bounds the number of narrow ones.
_OVERHEAD_BYTES = 4096


def _share(db: Connection) -> float:
    (max_bytes,) = db.execute("SELECT max_bytes FROM store").fetchone()
    return min(1.0, float(max_bytes or _ROOMY_BYTES) / _ROOMY_BYTES)


def _make_parent(db: Connection, step_s: float, children: list[Any]) -> None:
    ids, runs, axes, times_s, ends_s, observed_s, clipped = zip(*children)
    stored, packed = [Stored(key, *rest) for key, _, *rest, _ in children], []
    for trace in TRACES:
        merged = read_merged(db, trace, stored)
        packed.append(pack(trace, to_db(merged) if trace == "mean" else merged))
    facts = (runs[0], axes[0], step_s, min(times_s), max(ends_s), sum(observed_s))
    counted = [each for each in clipped if each is not None]
    parent = add_spectrum(db, (*facts, sum(counted) if counted else None), packed)
    db.executemany("UPDATE spectra SET parent = ? WHERE id = ?", [(parent, each) for each in ids])


def _let_go(db: Connection, finer_s: float, step_s: float) -> None:
    """A spectrum keeps all of its children or none, so that no time is counted twice or never."""
    found = db.execute(
        f"""SELECT parent FROM (
            SELECT parent,
                sum(sum(6 * bins + {_OVERHEAD_BYTES})) OVER (ORDER BY parent DESC) AS bytes
            FROM spectra JOIN axes ON axes.id = axis
            WHERE parent > 0 AND step_s >= ? AND step_s < ? GROUP BY parent
        ) WHERE bytes > ? ORDER BY parent DESC LIMIT 1""",
        (finer_s, step_s, _KEPT_BYTES[step_s] * _share(db)),
    ).fetchone()
    if found:
        db.execute(
            "DELETE FROM spectra WHERE parent <= ? AND step_s >= ? AND step_s < ?",
            (found[0], finer_s, step_s),
        )


def merge_spectra(db: Connection, open_step: tuple[int, float] | None) -> None:
    """`open_step` is a run and the time of its latest spectrum. None merges everything."""
    run, latest_s = open_step or (None, None)
    for finer_s, step_s in zip((0.0, *STEPS_S), STEPS_S):
        waiting = db.execute(
            """SELECT id, run, axis, time, end_time, observed_s, clipped_samples FROM spectra
            WHERE parent IS NULL AND step_s >= ?1 AND step_s < ?2 AND coalesce(run = ?3, 1)""",
            (finer_s, step_s, run),
        ).fetchall()
        keyed = sorted(((step_of(each[3], step_s), *each[1:3]), each) for each in waiting)
        open_number = None if latest_s is None else step_of(latest_s, step_s)
        due = [each for each in keyed if each[0][0] != open_number]
        for _, children in groupby(due, lambda each: each[0]):
            _make_parent(db, step_s, [child for _, child in children])
        if due:
            _let_go(db, finer_s, step_s)


def merge_readings(db: Connection, latest_s: float = math.inf) -> None:
    """The oldest minutes become hours. Those dated after `latest_s` were written before it."""
    minute_s, hour_s = READING_STEPS_S
    (count,) = db.execute("SELECT count(*) FROM channels WHERE step_s = ?", (minute_s,)).fetchone()
    excess = max(count - int(_KEPT_READINGS * _share(db)), 0)
    rows = "FROM channels WHERE step_s = ?1 AND time > ?2"
    for after_s in (latest_s + hour_s, -math.inf):
        (until_s,) = db.execute(
            f"SELECT max(time) FROM (SELECT time {rows} ORDER BY time LIMIT ?3)",
            (minute_s, after_s, excess),
        ).fetchone()
        if until_s is not None:
            old = (f"{rows} AND time <= ?3", (minute_s, after_s, until_s))
            columns = "time, observed_s, center_hz, width_hz, power, occupancy, run"
            add_readings(db, hour_s, db.execute(f"SELECT {columns} {old[0]}", old[1]).fetchall())
            db.execute(f"DELETE {old[0]}", old[1])
            return
