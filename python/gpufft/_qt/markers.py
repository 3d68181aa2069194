# SPDX-License-Identifier: GPL-3.0-or-later
"""Markers and delta markers on the spectrum, with their buttons and their readouts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import pyqtgraph as pg
from pyqtgraph.Qt import QtCore, QtWidgets

from .. import _core
from .._base import EXCURSION_DB, Band, Levels, format_hz
from .history import Picture, is_lowest
from .plots import COLORS, LEVEL_CURVES, Plot, Scale, Spectrum, highest

MAX_MARKERS = 6
READOUT_COLUMNS = 2
READOUT_STYLE = f"""
    QRadioButton {{ color: {COLORS["marker"]} }}
    QRadioButton:checked {{ color: {COLORS["chosen marker"]} }}
    QRadioButton::indicator {{ width: 10px; height: 10px; border: 1px solid {COLORS["marker"]} }}
    QRadioButton::indicator:checked {{ background: {COLORS["chosen marker"]} }}
"""


class Marker:
    """It keeps its frequency through a retune, and reads the bin that holds it."""

    def __init__(self, number: int, spectrum: Spectrum) -> None:
        self.name = f"M{number}"
        self.in_use = False
        self.freq_hz = 0.0
        self.trace = ""
        self.reference: Marker | None = None
        self.note = ""

        self.line = spectrum.add(pg.InfiniteLine(movable=True, hoverPen=COLORS["chosen marker"]))
        self.flag = spectrum.add(pg.TextItem(anchor=(0.5, 0.9)))
        # The unseen digit keeps the triangle in the middle.
        self.flag.setHtml(f'{number}&#9660;<span style="color: transparent">{number}</span>')
        self.readout = QtWidgets.QRadioButton()
        self.readout.setStyleSheet(READOUT_STYLE)
        # Text that changes must not resize the window.
        policy = QtWidgets.QSizePolicy.Policy
        self.readout.setSizePolicy(policy.Ignored, policy.Fixed)
        self.hide()

    def hide(self) -> None:
        for item in (self.line, self.flag, self.readout):
            item.hide()

    def draw(self, point: tuple[float, float] | None, text: str, chosen: bool) -> None:
        self.readout.setText(text)
        self.readout.show()
        for item in (self.line, self.flag):
            item.setVisible(point is not None)
        if point is not None:
            color = COLORS["chosen marker" if chosen else "marker"]
            self.line.setPen(color, style=QtCore.Qt.PenStyle.DotLine)
            self.line.setPos(point[0])
            # The mouse takes the topmost: the chosen marker, then any other, then the band.
            self.line.setZValue(10 + chosen)
            self.flag.setColor(color)
            self.flag.setPos(*point)


class Markers:
    """`controls` and `readouts` are layouts for the window to place."""

    def __init__(self, spectrum: Spectrum, plots: Sequence[Plot]) -> None:
        self._spectrum = spectrum
        self._plots = plots
        self._band = Band(0, 1)
        self._scale = Scale("dB")
        self._traces: dict[str, Levels] = {}
        self._shown: Collection[str] = ()

        self.all = [Marker(index + 1, spectrum) for index in range(MAX_MARKERS)]
        self._chosen = self.all[0]
        self.readouts = QtWidgets.QGridLayout()
        self._group = QtWidgets.QButtonGroup(self.readouts)
        for index, marker in enumerate(self.all):
            self.readouts.addWidget(marker.readout, *divmod(index, READOUT_COLUMNS))
            self._group.addButton(marker.readout)
            marker.readout.clicked.connect(self._act(partial(self._choose, marker)))
            marker.line.sigClicked.connect(self._act(partial(self._choose, marker)))
            marker.line.sigDragged.connect(self._act(partial(self._on_drag, marker)))
        spectrum.view.scene().sigMouseClicked.connect(self._on_click)
        self._make_controls()
        self._update()

    def draw(self, picture: Picture, scale: Scale, shown: Collection[str]) -> None:
        traces = {**picture.live, **picture.holds}
        self._traces = {name: traces[name] for name in reversed(LEVEL_CURVES) if name in traces}
        self._band, self._scale, self._shown = picture.next_row.band, scale, shown
        self._update()

    def _make_controls(self) -> None:
        peak = f"peak in view. A peak stands {EXCURSION_DB:g} dB over its surroundings."
        actions: dict[str, tuple[Callable[[], object], str]] = {
            "Marker": (self._add_on_peak, "Adds a marker on the highest peak in view."),
            "Delta": (self._add_delta, "Adds a marker that reads relative to the chosen one."),
            "To peak": (self._to_peak, "Moves the chosen marker to the highest bin in view."),
            "Next peak": (partial(self._to_next_peak, 0), f"Moves it to the next lower {peak}"),
            "Left": (partial(self._to_next_peak, -1), f"Moves it left to the nearest {peak}"),
            "Right": (partial(self._to_next_peak, 1), f"Moves it right to the nearest {peak}"),
            "Remove": (lambda: self._remove([self._chosen]), "Removes the chosen marker."),
            "Clear markers": (lambda: self._remove(self.all), "Removes every marker."),
        }
        self.controls = QtWidgets.QHBoxLayout()
        self.buttons = {}
        for name, (action, tip) in actions.items():
            button = self.buttons[name] = QtWidgets.QToolButton()
            button.setText(name)
            button.setToolTip(tip)
            button.clicked.connect(self._act(action))
            self.controls.addWidget(button)
        self.trace_choice = QtWidgets.QComboBox()
        self.trace_choice.setToolTip("The trace that the chosen marker reads.")
        self.trace_choice.setMinimumContentsLength(max(map(len, LEVEL_CURVES)))
        self.trace_choice.activated.connect(self._act(self._on_trace))
        self.controls.insertWidget(2, self.trace_choice)
        self.controls.addStretch()

    def _act(self, action: Callable[[], object]) -> Callable[..., None]:
        """A slot that shows its result at once, since a paused or ended stream draws no more."""

        def slot(*_: object) -> None:
            for marker in self.all:
                marker.note = ""
            action()
            self._update()

        return slot

    def _choose(self, marker: Marker) -> None:
        self._chosen = marker

    def _on_trace(self) -> None:
        self._chosen.trace = self.trace_choice.currentText()

    def _on_drag(self, marker: Marker) -> None:
        self._chosen = marker
        self._to_pixel(marker.line.value())

    def _on_click(self, event: Any) -> None:
        position = event.scenePos()
        for plot in self._plots:
            if event.double() and plot.view.sceneBoundingRect().contains(position):
                self._act(partial(self._add_at, plot.view.mapSceneToView(position).x()))()

    def _add(self) -> bool:
        """Chooses a free marker, on the first trace that is shown."""
        free = next((marker for marker in self.all if not marker.in_use), None)
        if free is None or not self._traces:
            self._chosen.note = f"{MAX_MARKERS} markers at most"
            return False
        free.in_use, free.reference = True, None
        free.trace = min(self._traces, key=lambda name: name not in self._shown)
        self._chosen = free
        return True

    def _add_on_peak(self) -> None:
        if self._add():
            self._to_peak()

    def _add_at(self, freq_hz: float) -> None:
        if self._add():
            self._to_pixel(freq_hz)

    def _add_delta(self) -> None:
        reference = self._chosen
        if self._add():
            marker = self._chosen
            marker.reference = reference
            marker.freq_hz, marker.trace = reference.freq_hz, reference.trace

    def _remove(self, markers: Collection[Marker]) -> None:
        for marker in self.all:
            if marker in markers:
                marker.in_use = False
                marker.hide()
            if marker.reference in markers:
                marker.reference = None
        self._chosen = next((each for each in reversed(self.all) if each.in_use), self.all[0])

    def _move(self, index: int) -> None:
        self._chosen.freq_hz = self._band.center_hz(index, len(self._traces[self._chosen.trace]))

    def _to_pixel(self, freq_hz: float) -> None:
        """Of the bins that share the pixel, it takes the one that is drawn."""
        seen = self._spectrum.band()
        freq_hz = min(max(freq_hz, seen.low_hz), seen.high_hz)
        levels = self._traces[self._chosen.trace]
        reach_hz = (
            max(seen.width_hz / self._spectrum.columns(), self._band.width_hz / len(levels)) / 2
        )
        pixel = Band(freq_hz - reach_hz, freq_hz + reach_hz)
        self._move(highest(-levels if is_lowest(self._chosen.trace) else levels, self._band, pixel))

    def _to_peak(self) -> None:
        self._move(highest(self._traces[self._chosen.trace], self._band, self._spectrum.band()))

    def _to_next_peak(self, side: int) -> None:
        """The nearest in view to the left (-1) or the right (1), or the next lower one (0)."""
        levels_db = self._scale.place(self._traces[self._chosen.trace]) / self._scale.per_db
        seen = _core.bins_in(self._band, len(levels_db), self._spectrum.band())
        start = self._band.bin_at(self._chosen.freq_hz, len(levels_db))

        def order(index: int) -> tuple[float, int]:
            return side * index if side and start is not None else -levels_db[index], index

        peaks = _core.find_peaks(levels_db, EXCURSION_DB)
        ahead = [
            each
            for each in peaks
            if seen.start <= each < seen.stop and (start is None or order(each) > order(start))
        ]
        if ahead:
            self._move(min(ahead, key=order))
        else:
            self._chosen.note = "no further peak"

    def _point(self, marker: Marker) -> tuple[float, float] | None:
        """Its bin's frequency and its place on the level axis, if this tuning has that bin."""
        levels = self._traces[marker.trace]
        index = self._band.bin_at(marker.freq_hz, len(levels))
        if index is None:
            return None
        position = float(self._scale.place(levels[index : index + 1])[0])
        return self._band.center_hz(index, len(levels)), position

    def _describe(self, marker: Marker) -> str:
        bin_hz = self._band.width_hz / len(self._traces[marker.trace])
        point, reference = self._point(marker), marker.reference
        origin = self._point(reference) if reference else None
        if point is None:
            return f"{marker.name}   {format_hz(marker.freq_hz, bin_hz)}   outside this tuning"
        if reference is None or origin is None:
            name, freq = marker.name, format_hz(point[0], bin_hz)
            level = self._scale.format(point[1], decimals=2)
        else:
            name, offset_hz = f"{marker.name} - {reference.name}", point[0] - origin[0]
            freq = ("+" if offset_hz > 0 else "") + format_hz(offset_hz, bin_hz)
            level = f"{(point[1] - origin[1]) / self._scale.per_db:+.2f} dB"
        return f"{name}   {freq}   {level}   {marker.note or marker.trace}"

    def _update(self) -> None:
        # Another sender behind a ZeroMQ source may bring other traces.
        if lost := [each for each in self.all if each.in_use and each.trace not in self._traces]:
            self._remove(lost)
        used = [marker for marker in self.all if marker.in_use]
        for marker in used:
            marker.draw(self._point(marker), self._describe(marker), marker is self._chosen)
        self._chosen.readout.setChecked(True)
        for name, button in self.buttons.items():
            button.setEnabled(bool(self._traces if name == "Marker" else used))
        choice = self.trace_choice
        choice.setEnabled(bool(used))
        if [choice.itemText(index) for index in range(choice.count())] != list(self._traces):
            choice.clear()
            choice.addItems(list(self._traces))
        # Setting it again would move the highlight in a list that is open.
        if used and choice.currentText() != self._chosen.trace:
            choice.setCurrentText(self._chosen.trace)
