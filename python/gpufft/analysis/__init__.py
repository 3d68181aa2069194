# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the spectrum, the peaks and the bursts of a recording."""
