# SPDX-License-Identifier: GPL-3.0-or-later
"""A band that the user drags over the spectrum, with its power and its occupied bandwidth."""

from __future__ import annotations

import math
from collections.abc import Callable

import pyqtgraph as pg
from pyqtgraph.Qt import QtCore, QtWidgets

from .history import Band, Picture
from .measures import OCCUPIED_SHARE, BandPower, band_power
from .plots import COLORS, Scale, Spectrum, format_hz

NO_MEAN = "Band power needs the monitor's mean trace: the max and the min do not add up to a power."
OUTSIDE = "The band is outside this tuning. Switch Band power off and on to bring it here."
NO_WIDTH = "The band has no width."
PARTLY_OUTSIDE = "The rest of the band is outside this tuning."
REGROUPED = "Only a rough guide, and too high: each bin here is the highest of several."


def _level(power: float, unit: str) -> str:
    scale = Scale(unit)
    return scale.format(10 * math.log10(max(power, 1e-30)) * scale.per_db, decimals=2)


def _describe(result: BandPower, picture: Picture, frames: int) -> str:
    row, band, occupied = picture.next_row, result.band, result.occupied
    step_hz = row.band.width_hz / len(picture.live["mean"])
    unit = row.unit.removesuffix("/Hz")
    parts = [
        f"Power {_level(result.power, unit)}",
        f"Density {_level(result.power / band.width_hz, f'{unit}/Hz')}",
    ]
    if occupied:
        middle_hz = occupied.low_hz + occupied.width_hz / 2
        parts.append(
            f"{OCCUPIED_SHARE:.0%} in {format_hz(occupied.width_hz, step_hz / 10)}"
            f" around {format_hz(middle_hz, step_hz)}"
        )
    edges = f"Band {format_hz(band.low_hz, step_hz)} to {format_hz(band.high_hz, step_hz)}"
    return f"{'    '.join(parts)}\n{edges}    {frames} frame{'' if frames == 1 else 's'}"


class BandMeter:
    """`switch` and `readout` are for the window to place."""

    def __init__(self, spectrum: Spectrum, total_every_row: Callable[[bool], None]) -> None:
        self._spectrum = spectrum
        self._total_every_row = total_every_row
        self._picture: Picture | None = None

        color = COLORS["band"]
        self.region = spectrum.add(
            pg.LinearRegionItem(pen=color, brush=f"{color}20", hoverBrush=f"{color}30")
        )
        self.region.sigRegionChanged.connect(self._measure)
        dashed = pg.mkPen(color, style=QtCore.Qt.PenStyle.DashLine)
        self.occupied = spectrum.add(
            pg.LinearRegionItem(pen=dashed, brush=pg.mkBrush(None), movable=False)
        )

        self.switch = QtWidgets.QPushButton("Band power")
        self.switch.setToolTip("Measures a band. Drag it, or its edges, over a signal.")
        self.switch.setCheckable(True)
        self.switch.setEnabled(False)
        self.switch.toggled.connect(self._on_switch)
        self.readout = QtWidgets.QLabel()
        self.readout.setStyleSheet(f"color: {color}")
        self.readout.setTextFormat(QtCore.Qt.TextFormat.PlainText)
        # Text that changes must not resize the window.
        policy = QtWidgets.QSizePolicy.Policy
        self.readout.setSizePolicy(policy.Ignored, policy.Fixed)
        for item in (self.region, self.occupied, self.readout):
            item.hide()

    def draw(self, picture: Picture) -> None:
        self._picture = picture
        self.switch.setEnabled(True)
        self._measure()

    def _on_switch(self, on: bool) -> None:
        self._total_every_row(on)
        for item in (self.region, self.occupied, self.readout):
            item.setVisible(on)
        seen = self._spectrum.band()
        self.region.setRegion([seen.low_hz + seen.width_hz * share for share in (0.4, 0.6)])
        self._measure()

    def _measure(self) -> None:
        picture = self._picture
        if picture is None or not self.switch.isChecked():
            return
        row, total, band = picture.next_row, picture.total, Band(*self.region.getRegion())
        result = band_power(total, row, band) if total else None
        if total is None or result is None:
            lines = [NO_MEAN if total is None else OUTSIDE if band.width_hz else NO_WIDTH]
        else:
            lines = [_describe(result, picture, total.frames)]
            if result.band != band:
                lines.append(PARTLY_OUTSIDE)
            if row.regrouped:
                lines.append(REGROUPED)
        self.readout.setText("\n".join(lines))
        occupied = result.occupied if result else None
        self.occupied.setVisible(occupied is not None)
        if occupied:
            self.occupied.setRegion([occupied.low_hz, occupied.high_hz])
