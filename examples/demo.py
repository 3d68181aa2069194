#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a signal through gpufft.fft_vcc, draws demo.png, sweeps a radio and converts a flowgraph.

Usage: demo.py [RECORDING] [any flags of `gpufft spectrum`, such as --rate 2.4M]
Without a recording, it makes a scene. The radio is a simulated one.
"""

import argparse
import contextlib
import logging
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import convert_and_compare
import numpy as np
from gnuradio import blocks, fft, gpufft, gr
from gnuradio.gpufft._cli import arguments
from gnuradio.gpufft._cli import main as gpufft_command
from numpy.typing import NDArray

FFT_SIZE = 1024
MOST_SAMPLES = 1 << 21
TIMED_SECONDS = 1.0
SCENE_RATE_HZ = 2e6
WATCH = (
    "watch soapy:driver=gpufft_sim --center 101.7M --rate 4.8M --exclude-dc 20k --step 0.1 "
    "--channels 100.1M:200k,103.3M:200k --store build/demo.db --out build/demo-iq --port 8073"
)

Samples = NDArray[np.complex64]


def make_scene() -> Samples:
    """One second of noise, with a carrier, an FM signal, a hopper, a sweep and three clicks."""
    rng = np.random.default_rng(0)
    t = np.arange(int(SCENE_RATE_HZ)) / SCENE_RATE_HZ
    scene = 0.01 * rng.standard_normal(2 * len(t)).view(np.complex128)

    def add(level: float, start_s: float, length_s: float, *hz: float, fm_hz: float = 0) -> None:
        """Its frequency runs from the first of `hz` to the last. Soft edges keep it narrow."""
        part = slice(*np.searchsorted(t, (start_s, start_s + length_s)))
        since = t[part] - start_s
        freq_hz = np.linspace(hz[0], hz[-1], len(since)) + fm_hz * np.sin(2 * np.pi * 4 * since)
        edges = np.minimum(1, np.minimum(since, length_s - since) / min(1e-3, length_s / 2))
        phase = 2 * np.pi * np.cumsum(freq_hz) / SCENE_RATE_HZ
        scene[part] += level * np.sin(np.pi / 2 * edges) ** 2 * np.exp(1j * phase)

    add(0.1, 0, 1, -750e3)
    add(0.02, 0, 1, -500e3, fm_hz=40e3)
    for index, channel in enumerate(rng.permutation(12) % 6):
        add(0.03, 0.03 + 0.08 * index, 0.05, -250e3 + 80e3 * channel)
    add(0.02, 0.25, 0.5, 300e3, 600e3)
    for start_s in (0.15, 0.5, 0.85):
        add(0.2, start_s, 300e-6, 700e3, 900e3)
    return scene.astype(np.complex64)


def read_start(args: argparse.Namespace) -> tuple[Samples, float]:
    """The recording's first samples, as whole frames, and its rate."""
    with gpufft.open_recording(args.input, **arguments.input_keywords(args)) as recording:
        if recording.samples is None:
            sys.exit("demo: the recording is read twice, so it must be a file")
        samples = recording.read(0, MOST_SAMPLES).astype(np.complex64)
    return np.pad(samples, (0, -len(samples) % FFT_SIZE)), recording.sample_rate


def run_flowgraph(samples: Samples, rate_hz: float, device: str) -> None:
    """Runs the samples through, then times the block between neighbours that cost little."""
    source = blocks.vector_source_c(samples, False, FFT_SIZE)
    transform = gpufft.fft_vcc(FFT_SIZE, True, fft.window.hann(FFT_SIZE), True, device=device)
    power = blocks.complex_to_mag_squared(FFT_SIZE)
    spectra = blocks.vector_sink_f(FFT_SIZE)
    graph = gr.top_block()
    graph.connect(source, transform, power, spectra)
    graph.run()
    fault = transform.error()

    graph.disconnect_all()
    frame_bytes = gr.sizeof_gr_complex * FFT_SIZE
    graph.connect(blocks.null_source(frame_bytes), transform, blocks.null_sink(frame_bytes))
    graph.start()
    before, started_s = transform.nitems_written(0), time.perf_counter()
    time.sleep(TIMED_SECONDS)
    speed = (transform.nitems_written(0) - before) * FFT_SIZE / (time.perf_counter() - started_s)
    graph.stop()
    graph.wait()
    if fault := fault or transform.error():
        raise RuntimeError(fault)

    strongest = np.reshape(spectra.data(), (-1, FFT_SIZE)).sum(axis=0).argmax()
    offset_hz = (strongest - FFT_SIZE // 2) * rate_hz / FFT_SIZE
    print(f"Flowgraph    source -> gpufft.fft_vcc({FFT_SIZE}) -> power -> sink")
    print(f"Ran on       {transform.device()}, at {speed / 1e6:.0f} MS/s from a null source")
    print(f"Strongest    {offset_hz / 1e3:+.1f} kHz from the centre\n", flush=True)


def sweep(device: str) -> None:
    """Without SoapySDR, the command says what to install, and the demo goes on."""
    words = ["scan", "soapy:driver=gpufft_sim", "--range", "88M:108M", "--sweeps", "2"]
    print("\n$ gpufft", *words, flush=True)
    gpufft_command([*words, "--device", device])


def demo(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="demo")
    arguments.add_spectrum_arguments(parser)
    args = parser.parse_args(argv)
    # The command repeats the reader's warnings and errors below, in the words of its flags.
    logging.disable()
    try:
        with contextlib.suppress(ImportError, OSError, ValueError):
            run_flowgraph(*read_start(args), args.device)
    except RuntimeError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    logging.disable(logging.NOTSET)

    picture = args.png or Path("demo.png")
    status: int = gpufft_command(["spectrum", "--png", str(picture), *argv])
    if status == 0:
        sweep(args.device)
        print(flush=True)
        if args.device != "auto":
            os.environ["GPUFFT_DEVICE"] = args.device
        convert_and_compare.main()
        print(f"\nThe picture is {picture.resolve()}")
        print("\nTo see the simulated radio in a browser, run this and open the printed address:")
        print(f"  ./dev run gpufft {WATCH}")
    return status


def main(argv: list[str]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if "-h" in argv or "--help" in argv:
        print(__doc__)
        return 0
    if argv and not argv[0].startswith("--"):
        return demo(argv)
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.cf32")
        make_scene().tofile(scene)
        return demo([str(scene), "--rate", str(SCENE_RATE_HZ), "--center", "433.92M", *argv])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
