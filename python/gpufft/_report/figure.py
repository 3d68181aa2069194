# SPDX-License-Identifier: GPL-3.0-or-later
"""The picture of a store's span: spectra, occupancy, and the waterfall by the calendar."""

from __future__ import annotations

from datetime import timezone
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from matplotlib import dates
from matplotlib.figure import Figure

from .. import _core, _drawing
from .._base import EPOCH, format_second, format_seconds
from .._store import band_of
from .report import Report, format_gain

_COLUMNS = 1024
_DAY_S = 86400
_LABELS = 5
_PANELS_ACROSS, _MOST_PANELS = 3, 12
# Fewer than a panel has pixels.
_PANEL_CELLS = (200, 320)


def _day(time_s: Any) -> Any:
    return dates.date2num(EPOCH) + time_s / _DAY_S


def _draw_waterfall(axes: Any, report: Report, axis: _drawing.FrequencyAxis) -> Any:
    spectra, bounds = report.spectra, report.bounds
    assert spectra.max is not None
    # Each cell gets at least a pixel, so that no burst is lost in drawing.
    band, bins = band_of(spectra), len(spectra.freq_hz)
    cells = _core.regrid(spectra.max, band, band, bins // -(-bins // _COLUMNS))
    edges = axis.at(np.array(band))
    image = axes.imshow(
        cells,
        extent=(*edges, _day(spectra.time[-1] + spectra.line_s), _day(spectra.time[0])),
        aspect="auto",
        interpolation="nearest",
        cmap="viridis",
        norm=_drawing.colour_scale(cells),
    )
    axes.set(xlim=axis.at(np.array(bounds[2:])), ylim=(_day(bounds.until), _day(bounds.since)))
    axes.set(xlabel=axis.label, ylabel="Time (UTC)", facecolor="0.85")
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")
    ticks = dates.AutoDateLocator(timezone.utc)
    axes.yaxis.set_major_locator(ticks)
    labels = dates.AutoDateFormatter(ticks, timezone.utc)
    labels.scaled = {365: "%Y", 30: "%b %Y", 1: "%b %d", 1 / 24: "%b %d\n%H:%M", 1 / 1440: "%H:%M"}
    labels.scaled |= {1 / _DAY_S: "%H:%M:%S", 1e-6 / _DAY_S: "%S.%f"}
    axes.yaxis.set_major_formatter(labels)
    events = report.store.events(
        *report.asked, order="level", limit=_drawing.MARKED_BURSTS, spurs=False
    )
    sides = axis.at(events.freq_lower_hz), axis.at(events.freq_upper_hz)
    _drawing.draw_boxes(axes, *sides, _day(events.time), _day(events.time + events.duration_s))
    return image


def _write_panels(report: Report, name: str, file: BinaryIO) -> None:
    """A waterfall for each recording that stands apart, and one for all the rest."""
    count = min(len(report.groups), _MOST_PANELS)
    across = min(count, _PANELS_ACROSS)
    figure = Figure(figsize=(_drawing.INCHES[0], 10), dpi=_drawing.DPI)
    layout = {"left": 0.09, "right": 0.9, "top": 0.9, "bottom": 0.055, "hspace": 0.4, "wspace": 0.4}
    grid, images = figure.add_gridspec(-(-count // across), across, **layout), []
    for index, (title, part) in enumerate(islice(report.parts(cells=_PANEL_CELLS), count)):
        axes = figure.add_subplot(grid[index])
        images.append(_draw_waterfall(axes, part, _drawing.frequency_axis(*part.bounds[2:], False)))
        title = title or "those with a centre and a date"
        title = title if part.gain_db is None else f"the sensor at {format_gain(part.gain_db)}"
        title = title if len(title) <= 40 else f"...{title[-37:]}"
        axes.set_title(title.replace("$", r"\$"), fontsize=8)
        axes.tick_params(labelsize=7)
        axes.xaxis.label.set_size(7)
        axes.set_ylabel("" if index % across else axes.get_ylabel(), fontsize=7)
    if images:
        limits = np.array([each.get_clim() for each in images])
        for each in images:
            each.set_clim(limits.min(), limits.max())
        bar = figure.add_axes((0.915, layout["bottom"], 0.018, layout["top"] - layout["bottom"]))
        figure.colorbar(images[0], cax=bar, label="Highest level (dBFS)")
    facts = ["A recording with no centre or no date is drawn alone"]
    if len(report.groups) > count:
        facts.append(f"the first {count} of {len(report.groups)}; --recording draws any one")
    _drawing.draw_title(figure, name, facts)
    _drawing.save(figure, file)


def _draw_traces(
    levels: Any, shares: Any, report: Report, axis: _drawing.FrequencyAxis, index: int | None
) -> None:
    """`index` counts the gains, if there are several. Each then has one colour."""
    styles: dict[str, dict[str, Any]] = {
        "max": {"color": _drawing.MAX_COLOUR, "label": "max"},
        "mean": {"color": _drawing.MEAN_COLOUR, "label": "mean"},
        "occupancy": {"color": "#2a7f62"},
    }
    if index is not None:
        styles = {trace: {"color": f"C{index}"} for trace in styles}
        styles["max"]["alpha"] = 0.4
        styles["mean"]["label"] = f"at {format_gain(report.gain_db)}" if index < _LABELS else None
    for trace, style in styles.items():
        axes, scale = (shares, 100) if trace == "occupancy" else (levels, 1)
        values = scale * report.overall[trace]
        axes.plot(axis.at(report.spectra.freq_hz), values, linewidth=0.8, **style)


def write_png(report: Report, name: str, file: BinaryIO) -> None:
    if not report.has_one_place:
        _write_panels(report, name, file)
        return
    bounds = report.bounds
    figure = Figure(figsize=(_drawing.INCHES[0], 10), dpi=_drawing.DPI)
    layout = _drawing.LAYOUT | {
        "height_ratios": (2, 1, 5.5),
        "left": 0.09,
        "top": 0.915,
        "bottom": 0.055,
    }
    levels, shares, waterfall = figure.subplots(3, sharex=True, gridspec_kw=layout)
    axis = _drawing.frequency_axis(bounds.low_hz, bounds.high_hz, False)
    for index, part in enumerate(report.by_gain()):
        _draw_traces(levels, shares, part, axis, None if part is report else index)
    levels.set(ylabel="Level (dBFS)")
    shares.set(ylabel="Busy (%)", ylim=(0, None))
    for axes in (levels, shares):
        axes.grid(alpha=0.3)
    corner = (layout["right"], 0.908)
    figure.legend(loc="lower right", bbox_to_anchor=corner, ncol=_LABELS, frameon=False, fontsize=9)
    _drawing.draw_colour_bar(figure, waterfall, _draw_waterfall(waterfall, report, axis), "dBFS")

    count = report.store.count_events(*report.asked, spurs=False)
    marked = f" (strongest {_drawing.MARKED_BURSTS} marked)" * (count > _drawing.MARKED_BURSTS)
    facts = (
        f"{format_second(bounds.since)} to {format_second(bounds.until)}",
        f"{format_seconds(report.observed_s)} observed; gaps are grey",
        f"{count} event{'s' * (count != 1)}{marked}",
    )
    _drawing.draw_title(figure, name, facts)
    _drawing.save(figure, file)
