# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures burst_detector at its defaults: detection against SNR."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gpufft, gr
from matplotlib.figure import Figure
from numpy.typing import NDArray

SIZE = 256
AVERAGES = (1, 4, 16, 64)
SNRS_DB = np.arange(-6.0, 21.0)
BANDS = (-96, -32, 32, 96)  # In bins. Each carries one burst in every slot.
SLOTS = 100
SLOT_ROWS = 12
BURST_ROWS = 2
WIDTHS = {"tone": 0, "noise, 16 bins wide": 16}

Samples = NDArray[np.complex64]
random = np.random.default_rng(0)


def noise(count: int) -> Samples:
    pairs = random.standard_normal(2 * count, np.float32) * np.float32(0.5**0.5)
    return pairs.view(np.complex64)


def burst(length: int, center: float, width: int) -> Samples:
    """At 0 dB over unit noise in the resolution bandwidth, which is 1.5 bins."""
    wave = np.full(length, (1.5 / SIZE) ** 0.5, complex)
    if width:
        passband = abs(np.fft.fftfreq(length, 1 / SIZE)) < width / 2
        wave = np.fft.ifft(np.fft.fft(noise(length)) * passband)
    return np.asarray(wave * np.exp(2j * np.pi * center / SIZE * np.arange(length)), np.complex64)


def detect(samples: Samples, average: int) -> list[dict[str, Any]]:
    """A bin is 1 kHz wide."""
    monitor = gpufft.spectrum_monitor(SIZE, SIZE * 1e3, average=average, device="cpu")
    detector = gpufft.burst_detector(SIZE)
    store = blocks.message_debug()
    graph = gr.top_block()
    graph.connect(blocks.vector_source_c(samples), monitor, detector)
    graph.msg_connect(detector, "events", store, "store")
    graph.run()
    return [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]


def curve(average: int, width: int) -> list[float]:
    """The share of bursts that an event meets, at each SNR."""
    row = average * SIZE // 2
    length, slot = BURST_ROWS * row, SLOT_ROWS * row
    background = noise(SLOTS * slot)
    signal = np.zeros_like(background)
    made = []
    for first in range(0, SLOTS * slot, slot):
        for band in BANDS:
            start, center = first + 4 * row + random.integers(row), band + random.random()
            signal[start : start + length] += burst(length, center, width)
            made.append((start, center * 1e3))
    starts, centers_hz = np.transpose(made)

    shares: list[float] = []
    for snr_db in SNRS_DB:
        met = np.zeros(len(made), bool)
        for event in detect(background + np.float32(10 ** (snr_db / 20)) * signal, average):
            met |= (
                (event["sample_start"] < starts + length)
                & (event["sample_start"] + event["sample_count"] > starts)
                & (abs(event["peak_freq_hz"] - centers_hz) < (width / 2 + 2) * 1e3)
            )
        shares.append(float(met.mean()))
        if shares[-3:] == [1, 1, 1]:
            break
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--png", type=Path, help="draw the curves to this file")
    arguments = parser.parse_args()

    figure = Figure(figsize=(8, 3), layout="constrained")
    for index, (name, width) in enumerate(WIDTHS.items()):
        axes = figure.add_subplot(1, 2, index + 1, title=name, xlim=(SNRS_DB[0], SNRS_DB[-1]))
        axes.set(xlabel="SNR in the resolution bandwidth (dB)", ylabel="share detected")
        axes.grid(alpha=0.3)
        for average in AVERAGES:
            shares = curve(average, width)
            snrs_db = SNRS_DB[: len(shares)]
            axes.plot(snrs_db, shares, ".-", label=str(average))
            half, most = np.interp([0.5, 0.9], np.maximum.accumulate(shares), snrs_db)
            print(f"{name}, average {average}: 50% at {half:.1f} dB, 90% at {most:.1f} dB")
    axes.legend(title="average", loc="lower right")
    if arguments.png:
        figure.savefig(arguments.png, dpi=90)


if __name__ == "__main__":
    main()
