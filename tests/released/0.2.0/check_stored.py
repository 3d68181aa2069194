# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that the release wrote or took. Its own tables, read with SQLite, are the truth.

roof.db, bursts/ and roof.json: gpufft watch --config roof.toml; gpufft report roof.db --json
sweep.db: gpufft watch --config sweep.toml
archive.db: gpufft survey, of a folder with the scene
marked.sigmf-meta: gpufft spectrum scene.sigmf-meta --annotations marked.sigmf-meta
"""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import scene
from gnuradio import gpufft
from pytest import approx
from scene import BURSTS, DATE_S, DAY_S, SECONDS, STORED, TONE_BIN, TONE_DB, TONE_HZ, command

EVENT = (
    "id, run, time, duration_s, sample_start, sample_count, freq_lower_hz, freq_upper_hz, "
    "peak_freq_hz, level, snr_db, occupied_bandwidth_hz, power, unfinished"
)
# The documented columns, less those that change when a store is continued.
QUERIES = [
    "SELECT id, name, started, ended, step_s FROM runs",
    "SELECT time, text FROM notes",
    "SELECT run, time, end_time FROM coverage",
    f"SELECT {EVENT} FROM events",
    "SELECT time, freq_lower_hz, run, path FROM recordings",
    "SELECT step_s, time, center_hz, width_hz, run, observed_s, power, occupancy FROM channels",
    """SELECT run, step_s, time, end_time, observed_s, first_bin_hz, bin_hz, rbw_hz, bins, max,
    mean, occupancy FROM spectra JOIN axes ON axes.id = axis JOIN levels ON spectrum = spectra.id
    WHERE step_s <= 1""",
]


def released(name, query):
    with closing(sqlite3.connect(f"{(STORED / name).as_uri()}?immutable=1", uri=True)) as db:
        return db.execute(query).fetchall()


def present(name, query):
    with closing(sqlite3.connect(name)) as db:
        return db.execute(query).fetchall()


def assert_sql_finds_all(name):
    assert present(name, "PRAGMA integrity_check") == [("ok",)]
    assert present(name, "PRAGMA application_id") == [(0x47464654,)]
    assert present(name, "PRAGMA user_version")[0][0] >= 1
    for query in QUERIES:
        assert set(released(name, query)) <= set(present(name, query)), query
    present(name, "SELECT max_bytes, dropped_before, longest_event_s FROM store")
    present(name, "SELECT alive, settings FROM runs")
    (moments,) = present(name, "SELECT sum(observed_s) FROM spectra WHERE parent IS NULL")[0]
    (covered,) = present(name, "SELECT sum(end_time - time) FROM coverage")[0]
    assert moments == approx(covered, rel=0.25)


def assert_opens_whole(name):
    ((since, until),) = released(name, "SELECT min(time), max(end_time) FROM coverage")
    with gpufft.open_store(name) as store:
        events = store.events(since - 1, until + 1)
        found = sorted(events[EVENT.split(", ")].tolist())
        assert found and found == sorted(released(name, f"SELECT {EVENT} FROM events"))
        assert store.count_events(since - 1, until + 1) == len(found)
        assert store.coverage(since - 1, until + 1)[[0, -1], [0, 1]] == approx(
            [since, until], abs=0.1
        )

        first = store.runs()[-1]
        query = "SELECT id, name, started, ended, step_s, settings FROM runs"
        ((*run, settings),) = released(name, query)
        assert [first.id, first.name, first.started, first.ended, first.step_s] == run
        assert json.loads(settings).keys() <= first.settings.keys()
        notes = {(note.time, note.text) for note in store.notes()}
        assert set(released(name, "SELECT time, text FROM notes")) <= notes

        blobs = released(name, "SELECT max FROM levels")
        highest = np.max([np.frombuffer(blob, "<i2") for (blob,) in blobs], axis=0) / 100
        ((first_hz, bin_hz),) = released(name, "SELECT first_bin_hz, bin_hz FROM axes")
        spectra = store.spectra(since, until, bins=len(highest))
        assert spectra.freq_hz == approx(first_hz + bin_hz * np.arange(len(highest)), abs=1)
        assert np.nanmax(spectra.max, axis=0) == approx(highest, abs=0.02)
    assert_sql_finds_all(name)


def assert_has_the_day(day):
    since = DATE_S + day * DAY_S
    with gpufft.open_store("roof.db") as store:
        spectra = store.spectra(since, since + SECONDS, lines=SECONDS, bins=scene.N)
        assert spectra.time.tolist() == list(range(since, since + SECONDS))
        assert (spectra.line_s, spectra.bin_hz, spectra.freq_hz[TONE_BIN]) == (1, 128, TONE_HZ)
        assert spectra.observed_s == approx([1] * SECONDS, abs=0.1)
        assert spectra.mean[:, TONE_BIN] == approx([TONE_DB] * SECONDS, abs=0.2)
        assert (spectra.occupancy[:, TONE_BIN] > 0.8).all()

        events = store.events(since=since, until=since + SECONDS)
        readings = store.occupancy(since, since + SECONDS, interval=3600)
        for burst in BURSTS:
            event = scene.the_event(events, burst)
            assert event.time == approx(since + burst.start_s, abs=0.1) and event.recorded
            scene.assert_holds(store.recording(event.id), burst, day)
            (reading,) = readings[readings.center_hz == burst.hz]
            assert (reading.time, reading.width_hz) == (since // 3600 * 3600, 1000)
            assert reading.observed_s == approx(SECONDS, abs=0.2)
            assert reading.occupancy == approx(burst.length_s / SECONDS, abs=0.03)
            assert reading.power == approx(
                burst.db + 10 * np.log10(burst.length_s / SECONDS), abs=1
            )


@pytest.mark.parametrize("name", ["roof.db", "sweep.db", "archive.db"])
def test_a_store_opens_whole(name):
    assert_opens_whole(name)


def test_the_sensors_store_holds_the_scene():
    assert_has_the_day(0)
    with gpufft.open_store("roof.db") as store:
        assert isinstance(store, gpufft.store.Store)
        extent, usage = store.extent(), store.usage()
        assert (extent.since, extent.until) == approx((DATE_S, DATE_S + SECONDS), abs=0.1)
        assert extent.high_hz - extent.low_hz == approx(scene.RATE)
        assert usage.size_bytes > 0 and (usage.max_bytes, usage.dropped_before) == (2e9, None)
        (strongest,) = store.events(order="level", limit=1)
        assert strongest.peak_freq_hz == BURSTS[0].hz
        assert store.count_events(range=(BURSTS[1].hz - 100, BURSTS[1].hz + 100)) == 1
        assert store.occupancy(channels=[(TONE_HZ, 500)]).occupancy == approx([1], abs=0.1)
        linked = {store.recording(event.id).resolve() for event in store.events()}
    assert linked == {path.resolve() for path in Path("bursts").glob("*.sigmf-meta")}


def test_its_report_says_what_it_said():
    report = json.loads(command("report roof.db --json --png roof.png --csv roof.csv"))
    stored = json.loads(Path("roof.json").read_text())
    assert stored.keys() <= report.keys() and report["unit"] == "dBFS"
    assert report["observed_s"] == approx(SECONDS, abs=0.1)
    assert scene.seconds(report["since"]) == approx(DATE_S, abs=0.1)
    assert [run["name"] for run in report["runs"]] == ["north roof"]
    for burst in BURSTS:
        event, stored_event = (scene.the_event(each["bursts"], burst) for each in (report, stored))
        assert stored_event.keys() <= event.keys()
    for hz in (TONE_HZ, *(burst.hz for burst in BURSTS)):
        signals = [each for each in report["signals"] if abs(each["peak_freq_hz"] - hz) < 300]
        assert signals and stored["signals"][0].keys() <= signals[0].keys()
    assert Path("roof.png").read_bytes().startswith(b"\x89PNG")

    lines = list(csv.DictReader(Path("roof.csv").read_text().splitlines()))
    assert len(lines) == len(report["channels"]) == len(stored["channels"]) == 2
    for line, channel, wanted in zip(lines, report["channels"], stored["channels"]):
        assert (
            wanted.keys() <= channel.keys() and scene.seconds(line["time"]) == DATE_S // 3600 * 3600
        )
        for key in ("center_hz", "width_hz", "observed_s", "occupancy"):
            assert [float(line[key]), channel[key]] == approx([wanted[key]] * 2, abs=0.03)
        assert [float(line["power_dbfs"]), channel["power"]] == approx(
            [wanted["power"]] * 2, abs=0.5
        )


def test_its_settings_continue_it():
    recordings = {path: path.read_bytes() for path in Path("bursts").iterdir()}
    scene.record("scene", day=1)
    alarms = [json.loads(line) for line in command("watch --config roof.toml").splitlines()]
    assert alarms and all(alarm["sensor"] == "north roof" for alarm in alarms)
    assert any(0 <= scene.seconds(alarm["time"]) - DATE_S - DAY_S < SECONDS for alarm in alarms)

    assert_opens_whole("roof.db")
    assert_has_the_day(0)
    assert_has_the_day(1)
    assert all(path.read_bytes() == content for path, content in recordings.items())
    part = "--since 2023-11-15 --until 2023-11-16T06:00 --range 433.916M:433.918M"
    flags = f"{part} --channels {BURSTS[0].hz}:1k --report-interval 1min"
    report = json.loads(command(f"report roof.db {flags} --json"))
    assert scene.seconds(scene.the_event(report["bursts"], BURSTS[0])["time"]) > DATE_S + DAY_S
    assert [channel["center_hz"] for channel in report["channels"]] == [BURSTS[0].hz]


@scene.needs_radio
def test_the_settings_of_a_sweep_continue_its_store():
    command("watch --config sweep.toml --name mast")
    assert_sql_finds_all("sweep.db")
    with gpufft.open_store("sweep.db") as store:
        assert [run.name for run in store.runs()] == ["mast", "fm"]
        spectra = store.spectra(lines=1)
    assert spectra.freq_hz[np.nanargmax(spectra.max)] == approx(scene.STATION_HZ, abs=40e3)
    assert np.nanmax(spectra.max) == approx(scene.STATION_DB, abs=1)


def test_a_survey_goes_on_and_knows_what_has_moved():
    pytest.importorskip("distributed")
    Path("moved").mkdir()
    scene.record("moved/scene")
    scene.record("moved/next", day=1)
    command(f"survey moved --store archive.db --workers 1 --fft-size {scene.N} --average 8")
    with gpufft.open_store("archive.db") as store:
        assert len(store.runs()) == 2
        assert all(run.settings["dated_by"] == "recording" for run in store.runs())
        for since in (DATE_S, DATE_S + DAY_S):
            for burst in BURSTS:
                scene.the_event(store.events(since, since + SECONDS), burst)
    assert len(present("archive.db", "SELECT run, digest, settings FROM surveyed")) == 2
    assert len(present("archive.db", "SELECT path, digest, stamps FROM surveyed_files")) >= 2


def test_the_burst_recordings_open():
    for path in Path("bursts").glob("*.sigmf-meta"):
        meta = json.loads(path.read_text())
        (capture,) = meta["captures"]
        with gpufft.open_recording(path) as recording:
            assert recording.sample_rate == meta["global"]["core:sample_rate"]
            assert recording.center_freq == capture["core:frequency"]
            assert recording.captures[0].time == approx(
                scene.seconds(capture["core:datetime"]), abs=1e-3
            )
            assert recording.read().tobytes() == path.with_suffix(".sigmf-data").read_bytes()
    found = gpufft.analyze(scene.the_recording("bursts", BURSTS[0]), fft_size=64, window="flattop")
    assert found.freq_hz[found.max.argmax()] == approx(BURSTS[0].hz, abs=64)
    assert found.max.max() == approx(BURSTS[0].db, abs=0.5)


def test_the_commands_annotations_open_and_are_known_as_its_own():
    with gpufft.open_recording("marked.sigmf-meta") as recording:
        scene.assert_close(recording.read(), scene.samples())
    gpufft.analyze("scene.sigmf-meta", annotations="marked.sigmf-meta", min_snr=10)
    marks = json.loads(Path("marked.sigmf-meta").read_text())["annotations"]
    assert any("gpufft:power" in each and "gpufft:occupied_bandwidth_hz" in each for each in marks)
