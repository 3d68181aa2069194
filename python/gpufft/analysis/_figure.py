# SPDX-License-Identifier: GPL-3.0-or-later
"""The picture: spectra above, the waterfall below, one column for each band."""

import math
import warnings
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..io._quantities import format_hz, format_seconds, format_si, si_prefix, time_unit
from ._findings import Band, to_db
from ._report import describe_frames, describe_start, describe_tuning
from ._run import Result

_INCHES = (11, 8.5)
_DPI = 150
_LAYOUT = {
    "left": 0.08,
    "right": 0.89,
    "bottom": 0.065,
    "top": 0.895,
    "hspace": 0.04,
    "wspace": 0.06,
    "height_ratios": (1, 2),
}
_TRACE_POINTS = 4096
_MARKED_BURSTS = 200
_LABELLED_PEAKS = 5
_BOX_MARGIN_PIXELS = 3
_RANGE_DB = (20, 100)
_MEAN_COLOUR, _MAX_COLOUR, _BURST_COLOUR = "#1f4e9c", "#e8923a", "#ff4040"


class _Axis(NamedTuple):
    origin_hz: float
    unit_hz: float
    label: str

    def at(self, freq_hz: Any) -> Any:
        return (freq_hz - self.origin_hz) / self.unit_hz


def _frequency_axis(band: Band, in_offsets: bool) -> _Axis:
    """A narrow band at a high frequency counts from its middle, or its labels would collide."""
    half_hz = (band.upper_hz - band.lower_hz) / 2
    middle_hz = band.lower_hz + half_hz
    if half_hz < 1e-5 * abs(middle_hz):
        origin_hz = round(middle_hz, -math.floor(math.log10(half_hz)) + 1)
        unit_hz, prefix = si_prefix(half_hz)
        return _Axis(origin_hz, unit_hz, f"{prefix}Hz from {format_si(origin_hz, 'Hz', 15)}")
    unit_hz, prefix = si_prefix(min(abs(middle_hz) + half_hz, 1e6))
    return _Axis(0.0, unit_hz, f"Frequency{' offset' * in_offsets} ({prefix}Hz)")


def _thinned(freq_hz: Any, levels: Any) -> Any:
    """Few enough points to draw, each the highest of its group."""
    starts = np.arange(0, len(levels), -(-len(levels) // _TRACE_POINTS))
    return np.array([freq_hz[starts], to_db(np.maximum.reduceat(levels, starts))])


def _level_limits(result: Result) -> tuple[float, float]:
    tunings = result.findings.tunings
    top = float(to_db(max(each.max.max() for each in tunings)))
    bottom = float(to_db(min(np.percentile(each.mean, 2) for each in tunings)))
    # A floor far below the mean, such as digital silence, would squeeze the traces.
    bottom = np.clip(to_db(result.findings.noise_floor), bottom - 20, bottom)
    span = min(max(top - bottom, _RANGE_DB[0]), 2 * _RANGE_DB[1])
    return top - 1.08 * span, top + 0.15 * span


def _draw_spectra(axes: Any, result: Result, band: Band, axis: _Axis) -> None:
    findings = result.findings
    inside = [t for t in findings.tunings if band.lower_hz <= t.freq_hz[0] <= band.upper_hz]
    for name, colour in (("max", _MAX_COLOUR), ("mean", _MEAN_COLOUR)):
        # NaN lifts the pen between tunings.
        gap = np.full((2, 1), np.nan)
        pieces = [np.hstack([_thinned(each.freq_hz, getattr(each, name)), gap]) for each in inside]
        points = np.hstack([gap, *pieces])
        axes.plot(axis.at(points[0]), points[1], color=colour, linewidth=0.8, label=name)
    floor_db = to_db(findings.noise_floor)
    axes.axhline(floor_db, color="0.35", linewidth=0.8, linestyle="--", label="noise floor")

    label_hz = (band.upper_hz - band.lower_hz) * 0.1 * len(findings.bands)
    labelled: list[float] = []
    for peak in findings.peaks[:_LABELLED_PEAKS]:
        if band.lower_hz <= peak.freq_hz <= band.upper_hz and all(
            abs(peak.freq_hz - other) > label_hz for other in labelled
        ):
            labelled.append(peak.freq_hz)
            point = (axis.at(peak.freq_hz), to_db(peak.level))
            axes.plot(*point, "o", color="black", markersize=3)
            axes.axvline(point[0], ymax=0.91, color="black", linewidth=0.5, linestyle=":", zorder=1)
            at_left = peak.freq_hz - band.lower_hz < label_hz / 2
            at_right = band.upper_hz - peak.freq_hz < label_hz / 2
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


def _colour_scale(bands: list[Band]) -> Normalize:
    """Noise is dark, and the strongest cell is brightest. Silence and gaps do not count."""
    cells = to_db(np.concatenate([band.waterfall.read()[0].ravel() for band in bands]))
    cells = cells[cells > to_db(0)]
    if not len(cells):
        return Normalize(to_db(0), to_db(0) + _RANGE_DB[0])
    top = float(cells.max())
    bottom = max(float(np.percentile(cells, 10)), top - _RANGE_DB[1])
    return Normalize(bottom, max(top, bottom + _RANGE_DB[0]))


def _mark_bursts(axes: Any, result: Result, axis: _Axis, unit_samples: float) -> None:
    """A box stands clear of its burst, which may be a single pixel."""
    bursts = result.findings.strongest_bursts(_MARKED_BURSTS)
    size = axes.get_window_extent()
    margin_x = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_xlim())[0]) / size.width
    margin_y = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_ylim())[0]) / size.height
    left = axis.at(bursts["freq_lower_hz"]) - margin_x
    right = axis.at(bursts["freq_upper_hz"]) + margin_x
    top = bursts["sample_start"] / unit_samples - margin_y
    bottom = (bursts["sample_start"] + bursts["sample_count"]) / unit_samples + margin_y
    corners = np.transpose([[left, top], [right, top], [right, bottom], [left, bottom]], (2, 0, 1))
    boxes = PolyCollection(
        list(corners), facecolors="none", edgecolors=_BURST_COLOUR, linewidths=0.7
    )
    axes.add_collection(boxes, autolim=False)


