# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes arrays of any layout, type and size through the C periodogram, a block at a time."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import View, dtype_of, finish_work, library_of, new_array, view

KEPT_PLANS = 4
# Bounds one call, so that Ctrl-C is seen soon.
_CALL_POINTS = 1 << 27
# Bounds the copy that is made of an array of another layout or type.
_COPIED_POINTS = 1 << 22
# So many series whose samples alternate are copied together, since they share lines of the cache.
_ALTERNATING_SERIES = 16


class Detrend(IntEnum):
    NONE = 0
    CONSTANT = 1
    LINEAR = 2


class Result(IntEnum):
    POWER = 0
    CROSS = 1
    SPECTRUM = 2


class Recipe(NamedTuple):
    """A gpufft_periodogram_config, and its device."""

    window: bytes
    hop: int
    fft_size: int
    detrend: Detrend
    result: Result
    dtype: np.dtype[Any]
    one_sided: bool
    average: str
    """mean or median, or empty for a spectrum of each frame."""
    threads: int
    device: str

    @property
    def frame_size(self) -> int:
        return len(self.window) // 8

    def frames_in(self, samples: int) -> int:
        return (samples - self.frame_size) // self.hop + 1


@functools.lru_cache(KEPT_PLANS)
def plan_for(recipe: Recipe, process: int) -> _core.Periodogram:
    """A forked child makes plans of its own."""
    return _core.Periodogram(
        np.frombuffer(recipe.window),
        recipe.hop,
        recipe.fft_size,
        recipe.detrend,
        recipe.result,
        np.finfo(recipe.dtype).bits == 64,
        recipe.dtype.kind == "f",
        recipe.one_sided,
        recipe.average == "mean",
        recipe.average == "median",
        recipe.threads,
        recipe.device,
    )


def periodograms(recipe: Recipe, arrays: Sequence[Any]) -> Any:
    """Gives [..., frame, bin], or [..., bin] for an average, of one or two arrays of [..., sample].

    They are broadcast together, and the shorter goes on in zeros.
    """
    outer = tuple(arrays[0].shape[:-1])
    if tuple(arrays[-1].shape[:-1]) != outer:
        outer = np.broadcast_shapes(outer, tuple(arrays[-1].shape[:-1]))
        arrays = [library_of(each).broadcast_to(each, (*outer, each.shape[-1])) for each in arrays]
    samples = max(each.shape[-1] for each in arrays)
    bins = recipe.fft_size // 2 + 1 if recipe.one_sided else recipe.fft_size
    real = np.finfo(recipe.dtype).dtype
    output = new_array(
        arrays[0],
        (*outer, bins) if recipe.average else (*outer, recipe.frames_in(samples), bins),
        real if recipe.result is Result.POWER else np.result_type(real, np.complex64),
    )
    try:
        _fill(recipe, arrays, samples, output)
    except RuntimeError:
        # A plan that has met a fault refuses all further work.
        plan_for.cache_clear()
        raise
    return output


def _fill(recipe: Recipe, arrays: Sequence[Any], samples: int, output: Any) -> None:
    seen = [view("x", each) for each in arrays]
    copied = not all(_is_ready(each, recipe, samples) for each in seen)
    most_points = _COPIED_POINTS if copied else _CALL_POINTS
    most_frames = max(most_points // max(recipe.fft_size, recipe.hop), 1)
    outer = seen[0].shape[:-1]
    frames = math.prod(outer) * recipe.frames_in(samples)
    together = _ALTERNATING_SERIES if recipe.average == "mean" and _alternate(seen[0]) else 0
    # A median needs all frames of a series at once.
    if frames <= most_frames or (not outer and recipe.average == "median"):
        _run(recipe, seen, samples, output)
    elif math.prod(outer) <= together or not outer:
        _fill_in_time(recipe, arrays, samples, max(most_frames // math.prod(outer), 1), output)
    else:
        group = max(most_frames * outer[0] // frames, together // math.prod(outer[1:]))
        for start in range(0, outer[0], max(group, 1)):
            part = slice(start, start + group) if group else start
            _fill(recipe, [each[part] for each in arrays], samples, output[part])


def _fill_in_time(
    recipe: Recipe, arrays: Sequence[Any], samples: int, most_frames: int, output: Any
) -> None:
    """Series that are too long for one call. Only for a mean may they be several."""
    dtype, frames = np.result_type(dtype_of(output), float), recipe.frames_in(samples)
    if recipe.average:
        mean = new_array(output, tuple(output.shape), dtype)
        mean[...] = 0
    for first in range(0, frames, most_frames):
        count = min(most_frames, frames - first)
        start, length = first * recipe.hop, (count - 1) * recipe.hop + recipe.frame_size
        pieces = [view("x", each[..., start : start + length]) for each in arrays]
        _run(recipe, pieces, length, output if recipe.average else output[first : first + count])
        if recipe.average:
            mean += output * (count / frames)
    if recipe.average:
        output[...] = mean


def _alternate(series: View) -> bool:
    """Whether a sample on the host lies nearer to the next series than to the next of its own."""
    strides: tuple[int, ...] = series.array.strides if series.stream is None else ()
    return len(strides) > 1 and 0 < abs(strides[-2]) < abs(strides[-1])


def _is_ready(series: View, recipe: Recipe, samples: int) -> bool:
    return series.contiguous and series.dtype == recipe.dtype and series.shape[-1] == samples


def _converted(series: View, recipe: Recipe, samples: int) -> View:
    """On a GPU it is then ready. On the host it only has a type that the C code can lay out."""
    if series.stream is None:
        known = series.dtype == recipe.dtype or (series.dtype == "i2" and recipe.dtype == "f4")
        return series if known else view("x", series.array.astype(recipe.dtype))
    if _is_ready(series, recipe, samples):
        return series
    copy = new_array(series.array, (*series.shape[:-1], samples), recipe.dtype)
    copy[..., : series.shape[-1]] = series.array
    copy[..., series.shape[-1] :] = 0
    return view("x", copy)


def _run(recipe: Recipe, given: Sequence[View], samples: int, output: Any) -> None:
    x, *y = arrays = [_converted(each, recipe, samples) for each in given]
    finish_work(output)
    plan, address = plan_for(recipe, os.getpid()), view("output", output).address
    if all(_is_ready(each, recipe, samples) for each in arrays):
        plan.run(x.address, y[0].address if y else 0, math.prod(x.shape[:-1]), samples, address)
    else:
        plan.run_strided(x.array, y[0].array if y else None, samples, address)
