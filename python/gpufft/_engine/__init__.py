# SPDX-License-Identifier: GPL-3.0-or-later
"""The one flowgraph behind analyze() and the commands, with its options and its plan."""

from .graph import Graph
from .inputs import open_input
from .options import (
    ANALYSIS_CHECKS,
    EXTRACTION_CHECKS,
    MAX_SECONDS,
    OUTPUTS,
    PIECE_S,
    PIECE_SAMPLES,
    ROW_DEFAULTS,
    UNITS,
    Extraction,
    Options,
    path_of,
)
from .plan import Plan, Resolution, make_plan, no_rows
from .sweep import DWELL_S, FFT_SIZE, SWEEP_CHECKS, WINDOW, SweepOptions
