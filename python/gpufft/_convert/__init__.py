# SPDX-License-Identifier: GPL-3.0-or-later
"""Rewrites a saved flowgraph to use our blocks. Nothing in the flowgraph is evaluated or run."""

from .known import PREFIX
from .plan import plan as plan_swaps
from .saved import read as read_flowgraph
