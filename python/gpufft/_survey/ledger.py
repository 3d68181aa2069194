# SPDX-License-Identifier: GPL-3.0-or-later
"""The store as a survey writes it: a run for each recording, and what has been surveyed."""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from .._base import printable
from .._store import (
    Batch,
    add_batch,
    add_functions,
    add_run,
    drop_run,
    faults_named,
    merge_readings,
    merge_spectra,
    open_to_write,
    read_runs,
    transaction,
)
from ..io import WHOLLY_HASHED_BYTES, FileStamp, Found, are_intact

# Merging looks through all spectra, so short recordings wait for others.
_MERGED_TOGETHER = 2000


def _stamps(text: str) -> list[FileStamp]:
    return list(map(tuple, json.loads(text)))


class Ledger:
    """A recording is known by its digest. Its run has ended once all of it is in the store."""

    def __init__(self, db: Connection, path: Path, settings: dict[str, Any]) -> None:
        self._db, self._path, self._settings = db, path, settings
        self._settings_text = json.dumps(settings, sort_keys=True)
        self._unmerged = 0
        self._watched = defaultdict(list)
        """The runs that `gpufft watch` made of a file, by its digest."""
        for each in read_runs(db, having="file_digest"):
            if not each.settings.keys() & {"time", "center"}:
                self._watched[each.settings["file_digest"]].append(each.id)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with faults_named(self._path), transaction(self._db):
            yield

    def _one(self, query: str, *values: Any) -> Any:
        with faults_named(self._path):
            row = self._db.execute(query, values).fetchone()
        return row and row[0]

    def _known_at(self, found: Found) -> tuple[str | None, list[FileStamp]]:
        """The digest and the stamps that its path had."""
        query = "SELECT {} FROM surveyed_files WHERE path = CAST(? AS TEXT)"
        path = os.fsencode(found.samples_path)
        digest, stamps = (self._one(query.format(each), path) for each in ("digest", "stamps"))
        return digest, _stamps(stamps or "[]")

    def _has(self, digest: str | None) -> bool:
        query = "SELECT 1 FROM surveyed WHERE digest = ? AND settings = ?"
        return bool(self._one(query, digest, self._settings_text))

    def is_unchanged(self, found: Found) -> bool:
        """Whether it is in the store, as far as can be told without reading it."""
        digest, stamps = self._known_at(found)
        return stamps == found.stamps and self._has(digest)

    def holds(self, found: Found, digest: str) -> bool:
        known, stamps = self._known_at(found)
        # The digest of a large file may have missed what was changed.
        is_doubtful = found.size_bytes > WHOLLY_HASHED_BYTES and stamps[:1] != found.stamps[:1]
        return self._has(digest) and not (known == digest and is_doubtful)

    def _remove(self, run: int | None) -> bool:
        if run:
            drop_run(self._db, run)
        return bool(run)

    def _run_of(self, digest: str) -> Any:
        return self._one("SELECT run FROM surveyed WHERE digest = ?", digest)

    def _place(self, found: Found, digest: str) -> bool:
        """True if that removed what the path held before, of which no copy is left."""
        before, _ = self._known_at(found)
        self._db.execute(
            "INSERT OR REPLACE INTO surveyed_files VALUES (CAST(? AS TEXT), ?, ?)",
            (os.fsencode(found.samples_path), digest, json.dumps(found.stamps)),
        )
        if before is None or before == digest:
            return False
        copies = self._db.execute("SELECT stamps FROM surveyed_files WHERE digest = ?", (before,))
        if any(are_intact(_stamps(each)) for (each,) in copies.fetchall()):
            return False
        return self._remove(self._run_of(before))

    def add_name(self, found: Found, digest: str) -> None:
        """For a recording that has moved, or a copy."""
        with self._writing():
            self._place(found, digest)

    def begin(
        self, found: Found, digest: str, step_s: float, is_dated: bool, stands_apart: bool
    ) -> tuple[int, bool]:
        """Its run, and whether that replaces another."""
        facts = {"path": str(found.path), "dated_by": "recording" if is_dated else "file"}
        settings = json.dumps(facts | {"apart": stands_apart} | self._settings)
        with self._writing():
            replaces = self._place(found, digest) | self._remove(self._run_of(digest))
            for watched in self._watched.pop(digest, []):
                replaces |= self._remove(watched)
            run = add_run(self._db, printable(found.path.name), settings, step_s)
            self._db.execute("INSERT INTO surveyed VALUES (?, ?, NULL)", (run, digest))
        return run, replaces

    def add(self, run: int, step_s: float, batch: Batch) -> None:
        """A batch that is `stopped` is the run's last."""
        db = self._db
        with self._writing():
            add_batch(db, batch, run, step_s, self._path.parent)
            db.execute("UPDATE runs SET alive = ? WHERE id = ?", (time.time(), run))
            self._unmerged += len(batch.spectra)
            if batch.stopped:
                db.execute("UPDATE runs SET ended = alive WHERE id = ?", (run,))
                db.execute(
                    "UPDATE surveyed SET settings = ? WHERE run = ?", (self._settings_text, run)
                )
            elif len(batch.spectra):
                merge_spectra(db, (run, float(batch.spectra["time"][-1])))
            if batch.stopped and self._unmerged > _MERGED_TOGETHER:
                self._merge()

    def _merge(self) -> None:
        merge_spectra(self._db, None)
        merge_readings(self._db)
        self._unmerged = 0

    def drop(self, run: int) -> None:
        with self._writing():
            self._remove(run)

    def tidy(self) -> None:
        """Removes the recordings that are there only in part, and merges the rest."""
        with self._writing():
            partial = self._db.execute("SELECT run FROM surveyed WHERE settings IS NULL")
            for (run,) in partial.fetchall():
                self._remove(run)
            self._merge()


@contextmanager
def open_ledger(path: Path, settings: dict[str, Any]) -> Iterator[Ledger]:
    """`path` is absolute, with no links."""
    open_to_write(path).close()
    with ExitStack() as stack:
        # It is closed after the database, whose own locks would go with it.
        lock = stack.enter_context(path.open("rb"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OSError(f"{path}: another survey is writing it") from None
        db = stack.enter_context(closing(open_to_write(path)))
        add_functions(db)
        ledger = Ledger(db, path, settings)
        ledger.tidy()
        yield ledger
        ledger.tidy()
