# SPDX-License-Identifier: GPL-3.0-or-later
"""What :func:`open_store` gives."""

from ._store import Extent, Note, Run, Spectra, Store, Usage

__all__ = ["Extent", "Note", "Run", "Spectra", "Store", "Usage"]
