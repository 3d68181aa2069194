# SPDX-License-Identifier: GPL-3.0-or-later
"""welch, csd and spectrogram, held to SciPy's in double precision."""

import ctypes
import inspect
import os
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import scipy.signal
from doubles import has_doubles, require_doubles
from gnuradio import gpufft
from gnuradio.gpufft import _periodograms
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from signals import alike, error, noise

FUNCTIONS = ["welch", "csd", "spectrogram"]
TYPES = ["float32", "complex64", "float64", "complex128", "int16", "uint8", "int64", ">f4"]
WINDOWS = ["hann", "boxcar", "flattop", ("kaiser", 7.5), ("tukey", 0.25), "taps"]

pytestmark = pytest.mark.filterwarnings("ignore:Input data is complex", "ignore:nperseg = ")
seeded = settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@pytest.fixture(autouse=True)
def no_plan_outlives_its_test():
    yield
    _periodograms.plan_for.cache_clear()


def signal(shape, dtype, seed=0):
    """Noise on a level and a slope, so that every way of detrending gives its own result."""
    values = noise(shape, complex if np.dtype(dtype).kind == "c" else float, seed)
    return (60 + 10 * values + np.linspace(0, 30, values.size).reshape(shape)).astype(dtype)


def compare(name, arrays, device, nthreads=None, **options):
    call = partial(getattr(gpufft, name), *arrays, **options, device=device, nthreads=nthreads)
    arrays = alike(arrays, options.get("axis", -1))
    dtype = getattr(scipy.signal, name)(*arrays, **options)[-1].dtype
    if np.finfo(dtype).bits == 64 and not has_doubles(device):
        with pytest.raises(ValueError, match="no double precision"):
            call()
        return None
    *axes, ours = call()
    wide = [np.asarray(each).astype(np.result_type(each, np.float64)) for each in arrays]
    *expected_axes, expected = getattr(scipy.signal, name)(*wide, **options)
    assert ours.dtype == dtype
    for axis, expected_axis in zip(axes, expected_axes):
        np.testing.assert_allclose(axis, expected_axis, rtol=1e-14)
    assert ours.shape == expected.shape
    bound = 1e-11 if np.finfo(ours.dtype).bits == 64 else 1e-5
    assert np.linalg.norm(ours - expected) <= bound * np.linalg.norm(expected)
    return ours, expected


