# SPDX-License-Identifier: GPL-3.0-or-later
"""What a conversion did, and its verdict: as data, and that data as lines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import known
from .costs import HIGH_RATE
from .plan import Conversion

Report = dict[str, Any]
_NAMED_AT_MOST = 5
_SECTIONS = {
    "swapped": "Swapped:",
    "added": "Added:",
    "full_rate": "Left on the full-rate path, where the slowest sets the speed:",
    "slow": "Left on slow branches:",
}


def as_data(found: Conversion) -> Report:
    graph = found.graph

    def row(name: str, note: str) -> dict[str, Any]:
        rate = found.rates[name]
        return {
            "name": name,
            "id": graph.blocks[name].id,
            "sample_rate": rate.taken if rate.is_sure else None,
            "note": note,
        }

    def swapped(name: str) -> dict[str, Any]:
        key, on_gpu = known.PREFIX + graph.kind(name), name in found.on_gpu
        note = f"is now {key}" + ", on the CPU" * (not on_gpu)
        if graph.blocks[name].parameters.get("maxoutbuf") and graph.value(name, "maxoutbuf") != 0:
            note += "; its Max Output Buffer may keep batches small, so set that to 0"
        return row(name, note) | {"id": key, "device": "auto" if on_gpu else "cpu"}

    has_ours = bool(found.swapped) or any(map(graph.is_ours, graph.blocks))
    verdict = "none" if not has_ours else "partial" if found.obstacles else "whole"
    sample_rate, matters, on_rate = _on_the_rate(found, has_ours)
    return {
        "verdict": verdict,
        "summary": f"{_on_the_blocks(found, verdict)}{_on_the_dropped(found)} {on_rate}".strip(),
        "held_back_by": list(found.obstacles),
        "sample_rate": sample_rate,
        "gpu_matters": matters,
        "swapped": list(map(swapped, found.swapped)),
        "added": [
            row(each.before, f"gives {each.before} only the stretches that it draws")
            | {"name": each.name, "id": each.id}
            for each in found.glances
        ],
        "full_rate": [row(*each) for each in (found.obstacles | found.idle).items()],
        "slow": [row(name, "gets so few samples that stock keeps up") for name in found.slow],
    }


def sections(report: Report) -> Iterator[str]:
    """All but the summary."""
    if not report["swapped"]:
        yield "Nothing to swap."
    for key, title in _SECTIONS.items():
        if rows := report[key]:
            yield title
            width = min(40, max(len(row["name"]) for row in rows))
            yield from (f"  {row['name']:{width}}  {row['note']}" for row in rows)


def _listed(names: list[str]) -> str:
    if len(names) > _NAMED_AT_MOST:
        names = [*names[: _NAMED_AT_MOST - 1], f"{len(names) - _NAMED_AT_MOST + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _on_the_blocks(found: Conversion, verdict: str) -> str:
    if verdict == "whole":
        return "The flowgraph moved whole."
    if not found.obstacles:
        return "Nothing moved: no block lies between the flowgraph's sources and its sinks."
    start = "The flowgraph moved in part, and" if verdict == "partial" else "Nothing moved: it"
    return f"{start} is held back by {_listed(list(found.obstacles))}."


def _on_the_dropped(found: Conversion) -> str:
    """With those the flowgraph does not run, whatever its verdict."""
    dropped = [name for name in found.graph.blocks if found.graph.is_a(name, known.DROPPED)]
    return (
        f" GNU Radio no longer has {_listed(dropped)}, which you must replace." if dropped else ""
    )


def _on_the_rate(found: Conversion, has_ours: bool) -> tuple[float | None, bool | None, str]:
    """The rate of the fastest stream, whether a GPU matters at it, and that in words."""
    if not found.rates:
        return None, False, ""
    paces = {rate.pace for rate in found.rates.values()}
    pays = bool(found.on_gpu)
    idle = ", but its twins do too little to pay for the trip, and run on the CPU"
    end = idle * (has_ours and not pays) + "."
    if paces == {"free"} or any(found.rates[name].pace == "free" for name in found.on_gpu):
        subject = "it, so its" if paces == {"free"} else "one part of it, whose"
        words = f"Nothing paces {subject} sample rate is high enough for a GPU to matter{end}"
        brakes = [name for name in found.rates if found.graph.is_a(name, known.SLOW_SOURCES)]
        return None, True, words + (f" It runs no faster than {_listed(brakes)}." if brakes else "")
    if "paced" not in paces:
        words = f"Its sample rate is unknown. A GPU matters from about {_rate(HIGH_RATE)}"
        return None, None, words + ("; far below, set the twins' Device to CPU." if pays else end)
    fastest = _fastest(found)
    words = f"Its sample rate of {_rate(fastest)} is"
    if fastest >= HIGH_RATE:
        return fastest, True, f"{words} high enough for a GPU to matter{end}"
    if pays:
        return fastest, True, f"{words} high enough for a GPU to matter, with this much work to do."
    end = ", so its twins run on the CPU." if found.swapped else "."
    return fastest, False, f"{words} too low for a GPU to matter{end}"


def _fastest(found: Conversion) -> float:
    """Of the paced streams. Integers may be pairs, or bits, so they count only if all are such."""
    graph = found.graph

    def rank(name: str) -> tuple[bool, bool, float]:
        rate, kind = found.rates[name], graph.blocks[name].parameters.get("type")
        are_integers = kind in ("short", "byte") or graph.is_a(name, r".*_to_interleaved_.*")
        return not are_integers, rate.is_sure, rate.given

    writers = (name for name, rate in found.rates.items() if rate.pace == "paced")
    return max(rank(name) for name in writers if graph.outputs[name])[-1]


def _rate(value: float) -> str:
    units = (("G", 1e9), ("M", 1e6), ("k", 1e3))
    prefix, unit = next((each for each in units if value >= each[1]), ("", 1))
    return f"{value / unit:.4g} {prefix}S/s"
