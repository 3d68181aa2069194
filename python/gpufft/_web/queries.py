# SPDX-License-Identifier: GPL-3.0-or-later
"""What the page may ask of a store, and each answer as bytes. These block, so workers call them."""

from __future__ import annotations

import json
import math
import struct
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import (
    EXCURSION_DB,
    MAX_HZ,
    MAX_TIME_S,
    Band,
    InputError,
    OptionError,
    channel_list,
    unseen_channels,
)
from .._store import (
    Archive,
    Store,
    Window,
    band_of,
    channel_means,
    is_surveyed,
    observed_between,
    open_store,
    overall,
)

MAX_LINES = 610
MAX_BINS = 2048
MAX_EVENTS = 500
MAX_OFFSET = 100_000
MAX_CHANNELS = 64
MAX_INTERVALS = 800
LIVE_LINES = 64
LIVE_EVENTS = 100
# An event is stored when it has ended, which may be after the spectra of that time.
LATE_EVENT_S = 5.0
STALLED_AFTER_S = 10.0
COVERAGE_PARTS = 500
NOT_OBSERVED = -32768

UNREADABLE = (InputError, OSError)


@dataclass(frozen=True)
class Query:
    """Equal queries share one answer."""

    since: float | None
    until: float | None
    range: Band | None
    onto: Band | None
    """The band of a live page's picture, which has `bins`."""
    lines: int
    bins: int
    order: str
    limit: int
    offset: int
    interval: int
    channels: tuple[tuple[float, float], ...] | None
    sensor: int | None
    recording: int | None

    @classmethod
    def parse(cls, fields: Mapping[str, str]) -> Query:
        def number(key: str, least: float, most: float, default: Any = None) -> Any:
            if key not in fields:
                return default
            try:
                value = float(fields[key])
            except ValueError:
                value = math.nan
            if not least <= value <= most:
                raise OptionError(f"{key} must be a number from {least:g} to {most:g}")
            return value

        def band(prefix: str) -> Band | None:
            low, high = (number(prefix + key, -MAX_HZ, MAX_HZ) for key in ("low", "high"))
            if (low, high) != (None, None) and (None in (low, high) or low >= high):
                raise OptionError("low and high go together, and low must be the lower")
            return None if low is None else Band(low, high)

        since, until = (number(key, -MAX_TIME_S, MAX_TIME_S) for key in ("since", "until"))
        # A long view of a recording with no date reaches back past 1970.
        since = None if since is None else max(since, 0.0)
        if None not in (since, until) and since >= until:
            raise OptionError("since must be before until")
        order = fields.get("order", "newest")
        if order not in ("time", "newest", "level"):
            raise OptionError("order must be time, newest or level")
        return cls(
            since,
            until,
            band(""),
            band("onto_"),
            int(number("lines", 1, MAX_LINES, MAX_LINES)),
            int(number("bins", 1, MAX_BINS, 1024)),
            order,
            int(number("limit", 1, MAX_EVENTS, 50)),
            int(number("offset", 0, MAX_OFFSET, 0)),
            int(number("interval", 60, 366 * 86400, 3600)),
            _channels(fields["channels"]) if fields.get("channels") else None,
            *(
                int(number(key, 0, 2**53)) if key in fields else None
                for key in ("sensor", "recording")
            ),
        )


def _channels(text: str) -> tuple[tuple[float, float], ...]:
    try:
        pairs = tuple((center, width) for center, width in channel_list(text))
    except ValueError as error:
        raise OptionError(f"channels: {error}") from error
    if len(pairs) > MAX_CHANNELS:
        raise OptionError(f"at most {MAX_CHANNELS} channels can be shown")
    return pairs


