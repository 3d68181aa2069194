# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of an analysis, and their limits. Each takes a value or its text."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._base import (
    MAX_HZ,
    Check,
    OptionError,
    Pairs,
    channel_list,
    format_seconds,
    frequency,
    number,
    option,
    pairs,
    parse_bytes,
    parse_hz,
    parse_seconds,
    whole,
)

MAX_FFT_SIZE = 1 << 26
MAX_AVERAGE = 1 << 36
MAX_SECONDS = 1e10
MAX_GAP_S = 1e9
# A stream's longer bursts come in pieces: so that they are heard of, and to bound the memory.
PIECE_S = 5.0
PIECE_SAMPLES = 1 << 25
_MAX_PAD_SAMPLES = 1 << 24
UNITS = ("dBFS", "dBFS/Hz", "power", "power/Hz")
ROW_DEFAULTS = {"min_snr": 1.0, "hysteresis": 6.0, "floor_time": 10.0, "floor_width": 0.75}
"""Of the options whose default depends on who finds the events."""
OUTPUTS = ("png", "csv", "annotations", "npz")


def _overlap(given: Any) -> float:
    in_percent = isinstance(given, str) and given.endswith("%")
    share = float(given[:-1]) / 100 if in_percent else float(given)
    if not 0 <= share < 1:
        raise ValueError(f"must be at least 0 and below 1, such as 0.5 or 50%, not {given}")
    return share


def _unit(given: Any) -> str:
    for unit in UNITS:
        if unit.lower() == str(given).lower():
            return unit
    raise ValueError(f"must be one of {', '.join(UNITS)}, not {given!r}")


_level = number(float, -1e30, 1e30)
_width = number(parse_hz, 0, MAX_HZ)


def _levels(given: Any) -> tuple[float, ...]:
    parts = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
    return tuple(map(_level, parts))


def path_of(kind: str) -> Check:
    def check(given: Any) -> Path:
        if os.fspath(given) in ("", "-"):
            raise ValueError(f"must name a {kind}")
        return Path(given)

    return check


ANALYSIS_CHECKS: dict[str, Check] = {
    "start": number(parse_seconds, 0, MAX_SECONDS),
    "duration": number(parse_seconds, 1e-12, MAX_SECONDS),
    "fft_size": whole(2, MAX_FFT_SIZE),
    "overlap": _overlap,
    "window": lambda given: str(given).lower(),
    "average": whole(1, MAX_AVERAGE),
    "max_gap": number(parse_seconds, 0, MAX_GAP_S),
    "false_alarm_rate": number(float, 1e-100, 0.1),
    "min_snr": number(float, 0, 200),
    "mask": _levels,
    "mask_points": pairs("HZ:LEVEL", _level, lambda a, b: a[0] <= b[0], "must ascend in frequency"),
    "hysteresis": number(float, 0, 200),
    "max_gap_hz": _width,
    "min_duration": number(parse_seconds, 0, MAX_GAP_S),
    "max_duration": number(parse_seconds, 1e-12, MAX_SECONDS),
    "floor_time": number(parse_seconds, 1e-12, MAX_SECONDS),
    "floor_width": number(float, 1e-9, 1),
    "exclude": pairs("LOW:HIGH", frequency, lambda _, b: b[0] <= b[1], "LOW must not pass HIGH"),
    "exclude_dc": _width,
    "exclude_edge": _width,
    "max_peaks": whole(1, 1 << 16),
    "channels": channel_list,
    "report_interval": number(parse_seconds, 1e-12, MAX_SECONDS),
    "unit": _unit,
    "device": str,
    **dict.fromkeys(OUTPUTS, path_of("file")),
}


@dataclass(frozen=True)
class Options:
    start: float = 0.0
    duration: float | None = None
    fft_size: int | None = None
    overlap: float = 0.5
    window: str = "hann"
    average: int | None = None
    max_gap: float | None = None
    false_alarm_rate: float = 1e-12
    min_snr: float | None = None
    mask: tuple[float, ...] = ()
    mask_points: Pairs = ()
    hysteresis: float | None = None
    max_gap_hz: float = 0.0
    min_duration: float = 0.0
    max_duration: float | None = None
    floor_time: float | None = None
    floor_width: float | None = None
    exclude: Pairs = ()
    exclude_dc: float = 0.0
    exclude_edge: float = 0.0
    max_peaks: int = 10
    channels: Pairs = ()
    report_interval: float | None = None
    unit: str = "dBFS"
    device: str = "auto"

    @property
    def asks_for_rows(self) -> bool:
        """Whether they give a resolution, or tell of the cells of rows."""
        given = (self.fft_size, self.average, self.hysteresis, self.floor_time)
        return bool(self.mask or self.mask_points) or any(each is not None for each in given)

    def for_rows(self, name: str) -> float:
        """One of the ROW_DEFAULTS, as it was given or else its default."""
        given: float | None = getattr(self, name)
        return ROW_DEFAULTS[name] if given is None else given


EXTRACTION_CHECKS: dict[str, Check] = {
    "out": path_of("folder"),
    "pad": number(parse_seconds, 0, MAX_SECONDS),
    "min_width": number(parse_hz, 0, MAX_HZ),
    "max_bytes": number(parse_bytes, 0, 2**53),
}


@dataclass(frozen=True)
class Extraction:
    out: Path
    pad: float = 0.01
    min_width: float = 0.0
    max_bytes: float = 0

    def pad_samples(self, rate_hz: float) -> int:
        if self.pad * rate_hz > _MAX_PAD_SAMPLES:
            most = format_seconds(_MAX_PAD_SAMPLES / rate_hz)
            raise OptionError(f"{option('pad')} must be at most {most} at this rate")
        return math.ceil(self.pad * rate_hz)
