# SPDX-License-Identifier: GPL-3.0-or-later
"""Many receivers on one stream: the down-converter, and the twin of stock's translating filter."""

from __future__ import annotations

from functools import partial

import numpy as np
from gnuradio import blocks, filter, gpufft
from scipy import signal

from .. import jobs
from ..graph import Figure, Graph
from ..report import Row
from ..setting import Case, Setting, on_cpu

CHECKED_STEPS = 8
# As far as the taps leak. Stock's phase drifts, so only its magnitudes are checked.
TOLERANCE = 5e-5
STOCK_TOLERANCE = 1e-2
# Frequencies are whole parts of this rate, so that their phases are exact at any sample.
RATE = 1_000_003


def _frequencies(count: int) -> jobs.Array:
    return np.random.default_rng(3).integers(-RATE // 2 + 1, RATE // 2, count)


def _channel(samples: jobs.Samples, first: int, hz: int, taps: jobs.Array, step: int) -> jobs.Array:
    start, count = first * step - len(taps) + 1, (CHECKED_STEPS - 1) * step + len(taps)
    turns = (start % RATE + np.arange(count)) * hz % RATE / RATE
    mixed = samples(start, count) * np.exp(-2j * np.pi * turns)
    return np.asarray(signal.fftconvolve(mixed, taps, "valid")[::step])


def _downconverter(channels: int, decimation: int, setting: Setting) -> tuple[Figure, jobs.Array]:
    """A few of its channels are checked."""
    frequencies = _frequencies(channels)
    block = gpufft.downconverter(RATE, frequencies, decimation, **setting.options(format="cs16"))
    taps = np.array(block.taps())
    checked = slice(None, None, max(1, channels // 3))

    def expected(samples: jobs.Samples, first: int) -> jobs.Array:
        return np.transpose(
            [_channel(samples, first, hz, taps, decimation) for hz in frequencies[checked]]
        )

    job = jobs.Job(
        expected,
        TOLERANCE,
        decimation,
        channels,
        format="cs16",
        checked_items=CHECKED_STEPS,
        checked_values=checked,
    )
    return Graph(job).through(block).measure(setting.seconds), taps


def _stock(channels: int, decimation: int, taps: jobs.Array, setting: Setting) -> Figure:
    frequencies = _frequencies(channels)
    job = jobs.Job(
        lambda samples, first: abs(_channel(samples, first, frequencies[0], taps, decimation)),
        STOCK_TOLERANCE,
        decimation,
        1,
        np.float32,
        checked_items=CHECKED_STEPS,
    )
    graph, magnitude = Graph(job, ring_bytes=1 << 20), blocks.complex_to_mag()
    graph.connect(magnitude, graph.sink)
    for hz, sink in zip(frequencies, [magnitude, *(blocks.null_sink(8) for _ in frequencies[1:])]):
        graph.connect(
            graph.source, filter.freq_xlating_fir_filter_ccf(decimation, taps, hz, RATE), sink
        )
    return graph.measure(setting.seconds)


def many(channels: int, decimation: int, setting: Setting) -> Row:
    figure, _ = _downconverter(setting.size(channels, 8), setting.size(decimation, 32), setting)
    row = setting.rate_row(figure)
    setting.beside_bus(row, 4, 0.6, down=False)
    return row


def one_core(setting: Setting) -> Row:
    """Stock's filters each have a thread, so both are taken for each second of CPU time."""
    channels, decimation = setting.size(64, 8), setting.size(1024, 32)
    ours, taps = _downconverter(channels, decimation, setting)

    def efficiency(figure: Figure) -> float:
        return figure.samples_per_s / figure.cores / 1e9

    row = Row(efficiency(ours), "GS/CPU-s", ours.error, device="cpu")
    theirs = partial(_stock, channels, decimation, taps, setting)
    setting.beside_peer(row, f"{channels} stock filters", lambda: efficiency(theirs()), 50)
    return row


def twin(setting: Setting) -> Row:
    decimation, hz = 100, int(_frequencies(1)[0])
    taps = signal.firwin(2401, 0.8 / decimation).astype(np.float32)
    block = gpufft.freq_xlating_fir_filter_ccf(decimation, taps, hz, RATE, **setting.options())
    turn = np.exp(-1j * np.pi * hz / RATE * (len(taps) - 1))
    job = jobs.Job(
        lambda samples, first: turn * _channel(samples, first, hz, taps, decimation),
        jobs.FILTER_TOLERANCE,
        decimation,
        1,
        checked_items=CHECKED_STEPS,
    )
    row = setting.rate_row(Graph(job).through(block).measure(setting.seconds))
    setting.beside_bus(row, 8, 0.8, down=False)
    theirs = partial(_stock, 1, decimation, taps, setting)
    setting.beside_peer(row, "stock, large rings", lambda: theirs().samples_per_s / 1e9)
    return row


CASES: dict[str, Case] = {
    "1024": partial(many, 1024, 8192),
    "64": partial(many, 64, 1024),
    "twin": twin,
    "cpu/one-core": on_cpu(one_core),
    "cpu/twin": on_cpu(twin),
}
