# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a store, also while it is being written."""

from __future__ import annotations

import math
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base import (
    NOISE,
    SPUR,
    Check,
    OptionError,
    channel_list,
    checked,
    event_fields,
    number,
    option,
    parse_seconds,
    unseen_channels,
    warn_of_channels,
    whole,
)
from .batch import EVENT
from .cap import file_bytes
from .files import Reading, faults_named
from .grid import MAX_CELLS, Spectra, no_spectra, read_grid
from .occupancy import read_occupancy
from .runs import Run, read_runs
from .schema import MAX_BINS, READING_STEPS_S, TRACES, column
from .wal import snapshot
from .window import AXIS_HIGH, AXIS_LOW, Range, Time, Window, read_clipped, read_coverage

_EVENT = np.dtype(
    [("id", np.int64), ("run", np.int64), *event_fields(EVENT.names or ()), ("recorded", bool)]
)
_RECORDING = (
    "FROM recordings r WHERE (r.time, r.freq_lower_hz, r.run) = (e.time, e.freq_lower_hz, e.run)"
)
_ORDERS = {"time": "time, freq_lower_hz", "newest": "time DESC", "level": "level DESC"}
_FETCHED = 1 << 14
UNSEEN = "were not observed whole there"
_TRIES = 4

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _interval(given: Any) -> Any:
    interval_s = number(parse_seconds, READING_STEPS_S[0], 1e10)(given)
    if interval_s % READING_STEPS_S[0]:
        raise ValueError(f"must be whole minutes, not {given}")
    return interval_s


READER_CHECKS: dict[str, Check] = {
    "limit": whole(0, 2**62),
    "offset": whole(0, 2**62),
    "event_id": whole(0, 2**62),
    "lines": whole(1, MAX_CELLS),
    "bins": whole(1, MAX_BINS),
    "channels": channel_list,
    "interval": _interval,
}


def _limit(limit: int | None) -> Any:
    return checked(READER_CHECKS, limit=limit).get("limit", -1)


class Extent(NamedTuple):
    """The times and the frequencies within which a store holds something."""

    since: float
    until: float
    low_hz: float
    high_hz: float


def is_surveyed(run: Run) -> bool:
    """Whether it is one recording of an archive, whose name is then not the store's."""
    return "dated_by" in run.settings


class Note(NamedTuple):
    """Something that befell the sensor, dated by its host's clock."""

    time: float
    text: str


class Usage(NamedTuple):
    """The file's size, its latest run's cap or None, and the time up to which a cap has dropped."""

    size_bytes: int
    max_bytes: int | None
    dropped_before: float | None


class _ChangedError(OSError):
    """A writer came while it was read with no locks."""


def _tried_again(method: _Method) -> _Method:
    @wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for _ in range(_TRIES - 1):
            with suppress(_ChangedError):
                return method(*arguments, **keywords)
        return method(*arguments, **keywords)

    return cast(_Method, call)


