# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's plots. Each reduces its data to the pixels itself, because Qt would drop peaks."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt import QtCore

from .. import _core
from .._base import Band, Levels, format_hz, is_db
from .history import Line, Picture, is_lowest
from .messages import Event, Persistence

T = TypeVar("T")

TEXT_PIXELS = 16
TEXT_COLOR = "#d8dce2"
BACKGROUND_COLOR = "#101318"
# In the order of drawing: the later lie on top.
COLORS = {
    "persistence": "#4aa3ff",
    "min hold": "#e2b3ff",
    "max hold": "#ff6b5e",
    "min": "#5fd7a0",
    "max": "#ffa245",
    "mean": "#ffe95c",
    "occupancy": "#7fdcff",
    "events": "#e4e8ee",
    "peak": "#ffffff",
    "marker": "#9aa6b6",
    "chosen marker": "#ffffff",
    "band": "#5ce1e6",
}
LEVEL_CURVES = ("min hold", "max hold", "min", "max", "mean")


def highest(levels: Levels, band: Band, part: Band) -> int:
    bins = _core.bins_in(band, len(levels), part)
    return int(bins.start + np.argmax(levels[bins]))


class Scale:
    """Places a unit on an axis: dB as it is, linear power by its logarithm."""

    def __init__(self, unit: str) -> None:
        self.unit = unit
        self.linear = not is_db(unit)
        self.per_db = 0.1 if self.linear else 1.0

    def place(self, levels: Levels) -> Levels:
        return np.log10(np.maximum(levels, np.float32(1e-30))) if self.linear else levels

    def format(self, position: float, decimals: int = 1) -> str:
        number = f"{10**position:.{decimals + 2}g}" if self.linear else f"{position:.{decimals}f}"
        return f"{number} {self.unit}"

    def label(self, axis: Any) -> None:
        axis.setLogMode(self.linear)
        axis.setLabel(f"Level ({self.unit})")
        # Only a resize centres the label on its axis.
        axis.resizeEvent()


class FrequencyView(pg.ViewBox):
    """The mouse moves frequency alone, unless it is on the other axis."""

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        super().wheelEvent(event, axis or 0)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        super().mouseDragEvent(event, axis or 0)


