# SPDX-License-Identifier: GPL-3.0-or-later
"""Knows a file that a store already holds, so that it counts once."""

from __future__ import annotations

import logging
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from .._engine import Plan
from .._store import Run, drop_run, faults_named, open_to_write, read_runs, transaction
from ..io import Capture, digest_of, find_recording
from .settings import Settings

log = logging.getLogger(__name__)

# The same samples are another recording if they are said to be of another time or place.
_PLACE = ("file_time", "file_center_hz")
_IDLE = ("input", "store", "config", "duration")
_ADDED = ("fft_size", "average", "window", "rate", "device")


class KnownFile:
    """It is known by its contents, as in a survey."""

    def __init__(self, settings: Settings, plan: Plan, first: Capture, rate_hz: float) -> None:
        assert plan.samples
        self._settings, self._found = settings, find_recording(Path(settings.input))
        # Its last samples may fill no frame.
        self._length_s = (plan.samples - 2 * plan.fft_size) / rate_hz
        self.facts: dict[str, Any] = {
            "file_digest": self._digest(self._found.size_bytes),
            "file_bytes": self._found.size_bytes,
            **dict(zip(_PLACE, (first.time, first.center_freq))),
        }
        """For the settings of its runs."""

    def _digest(self, size_bytes: int) -> str:
        """As it was when it had only that size."""
        (path, _, modified), *others = self._found.stamps
        found = self._found._replace(stamps=[(path, size_bytes, modified), *others])
        return digest_of(found)

    def _is_in(self, run: Run) -> bool:
        old, new = run.settings, self._settings.shown | self.facts
        if old.get("channel", "0") != new.get("channel", "0"):
            return False
        if any(old.get(key) not in (None, new[key]) for key in _PLACE):
            return False
        has_grown = old.get("input") == new["input"] and old["file_bytes"] < new["file_bytes"]
        digest = self._digest(old["file_bytes"]) if has_grown else new["file_digest"]
        return bool(old["file_digest"] == digest)

    def _surveyed_in(self, db: Connection) -> list[int]:
        if self._settings.shown.keys() & {"time", "center"}:
            return []
        found = db.execute(
            "SELECT run FROM surveyed WHERE digest = ?", (self.facts["file_digest"],)
        )
        return [run for (run,) in found]

    def _is_whole_in(self, db: Connection, runs: list[Run]) -> bool:
        """And nothing would come of reading it again."""
        old, new = runs[0].settings, self._settings.shown | self.facts
        keys = {*old, *new} - {*_IDLE, *_ADDED}
        if self._settings.alarm or any(old.get(key) != new.get(key) for key in keys):
            return False
        query = "SELECT total(end_time - time) FROM coverage WHERE run = ?"
        observed_s = sum(db.execute(query, (run.id,)).fetchone()[0] for run in runs)
        return observed_s >= self._length_s and all(run.ended for run in runs)

    def make_way(self) -> bool:
        """Removes what it gave before. False if that stays, as it would give the same again."""
        path, name = self._settings.store.resolve(), self._settings.input
        with faults_named(path), closing(open_to_write(path)) as db:
            runs = list(filter(self._is_in, read_runs(db, having="file_digest")))
            if runs and self._is_whole_in(db, runs):
                log.info("the store already holds %s, so nothing is added", name)
                return False
            if keys := [run.id for run in runs] + self._surveyed_in(db):
                log.info("this replaces what the store held of %s", name)
                with transaction(db):
                    for key in keys:
                        drop_run(db, key)
        return True
