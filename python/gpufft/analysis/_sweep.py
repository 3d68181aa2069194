# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a radio's sweep look to an analysis like one very wide tuning."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._base import (
    MAX_HZ,
    Check,
    OptionError,
    checked,
    format_si,
    frequency_range,
    number,
    option,
    parse_hz,
    parse_seconds,
    whole,
)
from ..io import Bytes, Radio, Recording, Sweep
from ._options import ANALYSIS_CHECKS, Options
from ._result import Analysis

log = logging.getLogger(__name__)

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


@dataclass(frozen=True, eq=False)
class Scan(Analysis):
    """The analysis of a sweep. Its samples count the time that the sweeps took."""

    low_hz: float = 0
    high_hz: float = 0
    sweeps: int = 0
    sweep_s: float = 0
    tunings: int = 0
    dwell_s: float = 0


def sweep_facts(result: Analysis) -> dict[str, Any]:
    """What a scan has beyond any other analysis."""
    if not isinstance(result, Scan):
        return {}
    return {name: getattr(result, name) for name in (*Scan.__annotations__, "bin_hz")}


def _fft_size(rate_hz: float, bandwidth_hz: float, bin_width_hz: float | None) -> int:
    widest_hz = min(bin_width_hz or rate_hz / FFT_SIZE, bandwidth_hz / _LEAST_FFT_SIZE)
    return 1 << math.ceil(math.log2(rate_hz / widest_hz))


def plan_sweep(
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


def start_sweep(
    recording: Recording, wanted: SweepOptions, keywords: dict[str, Any]
) -> dict[str, Any]:
    """Sets an open radio sweeping. Takes the keywords for analyze(), and gives those that suit."""
    radio, rate_hz = recording._contents.source, recording.sample_rate
    assert isinstance(radio, Radio)
    names = ("start", "fft_size", "overlap", "average")
    given = Options(**checked(ANALYSIS_CHECKS, **{name: keywords.get(name) for name in names}))
    sweep, fft_size, average = plan_sweep(rate_hz, radio.info().bandwidth_hz, wanted, given)
    radio.start_sweep(sweep)
    recording.captures[0].center_freq = wanted.middle_hz
    window = keywords.get("window") or WINDOW
    return keywords | {"fft_size": fft_size, "average": average, "window": window}


class SweepMonitor(_core.Monitor):
    """Gives one row for each sweep, on the axis of the whole range."""

    def __init__(self, radio: Radio, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        assert radio.sweep
        self._radio, self._sweep = radio, radio.sweep
        sweep, bins = radio.sweep, super().bins
        if radio.info().tunings * bins > _core.MAX_SWEEP_BINS:
            raise ValueError(
                f"{radio.info().tunings} tunings of {bins} bins exceed {_core.MAX_SWEEP_BINS} "
                f"bins: give a smaller {option('fft_size')}"
            )
        self._stitcher = _core.Stitcher(bins, sweep.low_hz, sweep.high_hz, sweep.usable, sweep.bins)
        # One at a time, since the caller may have room for only one sweep.
        self._rows = _core.Rows(bins, 1, self.device)
        self._open = False

    @property
    def bins(self) -> int:
        return self._sweep.bins

    @property
    def bin_hz(self) -> float:
        return self._stitcher.info().bin_hz

    @property
    def first_bin_hz(self) -> float:
        """From the middle of the range."""
        return (1 - self.bins) * self.bin_hz / 2

    @property
    def row_open(self) -> bool:
        return self._open

    def process(self, samples: Bytes, rows: _core.Rows) -> int:
        self._open = True
        consumed = super().process(samples, self._rows)
        self._stitch(rows)
        return consumed

    def flush(self, rows: _core.Rows) -> None:
        if super().row_open:
            super().flush(self._rows)
            self._stitch(rows)
        else:
            self._stitcher.flush(rows)
            self._open = False

    def _stitch(self, rows: _core.Rows) -> None:
        self.wait()
        self._stitcher.process(self._rows, rows)
        self._rows.clear()

    def as_scan(self, result: Analysis) -> Scan:
        info, samples = self._stitcher.info(), self._stitcher.samples
        if info.unseen_bins:
            log.warning(
                "the last sweep did not reach %d of the %d bins", info.unseen_bins, info.bins
            )
        return Scan(
            **vars(result) | {"samples": self._stitcher.sample_end},
            low_hz=self._sweep.low_hz,
            high_hz=self._sweep.high_hz,
            sweeps=info.sweeps,
            sweep_s=samples / info.sweeps / result.sample_rate,
            tunings=self._radio.info().tunings,
            dwell_s=self._sweep.dwell_s,
        )
