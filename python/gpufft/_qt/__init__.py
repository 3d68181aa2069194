# SPDX-License-Identifier: GPL-3.0-or-later
"""The live display. Only `plots` and `widget` need Qt, and they load when a widget is asked for."""

from .block import spectrum_display
