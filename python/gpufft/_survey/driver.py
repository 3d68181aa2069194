# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps the workers busy, and writes what they give, in the order of each recording's parts."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from .._base import SPUR, InputError, is_kind
from .._engine import no_rows
from ..io import Found
from . import tasks
from .cluster import Cluster, KilledWorker
from .cutting import Cutting
from .gathering import Outcome
from .ledger import Ledger
from .seams import Seams

# Tasks that are under way or unread, for each that can run. This bounds the memory.
_TASKS_PER_SLOT = 3
_POLL_S = 0.2


@dataclass
class Added:
    """What the store got from a recording."""

    is_dated: bool
    stands_apart: bool
    replaces: bool = False
    observed_s: float = 0
    events: int = 0
    spoiled_frames: int = 0
    clipped_samples: int = 0
    crowded_samples: int = 0


class Listener(Protocol):
    def added(self, found: Found, added: Added) -> None: ...

    def known(self, found: Found) -> None: ...

    def warned(self, found: Found, text: str) -> None: ...

    def failed(self, found: Found, error: Exception) -> None: ...


@dataclass
class _Call:
    task: tasks.Task
    more: tuple[Any, ...] = ()
    future: Any = None
    is_suspect: bool = False
    """Workers have died while they had it, so it runs alone."""


@dataclass(eq=False)
class _Job:
    """One recording. Its calls are submitted, and their results taken, from the left."""

    found: Found
    waiting: deque[_Call] = field(default_factory=lambda: deque([_Call(tasks.identify)]))
    running: deque[_Call] = field(default_factory=deque)
    digest: str = ""
    share: float = 0
    """Of its parts, those that are written."""
    writing: _Writing | None = None
    copies: list[_Job] = field(default_factory=list)
    """They wait to see whether this one gets into the store."""


@dataclass
class _Writing:
    cutting: Cutting
    seams: Seams
    added: Added
    run: int = 0
    parts: int = 0


class Driver:
    def __init__(
        self, cluster: Cluster, ledger: Ledger, request: tasks.Request, listener: Listener
    ) -> None:
        self._cluster, self._ledger, self._request = cluster, ledger, request
        self._listener = listener
        self._jobs: list[_Job] = []
        self._done_bytes = 0

    def run(self, recordings: Iterator[Found], go_on: Callable[[int], bool]) -> bool:
        """`go_on` is told the bytes done so far, several times a second. False if it said stop."""
        while go_on(self._done_bytes + sum(int(j.share * j.found.size_bytes) for j in self._jobs)):
            self._submit(recordings)
            if not self._jobs:
                return True
            ready = [job for job in self._jobs if job.running and job.running[0].future.done()]
            for job in ready:
                self._take(job)
            if not ready:
                self._cluster.wait(_POLL_S)
        return False

    def _submit(self, recordings: Iterator[Found]) -> None:
        most = _TASKS_PER_SLOT * max(self._cluster.slots, 1)
        while len(running := [call for job in self._jobs for call in job.running]) < most:
            wanting = [job for job in self._jobs if job.waiting]
            suspects = [job for job in wanting if job.waiting[0].is_suspect]
            if (suspects and running) or any(call.is_suspect for call in running):
                return
            if not wanting:
                found = next(recordings, None) if len(self._jobs) < most else None
                if found is None:
                    return
                wanting = [_Job(found)]
                self._jobs += wanting
            job = (suspects or wanting)[0]
            call = job.waiting.popleft()
            call.future = self._cluster.submit(call.task, self._request, job.found, *call.more)
            job.running.append(call)

    def _take(self, job: _Job) -> None:
        call = job.running.popleft()
        try:
            result = call.future.result()
        except CancelledError:
            raise ConnectionError("the scheduler is gone: survey again to add the rest") from None
        except KilledWorker:
            # Dask also blames the tasks that only waited on a worker which died.
            if not call.is_suspect:
                later = [replace(each, future=None) for each in job.running]
                job.waiting.extendleft(reversed([_Call(call.task, call.more, None, True), *later]))
                job.running.clear()
                return
            result = InputError("every worker that read it died, perhaps for lack of memory")
        if isinstance(result, Exception):
            self._fail(job, result)
        elif call.task is tasks.identify:
            self._identified(job, result)
        elif call.task is tasks.start:
            self._started(job, result)
        else:
            self._write(job, result)

    def _end(self, job: _Job) -> None:
        self._jobs.remove(job)
        self._done_bytes += job.found.size_bytes
        for copy in job.copies:
            self._identified(copy, job.digest)

    def _fail(self, job: _Job, error: Exception) -> None:
        if job.writing and job.writing.run:
            self._ledger.drop(job.writing.run)
        self._end(job)
        self._listener.failed(job.found, error)

    def _identified(self, job: _Job, digest: str) -> None:
        if twin := next((each for each in self._jobs if each.digest == digest), None):
            twin.copies.append(job)
        elif self._ledger.holds(job.found, digest):
            self._ledger.add_name(job.found, digest)
            self._end(job)
            self._listener.known(job.found)
        else:
            job.digest = digest
            job.waiting.append(_Call(tasks.start))

    def _started(self, job: _Job, start: tasks.Start) -> None:
        for text in start.warnings:
            self._listener.warned(job.found, text)
        cutting = start.cutting
        job.writing = _Writing(cutting, Seams(cutting), Added(start.is_dated, start.stands_apart))
        if start.outcome:
            self._write(job, start.outcome)
        else:
            parts = (replace(cutting, parts=[each]) for each in cutting.parts)
            job.waiting += (_Call(tasks.analyse, (each,)) for each in parts)

    def _write(self, job: _Job, outcome: Outcome) -> None:
        writing, batch = job.writing, outcome.batch
        assert writing
        cutting, added = writing.cutting, writing.added
        writing.parts += 1
        job.share = writing.parts / len(cutting.parts)
        batch = replace(batch, events=writing.seams.add(batch.events), stopped=job.share == 1)
        added.observed_s += float(batch.spectra["observed_s"].sum())
        added.events += int(np.count_nonzero(~is_kind(batch.events, SPUR)))
        added.clipped_samples += int(np.nansum(batch.spectra["clipped_samples"]))
        added.crowded_samples += outcome.crowded_samples
        added.spoiled_frames += outcome.spoiled_frames
        if batch.stopped and not added.observed_s:
            self._fail(job, no_rows(added.spoiled_frames, 0, 0))
            return
        if not writing.run:
            writing.run, added.replaces = self._ledger.begin(
                job.found, job.digest, cutting.step_s, added.is_dated, added.stands_apart
            )
        self._ledger.add(writing.run, cutting.step_s, batch)
        if batch.stopped:
            self._end(job)
            self._listener.added(job.found, added)
