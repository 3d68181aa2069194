# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes one run into a store, and outlasts a disk that is full."""

from __future__ import annotations

import json
import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..io._errors import InputError, printable
from ..io._quantities import format_si, format_time
from .adding import add_batch, add_functions, add_run
from .batch import Batch
from .cap import keep_under
from .files import open_to_write, transaction
from .merging import merge_readings, merge_spectra
from .schema import READING_STEPS_S, step_of

log = logging.getLogger(__name__)

_ALIVE_S = 0.9
_MOST_BACKLOG_BYTES = 64 << 20
_CAP_NOTICE_S = 86400


class Writer:
    """Any thread may call it. The file is open from the first batch until one that is `stopped`."""

    def __init__(
        self, path: Path, step_s: float, max_bytes: int, name: str, settings: Mapping[str, Any]
    ) -> None:
        self._path, self._step_s, self._max_bytes = path.resolve(), step_s, max_bytes
        self._described = (printable(name), json.dumps(settings, default=str))
        open_to_write(self._path).close()
        self.failure = ""
        """Why it cannot write, while it cannot."""
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._run: int | None = None
        self._backlog: deque[Batch] = deque()
        self._backlog_bytes = self._lost_spectra = self._lost_events = 0
        self._running = False
        self._alive_s = self._cap_noticed_s = -float("inf")
        self._reading_step = None

    def write_taken(self, take: Callable[[], tuple[Any, ...]]) -> None:
        """For the block. Batches are taken under the lock, which keeps their order."""
        with self._lock:
            self.write(Batch.unpack(*take()))

    def note(self, text: str) -> None:
        with self._lock:
            notes = [(time.time(), printable(text))]
            self.write(Batch(notes=notes, stopped=not self._running))

    def write(self, batch: Batch) -> None:
        """What cannot be written waits for the next call, as far as there is room for it."""
        with self._lock:
            self._running = not batch.stopped
            self._hold(batch)
            try:
                self._catch_up()
            except (OSError, InputError, sqlite3.OperationalError) as error:
                self._fail(error)
            finally:
                if self._db and batch.stopped:
                    self._db.close()
                    self._db = None

    def _hold(self, batch: Batch) -> None:
        if self._backlog_bytes > _MOST_BACKLOG_BYTES:
            self._lost_spectra += len(batch.spectra)
            self._lost_events += len(batch.events)
        elif batch.size_bytes:
            self._backlog.append(batch)
            self._backlog_bytes += batch.size_bytes

    def _fail(self, error: Exception) -> None:
        if not self.failure:
            cause = f"{self._path}: {error}" if isinstance(error, sqlite3.Error) else str(error)
            self.failure = f"cannot write the store {cause}"
            log.error("%s%s", self.failure, "; trying on" * self._running)

    def _open(self) -> sqlite3.Connection:
        if not self._db:
            db = open_to_write(self._path)
            add_functions(db)
            self._db = db
        return self._db

    def _catch_up(self) -> None:
        if not self._backlog and self._running and time.monotonic() < self._alive_s + _ALIVE_S:
            return
        db = self._open()
        while self._backlog:
            self._store(db, self._backlog[0])
            self._backlog_bytes -= self._backlog.popleft().size_bytes
            self._keep_cap(db)
        if not self._running or time.monotonic() >= self._alive_s + _ALIVE_S:
            self._store(db, Batch(stopped=not self._running))
            self._keep_cap(db)
        if self.failure:
            self._tell(
                db,
                f"writing again, after this: {self.failure}. "
                f"{self._lost_spectra} spectra and {self._lost_events} events were lost",
            )
            self.failure, self._lost_spectra, self._lost_events = "", 0, 0

    def _begin_run(self, db: sqlite3.Connection) -> int:
        # A run that was killed has left its last steps unmerged.
        merge_spectra(db, None)
        db.execute("UPDATE store SET max_bytes = nullif(?, 0)", (self._max_bytes,))
        return add_run(db, *self._described, self._step_s)

    def _store(self, db: sqlite3.Connection, batch: Batch) -> None:
        with transaction(db):
            known = db.execute("SELECT 1 FROM runs WHERE id = ?", (self._run,)).fetchone()
            run = self._run if self._run and known else self._begin_run(db)
            add_batch(db, batch, run, self._step_s, self._path.parent)
            if batch.stopped:
                merge_spectra(db, None)
            elif len(batch.spectra):
                merge_spectra(db, (run, float(batch.spectra["time"][-1])))
            if len(batch.readings):
                step = step_of(batch.readings["time"][-1], READING_STEPS_S[0])
                if step != self._reading_step:
                    merge_readings(db)
                self._reading_step = step
            db.execute(
                "UPDATE runs SET alive = ?1, ended = CASE WHEN ?2 THEN ?1 END WHERE id = ?3",
                (time.time(), batch.stopped, run),
            )
        self._run, self._alive_s = run, time.monotonic()

    def _keep_cap(self, db: sqlite3.Connection) -> None:
        dropped_s = self._max_bytes and keep_under(db, self._max_bytes)
        if dropped_s and time.monotonic() > self._cap_noticed_s + _CAP_NOTICE_S:
            self._cap_noticed_s = time.monotonic()
            self._tell(
                db,
                f"the store is at its cap of {format_si(self._max_bytes, 'B')}, so it drops the "
                f"oldest that it holds: so far, all before {format_time(dropped_s)}",
            )

    def _tell(self, db: sqlite3.Connection, text: str) -> None:
        db.execute("INSERT INTO notes VALUES (?, ?)", (time.time(), printable(text)))
        log.warning("%s", text)
