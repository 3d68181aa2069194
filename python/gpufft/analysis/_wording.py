# SPDX-License-Identifier: GPL-3.0-or-later
"""The phrases that the figure and the command's summary share."""

from __future__ import annotations

from .._base import format_seconds, format_si, format_time
from ._result import Analysis, Scan


def in_offsets(result: Analysis) -> bool:
    """Real samples need no centre."""
    return not (result.center_known or result.one_sided)


def describe_tuning(result: Analysis) -> str:
    if isinstance(result, Scan):
        low, high = (format_si(each, "Hz", 12) for each in (result.low_hz, result.high_hz))
        sweeps = f"{result.sweeps} sweep{'s' * (result.sweeps != 1)}"
        return f"{low} to {high}, {sweeps} of {format_seconds(result.sweep_s)}"
    lowest, highest = (format_si(each, "Hz", 12) for each in result.center_freqs[[0, -1]])
    if len(result.center_freqs) > 1:
        return f"{len(result.center_freqs)} centres from {lowest} to {highest}"
    if not result.center_known:
        return "real samples" if result.one_sided else "centre unknown"
    return f"centre {lowest}"


def describe_frames(result: Analysis) -> str:
    return f"{result.fft_size}-point {result.window}, {result.overlap * 100:.4g}% overlap"


def describe_start(result: Analysis) -> str | None:
    return None if result.time is None else f"{format_time(result.time)[:23].replace('T', ' ')} UTC"
