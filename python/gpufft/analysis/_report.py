# SPDX-License-Identifier: GPL-3.0-or-later
"""What a store says of one span and range: its signals, its gaps and its channels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._store.archive import Archive
from .._store.grid import Spectra
from .._store.reader import Store
from .._store.window import Window
from ..io._errors import InputError
from ..io._quantities import format_si, format_time
from ._signals import SIGNAL, find_signals

LINES = 720
_MOST_BINS = 1 << 14
# Up to this span, channels are summed by the minute, so that a short one is not taken for its hour.
_MINUTES_S = 6 * 3600


class NothingThereError(InputError):
    """The store holds nothing in the span and the range."""


@dataclass
class Report:
    store: Store
    window: Window
    """As it was asked for."""
    channels: Any
    """As Store.occupancy() takes them."""
    archive: Archive
    cells: tuple[int, int] = (LINES, _MOST_BINS)

    def __post_init__(self) -> None:
        extent = self.store.extent()
        if not extent:
            raise NothingThereError(f"{self.store.path} holds no spectra yet")
        self.bounds = Window(
            max(self.window.since, extent.since),
            min(self.window.until, extent.until),
            max(self.window.low_hz, extent.low_hz),
            min(self.window.high_hz, extent.high_hz),
        )
        """The part of that in which the store holds something."""
        if self.bounds.since >= self.bounds.until or self.bounds.low_hz >= self.bounds.high_hz:
            raise NothingThereError(
                f"{self.store.path} has nothing there: it holds {format_time(extent.since)} to "
                f"{format_time(extent.until)}, and {format_si(extent.low_hz, 'Hz', 7)} to "
                f"{format_si(extent.high_hz, 'Hz', 7)}"
            )

    @property
    def asked(self) -> tuple[Any, Any, Any]:
        """The first arguments of the store's methods."""
        since, until, *band = (each if np.isfinite(each) else None for each in self.window)
        return since, until, None if None in band else band

    @cached_property
    def spectra(self) -> Spectra:
        lines, bins = self.cells
        return self.store.spectra(*self.bounds[:2], self.asked[2], lines=lines, bins=bins)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The runs in the span that may be shown together, and then each that stands apart."""
        within = {each.id for each in self.store._runs_within(self.window)}
        groups = [self.archive.together, *([each] for each in self.archive.apart)]
        return list(filter(None, ([each for each in runs if each in within] for runs in groups)))

    def name_of(self, runs: list[int]) -> str | None:
        return self.archive.names.get(runs[0]) if len(runs) == 1 else None

    def parts(self, **changes: Any) -> Iterator[tuple[str | None, Report]]:
        """A report on each group, with its recording's name. It is open until the next."""
        if len(self.groups) < 2:
            yield self.name_of(self.groups[0]) if self.groups else None, self
            return
        for runs in self.groups:
            with self.archive.only(runs) as store:
                try:
                    part = replace(self, store=store, **changes)
                except NothingThereError:
                    continue
                yield self.name_of(runs), part

    @cached_property
    def summed(self) -> tuple[list[dict[str, Any]], float]:
        """The signals of each part, from the lowest and with their recording, and its seconds."""
        signals, observed_s = [], 0.0
        for name, part in self.parts():
            keys = (*(SIGNAL.names or ()), "recording")
            signals += [dict(zip(keys, (*each, name))) for each in part.signals().tolist()]
            observed_s += part.observed_s
        return signals, observed_s

    @cached_property
    def coverage(self) -> NDArray[np.float64]:
        return self.store.coverage(*self.bounds[:2])

    @property
    def observed_s(self) -> float:
        return float(np.diff(self.coverage).sum())

    @property
    def gaps(self) -> NDArray[np.float64]:
        """The start and the end of each."""
        pairs = np.r_[self.bounds.since, self.coverage.ravel(), self.bounds.until].reshape(-1, 2)
        gaps: NDArray[np.float64] = pairs[pairs[:, 1] > pairs[:, 0]]
        return gaps

    @cached_property
    def overall(self) -> dict[str, Any]:
        """Each trace over the whole span."""
        spectra = self.spectra
        assert not (spectra.mean is None or spectra.max is None or spectra.occupancy is None)
        seconds = np.isfinite(spectra.mean) * spectra.observed_s[:, None].astype(np.float32)
        total_s = seconds.sum(axis=0, dtype=np.float64)
        total_s[total_s == 0] = np.nan

        def averaged(values: Any) -> Any:
            return np.nansum(values * seconds, axis=0, dtype=np.float64) / total_s

        return {
            "mean": 10 * np.log10(averaged(10 ** (spectra.mean / 10))),
            "max": np.fmax.reduce(spectra.max, axis=0, initial=np.nan),
            "occupancy": averaged(spectra.occupancy),
        }

    def _observed_within(self, since_s: float, until_s: float) -> tuple[float, float]:
        """Among recordings that lie years apart, a line lasts days and is nearly all gap."""
        seen = self.coverage[(self.coverage[:, 1] > since_s) & (self.coverage[:, 0] < until_s)]
        first_s, last_s = (seen[0, 0], seen[-1, 1]) if len(seen) else self.bounds[:2]
        return max(since_s, first_s), min(until_s, last_s)

    def signals(self) -> np.recarray[Any, Any]:
        signals = find_signals(
            self.spectra,
            self.overall,
            self.store._events_by_peak(self.window, self.spectra.bin_hz or 1),
            self.bounds,
        )
        for each in signals:
            heard = self._observed_within(each.first_heard, each.last_heard)
            each.first_heard, each.last_heard = heard
        return signals

    def occupancy(self, interval_s: float) -> np.recarray[Any, Any]:
        return self.store._occupancy(Window.of(*self.asked), self.channels, interval_s)

    @cached_property
    def channel_totals(self) -> list[dict[str, float]]:
        """Each channel over the whole span, with its busiest hour."""
        table = self.occupancy(60 if self.bounds.until - self.bounds.since <= _MINUTES_S else 3600)
        table = table[np.lexsort([table.width_hz, table.center_hz])]
        changes = np.flatnonzero((np.diff(table.center_hz) != 0) | (np.diff(table.width_hz) != 0))
        totals = []
        for rows in np.split(table, changes + 1) if len(table) else []:
            seconds = rows["observed_s"]
            hours, index = np.unique(rows["time"] // 3600 * 3600, return_inverse=True)
            by_hour = np.bincount(index, seconds * rows["occupancy"]) / np.bincount(index, seconds)
            power = np.average(10 ** (rows["power"] / 10), weights=seconds)
            totals.append(
                {
                    "center_hz": rows["center_hz"][0],
                    "width_hz": rows["width_hz"][0],
                    "observed_s": seconds.sum(),
                    "power": 10 * np.log10(power),
                    "occupancy": np.average(rows["occupancy"], weights=seconds),
                    "busiest_hour": hours[np.argmax(by_hour)],
                    "busiest_occupancy": by_hour.max(),
                }
            )
        return totals
