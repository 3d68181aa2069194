# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws a report. Each picture is made only if the report holds its figures."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from .report import Report

Table = list[dict[str, float]]

METHODS = {
    "fftw_1": "FFTW, one thread",
    "fftw_all": "FFTW, all cores",
    "by_frame": "cuFFT, frame by frame",
    "textbook": "cuFFT, textbook batch",
    "ours": "gpufft",
    "alone": "cuFFT alone, no copies",
}
SPEED_UPS = {
    "ours_vs_1": "gpufft, with copies, over FFTW on one thread",
    "ours_vs_all": "gpufft, with copies, over FFTW on all cores",
    "alone_vs_1": "cuFFT, without copies, over FFTW on one thread",
    "alone_vs_all": "cuFFT, without copies, over FFTW on all cores",
}


def _tables(report: Report, prefix: str) -> dict[str, Table]:
    return {
        name.removeprefix(prefix): row.table
        for name, row in report.rows.items()
        if name.startswith(prefix) and row.table
    }


def _column(table: Table, key: str) -> list[float]:
    return [line[key] for line in table]


def _panels(figure: Figure, count: int, columns: int, height: float) -> Iterable[Any]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure.set_size_inches(max(7, 11 * columns / max(columns, 2)), height * rows + 0.6)
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _speed(report: Report, figure: Figure) -> None:
    rows = {
        name: row for name, row in report.rows.items() if row.unit == "GS/s" and row.comparisons
    }
    if not rows:
        return
    (axes,) = _panels(figure, 1, 1, 0.3 * len(rows) + 1.2)
    figure.set_figwidth(10)
    marks = {"limit": ("|", "black", 220), "CPU peer": ("s", "C1", 25), "other": ("^", "C2", 30)}
    places: dict[str, list[tuple[float, int]]] = {kind: [] for kind in marks}
    for place, row in enumerate(rows.values()):
        for other in row.comparisons:
            limit = other.name.startswith(("bus", "bare"))
            if other.value:
                kind = "limit" if limit else "CPU peer" if other.on_cpu else "other"
                places[kind].append((other.value, place))
    axes.scatter([row.value for row in rows.values()], range(len(rows)), label="gpufft", zorder=3)
    for kind, (marker, colour, size) in marks.items():
        if places[kind]:
            x, y = zip(*places[kind])
            axes.scatter(x, y, size, colour, marker=marker, label=kind)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xscale="log", xlabel="GS/s", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _batch_times(report: Report, figure: Figure) -> None:
    tables = _tables(report, "study/batches/")
    if not tables:
        return
    for axes, (length, table) in zip(_panels(figure, len(tables), 3, 2.8), tables.items()):
        for key, label in METHODS.items():
            if key in table[0]:
                style = {"color": "black", "linewidth": 2.2} if key == "ours" else {}
                axes.loglog(
                    _column(table, "frames"), _column(table, key), ".-", label=label, **style
                )
        axes.set(title=f"length {length}", xlabel="frames", ylabel="µs")
        axes.grid(alpha=0.3)
    figure.axes[0].legend(fontsize="x-small")


def _speed_ups(report: Report, figure: Figure) -> None:
    tables = _tables(report, "study/batches/")
    keys = [key for key in SPEED_UPS if any(key in table[0] for table in tables.values())]
    if not keys:
        return
    frames = _column(max(tables.values(), key=len), "frames")
    for axes, key in zip(_panels(figure, len(keys), 2, 3.6), keys):
        grid = np.full((len(frames), len(tables)), np.nan)
        for column, table in enumerate(tables.values()):
            grid[: len(table), column] = _column(table, key)
        axes.imshow(grid, "RdBu", LogNorm(1e-4, 1e4), origin="lower", aspect="auto")
        for (y, x), value in np.ndenumerate(grid):
            if np.isfinite(value):
                text = f"{value:.0f}" if value >= 10 else f"{value:.2g}"
                colour = "black" if 1 / 300 < value < 300 else "white"
                axes.text(x, y, text, ha="center", va="center", fontsize="x-small", color=colour)
        # The line runs above the last batch that the CPU wins.
        losses = [np.flatnonzero(column <= 1).max(initial=-1) + 0.5 for column in grid.T]
        axes.stairs(losses, np.arange(len(tables) + 1) - 0.5, baseline=None, color="black", lw=2)
        axes.set_xticks(range(len(tables)), list(tables), fontsize="x-small")
        axes.set_yticks(range(len(frames)), [f"{count:.0f}" for count in frames])
        axes.set(title=SPEED_UPS[key], xlabel="length", ylabel="frames")


def _accuracy(report: Report, figure: Figure) -> None:
    for table in _tables(report, "study/accuracy").values():
        for axes, precision in zip(_panels(figure, 2, 2, 3), ("float32", "float64")):
            axes.semilogx(_column(table, "length"), _column(table, precision), ".-", base=2)
            axes.set(title=precision, xlabel="length", ylabel="relative RMS error", ylim=(0, None))
            axes.grid(alpha=0.3)


def _awkward(report: Report, figure: Figure) -> None:
    pairs = list(_tables(report, "study/awkward/").values())
    if not pairs:
        return
    labels = {"device_us": "µs a frame, on the device", "host_us": "µs a frame, from the host"}
    labels = {key: text for key, text in labels.items() if key in pairs[0][0]}
    labels["error"] = "relative RMS error"
    places = np.arange(len(pairs))
    for axes, key in zip(_panels(figure, len(labels), 3, 3.4), labels):
        for side, name in enumerate(("awkward length", "its optimal_size")):
            heights = [pair[side][key] for pair in pairs]
            axes.bar(places + 0.4 * side - 0.2, heights, 0.4, label=name, log=key != "error")
        ticks = [f"{awkward['length']}\n{good['length']}" for awkward, good in pairs]
        axes.set_xticks(places, ticks, fontsize="x-small")
        axes.set(xlabel="length", ylabel=labels[key])
    figure.axes[0].legend()


def draw(report: Report, folder: Path) -> None:
    machine = report.machine
    pictures = {
        "speed": _speed,
        "batch-times": _batch_times,
        "batch-speed-ups": _speed_ups,
        "accuracy": _accuracy,
        "awkward-lengths": _awkward,
    }
    for name, paint in pictures.items():
        figure = Figure(layout="constrained")
        paint(report, figure)
        if figure.axes:
            title = f"{machine['description']}\n{machine['cpu']}, {machine['cores']} cores"
            figure.suptitle(title, fontsize="small", parse_math=False)
            figure.savefig(folder / f"{name}.png", dpi=100)
