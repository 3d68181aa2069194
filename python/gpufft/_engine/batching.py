# SPDX-License-Identifier: GPL-3.0-or-later
"""How a file goes through the monitor: in rings that suit its length, and in equal calls."""

from __future__ import annotations

from .. import _blocks
from .._base import thread_count
from .plan import Plan

# A CPU has the first for each thread. A shorter file than that gets a ring of its own size.
_RING_BYTES = (4 << 20, 64 << 20)
_LEAST_RING_BYTES = 1 << 16
# Two calls are with a GPU, while the source fills the rest of the ring.
_CALLS_IN_RING = 4
# Bounds one call, so that Ctrl-C is soon obeyed at any overlap.
_CALL_POINTS = 1 << 25
_CALL_ROWS = 8192


def ring_bytes(plan: Plan, sample_bytes: int, device: str) -> int:
    """A ring takes time to make and to pin, so a short file gets a small one."""
    least, most = _RING_BYTES
    if device == "cpu":
        most = min(most, thread_count() * least)
    size_bytes = (plan.samples or 0) * sample_bytes
    call_bytes = max(_CALL_POINTS // plan.fft_size, 1) * plan.hop * sample_bytes
    suiting = min(max(size_bytes // 4, least), size_bytes, _CALLS_IN_RING * call_bytes)
    return min(max(suiting, _LEAST_RING_BYTES), most)


def fix_calls(monitor: _blocks.spectrum_monitor, plan: Plan, ring_bytes: int) -> None:
    """So that a file gives the same bits in every run."""
    call_bytes, row_bytes = ring_bytes // _CALLS_IN_RING, 4 * monitor.bins()
    row_samples = plan.average * plan.hop
    samples = min(
        call_bytes // monitor.input_signature().sizeof_stream_item(0),
        min(max(call_bytes // row_bytes, 1), _CALL_ROWS) * row_samples,
    )
    # Each break may end a row too.
    rows = -(-samples // row_samples) + 1 + min(len(plan.captures) - 1, samples // plan.fft_size)
    _blocks._control.fix_calls(monitor, samples, rows)
    for port in range(monitor.output_signature().max_streams()):
        monitor.set_min_output_buffer(port, _CALLS_IN_RING * (rows - 1) + 1)
