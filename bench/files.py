# SPDX-License-Identifier: GPL-3.0-or-later
"""Files of noise in the page cache, and flowgraphs that read them."""

from __future__ import annotations

import functools
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gnuradio import blocks

from . import jobs
from .graph import Graph

MEMORY_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
WARM_UP_ITEMS = 2


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """It goes when the process ends."""
    return tempfile.TemporaryDirectory(prefix="gpufft-bench-")


@functools.cache
def noise_file(sample_format: str, size_bytes: int) -> Path:
    """Whole periods of the usual noise, in at most a sixth of the machine's memory."""
    period = jobs.noise(sample_format).tobytes()
    count = max(1, round(min(size_bytes, MEMORY_BYTES // 6) / len(period)))
    path = Path(_folder().name, f"{count}.{sample_format}")
    with path.open("wb") as file, ThreadPoolExecutor(8) as threads:

        def write(index: int) -> None:
            if os.pwrite(file.fileno(), period, index * len(period)) != len(period):
                raise OSError(f"{path}: the disk is full")

        list(threads.map(write, range(count)))
    return path


class FileGraph(Graph):
    """A graph whose sources repeat a file, each through a throttle if it is paced."""

    def __init__(
        self, job: jobs.Job, path: Path, *, ring_bytes: int = 0, samples_per_s: float = 0
    ) -> None:
        super().__init__(job, ring_bytes=ring_bytes)
        self._path = path
        self._samples_per_s = samples_per_s

    def read(self, make_source: Any, first: int = 0) -> Any:
        """The block that gives the file's samples, from `first` on. It becomes `source`."""
        item_bytes = jobs.sample_bytes(self.job.format)
        # Whole periods, so that the stream is the same noise however often it repeats.
        count = self._path.stat().st_size // item_bytes - (self.job.period if first else 0)
        self.source = make_source(item_bytes, str(self._path), True, first, count)
        if self._samples_per_s:
            throttle = blocks.throttle(item_bytes, self._samples_per_s)
            self.connect(self.source, throttle)
            self.source = throttle
        return self.source

    def warm_up(self) -> None:
        self.arrival_after(WARM_UP_ITEMS)

    def _ring_samples(self) -> int:
        return self.job.period