def _draw_headings(figure: Figure, result: Result, spectra: Any) -> None:
    recording = result.recording
    name = recording.name if len(recording.name) <= 80 else f"{recording.name[:77]}..."
    # Between dollar signs, matplotlib would read a formula.
    figure.text(0.08, 0.965, name.replace("$", r"\$"), fontsize=13, fontweight="bold")
    start = describe_start(result)
    facts = (
        f"{format_seconds(result.duration_s)} at {format_si(recording.sample_rate_hz, 'S/s', 10)}"
        + (f" from {start}" if start else ""),
        describe_tuning(result),
        f"RBW {format_si(result.rbw_hz, 'Hz')} ({describe_frames(result)})",
    )
    figure.text(0.08, 0.94, "  ·  ".join(facts), fontsize=9, color="0.25")

    count = len(result.findings.bursts)
    label = f"{count} burst{'s' * (count != 1)}"
    label += f" (strongest {_MARKED_BURSTS} marked)" if count > _MARKED_BURSTS else ""
    handles = spectra.get_legend_handles_labels()[0]
    handles.append(Patch(facecolor="none", edgecolor=_BURST_COLOUR, label=label))
    figure.legend(handles=handles, loc=(0.075, 0.898), ncol=len(handles), frameon=False, fontsize=9)


def _draw_waterfall(axes: Any, result: Result, band: Band, axis: _Axis, scale: Normalize) -> Any:
    first = result.plan.first_sample
    unit_s, time_name = time_unit((first + result.samples) / result.recording.sample_rate_hz)
    unit_samples = unit_s * result.recording.sample_rate_hz
    cells, line_samples = band.waterfall.read()
    edges = (axis.at(band.lower_hz), axis.at(band.upper_hz))
    image = axes.imshow(
        np.where(cells < 0, np.nan, to_db(cells)),
        extent=(*edges, (first + len(cells) * line_samples) / unit_samples, first / unit_samples),
        aspect="auto",
        interpolation="nearest",
        cmap="viridis",
        norm=scale,
    )
    axes.set(xlim=edges, ylim=((first + result.samples) / unit_samples, first / unit_samples))
    axes.set(xlabel=axis.label, ylabel=f"Time ({time_name})", facecolor="0.85")
    axes.ticklabel_format(useOffset=False, style="plain")
    panels = len(result.findings.bands)
    ticks = MaxNLocator(
        max(3, 10 // panels), steps=[1, 2, 2.5, 5, 10], prune="both" if panels > 1 else None
    )
    axes.xaxis.set_major_locator(ticks)
    # The frame stands outside the picture, where it hides no line.
    for spine in axes.spines.values():
        spine.set_position(("outward", 0.7))
    _mark_bursts(axes, result, axis, unit_samples)
    return image


def draw(result: Result) -> Figure:
    bands = result.findings.bands
    figure = Figure(figsize=_INCHES, dpi=_DPI)
    grid = figure.subplots(
        2, len(bands), sharex="col", sharey="row", squeeze=False, gridspec_kw=_LAYOUT
    )
    scale = _colour_scale(bands)
    for band, (spectra, waterfall) in zip(bands, grid.T):
        axis = _frequency_axis(band, result.in_offsets)
        _draw_spectra(spectra, result, band, axis)
        image = _draw_waterfall(waterfall, result, band, axis, scale)
        waterfall.label_outer()

    level_unit = result.plan.unit.replace("power", "dBFS")
    grid[0, 0].set(ylim=_level_limits(result), ylabel=f"Level ({level_unit})")
    place = grid[1, -1].get_position()
    bar = figure.add_axes((place.x1 + 0.015, place.y0, 0.018, place.height))
    figure.colorbar(image, cax=bar, label=f"Highest level ({level_unit})")
    _draw_headings(figure, result, grid[0, 0])
    return figure


def write_png(result: Result, file: BinaryIO) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(result).savefig(file, format="png", dpi=_DPI)
