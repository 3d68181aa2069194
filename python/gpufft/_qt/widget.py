# SPDX-License-Identifier: GPL-3.0-or-later
"""The display's window: its controls, its axes, and when it draws."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt import QtCore, QtWidgets

from .._base import Band, format_hz
from .band_meter import BandMeter
from .history import Picture
from .markers import Markers
from .messages import MAX_EVENTS, Event, Persistence
from .plots import (
    BACKGROUND_COLOR,
    COLORS,
    LEVEL_CURVES,
    TEXT_COLOR,
    Occupancy,
    Plot,
    Scale,
    Spectrum,
    Waterfall,
)

LAYERS = {
    "mean": "The mean trace. Rows between two drawings are merged to their highest.",
    "max": "The highest of the frames since the last drawing.",
    "min": "The lowest of the frames since the last drawing.",
    "max hold": "The highest level since the holds were cleared, or since a retune.",
    "min hold": "The lowest level since the holds were cleared, or since a retune.",
    "persistence": "How often each level occurs. Brighter is more often.",
    "events": "A box around each event of the burst detector.",
    "peak": "A marker on the highest peak in view.",
}
SWITCH_STYLE = """
    QCheckBox { color: COLOR }
    QCheckBox::indicator { width: 10px; height: 10px; border: 1px solid COLOR }
    QCheckBox::indicator:checked { background: COLOR }
