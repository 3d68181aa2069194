# SPDX-License-Identifier: GPL-3.0-or-later
"""How many threads a job takes where the user names no number."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_most_threads = ContextVar("most_threads", default=32)


def thread_count() -> int:
    return min(len(os.sched_getaffinity(0)), _most_threads.get())


@contextmanager
def threads_limited(count: int) -> Iterator[None]:
    """For a caller that runs several analyses at once."""
    token = _most_threads.set(count)
    try:
        yield
    finally:
        _most_threads.reset(token)
