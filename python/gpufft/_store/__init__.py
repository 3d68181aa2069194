# SPDX-License-Identifier: GPL-3.0-or-later
"""The store: one SQLite file of spectra, events and channels. See docs/reference/store.md."""

from .reader import Store, open_store
from .sink import store_sink

__all__ = ["Store", "open_store", "store_sink"]
