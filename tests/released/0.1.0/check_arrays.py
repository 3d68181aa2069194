# SPDX-License-Identifier: GPL-3.0-or-later
"""The Python module outside a flowgraph."""

import re

import numpy as np
import pytest
from gnuradio import gpufft
from scene import assert_close, samples


def test_version_and_devices():
    assert re.match(r"\d+\.\d+\.\d+", gpufft.__version__)
    found = gpufft.devices()
    assert all(isinstance(each, gpufft.DeviceInfo) for each in found)
    (cpu,) = [each for each in found if each.name == "cpu"]
    assert cpu.description and cpu.memory_bytes > 0
    assert (gpufft.no_gpu_reason() == "") == found[0].name.startswith("cuda")


def test_sizes():
    assert (gpufft.optimal_size(1009), gpufft.optimal_size(n=11)) == (1024, 12)
    classes = [gpufft.size_class(210), gpufft.size_class(254), gpufft.size_class(n=131)]
    assert classes == ["small_primes", "other_primes", "bluestein"]
    with pytest.raises(ValueError):
        gpufft.optimal_size(2**64 - 1)


def test_complex_transforms():
    x = samples()[:120].reshape(2, 6, 10)
    assert_close(gpufft.Transform(10)(x), np.fft.fft(x))
    inverse = gpufft.Transform(
        shape=(6, 10), kind="c2c", dtype="float32", forward=False, nthreads=2, device="cpu"
    )
    assert inverse.device() == "cpu"
    out = gpufft.pinned_empty(x.shape, np.complex64)
    assert inverse(x=x, out=out) is out
    assert_close(out, 60 * np.fft.ifft2(x))


def test_real_transforms():
    x = gpufft.pinned_empty(shape=(3, 4, 5), dtype="float64", device="auto")
    x.flat = samples().real[:60]
    half = gpufft.Transform(x.shape, kind="r2c", dtype="float64")(x)
    np.testing.assert_allclose(half, np.fft.rfftn(x), atol=1e-12)
    back = np.empty_like(x)
    gpufft.Transform(x.shape, kind="c2r", dtype=np.float64)(half, back)
    np.testing.assert_allclose(back, 60 * x, atol=1e-12)


def test_the_kinds_of_error():
    with pytest.raises(ValueError):
        gpufft.Transform(8)(np.zeros(7))
    with pytest.raises(ValueError):
        gpufft.fft_vcc(0, True, [])
    with pytest.raises(RuntimeError):
        gpufft.Transform(8, device="cuda:999")
    with pytest.raises(RuntimeError):
        gpufft.fft_vcc(8, True, [], device="cuda:999")