def _plain(value: Any) -> Any:
    """JSON has no arrays, no NaN and no infinity."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, (np.ndarray, np.generic)):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(each) for each in value]
    return value


def _json(value: Any) -> bytes:
    return json.dumps(_plain(value), separators=(",", ":")).encode()


def _fields(record: Any, names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names.split()}


def _events(store: Store, table: NDArray[Any]) -> list[dict[str, Any]]:
    names = Archive(store).names if len(table) else {}
    events = [dict(zip(table.dtype.names or (), row)) for row in table.tolist()]
    return [each | {"recording": names.get(each["run"])} for each in events]


def _head(store: Store, until_s: float) -> float:
    """Where a live view is: with a sensor that has not ended, else at the end of the extent."""
    runs = store.runs(limit=1)
    is_open = runs and runs[0].ended is None and not is_surveyed(runs[0])
    return (store.latest() if is_open else None) or until_s


def _axis(found: Any) -> dict[str, float]:
    return {"bins": len(found.freq_hz), "low_hz": band_of(found).low_hz, "bin_hz": found.bin_hz}


def _peaks(**traces: Any) -> dict[str, list[int]]:
    return {name: _core.find_peaks(levels, EXCURSION_DB) for name, levels in traces.items()}


def _packed(found: Any, **more: Any) -> bytes:
    """The length of a JSON header, the header, then mean and max as int16 in hundredths of a dB."""
    if found is None:
        header, traces = {"time": [], "bins": 0}, []
    else:
        header = _fields(found, "time line_s observed_s") | _axis(found)
        traces = [found.mean, found.max]
    text = _json(header | more)
    text += b" " * (len(text) % 2)
    # NaN alone gives way to the lower bound.
    levels = (np.fmax(np.rint(each.clip(-327, 327) * 100), NOT_OBSERVED) for each in traces)
    cells = (each.astype("<i2").tobytes() for each in levels)
    return b"".join([struct.pack("<I", len(text)), text, *cells])


def spectra(store: Store, query: Query) -> bytes:
    span = (query.since, query.until, query.range)
    found = store.spectra(*span, lines=query.lines, bins=query.bins, traces=("mean", "max"))
    return _packed(found, peaks=_peaks(**overall(found)))


def live(store: Store, query: Query) -> bytes:
    """What is newer than `since`. Its `until` is the next call's `since`, and may go back."""
    extent = store.extent()
    until = query.since if extent is None else _head(store, extent.until)
    if until is None or (query.since is not None and until <= query.since):
        return _packed(None, until=until, events=[])
    since = max(until - 1, 0) if query.since is None else query.since
    onto, bins = query.onto, query.bins
    found: Any = store.spectra(
        since, until, onto or query.range, lines=LIVE_LINES, bins=bins, traces=("mean", "max")
    )
    if onto and len(found.freq_hz):
        mean, top = _core.regrid([found.mean, found.max], band_of(found), onto, bins)
        freq_hz = onto.center_hz(np.arange(bins), bins)
        found = replace(found, freq_hz=freq_hz, bin_hz=onto.width_hz / bins, mean=mean, max=top)
    near = max(since - LATE_EVENT_S, 0), min(until + LATE_EVENT_S, MAX_TIME_S)
    fresh = store.events(*near, query.range, order="newest", limit=LIVE_EVENTS)
    peaks = [_peaks(mean=mean, max=top) for mean, top in zip(found.mean, found.max)]
    return _packed(found, until=until, events=_events(store, fresh), line_peaks=peaks)


def events(store: Store, query: Query) -> bytes:
    span = (query.since, query.until, query.range)
    found = store.events(*span, order=query.order, limit=query.limit, offset=query.offset)
    return _json(_events(store, found))


def count(store: Store, query: Query) -> bytes:
    return _json(store.count_events(query.since, query.until, query.range))


