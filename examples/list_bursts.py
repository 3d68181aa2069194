#!/usr/bin/python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists the bursts of a recording, and reads the samples of the strongest, with no flowgraph.

Usage: list_bursts.py [RECORDING]
Without a recording, it makes one.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from gnuradio import gpufft


def make_recording(folder: Path) -> Path:
    """A second of noise with two bursts, under a name that gives its centre and its rate."""
    samples = 0.01 * np.random.default_rng(0).standard_normal(500_000).view(np.complex128)
    for start, offset_hz, amplitude in ((50_000, -40e3, 0.05), (150_000, 62.5e3, 0.2)):
        phase = 2 * np.pi * offset_hz / 250e3 * np.arange(25_000)
        samples[start : start + len(phase)] += amplitude * np.exp(1j * phase)
    path = folder / "door_433.92M_250k.cf32"
    samples.astype(np.complex64).tofile(path)
    return path


def list_bursts(path: Path) -> None:
    with gpufft.open_recording(path) as recording:
        found = gpufft.analyze(recording)
        print(f"{found.duration_s:g} s, with a noise floor of {found.noise_floor:.1f} {found.unit}")
        for burst in found.bursts:
            start_s = burst.sample_start / found.sample_rate
            print(f"{start_s:.2f} s: {burst.peak_freq_hz / 1e6:.3f} MHz, {burst.level:.0f} dBFS")
        if len(found.bursts) == 0:
            return
        strongest = found.bursts[found.bursts.level.argmax()]
        samples = recording.read(strongest.sample_start, strongest.sample_count)

    closer = gpufft.analyze(samples, sample_rate=found.sample_rate, fft_size=len(samples))
    print(f"The strongest peaks {closer.freq_hz[closer.mean.argmax()]:+.0f} Hz from the centre")


def main(argv: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        list_bursts(Path(argv[0]) if argv else make_recording(Path(folder)))


if __name__ == "__main__":
    main(sys.argv[1:])