@st.composite
def calls(draw):
    size = draw(st.one_of(st.integers(4, 70), st.sampled_from([256, 1000, 1031])))
    options = {
        "fs": draw(st.sampled_from([1.0, 48000, 2.4e9])),
        "window": draw(st.sampled_from(WINDOWS)),
        "nperseg": size,
        "noverlap": draw(st.none() | st.integers(-size, size - 1 - size // 40)),
        "nfft": draw(st.none() | st.integers(size, 2 * size + 1)),
        "detrend": draw(st.sampled_from(["constant", "linear", False])),
        "return_onesided": draw(st.booleans()),
        "scaling": draw(st.sampled_from(["density", "spectrum"])),
    }
    if options["window"] == "taps":
        options["window"] = 1 + noise(size, float) ** 2
    outer = draw(st.sampled_from([(), (), (1,), (5,), (2, 3)]))
    axis = draw(st.integers(0, len(outer)))
    shape = (*outer[:axis], size + draw(st.integers(0, 5000)), *outer[axis:])
    options["axis"] = axis - len(shape) * draw(st.booleans())
    return shape, draw(st.sampled_from(TYPES)), options


@seeded
@given(calls(), st.sampled_from(["mean", "median"]), st.sampled_from([1, 3]))
def test_welch_is_scipys(device, call, average, nthreads):
    shape, dtype, options = call
    compare("welch", [signal(shape, dtype)], device, nthreads, average=average, **options)


@seeded
@given(calls(), st.sampled_from(TYPES), st.sampled_from(["mean", "median"]), st.integers(0, 2))
def test_csd_is_scipys(device, call, other_dtype, average, variant):
    shape, dtype, options = call
    other_shape, axis = list(shape), options["axis"] % len(shape)
    if variant == 1:
        other_shape[axis] += shape[axis] // 4
    elif variant == 2:
        other_shape = [length if at == axis else 1 for at, length in enumerate(shape)]
    arrays = [signal(shape, dtype), signal(other_shape, other_dtype, seed=1)]
    compare("csd", arrays[:: 1 if shape[axis] % 2 else -1], device, average=average, **options)


@seeded
@given(calls(), st.sampled_from(["psd", "complex", "magnitude"]), st.sampled_from([1, 3]))
def test_spectrogram_is_scipys(device, call, mode, nthreads):
    shape, dtype, options = call
    compare("spectrogram", [signal(shape, dtype)], device, nthreads, mode=mode, **options)


@pytest.mark.parametrize("mode", ["angle", "phase"])
@pytest.mark.parametrize("axis", [0, -1])
def test_angles_and_phases_are_scipys(device, mode, axis):
    compare("spectrogram", [noise((300, 400), complex)], device, mode=mode, axis=axis, nperseg=33)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_arguments_and_their_defaults_are_scipys(name, device):
    ours, scipys = (inspect.signature(getattr(each, name)) for each in (gpufft, scipy.signal))
    assert list(ours.parameters) == [*scipys.parameters, "nthreads", "device"]
    arrays = [signal(3000, "float32", seed) for seed in range(1 + (name == "csd"))]
    compare(name, arrays, device)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("detrend", ["constant", "linear", False])
def test_the_shortest_frames(device, size, detrend):
    require_doubles(device)
    x, options = signal((3, 999), float), {"window": "boxcar", "nperseg": size, "detrend": detrend}
    ours, expected = gpufft.welch(x, **options, device=device), scipy.signal.welch(x, **options)
    np.testing.assert_allclose(ours[1], expected[1], atol=1e-12)


def test_a_frame_larger_than_a_chunk(device):
    compare("welch", [signal((2, 330_000), "complex64")], device, nperseg=1 << 17)


@pytest.mark.parametrize(
    ("size", "nfft"), [(512, 513), (8192, 20000), (8193, None), (20001, 32768)]
)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_frames_of_one_tile_and_of_several(device, size, nfft, dtype):
    x = signal((2, 3 * size), dtype)
    for detrend in ("constant", "linear", False):
        compare("spectrogram", [x], device, nperseg=size, nfft=nfft, detrend=detrend)


def test_a_window_whose_parameter_is_a_list():
    compare("welch", [signal(3000, float)], "cpu", window=("general_cosine", [0.6, 0.4]))


def test_many_short_series(device):
    compare("welch", [signal((3000, 40), "float32")], device, nperseg=16)


@pytest.mark.parametrize("detrend", ["constant", "linear"])
def test_every_bin_is_right_on_a_level_far_above_the_signal(device, detrend):
    x = (30000 + 20000j + noise(50_000)).astype(np.complex64)
    ours, expected = compare("welch", [x], device, detrend=detrend)
    np.testing.assert_allclose(ours, expected, rtol=1e-5)


def test_every_bin_of_a_real_recording_is_right(device, recordings):
    with gpufft.open_recording(sorted(recordings.glob("*.sigmf-meta"))[0]) as recording:
        x = recording.read(0, min(recording.samples, 1 << 19))
    ours, expected = compare("welch", [x], device, nperseg=1024)
    np.testing.assert_allclose(ours, expected, rtol=1e-4)


@pytest.mark.parametrize("axis", [0, 1, -1, -2])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_detrend_may_be_a_function(name, axis):
    def less_median(frames):
        return frames - np.median(frames, axis, keepdims=True)

    arrays = [signal((90, 120), float, seed) for seed in range(1 + (name == "csd"))]
    for function in (less_median, lambda frames: frames - frames.mean()):
        compare(name, arrays, "cpu", detrend=function, axis=axis, nperseg=20)


def test_csd_of_an_array_with_itself_is_its_power():
    x = signal(2000, "float32")
    np.testing.assert_array_equal(gpufft.csd(x, x)[1], gpufft.welch(x)[1])


def test_lists_and_floats_for_sizes_are_taken_as_by_scipy():
    x, arguments = signal(500, float), (8, "hann", 1e2, 25.0, 128.0)
    assert error(gpufft.welch(list(x), *arguments)[1], scipy.signal.welch(x, *arguments)[1]) < 1e-12


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 300)])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_empty_array_gives_empty_results(name, shape):
    arrays = [np.empty(shape) for _ in range(1 + (name == "csd"))]
    assert all(each.shape == shape for each in getattr(gpufft, name)(*arrays))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_scipys_warnings_point_at_the_caller(name):
    arrays = [noise(100, seed=seed) for seed in range(1 + (name == "csd"))]
    with warnings.catch_warnings(record=True) as given_warnings:
        warnings.simplefilter("always")
        getattr(gpufft, name)(*arrays)
    assert [str(each.message)[:21] for each in given_warnings] == [
        "nperseg = 256 is grea",
        "Input data is complex",
    ]
    assert {each.filename for each in given_warnings} == {__file__}


