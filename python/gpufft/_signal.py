# SPDX-License-Identifier: GPL-3.0-or-later
"""`welch`, `csd` and `spectrogram`: what SciPy's arguments mean, and the shapes of its results."""

from __future__ import annotations

import functools
import math
import os
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import NDArray

from ._arrays import copy_beside, dtype_of, gpu_of, library_of, on_device_of, to_numpy, view
from ._base import thread_count
from ._periodograms import KEPT_PLANS, Detrend, Recipe, Result, periodograms
from ._sizes import whole_number

_Detrend = Union[str, bool, Callable[[Any], Any], None]

_LARGEST_FRAME = 1 << 26
# One core transforms so many points in the time of a round trip to a GPU.
_FEW_POINTS = 1 << 14
_DETRENDS = {
    "constant": Detrend.CONSTANT,
    "linear": Detrend.LINEAR,
    "c": Detrend.CONSTANT,
    "l": Detrend.LINEAR,
}


def welch(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: _Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
    *,
    nthreads: int | None = None,
    device: str = "auto",
) -> tuple[Any, Any]:
    """The frequencies and the power spectrum of `x`, as `scipy.signal.welch` gives them.

    `x` may be of NumPy, CuPy or PyTorch, and the results are of the same library and device.
    Double precision stays double. On the CPU, `nthreads` threads share the work: by default,
    one for each core.
    """
    how = _How(fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis)
    return _averaged([x], how, average, nthreads, device)


def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: _Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
    *,
    nthreads: int | None = None,
    device: str = "auto",
) -> tuple[Any, Any]:
    """The frequencies and the cross spectrum of `x` and `y`, as `scipy.signal.csd` gives them.

    Both arrays must be of one library and on one device. The rest is as for `welch`.
    """
    how = _How(fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis)
    return _averaged([x] if y is x else [x, y], how, average, nthreads, device)


def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: _Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
    *,
    nthreads: int | None = None,
    device: str = "auto",
) -> tuple[Any, Any, Any]:
    """The frequencies, the times and the spectra of `x`, as `scipy.signal.spectrogram` gives them.

    Arrays, precision, `nthreads` and `device` are as for `welch`.
    """
    _require_one_of("mode", mode, ("psd", "complex", "magnitude", "angle", "phase"))
    (x,) = _arrays([x], axis)
    if 0 in x.shape:
        nothing = copy_beside(x, np.empty(x.shape))
        return nothing, nothing, nothing
    how = _How(fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis)
    result = Result.POWER if mode == "psd" else Result.SPECTRUM
    recipe = _recipe([x], how, 8, result, nthreads, device, stacklevel=3)
    library = library_of(x)
    with on_device_of(x):
        spectra = _spectra([x], how, recipe, _detrend_all)
        if mode == "magnitude":
            spectra = library.abs(spectra)
        elif mode in ("angle", "phase"):
            spectra = library.angle(spectra)
        if mode == "phase":
            turns = library.round((spectra[..., 1:] - spectra[..., :-1]) / (2 * math.pi))
            spectra[..., 1:] -= library.cumsum(turns, -1) * (2 * math.pi)
    times = (recipe.frame_size / 2 + recipe.hop * np.arange(spectra.shape[-2])) / float(fs)
    spectra = _moved(spectra, -1, axis % x.ndim)
    return copy_beside(x, _frequencies(recipe, fs)), copy_beside(x, times), spectra


class _How(NamedTuple):
    """The arguments that all three functions take."""

    fs: float
    window: Any
    nperseg: int | None
    noverlap: int | None
    nfft: int | None
    detrend: _Detrend
    return_onesided: bool
    scaling: str
    axis: int


