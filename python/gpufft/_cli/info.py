# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft info`: what is installed, and whether each device gives right answers."""

import argparse
import os
import platform
from importlib import metadata

import numpy as np
from gnuradio import gr

from .. import Transform, __version__, devices, no_gpu_reason, pinned_empty

_TOLERANCE = 2e-6
_OPTIONAL = {
    "soundfile": "WAV input",
    "matplotlib": "--png",
    "tqdm": "the progress bar",
    "PyYAML": "gpufft convert",
}


def _self_test(device: str) -> tuple[bool, str]:
    """Transforms noise from pinned memory, and compares with NumPy in double precision."""
    shape = (64, 4096)
    try:
        frames = pinned_empty(shape, np.complex64, device=device)
        frames.real, frames.imag = np.random.default_rng(0).standard_normal((2, *shape))
        got = Transform(shape[1:], device=device)(frames)
    except (RuntimeError, MemoryError) as error:
        return False, f"FAILED: {error}"
    expected = np.fft.fft(frames.astype(np.complex128))
    relative = float(np.linalg.norm(got - expected) / np.linalg.norm(expected))
    passed = relative <= _TOLERANCE
    return passed, f"{'passed' if passed else 'FAILED'}, relative error {relative:.1e}"


def _package_version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return f"not installed; {_OPTIONAL[name]} needs it"


def run(_args: argparse.Namespace) -> int:
    def say(name: str, text: str) -> None:
        print(f"{name:<13}{text}")

    say("gpufft", __version__)
    say("GNU Radio", gr.version())
    say("Python", platform.python_version())
    say("NumPy", np.__version__)
    for name in _OPTIONAL:
        say(name, _package_version(name))
    print()

    all_passed = True
    for device in devices():
        say(device.name, f"{device.description}, {device.memory_bytes / 2**30:.1f} GiB")
        passed, outcome = _self_test(device.name)
        say("", f"self-test {outcome}")
        all_passed &= passed
    if reason := no_gpu_reason():
        say("No GPU", reason)
    chosen = Transform((2,)).device()
    variable = os.environ.get("GPUFFT_DEVICE")
    say("Default", chosen + (f", as GPUFFT_DEVICE is {variable}" if variable else ""))
    return 0 if all_passed else 1
