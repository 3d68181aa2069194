# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes a sink's runs under one name, and outlasts a full disk and a file that is taken away."""

from __future__ import annotations

import json
import logging
import math
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base import InputError, format_seconds, format_si, format_time, printable
from .adding import add_batch, add_functions, add_run
from .batch import Batch
from .cap import keep_under, require_room, room_to_shrink
from .files import faults_named, open_to_write, transaction
from .merging import merge_readings, merge_spectra
from .runs import gain_of
from .schema import READING_STEPS_S, step_of
from .wal import Writing, log_of, size_of

log = logging.getLogger(__name__)

_ALIVE_S = 0.9
_MOST_BACKLOG_BYTES = 64 << 20
_MOST_UNSETTLED_BYTES = 16 << 20
_CAP_NOTICE_S = 86400
# The file is made whole by itself each second at first, and then after this share of its time open.
_SETTLE_S, _SETTLE_SHARE = 1.0, 0.1
_TROUBLES = (OSError, InputError, sqlite3.OperationalError)


@dataclass
class _Run:
    settings: dict[str, Any]
    key: tuple[int, float] = (0, 0.0)
    """Its id, and its start, since another file may have the same id."""

    def alive_in(self, db: sqlite3.Connection) -> float | None:
        found = db.execute(
            "SELECT alive FROM runs WHERE (id, started) = (?,?)", self.key
        ).fetchone()
        return found[0] if found else None


