# SPDX-License-Identifier: GPL-3.0-or-later
"""Cuts a long recording into parts by time. Nothing here depends on the number of workers."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from .._base import OptionError, option
from .._engine import Options, Plan, Resolution
from .._store import MAX_BINS, STEPS_S, TRACES

PART_SAMPLES = 1 << 27
# What the spectra of one part should take at most.
_PART_BYTES = 64 << 20
# A part is this many times what is read beyond it, so that little is read twice.
_PART_MARGINS = 10
NEAR_ROWS = 16
"""To each side of a cut, both parts have measured these rows well."""
# The detector's first floor takes a second or 8 rows, and it holds a pulse for up to 200 rows.
_FIRST_FLOOR_S = 1.0
_LEAD_ROWS, _TAIL_ROWS = NEAR_ROWS + 32, NEAR_ROWS + 224
# A recording of a few seconds gets a step that gives it a waterfall.
_FINE_STEPS_S = (0.01, 0.1)
_MOST_FINE_SPECTRA = 200


class Part(NamedTuple):
    """In the recording's samples. It reads beyond its own, to learn the floor and end bursts."""

    read_first: int
    first: int
    end: int
    read_end: int


@dataclass(frozen=True)
class Cutting:
    options: Options
    resolution: Resolution
    """As it was chosen for the whole recording."""
    rate_hz: float
    row_samples: int
    step_s: float
    parts: list[Part]


def cut(plan: Plan, rate_hz: float, part_samples: int | None) -> Cutting:
    """With no `part_samples` it stays whole. Each part has the rows that the whole would have."""
    options, samples = plan.options, plan.samples
    assert samples
    if plan.fft_size > MAX_BINS:
        raise OptionError(f"{option('fft_size')} must be at most {MAX_BINS} for a store")
    row = plan.average * plan.hop

    def spectra_bytes(step_s: float) -> float:
        """Of the whole. Each break begins a spectrum too."""
        count = samples / max(step_s * rate_hz, row) + len(plan.captures)
        return count * plan.fft_size * len(TRACES) * 4

    # A burst stays out of the floor for a quarter of its time, so an older one is in it anyway.
    settling = (_FIRST_FLOOR_S + options.for_rows("floor_time") / 4) * rate_hz
    joining = ((options.max_gap or 0) + options.min_duration) * rate_hz
    lead, tail = round(_LEAD_ROWS * row + settling + joining), round(_TAIL_ROWS * row + joining)
    count = 1
    if part_samples:
        fitting = samples * _PART_BYTES / spectra_bytes(1)
        length = max(
            min(max(part_samples, _PART_MARGINS * (lead + tail)), fitting), 2 * (lead + tail)
        )
        count = max(int(samples // length), 1)

    fine_s = [each for each in _FINE_STEPS_S if samples / rate_hz <= _MOST_FINE_SPECTRA * each]
    steps_s = (
        each for each in (*fine_s, *STEPS_S) if spectra_bytes(each) <= 4 * count * _PART_BYTES
    )
    starts = [each.sample_start for each in plan.captures]

    def row_start(sample: int) -> int:
        """Rows begin anew at each break."""
        origin = starts[bisect_right(starts, sample) - 1]
        return sample - (sample - origin) % row

    cuts = [*(row_start(index * samples // count) for index in range(count)), samples]
    parts = [
        (row_start(max(first - lead, 0)), first, end, min(end + tail, samples))
        for first, end in zip(cuts, cuts[1:])
    ]
    return Cutting(
        options,
        plan.resolution,
        rate_hz,
        row,
        next(steps_s, STEPS_S[-1]),
        [Part(*(plan.first_sample + each for each in part)) for part in parts],
    )
