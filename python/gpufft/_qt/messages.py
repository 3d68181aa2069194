# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the monitor's tags and histograms, and the detector's events."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pmt

from .._base import Band, Levels, is_spur
from .history import Row

Pmt = Any

MAX_EVENTS = 2048

# What pmt raises for a value of the wrong kind.
MALFORMED = (RuntimeError, TypeError, ValueError, ZeroDivisionError)


class Event(NamedTuple):
    sample_start: float
    sample_count: float
    freq_lower_hz: float
    freq_upper_hz: float


@dataclass(frozen=True, eq=False)
class Persistence:
    band: Band
    min_db: float
    max_db: float
    counts: Levels


def _field(dictionary: Pmt, name: str) -> Pmt:
    value = pmt.dict_ref(dictionary, pmt.intern(name), pmt.PMT_NIL)
    if pmt.is_null(value):
        raise ValueError(f"it has no {name}")
    return value


def _integer(dictionary: Pmt, name: str) -> int:
    return int(pmt.to_uint64(_field(dictionary, name)))


def _number(dictionary: Pmt, name: str) -> float:
    value = _field(dictionary, name)
    return float(pmt.to_uint64(value) if pmt.is_uint64(value) else pmt.to_double(value))


def _band(dictionary: Pmt, bins: int) -> Band:
    first_hz, bin_hz = _number(dictionary, "first_bin_hz"), _number(dictionary, "bin_hz")
    if not math.ulp(first_hz) < bin_hz < math.inf:
        raise ValueError(f"bins of {bin_hz:g} Hz cannot be told apart at {first_hz:g} Hz")
    return Band.of_bins(first_hz, bin_hz, bins)


def _seconds(time: Pmt | None) -> float | None:
    return None if time is None or pmt.is_null(time) else float(sum(pmt.to_python(time)))


def read_trace(description: Pmt) -> str:
    return str(pmt.symbol_to_string(_field(description, "trace")))


def read_row(description: Pmt, rx_time: Pmt | None, bins: int) -> Row:
    rate_hz = _number(description, "sample_rate_hz")
    transform_bin_hz = rate_hz / _integer(description, "fft_size")
    return Row(
        band=_band(description, bins),
        unit=pmt.symbol_to_string(_field(description, "unit")),
        center_freq_hz=_number(description, "center_freq_hz"),
        rbw_hz=_number(description, "rbw_hz"),
        sample_rate_hz=rate_hz,
        sample_start=_integer(description, "sample_start"),
        sample_step=_integer(description, "sample_step"),
        time_s=_seconds(rx_time),
        host_time_s=_seconds(pmt.dict_ref(description, pmt.intern("host_time"), pmt.PMT_NIL)),
        frames=_integer(description, "frames"),
        regrouped=not math.isclose(_number(description, "bin_hz"), transform_bin_hz),
    )


def read_event(message: Pmt) -> Event | None:
    """None for a spur, which gets no box."""
    event = Event(*(_number(message, name) for name in Event._fields))
    return None if is_spur(message) else event


def read_persistence(message: Pmt) -> Persistence:
    header = pmt.car(message)
    bins = _integer(header, "bins")
    counts = np.array(pmt.f32vector_elements(pmt.cdr(message)), np.float32)
    return Persistence(
        _band(header, bins),
        _number(header, "min_db"),
        _number(header, "max_db"),
        counts.reshape(_integer(header, "levels"), bins),
    )
