# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of a radio's sweep, and the frame and the row that suit it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from .._base import (
    MAX_HZ,
    Check,
    OptionError,
    format_si,
    frequency_range,
    number,
    option,
    parse_hz,
    parse_seconds,
    whole,
)
from .._blocks import _control
from ..io import Radio, Sweep
from .options import Options

MAX_SWEEP_BINS = 1 << 22
# A tuner lands anywhere between two bins, where no other window reads a carrier at its level.
WINDOW = "flattop"
FFT_SIZE = 1024
DWELL_S = 0.02
# With fewer bins, the spike at DC is wider than what another tuning sees in its place.
_LEAST_FFT_SIZE = 256


def parse_range(given: Any) -> tuple[float, float]:
    return frequency_range(given, 0, f"; a bin's size goes in {option('bin_width')}")


SWEEP_CHECKS: dict[str, Check] = {
    "range": parse_range,
    "sweeps": whole(1, 2**53),
    "bin_width": number(parse_hz, 1e-3, MAX_HZ),
    "dwell": number(parse_seconds, 1e-9, 1e5),
    "usable": number(float, 0.4, 1),
}


@dataclass(frozen=True)
class SweepOptions:
    range: tuple[float, float]
    sweeps: int = 0
    bin_width: float | None = None
    dwell: float | None = None
    usable: float = 0.75

    @property
    def middle_hz(self) -> float:
        return sum(self.range) / 2


def _fft_size(rate_hz: float, bandwidth_hz: float, bin_width_hz: float | None) -> int:
    widest_hz = min(bin_width_hz or rate_hz / FFT_SIZE, bandwidth_hz / _LEAST_FFT_SIZE)
    return 1 << math.ceil(math.log2(rate_hz / widest_hz))


def _plan(
    rate_hz: float, bandwidth_hz: float, wanted: SweepOptions, given: Options
) -> tuple[Sweep, int, int]:
    """The sweep, and the size and the average of its monitor."""
    if given.start:
        raise OptionError(f"a sweep starts at once: omit {option('start')}")
    if given.average and wanted.dwell:
        raise OptionError(f"{option('average')} and {option('dwell')} are one: give only one")
    fft_size = given.fft_size or _fft_size(rate_hz, bandwidth_hz, wanted.bin_width)
    if fft_size < _LEAST_FFT_SIZE:
        raise OptionError(
            f"a sweep needs {option('fft_size', _LEAST_FFT_SIZE)} or more: "
            f"for wider bins, give {option('bin_width')}"
        )
    low_hz, high_hz = wanted.range
    width_hz = wanted.bin_width or rate_hz / fft_size
    bins = max(math.ceil((high_hz - low_hz) / width_hz - 1e-6), 1)
    if bins > MAX_SWEEP_BINS:
        raise OptionError(
            f"the range has {bins} bins of {format_si(width_hz, 'Hz')}, and may have "
            f"{MAX_SWEEP_BINS}: narrow it, or give a larger {option('bin_width')}"
        )
    hop = fft_size - math.floor(given.overlap * fft_size)
    average = (
        given.average or max(round(((wanted.dwell or DWELL_S) * rate_hz - fft_size) / hop), 0) + 1
    )
    dwell_s = ((average - 1) * hop + fft_size) / rate_hz
    return Sweep(low_hz, high_hz, dwell_s, wanted.usable, wanted.sweeps, bins), fft_size, average


def start_sweep(radio: Radio, wanted: SweepOptions, given: Options) -> Options:
    """Gives the options with the size and the average that suit the sweep."""
    # The dwell is whole frames, at the rate that the radio really takes.
    rate_hz, bandwidth_hz = radio.block.sample_rate(), radio.block.bandwidth()
    sweep, fft_size, average = _plan(rate_hz, bandwidth_hz, wanted, given)
    radio.start_sweep(sweep)
    if (tunings := radio.block.tunings()) * fft_size > _control.MAX_SWEEP_BINS:
        raise OptionError(
            f"{tunings} tunings of {fft_size} bins exceed {_control.MAX_SWEEP_BINS} bins: "
            f"give a smaller {option('fft_size')}"
        )
    return replace(given, fft_size=fft_size, average=average)