class Writer:
    """Any thread may call it. The file is open from the first batch until one that is `stopped`."""

    def __init__(
        self, path: Path, step_s: float, max_bytes: int, name: str, settings: Mapping[str, Any]
    ) -> None:
        self._path, self._step_s, self._max_bytes = path.absolute(), step_s, max_bytes
        self._name = printable(name)
        self.failure = ""
        """Why it cannot write, while it cannot."""
        self._lock = threading.RLock()
        self._db: Writing | None = None
        self._run = _Run(json.loads(json.dumps(settings, default=str)))
        self._backlog: deque[tuple[_Run, Batch]] = deque()
        self._unsettled: list[tuple[_Run, Batch, float]] = []
        self._backlog_bytes = self._unsettled_bytes = self._lost_spectra = self._lost_events = 0
        self._running = False
        self._alive_s = self._cap_noticed_s = self._latest_s = -math.inf
        self._opened_s = self._settled_s = 0.0
        self._reading_step = None
        self._make_ready(self._path.resolve())

    def _make_ready(self, path: Path) -> None:
        """A store is shrunk before anything is added, for which there may be no room."""
        try:
            with faults_named(path), closing(open_to_write(path)) as db:
                self._keep_cap(db)
        except OSError as error:
            size_bytes = size_of(path) + size_of(log_of(path))
            if not (
                isinstance(error.__cause__, sqlite3.Error) and 0 < self._max_bytes < size_bytes
            ):
                raise
            room = format_si(room_to_shrink(path), "B")
            raise OSError(f"{error}. To shrink, it needs {room} free on its disk") from error

    def write_taken(self, take: Callable[[], tuple[Any, ...]]) -> None:
        """For the block. Batches are taken under the lock, which keeps their order."""
        with self._lock:
            self.write(Batch(*take()))

    def note(self, text: str) -> None:
        with self._lock:
            notes = [(time.time(), printable(text))]
            self.write(Batch(notes=notes, stopped=not self._running))

    def change_settings(self, **changes: Any) -> None:
        """What comes from now on is another run."""
        with self._lock:
            settings = self._run.settings | changes
            if settings != self._run.settings:
                self._turn_to(_Run(settings))

    def write(self, batch: Batch) -> None:
        """What cannot be written waits for the next call, as far as there is room for it."""
        with self._lock:
            self._running = not batch.stopped
            self._hold(self._part_at_steps_back(batch))
            try:
                self._catch_up()
            except _TROUBLES as error:
                self._fail(error)
            finally:
                if self._db and not self._running:
                    self._close(self._db)

    def _turn_to(self, run: _Run) -> None:
        if self._run.key[0] or (self._backlog and self._backlog[-1][0] is self._run):
            self._backlog.append((self._run, Batch(stopped=True)))
        self._run = run

    def _part_at_steps_back(self, batch: Batch) -> Batch:
        """Dates rise within a run, which the cap relies on. Gives what is left for the last."""
        while step := batch.first_step_back(self._latest_s):
            index, from_s, to_s = step
            before, batch = batch.split(index, (from_s + to_s) / 2)
            self._hold(before)
            self._turn_to(_Run(self._run.settings))
            text = f"the dates went back by {format_seconds(from_s - to_s)}, so a new run begins"
            batch.notes.append((time.time(), text))
            self._latest_s = -math.inf
        if len(batch.spectra):
            self._latest_s = float(batch.spectra["time"][-1])
        return batch

    def _hold(self, batch: Batch) -> None:
        if self._backlog_bytes > _MOST_BACKLOG_BYTES:
            self._lost_spectra += len(batch.spectra)
            self._lost_events += len(batch.events)
        elif batch.size_bytes:
            self._backlog.append((self._run, batch))
            self._backlog_bytes += batch.size_bytes

    def _fail(self, error: Exception) -> None:
        if not self.failure:
            cause = f"{self._path}: {error}" if isinstance(error, sqlite3.Error) else str(error)
            self.failure = f"cannot write the store {cause}"
            log.error("%s%s", self.failure, "; trying on" * self._running)

    def _close(self, db: Writing) -> None:
        self._db = None
        db.close()
        self._unsettled = db.unsettled

    def _leave(self, db: Writing) -> None:
        """Ends the run in a file that no longer has the name."""
        with suppress(*_TROUBLES, sqlite3.DatabaseError), transaction(db):
            merge_spectra(db, None)
            db.execute("UPDATE runs SET ended = alive WHERE (id, started) = (?,?)", self._run.key)
        self._close(db)
        text = f"{self._path.name} or its log was moved, removed or replaced, and was opened anew"
        log.warning("%s", text)
        self._hold(Batch(notes=[(time.time(), printable(text))]))

    def _open(self) -> Writing:
        if self._db and not self._db.is_at(self._path):
            self._leave(self._db)
        if not self._db:
            path = self._path.resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = db = open_to_write(path)
            add_functions(db)
            self._opened_s = self._settled_s = time.monotonic()
            # What went with the old log is written again, unless this file is a copy that has it.
            while self._unsettled:
                run, batch, alive = self._unsettled.pop()
                if alive > (run.alive_in(db) or -math.inf):
                    self._backlog.appendleft((run, batch))
                    self._backlog_bytes += batch.size_bytes
        return self._db

    def _catch_up(self) -> None:
        db = self._open()
        if not self._backlog and self._running and time.monotonic() < self._alive_s + _ALIVE_S:
            return
        while self._backlog:
            self._store(db, *self._backlog[0])
            self._backlog_bytes -= self._backlog.popleft()[1].size_bytes
            self._keep_cap(db)
        if not self._running or time.monotonic() >= self._alive_s + _ALIVE_S:
            self._store(db, self._run, Batch(stopped=not self._running))
            self._keep_cap(db)
        if self.failure:
            self._tell(
                db,
                f"writing again, after this: {self.failure}. "
                f"{self._lost_spectra} spectra and {self._lost_events} events were lost",
            )
            self.failure, self._lost_spectra, self._lost_events = "", 0, 0
        now_s = time.monotonic()
        if now_s - self._settled_s > max(_SETTLE_S, _SETTLE_SHARE * (now_s - self._opened_s)):
            self._settled_s = now_s
            db.settle()

    def _begin_run(self, db: Writing, run: _Run) -> tuple[int, float]:
        # A run that was killed has left its last steps unmerged.
        merge_spectra(db, None)
        db.execute("UPDATE store SET max_bytes = nullif(?, 0)", (self._max_bytes,))
        last = db.execute("SELECT settings FROM runs ORDER BY id DESC LIMIT 1").fetchone()
        old_db, new_db = last and gain_of(json.loads(last[0])), gain_of(run.settings)
        if None not in (old_db, new_db) and old_db != new_db:
            self._tell(db, f"the gain is now {new_db:g} dB, and was {old_db:g} dB")
        key = add_run(db, self._name, json.dumps(run.settings), self._step_s)
        return key, db.execute("SELECT started FROM runs WHERE id = ?", (key,)).fetchone()[0]

    def _store(self, db: Writing, run: _Run, batch: Batch) -> None:
        require_room(db)
        with transaction(db):
            key = self._begin_run(db, run) if run.alive_in(db) is None else run.key
            add_batch(db, batch, key[0], self._step_s, db.path.parent)
            if batch.stopped:
                merge_spectra(db, None)
            elif len(batch.spectra):
                merge_spectra(db, (key[0], float(batch.spectra["time"][-1])))
            if len(batch.readings):
                latest_s = float(batch.readings["time"][-1])
                step = step_of(latest_s, READING_STEPS_S[0])
                if step != self._reading_step:
                    merge_readings(db, latest_s)
                self._reading_step = step
            alive = time.time()
            db.execute(
                "UPDATE runs SET alive = ?1, ended = CASE WHEN ?2 THEN ?1 END WHERE id = ?3",
                (alive, batch.stopped, key[0]),
            )
        run.key, self._alive_s = key, time.monotonic()
        self._unsettled_bytes = self._unsettled_bytes * bool(db.unsettled) + batch.size_bytes
        # A reader that holds on lets the log grow with no bound.
        if batch.size_bytes and self._unsettled_bytes < _MOST_UNSETTLED_BYTES:
            db.unsettled.append((run, batch, alive))

    def _keep_cap(self, db: Writing) -> None:
        dropped = self._max_bytes and keep_under(db, self._max_bytes)
        if dropped and time.monotonic() > self._cap_noticed_s + _CAP_NOTICE_S:
            self._cap_noticed_s = time.monotonic()
            (dropped_s,) = db.execute("SELECT coalesce(dropped_before, 0) FROM store").fetchone()
            self._tell(
                db,
                f"the store is at its cap of {format_si(self._max_bytes, 'B')}, so it drops what "
                f"was written first: so far, all before {format_time(dropped_s)}",
            )

    def _tell(self, db: sqlite3.Connection, text: str) -> None:
        db.execute("INSERT INTO notes VALUES (?, ?)", (time.time(), printable(text)))
        log.warning("%s", text)
