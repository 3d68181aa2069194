# SPDX-License-Identifier: GPL-3.0-or-later
"""What a store says of one span and range, as figures and as a picture."""

from collections.abc import Callable

from .._base import figure_module
from .report import Report, format_gain


def png_writer(wanted_for: str) -> Callable[..., None]:
    write: Callable[..., None] = figure_module(wanted_for, f"{__name__}.figure").write_png
    return write
