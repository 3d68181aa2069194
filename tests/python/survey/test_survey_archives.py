# SPDX-License-Identifier: GPL-3.0-or-later
"""What a survey takes from files and folders, and what it does when it is run again."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from command_runner import gpufft, refusal, spectrum
from gnuradio.gpufft import open_store
from gnuradio.gpufft._survey.ledger import open_ledger
from recording_files import metadata, write_sigmf
from surveys import (
    DATE,
    DATE_S,
    RATE,
    bursts_by_name,
    dask_cluster,
    report,
    scene,
    short_scene,
    write_take,
)

CHANNEL = ("--channels", "99.98M:4k")


@pytest.fixture(scope="module")
def scheduler():
    with dask_cluster() as address:
        yield address


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "archive").mkdir()
    return tmp_path / "archive"


@pytest.fixture
def store(folder):
    return folder / "all.db"


@pytest.fixture
def survey(scheduler, store):
    """Gives the counts of its last line, and its errors."""

    def run(*arguments, status=0):
        cluster = ("--scheduler", scheduler, "--device", "cpu")
        outcome = gpufft("survey", *arguments, "--store", store, *cluster)
        assert outcome.status == status, outcome.err
        return outcome.out.splitlines()[-1].removeprefix(f"{store}: "), outcome.err.splitlines()

    return run


def totals(store):
    """The runs, the events, and the seconds of the spectra and of the channels."""
    sums = (
        "count(*) FROM runs",
        "count(*) FROM events",
        "total(observed_s) FROM spectra WHERE parent IS NULL",
        "total(observed_s) FROM channels",
    )
    with closing(sqlite3.connect(store)) as db:
        assert not db.execute("PRAGMA foreign_key_check").fetchall()
        return tuple(round(db.execute(f"SELECT {each}").fetchone()[0], 1) for each in sums)


def assert_as_spectrum(found, path, *flags):
    expected = spectrum(path, "--device", "cpu", *flags)["bursts"]
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected):
        # FFTW may choose another plan in another process, which rounds differently.
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=0, abs=1e-3)


@pytest.mark.parametrize(
    "flags",
    [
        (),
        (
            "--fft-size",
            128,
            "--average",
            8,
            "--window",
            "flattop",
            "--start",
            0.2,
            "--center",
            "1G",
        ),
    ],
)
def test_short_files_give_what_spectrum_gives(survey, folder, store, flags):
    pulses = [(0.2 + 0.012 * each, 0.003 * (1 + each % 3), 1e4, 0.3) for each in range(30)]
    write_take(folder, "tones", short_scene(1))
    write_take(folder, "pulses", scene(2, pulses), date="1999-12-31T23:59:59Z", center_hz=2.4e9)
    short_scene(2).tofile(folder / "g001_433.92M_100k.cf32")
    short_scene(3).real.tofile(folder / "g002_7M_100k.f32")
    assert survey(folder, *flags) == ("4 added", [])
    for name, found in bursts_by_name(store).items():
        assert found
        assert_as_spectrum(found, folder / name, *flags)


def test_real_recordings_give_what_spectrum_gives(survey, store, recordings):
    names = ("V16-beacon-NB-IoT-uplink.sigmf-data", "is7spino.wav", "Example1_1Msps_8bits.pcapng")
    survey(*(recordings / each for each in names))
    for name in names:
        assert_as_spectrum(bursts_by_name(store)[name], recordings / name)


def test_the_unit_is_that_of_the_mask_and_the_store_has_dbfs(survey, folder, store):
    path = write_take(folder, "take", short_scene(1))
    survey(path, "--unit", "dBFS/Hz", "--mask=-60")
    rbw_db = 10 * np.log10(spectrum(path)["rbw_hz"])
    (found,) = bursts_by_name(store).values()
    assert len(found) == 3
    assert_as_spectrum(found, path, f"--mask={rbw_db - 60}")


def test_folders_are_walked_and_each_recording_counts_once(survey, folder, store):
    deep = folder / "a" / "b"
    deep.mkdir(parents=True)
    meta = write_take(deep, "pair", short_scene(1))
    (short_scene(2).view("f4") * 32767).astype("<i2").tofile(folder / "BBD_0001.C16")
    (folder / "BBD_0001.TXT").write_text(f"sample_rate={RATE}\r\ncenter_frequency=433920000\r\n")
    raw = folder / os.fsdecode(b"caf\xe9_433.92M_100k.cf32")
    short_scene(3).tofile(raw)
    noted = folder / "g_868M_100k.cf32"
    short_scene(4).tofile(noted)
    spectrum(noted, "--annotations", folder / "bursts.sigmf-meta")
    (folder / "link.sigmf-meta").symlink_to(meta)
    (folder / "link.sigmf-data").symlink_to(meta.with_suffix(".sigmf-data"))
    (deep / "loop").symlink_to(folder)
    (folder / "README.txt").write_text("about these")
    (folder / "._pair.sigmf-meta").write_text("from a Mac")
    os.mkfifo(folder / "pipe.cf32")
    counts = "4 added, 1 already there; 2 other file(s) passed over"
    assert survey(folder, meta, deep / "pair", deep) == (counts, [])
    assert totals(store) == (4, 12, 4, 0)


def test_a_bad_file_is_reported_and_the_rest_are_added(survey, folder, store):
    write_take(folder, "good", short_scene(1))
    write_take(folder, "garbled", short_scene(2)).write_text("{")
    write_take(folder, "lonely", short_scene(3)).with_suffix(".sigmf-data").unlink()
    write_take(folder, "nan", np.full(RATE, np.nan, np.complex64))
    (folder / "empty.cu8").touch()
    (folder / "unknown.bin").write_bytes(bytes(1000))
    causes = {
        "empty.cu8": "empty",
        "garbled.sigmf-data": "not JSON",
        "lonely.sigmf-meta": "samples are missing",
        "missing.wav": "No such file",
        "nan.sigmf-data": "NaN",
        "unknown.bin": "give --format",
    }
    for counts in ("1 added, 6 failed", "1 already there, 6 failed"):
        told, errors = survey(folder, folder / "missing.wav", status=1)
        assert (told, len(errors)) == (counts, len(causes))
        for line, (name, cause) in zip(sorted(errors), causes.items()):
            assert line.startswith(f"gpufft: error: {folder / name}: ") and cause in line
        assert totals(store) == (1, 3, 1, 0)


def test_running_it_again_counts_nothing_twice(survey, folder, store):
    def again(counts, runs, events, *flags):
        assert survey(folder, *CHANNEL, *flags) == (counts, [])
        assert totals(store) == (runs, events, runs, runs)

    def move(old, new, how=os.rename):
        for extension in (".sigmf-meta", ".sigmf-data"):
            how(folder / f"{old}{extension}", folder / f"{new}{extension}")

    write_take(folder, "a", short_scene(1))
    again("1 added", 1, 3)
    again("1 already there", 1, 3, "--overlap", "50%")
    write_take(folder, "b", short_scene(2))
    again("1 added, 1 already there", 2, 6)
    move("a", "moved")
    move("b", "copy", shutil.copy)
    os.utime(folder / "b.sigmf-data", (1e9, 1e9))
    again("3 already there", 2, 6)
    write_take(folder, "moved", short_scene(3, bursts=1))
    again("1 replaced, 2 already there", 2, 4)
    # What it held is still in its copy.
    write_take(folder, "b", short_scene(4, bursts=2))
    again("1 added, 2 already there", 3, 6)
    again("3 replaced", 3, 0, "--min-duration", 0.5)
    write_take(folder, "b", short_scene(4, bursts=2), date="2001-01-01T00:00:00Z")
    again("1 replaced, 2 already there", 3, 0, "--min-duration", "500ms")
    assert report(store)["since"].startswith("2001-01-01T00:00:00")


def test_an_undated_recording_ends_when_its_file_was_modified(survey, folder, store):
    meta = write_take(folder, "take", scene(3, [(1, 0.1, 1e4, 0.1)]), date=None)
    os.utime(meta.with_suffix(".sigmf-data"), (0, DATE_S + 0.7))
    survey(folder)
    with open_store(store) as opened:
        assert opened.extent()[:2] == pytest.approx((DATE_S - 3, DATE_S), rel=0, abs=0.02)
        assert opened.events().time.tolist() == pytest.approx([DATE_S - 2], rel=0, abs=0.02)
        assert opened.runs()[0].settings["dated_by"] == "file"


def test_a_report_shows_recordings_that_lie_years_and_bands_apart(survey, folder, store):
    write_take(folder, "old", short_scene(1, bursts=1), date="2011-01-01T00:00:00Z", center_hz=7e6)
    write_take(folder, "new", short_scene(2, bursts=1), center_hz=2.4e9)
    survey(folder)
    found = report(store)
    assert found["observed_s"] == pytest.approx(2, abs=0.02)
    peaks_hz = [each["peak_freq_hz"] for each in found["signals"]]
    assert peaks_hz == pytest.approx([7e6, 2.4e9], abs=2e5)
    assert [each["first_heard"][:10] for each in found["signals"]] == ["2011-01-01", "2021-03-04"]
    outcome = gpufft("report", store, "--png", folder / "all.png")
    assert (outcome.status, outcome.err) == (0, "")
    assert "Recordings   2" in outcome.out


@pytest.mark.parametrize(
    ("pattern", "flags"),
    [
        ("{}.cf32", ()),
        ("{}_433.92M_100k.cf32", ()),
        ("{}.cf32", ("--center", "433.92M", "--time", DATE)),
        ("{}.sigmf-data", ()),
    ],
    ids=["neither", "no date", "one date for all", "no centre"],
)
def test_recordings_with_no_centre_or_no_date_stay_apart(survey, folder, store, pattern, flags):
    names = [pattern.format(each) for each in ("NaN }, {$a$", "b", "c")]
    for index, name in enumerate(names):
        samples = scene(1, [(0.2, 0.1 * (index + 1), 1e4, 0.02 * 2**index)], index)
        samples.tofile(folder / name)
        os.utime(folder / name, (DATE_S, DATE_S))
        if name.endswith("-data"):
            meta = metadata(captures=[{"sample_start": 0, "datetime": DATE}], sample_rate=RATE)
            write_sigmf(folder, samples.tobytes(), meta, name.removesuffix(".sigmf-data"))
    survey(folder, "--rate", RATE, *flags)
    found = report(store)
    assert found["observed_s"] == pytest.approx(3, abs=0.05)
    assert sorted(each["recording"] for each in found["bursts"]) == names
    signals = [each for each in found["signals"] if each["events"]]
    assert [(each["recording"], each["events"]) for each in signals] == [(n, 1) for n in names]
    assert [each["occupancy"] for each in signals] == pytest.approx([0.1, 0.2, 0.3], abs=0.03)
    assert [each["level"] for each in signals] == pytest.approx([-34, -28, -22], abs=1.5)
    alone = report(store, "--recording", folder / names[1])
    assert [each["recording"] for each in alone["bursts"]] == [names[1]]
    assert signals[1] in alone["signals"]


def test_only_recordings_with_a_centre_and_a_date_are_taken_together(survey, folder, store):
    for seed, name in enumerate(("first", "second")):
        write_take(folder, name, short_scene(seed, bursts=1), date=f"2021-03-04T05:06:0{seed}Z")
    for seed, name in enumerate(("left", "right"), 2):
        (folder / name).mkdir()
        write_take(folder / name, "take$", short_scene(seed, bursts=1), date=None)
    survey(folder)
    paths = [str(folder / name / "take$.sigmf-data") for name in ("left", "right")]
    signals = [each for each in report(store)["signals"] if each["events"]]
    found = [(each["recording"], each["events"]) for each in signals]
    assert found == [(None, 2), (paths[0], 1), (paths[1], 1)]
    assert [each["recording"] for each in report(store, "--recording", "first")["bursts"]] == [
        "first.sigmf-data"
    ]
    assert paths[0] in refusal(1, "report", store, "--recording", "take$.sigmf-data")
    assert "no recording named third" in refusal(1, "report", store, "--recording", "third")
    outcome = gpufft("report", store, "--png", folder / "all.png")
    assert (outcome.status, outcome.err) == (0, "")
    assert all(f"in {paths[1]}" in each for each in outcome.out.split("\nEvents"))


def test_wrong_calls_are_refused_once_and_make_no_store(folder, store):
    pytest.importorskip("distributed")
    call = ("survey", folder, "--store", store)
    assert "found no recording" in refusal(1, *call)
    meta = write_take(folder, "take", short_scene(1))
    assert "not both" in refusal(2, *call, "--workers", 2, "--scheduler", "tcp://127.0.0.1:1")
    assert "--workers" in refusal(2, *call, "--workers", 0)
    assert "triangle" in refusal(2, *call, "--window", "triangle")
    assert "--gain" in refusal(2, *call, "--gain", 3)
    assert not store.exists()
    for address in ("", "head", "web://127.0.0.1:1"):
        assert "no address" in refusal(2, *call, "--scheduler", address)
    before = meta.read_bytes()
    assert "no gpufft store" in refusal(1, "survey", folder, "--store", meta)
    assert meta.read_bytes() == before
    with open_ledger(store, {}):
        assert "another survey" in refusal(1, *call)


def test_a_recording_that_is_both_watched_and_surveyed_counts_once(survey, folder, store):
    path = write_take(folder, "tones", short_scene(1))
    for _ in range(2):
        watching = ("--store", store, "--out", folder.parent / "iq", "--device", "cpu")
        assert gpufft("watch", path, *watching).status == 0
        assert totals(store)[:3] == (1, 3, 1)
        survey(folder)
        assert totals(store)[:3] == (1, 3, 1)
