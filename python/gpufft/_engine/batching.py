# SPDX-License-Identifier: GPL-3.0-or-later
"""How a file goes through the monitor: in rings that suit its length, and in equal calls."""

from __future__ import annotations

from .. import _blocks
from .._base import thread_count
from ..io import Source
from .plan import Plan

_RING_BYTES = (1 << 16, 64 << 20)
# A file of 128 times this earns its pinning back, by 8% on a GPU, as it is read further ahead.
_LONG_RING_BYTES = 96 << 20
# A file of up to this size gets a ring that holds it all.
_WHOLE_BYTES = 16 << 20
# For each of a CPU's threads. More would fall out of the cache.
_THREAD_BYTES = 4 << 20
# Two calls are with a GPU, while the source fills the rest of the ring.
_CALLS_IN_RING = 4
# Bounds one call, so that Ctrl-C is soon obeyed at any overlap.
_CALL_POINTS = 1 << 25
_CALL_ROWS = 8192
# Of each trace. Between these, the rings of rows hold a sixth of all that a file gives.
_CALL_OUTPUT_BYTES = (32 << 10, 2 << 20)


def ring_bytes(plan: Plan, source: Source, device: str) -> int:
    """A ring takes time to make and to pin, so it holds only a small part of a longer file."""
    size_bytes = (plan.samples or 0) * source.encoding.bytes
    least, most = _RING_BYTES
    if source.lends:
        # Its ring is never touched, and only a long call gives every thread a chunk to copy.
        most *= _CALLS_IN_RING
    elif size_bytes > _WHOLE_BYTES:
        most = max(most, min(size_bytes // 128, _LONG_RING_BYTES))
        size_bytes //= 8
        if device == "cpu":
            size_bytes = min(size_bytes, thread_count() * _THREAD_BYTES)
    call_bytes = max(_CALL_POINTS // plan.fft_size, 1) * plan.hop * source.encoding.bytes
    return max(min(size_bytes, _CALLS_IN_RING * call_bytes, most), least)


def fix_calls(
    monitor: _blocks.spectrum_monitor, plan: Plan, source: Source, ring_bytes: int
) -> None:
    """So that a file gives the same bits in every run."""
    call_bytes = (ring_bytes if source.lends else min(ring_bytes, _RING_BYTES[1])) // _CALLS_IN_RING
    row_bytes, row_samples = 4 * monitor.bins(), plan.average * plan.hop
    least, most = _CALL_OUTPUT_BYTES
    output_bytes = min(max((plan.samples or 0) // row_samples * row_bytes // 24, least), most)
    samples = min(
        call_bytes // monitor.input_signature().sizeof_stream_item(0),
        min(max(output_bytes // row_bytes, 1), _CALL_ROWS) * row_samples,
    )
    # Each break may end a row too.
    rows = -(-samples // row_samples) + 1 + min(len(plan.captures) - 1, samples // plan.fft_size)
    _blocks._control.fix_calls(monitor, samples, rows)
    for port in range(monitor.output_signature().max_streams()):
        monitor.set_min_output_buffer(port, _CALLS_IN_RING * (rows - 1) + 1)
