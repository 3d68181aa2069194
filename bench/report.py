# SPDX-License-Identifier: GPL-3.0-or-later
"""Rows of results, and their text."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RATE_UNITS = ("GS/s", "GS/CPU-s")
"""Units in which more is better."""
LINE = "{:<30} {:>15} {:>7}  {:<26} {:>8} {:>7}  {}"
HEADING = LINE.format("case", "ours", "error", "beside", "theirs", "ratio", "target")


@dataclass
class Comparison:
    """Another figure in the row's unit. The ratio is ours over theirs."""

    name: str
    value: float | None = None
    ratio: float | None = None
    target: float | None = None
    met: bool | None = None
    on_cpu: bool = False
    failure: str = ""


@dataclass
class Row:
    value: float | None = None
    unit: str = ""
    error: float | None = None
    note: str = ""
    comparisons: list[Comparison] = field(default_factory=list)
    table: list[dict[str, float]] = field(default_factory=list)
    failure: str = ""
    device: str = ""

    def compare(self, name: str, value: float, target: float | None, on_cpu: bool = False) -> None:
        ratio = (self.value or 0) / value
        met = None
        if target is not None:
            met = ratio >= target if self.unit in RATE_UNITS else ratio <= target
        self.comparisons.append(Comparison(name, value, ratio, target, met, on_cpu))

    def failed(self) -> bool:
        return bool(self.failure) or any(other.failure for other in self.comparisons)

    def faster_cpu_peers(self) -> list[str]:
        sign = 1 if self.unit in RATE_UNITS else -1
        return [
            other.name
            for other in self.comparisons
            if other.on_cpu and other.ratio is not None and sign * (other.ratio - 1) < 0
        ]


@dataclass
class Report:
    machine: dict[str, Any]
    rows: dict[str, Row] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> Report:
        saved = json.loads(path.read_bytes())
        try:
            rows = {name: Row(**row) for name, row in saved["rows"].items()}
            for row in rows.values():
                row.comparisons = [Comparison(**other) for other in row.comparisons]  # type: ignore[arg-type]
            return Report(saved["machine"], rows)
        except (AttributeError, KeyError, TypeError) as fault:
            raise ValueError(f"{path} is not what --json writes") from fault

    def verdict(self) -> Iterator[str]:
        """Says where the CPU wins, and which targets were missed."""
        rows = self.rows.items()
        wins = [
            f"  {name}: {', '.join(peers)}"
            for name, row in rows
            if row.device != "cpu" and (peers := row.faster_cpu_peers())
        ]
        if self.machine["device"] == "cpu":
            yield "No GPU was used, so these figures are the CPU back end's."
        elif wins:
            yield from ["The CPU wins at:", *wins]
        elif any(other.on_cpu for _, row in rows for other in row.comparisons):
            yield "The CPU wins in none of these cases."
        missed = [name for name, row in rows if any(c.met is False for c in row.comparisons)]
        if missed:
            yield f"Short of a target: {', '.join(missed)}"


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def lines(name: str, row: Row) -> Iterator[str]:
    if row.failure:
        yield f"{name:<30} FAILED: {row.failure}"
        return
    error = "" if row.error is None else f"{row.error:.1e}"
    ours = (name, f"{_number(row.value)} {row.unit}", error)
    for other in row.comparisons or [Comparison("")]:
        verdict = other.failure and f"FAILED: {other.failure}"
        if other.target is not None:
            bound = ">=" if row.unit in RATE_UNITS else "<="
            verdict = f"{bound} {_number(other.target)} {'met' if other.met else 'MISSED'}"
        theirs = (other.name, _number(other.value), _number(other.ratio), verdict)
        yield LINE.format(*ours, *theirs).rstrip()
        ours = ("", "", "")
    if row.note:
        yield f"    {row.note}"
    if row.table:
        columns = list(row.table[0])
        for cells in [columns, *([_number(line[key]) for key in columns] for line in row.table)]:
            padded = (text.rjust(max(8, len(key))) for text, key in zip(cells, columns))
            yield "    " + " ".join(padded)
