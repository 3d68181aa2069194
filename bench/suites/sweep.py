# SPDX-License-Identifier: GPL-3.0-or-later
"""The time of a sweep of the simulated radio, beside what its dwell, settling and blocks allow."""

from __future__ import annotations

import math
import statistics
from functools import partial

import numpy as np
import pmt
from gnuradio import blocks, gpufft, gr

from ..report import Row
from ..setting import Case, Setting

LOW_HZ = 100e6
SIZE = 1024
DWELL_S = 0.02
SETTLE_S = 0.01
RETUNE_S = 0.003
"""The simulated radio's own: a block's way to the host, and the call that retunes it."""
LEVEL_DBFS = -20


def _check(
    freq_hz: list[float], rows: list[float], carriers_hz: list[float], rbw_hz: float
) -> float:
    """The worst error of a carrier's power."""
    levels = np.reshape(rows, (-1, len(freq_hz)))
    near = abs(np.subtract.outer(carriers_hz, freq_hz)) < 2 * rbw_hz
    error_db = max(abs(levels[:, each].max(axis=1) - LEVEL_DBFS).max() for each in near)
    ghost_db = levels[:, ~near.any(axis=0)].max() - np.median(levels)
    if not (error_db <= 0.5 and ghost_db < 3):
        raise RuntimeError(
            f"a carrier is {error_db:.2f} dB off, and a ghost {ghost_db:.1f} dB high"
        )
    return float(10 ** (error_db / 10) - 1)


def sweep(rate_hz: float, block: int, stamps: str, setting: Setting) -> Row:
    rate_hz, block = setting.size(int(rate_hz), 2_400_000), setting.size(block, 16384)
    span = 1 if setting.tiny else 8
    high_hz = LOW_HZ + span * rate_hz
    carriers_hz = [LOW_HZ + (index + 0.2 + 0.6 * index / span) * rate_hz for index in range(span)]
    carriers = "/".join(f"{hz}:{LEVEL_DBFS}" for hz in carriers_hz)
    try:
        source = gpufft.radio_source(
            f"driver=gpufft_sim,block={block},queue=4096,stamps={stamps},carriers={carriers}",
            rate_hz,
            sweep=(LOW_HZ, high_hz),
            sweeps=2 if setting.tiny else 6,
            dwell_s=DWELL_S,
            settle_s=SETTLE_S,
            **setting.options(),
        )
    except RuntimeError as missing:
        if "install libsoapysdr" not in str(missing):
            raise
        return Row(note=str(missing))
    monitor = gpufft.spectrum_monitor(
        SIZE, rate_hz, **setting.options(format=source.format(), window="flattop")
    )
    stitcher = gpufft.spectrum_stitcher(SIZE, LOW_HZ, high_hz, output_bins=span * SIZE)
    sink = blocks.vector_sink_f(stitcher.bins())
    graph = gr.top_block()
    graph.connect(source, monitor, stitcher, sink)
    graph.run()
    if fault := source.error() or monitor.error() or stitcher.error():
        raise RuntimeError(fault)

    error = _check(stitcher.frequencies(), sink.data(), carriers_hz, monitor.rbw_hz())
    times_s = [pmt.to_double(tag.value) for tag in sink.tags() if str(tag.key) == "sweep_s"]
    row = Row(1e3 * statistics.median(times_s[:-1]), "ms", error, device=setting.device)
    row.note = f"{source.tunings()} tunings over {(high_hz - LOW_HZ) / 1e6:g} MHz"
    # A radio is retuned when a block has come, so each tuning takes whole blocks.
    for name, retune_s, target in (("allowed", RETUNE_S, 1.2), ("with instant retunes", 0, None)):
        blocks_each = math.ceil((retune_s + SETTLE_S + DWELL_S) * rate_hz / block)
        row.compare(name, 1e3 * source.tunings() * blocks_each * block / rate_hz, target)
    return row


CASES: dict[str, Case] = {
    "large-blocks": partial(sweep, 2.4e6, 131072, "none"),
    "fast": partial(sweep, 20e6, 131072, "none"),
    "packets": partial(sweep, 10e6, 2000, "true"),
}
