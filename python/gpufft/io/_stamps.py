# SPDX-License-Identifier: GPL-3.0-or-later
"""What a recording's captures tell a monitor, in a flowgraph or outside one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ._recording import Capture


class Stamp(NamedTuple):
    """The tags on a capture's first sample."""

    sample_start: int
    center_freq: float | None
    time: tuple[int, float] | None
    """Whole seconds, and the seconds since then. One float is too coarse to show a short loss."""


def make_stamps(captures: Sequence[Capture], rate_hz: float, timeless: bool) -> list[Stamp]:
    """Without a date the clock starts at 0. A pipe is best `timeless`, so that its stalls show."""
    first = captures[0]
    whole_s = math.floor(first.time or 0)
    since_s = (first.time or 0) - whole_s + first._rounded_s
    stamps = [Stamp(0, first.center_freq, None if timeless else (whole_s, since_s))]
    for before, each in zip(captures, captures[1:]):
        gap_s = (each.sample_start - before.sample_start + each.lost_samples) / rate_hz
        since_s += gap_s
        if (
            each.time is not None
            and before.time is not None
            and abs(each.time - before.time - gap_s) > 2 * math.ulp(each.time)
        ):
            since_s = each.time - whole_s + each._rounded_s
        stamps.append(Stamp(each.sample_start, each.center_freq, (whole_s, since_s)))
    return stamps


def is_break(before: Stamp, after: Stamp, rate_hz: float) -> bool:
    """Foresees the monitor's verdict, as in lib/monitor/timeline.c."""
    assert before.time and after.time
    elapsed = (after.time[1] - before.time[1]) * rate_hz
    late = elapsed - (after.sample_start - before.sample_start)
    return after.center_freq != before.center_freq or (elapsed != 0 and abs(late) > 2)
