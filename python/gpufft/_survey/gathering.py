# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one part of a recording through the engine, into a batch for the store."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _blocks, _core
from .._base import InputError, option
from .._engine import Graph, Plan
from .._store import READING, READING_STEPS_S, Batch, step_of
from ..io import Recording
from .cutting import Part

_MOST_BYTES = 1 << 29
_JOINED = ["time", "center_hz", "width_hz", "duration_s", "power", "occupancy"]


@dataclass
class Outcome:
    batch: Batch = field(default_factory=Batch)
    spoiled_frames: int = 0
    crowded_samples: int = 0


def _by_minute(readings: NDArray[Any]) -> NDArray[Any]:
    """As the store keeps them, which takes far less memory."""
    table, minute_s = np.column_stack([readings[name] for name in _JOINED]), READING_STEPS_S[0]
    times_s, each = np.unique(readings["time"], return_inverse=True)
    table[:, 0] = np.array([minute_s * step_of(time_s, minute_s) for time_s in times_s])[each]
    table = _core.join_channel_means(table, True)
    joined = np.zeros(len(table), READING)
    for name, column in zip(_JOINED, table.T):
        joined[name] = column
    return joined


def gather(recording: Recording, plan: Plan, step_s: float, part: Part) -> Outcome:
    """Spectra and channels are those of the part's own samples. Events are all that it reads."""
    batches: list[Batch] = []
    readings = [np.empty(0, READING)]
    size_bytes = 0
    # The block calls from several threads, and the batches must stay in order.
    lock = threading.Lock()

    def keep(take: Callable[[], Any]) -> None:
        nonlocal size_bytes
        with lock:
            batch = Batch(*take())
            readings.append(_by_minute(np.r_[readings.pop(), batch.readings]))
            batches.append(Batch(batch.spectra, batch.levels, batch.events))
            size_bytes += batches[-1].size_bytes

    with Graph(recording, plan, ("mean", "max"), linear=True) as graph:
        graph.add_store(lambda: _blocks._store_feed(graph.bins, step_s, keep, part.first, part.end))
        if not graph.run(lambda _: size_bytes <= _MOST_BYTES):
            raise InputError(
                f"one part of it gives over {_MOST_BYTES >> 20} MiB of spectra and events: "
                f"unpack it if it is compressed, or give a smaller {option('fft_size')}"
            )
        spectra, levels, events = (
            np.concatenate([getattr(each, name) for each in batches])
            for name in ("spectra", "levels", "events")
        )
        batch = Batch(spectra, levels, events, readings[0])
        return Outcome(batch, graph.monitor.spoiled_frames(), graph.crowded_samples)
