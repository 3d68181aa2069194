# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the spectrum, the peaks and the bursts of a recording, as ``gpufft spectrum`` does."""

from ._analyze import analyze
from ._outputs import OutputError, draw
from ._result import Analysis, Waterfall

__all__ = ["Analysis", "OutputError", "Waterfall", "analyze", "draw"]
