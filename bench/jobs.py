# SPDX-License-Identifier: GPL-3.0-or-later
"""What each flowgraph is asked to compute, and the right answer by NumPy and SciPy."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

Array = NDArray[Any]
Samples = Callable[[int, int], Array]
"""The `count` samples of a stream from `first` on, in double precision."""

# A prime, so that no two neighbouring frames are equal.
NOISE_PERIOD = 1048573
FORMATS = {
    "cf32": (np.float32, 1),
    "cs16": (np.int16, 32768),
    "cs8": (np.int8, 128),
    "f32": (np.float32, 1),
}
TRANSFORM_TOLERANCE = 2e-6
FILTER_TOLERANCE = 5e-6
POWER_TOLERANCE = 1e-4


def parts(sample_format: str) -> int:
    return 2 if sample_format.startswith("c") else 1


@functools.cache
def noise(sample_format: str = "cf32", period: int = NOISE_PERIOD) -> Array:
    """Gaussian noise at a fifth of full scale, as [sample, part] of the format's components."""
    component, full_scale = FORMATS[sample_format]
    values = np.random.default_rng(1).standard_normal((period, parts(sample_format)), np.float32)
    return np.asarray((values / 5).clip(-0.99, 0.99) * full_scale, component)


def sample_bytes(sample_format: str) -> int:
    return parts(sample_format) * np.dtype(FORMATS[sample_format][0]).itemsize


def fill_with_noise(array: Array) -> Array:
    pattern = noise().view(np.complex64).ravel()
    flat = array.reshape(-1)
    for first in range(0, flat.size, pattern.size):
        flat[first : first + pattern.size] = pattern[: flat.size - first]
    return array


def checked_error(actual: Array, expected: Array, tolerance: float) -> float:
    """The relative RMS error. No figure is reported for a wrong output."""
    # Not linalg.norm: BLAS threads would spin on into the next measurement.
    difference = np.abs(actual.ravel() - expected.ravel())
    error = float(np.sqrt(np.sum(difference**2) / np.sum(np.abs(expected) ** 2)))
    if not error <= tolerance:
        raise RuntimeError(f"wrong output: relative error {error:.1e}, above {tolerance:.0e}")
    return error


@dataclass(frozen=True)
class Job:
    """A stream's input and output items, and what the output must be."""

    expected: Callable[[Samples, int], Array]
    """The `checked_items` output items from a given one on."""
    tolerance: float
    step: int
    """Samples in for each item out."""
    output_length: int
    output_type: type = np.complex64
    input_length: int = 1
    format: str = "cf32"
    checked_items: int = 1
    checked_values: slice | None = None
    """Of each item, where `expected` gives only some."""
    in_db: bool = False
    period: int = NOISE_PERIOD


def window(size: int) -> list[float]:
    taps: list[float] = signal.get_window("hann", size).astype(np.float32).tolist()
    return taps


def taps(count: int) -> Array:
    """Noise, so that the output has the input's level at every frequency."""
    pairs = np.random.default_rng(2).standard_normal((count, 2)) / np.sqrt(2 * count)
    return np.asarray(pairs, np.float32).view(np.complex64).ravel()


def spectra(size: int, passes: int = 1) -> Job:
    """Vectors through a Hann window, a forward transform and a shift."""
    count = 2

    def expected(samples: Samples, first: int) -> Array:
        frames = samples(first * size, count * size).reshape(count, size)
        for _ in range(passes):
            frames = fft.fftshift(fft.fft(frames * signal.get_window("hann", size)), axes=-1)
        return np.asarray(frames)

    return Job(expected, TRANSFORM_TOLERANCE, size, size, input_length=size, checked_items=count)


def powers(size: int) -> Job:
    """The squared magnitudes of `spectra`, from a stream of samples."""
    job = spectra(size)
    return replace(
        job,
        expected=lambda samples, first: np.abs(job.expected(samples, first)) ** 2,
        input_length=1,
        output_type=np.float32,
    )


def integrated(size: int, count: int, term: Callable[[Samples, int], Array], **fields: Any) -> Job:
    """Sums of `count` vectors. `term` gives those whose frames start from a sample on."""

    def expected(samples: Samples, first: int) -> Array:
        return np.asarray(term(samples, first * count * size).sum(axis=0))

    return Job(expected, POWER_TOLERANCE, count * size, size, **fields)


def hop(size: int, overlap: float) -> int:
    return size - int(overlap * size)


def welch(size: int, sample_format: str, overlap: float, average: int) -> Job:
    """Rows of mean power in dBFS."""
    frame_step = hop(size, overlap)

    def expected(samples: Samples, first: int) -> Array:
        x = samples(first * average * frame_step, (average - 1) * frame_step + size)
        with fft.set_workers(-1):
            _, power = signal.welch(
                x,
                nperseg=size,
                noverlap=size - frame_step,
                detrend=False,
                return_onesided=False,
                scaling="spectrum",
            )
        return np.fft.fftshift(power)

    step = average * frame_step
    return Job(expected, POWER_TOLERANCE, step, size, np.float32, format=sample_format, in_db=True)


def resampled(samples: Samples, response: Array, up: int = 1, down: int = 1) -> Samples:
    """The stream that `scipy.signal.upfirdn` gives."""
    wide = response.astype(np.result_type(response, np.float64))

    def read(first: int, count: int) -> Array:
        start = (first * down - len(wide) + 1) // up
        x = samples(start, (first + count - 1) * down // up - start + 1)
        stuffed = np.zeros(len(x) * up, x.dtype)
        stuffed[::up] = x
        return np.asarray(
            signal.fftconvolve(stuffed, wide)[first * down - start * up :: down][:count]
        )

    return read


def _filtered(samples: Samples, tap_count: int) -> Samples:
    return resampled(samples, taps(tap_count))


def convolution(tap_count: int) -> Job:
    count = max(8192, 4 * tap_count)
    return Job(
        lambda samples, first: _filtered(samples, tap_count)(first, count),
        FILTER_TOLERANCE,
        step=1,
        output_length=1,
        checked_items=count,
    )


def after_filter(job: Job, tap_count: int) -> Job:
    return replace(
        job, expected=lambda samples, first: job.expected(_filtered(samples, tap_count), first)
    )


def channels(count: int, prototype: Array, only: slice = np.s_[:]) -> Job:
    """A critically sampled filter bank's channels."""
    steps = 64

    def expected(samples: Samples, first: int) -> Array:
        ends = count * (first + 1 + np.arange(steps))
        past = np.array([samples(end - prototype.size, prototype.size)[::-1] for end in ends])
        folded = (past * prototype).reshape(steps, -1, count).sum(axis=1)
        return np.asarray(count * fft.ifft(folded)[:, only])

    return Job(expected, FILTER_TOLERANCE, count, len(range(count)[only]), checked_items=steps)