def _require_one_of(argument: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{argument} must be one of {', '.join(choices)}, not {value!r}")


def _arrays(given: Sequence[Any], axis: int) -> list[Any]:
    arrays = []
    for name, each in zip("xy", given):
        seen = view(name, each)
        of_numpy = library_of(each) is np
        if of_numpy and seen.stream is not None:
            raise ValueError(f"{name} on the device must be an array of CuPy or PyTorch")
        if seen.dtype.kind not in "biufc" or seen.dtype.char in "gG":
            raise ValueError(f"{name} must hold numbers of at most 64 bits, not {seen.dtype}")
        if not -len(seen.shape) <= axis < len(seen.shape):
            raise ValueError(f"axis {axis} is not an axis of {name}, whose shape is {seen.shape}")
        arrays.append(seen.array if of_numpy else each)
    if arrays[1:] and len({(library_of(each), gpu_of(each)) for each in arrays}) > 1:
        raise ValueError("x and y must be arrays of one library, and on one device")
    return arrays


def _averaged(
    given: Sequence[Any], how: _How, average: str, nthreads: int | None, device: str
) -> tuple[Any, Any]:
    _require_one_of("average", average, ("mean", "median"))
    arrays = _arrays(given, how.axis)
    x, shapes = arrays[0], [tuple(_moved(each, how.axis, -1).shape) for each in arrays]
    try:
        outer = (
            np.broadcast_shapes(shapes[0][:-1], shapes[1][:-1]) if arrays[1:] else shapes[0][:-1]
        )
    except ValueError:
        raise ValueError(f"x and y cannot be broadcast together, but for axis {how.axis}") from None
    if any(0 in shape for shape in shapes):
        empty = np.empty((*outer, min(shape[-1] for shape in shapes)))
        nothing = copy_beside(x, np.moveaxis(empty, -1, how.axis))
        return nothing, nothing
    result = Result.CROSS if arrays[1:] else Result.POWER
    recipe = _recipe(arrays, how, 2, result, nthreads, device, stacklevel=4)
    with on_device_of(x):
        spectra = _spectra(arrays, how, recipe._replace(average=average), _detrend_as_csd)
    return copy_beside(x, _frequencies(recipe, how.fs)), _moved(spectra, -1, how.axis)


def _moved(array: Any, axis: int, to: int) -> Any:
    """`moveaxis`, which takes a short call a tenth of its time even when nothing moves."""
    return library_of(array).moveaxis(array, axis, to) if (axis - to) % array.ndim else array


def _scaled(taps: NDArray[np.float64], fs: float, scaling: str) -> bytes:
    gain = math.sqrt(fs * (taps @ taps)) if scaling == "density" else abs(taps.sum())
    return bytes((taps / gain).data)


@functools.lru_cache(KEPT_PLANS)
def _named_window(window: Any, size: int, fs: float, scaling: str) -> bytes:
    """A long window takes the host longer to make than a GPU takes to use it."""
    # SciPy takes long to import.
    from scipy.signal import get_window

    return _scaled(np.asarray(get_window(window, size), np.float64), fs, scaling)


def _window(how: _How, samples: int, stacklevel: int) -> bytes:
    """Its taps as doubles, which carry the result's scale."""
    fs = float(how.fs)
    if not 0 < fs < math.inf:
        raise ValueError(f"fs must be above 0 and finite, not {how.fs}")
    _require_one_of("scaling", how.scaling, ("density", "spectrum"))
    size = 256 if how.nperseg is None else whole_number("nperseg", int(how.nperseg), 1)
    if isinstance(how.window, (str, tuple)):
        if size > samples:
            warnings.warn(
                f"nperseg = {size} is greater than input length = {samples},"
                f" using nperseg = {samples}",
                stacklevel=stacklevel + 1,
            )
            size = samples
        if size > _LARGEST_FRAME:
            raise ValueError(f"nperseg must be at most {_LARGEST_FRAME}, not {size}")
        can_keep = isinstance(how.window, str) or all(
            isinstance(part, Hashable) for part in how.window
        )
        make = _named_window if can_keep else _named_window.__wrapped__
        return make(how.window, size, fs, how.scaling)
    taps = to_numpy(how.window)
    if taps.ndim != 1 or taps.dtype.kind not in "biuf":
        raise ValueError("window must be a name, a tuple, or real numbers along one axis")
    if not 1 <= len(taps) <= samples:
        raise ValueError(f"window must have from 1 tap to the input's {samples}, not {len(taps)}")
    if how.nperseg is not None and size != len(taps):
        raise ValueError(f"nperseg must be the length of window, {len(taps)}, not {size}")
    return _scaled(taps.astype(np.float64), fs, how.scaling)


def _recipe(
    arrays: Sequence[Any],
    how: _How,
    overlap_divisor: int,
    result: Result,
    nthreads: int | None,
    device: str,
    stacklevel: int,
) -> Recipe:
    window = _window(how, max(each.shape[how.axis] for each in arrays), stacklevel)
    size = len(window) // 8
    fft_size = size if how.nfft is None else int(how.nfft)
    if not size <= fft_size <= _LARGEST_FRAME:
        raise ValueError(f"nfft must be from nperseg, {size}, to {_LARGEST_FRAME}, not {fft_size}")
    overlap = size // overlap_divisor if how.noverlap is None else int(how.noverlap)
    if overlap >= size:
        raise ValueError(f"noverlap must be less than nperseg, {size}, not {overlap}")

    detrend = Detrend.NONE
    if how.detrend and not callable(how.detrend):
        if not isinstance(how.detrend, str) or how.detrend not in _DETRENDS:
            raise ValueError(
                f"detrend must be constant, linear, False or a function, not {how.detrend!r}"
            )
        detrend = _DETRENDS[how.detrend]

    dtype = np.result_type(*map(dtype_of, arrays), np.float32)
    if how.return_onesided and dtype.kind == "c":
        warnings.warn(
            "Input data is complex, switching to return_onesided=False", stacklevel=stacklevel
        )
    values = sum(math.prod(each.shape) for each in arrays)
    return Recipe(
        window=window,
        hop=size - overlap,
        fft_size=fft_size,
        detrend=detrend,
        result=result,
        dtype=dtype,
        one_sided=bool(how.return_onesided) and dtype.kind == "f",
        average="",
        threads=thread_count() if nthreads is None else whole_number("nthreads", nthreads, 1),
        device=_device_for(arrays[0], device, values // (size - overlap) * fft_size),
    )


def _device_for(array: Any, device: str, points: int) -> str:
    gpu = gpu_of(array)
    if gpu and device not in ("auto", "cuda", gpu):
        raise ValueError(f"x is on {gpu}, so device must be that or auto, not {device!r}")
    free = device == "auto" and not os.environ.get("GPUFFT_DEVICE")
    return gpu or ("cpu" if free and points <= _FEW_POINTS else device)


def _detrend_all(function: Callable[[Any], Any], frames: Any, axis: int) -> Any:
    """The function is given all frames at once, and finds each along `axis`."""
    return np.moveaxis(function(np.moveaxis(frames, -1, axis)), axis, -1)


def _detrend_as_csd(function: Callable[[Any], Any], frames: Any, axis: int) -> Any:
    """The function was written for the user's SciPy, which from 1.16 gives a frame at a time."""
    import scipy

    if np.lib.NumpyVersion(scipy.__version__) < "1.16.0":
        return _detrend_all(function, frames, axis)
    return np.stack([function(frame.copy()) for frame in np.moveaxis(frames, -2, 0)], -2)


def _spectra(arrays: Sequence[Any], how: _How, recipe: Recipe, detrend: Callable[..., Any]) -> Any:
    library = library_of(arrays[0])
    arrays = [_moved(each, how.axis, -1) for each in arrays]
    if not callable(how.detrend):
        return periodograms(recipe, arrays)
    if library is not np:
        raise ValueError("detrend may be a function only for NumPy's arrays")
    samples = max(each.shape[-1] for each in arrays)
    series = []
    for each in arrays:
        if missing := samples - each.shape[-1]:
            each = np.pad(each, [(0, 0)] * (each.ndim - 1) + [(0, missing)])
        frames = np.lib.stride_tricks.sliding_window_view(each, recipe.frame_size, -1)
        frames = detrend(how.detrend, frames[..., :: recipe.hop, :], how.axis)
        series.append(frames.reshape(*each.shape[:-1], -1))
    return periodograms(recipe._replace(hop=recipe.frame_size), series)


def _frequencies(recipe: Recipe, fs: float) -> NDArray[Any]:
    spread = np.fft.rfftfreq if recipe.one_sided else np.fft.fftfreq
    return spread(recipe.fft_size, 1 / float(fs))
