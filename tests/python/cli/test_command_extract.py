# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpufft extract`, on files and pipes."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_runner import COMMAND, gpufft, refusal, spectrum
from extraction import in_band_error
from gnuradio.gpufft import _extract, analyze
from signals import noise

RATE = 2_000_000
RAW = ["--rate", "2M", "--center", "433.92M"]
# Offset in Hz, start in seconds, the sensor's id, and tenths of a degree. Two overlap in time.
SENSORS = [
    (-713e3, 0.2, 17, 215),
    (-120e3, 0.35, 101, -38),
    (255e3, 0.9, 203, 7),
    (820e3, 1.3, 66, 399),
]


def nexus(sensor, tenths):
    """A Nexus thermometer's packet: four rows of 36 bits, in the pauses after pulses of 0.5 ms."""
    bits = f"{sensor:08b}1000{tenths & 0xFFF:012b}1111{45:08b}"
    pauses = [8, *[4 if bit == "1" else 2 for bit in bits]] * 4 + [8]
    return np.repeat(np.concatenate([[1] + [0] * pause for pause in pauses]), RATE // 2000)


def add_tone(x, hz, start, envelope):
    x[start:][: len(envelope)] += envelope * np.exp(
        2j * np.pi * hz / RATE * np.arange(len(envelope))
    )


@pytest.fixture(scope="module")
def sensors(tmp_path_factory):
    """Two seconds from an 8-bit radio. Each pulse is only as strong as the noise in the band."""
    x = 0.1 * noise(2 * RATE)
    for hz, start_s, sensor, tenths in SENSORS:
        add_tone(x, hz, round(start_s * RATE), 0.1 * nexus(sensor, tenths))
    path = tmp_path_factory.mktemp("sensors") / "band.cu8"
    np.round(x.view(np.float32) * 128 + 127.5).astype(np.uint8).tofile(path)
    return path


def extracted(*arguments, piped=None):
    """The data files of a call that must succeed."""
    if piped is None:
        status, out, err = gpufft("extract", *arguments)
    else:
        command = [*COMMAND, "extract", "-", *map(str, arguments)]
        done = subprocess.run(command, input=piped, capture_output=True)
        status, out, err = done.returncode, done.stdout.decode(), done.stderr.decode()
    assert status == 0, err
    assert f"wrote {len(out.splitlines())} recording(s)" in err
    return [Path(line) for line in out.splitlines()]


def read(path, center_hz=433.92e6):
    """A recording, with the keys of a PDU."""
    meta = json.loads(path.with_suffix(".sigmf-meta").read_text())
    [capture], [note] = meta["captures"], meta["annotations"]
    return {
        **{key.split(":")[1]: value for key, value in {**note, **capture}.items()},
        "start": capture["gpufft:first_sample"]
        + capture["gpufft:decimation"] * note["core:sample_start"],
        "freq_lower_hz": note["core:freq_lower_edge"],
        "freq_upper_hz": note["core:freq_upper_edge"],
        "center_freq_hz": capture["core:frequency"],
        "input_center_freq_hz": center_hz,
        "sample_rate_hz": meta["global"]["core:sample_rate"],
        "samples": np.fromfile(path, np.complex64),
    }


@pytest.mark.skipif(not shutil.which("rtl_433"), reason="rtl_433 is not installed")
@pytest.mark.parametrize("piped", [False, True])
def test_rtl_433_decodes_each_sensor_from_its_own_recording(sensors, tmp_path, piped):
    flags = [*RAW, "--out", tmp_path]
    if piped:
        paths = extracted(
            "--format", "cu8", "--max-gap", "10ms", *flags, piped=sensors.read_bytes()
        )
    else:
        paths = extracted(sensors, *flags)
    assert len(paths) == len(SENSORS)
    for path, (hz, _, sensor, tenths) in zip(paths, SENSORS):
        command = ["rtl_433", "-c", "0", "-F", "json", "-r", f"cf32:{path.name}"]
        decoded = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
        [reading] = map(json.loads, decoded.splitlines())
        assert (reading["model"], reading["id"]) == ("Nexus-TH", sensor)
        assert reading["temperature_C"] == pytest.approx(tenths / 10)
        assert read(path)["center_freq_hz"] == pytest.approx(433.92e6 + hz, abs=5e3)


def test_max_gap_makes_one_burst_of_a_packet_in_every_command(sensors, tmp_path):
    short_rows = [*RAW, "--fft-size", "256", "--average", "4", "--duration", "0.7"]
    assert len(spectrum(sensors, *short_rows)["bursts"]) > 10
    found = spectrum(sensors, *short_rows, "--max-gap", "10ms")["bursts"]
    keywords = {"fft_size": 256, "average": 4, "duration": 0.7, "max_gap": 0.01}
    assert len(analyze(sensors, sample_rate=RATE, **keywords).bursts) == len(found) == 2
    paths = extracted(sensors, *short_rows, "--max-gap", "10ms", "--out", tmp_path)
    for burst, recording in zip(found, map(read, paths)):
        assert 0 <= burst["sample_start"] - recording["start"] < recording["decimation"]
        assert (recording["level"], recording["snr_db"]) == (burst["level"], burst["snr_db"])
    assert len(paths) == 2


def two_tones(count=400_000):
    x = 0.01 * noise(count)
    add_tone(x, 300e3, 150_000, 0.2 * np.hanning(60_000))
    add_tone(x, -500e3, count - 50_000, 0.2 * np.hanning(100_000)[:50_000])
    return x


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("format", ["cs16", "ci32_be", "f32"])
def test_the_samples_match_scipy_and_keep_the_recordings_numbers(tmp_path, device, piped, format):
    if piped and device == "lazy":
        pytest.skip("the command's own process has no lazy back end")
    x = two_tones()
    if format == "f32":
        raw = x = x.real.copy()
    else:
        dtype, scale = {"cs16": ("<i2", 2**15), "ci32_be": (">i4", 2**31)}[format]
        raw = np.round(x.view(np.float32) * scale).astype(dtype)
        x = (raw / scale).view(complex)
    raw.tofile(tmp_path / "in.bin")
    flags = [*RAW, "--format", format, "--out", tmp_path / "out", "--device", device]
    flags += ["--start", "50ms", "--min-width", "40k", "--time", "2025-01-01T00:00:00Z"]
    flags += ["--fft-size", "512", "--average", "4"]
    paths = (
        extracted(*flags, piped=raw.tobytes()) if piped else extracted(tmp_path / "in.bin", *flags)
    )
    first, last = map(read, paths)
    for burst, start in ((first, 150_000), (last, 350_000)):
        assert in_band_error(burst, x, 2 if format == "f32" else 1) < 2e-4
        assert abs(burst["samples"][:-30]).max() == pytest.approx(0.2, rel=0.05)
        assert 0 <= burst["start"] - start < 6000
        assert float(burst["datetime"][17:-1]) == pytest.approx(
            burst["first_sample"] / RATE, abs=2e-6
        )
        assert -20 < burst["level"] < -12


def test_padding_stops_at_a_new_capture_and_each_burst_has_its_own_centre(tmp_path):
    validate = pytest.importorskip("sigmf.sigmffile").fromfile
    x = np.concatenate([two_tones(), two_tones()[::-1]])
    x.tofile(tmp_path / "in.sigmf-data")
    captures = [{"core:sample_start": 400_000 * k, "core:frequency": 1e8 * (k + 1)} for k in (0, 1)]
    header = {"core:datatype": "cf32_le", "core:sample_rate": RATE, "core:version": "1.2.0"}
    meta = {"global": header, "captures": captures, "annotations": []}
    (tmp_path / "in.sigmf-meta").write_text(json.dumps(meta))
    paths = extracted(tmp_path / "in.sigmf-meta", "--out", tmp_path / "out", "--min-width", "40k")
    bursts = [read(path, 1e8 * (k // 2 + 1)) for k, path in enumerate(paths)]
    assert [round(each["center_freq_hz"] / 1e5) for each in bursts] == [1003, 995, 2005, 1997]
    assert 0 <= bursts[1]["first_sample"] + 16 * len(bursts[1]["samples"]) - 400_000 < 16
    assert bursts[2]["first_sample"] == 400_000
    assert max(in_band_error(each, x) for each in bursts) < 2e-4
    for path in paths:
        validate(str(path)).validate()


def test_a_burst_too_long_for_memory_comes_in_pieces_that_meet(tmp_path, monkeypatch):
    monkeypatch.setattr(_extract, "PIECE_SAMPLES", 100_000)
    x = 0.01 * noise(250_000)
    add_tone(x, 300e3, 0, np.full(len(x), 0.2))
    x.tofile(tmp_path / "in.cf32")
    flags = [*RAW, "--out", tmp_path / "out", "--min-width", "40k", "--pad", "0"]
    pieces = [read(path) for path in extracted(tmp_path / "in.cf32", *flags)]
    assert [each.get("unfinished") for each in pieces] == [True, True, None]
    for piece, following in zip(pieces, pieces[1:]):
        assert 0 <= piece["start"] + 16 * len(piece["samples"]) - following["start"] < 16
    assert max(in_band_error(each, x) for each in pieces) < 2e-4


@pytest.mark.parametrize(("longest", "cuts"), [([], 11), (["--max-duration", "25"], 2)])
def test_a_pipe_longer_than_the_history_loses_no_piece_of_a_carrier(tmp_path, longest, cuts):
    count = 3_000_000
    x = 0.01 * noise(count) + 0.1 * np.exp(0.5j * np.pi * (np.arange(count) % 4)).astype(
        np.complex64
    )
    flags = ["--format", "cf32", "--rate", "50k", "--out", tmp_path, *longest]
    pieces = [read(path, 0) for path in extracted(*flags, piped=x.tobytes())]
    assert [each.get("unfinished") for each in pieces] == [True] * cuts + [None]
    assert all(np.median(abs(each["samples"])) == pytest.approx(0.1, rel=0.02) for each in pieces)


def test_a_live_pipe_gives_each_burst_as_it_ends_and_the_open_one_at_ctrl_c(tmp_path):
    flags = [*RAW, "--format", "cf32", "--fft-size", "256", "--average", "4", "--out", tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "extract", "-", *flags], **pipes) as process:
        process.stdin.write(two_tones().tobytes())
        process.stdin.flush()
        first = process.stdout.readline().decode().strip()
        assert read(Path(first))["center_freq_hz"] == pytest.approx(434.22e6, abs=1e4)
        process.send_signal(signal.SIGINT)
        assert (len(process.stdout.readlines()), process.wait()) == (1, 0)


def test_the_cap_is_reported_and_no_file_is_replaced(tmp_path):
    two_tones().tofile(tmp_path / "in.cf32")
    call = [tmp_path / "in.cf32", *RAW, "--out", tmp_path / "out", "--min-width", "40k"]
    extracted(*call)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    status, out, err = gpufft("extract", *call, "--max-bytes", "170kB")
    assert (status, len(out.splitlines()), len(os.listdir(tmp_path / "out"))) == (1, 1, 6)
    assert "it does not fit under --max-bytes" in err and "1 burst(s) were left out" in err
    assert before == {path: path.read_bytes() for path in before}


def test_noise_gives_no_recording(tmp_path):
    noise(100_000).tofile(tmp_path / "in.cf32")
    assert extracted(tmp_path / "in.cf32", *RAW, "--out", tmp_path / "out") == []


@pytest.mark.parametrize(
    "flags, status, words",
    [
        ([], 2, "--out"),
        (["--out", "-"], 2, "must name a folder"),
        (["--out", "in.cf32"], 1, "in.cf32: Not a directory"),
        (["--out", "no/parent"], 1, "no/parent: No such file"),
        (["--out", "out", "--pad", "1h"], 2, "--pad must be at most 8.389 s"),
        (["--out", "out", "--max-bytes", "lots"], 2, "is not a size"),
        (["--out", "out", "--max-gap=-1"], 2, "--max-gap"),
        (["--out", "out", "--window", "han"], 2, "window"),
    ],
)
def test_a_wrong_call_is_named(tmp_path, monkeypatch, flags, status, words):
    monkeypatch.chdir(tmp_path)
    noise(10_000).tofile("in.cf32")
    assert words in refusal(status, "extract", "in.cf32", *RAW, *flags)


def test_every_burst_of_a_real_recording_is_written(recordings, tmp_path):
    path = recordings / "V16-beacon-NB-IoT-uplink.sigmf-meta"
    paths = extracted(path, "--out", tmp_path)
    signals = [each for each in spectrum(path)["bursts"] if each["kind"] in ("burst", "steady")]
    assert len(paths) == len(signals) > 1
    values = (
        np.fromfile(path.with_suffix(".sigmf-data"), np.int16).astype(float).view(complex) / 2**15
    )
    longest = max((read(each, 832344126) for each in paths), key=lambda each: len(each["samples"]))
    assert in_band_error(longest, values) < 2e-4
