# SPDX-License-Identifier: GPL-3.0-or-later
"""The block of the detector or of the finder, from the options."""

from __future__ import annotations

import math
from typing import Any

from .. import _blocks
from .._base import OptionError, is_db, option
from .options import ROW_DEFAULTS, Options

# What fills this much of a stated bandwidth is the receiver's passband, and no signal.
_PASSBAND_SHARE = 0.85


def _choices(options: Options) -> dict[str, Any]:
    return {
        "false_alarm_rate": options.false_alarm_rate,
        "max_gap_s": options.max_gap or 0,
        "max_gap_hz": options.max_gap_hz,
        "min_duration_s": options.min_duration,
        "max_duration_s": options.max_duration or math.inf,
        "report_interval_s": options.report_interval or 1,
        "max_peaks": options.max_peaks,
        "exclude_dc_hz": options.exclude_dc,
        "exclude_edge_hz": options.exclude_edge,
        "exclude": options.exclude,
        "channels": options.channels,
    }


def make_detector(bins: int, options: Options, linear: bool) -> _blocks.burst_detector:
    """If its rows are `linear`, they are so whatever the unit of the options."""

    def level(given: float) -> float:
        return float(10 ** (min(given, 300) / 10)) if linear and is_db(options.unit) else given

    if options.mask and options.mask_points:
        raise OptionError(f"{option('mask')} and {option('mask_points')} are one: give only one")
    if len(options.mask) not in (0, 1, bins):
        raise OptionError(
            f"{option('mask')} must be one level, or one for each of the {bins} bins, "
            f"not {len(options.mask)}"
        )
    return _blocks.burst_detector(
        bins,
        min_snr_db=options.for_rows("min_snr"),
        hysteresis_db=options.for_rows("hysteresis"),
        floor_time_s=options.for_rows("floor_time"),
        floor_width=options.for_rows("floor_width"),
        mask=[level(each) for each in options.mask],
        mask_points=[(freq_hz, level(each)) for freq_hz, each in options.mask_points],
        **_choices(options),
    )


def make_finder(
    rate_hz: float, bandwidth_hz: float, options: Options, **stream: Any
) -> _blocks.signal_finder:
    """`bandwidth_hz` is what the source states, or 0. `stream` are keywords as its monitor's."""
    stated = _PASSBAND_SHARE * bandwidth_hz / rate_hz or 1
    return _blocks.signal_finder(
        rate_hz,
        min_snr_db=options.min_snr or 0,
        floor_width=options.floor_width or min(ROW_DEFAULTS["floor_width"], stated),
        **_choices(options),
        **stream,
    )
