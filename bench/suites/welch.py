# SPDX-License-Identifier: GPL-3.0-or-later
"""SciPy's calls on long arrays, at SciPy's defaults unless a case names a size."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import scipy.signal
from gnuradio import gpufft

from .. import jobs
from ..jobs import Array
from ..report import Row
from ..setting import Case, NoGpu, Setting, on_cpu
from ..timing import clocked, median_s

GPU_SAMPLES = 1 << 28
# SciPy needs ten times its input's memory, so it gets no more than this.
CPU_SAMPLES = 1 << 24
RUNS = 5
SERIES, SHORT_SAMPLES = 16, 1024


def noise(setting: Setting, dtype: str) -> Array:
    samples = setting.size(GPU_SAMPLES if setting.on_gpu else CPU_SAMPLES, 1 << 14)
    x = jobs.fill_with_noise(np.empty(samples, np.complex64))
    return (x if np.dtype(dtype).kind == "c" else x.real).astype(dtype, copy=False)


def rate(call: Callable[[Any], Any], x: Any) -> float:
    """The first call makes the plans, and is left out."""
    times_s = []
    for _ in range(1 + RUNS):
        began = perf_counter()
        call(x)
        times_s.append(perf_counter() - began)
    return float(x.size / median(times_s[1:]) / 1e9)


def caller(library: Any, name: str, size: int, **options: Any) -> Callable[[Any], Any]:
    def call(x: Any) -> Any:
        arrays = (x[1:], x[:-1]) if name == "csd" else (x,)
        one_sided = x.dtype.kind == "f"
        function = getattr(library, name)
        return function(*arrays, nperseg=size, return_onesided=one_sided, **options)[-1]

    return call


def on_host(name: str, dtype: str, size: int, setting: Setting) -> Row:
    x = noise(setting, dtype)
    ours = caller(gpufft, name, size, device=setting.device, nthreads=1)
    scipys, piece = caller(scipy.signal, name, size), x[:CPU_SAMPLES]
    error = jobs.checked_error(ours(piece), scipys(piece), jobs.POWER_TOLERANCE)
    row = Row(rate(ours, x), "GS/s", error, device=setting.device)
    judged = (name, dtype) == ("welch", "complex64")
    target = (50 if setting.on_gpu else 4) if judged else None
    setting.beside_peer(row, "SciPy", partial(rate, scipys, piece), target)
    if judged:
        setting.beside_bus(row, 8, None, down=False)
        request = {"peer": "welch_with_copies", "size": size, "samples": len(x)}
        setting.beside_cupy(row, "CuPy's, with its copies", 3, **request)
    return row


def with_options(name: str, target: float | None, options: dict[str, Any], setting: Setting) -> Row:
    """Along axis 0, the samples of several series alternate."""
    x = noise(setting, "complex64")[:CPU_SAMPLES]
    x = x.reshape(-1, SERIES) if "axis" in options else x
    ours = caller(gpufft, name, 256, device=setting.device, nthreads=1, **options)
    scipys = caller(scipy.signal, name, 256, **options)
    piece = x[: max(len(x) // 4, 1024)]
    error = jobs.checked_error(ours(piece), scipys(piece), jobs.POWER_TOLERANCE)
    row = Row(rate(ours, x), "GS/s", error, device=setting.device)
    setting.beside_peer(row, "SciPy", partial(rate, scipys, piece), target if setting.on_gpu else 1)
    return row


def short(setting: Setting) -> Row:
    x = jobs.noise("f32")[:SHORT_SAMPLES, 0]
    ours, scipys = (
        caller(gpufft, "welch", 256, device=setting.device),
        caller(scipy.signal, "welch", 256),
    )

    def microseconds(call: Callable[[Any], Any]) -> float:
        return 1e6 * median_s(
            clocked(lambda count: [call(x) for _ in range(count)]), setting.seconds
        )

    error = jobs.checked_error(ours(x), scipys(x), jobs.POWER_TOLERANCE)
    row = Row(microseconds(ours), "us", error, device=setting.device)
    setting.beside_peer(row, "SciPy", partial(microseconds, scipys), 1)
    return row


def on_device(size: int, setting: Setting) -> Row:
    """CuPy must be in this interpreter."""
    if not setting.on_cuda:
        raise NoGpu
    setting.cuda.call("synchronize")
    cupy, signal = map(importlib.import_module, ("cupy", "cupyx.scipy.signal"))
    ours, theirs = caller(gpufft, "welch", size), caller(signal, "welch", size)
    with cupy.cuda.Device(int(setting.device.removeprefix("cuda:"))):
        x = cupy.asarray(noise(setting, "complex64"))
        error = jobs.checked_error(ours(x).get(), theirs(x).get(), jobs.POWER_TOLERANCE)
        row = Row(rate(lambda x: ours(x).get(), x), "GS/s", error, device=setting.device)
        measure = partial(rate, lambda x: theirs(x).get(), x)
        setting.beside_peer(row, "CuPy's", measure, 2, on_cpu=False)
    return row


_WITH_OPTIONS: dict[str, Case] = {
    "median": partial(with_options, "welch", 20, {"average": "median"}),
    "axis-0": partial(with_options, "welch", 20, {"axis": 0}),
    "csd-median": partial(with_options, "csd", None, {"average": "median"}),
    "spectrogram-axis-0": partial(with_options, "spectrogram", None, {"axis": 0}),
    "short": short,
}
CASES: dict[str, Case] = {
    **_WITH_OPTIONS,
    **{f"cpu/{name}": on_cpu(case) for name, case in _WITH_OPTIONS.items()},
    **{f"numpy/{size}": partial(on_host, "welch", "complex64", size) for size in (256, 4096)},
    **{
        f"cupy/{size}": partial(on_device, size)
        for size in (256, 4096)
        if importlib.util.find_spec("cupy")
    },
    "cpu/256": on_cpu(partial(on_host, "welch", "complex64", 256)),
    "cpu/4096": on_cpu(partial(on_host, "welch", "complex64", 4096)),
    "cpu/float64": on_cpu(partial(on_host, "welch", "float64", 256)),
    "cpu/csd": on_cpu(partial(on_host, "csd", "complex64", 256)),
    "cpu/spectrogram": on_cpu(partial(on_host, "spectrogram", "complex64", 256)),
}
