# SPDX-License-Identifier: GPL-3.0-or-later
"""Channels that are listed twice, or lie outside what is observed, in every command."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_runner import COMMAND, gpufft, strict_json
from gnuradio.gpufft import analyze, open_store
from radios import simulated
from surveys import RATE, report, scene, write_take

# The scene is at 100 MHz. One channel is there twice, and the last has lost its M.
LISTED = "100.01M:5k,99.98M:5k,100010000:5000,100.01M:2k,100.02:5k"
MEASURED = [(99.98e6, 5e3), (100.01e6, 2e3), (100.01e6, 5e3)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUFFT_DEVICE", "cpu")


@pytest.fixture
def take():
    return write_take(Path(), "take", scene(2, [(0.5, 0.5, 1e4, 0.1)]))


def assert_each_is_there_once(channels):
    assert sorted((each["center_hz"], each["width_hz"]) for each in channels) == MEASURED


def assert_names_the_lost_one(text):
    (line,) = (each for each in text.splitlines() if "100.02 Hz" in each)
    assert "1 channel(s)" in line


def assert_the_store_observed_each_once():
    channels = report("s.db")["channels"]
    assert_each_is_there_once(channels)
    assert [each["observed_s"] for each in channels] == pytest.approx([2] * 3, abs=0.05)


def test_spectrum(take):
    status, out, err = gpufft("spectrum", take, "--channels", LISTED, "--json")
    assert status == 0 and "from 99.9499 MHz to 100.0499 MHz" in err
    assert_names_the_lost_one(err)
    assert_each_is_there_once(strict_json(out)["channels"])


@pytest.mark.parametrize("piped", [False, True])
def test_extract(take, piped):
    source = ["-", "--format=cf32", f"--rate={RATE}", "--center=100M"] if piped else [take]
    line = [*COMMAND, "extract", *source, "--out=cut", "--channels", LISTED]
    done = subprocess.run(line, input=Path("take.sigmf-data").read_bytes(), capture_output=True)
    assert done.returncode == 0
    assert_names_the_lost_one(done.stderr.decode())


def test_scan():
    flags = ("--range", "99M:101M", "--sweeps", 1, "--channels", LISTED, "--json")
    _, out, err = gpufft("scan", f"soapy:{simulated()}", *flags)
    assert_names_the_lost_one(err)
    assert_each_is_there_once(strict_json(out)["channels"])


def test_a_survey_tells_only_of_channels_that_no_recording_holds(take):
    pytest.importorskip("distributed")
    other = write_take(Path(), "other", scene(1, []), center_hz=4e8)
    flags = ("--store", "s.db", "--workers", 1, "--channels", LISTED)
    status, _, err = gpufft("survey", take, other, *flags)
    assert status == 0
    assert_names_the_lost_one(err)
    assert_the_store_observed_each_once()


def test_watch_its_settings_and_its_store(take, caplog):
    Path("s.toml").write_text(f"channels = {LISTED.split(',')}")
    line = [*COMMAND, "watch", take, "--store", "s.db", "--config", "s.toml"]
    logged = {"GR_CONF_LOG_LOG_FILE": "stderr", "GR_CONF_LOG_LOG_LEVEL": "info"}
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | logged)
    assert done.returncode == 0
    assert_names_the_lost_one(done.stderr)
    assert [each["text"] for each in report("s.db")["notes"]] == [
        "1 channel(s) that lie outside the band"
    ]
    assert_the_store_observed_each_once()

    _, out, err = gpufft("report", "s.db", "--channels", LISTED, "--json", "--csv", "a.csv")
    assert_names_the_lost_one(err)
    assert_each_is_there_once(strict_json(out)["channels"])
    caplog.clear()
    with open_store("s.db") as store:
        assert_each_is_there_once(store.occupancy(channels=LISTED))
    assert_names_the_lost_one(caplog.text)


@pytest.mark.parametrize("real", [False, True])
def test_the_warning_counts_just_the_channels_that_have_no_reading(caplog, real):
    samples = scene(0.2, [])
    later = {"sample_start": 10_000, "frequency": 1e8 + 1.5 * RATE}
    source = samples.real.copy() if real else write_take(Path(), "two", samples, later)
    given = {"sample_rate": RATE, "center_freq": 1e8} if real else {}
    draw = np.random.default_rng(0)
    channels = np.c_[1e8 + RATE * draw.uniform(-1, 2.5, 3000), draw.uniform(1, 5000, 3000)]
    found = analyze(source, fft_size=64, channels=channels, **given)
    assert 300 < len(found.channels) < 2000
    assert f"{3000 - len(found.channels)} channel(s) cannot be measured" in caplog.text


def test_channels_that_are_observed_get_no_warning(take, caplog):
    assert len(analyze(take, channels=MEASURED * 2).channels) == 3 and not caplog.text
