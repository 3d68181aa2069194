# SPDX-License-Identifier: GPL-3.0-or-later
"""CuPy's figures, in an interpreter that need not have GNU Radio: a line of JSON for a line."""

import importlib
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def samples_per_s(work: Callable[[], object], samples: int) -> float:
    times_s = []
    for _ in range(4):
        began = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - began)
    return samples / statistics.median(times_s[1:])


def check(actual: Any, expected: Any) -> None:
    if not np.abs(actual - expected).max() <= 1e-4 * np.abs(expected).max():
        raise RuntimeError("wrong output")


def noise(samples: int) -> Any:
    return np.resize(np.random.default_rng(1).standard_normal(1 << 21, np.float32), 2 * samples)


def round_trip(cupy: Any, batch: list[int]) -> float:
    """From a NumPy array to one that is reused."""
    x = noise(math.prod(batch)).view(np.complex64).reshape(batch)
    out = np.zeros_like(x)
    axes = tuple(range(1, x.ndim))
    rate = samples_per_s(lambda: cupy.fft.fftn(cupy.asarray(x), axes=axes).get(out=out), x.size)
    check(out[-1], np.fft.fftn(x[-1]))
    return rate


def welch(cupy: Any, size: int, hop: int, component: str, samples: int) -> float:
    """From raw pinned samples, converted on the device: CuPy at its best."""
    signal = importlib.import_module("cupyx.scipy.signal")
    raw = importlib.import_module("cupyx").empty_pinned(2 * samples, component)
    raw[:] = (20 * noise(samples)).clip(-127, 127)
    on_device = cupy.empty(raw.shape, component)
    options = {"detrend": False, "return_onesided": False, "scaling": "spectrum"}

    def power(count: int) -> Any:
        on_device.set(raw)
        x = on_device[: 2 * count].astype(np.float32, copy=False).view(np.complex64)
        return signal.welch(x, nperseg=size, noverlap=size - hop, **options)[1].get()

    x = raw[: 2 * (size + hop)].astype(float).view(complex)
    window = np.hanning(size + 1)[:-1]
    spectra = np.fft.fft([x[:size] * window, x[hop:] * window]) / window.sum()
    check(power(size + hop), np.mean(np.abs(spectra) ** 2, axis=0))
    return samples_per_s(lambda: power(samples), samples)


def welch_with_copies(cupy: Any, size: int, samples: int) -> float:
    """From a NumPy array to another, at SciPy's defaults."""
    signal = importlib.import_module("cupyx.scipy.signal")
    x = noise(samples).view(np.complex64)

    def power(x: Any) -> Any:
        return signal.welch(cupy.asarray(x), nperseg=size, return_onesided=False)[1].get()

    window = np.hanning(size + 1)[:-1]
    spectrum = np.fft.fft((x[:size] - x[:size].mean()) * window)
    check(power(x[:size]), np.abs(spectrum) ** 2 / (window @ window))
    return samples_per_s(lambda: power(x), samples)


def main() -> None:
    peers: dict[str, Callable[..., float]] = {
        "round_trip": round_trip,
        "welch": welch,
        "welch_with_copies": welch_with_copies,
    }
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, object]
        try:
            cupy = importlib.import_module("cupy")
            cupy.cuda.Device(int(request.pop("device").removeprefix("cuda:"))).use()
            reply = {"samples_per_s": peers[request.pop("peer")](cupy, **request)}
        except Exception as fault:
            reply = {"failure": repr(fault)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
