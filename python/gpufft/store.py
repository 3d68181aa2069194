# SPDX-License-Identifier: GPL-3.0-or-later
"""What :func:`open_store` gives."""

from ._store.grid import Spectra
from ._store.reader import Extent, Note, Store, Usage
from ._store.runs import Run

__all__ = ["Extent", "Note", "Run", "Spectra", "Store", "Usage"]
