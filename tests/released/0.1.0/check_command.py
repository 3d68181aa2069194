# SPDX-License-Identifier: GPL-3.0-or-later
"""Command lines, and the files that the command wrote."""

import json
import shlex
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
import scene
from gnuradio import gpufft
from pytest import approx
from scene import CENTER, RATE, TONE_BIN, TONE_DB, TONE_HZ, N

BURST_KEYS = ("sample_start", "sample_count", "freq_lower_hz", "freq_upper_hz")


def command(line, status=0, stdin=b""):
    result = subprocess.run(["gpufft", *shlex.split(line)], input=stdin, capture_output=True)
    assert result.returncode == status, result.stderr.decode()
    return result.stdout.decode()


def spectrum(line, **options):
    return json.loads(command(f"spectrum {line} --json", **options))


def assert_is_the_scene(summary):
    assert (summary["sample_rate"], summary["center_freq"]) == (RATE, CENTER)
    assert summary["samples"] == scene.SAMPLES
    assert summary["peaks"][0]["freq_hz"] == TONE_HZ
    assert summary["peaks"][0]["level"] == approx(TONE_DB, abs=0.1)
    scene.the_burst(summary["bursts"], *BURST_KEYS)


def test_version_help_and_info():
    assert gpufft.__version__ in command("--version")
    module = [sys.executable, "-m", "gnuradio.gpufft", "--version"]
    assert gpufft.__version__ in subprocess.check_output(module, text=True)
    assert all(name in command("--help") for name in ("info", "spectrum", "bench"))
    assert "--png" in command("spectrum -h")
    assert "cpu" in command("info")


def test_exit_statuses():
    command("spectrum scene.sigmf-meta --no-such-flag", status=2)
    command("spectrum scene.sigmf-meta --overlap 2", status=2)
    command("spectrum missing.sigmf-meta", status=1)
    command("bench no-such-suite", status=2)


def test_the_outputs_say_what_they_said():
    outputs = "--png new.png --npz new.npz --csv new.csv"
    summary = spectrum(f"scene.sigmf-meta --fft-size {N} --average 8 {outputs}")
    stored = scene.read_json("summary.json")
    assert_is_the_scene(summary)
    for key in stored.keys() - {"device", "elapsed_s", "peaks", "bursts", "noise_floor"}:
        assert summary[key] == approx(stored[key]), key
    assert summary["device"] and summary["elapsed_s"] > 0
    assert summary["noise_floor"] == approx(stored["noise_floor"], abs=0.5)
    burst, stored_burst = (
        scene.the_burst(each["bursts"], *BURST_KEYS) for each in (summary, stored)
    )
    assert stored_burst.keys() <= burst.keys() and burst["peak_freq_hz"] == scene.BURST_HZ
    assert burst["level"] == approx(stored_burst["level"], abs=0.1)
    assert burst["snr_db"] == approx(stored_burst["snr_db"], abs=2)

    assert Path("new.png").read_bytes().startswith(b"\x89PNG")
    arrays, stored = np.load("new.npz"), np.load("spectra.npz")
    assert arrays["freq_hz"].tolist() == stored["freq_hz"].tolist()
    for name in ("mean", "max", "min"):
        assert arrays[name] == approx(stored[name], abs=0.05)
    (stamps, levels), (stored_stamps, stored_levels) = map(
        scene.read_log, ["new.csv", "command.csv"]
    )
    assert stamps == stored_stamps and levels == approx(stored_levels, abs=0.02)


def test_the_summary_is_text():
    assert "433.92" in command("spectrum scene")


def test_annotations_make_a_raw_file_a_recording():
    shutil.copy("scene.sigmf-data", "raw.cs8")
    command(f"spectrum raw.cs8 --rate {RATE} --center 433.92M --annotations raw.sigmf-meta")
    shutil.copy("scene.sigmf-data", "command.sigmf-data")
    burst, stored = map(scene.annotated_burst, ["raw.sigmf-meta", "command.sigmf-meta"])
    assert stored.keys() <= burst.keys()
    assert_is_the_scene(spectrum("raw.sigmf-meta"))


