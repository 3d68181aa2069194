# SPDX-License-Identifier: GPL-3.0-or-later
"""Rewrites a saved flowgraph to use our blocks. Nothing in the flowgraph is imported or run."""

from .plan import plan as plan_conversion
from .report import as_data as conversion_report
from .report import sections as report_sections
from .saved import read as read_flowgraph
