# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the spectrum, the peaks and the bursts of a recording, as ``gpufft spectrum`` does."""

from ._analyze import analyze
from ._outputs import OutputError, draw
from ._result import (
    BURST,
    Analysis,
    Waterfall,
    count_spurs,
    each_burst,
    strongest_bursts,
    sweep_facts,
)
from ._wording import describe_frames, describe_start, describe_tuning

# The other names are for the module's own packages.
__all__ = ["Analysis", "OutputError", "Waterfall", "analyze", "draw"]
