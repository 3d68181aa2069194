# SPDX-License-Identifier: GPL-3.0-or-later
"""A result as a summary for people, as JSON and as arrays."""

from __future__ import annotations

import io
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from .. import no_gpu_reason
from ..io._quantities import format_hz, format_seconds, format_si, format_time
from ._findings import BURST, in_unit
from ._run import Result

_LISTED = 5


def bursts(result: Result) -> Iterator[dict[str, Any]]:
    """A few at a time, as there may be millions."""
    every = result.findings.bursts
    for first in range(0, len(every), 4096):
        some = np.array(every[first : first + 4096])
        some["level"] = in_unit(some["level"], result.plan.unit)
        yield from (dict(zip(BURST.names or (), each)) for each in some.tolist())


def json_with_list(fields: dict[str, Any], key: str, items: Iterable[Any]) -> Iterator[str]:
    """The text of `fields` with one more key, whose list is never in memory."""
    yield json.dumps(fields, indent=2).removesuffix("\n}") + f',\n  "{key}": ['
    for index, item in enumerate(items):
        yield f"{',' if index else ''}\n    {json.dumps(item)}"
    yield "\n  ]\n}\n"


def as_json(result: Result) -> Iterator[str]:
    plan, findings = result.plan, result.findings
    first = plan.captures[0]
    fields = {
        "samples": result.samples,
        "sample_start": plan.first_sample,
        "sample_rate": result.recording.sample_rate_hz,
        "center_freq": first.center_hz or 0.0,
        "time": None if first.time_s is None else format_time(first.time_s),
        "fft_size": plan.fft_size,
        "overlap": plan.overlap,
        "window": plan.window,
        "average": plan.average,
        "rbw_hz": result.rbw_hz,
        "unit": plan.unit,
        "noise_floor": float(in_unit(findings.noise_floor, plan.unit)),
        "spoiled_frames": result.spoiled_frames,
        "device": result.device,
        "elapsed_s": result.elapsed_s,
        "peaks": [
            vars(peak) | {"level": float(in_unit(peak.level, plan.unit))} for peak in findings.peaks
        ],
    }
    return json_with_list(fields, "bursts", bursts(result))


def write_npz(result: Result, file: BinaryIO) -> None:
    tunings = result.findings.tunings
    arrays = {
        name: in_unit(np.concatenate([getattr(each, name) for each in tunings]), result.plan.unit)
        for name in ("mean", "max", "min")
    }
    arrays["freq_hz"] = np.concatenate([each.freq_hz for each in tunings])
    arrays["center_freq"] = np.array([each.center_hz for each in tunings])
    # A zip file that fails part-way prints a traceback when it is collected.
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    file.write(archive.getbuffer())


def describe_tuning(result: Result) -> str:
    centers = [format_si(each.center_hz, "Hz", 12) for each in result.findings.tunings]
    if len(centers) > 1:
        return f"{len(centers)} centres from {centers[0]} to {centers[-1]}"
    if result.plan.captures[0].center_hz is None:
        return "centre unknown" if result.in_offsets else "real samples"
    return f"centre {centers[0]}"


def describe_frames(result: Result) -> str:
    plan = result.plan
    return f"{plan.fft_size}-point {plan.window}, {plan.overlap * 100:.4g}% overlap"


def describe_start(result: Result) -> str | None:
    time_s = result.plan.captures[0].time_s
    return None if time_s is None else f"{format_time(time_s)[:23].replace('T', ' ')} UTC"


def _aligned(table: Sequence[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return [" ".join(map(str.rjust, cells, widths)) for cells in table]


def summary(result: Result) -> Iterator[str]:
    recording, plan, findings = result.recording, result.plan, result.findings
    rate_hz = recording.sample_rate_hz

    def level(linear: float) -> str:
        digits = ".1f" if plan.unit.startswith("dB") else ".3e"
        return f"{float(in_unit(linear, plan.unit)):{digits}} {plan.unit}"

    def hz(freq_hz: float) -> str:
        return format_hz(freq_hz, result.bin_hz)

    start = describe_start(result)
    lines = [
        ("Input", f"{recording.name} ({recording.contents.encoding})"),
        (
            "Length",
            f"{format_seconds(result.duration_s)}, {result.samples} samples"
            + (f", from {start}" if start else ""),
        ),
        ("Tuning", f"{format_si(rate_hz, 'S/s', 10)}, {describe_tuning(result)}"),
        (
            "Resolution",
            f"{format_si(result.rbw_hz, 'Hz')} ({describe_frames(result)}, average {plan.average})",
        ),
        ("Noise floor", level(findings.noise_floor)),
    ]
    peaks = _aligned(
        [(f"{hz(each.freq_hz)} ", level(each.level)) for each in findings.peaks[:_LISTED]]
    )
    lines += zip(["Peaks", *[""] * _LISTED], peaks or ["none"])
    count = len(findings.bursts)
    lines.append(
        ("Bursts", f"{count or 'none'}" + f", the strongest {_LISTED}:" * (count > _LISTED))
    )
    decimals = max(0, math.ceil(math.log10(rate_hz / plan.fft_size)))
    listed = [
        (
            *("at", f"{first / rate_hz:.{decimals}f} s", "for", format_seconds(length / rate_hz)),
            *(f" {hz(lower_hz)}", "to", f"{hz(upper_hz)} "),
            level(linear),
        )
        for first, length, lower_hz, upper_hz, _, linear, _ in findings.strongest_bursts(_LISTED)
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
