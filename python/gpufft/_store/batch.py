# SPDX-License-Identifier: GPL-3.0-or-later
"""What is written to a store at once. The records are those of lib/internal/records.h."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._blocks import _EVENT, _READING, _SPECTRUM

EVENT, READING, SPECTRUM = _EVENT, _READING, _SPECTRUM

# Less than this, as from a short recording that repeats, hardly changes which is the oldest.
_STEP_BACK_S = 60.0


@dataclass
class Batch:
    spectra: NDArray[Any] = field(default_factory=lambda: np.empty(0, SPECTRUM))
    levels: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    """By spectrum, trace and bin."""
    events: NDArray[Any] = field(default_factory=lambda: np.empty(0, EVENT))
    readings: NDArray[Any] = field(default_factory=lambda: np.empty(0, READING))
    recordings: list[tuple[float, float, str]] = field(default_factory=list)
    """An event's time and lower edge, and an absolute path."""
    stopped: bool = False
    notes: list[tuple[float, str]] = field(default_factory=list)

    def first_step_back(self, latest_s: float) -> tuple[int, float, float] | None:
        """The first spectrum that is well before the last, with that one's time and its own."""
        times_s = np.append(latest_s, self.spectra["time"])
        for index in np.flatnonzero(np.diff(times_s) < -_STEP_BACK_S).tolist():
            return index, float(times_s[index]), float(times_s[index + 1])
        return None

    def split(self, index: int, middle_s: float) -> tuple[Batch, Batch]:
        """At a step back, so what is dated after `middle_s` came first."""
        levels = self.levels.reshape(len(self.spectra), -1)

        def part(spectra: slice, is_first: bool) -> Batch:
            return Batch(
                self.spectra[spectra],
                levels[spectra].ravel(),
                self.events[(self.events["time"] > middle_s) == is_first],
                self.readings[(self.readings["time"] > middle_s) == is_first],
                [each for each in self.recordings if (each[0] > middle_s) == is_first],
            )

        rest = replace(part(slice(index, None), False), stopped=self.stopped, notes=[*self.notes])
        return part(slice(index), True), rest

    @property
    def size_bytes(self) -> int:
        """In memory, roughly. 0 if it holds nothing."""
        arrays = (self.spectra, self.levels, self.events, self.readings)
        return sum(each.nbytes for each in arrays) + 256 * (len(self.recordings) + len(self.notes))
