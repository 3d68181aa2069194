# SPDX-License-Identifier: GPL-3.0-or-later
"""The store: one SQLite file of spectra, events and channels. See docs/reference/store.md."""

from .._base import to_db
from .adding import add_batch, add_functions, add_run
from .archive import Archive
from .batch import EVENT, READING, SPECTRUM, Batch
from .cap import drop_run
from .files import faults_named, open_to_write, transaction
from .grid import Spectra, band_of, overall
from .merging import merge_readings, merge_spectra
from .occupancy import channel_means
from .reader import READER_CHECKS, UNSEEN, Extent, Note, Store, Usage, is_surveyed, open_store
from .runs import Run, read_runs
from .schema import MAX_BINS, READING_STEPS_S, STEPS_S, TRACES, step_of
from .sink import STORE_CHECKS, store_sink
from .window import Window, observed_between