@pytest.mark.parametrize("writer", ["sink", "command"])
def test_stored_annotations_open_and_are_kept(writer):
    shutil.copy("scene.sigmf-data", f"{writer}.sigmf-data")
    scene.annotated_burst(f"{writer}.sigmf-meta")
    assert_is_the_scene(spectrum(f"{writer}.sigmf-meta --annotations again.sigmf-meta"))
    stored, again = map(scene.read_json, [f"{writer}.sigmf-meta", "again.sigmf-meta"])
    assert all(each in again["annotations"] for each in stored["annotations"])


@pytest.mark.parametrize("log", ["sink.csv", "command.csv"])
def test_a_stored_log_is_appended_to(log):
    before = Path(log).read_text()
    flags = f"--fft-size {N} --time 2024-01-01T00:00:00Z --csv {log} --append"
    command(f"spectrum scene.sigmf-data {flags}")
    assert Path(log).read_text().startswith(before)
    stamps, levels = scene.read_log(log)
    assert (stamps[0], stamps[3]) == (scene.DATE, "2024-01-01T00:00:00")
    assert levels[:, TONE_BIN] == approx([TONE_DB] * 6, abs=0.1)


def test_the_flags_of_the_analysis():
    flags = "--start 500ms --duration 0:00:01 --fft-size 64 --overlap 25% --window flattop"
    summary = spectrum(f"scene.sigmf-meta {flags} --average 5 --unit power --device cpu")
    wanted = {"sample_start": RATE // 2, "samples": RATE, "fft_size": 64, "overlap": 0.25}
    wanted |= {"window": "flattop", "average": 5, "unit": "power", "device": "cpu"}
    assert {key: summary[key] for key in wanted} == wanted
    assert summary["time"].startswith("2023-11-14T22:13:20.5")
    assert summary["peaks"][0]["level"] == approx(1 / 16, rel=0.02)


@pytest.mark.parametrize(
    "name, format, flags",
    [
        ("g001_433.92M_16.384k.cu8", "cu8", ""),
        (f"gqrx_20231114_221320_433920000_{RATE}_fc.raw", "cf32", ""),
        ("dump.bin", "cs16", "--format ci16_le --rate 16.384k --center=433.92e6"),
        ("-", "cs8", f"--format cs8 --rate {RATE} --center 433.92M --fft-size 128 --average 8"),
    ],
)
def test_raw_inputs(name, format, flags):
    raw = scene.encoded(format)[0]
    raw.tofile(name)
    assert_is_the_scene(spectrum(f"{name} {flags}", stdin=raw.tobytes() if name == "-" else b""))


def test_a_wav_file_is_iq_or_two_channels():
    name = "SDRSharp_20231114_221320Z_433920000Hz_IQ.wav"
    with wave.open(name, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(scene.encoded("cs16")[0].tobytes())
    summary = spectrum(name)
    assert_is_the_scene(summary)
    assert summary["time"].startswith(scene.DATE)
    peak = spectrum(f"{name} --channel 1 --center 0")["peaks"][0]
    assert peak["freq_hz"] == 2048 and peak["level"] == approx(TONE_DB - 3.01, abs=0.1)


def test_the_bench_measures():
    flags = "--device cpu --seconds 0.02 --no-peers --set ring_bytes=1048576 --json new.json"
    command(f"bench fft --only ^fft/1024$ {flags} --cupy-python {sys.executable}")
    row, stored = (scene.read_json(name)["rows"]["fft/1024"] for name in ("new.json", "bench.json"))
    assert row["value"] > 0 and row["unit"] == stored["unit"] and stored.keys() <= row.keys()


def test_the_bench_shows_stored_figures_of_each_suite():
    suites = "fft monitor filter chain rings transform study speed all"
    shown = command(f"bench {suites} --load bench.json --plots plots")
    assert "fft/1024" in shown and "monitor/" in shown
    assert list(Path("plots").glob("*.png"))
