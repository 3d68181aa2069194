#!/usr/bin/python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Converts stock_spectrometer.grc, runs both versions on one file, and compares them."""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

STOCK = "stock_spectrometer"
SAMPLES = 1 << 23
TIMED_SECONDS = 1.0
TOLERANCE = 1e-5


def compiled(path: Path) -> Any:
    """The class that Companion generates from a saved flowgraph."""
    folder = path.with_suffix("")
    result = subprocess.run(["grcc", "-o", folder, path], capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"grcc failed on {path.name}:\n{result.stdout}{result.stderr}")
    return runpy.run_path(str(folder / f"{STOCK}.py"))[STOCK]


def samples_per_second(flowgraph: Any) -> float:
    """With the file read over and over, once the start is past."""
    flowgraph.source.open(flowgraph.samples, True)
    flowgraph.start()
    marks = []
    for seconds in (TIMED_SECONDS / 4, TIMED_SECONDS):
        time.sleep(seconds)
        marks.append((flowgraph.total.nitems_read(0) * flowgraph.fft_size, time.perf_counter()))
    flowgraph.stop()
    flowgraph.wait()
    samples, seconds = np.subtract(marks[1], marks[0])
    return float(samples / seconds)


def compare(folder: Path) -> None:
    shutil.copy(Path(__file__).with_name(f"{STOCK}.grc"), folder)
    command = ["convert", f"{STOCK}.grc", "-o", "converted.grc"]
    print("$ gpufft", *command, flush=True)
    subprocess.run([sys.executable, "-m", "gnuradio.gpufft", *command], cwd=folder, check=True)

    samples, spectra = str(folder / "samples.cf32"), str(folder / "spectra.f32")
    np.random.default_rng(0).standard_normal(2 * SAMPLES, np.float32).tofile(samples)
    results, rates = [], []
    for name in (STOCK, "converted"):
        make = compiled(folder / f"{name}.grc")
        flowgraph = make(samples=samples, spectra=spectra)
        flowgraph.run()
        flowgraph.sink.close()
        results.append(np.fromfile(spectra, np.float32))
        rates.append(samples_per_second(make(samples=samples, spectra=os.devnull)))

    expected, result = results
    if not 0 < len(expected) == len(result):
        sys.exit(f"Stock wrote {len(expected)} values, and the converted flowgraph {len(result)}")
    difference = np.abs(result / expected - 1).max()
    if not difference < TOLERANCE:
        sys.exit(f"The two flowgraphs disagree, by {difference:.1e} of a value")
    device = flowgraph.transform.device()
    stock, ours = np.divide(rates, 1e6)
    print(f"\nStock        {stock:.0f} MS/s, from a file in the page cache")
    print(f"Converted    {ours:.0f} MS/s on {device}, {ours / stock:.1f} times that")
    print(f"They agree   to {difference:.1e} of every value")
    if device == "cpu":
        print("No GPU was used, so both rates are this CPU's.")


def main() -> None:
    if not shutil.which("grcc"):
        print("The conversion is left out: it needs grcc, of GNU Radio Companion.")
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder))


if __name__ == "__main__":
    main()
