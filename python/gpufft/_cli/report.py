# SPDX-License-Identifier: GPL-3.0-or-later
"""An analysis as a summary for people, and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence

from .._core import no_gpu_reason
from ..analysis import Analysis
from ..analysis._result import BURST, PEAK, each_burst, is_db, strongest_bursts
from ..analysis._wording import describe_frames, describe_start, describe_tuning
from ..io import Recording
from ..io._quantities import format_hz, format_seconds, format_si, format_time

_LISTED = 5
_KEYS = (
    *("samples", "sample_start", "sample_rate", "center_freq", "time"),
    *("fft_size", "overlap", "window", "average", "rbw_hz", "unit"),
    *("noise_floor", "spoiled_frames", "device", "elapsed_s"),
)
_BURST_KEYS = [name for name in BURST.names or () if name != "time"]


def as_json(result: Analysis) -> Iterator[str]:
    """The list of bursts is never in memory."""
    fields = {key: getattr(result, key) for key in _KEYS}
    fields["time"] = None if result.time is None else format_time(result.time)
    fields["peaks"] = [dict(zip(PEAK.names or (), each)) for each in result.peaks.tolist()]
    yield json.dumps(fields, indent=2).removesuffix("\n}") + ',\n  "bursts": ['
    for index, burst in enumerate(each_burst(result)):
        yield f"{',' if index else ''}\n    {json.dumps(dict(zip(_BURST_KEYS, burst)))}"
    yield "\n  ]\n}\n"


def _aligned(table: Sequence[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return [" ".join(map(str.rjust, cells, widths)) for cells in table]


def summary(recording: Recording, result: Analysis) -> Iterator[str]:
    rate_hz = result.sample_rate

    def level(value: float) -> str:
        return f"{value:{'.1f' if is_db(result.unit) else '.3e'}} {result.unit}"

    def hz(freq_hz: float) -> str:
        return format_hz(freq_hz, result.bin_hz)

    start = describe_start(result)
    frames = f"{describe_frames(result)}, average {result.average}"
    lines = [
        ("Input", f"{recording.name} ({recording.encoding})"),
        (
            "Length",
            f"{format_seconds(result.duration_s)}, {result.samples} samples"
            + (f", from {start}" if start else ""),
        ),
        ("Tuning", f"{format_si(rate_hz, 'S/s', 10)}, {describe_tuning(result)}"),
        ("Resolution", f"{format_si(result.rbw_hz, 'Hz')} ({frames})"),
        ("Noise floor", level(result.noise_floor)),
    ]
    peaks = _aligned(
        [(f"{hz(each.freq_hz)} ", level(each.level)) for each in result.peaks[:_LISTED]]
    )
    lines += zip(["Peaks", *[""] * _LISTED], peaks or ["none"])
    count = len(result.bursts)
    lines.append(
        ("Bursts", f"{count or 'none'}" + f", the strongest {_LISTED}:" * (count > _LISTED))
    )
    decimals = max(0, math.ceil(math.log10(rate_hz / result.fft_size)))
    listed = [
        (
            *("at", f"{first / rate_hz:.{decimals}f} s", "for", format_seconds(length / rate_hz)),
            *(f" {hz(lower_hz)}", "to", f"{hz(upper_hz)} "),
            level(value),
        )
        for first, length, lower_hz, upper_hz, _, value, *_ in strongest_bursts(result, _LISTED)
    ]
    lines += [("", each) for each in _aligned(listed)]

    device = result.device
    if device == "cpu" and no_gpu_reason():
        device += " (no GPU: see gpufft info)"
    if recording.samples is not None:
        speed = format_si(float(f"{result.samples / result.elapsed_s:.3g}"), "S/s")
        device += f", {speed}, in {format_seconds(result.elapsed_s)}"
    lines.append(("Device", device))
    return (f"{name:<13}{text}\n" for name, text in lines)
