# SPDX-License-Identifier: GPL-3.0-or-later
"""The picture: spectra above, the waterfall below, one column for each band."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..io._quantities import format_hz, format_seconds, format_si, si_prefix, time_unit
from ._result import Analysis, Waterfall, is_db, strongest_bursts, to_db
from ._wording import describe_frames, describe_start, describe_tuning, in_offsets

INCHES = (11, 8.5)
DPI = 150
LAYOUT = {
    "left": 0.08,
    "right": 0.89,
    "bottom": 0.065,
    "top": 0.895,
    "hspace": 0.04,
    "wspace": 0.06,
    "height_ratios": (1, 2),
}
_TRACE_POINTS = 4096
MARKED_BURSTS = 200
_LABELLED_PEAKS = 5
_LINE_LETTERS = 140
_BOX_MARGIN_PIXELS = 3
_RANGE_DB = (20, 100)
MEAN_COLOUR, MAX_COLOUR, _BURST_COLOUR = "#1f4e9c", "#e8923a", "#ff4040"


class Axis(NamedTuple):
    origin_hz: float
    unit_hz: float
    label: str

    def at(self, freq_hz: Any) -> Any:
        return (freq_hz - self.origin_hz) / self.unit_hz


def frequency_axis(lower_hz: float, upper_hz: float, are_offsets: bool) -> Axis:
    """A narrow band at a high frequency counts from its middle, or its labels would collide."""
    half_hz = (upper_hz - lower_hz) / 2
    middle_hz = lower_hz + half_hz
    if half_hz < 1e-5 * abs(middle_hz):
        origin_hz = round(middle_hz, -math.floor(math.log10(half_hz)) + 1)
        unit_hz, prefix = si_prefix(half_hz)
        return Axis(origin_hz, unit_hz, f"{prefix}Hz from {format_si(origin_hz, 'Hz', 15)}")
    unit_hz, prefix = si_prefix(min(abs(middle_hz) + half_hz, 1e6))
    return Axis(0.0, unit_hz, f"Frequency{' offset' * are_offsets} ({prefix}Hz)")


def _db(result: Analysis, levels: Any) -> Any:
    return levels if is_db(result.unit) else to_db(levels)


def _trace(result: Analysis, band: Waterfall, levels: Any) -> Any:
    """Few enough points to draw, however many tunings there are. Each is its column's highest."""
    width_hz = band.freq_upper_hz - band.freq_lower_hz
    columns = min(_TRACE_POINTS, round(width_hz / result.bin_hz))
    # NaN lifts the pen between tunings.
    points = np.full((2, columns), np.nan)
    shape = (len(result.center_freqs), -1)
    for freq_hz, tuning in zip(result.freq_hz.reshape(shape), levels.reshape(shape)):
        if band.freq_lower_hz <= freq_hz[0] <= band.freq_upper_hz:
            column = ((freq_hz - band.freq_lower_hz) * (columns / width_hz)).astype(int)
            taken, starts = np.unique(np.minimum(column, columns - 1), return_index=True)
            highest = _db(result, np.maximum.reduceat(tuning, starts))
            points[:, taken] = freq_hz[starts], np.fmax(points[1, taken], highest)
    return points


def _level_limits(result: Analysis) -> tuple[float, float]:
    means = result.mean.reshape(len(result.center_freqs), -1)
    top = float(_db(result, result.max.max()))
    bottom = float(_db(result, min(np.percentile(each, 2) for each in means)))
    # A floor far below the mean, such as digital silence, would squeeze the traces.
    bottom = np.clip(_db(result, result.noise_floor), bottom - 20, bottom)
    span = min(max(top - bottom, _RANGE_DB[0]), 2 * _RANGE_DB[1])
    return top - 1.08 * span, top + 0.15 * span


