# SPDX-License-Identifier: GPL-3.0-or-later
"""Many receivers on one stream: the down-converter, and the twin of stock's translating filter."""

from __future__ import annotations

from functools import partial
from typing import Any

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


def _channel(
    samples: jobs.Samples, first: int, hz: int, taps: jobs.Array, step: int, offset: int = 0
) -> jobs.Array:
    start, count = first * step + offset - len(taps) + 1, (CHECKED_STEPS - 1) * step + len(taps)
    turns = (start % RATE + np.arange(count)) * hz % RATE / RATE
    mixed = samples(start, count) * np.exp(-2j * np.pi * turns)
    return np.asarray(signal.fftconvolve(mixed, taps, "valid")[::step])


def _receivers(
    channels: int, decimation: int, setting: Setting, *, one_in: int = 1, split: bool = False
) -> tuple[Any, jobs.Job]:
    """The job checks a few of the channels, in the last of each `one_in` outputs."""
    frequencies, step = _frequencies(channels), one_in * decimation
    options = setting.options(format="cs16", split=split)
    block = gpufft.downconverter(RATE, frequencies, decimation, **options)
    taps = np.array(block.taps())
    checked = slice(None, None, channels if split else max(1, channels // 3))

    def expected(samples: jobs.Samples, first: int) -> jobs.Array:
        return np.transpose(
            [
                _channel(samples, first, hz, taps, step, step - decimation)
                for hz in frequencies[checked]
            ]
        )

    job = jobs.Job(
        expected,
        TOLERANCE,
        step,
        1 if split else channels,
        format="cs16",
        checked_items=CHECKED_STEPS,
        checked_values=checked,
    )
    return block, job


def _downconverter(channels: int, decimation: int, setting: Setting) -> tuple[Figure, jobs.Array]:
    block, job = _receivers(channels, decimation, setting)
    return Graph(job).through(block).measure(setting.seconds), np.array(block.taps())


def _sinks(graph: Graph, count: int) -> list[Any]:
    """The first is checked."""
    return [graph.sink, *(blocks.null_sink(8) for _ in range(count - 1))]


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


def dense(setting: Setting) -> Row:
    """Twice the bytes come down that go up, so the bus's way down is its limit."""
    channels = setting.size(1000, 8)
    row = setting.rate_row(_downconverter(channels, channels, setting)[0])
    setting.beside_bus(row, 4, None, down=False)
    if setting.cuda_device:
        row.compare("bus, download", max(setting.cuda.bus_rates(up=False, down=True)) / 8e9, 0.7)
    return row


def dense_in_chain(setting: Setting) -> Row:
    """The same, where a twin takes the channels on the GPU."""
    channels, one_in = setting.size(1000, 8), 16
    block, job = _receivers(channels, channels, setting, one_in=one_in)
    thinner = gpufft.keep_one_in_n(8 * channels, one_in, **setting.options())
    row = setting.rate_row(Graph(job).through(block, thinner).measure(setting.seconds))
    setting.beside_bus(row, 4, 0.7, down=False)
    return row


def split(channels: int, decimation: int, setting: Setting) -> Row:
    channels = setting.size(channels, 8)
    block, job = _receivers(channels, setting.size(decimation, 32), setting, split=True)
    graph = Graph(job)
    graph.connect(graph.source, block)
    for port, sink in enumerate(_sinks(graph, channels)):
        graph.connect((block, port), sink)
    figure = graph.measure(setting.seconds)
    row = setting.rate_row(figure)
    row.note = f"{figure.cores:.1f} cores were busy"
    setting.beside_bus(row, 4, 0.7, down=False)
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


def _twins(count: int, decimation: int, taps: jobs.Array, setting: Setting) -> Figure:
    frequencies = _frequencies(count).tolist()
    turn = np.exp(-1j * np.pi * frequencies[0] / RATE * (len(taps) - 1))
    job = jobs.Job(
        lambda samples, first: turn * _channel(samples, first, frequencies[0], taps, decimation),
        jobs.FILTER_TOLERANCE,
        decimation,
        1,
        checked_items=CHECKED_STEPS,
    )
    graph = Graph(job)
    for hz, sink in zip(frequencies, _sinks(graph, count)):
        block = gpufft.freq_xlating_fir_filter_ccf(decimation, taps, hz, RATE, **setting.options())
        graph.connect(graph.source, block, sink)
    return graph.measure(setting.seconds)


def tuners(decimation: int, setting: Setting) -> Row:
    """32 twins on one source, each with a low-pass that keeps 80% of its output's band."""
    decimation = setting.size(decimation, 32)
    taps = np.array(filter.firdes.low_pass(1, decimation, 0.4, 0.2))
    figure = _twins(setting.size(32, 3), decimation, taps, setting)
    row = setting.rate_row(figure)
    row.note = f"{figure.cores:.1f} cores were busy"
    setting.beside_bus(row, 8, 0.48, down=False)
    return row


def twin(setting: Setting) -> Row:
    decimation = 100
    taps = signal.firwin(2401, 0.8 / decimation).astype(np.float32)
    row = setting.rate_row(_twins(1, decimation, taps, setting))
    setting.beside_bus(row, 8, 0.8, down=False)
    theirs = partial(_stock, 1, decimation, taps, setting)
    setting.beside_peer(row, "stock, large rings", lambda: theirs().samples_per_s / 1e9)
    return row


CASES: dict[str, Case] = {
    "1024": partial(many, 1024, 8192),
    "64": partial(many, 64, 1024),
    "dense": dense,
    "dense-in-chain": dense_in_chain,
    "split": partial(split, 64, 1000),
    "twin": twin,
    **{f"tuners-by-{each}": partial(tuners, each) for each in (50, 1000)},
    "cpu/one-core": on_cpu(one_core),
    "cpu/twin": on_cpu(twin),
}
