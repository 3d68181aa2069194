# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses what to read, and the frame and the row that suit its length."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import NamedTuple

from .._base import InputError, OptionError, format_seconds, option
from ..io import Capture, Recording, Stamp, is_break, make_stamps
from .options import Options

MAX_TOTAL_BINS = 1 << 26

_FFT_SIZES = (64, 4096)
# Above this, short bursts drown in their row. Below it, the host's work on rows holds up a GPU.
_MOST_AVERAGE = 128
_LEAST_AVERAGE = 4
_WANTED_ROWS = 2048
# A pipe gets the settings of a recording this long.
_PIPE_SECONDS = 30.0
# What counts as a sweep, as in lib/io/csv_log.c.
_MOST_DWELL_S = 60.0
_DWELL_TOLERANCE = 1 / 4
_LEAST_STEP = 1 / 8
# A recorded sweep that stays for less gives only scraps, in which the finder can learn no floor.
_FINDER_DWELL_S = 1.0


class Resolution(NamedTuple):
    fft_size: int
    average: int
    by_rows: bool
    """Whether events come from the rows' detector, and not from the finder."""


@dataclass(frozen=True)
class Plan:
    first_sample: int
    samples: int | None
    """None reads a pipe to its end."""
    captures: list[Capture]
    """The first that is read, and later ones that are breaks. They count from `first_sample`."""
    stamps: list[Stamp]
    """Those of every capture that is read."""
    fft_size: int
    average: int
    by_rows: bool
    options: Options

    @property
    def resolution(self) -> Resolution:
        return Resolution(self.fft_size, self.average, self.by_rows)

    @property
    def hop(self) -> int:
        return self.fft_size - math.floor(self.options.overlap * self.fft_size)

    @property
    def centers_hz(self) -> list[float]:
        """Each tuning once, in ascending order."""
        return sorted({capture.center_freq or 0.0 for capture in self.captures})


def _captures(recording: Recording, first: int, samples: int | None) -> list[Capture]:
    end = math.inf if samples is None else first + samples
    every = recording.captures
    head = next(each for each in reversed(every) if each.sample_start <= first)
    into_s = (first - head.sample_start) / recording.sample_rate
    return [Capture(0, head.center_freq, None if head.time is None else head.time + into_s)] + [
        replace(each, sample_start=each.sample_start - first)
        for each in every
        if first < each.sample_start < end
    ]


def _default_fft_size(samples: int, capture_samples: int) -> int:
    """About as many frames as bins, and a frame that fits a typical capture."""
    size = min(2 ** math.ceil(math.log2(samples) / 2), 2 ** int(math.log2(capture_samples)))
    return int(min(max(size, _FFT_SIZES[0]), _FFT_SIZES[1]))


def _default_average(samples: int, hop: int, rate_hz: float) -> int:
    average = min(max(samples // hop // _WANTED_ROWS, _LEAST_AVERAGE), _MOST_AVERAGE)
    # The log has a line a second.
    return max(1, min(average, int(rate_hz / hop)))


def _too_short(samples: int, fft_size: int) -> InputError:
    if not samples:
        return InputError("the input is empty: no samples came")
    return InputError(
        f"the input is too short: {samples} unbroken sample(s) do not fill a frame of {fft_size}"
        + (f"; give a smaller {option('fft_size')}" if samples > 1 else "")
    )


def no_rows(spoiled_frames: int, samples: int, fft_size: int) -> InputError:
    if spoiled_frames:
        return InputError(f"every frame holds NaN or Inf: is {option('format')} right?")
    return _too_short(samples, fft_size)


def make_plan(recording: Recording, options: Options, like: Resolution | None = None) -> Plan:
    """`like` is the resolution of another plan, of which this one reads a part."""
    rate_hz = recording.sample_rate
    first = round(options.start * rate_hz)
    samples = None if options.duration is None else max(1, round(options.duration * rate_hz))
    if recording.samples is not None:
        if first >= recording.samples:
            length = format_seconds(recording.samples / rate_hz)
            raise OptionError(f"{option('start')} is past the end: the input lasts {length}")
        samples = min(samples or recording.samples, recording.samples - first)
    every = _captures(recording, first, samples)
    stamps = make_stamps(every, rate_hz, recording.samples is None)
    breaks = [is_break(before, after, rate_hz) for before, after in zip(stamps, stamps[1:])]
    captures = list(compress(every, [True, *breaks]))

    length_samples = samples or math.ceil(_PIPE_SECONDS * rate_hz)
    starts = [each.sample_start for each in captures]
    runs = sorted(b - a for a, b in zip(starts, [*starts[1:], length_samples]))
    given = like or options
    fft_size = given.fft_size or _default_fft_size(length_samples, runs[len(runs) // 2])
    if samples is not None and runs[-1] < fft_size:
        raise _too_short(runs[-1], fft_size)
    hop = fft_size - math.floor(options.overlap * fft_size)
    average = given.average or _default_average(length_samples, hop, rate_hz)
    is_sweep = _dwell_s(captures, rate_hz) < _FINDER_DWELL_S
    by_rows = like.by_rows if like else options.asks_for_rows or is_sweep

    plan = Plan(first, samples, captures, stamps, fft_size, average, by_rows, options)
    if len(plan.centers_hz) * fft_size > MAX_TOTAL_BINS:
        raise OptionError(
            f"{len(plan.centers_hz)} tunings of {fft_size} bins exceed {MAX_TOTAL_BINS} bins: "
            f"give a smaller {option('fft_size')} or {option('duration')}"
        )
    return plan


def _dwell_s(captures: list[Capture], rate_hz: float) -> float:
    """The longest of a sweep's regular dwells. It is infinite if the captures are no sweep."""
    visits = [next(each) for _, each in groupby(captures, lambda each: each.center_freq)]
    if len(visits) < 3:
        return math.inf
    times_s = [each.sample_start / rate_hz if each.time is None else each.time for each in visits]
    centers_hz = [each.center_freq or 0.0 for each in visits]
    dwells_s = [b - a for a, b in zip(times_s, times_s[1:])]
    step_hz = statistics.median(abs(b - a) for a, b in zip(centers_hz, centers_hz[1:]))
    usual_s = statistics.median(dwells_s)
    regular_s = [each for each in dwells_s if abs(each - usual_s) <= _DWELL_TOLERANCE * usual_s]
    is_sweep = 2 * len(regular_s) > len(dwells_s) and step_hz >= _LEAST_STEP * rate_hz
    return max(regular_s) if is_sweep and usual_s <= _MOST_DWELL_S else math.inf


def log_interval_s(plan: Plan, rate_hz: float) -> float:
    """A second, or what holds the dwell of a slower sweep, which the log cannot foresee."""
    dwell_s = _dwell_s(plan.captures, rate_hz)
    return max(1.0, 1.02 * dwell_s) if math.isfinite(dwell_s) else 1.0