def test_nan_reaches_only_its_own_frames_and_series(device):
    x = signal((3, 4000), "float32")
    x[1, 3000] = np.nan
    for name, options in [("welch", {}), ("welch", {"average": "median"}), ("spectrogram", {})]:
        ours = getattr(gpufft, name)(x, nperseg=99, nfft=131, **options, device=device)[-1]
        expected = getattr(scipy.signal, name)(x, nperseg=99, nfft=131, **options)[-1]
        np.testing.assert_array_equal(np.isnan(ours), np.isnan(expected))


@pytest.mark.parametrize("shape", [(9000,), (7, 600), (2, 3, 5000)])
@pytest.mark.parametrize("dtype", ["complex64", "int16"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_array_cut_into_blocks_gives_the_same(device, monkeypatch, name, shape, dtype):
    monkeypatch.setattr(_periodograms, "_CALL_POINTS", 3000)
    monkeypatch.setattr(_periodograms, "_COPIED_POINTS", 1500)
    arrays = [signal(shape, dtype), signal((shape[-1] // 2,), dtype)]
    compare(name, arrays[: 1 + (name == "csd")], device, nperseg=50, nfft=64)


@pytest.mark.parametrize("shape", [(700, 2), (700, 37), (300, 3, 20)])
@pytest.mark.parametrize("dtype", ["complex64", "int16", "uint8"])
@pytest.mark.parametrize(("name", "average"), [("welch", "mean"), ("csd", "median")])
def test_series_whose_samples_alternate(device, monkeypatch, name, average, shape, dtype):
    monkeypatch.setattr(_periodograms, "_COPIED_POINTS", 1500)
    arrays = [signal(shape, dtype)[::-1], signal((shape[0] // 2, *shape[1:]), dtype, seed=1)]
    compare(name, arrays[: 1 + (name == "csd")], device, 3, nperseg=64, axis=0, average=average)


def test_a_long_array_along_its_first_axis(device):
    compare("spectrogram", [signal((40_001, 19), "float32")], device, 3, axis=0)


@pytest.mark.parametrize("frames", [1, 2, 127, 128, 129, 1000])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_median_among_equal_and_negative_values(device, frames, dtype):
    arrays = np.random.default_rng(frames).integers(-2, 3, (2, 3, 4 * frames)).astype(dtype)
    options = {"window": "boxcar", "nperseg": 4, "noverlap": 0, "detrend": False}
    if results := compare("csd", list(arrays), device, 3, average="median", **options):
        np.testing.assert_allclose(*results, atol=1e-6)


def test_a_median_whose_spectra_do_not_fit_the_device(lazy):
    """That device holds 128 MiB in a buffer, and these are 2100 spectra of 64 KiB."""
    x, y = noise((2, 2100 * 8), complex)
    options = {"nperseg": 8, "noverlap": 0, "nfft": 4096, "average": "median"}
    ours = gpufft.csd(x, y, **options, device="lazy:2")[1][::512]
    assert error(ours, scipy.signal.csd(x, y, **{**options, "nfft": 8})[1]) < 1e-11


def test_a_memory_map_is_never_copied_whole(tmp_path):
    path, piece = tmp_path / "samples.s16", signal((1 << 16, 2), "int16")
    path.write_bytes(piece.tobytes() * 256)
    x = np.memmap(path, np.int16, "r").reshape(-1, 2)
    tracemalloc.start()
    power = gpufft.welch(x, axis=0, noverlap=0, device="cpu")[1]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < x.nbytes / 3
    assert error(power, scipy.signal.welch(piece.astype(float), axis=0, noverlap=0)[1]) < 1e-5


def test_a_second_call_makes_nothing_on_the_device(lazy):
    gpufft.welch(noise(3000), device="lazy")
    live = lazy.gpufft_lazy_live_objects()
    gpufft.welch(noise((3, 7000)), device="lazy")
    assert lazy.gpufft_lazy_live_objects() == live
    for size in range(1, 20):
        gpufft.welch(noise(3000), nperseg=256, noverlap=128 - size, device="lazy")
    assert lazy.gpufft_lazy_live_objects() < 5 * live


def test_a_fault_spoils_only_its_own_call(lazy):
    x = noise(30000)
    gpufft.welch(x, device="lazy")
    lazy.gpufft_lazy_fail_call(ctypes.c_long(20))
    with pytest.raises(RuntimeError, match="fault on lazy"):
        gpufft.welch(x, device="lazy")
    lazy.gpufft_lazy_reset(1)
    compare("welch", [x], "lazy")


def test_threads_may_share_a_plan(device):
    arrays = [noise(20000 + seed, seed=seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: gpufft.welch(x, device=device)[1], arrays))
    assert all(error(ours, scipy.signal.welch(x)[1]) < 1e-5 for ours, x in zip(results, arrays))


def test_a_forked_child_gets_the_same():
    x = noise(100_000)
    expected = gpufft.welch(x, nthreads=2, device="cpu")[1]
    if not (child := os.fork()):
        try:
            os._exit(int(any(gpufft.welch(x, nthreads=2, device="cpu")[1] != expected)))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"x": np.zeros(300, np.longdouble)}, "x must hold numbers of at most 64 bits"),
        ({"x": ["a"] * 300}, "x must hold numbers"),
        ({"x": 1.0}, "axis -1 is not an axis of x"),
        ({"y": np.zeros((2, 300))}, "x and y cannot be broadcast"),
        ({"axis": 2}, "axis 2"),
        ({"fs": 0}, "fs"),
        ({"window": "nonesuch"}, "window"),
        ({"window": np.ones(9, complex)}, "window must be .* real"),
        ({"window": np.ones((2, 9))}, "window must be .* one axis"),
        ({"window": np.ones(301)}, "window must have"),
        ({"window": np.ones(9), "nperseg": 8}, "nperseg must be the length of window"),
        ({"nperseg": 0}, "nperseg"),
        ({"noverlap": 256}, "noverlap"),
        ({"nfft": 255}, "nfft"),
        ({"nfft": (1 << 26) + 1}, "nfft"),
        ({"detrend": True}, "detrend"),
        ({"detrend": "cubic"}, "detrend"),
        ({"scaling": "psd"}, "scaling"),
        ({"average": "max"}, "average"),
        ({"nthreads": 0}, "nthreads"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(changed, named):
    with pytest.raises(ValueError, match=named):
        gpufft.csd(**{"x": np.zeros((3, 300)), "y": np.zeros((3, 300)), **changed})


def test_an_unknown_mode_is_refused_by_name():
    with pytest.raises(ValueError, match="mode must be one of"):
        gpufft.spectrogram(np.zeros(300), mode="stft")
