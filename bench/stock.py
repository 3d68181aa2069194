# SPDX-License-Identifier: GPL-3.0-or-later
"""Stock GNU Radio's flowgraphs, at their best. Each is measured once."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gnuradio import blocks, fft, filter, gr

from . import jobs
from .graph import MIN_RING_ITEMS, Figure, Graph

RING_BYTES = (1 << 20, 8 << 20)
"""One that stays in cache, and one that makes calls rare. Both beat the default."""


def _tuned(build: Callable[[int], Graph], seconds: float, size: int = 1) -> list[Figure]:
    rings = {max(ring_bytes, MIN_RING_ITEMS * 8 * size) for ring_bytes in RING_BYTES}
    return [build(ring_bytes).measure(seconds) for ring_bytes in sorted(rings)]


def best_rate(figures: list[Figure]) -> float:
    """In GS/s."""
    return max(figure.samples_per_s for figure in figures) / 1e9


def fft_block(size: int) -> Any:
    return fft.fft_vcc(size, True, jobs.window(size), True)


def to_vectors(size: int) -> Any:
    return blocks.stream_to_vector(gr.sizeof_gr_complex, size)


def between_neighbours(size: int, block: Any) -> Graph:
    """Any FFT block where most flowgraphs have it, with no ring tuned."""
    power = blocks.complex_to_mag_squared(size)
    return Graph(jobs.powers(size)).through(to_vectors(size), block, power)


@functools.cache
def untuned(seconds: float, size: int) -> list[Figure]:
    return [between_neighbours(size, fft_block(size)).measure(seconds)]


@functools.cache
def spectra(seconds: float, size: int, samples_per_s: float = 0) -> list[Figure]:
    def build(ring_bytes: int) -> Graph:
        graph = Graph(jobs.spectra(size), ring_bytes=ring_bytes, samples_per_s=samples_per_s)
        return graph.through(fft_block(size))

    return _tuned(build, seconds, size)


def stream_spectra(seconds: float, size: int) -> list[Figure]:
    job = replace(jobs.spectra(size), input_length=1)
    return _tuned(
        lambda ring: Graph(job, ring_bytes=ring).through(to_vectors(size), fft_block(size)), seconds
    )


def spectra_in_a_row(seconds: float, size: int, count: int) -> list[Figure]:
    def build(ring_bytes: int) -> Graph:
        graph = Graph(jobs.spectra(size, count), ring_bytes=ring_bytes)
        return graph.through(*(fft_block(size) for _ in range(count)))

    return _tuned(build, seconds)


def _filter_block(tap_count: int) -> Any:
    return filter.fft_filter_ccc(1, jobs.taps(tap_count).tolist())


@functools.cache
def convolution(seconds: float, tap_count: int) -> list[Figure]:
    job = jobs.convolution(tap_count)
    return _tuned(
        lambda ring: Graph(job, ring_bytes=ring).through(_filter_block(tap_count)), seconds
    )


def welch_job(size: int, sample_format: str, overlap: float) -> jobs.Job:
    # Long rows need rings of as many frames, and cost the same for each.
    return jobs.welch(size, sample_format, overlap, 64 if size <= 65536 else 4)


def connect_welch(graph: Graph, overlap: float, sink: Any, tap_count: int = 0) -> None:
    """Overlapping frames take turns among branches, and each block has a thread of its own."""
    size = graph.job.output_length
    hop = jobs.hop(size, overlap)
    branches, average = size // hop, graph.job.step // hop
    front = [graph.source]
    if graph.job.format == "cs8":
        front.append(blocks.interleaved_char_to_complex(True, 128))
    if graph.job.format == "cs16":
        front.append(blocks.interleaved_short_to_complex(True, False, 32768))
    if tap_count:
        front.append(_filter_block(tap_count))
    if len(front) > 1:
        graph.connect(*front)
    total = blocks.add_ff(size)
    for branch in range(branches):
        skip = [blocks.skiphead(gr.sizeof_gr_complex, branch * hop)] if branch else []
        frames = (to_vectors(size), fft_block(size), blocks.complex_to_mag_squared(size))
        rows = blocks.integrate_ff(average // branches, size)
        graph.connect(front[-1], *skip, *frames, rows, (total, branch))
    offset_db = -10 * math.log10(average * sum(jobs.window(size)) ** 2)
    graph.connect(total, blocks.nlog10_ff(10, size, offset_db), sink)


@functools.cache
def welch(
    seconds: float, size: int, sample_format: str, overlap: float, tap_count: int = 0
) -> list[Figure]:
    job = welch_job(size, sample_format, overlap)
    if tap_count:
        job = jobs.after_filter(job, tap_count)

    def build(ring_bytes: int) -> Graph:
        graph = Graph(job, ring_bytes=ring_bytes)
        connect_welch(graph, overlap, graph.sink, tap_count)
        return graph

    return _tuned(build, seconds, size)


def prototype(channels: int, taps_each: int) -> jobs.Array:
    return np.ascontiguousarray(jobs.taps(channels * taps_each).real)


@functools.cache
def channelizer(seconds: float, channels: int, taps_each: int) -> list[Figure]:
    """The two blocks inside pfb.channelizer_ccf, whose rings can be sized only this way."""
    taps = prototype(channels, taps_each)
    checked = 1
    job = jobs.channels(channels, taps, slice(checked, checked + 1))

    def build(ring_bytes: int) -> Graph:
        graph = Graph(job, ring_bytes=ring_bytes)
        split = blocks.stream_to_streams(gr.sizeof_gr_complex, channels)
        bank = filter.pfb_channelizer_ccf(channels, taps.tolist(), 1)
        rest = blocks.null_sink(gr.sizeof_gr_complex)
        graph.connect(graph.source, split)
        for channel in range(channels):
            graph.top.connect((split, channel), (bank, channel), (rest, channel))
        graph.top.connect((bank, checked), graph.sink)
        return graph

    return _tuned(build, seconds)
