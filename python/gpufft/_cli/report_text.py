# SPDX-License-Identifier: GPL-3.0-or-later
"""A store's report as a summary for people, as JSON and as CSV."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._base import format_hz, format_second, format_seconds, format_si, format_time, printable
from .._report import Report, format_gain
from .._store import is_surveyed
from ..analysis import BURST
from .findings import aligned, remarks

_LISTED = 5
_SIGNALS = 20
_BURST_KEYS = (*(BURST.names or ()), "duration_s", "unfinished", "run")
_TIMES = ("time", "first_heard", "last_heard", "busiest_hour", "started", "alive", "ended")


def _dated(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {key: format_time(fields[key]) for key in _TIMES if fields.get(key) is not None}


def _bursts(events: Any, names: dict[int, str]) -> str:
    """One on each line. A week may have a million, so none is formatted alone."""
    fractions, wholes = np.modf(events["time"])
    microseconds = wholes.astype(np.int64) * 10**6 + np.rint(fractions * 1e6).astype(np.int64)
    times = np.datetime_as_string(microseconds.astype("datetime64[us]"), timezone="UTC")
    columns = [(times if key == "time" else events[key]).tolist() for key in _BURST_KEYS]
    text = json.dumps([dict(zip(_BURST_KEYS, each)) for each in zip(*columns)])
    # The names come after the replacing, which would spoil them.
    bursts = text[1:-2].replace("NaN", "null").split("}, ")
    texts = {run: json.dumps(names.get(run)) for run in set(columns[-1])}
    named = (f'{each}, "recording": {texts[run]}}}' for each, run in zip(bursts, columns[-1]))
    return ",\n    ".join(named)


def as_json(report: Report) -> Iterator[str]:
    """The list of bursts is never in memory."""
    store, bounds = report.store, report.bounds
    dropped_s = store.usage().dropped_before
    signals, observed_s = report.summed
    fields = {
        "since": format_time(bounds.since),
        "until": format_time(bounds.until),
        "low_hz": bounds.low_hz,
        "high_hz": bounds.high_hz,
        "unit": "dBFS",
        "gains_db": list(report.gains),
        "observed_s": observed_s,
        "clipped_samples": report.clipped_samples,
        "gaps": [list(map(format_time, each)) for each in report.gaps.tolist()],
        "dropped_before": None if dropped_s is None else format_time(dropped_s),
        "runs": [_dated(each._asdict()) | {"gain_db": each.gain_db} for each in store.runs()[::-1]],
        "notes": [_dated(each._asdict()) for each in reversed(store.notes(*report.asked[:2]))],
        "signals": list(map(_dated, signals)),
        "channels": list(map(_dated, report.channel_totals)),
    }
    yield json.dumps(fields, indent=2).removesuffix("\n}") + ',\n  "bursts": ['
    for index, events in enumerate(store._events(report.window)):
        yield f"{',' if index else ''}\n    {_bursts(events, report.archive.names)}"
    yield "\n  ]\n}\n"


def as_csv(report: Report, interval_s: float) -> Iterator[str]:
    is_mixed = len(report.gains) > 1
    yield "time,center_hz,width_hz,observed_s,occupancy,power_dbfs" + ",gain_db" * is_mixed + "\n"
    for part in report.by_gain():
        gain = ("," if part.gain_db is None else f",{part.gain_db:g}") * is_mixed
        table = part.occupancy(interval_s).tolist()
        for time_s, center_hz, width_hz, observed_s, power, occupancy in table:
            yield (
                f"{format_time(time_s)[:19]}Z,{center_hz:.15g},{width_hz:.15g},{observed_s:.3f},"
                f"{occupancy:.6f},{power:.2f}{gain}\n"
            )


def _short(time_s: float) -> str:
    return format_second(time_s).removesuffix(" UTC")


def _named(lines: list[str], names: Iterable[str | None]) -> list[str]:
    return [f"{line}  in {name}" if name else line for line, name in zip(lines, names)]


def _at_gains(report: Report, lines: list[str], gains_db: Iterable[float | None]) -> list[str]:
    if len(report.gains) < 2:
        return lines
    return [f"{line}  at {format_gain(each)}" for line, each in zip(lines, gains_db)]


def _gain_lines(report: Report) -> list[str]:
    if len(report.gains) < 2:
        return [] if report.gain_db is None else [f"{report.gain_db:g} dB"]
    lines = [
        f"{format_seconds(part.observed_s)} at {format_gain(part.gain_db)}, "
        f"from {_short(part.bounds.since)} to {_short(part.bounds.until)}"
        for part in report.by_gain()
    ]
    return [f"{len(report.gains)}, whose levels are kept apart:", *lines]


def _observed(report: Report) -> str:
    if not report.has_one_place:
        return f"{format_seconds(report.summed[1])} in all"
    span_s, gaps = report.bounds.until - report.bounds.since, report.gaps
    text = f"{format_seconds(report.observed_s)}, {report.observed_s / span_s:.1%} of the span"
    if len(gaps):
        start_s, end_s = gaps[np.argmax(np.diff(gaps))]
        text += f"; {len(gaps)} gap(s), the longest {format_seconds(end_s - start_s)}"
        text += f" from {_short(start_s)}"
    return text


def _signal_lines(report: Report, bin_hz: float) -> list[str]:
    signals = [SimpleNamespace(**each) for each in report.summed[0]]
    ranks = [(-round(each.occupancy, 2), -each.events, -each.level) for each in signals]
    listed = [
        signals[at] for at in sorted(sorted(range(len(ranks)), key=ranks.__getitem__)[:_SIGNALS])
    ]
    rows = [
        (
            f"{format_hz(each.peak_freq_hz, bin_hz)},",
            *(format_si(each.freq_upper_hz - each.freq_lower_hz, "Hz", 3), "wide "),
            *(f"{each.level:.1f} dBFS ", f"{each.occupancy:.2%} busy "),
            f"{each.events} event(s) ",
            f"{_short(each.first_heard)} to {_short(each.last_heard)}",
        )
        for each in listed
    ]
    more = f", the busiest {_SIGNALS}:" * (len(signals) > _SIGNALS)
    lines = _named(aligned(rows), (each.recording for each in listed))
    lines = _at_gains(report, lines, (each.gain_db for each in listed))
    return [f"{len(signals) or 'none'}{more}", *lines]


def _event_lines(report: Report, bin_hz: float) -> list[str]:
    count = report.store.count_events(*report.asked, spurs=False)
    listed = report.store.events(*report.asked, order="level", limit=_LISTED, spurs=False)
    rows = [
        (
            *("at", format_time(each.time)[:23].replace("T", " ")),
            *("for", format_seconds(each.duration_s)),
            *(f" {format_hz(each.freq_lower_hz, bin_hz)}", "to"),
            *(f"{format_hz(each.freq_upper_hz, bin_hz)} ", f"{each.level:.1f} dBFS"),
        )
        for each in listed
    ]
    gains_db = {run: gain_db for gain_db, runs in report.gains.items() for run in runs}
    lines = [text + remarks(each) for text, each in zip(aligned(rows), listed)]
    lines = _named(lines, map(report.archive.names.get, listed.run.tolist()))
    return [
        f"{count or 'none'}" + f", the strongest {_LISTED}:" * (count > _LISTED),
        *_at_gains(report, lines, map(gains_db.get, listed.run.tolist())),
    ]


def _channel_lines(report: Report) -> list[str]:
    rows = [
        (
            *(f"{format_si(each['center_hz'], 'Hz', 10)},", format_si(each["width_hz"], "Hz")),
            *("wide ", f"{each['power']:.1f} dBFS ", f"{each['occupancy']:.1%} busy "),
            *("at most", f"{each['busiest_occupancy']:.1%},"),
            f"in the hour from {_short(each['busiest_hour'])[:-3]}",
        )
        for each in report.channel_totals
    ]
    return _at_gains(report, aligned(rows), (each["gain_db"] for each in report.channel_totals))


def _recording_lines(report: Report) -> list[str]:
    count, apart = len(report.archive.recordings), len(report.archive.apart)
    more = f"; {apart} with no centre or no date, each taken alone"
    return [f"{count}{more * (not report.has_one_place)}"] if count else []


def summary(report: Report) -> Iterator[str]:
    store, bounds, usage = report.store, report.bounds, report.store.usage()
    bin_hz = report.spectra.bin_hz or 1
    size = format_si(usage.size_bytes, "B", 3)
    if usage.max_bytes:
        size += f" of at most {format_si(usage.max_bytes, 'B', 3)}"
    every = store.runs()
    runs = [each for each in every if not is_surveyed(each)]
    names = ", ".join(dict.fromkeys(each.name for each in runs[:_LISTED] if each.name))
    notes = store.notes(*report.asked[:2], limit=_LISTED)
    parts: Sequence[tuple[str, list[str]]] = (
        ("Store", [f"{store.path} ({size})"]),
        ("Sensor", [f"{names or 'unnamed'}, in {len(runs)} run(s)"] if runs else []),
        ("Recordings", _recording_lines(report)),
        ("Span", [f"{_short(bounds.since)} to {format_second(bounds.until)}"]),
        ("Range", [f"{format_hz(bounds.low_hz, bin_hz)} to {format_hz(bounds.high_hz, bin_hz)}"]),
        ("Gains" if len(report.gains) > 1 else "Gain", _gain_lines(report)),
        ("Observed", [_observed(report)]),
        ("Dropped", [f"all before {_short(each)}, at the cap" for each in usage[2:] if each]),
        ("Signals", _signal_lines(report, bin_hz)),
        ("Events", _event_lines(report, bin_hz)),
        ("Channels", _channel_lines(report)),
        ("Latest notes", [f"{_short(each.time)}  {each.text}" for each in reversed(notes)]),
    )
    for title, lines in parts:
        for name, text in zip(chain([title], repeat("")), lines):
            yield f"{name:<13}{printable(text)}\n"
