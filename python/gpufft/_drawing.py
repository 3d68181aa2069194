# SPDX-License-Identifier: GPL-3.0-or-later
"""What the figure of an analysis and that of a report share."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ._base import format_si, si_prefix, to_db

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
MARKED_BURSTS = 200
_LINE_LETTERS = 140
_BOX_MARGIN_PIXELS = 3
RANGE_DB = (20, 100)
MEAN_COLOUR, MAX_COLOUR, BURST_COLOUR = "#1f4e9c", "#e8923a", "#ff4040"


class FrequencyAxis(NamedTuple):
    origin_hz: float
    unit_hz: float
    label: str

    def at(self, freq_hz: Any) -> Any:
        return (freq_hz - self.origin_hz) / self.unit_hz


def frequency_axis(lower_hz: float, upper_hz: float, are_offsets: bool) -> FrequencyAxis:
    """A narrow band at a high frequency counts from its middle, or its labels would collide."""
    half_hz = (upper_hz - lower_hz) / 2
    middle_hz = lower_hz + half_hz
    if half_hz < 1e-5 * abs(middle_hz):
        origin_hz = round(middle_hz, -math.floor(math.log10(half_hz)) + 1)
        unit_hz, prefix = si_prefix(half_hz)
        return FrequencyAxis(
            origin_hz, unit_hz, f"{prefix}Hz from {format_si(origin_hz, 'Hz', 15)}"
        )
    unit_hz, prefix = si_prefix(min(abs(middle_hz) + half_hz, 1e6))
    return FrequencyAxis(0.0, unit_hz, f"Frequency{' offset' * are_offsets} ({prefix}Hz)")


def colour_scale(cells: Any) -> Normalize:
    """Noise is dark, and the strongest cell is brightest. Silence and gaps do not count."""
    cells = cells[cells > to_db(0)]
    if not len(cells):
        return Normalize(to_db(0), to_db(0) + RANGE_DB[0])
    top = float(cells.max())
    bottom = max(float(np.percentile(cells, 10)), top - RANGE_DB[1])
    return Normalize(bottom, max(top, bottom + RANGE_DB[0]))


def draw_boxes(axes: Any, left: Any, right: Any, top: Any, bottom: Any) -> None:
    """A box stands clear of its burst, which may be a single pixel."""
    size = axes.get_window_extent()
    margin_x = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_xlim())[0]) / size.width
    margin_y = _BOX_MARGIN_PIXELS * abs(np.diff(axes.get_ylim())[0]) / size.height
    left, right, top, bottom = left - margin_x, right + margin_x, top - margin_y, bottom + margin_y
    corners = np.transpose([[left, top], [right, top], [right, bottom], [left, bottom]], (2, 0, 1))
    boxes = PolyCollection(
        list(corners), facecolors="none", edgecolors=BURST_COLOUR, linewidths=0.7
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


def save(figure: Figure, file: BinaryIO) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="png", dpi=DPI)
