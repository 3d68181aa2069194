# SPDX-License-Identifier: GPL-3.0-or-later
"""What is written to a store at once. The records are those of lib/blocks/sinks/store_feed.h."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _floats(names: str) -> list[tuple[str, Any]]:
    return [(name, np.float64) for name in names.split()]


SPECTRUM = np.dtype(_floats("time end_time observed_s first_bin_hz bin_hz rbw_hz"))
EVENT = np.dtype(
    [
        *_floats("time duration_s"),
        *[("sample_start", np.int64), ("sample_count", np.int64)],
        *_floats("freq_lower_hz freq_upper_hz peak_freq_hz level snr_db occupied_bandwidth_hz"),
        *[("power", np.float64), ("unfinished", np.int64)],
    ]
)
READING = np.dtype(_floats("time observed_s center_hz width_hz power occupancy"))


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

    @classmethod
    def unpack(
        cls,
        spectra: bytes,
        levels: bytes,
        events: bytes,
        readings: bytes,
        recordings: list[tuple[float, float, bytes]],
        stopped: bool,
    ) -> Batch:
        return cls(
            np.frombuffer(spectra, SPECTRUM),
            np.frombuffer(levels, np.float32),
            np.frombuffer(events, EVENT),
            np.frombuffer(readings, READING),
            [(time_s, lower_hz, os.fsdecode(path)) for time_s, lower_hz, path in recordings],
            stopped,
        )

    @property
    def size_bytes(self) -> int:
        """In memory, roughly. 0 if it holds nothing."""
        arrays = (self.spectra, self.levels, self.events, self.readings)
        return sum(each.nbytes for each in arrays) + 256 * (len(self.recordings) + len(self.notes))
