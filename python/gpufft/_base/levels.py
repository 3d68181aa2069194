# SPDX-License-Identifier: GPL-3.0-or-later
"""Levels and their frequencies. lib/internal/levels.h defines what is done with them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float32]

# How far a marker's peak must stand over the dip between it and any higher one.
EXCURSION_DB = 6.0


def to_db(power: Any) -> Any:
    return 10 * np.log10(np.maximum(power, 1e-30))


def is_db(unit: str) -> bool:
    return unit.startswith("dB")


def in_unit(power: Any, unit: str) -> Any:
    power = np.asarray(power, np.float64)
    return to_db(power) if is_db(unit) else power


class Band(NamedTuple):
    """Equal bins, from the lower edge of the first to the upper edge of the last."""

    low_hz: float
    high_hz: float

    @classmethod
    def of_bins(cls, first_bin_hz: float, bin_hz: float, bins: int) -> Band:
        return cls(first_bin_hz - bin_hz / 2, first_bin_hz + (bins - 0.5) * bin_hz)

    @property
    def width_hz(self) -> float:
        return self.high_hz - self.low_hz

    def center_hz(self, index: Any, bins: int) -> Any:
        return self.low_hz + (index + 0.5) * (self.width_hz / bins)

    def bin_at(self, freq_hz: float, bins: int) -> int | None:
        index = math.floor((freq_hz - self.low_hz) / self.width_hz * bins)
        return index if 0 <= index < bins else None

    def cut(self, part: Band, bins: int) -> tuple[slice, Band]:
        """The bins that `part` reaches into by more than rounding, and their band."""
        bin_hz = self.width_hz / bins
        first = max(math.floor((part.low_hz - self.low_hz) / bin_hz + 1e-6), 0)
        end = max(min(math.ceil((part.high_hz - self.low_hz) / bin_hz - 1e-6), bins), first)
        return slice(first, end), Band(self.low_hz + first * bin_hz, self.low_hz + end * bin_hz)
