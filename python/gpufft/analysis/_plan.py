# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses what to read, and the frame and the row that suit its length."""

from __future__ import annotations

import argparse
import math
from dataclasses import dataclass, replace

from ..io._errors import CommandError, UsageError
from ..io._quantities import format_seconds
from ..io._recording import Capture, Recording

MAX_TOTAL_BINS = 1 << 26

_FFT_SIZES = (64, 4096)
# Above this, short bursts drown in their row. Below it, the host's work on rows holds up a GPU.
_MOST_AVERAGE = 128
_LEAST_AVERAGE = 4
_WANTED_ROWS = 2048
# A pipe gets the settings of a recording this long.
_PIPE_SECONDS = 30.0


@dataclass(frozen=True)
class Plan:
    first_sample: int
    samples: int | None
    """None reads a pipe to its end."""
    captures: list[Capture]
    """Those that are read. They count from `first_sample`."""
    fft_size: int
    overlap: float
    window: str
    average: int
    unit: str

    @property
    def centers_hz(self) -> list[float]:
        """Each tuning once, in ascending order."""
        return sorted({capture.center_hz or 0.0 for capture in self.captures})


def _captures(recording: Recording, first: int, samples: int | None) -> list[Capture]:
    end = math.inf if samples is None else first + samples
    every = recording.contents.captures
    head = next(each for each in reversed(every) if each.sample_start <= first)
    into_s = (first - head.sample_start) / recording.sample_rate_hz
    return [Capture(0, head.center_hz, None if head.time_s is None else head.time_s + into_s)] + [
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


def too_short(samples: int, fft_size: int) -> CommandError:
    if not samples:
        return CommandError("the input is empty: no samples came")
    return CommandError(
        f"the input is too short: {samples} unbroken sample(s) do not fill a frame of {fft_size}"
        + ("; give a smaller --fft-size" if samples > 1 else "")
    )


def make_plan(recording: Recording, args: argparse.Namespace) -> Plan:
    rate_hz = recording.sample_rate_hz
    first = round(args.start * rate_hz)
    samples = None if args.duration is None else max(1, round(args.duration * rate_hz))
    if recording.samples is not None:
        if first >= recording.samples:
            length = format_seconds(recording.samples / rate_hz)
            raise UsageError(f"--start is past the end: the input lasts {length}")
        samples = min(samples or recording.samples, recording.samples - first)
    captures = _captures(recording, first, samples)

    length_samples = samples or math.ceil(_PIPE_SECONDS * rate_hz)
    starts = [each.sample_start for each in captures]
    runs = sorted(b - a for a, b in zip(starts, [*starts[1:], length_samples]))
    fft_size = args.fft_size or _default_fft_size(length_samples, runs[len(runs) // 2])
    if samples is not None and runs[-1] < fft_size:
        raise too_short(runs[-1], fft_size)
    hop = fft_size - math.floor(args.overlap * fft_size)
    average = args.average or _default_average(length_samples, hop, rate_hz)

    plan = Plan(first, samples, captures, fft_size, args.overlap, args.window, average, args.unit)
    if len(plan.centers_hz) * fft_size > MAX_TOTAL_BINS:
        raise UsageError(
            f"{len(plan.centers_hz)} tunings of {fft_size} bins exceed {MAX_TOTAL_BINS} bins: "
            "give a smaller --fft-size or --duration"
        )
    return plan
