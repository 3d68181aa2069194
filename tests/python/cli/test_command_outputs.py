# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that `gpufft spectrum` writes."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from command_runner import gpufft, refusal, spectrum, strict_json
from recording_files import chunk, format_chunk, metadata, noise, riff, tone, write_sigmf

OUTPUTS = ["--png", "--csv", "--annotations", "--npz"]


def scene():
    samples = noise(100000)
    samples[60000:70000] += tone(10000, 1 / 4, 0.02)
    return samples


def validated(path):
    """Skips the rest of the test where the sigmf package is missing."""
    meta = strict_json(path.read_text())
    pytest.importorskip("sigmf.validate").validate(meta)
    return meta


def test_the_log_has_a_line_a_second_from_the_recordings_time(tmp_path):
    meta = metadata(
        captures=[{"sample_start": 0, "frequency": 5e9, "datetime": "2025-12-31T23:59:58Z"}],
        sample_rate=25600,
    )
    path, log = write_sigmf(tmp_path, noise(102400) + tone(102400, 1 / 4), meta), tmp_path / "a.csv"
    spectrum(path, "--fft-size", 256, "--start", 1, "--csv", log)
    lines = [[field.strip() for field in line.split(",")] for line in log.read_text().splitlines()]
    assert [line[:2] for line in lines] == [
        ["2025-12-31", "23:59:59"],
        ["2026-01-01", "00:00:00"],
        ["2026-01-01", "00:00:01"],
    ]
    assert (int(lines[0][3]) - int(lines[0][2])) / float(lines[0][4]) == len(lines[0][6:]) == 256
    assert float(lines[0][6 + 192]) == pytest.approx(-6.02, abs=0.05)

    spectrum(path, "--fft-size", 256, "--csv", log)
    spectrum(path, "--fft-size", 256, "--csv", log, "--append", "--time", "2026-02-01T00:00Z")
    assert [line[:10] for line in log.read_text().splitlines()][3:5] == ["2026-01-01", "2026-02-01"]


@pytest.mark.parametrize("name", ["take.cf32", "take.wav"])
def test_annotations_beside_another_format_make_it_a_sigmf_recording(tmp_path, name):
    content = bytes(scene())
    if name.endswith(".wav"):
        pytest.importorskip("soundfile")
        content = riff(format_chunk(32, floats=True), chunk(b"data", content), chunk(b"JUNK", b""))
    (tmp_path / name).write_bytes(content)
    flags = ["--rate", "2M", "--center", "1G", "--time", "2025-01-01T00:00:00Z"]
    first = spectrum(tmp_path / name, *flags, "--annotations", tmp_path / "out.sigmf-meta")
    second = spectrum(tmp_path / "out.sigmf-meta")
    assert second | {"elapsed_s": 0} == first | {"elapsed_s": 0}

    (tmp_path / "away").mkdir()
    spectrum(tmp_path / name, *flags, "--annotations", tmp_path / "away/out.sigmf-meta")
    assert "core:dataset" in validated(tmp_path / "out.sigmf-meta")["global"]
    assert validated(tmp_path / "away/out.sigmf-meta")["global"]["core:metadata_only"]


@pytest.mark.parametrize("flag", OUTPUTS)
def test_an_input_is_never_overwritten(tmp_path, flag):
    meta = write_sigmf(tmp_path, scene())
    data = meta.with_suffix(".sigmf-data")
    (tmp_path / "soft").symlink_to(meta)
    os.link(data, tmp_path / "hard")
    for target in (meta, data, tmp_path / "soft", tmp_path / "hard"):
        assert "overwrite the input" in refusal(2, "spectrum", data, flag, target)
    assert (json.loads(meta.read_text()), data.read_bytes()) == (metadata(), bytes(scene()))


def test_an_output_that_cannot_be_made_is_refused_first(tmp_path):
    path, kept = write_sigmf(tmp_path, scene()), tmp_path / "kept"
    kept.write_text("old")
    assert "no folder" in refusal(1, "spectrum", path, "--csv", kept, "--npz", tmp_path / "no/a")
    assert "is a folder" in refusal(2, "spectrum", path, "--csv", kept, "--npz", tmp_path)
    assert "same file" in refusal(2, "spectrum", path, "--csv", kept, "--npz", kept)
    assert "window" in refusal(2, "spectrum", path, "--csv", kept, "--window", "han")
    assert kept.read_text() == "old"


@pytest.mark.parametrize("flag", OUTPUTS)
def test_a_run_that_fails_leaves_the_output_of_the_last(tmp_path, flag):
    (old := tmp_path / "old").write_text("last night")
    spoiled = write_sigmf(tmp_path, np.full(9000, np.nan, np.complex64))
    for source in (spoiled, os.devnull):
        refusal(1, "spectrum", source, "--format", "cf32", "--rate", "1M", flag, old)
        refusal(1, "spectrum", source, "--format", "cf32", "--rate", "1M", flag, tmp_path / "new")
    assert old.read_text() == "last night"
    assert len(os.listdir(tmp_path)) == 3


