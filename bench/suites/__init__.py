# SPDX-License-Identifier: GPL-3.0-or-later
"""One module for each suite. Its CASES map names to measurements, in the order they run."""