class Store:
    """An open store, as :func:`open_store` gives it. Each call sees all that is written by then.

    Times are seconds since 1970, and levels are in dBFS. ``since`` and ``until`` may also be a
    ``datetime`` or ISO 8601 text, and ``range`` is a lower and an upper frequency. None is no
    bound.
    """

    path: Path
    """The file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._name = self.path.absolute()
        self._runs: Sequence[int] | None = None
        self._file: Reading | None = Reading(self._name)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the file. The end of a ``with`` does the same."""
        if self._file:
            self._file.close()
        self._file = None

    def _keep_to(self, runs: Sequence[int]) -> None:
        """From now on, it is as if no other run had observed anything."""
        assert self._file
        self._runs, db = runs, self._file.db
        chosen = f"+run IN ({', '.join(map(str, runs))})"
        with faults_named(self.path):
            for table in ("coverage", "spectra", "events", "channels"):
                db.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE {chosen}")
            db.execute(
                "CREATE TEMP VIEW axes AS "
                "SELECT * FROM main.axes WHERE id IN (SELECT axis FROM temp.spectra)"
            )

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        if not self._file:
            raise ValueError(f"the store {self.path} is closed")
        if self._file.is_stale():
            old, self._file = self._file, Reading(self._name)
            old.close()
            if self._runs is not None:
                self._keep_to(self._runs)
        file = self._file
        try:
            with faults_named(self.path), snapshot(file.db):
                yield file.db
        finally:
            if not file.is_locked and file.is_stale():
                raise _ChangedError(f"{self.path} changed while it was being read: ask again")

    @_tried_again
    def extent(self) -> Extent | None:
        """Of all its spectra, or None if it has none."""
        with self._reading() as db:
            ends = db.execute(
                f"""SELECT (SELECT min(time) FROM coverage), (SELECT max(end_time) FROM coverage),
                min({AXIS_LOW}), max({AXIS_HIGH}) FROM axes"""
            ).fetchone()
        return None if None in ends else Extent(*ends)

    @_tried_again
    def latest(self) -> float | None:
        """The end of the spectrum that was written last, or None if it has none.

        That is where a running sensor is. It is before the extent's end if a clock has been ahead.
        """
        with self._reading() as db:
            found = db.execute(
                """SELECT end_time FROM main.coverage
                WHERE run = (SELECT run FROM spectra ORDER BY id DESC LIMIT 1)
                ORDER BY rowid DESC LIMIT 1"""
            ).fetchone()
        return found[0] if found else None

    @_tried_again
    def runs(self, limit: int | None = None) -> list[Run]:
        """The newest first."""
        with self._reading() as db:
            return read_runs(db, _limit(limit))

    @_tried_again
    def _has_recordings(self) -> bool:
        with self._reading() as db:
            return bool(db.execute("SELECT 1 FROM surveyed").fetchone())

    @_tried_again
    def _runs_within(self, window: Window) -> list[Run]:
        """Those that observed some of it, earliest first."""
        with self._reading() as db:
            query = "SELECT DISTINCT run FROM coverage WHERE end_time > :since AND time < :until"
            keys = {key for (key,) in db.execute(query, window._asdict())}
            return [each for each in reversed(read_runs(db)) if each.id in keys]

    @_tried_again
    def notes(
        self, since: Time = None, until: Time = None, *, limit: int | None = None
    ) -> list[Note]:
        """The newest first."""
        with self._reading() as db:
            rows = db.execute(
                """SELECT time, text FROM notes WHERE time >= :since AND time < :until
                ORDER BY rowid DESC LIMIT :limit""",
                Window.of(since, until)._asdict() | {"limit": _limit(limit)},
            )
            return list(map(Note._make, rows))

    @_tried_again
    def usage(self) -> Usage:
        """How large it is, and what its cap has done."""
        with self._reading() as db:
            cap = db.execute("SELECT max_bytes, dropped_before FROM store").fetchone()
            return Usage(file_bytes(db), *cap)

    @_tried_again
    def coverage(self, since: Time = None, until: Time = None) -> NDArray[np.float64]:
        """The start and the end of each stretch that was observed, in order. The rest are gaps."""
        with self._reading() as db:
            return read_coverage(db, Window.of(since, until))

    @_tried_again
    def clipped_samples(
        self, since: Time = None, until: Time = None, range: Range = None
    ) -> int | None:
        """In the spectra that touch the span and the range, or None if no finder counted them."""
        with self._reading() as db:
            return read_clipped(db, Window.of(since, until, range))

    @_tried_again
    def spectra(
        self,
        since: Time = None,
        until: Time = None,
        range: Range = None,
        *,
        lines: int = 1000,
        bins: int | None = None,
        traces: Sequence[str] = TRACES,
    ) -> Spectra:
        """The spectra of a span, on an even grid of at most ``lines`` by ``bins``.

        A line has a round length and starts on a multiple of it, so the grid may reach beyond the
        span. A single line is the span itself. An old spectrum fills every line that it covers.
        """
        window, given = (
            Window.of(since, until, range),
            checked(READER_CHECKS, lines=lines, bins=bins),
        )
        if isinstance(traces, str) or not set(traces) <= set(TRACES):
            raise OptionError(f"{option('traces')} must be a list of any of {', '.join(TRACES)}")
        extent = self.extent()
        if extent:
            window = window._replace(
                since=extent.since if since is None else window.since,
                until=extent.until if until is None else window.until,
            )
        if not extent or window.since >= window.until:
            return no_spectra(traces)
        with self._reading() as db:
            return read_grid(db, window, given["lines"], given.get("bins"), list(set(traces)))

    @_tried_again
    def events(
        self,
        since: Time = None,
        until: Time = None,
        range: Range = None,
        *,
        order: str = "time",
        limit: int | None = None,
        offset: int = 0,
        spurs: bool = True,
    ) -> np.recarray[Any, Any]:
        """Those that touch the span and the range, in the order "time", "newest" or "level".

        The fields are the columns of the table ``events``, and ``recorded``, which is true where
        :meth:`recording` has a path. Without ``spurs``, events of that kind are left out.
        """
        parts = [
            np.empty(0, _EVENT),
            *self._events(Window.of(since, until, range), order, limit, offset, spurs),
        ]
        table: np.recarray[Any, Any] = np.concatenate(parts).view(np.recarray)
        return table

    def _events(
        self,
        window: Window,
        order: str = "time",
        limit: int | None = None,
        offset: int = 0,
        spurs: bool = True,
    ) -> Iterator[NDArray[Any]]:
        if order not in _ORDERS:
            raise OptionError(f"{option('order')} must be one of {', '.join(_ORDERS)}")
        bounds = {"limit": _limit(limit), **checked(READER_CHECKS, offset=offset)}
        with self._reading() as db:
            columns = ", ".join(column(db, name) for name in (_EVENT.names or ())[:-1])
            ordered = f"ORDER BY {_ORDERS[order]}"
            chosen = f"{_touching(db, window, spurs)} {ordered} LIMIT :limit OFFSET :offset"
            if order == "level":
                # Whole rows would slow the sorting.
                chosen = f"id IN (SELECT id FROM events WHERE {chosen}) {ordered}"
            rows = db.execute(
                f"SELECT {columns}, EXISTS (SELECT 1 {_RECORDING}) FROM events e WHERE {chosen}",
                window._asdict() | bounds,
            )
            while part := rows.fetchmany(_FETCHED):
                yield np.array(part, _EVENT)

    @_tried_again
    def _events_by_peak(self, window: Window, bin_hz: float) -> NDArray[np.float64]:
        """For each bin with peaks: their mean, their mean edges, their count, first and last.

        A last column says whether they are rises of the noise, which are kept apart.
        """
        with self._reading() as db:
            rows = db.execute(
                f"""SELECT avg(peak_freq_hz), avg(freq_lower_hz), avg(freq_upper_hz), count(*),
                    min(time), max(time + duration_s), {column(db, "kind")} = '{NOISE}' AS rise
                FROM events WHERE {_touching(db, window, spurs=False)}
                    AND freq_upper_hz - freq_lower_hz >= 0 AND peak_freq_hz NOT NULL
                GROUP BY rise, round(peak_freq_hz / :bin_hz)""",
                window._asdict() | {"bin_hz": bin_hz},
            ).fetchall()
        return np.array(rows, np.float64).reshape(-1, 7)

    @_tried_again
    def count_events(
        self, since: Time = None, until: Time = None, range: Range = None, *, spurs: bool = True
    ) -> int:
        """How many :meth:`events` would give."""
        window = Window.of(since, until, range)
        with self._reading() as db:
            query = f"SELECT count(*) FROM events WHERE {_touching(db, window, spurs)}"
            return int(db.execute(query, window._asdict()).fetchone()[0])

    @_tried_again
    def recording(self, event_id: int) -> Path | None:
        """The SigMF metadata of an event's samples, if they were written. It may be gone by now."""
        with self._reading() as db:
            found = db.execute(
                f"SELECT (SELECT CAST(path AS BLOB) {_RECORDING}) FROM events e WHERE id = :id",
                {"id": checked(READER_CHECKS, event_id=event_id).get("event_id")},
            ).fetchone()
        assert self._file
        return self._file.path.parent / os.fsdecode(found[0]) if found and found[0] else None

    def occupancy(
        self,
        since: Time = None,
        until: Time = None,
        range: Range = None,
        *,
        channels: ArrayLike | str | None = None,
        interval: float | str = 3600,
    ) -> np.recarray[Any, Any]:
        """A record for each channel and ``interval`` of whole minutes in which it was observed.

        The fields are ``time``, ``center_hz``, ``width_hz``, ``observed_s``, ``power`` and
        ``occupancy``. ``channels`` are pairs of a centre and a width; None takes those that the
        detector measured. Intervals that touch the span are counted whole. A channel that has no
        record gets a warning, in the logger ``gnuradio.gpufft``.
        """
        given = checked(READER_CHECKS, channels=channels, interval=interval)
        listed = given.get("channels")
        table = self._occupancy(Window.of(since, until, range), listed, given["interval"])
        if listed:
            seen = np.unique(table[["center_hz", "width_hz"]])
            warn_of_channels(unseen_channels(listed, seen), UNSEEN)
        return table

    @_tried_again
    def _occupancy(self, window: Window, channels: Any, interval_s: float) -> np.recarray[Any, Any]:
        with self._reading() as db:
            table: np.recarray[Any, Any] = read_occupancy(db, window, channels, interval_s)
        return table


def _touching(db: sqlite3.Connection, window: Window, spurs: bool) -> str:
    """The condition on events. What is not bounded is left out, which lets SQLite read in order."""
    conditions = (
        (
            window.since,
            "time >= :since - (SELECT longest_event_s FROM store) "
            "AND (time >= :since OR time + duration_s > :since)",
        ),
        (window.until, "time < :until"),
        (window.low_hz, "freq_upper_hz >= :low_hz AND freq_lower_hz <= :high_hz"),
    )
    bounded = [text for bound, text in conditions if math.isfinite(bound)]
    return " AND ".join([*bounded, "1" if spurs else f"{column(db, 'kind')} != '{SPUR}'"])


def open_store(path: str | os.PathLike[str]) -> Store:
    """Opens a store to read its spectra, events and occupancy. A sensor may still be writing it.

    :raises ValueError: If the file is no store, is damaged, or is of a newer version.
    :raises OSError: If it cannot be opened.
    """
    return Store(path)
