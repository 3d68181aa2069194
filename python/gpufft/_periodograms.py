# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes arrays of any layout, type and size through the C periodogram, a block at a time."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from . import _core
from ._arrays import finish_work, library_of, new_array, view

KEPT_PLANS = 4
# Bounds one call, so that Ctrl-C is seen soon.
_CALL_POINTS = 1 << 27
# Bounds the copy that is made of an array of another layout or type.
_COPIED_POINTS = 1 << 22


class Detrend(IntEnum):
    NONE = 0
    CONSTANT = 1
    LINEAR = 2


class Result(IntEnum):
    POWER = 0
    CROSS = 1
    SPECTRUM = 2


@dataclass(frozen=True)
class Recipe:
    """A gpufft_periodogram_config, and its device."""

    window: bytes
    hop: int
    fft_size: int
    detrend: Detrend
    result: Result
    dtype: np.dtype[Any]
    one_sided: bool
    mean: bool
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
        recipe.mean,
        recipe.threads,
        recipe.device,
    )


def periodograms(recipe: Recipe, arrays: Sequence[Any]) -> Any:
    """Gives [..., frame, bin], or [..., bin] for a mean, of one or two arrays of [..., sample].

    They are broadcast together, and the shorter goes on in zeros.
    """
    library = library_of(arrays[0])
    outer = np.broadcast_shapes(*(tuple(each.shape[:-1]) for each in arrays))
    arrays = [library.broadcast_to(each, (*outer, each.shape[-1])) for each in arrays]
    samples = max(each.shape[-1] for each in arrays)
    bins = recipe.fft_size // 2 + 1 if recipe.one_sided else recipe.fft_size
    real = np.finfo(recipe.dtype).dtype
    output = new_array(
        arrays[0],
        (*outer, bins) if recipe.mean else (*outer, recipe.frames_in(samples), bins),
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
    copied = not all(_is_ready(each, recipe, samples) for each in arrays)
    most_points = _COPIED_POINTS if copied else _CALL_POINTS
    most_frames = max(most_points // max(recipe.fft_size, recipe.hop), 1)
    outer = arrays[0].shape[:-1]
    frames = math.prod(outer) * recipe.frames_in(samples)
    if frames <= most_frames:
        _run(recipe, arrays, samples, output)
    elif not outer:
        _fill_series(recipe, arrays, frames, most_frames, output)
    else:
        group = most_frames * outer[0] // frames
        for start in range(0, outer[0], max(group, 1)):
            part = slice(start, start + group) if group else start
            _fill(recipe, [each[part] for each in arrays], samples, output[part])


def _fill_series(
    recipe: Recipe, arrays: Sequence[Any], frames: int, most_frames: int, output: Any
) -> None:
    """One series that is too long for one call."""
    dtype = np.result_type(view("output", output).dtype, np.float64)
    if recipe.mean:
        mean = new_array(output, tuple(output.shape), dtype)
        mean[...] = 0
    for first in range(0, frames, most_frames):
        count = min(most_frames, frames - first)
        start, samples = first * recipe.hop, (count - 1) * recipe.hop + recipe.frame_size
        pieces = [each[start : start + samples] for each in arrays]
        _run(recipe, pieces, samples, output if recipe.mean else output[first : first + count])
        if recipe.mean:
            mean += output * (count / frames)
    if recipe.mean:
        output[...] = mean


def _is_ready(array: Any, recipe: Recipe, samples: int) -> bool:
    seen = view("x", array)
    return seen.contiguous and seen.dtype == recipe.dtype and seen.shape[-1] == samples


def _made_ready(array: Any, recipe: Recipe, samples: int) -> Any:
    if _is_ready(array, recipe, samples):
        return array
    copy, length = new_array(array, (*array.shape[:-1], samples), recipe.dtype), array.shape[-1]
    copy[..., :length] = array
    copy[..., length:] = 0
    return copy


def _run(recipe: Recipe, arrays: Sequence[Any], samples: int, output: Any) -> None:
    ready = [view("x", _made_ready(each, recipe, samples)) for each in arrays]
    finish_work(output)
    plan_for(recipe, os.getpid()).run(
        ready[0].address,
        ready[1].address if ready[1:] else 0,
        math.prod(ready[0].shape[:-1]),
        samples,
        view("output", output).address,
    )
