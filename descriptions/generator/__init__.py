# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes all that follows from the blocks' descriptions. description.py says what they hold."""
