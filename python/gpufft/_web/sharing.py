# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs queries off the event loop, a few at a time, and once for all who ask the same."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

MAX_WAITING = 32
MAX_KEPT_BYTES = 16 << 20


class BusyError(Exception):
    """Too much is being asked at once."""


class Shared:
    def __init__(self, workers: int, keep_s: float) -> None:
        self._workers = ThreadPoolExecutor(workers)
        self._keep_s = keep_s
        self._answers: dict[Hashable, asyncio.Future[bytes]] = {}
        self._waiting = 0
        self._kept_bytes = 0

    async def call(self, function: Callable[..., bytes], *arguments: Hashable) -> bytes:
        key = (function, arguments)
        if key not in self._answers:
            if self._waiting >= MAX_WAITING:
                raise BusyError
            self._waiting += 1
            loop = asyncio.get_running_loop()
            self._answers[key] = loop.run_in_executor(self._workers, function, *arguments)
            self._answers[key].add_done_callback(partial(self._keep, key))
        # One viewer's leaving must not cancel what others wait for.
        return await asyncio.shield(self._answers[key])

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)

    def _keep(self, key: Hashable, answer: asyncio.Future[bytes]) -> None:
        self._waiting -= 1
        failed = answer.cancelled() or answer.exception() is not None
        size_bytes = 0 if failed else len(answer.result())
        self._kept_bytes += size_bytes
        if failed or self._kept_bytes > MAX_KEPT_BYTES:
            self._forget(key, size_bytes)
        else:
            answer.get_loop().call_later(self._keep_s, self._forget, key, size_bytes)

    def _forget(self, key: Hashable, size_bytes: int) -> None:
        del self._answers[key]
        self._kept_bytes -= size_bytes
