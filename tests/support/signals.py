# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded inputs, and the measure of error."""

import numpy as np

FORMATS = ["cf32", "cs16", "cs8", "cu8", "f32", "s16"]


def noise(shape, dtype=np.complex64, seed=0):
    """Of unit variance."""
    random = np.random.default_rng(seed)
    values = random.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = (values + 1j * random.standard_normal(shape)) / np.sqrt(2)
    return values.astype(dtype)


def samples(format, count, seed=0):
    """Noise as a radio would deliver it, one sample along the first axis, and its values."""
    if format in ("cf32", "f32"):
        raw = noise(count, np.complex64 if format == "cf32" else np.float32, seed)
        return raw, raw.astype(np.result_type(raw, np.float64))
    dtype, offset, scale = {
        "cs16": (np.int16, 0, 32768),
        "s16": (np.int16, 0, 32768),
        "cs8": (np.int8, 0, 128),
        "cu8": (np.uint8, 127.5, 128),
    }[format]
    limits = np.iinfo(dtype)
    shape = count if format == "s16" else (count, 2)
    raw = np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = (raw.astype(float) - offset) / scale
    return raw, values if format == "s16" else values[:, 0] + 1j * values[:, 1]


def frames_of(values, size, overlap=0.0):
    return np.lib.stride_tricks.sliding_window_view(values, size)[:: size - int(overlap * size)]


def error(result, expected):
    """Relative, in the 2-norm. NaN fails every comparison."""
    assert np.shape(result) == np.shape(expected)
    return np.linalg.norm(np.ravel(result - expected)) / np.linalg.norm(np.ravel(expected))


def alike(arrays, axis):
    """From 1.16, SciPy's csd fails on a real x with a complex y, and on some unequal shapes."""
    arrays = [np.moveaxis(each, axis, -1) for each in arrays]
    outer = np.broadcast_shapes(*(each.shape[:-1] for each in arrays))
    least = np.complex64 if any(map(np.iscomplexobj, arrays)) else bool
    arrays = [each + np.zeros((*outer, 1), least) for each in arrays]
    return [np.moveaxis(each, -1, axis) for each in arrays]
