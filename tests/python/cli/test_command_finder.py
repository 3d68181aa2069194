# SPDX-License-Identifier: GPL-3.0-or-later
"""How the commands use the finder: when, from any input, and what they do with each kind."""

import os
import threading

import numpy as np
import pytest
from command_runner import gpufft, spectrum, strict_json
from gnuradio.gpufft import analyze
from gnuradio.gpufft._store.batch import Batch
from gnuradio.gpufft._store.writer import Writer
from pytest import approx
from signals import noise
from stores import LOW_HZ, START, made_events, make_store

LENGTH = 200_000
RAW = ["--format", "cs8", "--rate", "100k", "--center", "100M", "--time", "2025-01-01T00:00:00Z"]
INDEX = np.arange(LENGTH)
BOX = ("sample_start", "sample_count", "freq_lower_hz", "freq_upper_hz", "kind", "time")


def recorded(path, amplitude=0.3):
    """A burst at +10 kHz, and the receiver's spike."""
    burst = amplitude * (abs(INDEX - 85_000) < 5000) * np.exp(0.2j * np.pi * INDEX)
    parts = 128 * (0.03 * noise(LENGTH) + burst + 0.05).astype(complex).view(float)
    parts.round().clip(-128, 127).astype(np.int8).tofile(path)
    return path


def test_a_pipe_gives_the_events_of_its_file(tmp_path):
    path = recorded(tmp_path / "scene")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True).start()
    piped, read = (spectrum(each, *RAW) for each in (pipe, path))
    assert [each["kind"] for each in read["bursts"]] == ["spur", "burst"]
    for ours, theirs in zip(piped["bursts"], read["bursts"]):
        assert [ours[key] for key in BOX] == [theirs[key] for key in BOX]
    assert (len(piped["bursts"]), read["clipped_samples"], read["fft_size"]) == (2, 0, 512)


@pytest.mark.parametrize(
    "given", [{"fft_size": 256}, {"average": 8}, {"mask": -30}, {"hysteresis": 6}]
)
def test_an_option_of_rows_chooses_their_detector(given):
    found = analyze(0.1 * np.exp(0.2j * INDEX) + 0.01 * noise(LENGTH), sample_rate=1e5, **given)
    assert found.clipped_samples is None
    assert found.bursts.center_hz == approx([1e4 / np.pi], abs=100)


def test_clipping_is_counted_and_told_of(tmp_path):
    path, store = recorded(tmp_path / "scene", amplitude=2), tmp_path / "s.db"
    assert "were clipped" in gpufft("watch", path, *RAW, "--store", store).err
    for arguments in (["spectrum", path, *RAW], ["report", store]):
        outcome = gpufft(*arguments, "--json")
        found = strict_json(outcome.out)
        assert "were clipped" in outcome.err and found["clipped_samples"] == approx(1e4, rel=0.01)
        assert [each["overloaded"] for each in found["bursts"] if each["kind"] == "burst"] == [True]


def test_a_spur_is_neither_recorded_nor_a_cause_of_alarm(tmp_path):
    path, alarms = recorded(tmp_path / "scene"), tmp_path / "alarms"
    assert len(gpufft("extract", path, *RAW, "--out", tmp_path / "cut").out.split()) == 1
    flags = ["--store", tmp_path / "s.db", "--out", tmp_path / "kept"]
    assert gpufft("watch", path, *RAW, *flags, "--alarm", f"sh -c 'cat >>{alarms}'").status == 0
    assert len(list((tmp_path / "kept").glob("*.sigmf-data"))) == 1
    assert strict_json(alarms.read_text())["center_hz"] == approx(100.01e6, abs=100)


def test_a_report_takes_no_spur_for_a_signal(tmp_path):
    make_store(path := tmp_path / "s.db", 10, events=0)
    events = made_events([START + 1] * 2, LOW_HZ + np.array([150e3, 200e3]))
    events["kind"][1] = 3
    Writer(path, 1.0, 0, "roof", {}).write(Batch(events=events, stopped=True))
    report = strict_json(gpufft("report", path, "--json").out)
    assert [each["kind"] for each in report["bursts"]] == ["burst", "spur"]
    assert [each["events"] for each in report["signals"]] == [0, 1]
    assert report["clipped_samples"] is None
    assert "Events       1\n" in gpufft("report", path).out


def test_a_jammer_is_one_signal_of_a_report_and_hides_no_other(tmp_path):
    index = np.arange(9 * LENGTH // 2)
    jammed = 0.003 * noise(len(index)) * np.where(abs(index - 450_000) < 250_000, 10, 1)
    (jammed + 0.1 * np.exp(0.2j * np.pi * index)).astype(np.complex64).tofile(tmp_path / "scene")
    gpufft("watch", tmp_path / "scene", "--format", "cf32", *RAW[2:], "--store", tmp_path / "s.db")
    jammer, carrier = strict_json(gpufft("report", tmp_path / "s.db", "--json").out)["signals"]
    assert [jammer["occupancy"], carrier["occupancy"]] == approx([5 / 9, 1], abs=0.02)
    assert jammer["freq_upper_hz"] - jammer["freq_lower_hz"] == approx(1e5, rel=0.01)
    assert carrier["freq_upper_hz"] - carrier["freq_lower_hz"] < 2e3
