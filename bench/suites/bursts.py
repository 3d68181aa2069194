# SPDX-License-Identifier: GPL-3.0-or-later
"""The monitor, the detector and the extractor, on a stream with a burst in every millisecond."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pmt
from gnuradio import gpufft, gr
from scipy import fft, signal

from .. import jobs
from ..graph import Graph
from ..report import Row
from ..setting import Case, Setting

BURSTS_PER_S = 1000
AVERAGE = 64
ROWS_APART = 16
WIDTH_BINS = 20
CENTERS = (-0.37, 0.11, -0.08, 0.29)
"""Shares of the rate, which the bursts take in turn."""


class Latest(gr.basic_block):
    """Keeps the last burst but one, which the stream's end cannot have cut short."""

    def __init__(self) -> None:
        super().__init__("latest", None, None)
        self.pdus: list[Any] = []
        self.message_port_register_in(pmt.intern("bursts"))
        self.set_msg_handler(pmt.intern("bursts"), self.take)

    def take(self, pdu: Any) -> None:
        self.pdus = [*self.pdus[-1:], pdu]


def scene(size: int, apart: int) -> jobs.Array:
    """Bands of noise in cs16, each a tenth as long as they are apart, 20 dB over the floor."""
    pairs = jobs.noise("cf32", len(CENTERS) * apart) / 16
    values = pairs.view(np.complex64).ravel()
    length = apart // 10
    band = fft.fft(values[:length]) * (abs(fft.fftfreq(length)) < WIDTH_BINS / size / 2)
    burst = 10 * fft.ifft(band) * signal.windows.tukey(length, 0.2)
    for index, center in enumerate(CENTERS):
        turn = np.exp(2j * np.pi * center * np.arange(length))
        values[index * apart + apart // 2 :][:length] += burst * turn
    return np.asarray(pairs * 32768, np.int16)


def _error(graph: Graph, pdu: Any) -> float:
    """Against SciPy's decimation, within the burst's band."""
    keys, actual = pmt.to_python(pmt.car(pdu)), np.array(pmt.c32vector_elements(pmt.cdr(pdu)))
    step, first, rate = keys["decimation"], keys["first_sample"], keys["sample_rate_hz"]
    index = first + np.arange(len(actual) * step)
    turn = np.exp(-2j * np.pi * keys["center_freq_hz"] / rate / step * index)
    mixed = graph.samples(first, len(index)) * turn
    expected = signal.resample_poly(mixed, 1, step, window=("kaiser", 12))
    width = (keys["freq_upper_hz"] - keys["freq_lower_hz"]) / rate
    inside = signal.firwin(101, width / 2, window=("kaiser", 12))
    actual, expected = (np.convolve(each[20:-20], inside, "valid") for each in (actual, expected))
    return jobs.checked_error(actual, expected, 1e-4)


def thousand(setting: Setting) -> Row:
    size = setting.size(4096)
    apart = ROWS_APART * AVERAGE * size // 2
    rate, pattern = apart * BURSTS_PER_S, scene(size, apart)
    job = replace(jobs.welch(size, "cs16", 0.5, AVERAGE), period=len(pattern))

    def detecting() -> tuple[Graph, Any]:
        # The source repeats its ring, and the CPU's would not hold the scene.
        graph = Graph(job, pattern=pattern, ring_bytes=0 if setting.on_gpu else pattern.nbytes)
        monitor = gpufft.spectrum_monitor(
            size, rate, **setting.options(format="cs16", average=AVERAGE)
        )
        detector = gpufft.burst_detector(size)
        graph.through(monitor).top.connect(monitor, detector)
        graph.blocks.append(detector)
        return graph, detector

    graph, detector = detecting()
    extractor = gpufft.burst_extractor(
        rate, **setting.options(format="cs16", history_s=0.1, pad_s=50e-6)
    )
    latest = Latest()
    graph.top.connect(graph.source, extractor)
    graph.blocks.append(extractor)
    graph.top.msg_connect(detector, "events", extractor, "events")
    graph.top.msg_connect(extractor, "bursts", latest, "bursts")
    figure = graph.measure(setting.seconds)

    # Rows that were on their way when the flowgraph stopped gave no events.
    sent = detector.nitems_read(0) // ROWS_APART
    given, lost = extractor.bursts(), extractor.lost_bursts()
    if lost or given < sent - 1:
        raise RuntimeError(f"{given} of {sent} bursts came out, and {lost} were lost")
    row = setting.rate_row(replace(figure, error=_error(graph, latest.pdus[0])))
    row.note = f"{figure.samples_per_s / apart:.0f} bursts a second, and none lost"
    row.compare("wanted", 2, setting.gpu_target(1))
    setting.beside_bus(row, jobs.sample_bytes("cs16"), None, down=False)
    row.compare(
        "ours, no extractor", detecting()[0].measure(setting.seconds).samples_per_s / 1e9, None
    )
    return row


CASES: dict[str, Case] = {"1000-a-second": thousand}
