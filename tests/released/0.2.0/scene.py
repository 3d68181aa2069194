# SPDX-License-Identifier: GPL-3.0-or-later
"""What the stored files were made from: six seconds of noise and a tone, with two bursts."""

import ctypes.util
import json
import shlex
import struct
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx

STORED = Path(__file__).parent / "stored"

RATE, CENTER, SECONDS, DATE_S = 16384, 433.92e6, 6, 1_700_000_000
SAMPLES, DAY_S = RATE * SECONDS, 86400
TONE_HZ, TONE_DB = CENTER + 2048, -12.04
# Frames of 128 samples, which put every signal on a bin.
N, TONE_BIN = 128, 80

RADIO, STATION_HZ, STATION_DB = "driver=gpufft_sim,carriers=100100000:-20", 100.1e6, -20
needs_radio = pytest.mark.skipif(not ctypes.util.find_library("SoapySDR"), reason="no SoapySDR")


class Burst(NamedTuple):
    hz: float
    db: float
    start_s: float
    length_s: float


BURSTS = [Burst(CENTER - 3072, -8, 1.5, 0.5), Burst(CENTER + 5120, -14, 3.25, 0.25)]


def counts(day=0):
    """As cs8. Each day has other noise."""
    t = np.arange(SAMPLES) / RATE
    x = 0.02 * np.random.RandomState(day).standard_normal(2 * SAMPLES).view(complex)
    for hz, db, start_s, length_s in [Burst(TONE_HZ, TONE_DB, 0, SECONDS), *BURSTS]:
        keyed = (t >= start_s) & (t < start_s + length_s)
        x += keyed * 10 ** (db / 20) * np.exp(2j * np.pi * (hz - CENTER) * t)
    return np.round(128 * x.view(float)).astype(np.int8)


def samples():
    return (counts().astype(np.float32) / 128).view(np.complex64)


def record(stem, day=0):
    counts(day).tofile(f"{stem}.sigmf-data")
    date = datetime.fromtimestamp(DATE_S + day * DAY_S, timezone.utc)
    capture = {"core:sample_start": 0, "core:frequency": CENTER}
    meta = {
        "global": {"core:datatype": "ci8", "core:sample_rate": RATE, "core:version": "1.0.0"},
        "captures": [capture | {"core:datetime": f"{date:%Y-%m-%dT%H:%M:%SZ}"}],
        "annotations": [],
    }
    Path(f"{stem}.sigmf-meta").write_text(json.dumps(meta))


def difi_packets(size=1024):
    """The scene in VITA 49, as stream 7 with 16 bits: a context packet, and then the samples."""

    def packet(kind, number, payload):
        seconds, rest = divmod(number * size, RATE)
        head = kind << 28 | 0x08600000 | number % 16 << 16 | 7 + len(payload) // 4
        stamp = DATE_S + seconds, round(rest * 1e12 / RATE)
        return struct.pack(">4IIQ", head, 7, 0x6A621E, kind == 4, *stamp) + payload

    fields = 1 << 27 | 1 << 21 | 1 << 15, int(CENTER) << 20, RATE << 20, 0xA00003CF, 0
    parts = (counts().astype(np.int16) * 256).astype(">i2").reshape(-1, 2 * size)
    data = [packet(1, number, part.tobytes()) for number, part in enumerate(parts)]
    return [packet(4, 0, struct.pack(">IqqII", *fields)), *data]


def command(line, status=0):
    result = subprocess.run(
        ["gpufft", *shlex.split(line)], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert result.returncode == status, result.stderr
    return result.stdout


def seconds(text):
    whole, _, fraction = text.removesuffix("Z").removesuffix("+00:00").partition(".")
    return datetime.fromisoformat(f"{whole}+00:00").timestamp() + float(f"0.{fraction}")


def assert_close(values, wanted, tolerance=1e-4):
    values, wanted = np.ravel(values), np.ravel(wanted)
    assert values.shape == wanted.shape
    assert np.linalg.norm(values - wanted) < tolerance * np.linalg.norm(wanted)


def the_event(events, burst):
    """The longest event at a burst's frequency. What else a detector finds is its own affair."""
    there = [each for each in events if abs(each["peak_freq_hz"] - burst.hz) < 300]
    event = max(there, key=lambda each: each["sample_count"])
    assert event["freq_lower_hz"] <= event["peak_freq_hz"] <= event["freq_upper_hz"]
    assert event["sample_start"] / RATE == approx(burst.start_s, abs=0.1)
    assert event["sample_count"] / RATE == approx(burst.length_s, abs=0.15)
    assert event["power"] == approx(burst.db, abs=3)
    assert 0 < event["occupied_bandwidth_hz"] < 2000
    return event


def assert_holds(path, burst, day=0):
    """That a recording is valid SigMF, and is the burst at its own level, frequency and time."""
    from sigmf import sigmffile

    recording = sigmffile.fromfile(str(path))
    recording.validate()
    (capture,), rate = recording.get_captures(), recording.get_global_field("core:sample_rate")
    assert rate * capture["gpufft:decimation"] == approx(RATE)
    first_s = capture["gpufft:first_sample"] / RATE
    assert seconds(capture["core:datetime"]) == approx(DATE_S + day * DAY_S + first_s, abs=1e-3)
    x = np.fromfile(Path(path).with_suffix(".sigmf-data"), np.complex64)
    t = first_s + np.arange(len(x)) / rate
    inside = abs(t - burst.start_s - burst.length_s / 2) < burst.length_s / 4
    tone = np.exp(2j * np.pi * (burst.hz - capture["core:frequency"]) * t[inside])
    assert 20 * np.log10(abs(np.mean(x[inside] / tone))) == approx(burst.db, abs=0.3)


def the_recording(folder, burst):
    """The largest of those whose names give a centre near the burst's."""
    paths = Path(folder).glob("*Z_*Hz_*sps*.sigmf-data")
    near = [path for path in paths if abs(int(path.name.split("_")[1][:-2]) - burst.hz) < 600]
    return max(near, key=lambda path: path.stat().st_size).with_suffix(".sigmf-meta")
