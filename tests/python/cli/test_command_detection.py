# SPDX-License-Identifier: GPL-3.0-or-later
"""The bursts that `gpufft spectrum` finds at its defaults, and the flags that choose among them."""

import argparse
import inspect
import json

import numpy as np
import pytest
from command_runner import gpufft, refusal, spectrum
from gnuradio.gpufft import analyze, burst_detector
from gnuradio.gpufft._cli.arguments import add_spectrum_arguments
from pytest import approx
from signals import noise

LENGTH = 1 << 21
RAW = ["--rate", "1M", "--center", "100M"]
INDEX = np.arange(LENGTH)
NOISE = 0.01 * noise(LENGTH)


def carrier(hz, amplitude=0.1):
    return amplitude * np.exp(2j * np.pi * hz / 1e6 * INDEX)


def modulated(hz, symbol):
    phases = np.repeat(np.random.default_rng(0).choice([-1, 1], LENGTH // symbol + 1), symbol)
    return carrier(hz) * np.exp(0.5j * np.pi * np.cumsum(phases[:LENGTH]) / symbol)


def switched(edges):
    return np.cumsum(np.bincount(np.ravel(edges), [1, -1] * len(edges), LENGTH))


def spans(bursts):
    return np.array([(b["sample_start"], b["sample_start"] + b["sample_count"]) for b in bursts])


def written(tmp_path, samples):
    samples.astype(np.complex64).tofile(path := tmp_path / "scene.cf32")
    return path


@pytest.mark.parametrize("unit", [300, 1500, 4000])
def test_pulses_whose_timing_holds_data_come_as_their_packets(tmp_path, unit):
    bits = np.random.default_rng(1).integers(2, size=24)
    pulses = np.array([(4 * k, 4 * k + 1 + 2 * bit) for k, bit in enumerate(bits)]) * unit
    packets = [pulses + 200_000 + 127 * unit * k for k in range(3)]
    scene = NOISE + carrier(120e3) * switched(np.concatenate(packets))
    found = spectrum(written(tmp_path, scene), *RAW)["bursts"]
    assert spans(found) == approx(np.array([(p[0, 0], p[-1, 1]) for p in packets]), abs=5000)


@pytest.mark.parametrize("irregular", [False, True])
def test_slots_are_kept_apart(tmp_path, irregular):
    steps = np.random.default_rng(2).integers(1, 4 if irregular else 2, 40) * 8000
    edges = [(start, start + 6000) for start in 100_000 + np.cumsum(steps)]
    found = spectrum(written(tmp_path, NOISE + modulated(-50e3, 20) * switched(edges)), *RAW)
    assert spans(found["bursts"]) == approx(np.array(edges), abs=2000)


def test_long_bursts_leave_the_rows_as_the_length_chose_them(tmp_path):
    path = written(tmp_path, NOISE + carrier(0.2e6) * switched([(500_000, 900_000)]))
    found = spectrum(path, *RAW)
    assert (found["fft_size"], found["average"], len(found["bursts"])) == (2048, 4, 1)


@pytest.fixture(scope="module")
def three_signals(tmp_path_factory):
    burst = carrier(250e3, 0.03) * switched([(500_000, 1_024_288)])
    return written(tmp_path_factory.mktemp("three"), NOISE + carrier(0) + carrier(-480e3) + burst)


@pytest.mark.parametrize(
    ("flags", "wanted_khz"),
    [
        ("", [-480, 0, 250]),
        ("--exclude-dc 5k --exclude-edge 30k", [250]),
        ("--exclude 100.2M:100.3M,99.9M:100.1M", [-480]),
        ("--min-snr 46", [-480, 0]),
        ("--mask=-25", [-480, 0]),
        ("--mask-points 100M:-10,100.1M:-40", [250]),
        ("--unit power --mask-points 100M:0.1,100.1M:1e-4", [250]),
        ("--min-duration 600ms", [-480, 0]),
        ("--max-duration 1.5 --exclude-edge 30k", [0, 0, 250]),
    ],
)
def test_the_detectors_flags_choose_the_bursts(three_signals, flags, wanted_khz):
    found = spectrum(three_signals, *RAW, *flags.split())["bursts"]
    assert sorted(round(each["peak_freq_hz"] / 1e3 - 1e5) for each in found) == wanted_khz


def test_channels_are_measured_once_or_for_each_interval(three_signals):
    flags = [*RAW, "--channels", "100.25M:20k,100.1M:10k,200M:1k", "--time", "2025-01-01T00:00:00Z"]
    found = spectrum(three_signals, *flags)
    used, empty = found["channels"]
    assert (used["occupancy"], empty["occupancy"]) == approx((0.25, 0), abs=0.01)
    assert (used["power"], empty["power"]) == approx((10 * np.log10(9e-4 / 4), -60), abs=0.2)
    burst = found["bursts"][-1]
    assert burst["power"] == approx(10 * np.log10(9e-4), abs=0.1)
    assert burst["time"].startswith(("2025-01-01T00:00:00.499", "2025-01-01T00:00:00.500"))
    readings = spectrum(three_signals, *flags, "--report-interval", "0.5")["channels"][::2]
    assert [round(each["occupancy"]) for each in readings] == [0, 1, 0, 0, 0]
    assert "100.2500 MHz, 20 kHz wide" in gpufft("spectrum", three_signals, *flags).out


def test_each_option_of_the_block_is_a_keyword_and_a_flag():
    signature = burst_detector.__init__.__doc__.split("*, ")[1].split(") ->")[0]
    names = [each.split(":")[0] for each in signature.split(", ") if ":" in each]
    add_spectrum_arguments(parser := argparse.ArgumentParser())
    flags = parser.format_help()
    assert len(names) >= 17
    for name in names:
        [keyword, *_] = [
            each
            for each in (name, name.rsplit("_", 1)[0])
            if each in inspect.signature(analyze).parameters
        ]
        assert f"--{keyword.replace('_', '-')} " in flags


@pytest.mark.parametrize(
    "flags",
    [
        "--exclude 2M:1M",
        "--exclude 1M",
        "--channels 1M:0",
        "--mask-points 2M:0,1M:0",
        "--mask nan",
        "--mask 1,2,3",
        "--mask 1 --mask-points 1M:0",
        "--false-alarm-rate 1",
    ],
)
def test_a_bad_flag_of_the_detector_is_named(three_signals, flags):
    assert flags.split()[0] in refusal(2, "spectrum", three_signals, *RAW, *flags.split())


REMOTE_CONTROLS = [
    "ask.complex",
    "cc1101.complex",
    "homematic.complex32s",
    "ook_overshoot.complex16s",
    "pwm.complex16s",
    "wsp.complex",
]


def test_the_labelled_packets_of_remote_controls_are_the_bursts(recordings):
    labels = json.loads((recordings / "bursts.json").read_text())
    for name in REMOTE_CONTROLS:
        label = labels[name]
        found = spectrum(recordings / name, "--rate", "1M", "--center", "0")
        signals = [b for b in found["bursts"] if b["kind"] in ("burst", "steady")]
        bursts = [b for b in signals if b["sample_count"] < 0.9 * found["samples"]]
        ours, theirs = spans(bursts), np.array(label["packets"])
        assert ours.shape == theirs.shape, name
        assert (abs(ours - theirs).sum(axis=1) < 0.4 * np.diff(theirs)[:, 0]).all(), name
        peak_hz = 1e6 * label["peak"]  # It is rounded to 1 kHz.
        assert all(b["freq_lower_hz"] - 500 < peak_hz < b["freq_upper_hz"] + 500 for b in bursts)
