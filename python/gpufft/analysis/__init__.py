# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the spectrum, the peaks and the bursts of a recording, as ``gpufft spectrum`` does."""

from ._analyze import analyze
from ._detector import detector_keywords, make_detector
from ._extract import extract
from ._options import (
    ANALYSIS_CHECKS,
    EXTRACTION_CHECKS,
    MAX_SECONDS,
    OUTPUTS,
    UNITS,
    Extraction,
    Options,
    path_of,
)
from ._outputs import OutputError, draw
from ._plan import Plan, make_plan, suit_stream
from ._resolution import suit_signals
from ._result import BURST, Analysis, Waterfall, each_burst, strongest_bursts
from ._run import feed, make_monitor, no_rows
from ._sweep import (
    DWELL_S,
    FFT_SIZE,
    SWEEP_CHECKS,
    WINDOW,
    SweepOptions,
    plan_sweep,
    start_sweep,
    sweep_facts,
)
from ._wording import describe_frames, describe_start, describe_tuning

# The other names are for the module's own packages.
__all__ = ["Analysis", "OutputError", "Waterfall", "analyze", "draw"]