LINE = "2025-01-01, 00:00:00, 100, 400, 100.00, 5, -1.00, -2.00, -3.00"


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ("2025-01-01,5\n2025-01-02,1", None),
        ("date,value\n2025-01-01,5\n", None),
        ("12", None),
        ("shopping\n", None),
        ("# roof\nDate, Time, Hz low\n", "# roof\nDate, Time, Hz low\n"),
        (f"\ufeff{LINE}\r\n", f"\ufeff{LINE}\r\n"),
        (f"{LINE}\n{LINE}", f"{LINE}\n{LINE}\n"),
        (f"{LINE}\n{LINE}".replace(" ", "")[:-1], f"{LINE}\n{LINE}".replace(" ", "")[:-1] + "\n"),
        (f"{LINE}\n433.92, 868.3", f"{LINE}\n433.92, 868.3\n"),
        (f"{LINE}\n{LINE[:-1]}", f"{LINE}\n"),
        (f"{LINE}\n{LINE[:-7]}", f"{LINE}\n"),
        (f"{LINE}\n{LINE[:15]}" + "\0" * 4096, f"{LINE}\n"),
    ],
    ids=lambda text: ascii(text)[-20:],
)
def test_append_takes_only_a_log_and_removes_only_a_line_cut_by_a_crash(tmp_path, before, kept):
    (log := tmp_path / "log.csv").write_bytes(before.encode())
    call = [
        write_sigmf(tmp_path, noise(1000)),
        "--csv",
        log,
        "--append",
        "--time=2030-01-01T00:00Z",
    ]
    if kept is None:
        assert "rtl_power's format" in refusal(1, "spectrum", *call)
        assert log.read_bytes().decode() == before
    else:
        spectrum(*call)
        assert log.read_bytes().decode().partition("2030-01-01, ")[:2] == (kept, "2030-01-01, ")


@pytest.mark.parametrize("flag", ["--npz", "--csv"])
def test_a_full_disk_is_an_error_that_spares_the_other_outputs(tmp_path, flag):
    flags = [flag, "/dev/full", "--annotations", tmp_path / "out"]
    outcome = gpufft("spectrum", write_sigmf(tmp_path, scene()), *flags)
    assert outcome.status == 1
    assert "No space left" in outcome.err
    assert len(json.loads((tmp_path / "out").read_text())["annotations"]) == 1


def picture(path, *flags):
    image = pytest.importorskip("matplotlib.image")
    spectrum(path, *flags, "--png", path.parent / "out.png")
    return image.imread(path.parent / "out.png")[..., :3]


@pytest.mark.parametrize("start", [0, 1234567, 3999744])
def test_the_waterfall_keeps_and_marks_a_burst_of_one_frame(tmp_path, start):
    samples = noise(4000000)
    samples[start : start + 256] += tone(256, 1 / 4, 0.05)
    pixels = picture(write_sigmf(tmp_path, samples), "--fft-size", 256, "--average", 15)
    height, width, _ = pixels.shape
    red, green, blue = np.moveaxis(pixels[int(0.38 * height) :, : int(0.89 * width)], 2, 0)
    brightest = np.argwhere((red > 0.9) & (green > 0.85) & (blue < 0.2)).mean(axis=0)
    box = np.argwhere((red > 0.7) & (green < 0.4) & (blue < 0.4)).mean(axis=0)
    assert brightest[1] / width == pytest.approx(0.08 + 0.81 * 0.75, abs=0.005)
    assert brightest[0] / height + 0.38 == pytest.approx(0.393 + 0.542 * start / 4e6, abs=0.005)
    assert box == pytest.approx(brightest, abs=6)


@pytest.mark.parametrize(
    ("samples", "centers_hz"),
    [
        (np.zeros(9000, np.complex64), [0]),
        (noise(64), [1e9]),
        (noise(9000), [1e8, 2.4e9, 1.005e8]),
        (noise(9000), range(0, 90_000_000, 10_000_000)),
    ],
    ids=["silence", "one frame", "two bands", "a sweep"],
)
def test_any_recording_and_name_can_be_drawn(tmp_path, samples, centers_hz):
    captures = [{"sample_start": 1000 * i, "frequency": f} for i, f in enumerate(centers_hz)]
    path = write_sigmf(tmp_path, samples, metadata(captures=captures), stem="$\\x{ $ 電波\n")
    assert picture(path).shape == (1275, 1650, 3)


def test_raw_input_needs_no_optional_package(tmp_path):
    program = (
        "import sys; sys.modules.update(matplotlib=None, soundfile=None, tqdm=None, scipy=None);"
        "from gnuradio.gpufft._cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "spectrum", write_sigmf(tmp_path, scene())]
    subprocess.run([*command, "--npz", tmp_path / "a.npz"], check=True, capture_output=True)
    failed = subprocess.run([*command, "--png", "a.png"], check=False, capture_output=True)
    assert failed.returncode == 1
    assert b"--png needs python3-matplotlib" in failed.stderr
