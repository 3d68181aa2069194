# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes a first look at a file, so that rows are as short as its signals need.

The bursts of that look give two things: whether they are the pulses of packets, which are then
joined, and how short the bursts and their pauses are.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base import InputError, to_db
from .._blocks import _Findings
from ..io import Recording
from .graph import Graph
from .options import Options
from .plan import Plan, make_plan

_SIZES = (64, 512)
_AVERAGE = 2
_LOOKED_SAMPLES = 1 << 24
_STRETCHES = 4
_MOST_BURSTS = 4096
_LEAST_SNR_DB = 18
# Bursts this far under the strongest may be its by-products.
_DEPTH_DB = 25
# The rows that a burst should hold, a pause, and a pause that must not pass for keying.
_BURST_ROWS, _PAUSE_ROWS, _PACKET_PAUSE_ROWS = 3, 5, 18
# Fewer rows than this, of 4096 bins, cost the host little.
_MOST_CELLS = 1 << 29
_LEAST_PAUSES = 2
_LEAST_PULSES = 8
# A pulse has most of its power within a few reciprocal lengths of its carrier. Data spread it.
_PULSE_LOBES = 8
_PULSE_SHARE = 0.75
_TRIED_PULSES = 9
_TRIED_SAMPLES = 1 << 18


class _Bursts(NamedTuple):
    """In samples. A burst's pause lasts until the next on its frequency, or is infinite."""

    records: Any
    lengths: NDArray[np.float64]
    pauses: NDArray[np.float64]


def _look(recording: Recording, options: Options, first: int, samples: int) -> Any:
    rate_hz = recording.sample_rate
    plan = make_plan(recording, replace(options, start=first / rate_hz, duration=samples / rate_hz))
    with Graph(recording, plan, linear=True) as graph:
        found = _Findings(graph.detector)
        graph.run()
    bursts = found.take_events()
    bursts = bursts[np.lexsort((bursts["freq_lower_hz"], bursts["sample_start"]))]
    bursts["level"] = to_db(bursts["level"])
    ends = bursts["sample_start"] + bursts["sample_count"]
    whole = (bursts["sample_start"] > first) & (ends < first + samples - plan.fft_size)
    return bursts[whole & (bursts["snr_db"] >= _LEAST_SNR_DB)][:_MOST_BURSTS]


def _pauses(bursts: Any) -> NDArray[np.float64]:
    pauses = np.full(len(bursts), np.inf)
    for index, burst in enumerate(bursts):
        later = bursts[index + 1 : index + 65]
        pause = later["sample_start"] - burst["sample_start"] - burst["sample_count"]
        there = (later["freq_lower_hz"] <= burst["peak_freq_hz"]) & (
            burst["peak_freq_hz"] <= later["freq_upper_hz"]
        )
        pauses[index] = np.min(pause.astype(float), where=there & (pause >= 0), initial=np.inf)
    return pauses


def _measure(recording: Recording, plan: Plan, samples: int, size: int) -> _Bursts:
    # The CPU's look is the same on every machine, and needs no start.
    options = Options(fft_size=size, average=_AVERAGE, device="cpu", exclude=plan.options.exclude)
    count = 1 if samples <= _LOOKED_SAMPLES else _STRETCHES
    length = min(samples, _LOOKED_SAMPLES) // count
    parts = []
    for index in range(count):
        first = plan.first_sample + index * (samples - length) // max(count - 1, 1)
        with suppress(InputError):
            parts.append(_look(recording, options, first, length))
    if not sum(map(len, parts)):
        return _Bursts(np.empty(0), np.empty(0), np.empty(0))
    strongest_db = max(part["level"].max(initial=-np.inf) for part in parts)
    parts = [part[part["level"] > strongest_db - _DEPTH_DB] for part in parts]
    bursts = np.concatenate(parts)
    # An event begins and ends with a row that it fills only in part.
    overhang = size * (_AVERAGE + 1) / 2
    return _Bursts(
        bursts,
        np.maximum(bursts["sample_count"] - overhang, 1),
        np.concatenate([_pauses(part) for part in parts]) + overhang,
    )


def _is_unmodulated(recording: Recording, burst: Any) -> bool:
    start, count = int(burst["sample_start"]), min(int(burst["sample_count"]), _TRIED_SAMPLES)
    capture = next(each for each in reversed(recording.captures) if each.sample_start <= start)
    power = abs(np.fft.fft(np.nan_to_num(recording.read(start, count)))) ** 2
    lower, upper = (
        round((burst[edge] - (capture.center_freq or 0)) / recording.sample_rate * count)
        for edge in ("freq_lower_hz", "freq_upper_hz")
    )
    inside = power.take(range(lower, upper + 1), mode="wrap")
    lobes = np.convolve(inside, np.ones(2 * _PULSE_LOBES + 1))
    return bool(lobes.max() >= _PULSE_SHARE * inside.sum())


def _packet_pause(recording: Recording, found: _Bursts) -> float:
    """The longest pause within packets, if most bursts are pulses whose timing holds data."""
    close = found.pauses <= 20 * found.lengths
    if close.sum() < max(_LEAST_PULSES, len(close) / 2):
        return 0
    (short, long), (least, most) = (
        np.quantile(each[close], [0.15, 0.85]) for each in (found.lengths, found.pauses)
    )
    if long <= 1.5 * short and most <= 1.5 * least:
        return 0
    tried = found.records[close][:: max(1, close.sum() // _TRIED_PULSES)]
    plain = sum(_is_unmodulated(recording, burst) for burst in tried)
    return float(2.5 * most) if 3 * plain >= 2 * len(tried) else 0


def _longest_row(found: _Bursts, joined: float, size: int) -> float:
    """For the bursts and pauses that this look resolves, once pulses are joined."""
    resolved = (found.pauses > joined) & (found.lengths >= _BURST_ROWS * size)
    pauses = np.sort(found.pauses[resolved])
    longest = math.inf
    if np.isfinite(pauses).sum() >= _LEAST_PAUSES:
        longest = pauses[len(pauses) // 4] / (_PACKET_PAUSE_ROWS if joined else _PAUSE_ROWS)
    if resolved.any() and not joined:
        longest = min(longest, np.median(found.lengths[resolved]) / _BURST_ROWS)
    return float(longest)


def suit_signals(recording: Recording, options: Options) -> Options:
    """The options, with the frame, the row and the gap chosen if `average` was left open."""
    plan = make_plan(recording, options)
    if options.average or recording.samples is None or plan.samples is None:
        return options
    size, average = plan.fft_size, plan.average
    sizes = [each for each in _SIZES if each <= size]
    looks = [_measure(recording, plan, plan.samples, each) for each in sizes]
    joined = 0.0
    if options.max_gap is None:
        joined = max((_packet_pause(recording, each) for each in looks), default=0)
    gap = joined or (options.max_gap or 0) * recording.sample_rate
    longest = min((_longest_row(a, gap, b) for a, b in zip(looks, sizes)), default=math.inf)

    step = 1 - options.overlap
    least_average = min(average, max(_AVERAGE, math.ceil(plan.samples / step / _MOST_CELLS)))
    while size * (1 + (average - 1) * step) > longest:
        if average > max(least_average, 4):
            average = max(average // 2, least_average, 4)
        elif size > _SIZES[0] and not options.fft_size:
            size //= 2
        elif average > least_average:
            average = least_average
        else:
            break
    max_gap = joined / recording.sample_rate if joined else options.max_gap
    return replace(options, fft_size=size, average=average, max_gap=max_gap)
