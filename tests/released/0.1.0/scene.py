# SPDX-License-Identifier: GPL-3.0-or-later
"""What stored/scene.sigmf-data holds: three seconds of noise and a tone, with one burst."""

import json
from pathlib import Path

import numpy as np
from pytest import approx

RATE, CENTER, SAMPLES = 16384, 433.92e6, 49152
DATE, DATE_S = "2023-11-14T22:13:20", 1_700_000_000
TONE_HZ, TONE_DB = CENTER + 2048, -12.04
BURST_HZ, BURST_DB, BURST_START, BURST_COUNT = CENTER - 4096, -6.02, 24576, 4096
NOISE_POWER = 2 * 0.02**2
# Frames of 128 samples, which put both signals on a bin.
N, TONE_BIN, BURST_BIN = 128, 80, 32

FORMATS = ["cf32", "cs16", "cs8", "cu8", "f32", "s16"]
WINDOWS = ["boxcar", "hann", "hamming", "blackman", "blackmanharris", "flattop"]


def samples():
    counts = np.fromfile("scene.sigmf-data", np.int8)
    return (counts.astype(np.float32) / 128).view(np.complex64)


def encoded(format):
    """The scene in a format, and the values that those bytes stand for."""
    x = samples()
    parts = x.view(np.float32) if format.startswith("c") else x.real.copy()
    if format == "cu8":
        return (parts * 128 + 128).astype(np.uint8), x + (0.5 + 0.5j) / 128
    kind, scale = {"f32": (np.float32, 1), "s16": (np.int16, 32768), "s8": (np.int8, 128)}[
        format.lstrip("c")
    ]
    return (parts * scale).astype(kind), x if format.startswith("c") else parts


def frames(x, size=N, hop=N):
    return np.lib.stride_tricks.sliding_window_view(x.astype(complex), size)[::hop]


def assert_close(values, wanted):
    values, wanted = np.ravel(values), np.ravel(wanted)
    assert values.shape == wanted.shape
    assert np.linalg.norm(values - wanted) < 1e-5 * np.linalg.norm(wanted)


def the_burst(found, start, count, lower, upper):
    """The one entry that spans the burst, given the names of its keys."""
    (burst,) = [each for each in found if each[lower] < BURST_HZ < each[upper] < TONE_HZ]
    assert burst[start] == approx(BURST_START, abs=1100)
    assert burst[count] == approx(BURST_COUNT, abs=2200)
    return burst


def annotated_burst(path):
    """Opens annotations with the sigmf package, which checks them against its schema."""
    from sigmf import sigmffile

    recording = sigmffile.fromfile(str(path))
    recording.validate()
    assert recording.sample_count == SAMPLES
    assert recording.get_global_field("core:sample_rate") == RATE
    assert recording.get_captures()[0]["core:frequency"] == CENTER
    keys = ("sample_start", "sample_count", "freq_lower_edge", "freq_upper_edge")
    burst = the_burst(recording.get_annotations(), *(f"core:{key}" for key in keys))
    assert burst["core:label"] == "burst"
    return burst


def read_json(path):
    return json.loads(Path(path).read_text())


def read_log(path):
    """The stamps of a CSV log of the scene's band, and its levels."""
    lines = [line.split(", ") for line in Path(path).read_text().splitlines()]
    for line in lines:
        assert [float(field) for field in line[2:5]] == [CENTER - RATE / 2, CENTER + RATE / 2, 128]
        assert int(line[5]) > 0
    levels = np.array([line[6:] for line in lines], float)
    assert levels.shape[1] == N
    return ["T".join(line[:2]) for line in lines], levels