def _draw_spectra(axes: Any, result: Analysis, band: Waterfall, axis: Axis) -> None:
    for name, colour in (("max", MAX_COLOUR), ("mean", MEAN_COLOUR)):
        freq_hz, levels = _trace(result, band, getattr(result, name))
        axes.plot(axis.at(freq_hz), levels, color=colour, linewidth=0.8, label=name)
        # A tuning that is narrower than a column has no line to its neighbours.
        drawn = np.pad(np.isfinite(levels), 1)
        alone = drawn[1:-1] & ~drawn[:-2] & ~drawn[2:]
        axes.plot(axis.at(freq_hz[alone]), levels[alone], ".", color=colour, markersize=2)
    floor_db = _db(result, result.noise_floor)
    axes.axhline(floor_db, color="0.35", linewidth=0.8, linestyle="--", label="noise floor")

    label_hz = (band.freq_upper_hz - band.freq_lower_hz) * 0.1 * len(result.waterfalls)
    labelled: list[float] = []
    for peak in result.peaks[:_LABELLED_PEAKS]:
        if band.freq_lower_hz <= peak.freq_hz <= band.freq_upper_hz and all(
            abs(peak.freq_hz - other) > label_hz for other in labelled
        ):
            labelled.append(peak.freq_hz)
            point = (axis.at(peak.freq_hz), _db(result, peak.level))
            axes.plot(*point, "o", color="black", markersize=3)
            axes.axvline(point[0], ymax=0.91, color="black", linewidth=0.5, linestyle=":", zorder=1)
            at_left = peak.freq_hz - band.freq_lower_hz < label_hz / 2
            at_right = band.freq_upper_hz - peak.freq_hz < label_hz / 2
            axes.annotate(
                format_hz(peak.freq_hz, result.bin_hz),
                point,
                xytext=(point[0], 0.97),
                textcoords=axes.get_xaxis_transform(),
                va="top",
                ha="left" if at_left else "right" if at_right else "center",
                fontsize=8,
            )
    axes.grid(alpha=0.3)
    axes.tick_params(labelbottom=False)


def colour_scale(cells: Any) -> Normalize:
    """Noise is dark, and the strongest cell is brightest. Silence and gaps do not count."""
    cells = cells[cells > to_db(0)]
    if not len(cells):
        return Normalize(to_db(0), to_db(0) + _RANGE_DB[0])
    top = float(cells.max())
    bottom = max(float(np.percentile(cells, 10)), top - _RANGE_DB[1])
    return Normalize(bottom, max(top, bottom + _RANGE_DB[0]))


def draw_boxes(axes: Any, left: Any, right: Any, top: Any, bottom: Any) -> None:
    """A box stands clear of its burst, which may be a single pixel."""
    size = axes.get_window_extent()
    margin_x = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_xlim())[0]) / size.width
    margin_y = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_ylim())[0]) / size.height
    left, right, top, bottom = left - margin_x, right + margin_x, top - margin_y, bottom + margin_y
    corners = np.transpose([[left, top], [right, top], [right, bottom], [left, bottom]], (2, 0, 1))
    boxes = PolyCollection(
        list(corners), facecolors="none", edgecolors=_BURST_COLOUR, linewidths=0.7
    )
    axes.add_collection(boxes, autolim=False)


def draw_title(figure: Figure, name: str, facts: Sequence[str]) -> None:
    name = name if len(name) <= 80 else f"{name[:77]}..."
    # Between dollar signs, matplotlib would read a formula.
    figure.text(0.08, 0.965, name.replace("$", r"\$"), fontsize=13, fontweight="bold")
    line = "  ·  ".join(facts)
    figure.text(0.08, 0.94, line, fontsize=9 * min(1, _LINE_LETTERS / len(line)), color="0.25")


def draw_colour_bar(figure: Figure, beside: Any, image: Any, unit: str) -> None:
    place = beside.get_position()
    bar = figure.add_axes((place.x1 + 0.015, place.y0, 0.018, place.height))
    figure.colorbar(image, cax=bar, label=f"Highest level ({unit})")


