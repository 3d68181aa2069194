# SPDX-License-Identifier: GPL-3.0-or-later
"""What a store says of one span and range: its signals, its gaps and its channels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import InputError, format_si, format_time
from .._store import Archive, Spectra, Store, Window, channel_means, overall
from .signals import SIGNAL, find_signals

LINES = 720
_MOST_BINS = 1 << 14
# Up to this span, channels are summed by the minute, so that a short one is not taken for its hour.
_MINUTES_S = 6 * 3600


def format_gain(gain_db: float | None) -> str:
    return "an unknown gain" if gain_db is None else f"a gain of {gain_db:g} dB"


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
    def gains(self) -> dict[float | None, list[int]]:
        """The runs in the span by their gain, earliest first. None is a gain that is not known."""
        runs = defaultdict(list)
        for each in self.store._runs_within(self.window):
            runs[each.gain_db].append(each.id)
        return dict(runs)

    @property
    def gain_db(self) -> float | None:
        return next(iter(self.gains)) if len(self.gains) == 1 else None

    @cached_property
    def groups(self) -> list[list[int]]:
        """The runs in the span that may be shown together, and then each that stands apart."""
        apart, within = set(self.archive.apart), set(chain(*self.gains.values()))
        together = ([each for each in runs if each not in apart] for runs in self.gains.values())
        return [*filter(None, together), *([each] for each in self.archive.apart if each in within)]

    @property
    def has_one_place(self) -> bool:
        """Whether all of it lies on one calendar and one dial."""
        return len(self.groups) < 2 or self.groups[-1][0] not in self.archive.apart

    def name_of(self, runs: list[int]) -> str | None:
        return self.archive.names.get(runs[0]) if len(runs) == 1 else None

    def _parts(self, groups: list[list[int]], **changes: Any) -> Iterator[tuple[list[int], Report]]:
        if len(groups) < 2:
            yield groups[0] if groups else [], self
            return
        for runs in groups:
            with self.archive.only(runs) as store:
                try:
                    part = replace(self, store=store, **changes)
                except NothingThereError:
                    continue
                yield runs, part

    def parts(self, **changes: Any) -> Iterator[tuple[str | None, Report]]:
        """A report on each group, with its recording's name. It is open until the next."""
        for runs, part in self._parts(self.groups, **changes):
            yield self.name_of(runs), part

    def by_gain(self) -> Iterator[Report]:
        """Likewise, since levels at two gains have no mean."""
        for _, part in self._parts(list(self.gains.values())):
            yield part

    @cached_property
    def summed(self) -> tuple[list[dict[str, Any]], float]:
        """The signals of each part, from the lowest and with what they are of, and its seconds."""
        signals, observed_s = [], 0.0
        for name, part in self.parts():
            keys = (*(SIGNAL.names or ()), "recording", "gain_db")
            found = part.signals().tolist()
            signals += [dict(zip(keys, (*each, name, part.gain_db))) for each in found]
            observed_s += part.observed_s
        return signals, self.observed_s if self.has_one_place else observed_s

    @cached_property
    def coverage(self) -> NDArray[np.float64]:
        return self.store.coverage(*self.bounds[:2])

    @cached_property
    def clipped_samples(self) -> int | None:
        return self.store.clipped_samples(*self.asked)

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
        return overall(self.spectra)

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
    def channel_totals(self) -> list[dict[str, Any]]:
        """Each channel at each gain over the whole span, with its busiest hour."""
        return [each for part in self.by_gain() for each in part._channel_totals()]

    def _channel_totals(self) -> list[dict[str, Any]]:
        table = self.occupancy(60 if self.bounds.until - self.bounds.since <= _MINUTES_S else 3600)
        hours = channel_means(table, 3600)
        hours = hours[np.argsort(-hours.occupancy, kind="stable")]
        _, busiest = np.unique(hours.center_hz + 1j * hours.width_hz, return_index=True)
        names = ("center_hz", "width_hz", "observed_s", "power", "occupancy")
        return [
            {name: whole[name] for name in names}
            | {
                "busiest_hour": hour.time,
                "busiest_occupancy": hour.occupancy,
                "gain_db": self.gain_db,
            }
            for whole, hour in zip(channel_means(hours), hours[busiest])
        ]
