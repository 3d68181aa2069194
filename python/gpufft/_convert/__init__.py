# SPDX-License-Identifier: GPL-3.0-or-later
"""Rewrites a saved flowgraph to use our blocks. Nothing in the flowgraph is evaluated or run."""
