# SPDX-License-Identifier: GPL-3.0-or-later
"""An analysis as a summary for people, and as JSON."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from .._base import NOISE, format_hz, format_seconds, format_si, format_time, is_db
from ..analysis import (
    BURST,
    Analysis,
    count_spurs,
    describe_frames,
    describe_start,
    describe_tuning,
    each_burst,
    strongest_bursts,
    sweep_facts,
)
from ..io import Recording

_LISTED = 5
_KEYS = (
    *("samples", "sample_start", "sample_rate", "center_freq", "time"),
    *("fft_size", "overlap", "window", "average", "rbw_hz", "unit"),
    *("noise_floor", "spoiled_frames", "lost_samples", "clipped_samples", "device", "elapsed_s"),
)


def records(table: Any) -> list[dict[str, Any]]:
    return [dict(zip(table.dtype.names, each)) for each in table.tolist()]


def _burst(values: Sequence[Any]) -> dict[str, Any]:
    fields = dict(zip(BURST.names or (), values))
    time_s = fields.pop("time")
    return fields if math.isnan(time_s) else fields | {"time": format_time(time_s)}


def as_json(result: Analysis) -> Iterator[str]:
    """The list of bursts is never in memory."""
    fields = {key: getattr(result, key) for key in _KEYS} | sweep_facts(result)
    fields["time"] = None if result.time is None else format_time(result.time)
    fields["peaks"] = records(result.peaks)
    fields["channels"] = records(result.channels)
    yield json.dumps(fields, indent=2).removesuffix("\n}") + ',\n  "bursts": ['
    for index, burst in enumerate(each_burst(result)):
        yield f"{',' if index else ''}\n    {json.dumps(_burst(burst))}"
    yield "\n  ]\n}\n"


def aligned(table: Sequence[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return [" ".join(map(str.rjust, cells, widths)) for cells in table]


def remarks(event: Any) -> str:
    """What follows an event's line in a summary."""
    return "  noise" * bool(event["kind"] == NOISE) + "  overloaded" * bool(event["overloaded"])


def summary(recording: Recording, result: Analysis, asked_device: str) -> Iterator[str]:
    rate_hz = result.sample_rate

    def level(value: float, unit: str = result.unit) -> str:
        return f"{value:{'.1f' if is_db(unit) else '.3e'}} {unit}"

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
    peaks = aligned(
        [(f"{hz(each.freq_hz)} ", level(each.level)) for each in result.peaks[:_LISTED]]
    )
    lines += zip(["Peaks", *[""] * _LISTED], peaks or ["none"])
    spurs = count_spurs(result)
    count, strongest = len(result.bursts) - spurs, strongest_bursts(result, _LISTED)
    counted = f"{count or 'none'}" + f", beside {spurs} spur(s)" * bool(spurs)
    lines.append(("Bursts", counted + f", the strongest {_LISTED}:" * (count > _LISTED)))
    decimals = max(0, math.ceil(math.log10(rate_hz / result.fft_size)))
    listed = [
        (
            *("at", f"{first / rate_hz:.{decimals}f} s", "for", format_seconds(length / rate_hz)),
            *(f" {hz(lower_hz)}", "to", f"{hz(upper_hz)} "),
            level(value),
        )
        for first, length, lower_hz, upper_hz, _, value, *_ in strongest
    ]
    lines += [("", text + remarks(each)) for text, each in zip(aligned(listed), strongest)]
    total = "dBFS" if is_db(result.unit) else "power"
    readings = [
        (
            *("at", f"{each.sample_start / rate_hz:.{decimals}f} s", f" {hz(each.center_hz)},"),
            *(format_si(each.width_hz, "Hz"), "wide ", level(each.power, total)),
            f" {each.occupancy:.1%} busy",
        )
        for each in result.channels
    ]
    lines += zip(chain(["Channels"], repeat("")), aligned(readings))

    device = result.device
    if device == "cpu" and "cpu" not in (asked_device, os.environ.get("GPUFFT_DEVICE")):
        device += " (no GPU: see gpufft info)"
    if recording.samples is not None:
        speed = format_si(float(f"{result.samples / result.elapsed_s:.3g}"), "S/s")
        device += f", {speed}, in {format_seconds(result.elapsed_s)}"
    lines.append(("Device", device))
    return (f"{name:<13}{text}\n" for name, text in lines)