def occupancy(store: Store, query: Query) -> bytes:
    since, until = query.since, query.until
    if since is None or until is None or until - since > MAX_INTERVALS * query.interval:
        raise OptionError(f"since and until must be at most {MAX_INTERVALS} intervals apart")
    band = store.spectra(since, until, query.range, lines=1, bins=query.bins, traces=("occupancy",))
    table = store._occupancy(Window.of(since, until, query.range), query.channels, query.interval)
    _, channel_of = np.unique(table.center_hz + 1j * table.width_hz, return_inverse=True)
    means = channel_means(table)
    channels = [
        {"center_hz": each.center_hz, "width_hz": each.width_hz, "busy": each.occupancy}
        | _fields(table[channel_of == index], "time observed_s power occupancy")
        for index, each in enumerate(means[:MAX_CHANNELS])
    ]
    shares = np.array(band.occupancy, float).ravel().round(5)
    unseen = [center_hz for center_hz, _ in unseen_channels(query.channels, channels)]
    found = {"shares": shares, "channels": channels, "of": len(means), "unseen": unseen}
    return _json(_axis(band) | found)


def coverage(store: Store, query: Query) -> bytes:
    """The observed share of each of many equal parts, so that any number of gaps fits."""
    extent, seen = store.extent(), store.coverage()
    if extent is None or not len(seen):
        return _json(None)
    edges = np.linspace(extent.since, extent.until, COVERAGE_PARTS + 1)
    seconds = observed_between(seen, edges)
    shares = (seconds / np.diff(edges)).round(3)
    observed = {"observed_s": seconds.sum(), "gaps": len(seen) - 1, "shares": shares}
    return _json(_fields(extent, "since until") | observed)


def health(store: Store, query: Query) -> bytes:
    runs = store.runs(limit=20)
    return _json(
        {
            "runs": [_fields(run, "name started alive ended") for run in runs],
            "settings": runs[0].settings if runs else {},
            "notes": [_fields(note, "time text") for note in store.notes(limit=100)],
        }
        | _fields(store.usage(), "size_bytes max_bytes dropped_before")
    )


def recordings(store: Store, query: Query) -> bytes:
    archive = Archive(store)
    together = sorted(archive.names.keys() & archive.together, key=archive.names.__getitem__)
    groups = {"together": together, "apart": archive.apart}
    listed = {name: [(key, archive.names[key]) for key in keys] for name, keys in groups.items()}
    return _json(listed | {"sensor": len(together) < len(archive.together)})


@contextmanager
def _opened(path: Path, recording: int | None) -> Iterator[tuple[Store, int | None]]:
    """Kept to a recording, which it gives too, or else to what may be shown together."""
    with open_store(path) as store:
        archive = Archive(store)
        if recording not in archive.recordings:
            recording = archive.apart[0] if archive.apart and not archive.together else None
        if recording or archive.apart:
            store._keep_to([recording] if recording else archive.together)
        yield store, recording


def _sensor(path: Path, recording: int | None) -> dict[str, Any]:
    sensor: dict[str, Any] = {"file": path.name, "name": path.stem, "state": "empty"}
    try:
        with _opened(path, recording) as (store, sensor["recording"]):
            extent, runs = store.extent(), store.runs(limit=1)
            if extent:
                head = _head(store, extent.until)
                sensor["extent"] = extent._asdict() | {"head": head}
                sensor["extent"]["until"] = max(extent.until, head)
    except UNREADABLE as error:
        return sensor | {"state": "unreadable", "error": str(error)}
    for run in runs:
        # One that was killed while the clock was ahead has been alive in the future.
        silent = abs(time.time() - run.alive) > STALLED_AFTER_S
        sensor["state"] = "stopped" if run.ended is not None else "stalled" if silent else "running"
        name = path.stem if is_surveyed(run) else run.name or path.stem
        sensor |= {"name": name, "run": run.id} | _fields(run, "started step_s alive")
    return sensor


def sensors(paths: Sequence[Path], query: Query) -> bytes:
    chosen = {query.sensor: query.recording}
    return _json([_sensor(path, chosen.get(index)) for index, path in enumerate(paths)])


Answer = Callable[[Store, Query], bytes]


def ask(path: Path, answer: Answer, query: Query) -> bytes:
    with _opened(path, query.recording) as (store, _):
        return answer(store, query)
