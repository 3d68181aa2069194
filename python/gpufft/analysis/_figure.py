# SPDX-License-Identifier: GPL-3.0-or-later
"""The picture: spectra above, the waterfall below, one column for each band."""

from typing import Any, BinaryIO

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .. import _core
from .._base import Band, format_hz, format_seconds, format_si, is_db, time_unit, to_db
from .._drawing import (
    BURST_COLOUR,
    DPI,
    INCHES,
    LAYOUT,
    MARKED_BURSTS,
    MAX_COLOUR,
    MEAN_COLOUR,
    RANGE_DB,
    FrequencyAxis,
    colour_scale,
    draw_boxes,
    draw_colour_bar,
    draw_title,
    frequency_axis,
    save,
)
from ._result import Analysis, Waterfall, count_spurs, strongest_bursts
from ._wording import describe_frames, describe_start, describe_tuning, in_offsets

_TRACE_POINTS = 4096
_LABELLED_PEAKS = 5


def _db(result: Analysis, levels: Any) -> Any:
    return levels if is_db(result.unit) else to_db(levels)


def _trace(result: Analysis, band: Waterfall, levels: Any) -> Any:
    """Few enough points to draw, however many tunings there are. Each is its column's highest."""
    onto = Band(band.freq_lower_hz, band.freq_upper_hz)
    columns = min(_TRACE_POINTS, round(onto.width_hz / result.bin_hz))
    # NaN lifts the pen between tunings.
    points, shape = _core.Merger("max", columns), (len(result.center_freqs), -1)
    for freq_hz, tuning in zip(result.freq_hz.reshape(shape), levels.reshape(shape)):
        own = Band.of_bins(freq_hz[0], result.bin_hz, len(tuning))
        points.add(_core.regrid(tuning, own, onto, columns))
    return onto.center_hz(np.arange(columns), columns), _db(result, points.cells[0])


def _level_limits(result: Analysis) -> tuple[float, float]:
    means = result.mean.reshape(len(result.center_freqs), -1)
    top = float(_db(result, result.max.max()))
    bottom = float(_db(result, min(np.percentile(each, 2) for each in means)))
    # A floor far below the mean, such as digital silence, would squeeze the traces.
    bottom = np.clip(_db(result, result.noise_floor), bottom - 20, bottom)
    span = min(max(top - bottom, RANGE_DB[0]), 2 * RANGE_DB[1])
    return top - 1.08 * span, top + 0.15 * span


def _draw_spectra(axes: Any, result: Analysis, band: Waterfall, axis: FrequencyAxis) -> None:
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


def _draw_headings(figure: Figure, result: Analysis, spectra: Any) -> None:
    start = describe_start(result)
    facts = (
        f"{format_seconds(result.duration_s)} at {format_si(result.sample_rate, 'S/s', 10)}"
        + (f" from {start}" if start else ""),
        describe_tuning(result),
        f"RBW {format_si(result.rbw_hz, 'Hz')} ({describe_frames(result)})",
    )
    draw_title(figure, result.name, facts)

    count = len(result.bursts) - count_spurs(result)
    label = f"{count} burst{'s' * (count != 1)}"
    label += f" (strongest {MARKED_BURSTS} marked)" if count > MARKED_BURSTS else ""
    handles = spectra.get_legend_handles_labels()[0]
    handles.append(Patch(facecolor="none", edgecolor=BURST_COLOUR, label=label))
    figure.legend(handles=handles, loc=(0.075, 0.898), ncol=len(handles), frameon=False, fontsize=9)


def _draw_waterfall(
    axes: Any, result: Analysis, band: Waterfall, axis: FrequencyAxis, scale: Normalize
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


def write_png(result: Analysis, file: BinaryIO) -> None:
    save(draw(result), file)
