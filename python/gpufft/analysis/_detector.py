# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector of an analysis, and its channels. Its rows are linear, whatever the unit."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base import OptionError, format_si, in_unit, is_db, option, warn_of_channels
from ._options import Options
from ._plan import Plan
from ._result import BURST, CHANNEL


def detector_keywords(bins: int, options: Options, longest_s: float) -> dict[str, Any]:
    """As the block takes them. An event is cut into pieces after `longest_s`, if not sooner."""
    if options.mask and options.mask_points:
        raise OptionError(f"{option('mask')} and {option('mask_points')} are one: give only one")
    if len(options.mask) not in (0, 1, bins):
        raise OptionError(
            f"{option('mask')} must be one level, or one for each of the {bins} bins, "
            f"not {len(options.mask)}"
        )
    return {
        "false_alarm_rate": options.false_alarm_rate,
        "min_snr_db": options.min_snr,
        "hysteresis_db": options.hysteresis,
        "max_gap_s": options.max_gap or 0,
        "max_gap_hz": options.max_gap_hz,
        "min_duration_s": options.min_duration,
        "max_duration_s": min(options.max_duration or math.inf, longest_s),
        "floor_time_s": options.floor_time,
        "floor_width": options.floor_width,
        "report_interval_s": options.report_interval or 1,
        "max_peaks": options.max_peaks,
        "exclude_dc_hz": options.exclude_dc,
        "exclude_edge_hz": options.exclude_edge,
        "mask": options.mask,
        "mask_points": options.mask_points,
        "exclude": options.exclude,
        "channels": options.channels,
    }


def make_detector(bins: int, options: Options, longest_s: float = math.inf) -> _core.Detector:
    def linear(level: float) -> float:
        return float(10 ** (min(level, 300) / 10)) if is_db(options.unit) else level

    # To the library, 0 means its default.
    least = math.ulp(0)
    own = {
        "min_snr_db": options.min_snr or least,
        "hysteresis_db": options.hysteresis or least,
        "mask": [linear(level) for level in options.mask],
        "mask_points": [(freq_hz, linear(level)) for freq_hz, level in options.mask_points],
    }
    return _core.Detector(bins, **detector_keywords(bins, options, longest_s) | own)


def as_bursts(events: list[Any], plan: Plan) -> NDArray[Any]:
    """With the recording's sample numbers, and in the user's unit."""
    bursts = np.array(events, BURST)
    bursts["sample_start"] += plan.first_sample
    for name in ("level", "power"):
        bursts[name] = in_unit(bursts[name], plan.options.unit)
    return bursts


def check_channels(plan: Plan, monitor: _core.Monitor) -> None:
    """Warns at once, as a live input may run for days. `monitor` is still tuned to 0 Hz."""
    channels = np.unique(np.reshape(plan.options.channels, (-1, 2)), axis=0)
    lowers_hz = np.add(plan.centers_hz, monitor.first_bin_hz - monitor.bin_hz / 2)
    span_hz = monitor.bins * monitor.bin_hz
    low_hz, high_hz = channels @ [1, -0.5], channels @ [1, 0.5]
    # As for the detector, a channel may end a bin past the last.
    nearest = np.searchsorted(lowers_hz, low_hz, "right") - 1
    end_hz = lowers_hz[nearest] + span_hz
    held = (nearest >= 0) & (low_hz < end_hz) & (high_hz <= end_hz + monitor.bin_hz)
    low, high = (format_si(each, "Hz", 7) for each in (lowers_hz[0], lowers_hz[-1] + span_hz))
    band = "one of the tunings" if len(lowers_hz) > 1 else "the band"
    why = f"cannot be measured, since they do not lie within {band} from {low} to {high}"
    warn_of_channels(channels[~held].tolist(), why)


class Channels:
    """Adds up the readings of each channel, over each interval or over the whole input."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # By first sample and channel: the first sample, and sums weighed by samples.
        self._sums: dict[tuple[int, int], tuple[int, NDArray[np.float64]]] = {}

    def add(self, readings: list[tuple[int, int, int, float, float]]) -> None:
        for start, samples, index, power, occupancy in readings:
            key = (start if self._plan.options.report_interval else 0, index)
            _, sums = self._sums.setdefault(key, (start, np.zeros(3)))
            sums += samples * np.array([1, power, occupancy])

    def table(self) -> NDArray[Any]:
        plan = self._plan
        rows = [
            (plan.first_sample + start, sums[0], *plan.options.channels[index], *sums[1:] / sums[0])
            for (_, index), (start, sums) in sorted(self._sums.items())
        ]
        table = np.array(rows, CHANNEL)
        table["power"] = in_unit(table["power"], plan.options.unit)
        return table