def _draw_headings(figure: Figure, result: Analysis, spectra: Any) -> None:
    start = describe_start(result)
    facts = (
        f"{format_seconds(result.duration_s)} at {format_si(result.sample_rate, 'S/s', 10)}"
        + (f" from {start}" if start else ""),
        describe_tuning(result),
        f"RBW {format_si(result.rbw_hz, 'Hz')} ({describe_frames(result)})",
    )
    draw_title(figure, result.name, facts)

    count = len(result.bursts)
    label = f"{count} burst{'s' * (count != 1)}"
    label += f" (strongest {MARKED_BURSTS} marked)" if count > MARKED_BURSTS else ""
    handles = spectra.get_legend_handles_labels()[0]
    handles.append(Patch(facecolor="none", edgecolor=_BURST_COLOUR, label=label))
    figure.legend(handles=handles, loc=(0.075, 0.898), ncol=len(handles), frameon=False, fontsize=9)


def _draw_waterfall(
    axes: Any, result: Analysis, band: Waterfall, axis: Axis, scale: Normalize
) -> Any:
    first = result.sample_start
    unit_s, time_name = time_unit((first + result.samples) / result.sample_rate)
    unit_samples = unit_s * result.sample_rate
    end = first + len(band.levels) * band.line_samples
    edges = (axis.at(band.freq_lower_hz), axis.at(band.freq_upper_hz))
    image = axes.imshow(
        _db(result, band.levels),
        extent=(*edges, end / unit_samples, first / unit_samples),
        aspect="auto",
        interpolation="nearest",
        cmap="viridis",
        norm=scale,
    )
    axes.set(xlim=edges, ylim=((first + result.samples) / unit_samples, first / unit_samples))
    axes.set(xlabel=axis.label, ylabel=f"Time ({time_name})", facecolor="0.85")
    axes.ticklabel_format(useOffset=False, style="plain")
    panels = len(result.waterfalls)
    ticks = MaxNLocator(
        max(3, 10 // panels), steps=[1, 2, 2.5, 5, 10], prune="both" if panels > 1 else None
    )
    axes.xaxis.set_major_locator(ticks)
    # The frame stands outside the picture, where it hides no line.
    for spine in axes.spines.values():
        spine.set_position(("outward", 0.7))
    bursts = strongest_bursts(result, MARKED_BURSTS)
    sides = axis.at(bursts["freq_lower_hz"]), axis.at(bursts["freq_upper_hz"])
    ends = bursts["sample_start"] + bursts["sample_count"]
    draw_boxes(axes, *sides, bursts["sample_start"] / unit_samples, ends / unit_samples)
    return image


def draw(result: Analysis) -> Figure:
    bands = result.waterfalls
    figure = Figure(figsize=INCHES, dpi=DPI)
    grid = figure.subplots(
        2, len(bands), sharex="col", sharey="row", squeeze=False, gridspec_kw=LAYOUT
    )
    scale = colour_scale(_db(result, np.concatenate([band.levels.ravel() for band in bands])))
    for band, (spectra, waterfall) in zip(bands, grid.T):
        axis = frequency_axis(band.freq_lower_hz, band.freq_upper_hz, in_offsets(result))
        _draw_spectra(spectra, result, band, axis)
        image = _draw_waterfall(waterfall, result, band, axis, scale)
        waterfall.label_outer()

    level_unit = result.unit.replace("power", "dBFS")
    grid[0, 0].set(ylim=_level_limits(result), ylabel=f"Level ({level_unit})")
    draw_colour_bar(figure, grid[1, -1], image, level_unit)
    _draw_headings(figure, result, grid[0, 0])
    return figure


def save(figure: Figure, file: BinaryIO) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="png", dpi=DPI)


def write_png(result: Analysis, file: BinaryIO) -> None:
    save(draw(result), file)
