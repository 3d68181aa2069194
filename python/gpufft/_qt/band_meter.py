# SPDX-License-Identifier: GPL-3.0-or-later
"""A band that the user drags over the spectrum, with its power and its occupied bandwidth."""

from __future__ import annotations

from collections.abc import Callable

import pyqtgraph as pg
from pyqtgraph.Qt import QtCore, QtWidgets

from .. import _core
from .._base import Band, format_hz, to_db
from .history import Picture, Row, Total
from .plots import COLORS, Scale, Spectrum

OCCUPIED_SHARE = 0.99
NO_MEAN = "Band power needs the monitor's mean trace: the max and the min do not add up to a power."
OUTSIDE = "The band is outside this tuning. Switch Band power off and on to bring it here."
NO_WIDTH = "The band has no width."
PARTLY_OUTSIDE = "The rest of the band is outside this tuning."
REGROUPED = "Only a rough guide, and too high: each bin here is the highest of several."


def _level(power: float, unit: str) -> str:
    scale = Scale(unit)
    return scale.format(to_db(power) * scale.per_db, decimals=2)


def _describe(total: Total, row: Row, band: Band) -> tuple[str, Band | None]:
    """The readout for a band within the row, and its occupied part if it has any power."""
    step_hz = row.band.width_hz / len(total.power)
    summed, edges_hz = _core.measure_band(total.power, row.band, band, OCCUPIED_SHARE)
    power = summed * step_hz / (1.0 if row.unit.endswith("/Hz") else row.rbw_hz)
    occupied = Band(*edges_hz) if power else None
    unit = row.unit.removesuffix("/Hz")
    parts = [
        f"Power {_level(power, unit)}",
        f"Density {_level(power / band.width_hz, f'{unit}/Hz')}",
    ]
    if occupied:
        middle_hz = occupied.low_hz + occupied.width_hz / 2
        parts.append(
            f"{OCCUPIED_SHARE:.0%} in {format_hz(occupied.width_hz, step_hz / 10)}"
            f" around {format_hz(middle_hz, step_hz)}"
        )
    edges = f"Band {format_hz(band.low_hz, step_hz)} to {format_hz(band.high_hz, step_hz)}"
    frames = f"{total.frames} frame{'' if total.frames == 1 else 's'}"
    return f"{'    '.join(parts)}\n{edges}    {frames}", occupied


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
        inside = Band(max(band.low_hz, row.band.low_hz), min(band.high_hz, row.band.high_hz))
        occupied = None
        if total is None or inside.width_hz <= 0:
            text = NO_MEAN if total is None else OUTSIDE if band.width_hz else NO_WIDTH
        else:
            text, occupied = _describe(total, row, inside)
            text += f"\n{PARTLY_OUTSIDE}" * (inside != band) + f"\n{REGROUPED}" * row.regrouped
        self.readout.setText(text)
        self.occupied.setVisible(occupied is not None)
        if occupied:
            self.occupied.setRegion(occupied)
