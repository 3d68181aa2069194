# SPDX-License-Identifier: GPL-3.0-or-later
"""Brings samples into memory that the device reaches, ahead of their use."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from .._arrays import pinned_empty
from ._sample_types import Bytes
from ._sources import Pipe, Source

_BUFFER_BYTES = 16 << 20
_PIPE_BUFFER_BYTES = 4 << 20
# One thread copies from the page cache at a fraction of the rate that a GPU takes.
_GPU_READERS = 10
_CPU_READERS = 3


def cpu_count() -> int:
    return len(os.sched_getaffinity(0))


class Reader:
    """Iterates over runs of whole samples. Each is valid until the next is asked for."""

    def __init__(self, source: Source | Pipe, first: int, samples: int | None, device: str) -> None:
        self._source = source
        self._first = first
        self._samples = samples
        self._sample_bytes = source.delivered.bytes
        self._threads = min(_CPU_READERS if device == "cpu" else _GPU_READERS, cpu_count())
        if isinstance(source, Pipe) or samples is None:
            size_bytes, count = _PIPE_BUFFER_BYTES, 1
        else:
            size_bytes = min(_BUFFER_BYTES, samples * self._sample_bytes)
            count = min(self._threads + 2, -(-samples * self._sample_bytes // size_bytes))
        self._buffers: Bytes = pinned_empty((count, size_bytes), np.uint8, device=device)

    def __iter__(self) -> Generator[Bytes, None, None]:
        if isinstance(self._source, Pipe):
            return self._from_pipe(self._source)
        return self._from_file(self._source, self._first + (self._samples or 0))

    def _from_file(self, source: Source, end: int) -> Generator[Bytes, None, None]:
        def read(first: int, out: Bytes) -> Bytes:
            source.read(first, out)
            return out

        pending: deque[Future[Bytes]] = deque()
        starts = range(self._first, end, self._buffers.shape[1] // self._sample_bytes)
        pool = ThreadPoolExecutor(self._threads)
        try:
            for index, first in enumerate(starts):
                if len(pending) == len(self._buffers):
                    yield pending.popleft().result()
                out = self._buffers[
                    index % len(self._buffers), : (end - first) * self._sample_bytes
                ]
                pending.append(pool.submit(read, first, out))
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _from_pipe(self, pipe: Pipe) -> Generator[Bytes, None, None]:
        """A silent pipe gives empty runs, so that the caller can stop."""
        buffer = self._buffers[0]
        position = 0
        end = None if self._samples is None else self._first + self._samples
        while not pipe.ended and position != end:
            out = buffer if end is None else buffer[: (end - position) * self._sample_bytes]
            count = pipe.read(out)
            skipped = min(count, max(0, self._first - position))
            position += count
            yield buffer[skipped * self._sample_bytes : count * self._sample_bytes]
