# SPDX-License-Identifier: GPL-3.0-or-later
from functools import partial

import numpy as np
import pytest
from gnuradio import gpufft
from logs import NO_OPENCL, log_of
from twins import Stock

NAN = float("nan")
BAD_COUNTS = [0, -1, NAN, 1.5, 2**31, 2**70, "8"]
DEVICE_OPTIONS = {
    "device": ["gpu", "cuda:", "cuda:-1", "cpu:0", ""],
    "ring_bytes": [-1, NAN, 2**31],
    "max_wait_s": [-1, NAN, 2],
    "nthreads": [*BAD_COUNTS, 257],
}
# Stock takes any number of threads in its constructor.
DROP_IN_OPTIONS = {**DEVICE_OPTIONS, "nthreads": [*BAD_COUNTS[2:], 257]}
FRAMING = {
    "fft_size": [*BAD_COUNTS, 2**26 + 1],
    "format": ["cs12", "CF32", ""],
    "taps_per_bin": [*BAD_COUNTS, 2**24],
    "overlap": [-0.1, 1, NAN],
    "window": ["han", [1] * 7, [NAN] * 8, [1j] * 8, np.ones((8, 8))],
}
CASES = [
    (
        partial(gpufft.fft_vcc, fft_size=8, forward=True, window=[]),
        {
            **DROP_IN_OPTIONS,
            "fft_size": FRAMING["fft_size"],
            "window": ["hann", *FRAMING["window"]],
        },
    ),
    (partial(gpufft.stream_fft, fft_size=8), {**DEVICE_OPTIONS, **FRAMING, "output": ["dB"]}),
    (
        partial(
            gpufft.spectrum_monitor,
            fft_size=8,
            sample_rate=1,
            traces=["occupancy"],
            threshold=0,
            persistence_rate_hz=1,
        ),
        {
            **DEVICE_OPTIONS,
            **FRAMING,
            "window": [*FRAMING["window"], [0] * 8, [1, -1] * 4],
            "sample_rate": [0, -1, NAN, np.inf],
            "center_freq": [NAN, np.inf],
            "average": [0, -1, NAN, 2**37],
            "traces": [[], ["peak"], ["max", "max"], ["mean", "max", "min", "occupancy", "mean"]],
            "unit": ["dbfs"],
            "calibration_db": [NAN, [0] * 7, 1e3],
            "threshold": [None, NAN, [0] * 9],
            "settle": [-1, NAN],
            "display_bins": [-1, NAN],
            "persistence_rate_hz": [-1, NAN],
            "persistence_decay_s": [-1, NAN],
            "persistence_min_db": [0, NAN],
            "persistence_max_db": [-200, np.inf],
            "persistence_levels": [0, 257],
            "persistence_bins": [0, 65537],
        },
    ),
    (
        partial(gpufft.fft_filter_ccf, decimation=1, taps=[1]),
        {
            **DROP_IN_OPTIONS,
            "decimation": [*BAD_COUNTS, 2**24 + 1],
            "taps": [[], [NAN], [1j], "taps", np.zeros(2**24 + 1, np.float32)],
        },
    ),
    (
        partial(gpufft.channelizer, channels=4, taps=[1]),
        {
            **DEVICE_OPTIONS,
            "channels": [*BAD_COUNTS, 2**20 + 1],
            "taps": [[], [np.inf]],
            "oversample_rate": [0, -1, NAN, 0.5, 3, 8],
            "format": ["f32", "c"],
            "channel_map": [[4], [-1], [0.5]],
        },
    ),
    (
        partial(gpufft.fft_nd, shape=[2, 2], forward=True),
        {
            **DEVICE_OPTIONS,
            "shape": [[], [2] * 4, [2, 0], [-1, 2], [NAN], [2**14, 2**13], [2**30] * 3],
        },
    ),
    (
        partial(gpufft.Transform, shape=4),
        {
            "shape": [(), (2,) * 4, 0, -1, NAN, 2**30 + 1, (2**40, 2**40), 2**64],
            "kind": ["r2r"],
            "dtype": ["float16", "flaot32", int],
            "nthreads": BAD_COUNTS,
            "device": ["gpu"],
        },
    ),
    (
        partial(gpufft.pinned_empty, shape=4, dtype=int),
        {"shape": [-1, NAN, (2**40, 2**40)], "dtype": [object]},
    ),
]


@pytest.mark.parametrize(("make", "refused"), CASES, ids=[make.func.__name__ for make, _ in CASES])
def test_a_bad_argument_is_refused_by_name(make, refused):
    make()
    for argument, values in refused.items():
        for value in values:
            with pytest.raises(ValueError, match=argument):
                make(**{argument: value})


@pytest.mark.parametrize(
    "name", ["fft_vcc", "fft_vfc", "fft_filter_ccc", "fft_filter_ccf", "fft_filter_fff"]
)
@pytest.mark.parametrize("nthreads", [0, -1])
def test_what_stock_takes_and_offers_works(name, nthreads):
    arguments = (3, [1]) if "filter" in name else (8, True, [], False)
    ours, stock = (getattr(kit, name)(*arguments, nthreads) for kit in (gpufft, Stock()))
    assert set(dir(stock)) - set(dir(ours)) == {"work"}
    assert (ours.relative_rate(), ours.nthreads()) == (stock.relative_rate(), 1)
    if "filter" in name:
        ours.set_decimation(3)
        assert ours.decimation() == stock.decimation()


def test_a_named_device_that_is_missing_is_an_error():
    with pytest.raises(RuntimeError, match="cuda:99"):
        gpufft.fft_vcc(8, True, [], device="cuda:99")


def test_auto_says_once_where_it_runs_and_why():
    log = log_of(
        "print([gpufft.fft_vcc(8, True, []).device() for _ in 'ab'], gpufft.no_gpu_reason())",
        CUDA_VISIBLE_DEVICES="",
        **NO_OPENCL,
    )
    assert "['cpu', 'cpu']" in log
    assert log.count("gpufft runs on cpu: ") == 1


def test_the_environment_chooses_for_auto():
    assert "cpu" in log_of("print(gpufft.Transform(8).device())", GPUFFT_DEVICE="cpu")
    assert "GPUFFT_DEVICE must be" in log_of("gpufft.Transform(8)", GPUFFT_DEVICE="gpu")


def test_auto_takes_cuda_where_there_is_any():
    code = "print(gpufft.Transform(8).device() == gpufft.devices()[0].name)"
    assert "True" in log_of(code, **NO_OPENCL)


def test_a_bluestein_size_is_pointed_out_once():
    log = log_of(
        "gpufft.fft_vcc(1009, True, [], device='cpu'); gpufft.fft_vcc(1016, True, [], device='cpu')"
    )
    assert log.count("Bluestein") == 1
    assert "next good size is 1024" in log
