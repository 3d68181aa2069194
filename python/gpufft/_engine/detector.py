# SPDX-License-Identifier: GPL-3.0-or-later
"""The detector's block, from the options."""

from __future__ import annotations

import math

from .. import _blocks
from .._base import OptionError, is_db, option
from .options import Options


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
        false_alarm_rate=options.false_alarm_rate,
        min_snr_db=options.min_snr,
        hysteresis_db=options.hysteresis,
        max_gap_s=options.max_gap or 0,
        max_gap_hz=options.max_gap_hz,
        min_duration_s=options.min_duration,
        max_duration_s=options.max_duration or math.inf,
        floor_time_s=options.floor_time,
        floor_width=options.floor_width,
        report_interval_s=options.report_interval or 1,
        max_peaks=options.max_peaks,
        exclude_dc_hz=options.exclude_dc,
        exclude_edge_hz=options.exclude_edge,
        mask=[level(each) for each in options.mask],
        mask_points=[(freq_hz, level(each)) for freq_hz, each in options.mask_points],
        exclude=options.exclude,
        channels=options.channels,
    )