"""
MOUSE_HINT = "Wheel to zoom, drag to pan, double-click to mark"


def _label(text: str = "") -> Any:
    label = QtWidgets.QLabel()
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    label.setText(text)
    return label


def _describe(picture: Picture) -> str:
    row = picture.next_row
    when = f"{picture.elapsed_s:.1f} s"
    # Radios without a reference count from when they were switched on.
    if row.time_s is not None and 1e9 < row.time_s < 1e11:
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(row.time_s))
    return (
        f"Centre {format_hz(row.center_freq_hz, row.rbw_hz)}    "
        f"Span {format_hz(row.band.width_hz, row.band.width_hz / 500)}    "
        f"RBW {format_hz(row.rbw_hz, row.rbw_hz / 100)}    {when}"
    )


class Display(Protocol):
    """What the widget needs of a spectrum_display."""

    def clear_holds(self) -> None: ...
    def error(self) -> str: ...
    def _total_every_row(self, wanted: bool) -> None: ...
    def _take(self) -> tuple[Picture | None, Persistence | None, list[Event]]: ...


class DisplayWidget(QtWidgets.QWidget):
    """Draws what a spectrum_display has gathered, on a timer."""

    def __init__(
        self,
        block: Display,
        title: str,
        waterfall_s: float,
        limits_db: tuple[float | None, float | None],
        refresh_rate_hz: float,
    ) -> None:
        if QtWidgets.QApplication.instance() is None:
            raise RuntimeError("make a QApplication before the spectrum_display's widget")
        super().__init__()
        self._block = block
        self._waterfall_s = waterfall_s
        self._limits_db = limits_db
        self._picture: Picture | None = None
        self._persistence: Persistence | None = None
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._scale = Scale("dB")
        self._follow_levels = True
        self._floor = -math.inf
        self._drawn: object = None

        self.setWindowTitle(title or "Spectrum")
        self.setAttribute(QtCore.Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(
            f"DisplayWidget {{ background: {BACKGROUND_COLOR} }} QLabel {{ color: {TEXT_COLOR} }}"
        )
        layout = QtWidgets.QVBoxLayout(self)
        layout.addLayout(self._make_controls(title))
        layout.addWidget(self._make_plots(), stretch=1)
        self._markers = Markers(self._spectrum, self._plots)
        self._band_meter = BandMeter(self._spectrum, block._total_every_row)
        self._markers.controls.addWidget(self._band_meter.switch)
        layout.addLayout(self._markers.readouts)
        layout.addWidget(self._band_meter.readout)
        # Under the readouts, so that no button moves as those come and go.
        layout.addLayout(self._markers.controls)
        layout.addLayout(self._make_status_line())
        self._own_items()

        self._timer = QtCore.QTimer(self)
        self._timer.timeout.connect(self._refresh)
        self._timer.timeout.connect(self._pace)
        self._period_s = 1 / refresh_rate_hz
        self._thread_s = time.thread_time()
        self._pace()

    def showEvent(self, event: Any) -> None:
        # Companion's window opens small, and would hide most of the display behind scroll bars.
        window = self.window()
        needed = (self.parentWidget() or self).minimumSizeHint()
        if not event.spontaneous() and window.size().expandedTo(needed) != window.size():
            roomy = needed + QtCore.QSize(300, 200)
            window.resize(roomy.boundedTo(window.screen().availableSize()))
        super().showEvent(event)

    def leaveEvent(self, event: Any) -> None:
        self._readout.setText(MOUSE_HINT)
        super().leaveEvent(event)

    def _make_controls(self, title: str) -> Any:
        row = QtWidgets.QHBoxLayout()
        if title:
            heading = _label(title)
            heading.setStyleSheet("font-weight: bold; padding-right: 12px")
            row.addWidget(heading)
        self._switches = {}
        for name, tip in LAYERS.items():
            switch = self._switches[name] = QtWidgets.QCheckBox(name.capitalize(), self)
            switch.setStyleSheet(SWITCH_STYLE.replace("COLOR", COLORS[name]))
            switch.setToolTip(tip)
            switch.setChecked(True)
            switch.hide()
            row.addWidget(switch)
        row.addStretch()
        self._pause = QtWidgets.QPushButton("Pause")
        self._pause.setCheckable(True)
        self._pause.setToolTip("Freezes the picture. The stream and the holds run on.")
        clear = QtWidgets.QPushButton("Clear holds")
        clear.clicked.connect(lambda: self._block.clear_holds())
        reset = QtWidgets.QPushButton("Reset zoom")
        reset.clicked.connect(self._reset_zoom)
        for button in (self._pause, clear, reset):
            row.addWidget(button)
        return row

    def _make_plots(self) -> Any:
        self._spectrum = Spectrum()
        self._occupancy: Occupancy | None = None
        self._waterfall = Waterfall(self._waterfall_s)
        self._plots: list[Plot] = []
        self._canvas = pg.GraphicsLayoutWidget()
        self._canvas.setMinimumSize(720, 340)
        self._canvas.setBackground(BACKGROUND_COLOR)
        self._canvas.ci.setContentsMargins(0, 6, 0, 0)
        # The axes mean nothing before the first row.
        self._canvas.ci.hide()
        self._place(self._spectrum, 0)
        self._place(self._waterfall, 2)
        self._canvas.addItem(self._waterfall.legend, 2, 1)
        self._spectrum.view.sigRangeChangedManually.connect(self._on_zoom)
        self._canvas.scene().sigMouseMoved.connect(self._on_mouse)
        return self._canvas

    def _place(self, plot: Plot, row: int) -> None:
        self._plots.append(plot)
        self._canvas.addItem(plot.item, row, 0)
        plot.view.sigXRangeChanged.connect(self._share_frequencies)

    def _own_items(self) -> None:
        """Else Python may collect a window that the program has dropped, while Qt draws it."""
        for item in (self._canvas, *self._canvas.scene().items()):
            item.owner = self

    def _make_status_line(self) -> Any:
        self._status = _label("Waiting for the first row")
        self._readout = _label(MOUSE_HINT)
        # Text that changes must not resize the window.
        policy = QtWidgets.QSizePolicy.Policy
        self._status.setSizePolicy(policy.Ignored, policy.Preferred)
        row = QtWidgets.QHBoxLayout()
        row.addWidget(self._status, stretch=1)
        row.addWidget(self._readout)
        return row

    def _share_frequencies(self, source: Any, range_hz: Sequence[float]) -> None:
        for plot in self._plots:
            if plot.view is not source and plot.view.viewRange()[0] != list(range_hz):
                plot.view.setXRange(*range_hz, padding=0)

    def _on_zoom(self, axes: Sequence[bool]) -> None:
        self._follow_levels = self._follow_levels and not axes[1]

    def _reset_zoom(self) -> None:
        self._follow_levels = True
        self._drawn = None
        self._waterfall.view.setYRange(-self._waterfall_s, 0, padding=0)
        if self._picture:
            band = self._picture.next_row.band
            self._spectrum.view.setXRange(band.low_hz, band.high_hz, padding=0)

    def _on_mouse(self, position: Any) -> None:
        text = MOUSE_HINT
        for plot in self._plots:
            if self._picture and plot.view.sceneBoundingRect().contains(position):
                point = plot.view.mapSceneToView(position)
                pixel_hz = plot.band().width_hz / plot.columns()
                text = f"{format_hz(point.x(), pixel_hz)}, {plot.format(point.y(), self._scale)}"
        self._readout.setText(text)

    def _pace(self) -> None:
        """Draws less often where drawing would take over half of its thread's time."""
        last_s, self._thread_s = self._thread_s, time.thread_time()
        self._timer.start(
            round(1000 * max(self._period_s, min(2 * (self._thread_s - last_s), 0.5)))
        )

    def _refresh(self) -> None:
        if not self._pause.isChecked():
            picture, persistence, events = self._block._take()
            if picture:
                self._accept(picture)
            self._persistence = persistence or self._persistence
            self._events.extend(events)
            if events:
                self._drawn = None
        if self._block.error():
            self._status.setText(f"Warning: {self._block.error()}")
        elif self._picture:
            self._status.setText(_describe(self._picture))
        if self._picture and self.isVisible():
            self._draw(self._picture)

    def _accept(self, picture: Picture) -> None:
        last, self._picture = self._picture, picture
        row = picture.next_row
        self._canvas.ci.show()
        if last and row.sample_start < last.next_row.sample_start:
            self._events.clear()
        if not last or row.unit != last.next_row.unit:
            self._scale = Scale(row.unit)
            self._scale.label(self._spectrum.item.getAxis("left"))
            self._scale.label(self._waterfall.legend.getAxis("right"))
        if not last and "occupancy" in picture.live:
            self._occupancy = Occupancy()
            self._place(self._occupancy, 1)
            self._own_items()
        if not last or row.band != last.next_row.band:
            self._retune(last.next_row.band if last else self._spectrum.band(), picture)

    def _retune(self, old: Band, picture: Picture) -> None:
        """Moves to the picture's band, zoomed on the same share of it."""
        seen, new = self._spectrum.band(), picture.next_row.band
        low_hz, high_hz = (
            new.low_hz + (edge_hz - old.low_hz) / old.width_hz * new.width_hz
            for edge_hz in (seen.low_hz, seen.high_hz)
        )
        narrowest_hz = new.width_hz * min(8 / len(next(iter(picture.live.values()))), 1)
        # The views take the new limits one by one, and must not pull each other meanwhile.
        for plot in self._plots:
            plot.view.sigXRangeChanged.disconnect(self._share_frequencies)
            plot.view.setLimits(xMin=new.low_hz, xMax=new.high_hz, minXRange=narrowest_hz)
            plot.view.setXRange(low_hz, high_hz, padding=0)
            plot.view.sigXRangeChanged.connect(self._share_frequencies)

    def _shown(self, picture: Picture) -> set[str]:
        """Offers a switch for each layer that has data, and names those that are on."""
        present = {*picture.live, *picture.holds, "peak"}
        if self._persistence:
            present.add("persistence")
        if self._events:
            present.add("events")
        for name, switch in self._switches.items():
            switch.setVisible(name in present)
        return {name for name, on in self._switches.items() if name in present and on.isChecked()}

    def _fit_levels(self, picture: Picture, shown: set[str]) -> None:
        """Fits the level axis and the colours, with enough slack that they stand still."""
        per_db = self._scale.per_db
        traces = {**picture.live, **picture.holds}

        def level_db(levels: Any, percent: float) -> float:
            position = np.percentile(self._scale.place(levels), percent)
            return float(np.clip(np.nan_to_num(position / per_db), -400, 400))

        floor = level_db(picture.lines[-1].levels, 20) * per_db
        if abs(floor - self._floor) > 3 * per_db:
            self._floor = floor
        if not self._follow_levels:
            return
        curves = [traces[name] for name in LEVEL_CURVES if name in shown] or [traces["max hold"]]
        highest = level_db(np.array([levels.max() for levels in curves]), 100)
        lowest = min(level_db(levels[:: len(levels) // 1024 + 1], 5) for levels in curves)
        top = 10 * math.ceil(highest / 10 + 0.8)
        bottom = max(10 * math.floor(lowest / 10 - 1), top - 200)
        low, high = (position / per_db for position in self._spectrum.view.viewRange()[1])
        if 0 <= round(bottom - low) <= 20 and 0 <= round(high - top) <= 20:
            bottom, top = round(low), round(high)
        min_db, max_db = self._limits_db
        high = max_db if max_db is not None else top if min_db is None else max(top, min_db + 10)
        low = min_db if min_db is not None else min(bottom, high - 10)
        self._spectrum.view.setYRange(low * per_db, high * per_db, padding=0)

    def _draw(self, picture: Picture) -> None:
        shown = self._shown(picture)
        views = [(plot.view.viewRange(), plot.view.size()) for plot in self._plots]
        state = (picture, self._persistence, shown, views)
        if state == self._drawn:
            return
        self._drawn = state

        if picture.lines:
            self._fit_levels(picture, shown)
            low, high = self._spectrum.view.viewRange()[1]
            # Colours below the noise would be wasted.
            low = min(max(low, self._floor - 5 * self._scale.per_db), (low + 3 * high) / 4)
            self._waterfall.draw(picture, self._scale, low, high)
        self._waterfall.draw_events(picture, self._events if "events" in shown else ())
        self._spectrum.draw(picture, self._scale, shown)
        self._markers.draw(picture, self._scale, shown)
        self._band_meter.draw(picture)
        self._spectrum.persistence.setVisible("persistence" in shown)
        if self._persistence and "persistence" in shown:
            self._spectrum.draw_persistence(self._persistence, self._scale)
        if self._occupancy and "occupancy" in picture.live:
            self._occupancy.draw(picture)