class Axis(pg.AxisItem):
    """Labels every tick, in steps of 1, 2 or 5. Along the bottom they are frequencies."""

    def __init__(self, side: str) -> None:
        super().__init__(side, pen="#69707a", textPen=TEXT_COLOR, maxTickLength=-4)
        self.enableAutoSIPrefix(False)

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        lines_of_text = 7 if self.orientation == "bottom" else 1.6
        least = (high - low) * lines_of_text * TEXT_PIXELS / max(pixels, 1)
        if least <= 0:
            return []
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
        return [(math.ceil(step) if self.logMode else step, 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.orientation == "bottom":
            return [format_hz(value, spacing) for value in values]
        return [f"1e{value:.0f}" if self.logMode else f"{value + 0.0:.6g}" for value in values]

    def logTickValues(self, low: float, high: float, pixels: float, ticks: T) -> T:
        return ticks


def _plot_item(view: Any, *sides: str) -> Any:
    item = pg.PlotItem(
        viewBox=view, enableMenu=False, axisItems={side: Axis(side) for side in sides}
    )
    item.hideButtons()
    item.disableAutoRange()
    return item


class Plot:
    """Something against frequency."""

    def __init__(self, label: str) -> None:
        self.view = FrequencyView(enableMenu=False)
        self.item = _plot_item(self.view, "left", "bottom")
        self.item.setLabel("left", label)
        self.item.getAxis("bottom").setHeight(TEXT_PIXELS + 8)
        self.item.getAxis("left").setWidth(68)

    def band(self) -> Band:
        return Band(*self.view.viewRange()[0])

    def columns(self) -> int:
        return max(int(self.view.width()), 1)

    def format(self, height: float, scale: Scale) -> str:
        return scale.format(height)

    def add(self, item: Any) -> Any:
        self.view.addItem(item, ignoreBounds=True)
        return item

    def _trace(self, curve: Any, band: Band, levels: Levels, lowest: bool = False) -> None:
        seen, columns = self.band(), self.columns()
        bin_hz = band.width_hz / len(levels)
        if seen.width_hz > columns * bin_hz:
            levels, band = _core.regrid(levels, band, seen, columns, lowest), seen
        else:
            # The line runs on to a bin beyond each side.
            bins, band = band.cut(Band(seen.low_hz - bin_hz, seen.high_hz + bin_hz), len(levels))
            levels = levels[bins]
        curve.setData(band.center_hz(np.arange(len(levels)), len(levels) or 1), levels)

    def _paint(self, image: Any, shades: Levels, bottom: float, top: float) -> None:
        """Fills the visible band with shades from 0 to 1. NaN takes the table's first colour."""
        seen = self.band()
        indices = np.fmax(np.clip(shades * 254 + 1, 1, 255), 0).astype(np.uint8)
        image.setImage(indices, autoLevels=False)
        image.setRect(QtCore.QRectF(seen.low_hz, bottom, seen.width_hz, top - bottom))


def _image(colors: Any) -> Any:
    table = colors.getLookupTable(nPts=256, alpha=True)
    table[0] = 0
    return pg.ImageItem(axisOrder="row-major", lut=table)


class Spectrum(Plot):
    """Traces and holds over the persistence picture, with a marker on the highest peak in view."""

    def __init__(self) -> None:
        super().__init__("Level")
        self.item.showGrid(x=True, y=True, alpha=0.3)
        glow = [(30, 70, 150, 150), (25, 80, 175, 200), (70, 150, 235, 230)]
        self.persistence = self.add(_image(pg.ColorMap([0.0, 0.6, 1.0], glow)))
        self.curves = {
            name: self.add(pg.PlotCurveItem(pen=COLORS[name], connect="finite"))
            for name in LEVEL_CURVES
        }
        self.marker = self.add(pg.ScatterPlotItem(symbol="d", size=10, brush=COLORS["peak"]))
        self.marker_text = self.add(pg.TextItem(color=COLORS["peak"], fill=(16, 19, 24, 200)))

    def draw(self, picture: Picture, scale: Scale, shown: Collection[str]) -> None:
        traces = {**picture.live, **picture.holds}
        for name, curve in self.curves.items():
            curve.setVisible(name in shown)
            if name in shown:
                self._trace(
                    curve, picture.next_row.band, scale.place(traces[name]), is_lowest(name)
                )
        # The marker follows a live trace if one is shown.
        marked = next((name for name in reversed(LEVEL_CURVES) if name in shown), None)
        for item in (self.marker, self.marker_text):
            item.setVisible(marked is not None and "peak" in shown)
        if marked is not None:
            self._mark(picture.next_row.band, traces[marked], scale)

    def _mark(self, band: Band, levels: Levels, scale: Scale) -> None:
        seen, bin_hz = self.band(), band.width_hz / len(levels)
        peak = highest(levels, band, seen)
        freq_hz = band.center_hz(peak, len(levels))
        position = float(scale.place(levels[peak : peak + 1])[0])
        self.marker.setData([freq_hz], [position])
        self.marker_text.setText(f"{format_hz(freq_hz, bin_hz)}, {scale.format(position)}")
        on_right = freq_hz > seen.low_hz + seen.width_hz / 2
        self.marker_text.setAnchor((1.04 if on_right else -0.04, 0.5))
        self.marker_text.setPos(freq_hz, position)

    def draw_persistence(self, histogram: Persistence, scale: Scale) -> None:
        counts = _core.regrid(histogram.counts, histogram.band, self.band(), self.columns())
        # Five decades, so that one frame in many thousands still leaves a trace.
        share = counts / max(float(histogram.counts.max()), 1e-30)
        shades = 1 + np.log10(np.where(share > 1e-5, share, np.float32(np.nan))) / 5
        bottom, top = histogram.min_db * scale.per_db, histogram.max_db * scale.per_db
        self._paint(self.persistence, shades, bottom, top)


class Occupancy(Plot):
    def __init__(self) -> None:
        super().__init__("Occupancy (%)")
        self.view.setYRange(0, 100, padding=0.12)
        self.view.setMouseEnabled(y=False)
        self.item.setFixedHeight(130)
        self.curve = self.add(pg.PlotCurveItem(pen=COLORS["occupancy"], connect="finite"))

    def format(self, height: float, scale: Scale) -> str:
        return f"{height:.0f}%"

    def draw(self, picture: Picture) -> None:
        self._trace(self.curve, picture.next_row.band, 100 * picture.live["occupancy"])


class Waterfall(Plot):
    """Level by frequency and age, newest on top, with a box around each event."""

    def __init__(self, waterfall_s: float) -> None:
        super().__init__("Time (s)")
        self.view.setLimits(yMin=-waterfall_s, yMax=0, minYRange=waterfall_s / 100)
        self.view.setYRange(-waterfall_s, 0, padding=0)
        colors = pg.colormap.get("viridis")
        self.image = self.add(_image(colors))
        self.boxes = self.add(pg.PlotCurveItem(pen=COLORS["events"], connect="finite"))

        self.legend = _plot_item(pg.ViewBox(enableMouse=False, enableMenu=False), "right")
        self.legend.hideAxis("left")
        self.legend.hideAxis("bottom")
        self.legend.layout.setContentsMargins(1, 1, 1, TEXT_PIXELS + 9)
        self.legend.getAxis("right").setWidth(64)
        self.legend.setFixedWidth(82)
        self._ramp = _image(colors)
        self._ramp.setImage(np.arange(1, 256, dtype=np.uint8)[:, None], autoLevels=False)
        self.legend.addItem(self._ramp)

        self._grid: tuple[Band, int] | None = None
        self._resampled: dict[Line, Levels] = {}

    def format(self, height: float, scale: Scale) -> str:
        return f"{height:.3g} s"

    def _rows(self) -> int:
        return max(int(self.view.height()), 1)

    def draw(self, picture: Picture, scale: Scale, low: float, high: float) -> None:
        """`low` and `high` are the positions on `scale` at the ends of the colours."""
        grid = (self.band(), self.columns())
        known = self._resampled if grid == self._grid else {}
        self._grid = grid
        self._resampled = {
            line: known[line] if line in known else _core.regrid(line.levels, line.band, *grid)
            for line in picture.lines
        }

        # Pixels are fixed in the stream's time, so that lines scroll without shimmering.
        oldest_s, newest_s = self.view.viewRange()[1]
        pixel_s = (newest_s - oldest_s) / self._rows()
        base = math.floor((picture.elapsed_s + oldest_s) / pixel_s)
        pixels = _core.Merger("max", grid[1], self._rows())
        top = math.floor((picture.elapsed_s + newest_s) / pixel_s) - base
        for line, levels in self._resampled.items():
            first = math.floor(line.start_s / pixel_s) - base
            stop = max(math.floor(line.end_s / pixel_s) - base, first + 1)
            if first <= top and stop > 0:
                pixels.add(levels, lines=(min(max(first, 0), len(pixels.cells) - 1), stop))
        shades = (scale.place(pixels.cells) - low) / (high - low)
        self._paint(self.image, shades, oldest_s, newest_s)

        self._ramp.setRect(QtCore.QRectF(0, low, 1, high - low))
        self.legend.setRange(xRange=(0, 1), yRange=(low, high), padding=0)

    def draw_events(self, picture: Picture, events: Collection[Event]) -> None:
        if not events or not picture.lines:
            self.boxes.setData([], [])
            return
        start, count, lower_hz, upper_hz = np.array(events).T
        samples = [edge for line in picture.lines for edge in (line.sample_start, line.sample_end)]
        times_s = [edge for line in picture.lines for edge in (line.start_s, line.end_s)]
        # A box stands a little off its event, so that it never hides a short or narrow one.
        margin_hz = 3 * self.band().width_hz / self.columns()
        margin_s = 3 * self.view.viewRect().height() / self._rows()
        bottom = np.interp(start, samples, times_s) - picture.elapsed_s - margin_s
        top = np.interp(start + count, samples, times_s) - picture.elapsed_s + margin_s
        left, right = lower_hz - margin_hz, upper_hz + margin_hz
        gap = np.full(len(events), np.nan)
        recent = start + count > samples[0]
        self.boxes.setData(
            np.column_stack([left, right, right, left, left, gap])[recent].ravel(),
            np.column_stack([bottom, bottom, top, top, bottom, gap])[recent].ravel(),
        )
