# SPDX-License-Identifier: GPL-3.0-or-later
"""Brings samples to the monitor, through memory that the device reaches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator

import numpy as np

from .. import _core
from .._arrays import pinned_empty
from ._radio import Radio
from ._sample_types import Bytes, Encoding
from ._sources import ArraySource, FileSource, Pipe, Reader, Source, warn_of_cut_sample
from ._stamps import Stamp
from ._udp import PacketPipe

_RING_BYTES = 96 << 20
_PIPE_RING_BYTES = 4 << 20
# Two runs are with the device, and the reader's threads fill the rest of the ring.
_RUNS_IN_RING = 4

Runs = Generator[Bytes, None, None]
OnStamps = Callable[[list[Stamp]], None]


def delivered(source: Source) -> Encoding:
    """What the monitor gets: the stored samples, unless their channels are too many for it."""
    encoding = source.encoding
    return encoding if encoding.bytes <= _core.MAX_MONITOR_SAMPLE_BYTES else encoding.unpacked


def read_runs(
    source: Source, first: int, samples: int | None, device: str, on_stamps: OnStamps
) -> Runs:
    """Runs of whole samples. Each stays valid while the next is in use.

    A slow or silent input gives empty runs, so that the caller can stop. Stamps that come with
    the samples go to `on_stamps` ahead of their run, counted from `first`.
    """
    end = sys.maxsize if samples is None else first + samples
    if isinstance(source, Radio):
        return source.runs(first, end, device, lambda *stamp: on_stamps([Stamp(*stamp)]))
    size_bytes = _RING_BYTES // 2 if device == "cpu" else _RING_BYTES
    if isinstance(source, Pipe):
        size_bytes = _PIPE_RING_BYTES
    ring_samples = max(min(size_bytes // source.encoding.bytes, end), _RUNS_IN_RING)
    if isinstance(source, ArraySource):
        step = ring_samples // _RUNS_IN_RING
        return (source.stored(at, min(at + step, end)) for at in range(first, end, step))
    ring = pinned_empty(ring_samples * source.encoding.bytes, np.uint8, device=device)
    runs = _through_ring(source, first, end, ring, on_stamps)
    return runs if delivered(source) == source.encoding else _unpacked(runs, source.encoding)


def _through_ring(
    source: FileSource | Pipe, first: int, end: int, ring: Bytes, on_stamps: OnStamps
) -> Runs:
    # A pipe's own reader may hold part of a sample, and what comes before `first` must be read.
    reader: Reader | PacketPipe
    if isinstance(source, Pipe):
        reader, at = source if isinstance(source, PacketPipe) else source.reader, 0
    else:
        reader, at = source.new_reader(), first
    sample_bytes = source.encoding.bytes
    ring_samples, place, in_use, ended = len(ring) // sample_bytes, 0, 0, False
    try:
        while at < end and not ended:
            room = min(ring_samples - in_use, end - at)
            count, ended, spare = reader.read(at, ring_samples // _RUNS_IN_RING, ring, place, room)
            warn_of_cut_sample(spare)
            if isinstance(source, PacketPipe):
                on_stamps(source.take_stamps(first))
            skipped = min(count, max(0, first - at))
            yield ring[(place + skipped) * sample_bytes : (place + count) * sample_bytes]
            at, place, in_use = at + count, (place + count) % ring_samples, count or in_use
    finally:
        reader.rest()


def _unpacked(runs: Runs, encoding: Encoding) -> Runs:
    unpacker = _core.Unpacker(encoding.fields)
    for run in runs:
        floats = np.empty(len(run) // encoding.bytes * encoding.stored.components, np.float32)
        unpacker.process(run, floats)
        yield floats.view(np.uint8)
