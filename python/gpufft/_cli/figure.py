# SPDX-License-Identifier: GPL-3.0-or-later
"""The picture: spectra above, the waterfall below, one column for each band."""

import warnings
from typing import Any, BinaryIO

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .analysis import Result
from .findings import Band, to_db
from .quantities import format_hz, format_seconds, format_si, si_prefix, time_unit
from .report import describe_frames, describe_start, describe_tuning

_INCHES = (11, 8.5)
_DPI = 150
_TRACE_POINTS = 4096
_MARKED_BURSTS = 200
_LABELLED_PEAKS = 5
_BOX_MARGIN_PIXELS = 3
_RANGE_DB = (20, 100)
_MEAN_COLOUR, _MAX_COLOUR, _BURST_COLOUR = "#1f4e9c", "#e8923a", "#ff4040"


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


def _draw_spectra(axes: Any, result: Result, band: Band, unit_hz: float) -> None:
    findings = result.findings
    inside = [t for t in findings.tunings if band.lower_hz <= t.freq_hz[0] <= band.upper_hz]
    for name, colour in (("max", _MAX_COLOUR), ("mean", _MEAN_COLOUR)):
        # NaN lifts the pen between tunings.
        gap = np.full((2, 1), np.nan)
        pieces = [np.hstack([_thinned(each.freq_hz, getattr(each, name)), gap]) for each in inside]
        points = np.hstack([gap, *pieces])
        axes.plot(points[0] / unit_hz, points[1], color=colour, linewidth=0.8, label=name)
    floor_db = to_db(findings.noise_floor)
    axes.axhline(floor_db, color="0.35", linewidth=0.8, linestyle="--", label="noise floor")

    label_hz = (band.upper_hz - band.lower_hz) * 0.1 * len(findings.bands)
    labelled: list[float] = []
    for peak in findings.peaks[:_LABELLED_PEAKS]:
        if band.lower_hz <= peak.freq_hz <= band.upper_hz and all(
            abs(peak.freq_hz - other) > label_hz for other in labelled
        ):
            labelled.append(peak.freq_hz)
            point = (peak.freq_hz / unit_hz, to_db(peak.level))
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


def _colour_scale(pictures: list[Any]) -> Normalize:
    """Noise is dark, and the strongest cell is brightest. Silence and gaps do not count."""
    cells = np.concatenate([picture[picture > to_db(0)] for picture in pictures])
    if not len(cells):
        return Normalize(to_db(0), to_db(0) + _RANGE_DB[0])
    top = float(cells.max())
    bottom = max(float(np.percentile(cells, 10)), top - _RANGE_DB[1])
    return Normalize(bottom, max(top, bottom + _RANGE_DB[0]))


def _mark_bursts(axes: Any, result: Result, unit_hz: float, unit_samples: float) -> None:
    """A box stands clear of its burst, which may be a single pixel."""
    bursts = result.findings.strongest_bursts(_MARKED_BURSTS)
    size = axes.get_window_extent()
    margin_x = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_xlim())[0]) / size.width
    margin_y = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_ylim())[0]) / size.height
    left = bursts["freq_lower_hz"] / unit_hz - margin_x
    right = bursts["freq_upper_hz"] / unit_hz + margin_x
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


def draw(result: Result) -> Figure:
    bands, plan = result.findings.bands, result.plan
    figure = Figure(figsize=_INCHES, dpi=_DPI)
    grid = figure.subplots(
        2,
        len(bands),
        sharex="col",
        sharey="row",
        squeeze=False,
        gridspec_kw={
            "height_ratios": (1, 2),
            **{"left": 0.08, "right": 0.89, "bottom": 0.065, "top": 0.895},
            **{"hspace": 0.04, "wspace": 0.06},
        },
    )
    rate_hz = result.recording.sample_rate_hz
    end = plan.first_sample + result.samples
    unit_s, time_name = time_unit(end / rate_hz)
    unit_samples = unit_s * rate_hz
    unit_hz, prefix = si_prefix(max(-bands[0].lower_hz, bands[-1].upper_hz))
    offsets = " offset" if plan.captures[0].center_hz is None else ""
    views = [band.waterfall.read() for band in bands]
    pictures = [np.where(cells < 0, np.nan, to_db(cells)) for cells, _ in views]
    scale = _colour_scale(pictures)

    for band, picture, (_, line_samples), (spectra, waterfall) in zip(
        bands, pictures, views, grid.T
    ):
        _draw_spectra(spectra, result, band, unit_hz)
        edges = (band.lower_hz / unit_hz, band.upper_hz / unit_hz)
        last = plan.first_sample + max(1, len(picture)) * line_samples
        image = waterfall.imshow(
            picture,
            extent=(*edges, last / unit_samples, plan.first_sample / unit_samples),
            aspect="auto",
            interpolation="nearest",
            cmap=colormaps["viridis"],
            norm=scale,
        )
        waterfall.set_facecolor("0.85")
        waterfall.set_xlim(edges)
        waterfall.set_ylim(end / unit_samples, plan.first_sample / unit_samples)
        waterfall.set_xlabel(f"Frequency{offsets} ({prefix}Hz)")
        waterfall.ticklabel_format(useOffset=False, style="plain")
        waterfall.xaxis.set_major_locator(MaxNLocator(10 // len(bands), steps=[1, 2, 2.5, 5, 10]))
        # The frame stands outside the picture, where it hides no line.
        for spine in waterfall.spines.values():
            spine.set_position(("outward", 0.7))
        _mark_bursts(waterfall, result, unit_hz, unit_samples)

    level_unit = plan.unit.replace("power", "dBFS")
    grid[0, 0].set_ylim(_level_limits(result))
    grid[0, 0].set_ylabel(f"Level ({level_unit})")
    grid[1, 0].set_ylabel(f"Time ({time_name})")
    place = grid[1, -1].get_position()
    bar = figure.add_axes((place.x1 + 0.015, place.y0, 0.018, place.height))
    figure.colorbar(image, cax=bar, label=f"Highest level ({level_unit})")
    _draw_headings(figure, result, grid[0, 0])
    return figure


def write_png(result: Result, file: BinaryIO) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(result).savefig(file, format="png", dpi=_DPI)
